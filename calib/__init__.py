"""Measure the Type I error and power of tests that compare learning algorithms, and apply those tests.

Names load on first use, so that a test on stored scores imports neither Numba nor Matplotlib.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "advice.advise": ["advise"],
    "advice.answer": ["Advice"],
    "bootstrap.paired": ["paired_bootstrap", "permutation"],
    "comparing.compare": ["compare"],
    "comparing.result": ["Comparison"],
    "engine.forecast": ["Forecast", "forecast"],
    "engine.run": ["run"],
    "engine.simulate": ["ScoreBlock", "simulate"],
    "rates": ["Rate", "pvalues_at_truth", "rate"],
    "reporting.report": ["write_report"],
    "result": ["Result", "load"],
    "study": ["Study"],
    "tables": ["read_table"],
    "errors": ["InputError", "UserCodeError"],
    "significance.bayesian": ["bayesian_t"],
    "significance.extra_splits": ["conservative_z", "corrected_pseudo_bootstrap", "pseudo_bootstrap"],
    "significance.halvings": ["blocked_t", "f_5x2cv", "t_5x2cv"],
    "significance.multiple": ["bonferroni", "holm", "pairwise"],
    "significance.per_example": ["holdout_z", "nested_cv", "wald_cv"],
    "significance.ranks": ["friedman", "wilcoxon"],
    "significance.resampled": ["corrected_kfold_t", "corrected_t", "kfold_t", "resampled_t"],
    "significance.result": ["TestResult", "from_standard_error"],
    "significance.right_or_wrong": ["mcnemar", "two_proportions"],
    "significance.split_half": ["sharp"],
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'calib' has no attribute {name!r}")
    return getattr(import_module(f"calib.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
