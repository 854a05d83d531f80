"""Any study either runs to sane numbers or is refused with one line."""

import math
import os
import subprocess
import sys

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import calib
from calib._base.metrics import METRICS
from calib.learners import LEARNERS
from calib.procedures.builtin import TESTS

one_of = st.sampled_from
_rng = np.random.default_rng(0)
TABLE = {
    "x": _rng.integers(0, 3, 40),
    "same": np.ones(40),
    "text": _rng.choice(["p", "q"], 40),
    "y": np.arange(40) % 5 // 2,
}
SOURCE_KEYS = {
    "dietterich": {"error_rate": [0.0, 0.3, 0.6], "advantage": [0.0, 0.1], "fold_jitter": [0.0, 0.02]},
    "linear": {
        "n_features": [1, 3, 30],
        "noise_variance": [0.0, 1.0, 1e12],
        "x_mean": [0.0, 1e9],
        "noise_df": [None, 2.1],
    },
    "logistic_model": {"n_features": [1, 4], "intercept": [0.0, -50.0]},
    "gaussians": {"n_features": [1, 3, 30], "mean": [0.0, 1.0, 1e6], "prior": [0.5, 0.02], "variance": [1e-30, 1.0]},
    "noise": {"n_features": [1, 5]},
    "table": {"path": [TABLE], "label": ["y", "text"], "replace": [True, False]},
    "letter": {"replace": [True, False]},
}
LEARNER_KEYS = {
    "least_squares": {"ridge": [0.0, 1.0]},
    "knn": {"n_neighbors": [1, 1, 3, 12]},
    "tree": {"max_depth": [None, 1], "min_samples_leaf": [1, 5, 100], "min_deviance": [0.0, 0.5]},
    "logistic": {"C": [1e-6, 1.0, 1e6]},
    "forest": {"n_estimators": [1, 3]},
}
TEST_KEYS = {
    "k": [2, 3, 5, 20],
    "test_fraction": [0.05, 0.2, 0.4, 0.9],
    "train_fraction": [None, None, 0.1, 0.5],
    "repeats": [3, 4],
    "halvings": [1, 2],
    "n_resamples": [1, 50],
    "interval": ["percentile", "bca"],
    "method": ["exact", "midp", "continuity", "plain"],
    "seeds": [1, 2],
    "bootstraps": [2, 5],
    "bootstrap_splits": [2, 4],
    "adjust": [True, False],
    "rope": [0.0, 0.05],
    "alternative": ["two-sided", "greater", "less"],
    "stratify": [False, False, True],
    "estimand": ["expected", "expected", "full", "fitted"],
}


@st.composite
def studies(draw):
    def some(options):
        return {key: draw(one_of(values)) for key, values in options.items()}

    source = draw(one_of(list(SOURCE_KEYS)))
    for_classes = source != "linear"
    problem = {"source": source, "n": draw(one_of([30, 12, 41, 2, 3, 5])), **some(SOURCE_KEYS[source])}
    if source != "dietterich":
        problem["metric"] = draw(one_of([name for name in METRICS if METRICS[name].for_classes == for_classes]))
        for role in draw(one_of(["ab", "ab", "a"])):
            name = draw(one_of(list(LEARNERS)))
            shared = {"features": [None, [0]], "flip" if for_classes else "prediction_noise": [0.0, 0.0, 1.0]}
            problem[role] = {"learner": name, **some(LEARNER_KEYS.get(name, {}) | shared)}
    test = TESTS[draw(one_of(list(TESTS)))]
    keys = some({key: TEST_KEYS[key] for key in test.keys_on(test.resamplings[0]) if key in TEST_KEYS})
    return {
        "problem": problem,
        "test": {"name": test.name, **keys},
        "trials": draw(one_of([2, 7])),
        "alpha": [0.05, 0.5],
    }


def test_a_study_runs_to_sane_numbers_or_is_refused_with_one_line():
    ran = []

    @settings(max_examples=int(os.environ.get("CALIB_GENERATED_STUDIES", 300)))
    @given(studies())
    def try_one(study):
        try:
            result, refusal = calib.run(study, workers=1), ""
        except calib.InputError as error:
            result, refusal = None, str(error)
        if result is None:
            assert refusal.splitlines() == [refusal]
        else:
            assert_sane(result)
            ran.append(study)

    try_one()
    # Refusing everything would be no pass. What chance left out is run here, so that the bounds check meets it too.
    assert len(ran) >= 60
    plain = [{"source": "gaussians", "n": 41, "a": name, "b": "constant"} for name in LEARNERS]
    plain += [plain[0] | {"source": "linear"}]
    plain += [plain[0] | {"metric": name} for name in METRICS if METRICS[name].for_classes]
    assert_sane(calib.run({"problem": plain, "test": {"name": "corrected_t"}, "trials": 2}, workers=1))
    assert_sane(calib.run({"problem": plain[0], "test": {"name": list(TESTS)}, "trials": 2}, workers=1))
    assert {study["problem"]["source"] for study in ran} == set(SOURCE_KEYS)


def assert_sane(result):
    for row in result.rows():
        assert all(math.isfinite(value) for value in row.values() if isinstance(value, float)), row
        for name in ("type1", "power"):
            assert row[name] is None or 0 <= row[f"{name}_low"] <= row[name] <= row[f"{name}_high"] <= 1
        for name in ("degenerate", "undefined", "calibrated_alpha", "adjusted_power"):
            assert row[name] is None or 0 <= row[name] <= 1
    for column in result.trials.to_table().columns:
        assert not np.isnan(column.drop_null().to_numpy().astype(float)).any()


def test_none_reads_past_an_array(pytestconfig):
    # Checked kernels need a cache of their own, since Numba's does not tell them from unchecked ones.
    # Unoptimised, they make the same checks and compile sooner, though Numba then keeps few, and warns of that.
    folder = pytestconfig.cache.mkdir("boundscheck")
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(folder)}
    tests = [f"{__file__}::{test_a_study_runs_to_sane_numbers_or_is_refused_with_one_line.__name__}"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--disable-warnings", *tests], env=os.environ | checked, check=True
    )
