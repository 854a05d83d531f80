"""The atlas's problems and rivals. In a copy, change them here."""

from typing import Any

from calib.benchmarking.suites import ALPHAS, costly_subset, problems_of

Keys = dict[str, Any]

# A problem of your own is SuiteProblem({"name": ..., "metric": ..., and a study's other keys}, kinds=()).
PROBLEMS = {suite: problems_of(suite) for suite in ("wide", "classic", "confirmation")}

# Designs with one number of folds, or one test fraction, share their fits.
RIVALS: list[Keys] = [
    {"name": "corrected_kfold_t", "k": 5, "repeats": [1, 2, 3, 5, 10]},
    {"name": ["corrected_kfold_t", "kfold_t"], "k": 10, "repeats": [1, 2]},
    {"name": "corrected_kfold_t", "k": 2, "repeats": [3, 5]},
    {"name": ["t_5x2cv", "f_5x2cv"]},
    {"name": "corrected_t", "k": [2, 5, 15], "test_fraction": [0.1, 0.2, 0.5]},
    {"name": "resampled_t", "k": 15, "test_fraction": 0.2},
    {"name": "sharp", "k": 5, "repeats": 5},
]
OURS: list[Keys] = [{"name": "rowwise_cv"}]
RIVALS_ON_ROWS: list[Keys] = [{"name": "holdout_z", "test_fraction": 0.2}, {"name": "wald_cv", "k": [5, 10]}]
COSTLY_RIVALS: list[Keys] = [{"name": ["sharp", "nested_cv", "conservative_z", "bootstrap_cv"]}]


def studies_of(suite: str) -> dict[str, Keys]:
    """By name. Tests on single rows need a metric that is a mean over rows."""
    problems = PROBLEMS[suite]
    parts = {
        "means": ([one for one in problems if one.metric.is_mean], RIVALS + RIVALS_ON_ROWS),
        "other-metrics": ([one for one in problems if not one.metric.is_mean], RIVALS),
        "rowwise": (problems, OURS),
        "costly": (costly_subset(problems) if suite == "wide" else [], COSTLY_RIVALS),
    }
    return {
        f"{suite}-{name}": {"alpha": ALPHAS, "problem": [one.keys for one in own], "test": tests}
        for name, (own, tests) in parts.items()
        if own
    }
