"""The atlas's tests. Test fractions match the numbers of folds, so both kinds share their training sizes."""

from calib_experiments.atlas.problems import ERROR_RATES, SMALL, Keys, Pair

FRACTIONS = [0.05, 0.1, 0.2, 0.5]
SPLITS = [2, 3, 5, 10, 15, 20, 30, 50]

_EVERYWHERE: list[Keys] = [
    {"name": "holdout_z", "test_fraction": FRACTIONS},
    {"name": ["resampled_t", "corrected_t"], "k": SPLITS, "test_fraction": FRACTIONS},
    {"name": "bayesian_t", "k": 15, "test_fraction": 0.2},
    {"name": ["kfold_t", "wald_cv"], "k": [2, 5, 10, 20]},
    {"name": "corrected_kfold_t", "k": [2, 5, 10], "repeats": [1, 2, 3, 5, 10]},
    {"name": "corrected_kfold_t", "k": 20, "repeats": [1, 2]},
    {"name": ["t_5x2cv", "f_5x2cv"]},
    {"name": "blocked_t", "repeats": [3, 7]},
    {"name": ["pseudo_bootstrap", "corrected_pseudo_bootstrap"], "k": 5, "repeats": 9, "test_fraction": FRACTIONS},
    {"name": "conservative_z", "k": 5, "halvings": [4, 9], "test_fraction": 0.2},
    {"name": "sharp", "k": 5, "repeats": [5, 10]},
    {"name": "nested_cv", "k": 5, "repeats": 2},
]
_RIGHT_OR_WRONG: list[Keys] = [{"name": ["mcnemar", "two_proportions"], "test_fraction": FRACTIONS}]
# At the settings that their authors propose.
_COSTLY: list[Keys] = [
    {"name": ["conservative_z", "pseudo_bootstrap", "corrected_pseudo_bootstrap"], "test_fraction": 0.1},
    {"name": ["nested_cv", "sharp"]},
]


def study_of(pair: Pair) -> Keys:
    """The study of one pair: every test that its metric allows."""
    tests = _EVERYWHERE + _RIGHT_OR_WRONG * (pair in ERROR_RATES) + _COSTLY * (pair in SMALL)
    return {"alpha": [0.01, 0.05, 0.1], "problem": pair.versions(), "test": tests}
