"""The summary's fixed columns, in order. Swept keys come after the problem's."""

import pyarrow as pa

_TEXT, _COUNT, _NUMBER, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()

PROBLEM_COLUMNS = {
    "problem": _TEXT,
    "source": _TEXT,
    "n": _COUNT,
    "a": _TEXT,
    "b": _TEXT,
    "metric": _TEXT,
    "quantity": _TEXT,
}
TEST_COLUMNS = {
    "test": _TEXT,
    "resampling": _TEXT,
    "alpha": _NUMBER,
    "k": _COUNT,
    "test_fraction": _NUMBER,
    "train_fraction": _NUMBER,
    "repeats": _COUNT,
    "halvings": _COUNT,
    "half_test_fraction": _NUMBER,
    "method": _TEXT,
    "interval": _TEXT,
    "n_resamples": _COUNT,
    "seeds": _COUNT,
    "rope": _NUMBER,
    "alternative": _TEXT,
    "stratify": _FLAG,
    "split_groups": _FLAG,
    "resample_groups": _FLAG,
    "estimand": _TEXT,
}
MEASURED_COLUMNS = {
    "n_train": _COUNT,
    "n_train_effective": _NUMBER,
    "n_test": _COUNT,
    "fits": _COUNT,
    "trials": _COUNT,
    **dict.fromkeys(["truth", "truth_se", "estimate_mean", "estimate_sd"], _NUMBER),
    "tied": _FLAG,
    "zero_is_true": _FLAG,
    **dict.fromkeys(["score_a", "score_b"], _NUMBER),
    **{f"{name}{part}": _NUMBER for name in ("type1", "power") for part in ("", "_se", "_low", "_high")},
    **dict.fromkeys(["calibrated_alpha", "adjusted_power", "adjusted_power_se", "width", "detectable_shift"], _NUMBER),
    **dict.fromkeys(["rho", "degenerate", "undefined"], _NUMBER),
    "cell": _COUNT,
}
SUMMARY_COLUMNS = PROBLEM_COLUMNS | TEST_COLUMNS | MEASURED_COLUMNS
