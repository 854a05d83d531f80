"""The rank tests, on separate data sets and on the splits of one data set passed off as such."""

from typing import Any

import numpy as np

import calib
from calib_experiments.advice import ALPHA
from calib_experiments.frame import Run

from .tied_models import Rejections, errors

MODELS = 5
COUNTS = [6, 10, 20]  # with fewer than six, Wilcoxon's test cannot reject
REPEATED = 100
PROBLEM: dict[str, Any] = {
    "source": "gaussians",
    "n": 100,
    "n_features": 10,
    "mean": 0.5,
    "a": {"learner": "naive_bayes"},
}
TESTS = WILCOXON, FRIEDMAN, AFTER_FRIEDMAN = "Wilcoxon", "Friedman", "Holm on mean ranks"
UNITS = DATA_SETS, FOLDS, REPEATED_FOLDS = (
    "separate data sets",
    "folds of one data set",
    "repeated folds of one data set",
)


def _rank_tests(scores: np.ndarray, unit: str) -> Rejections:
    """`scores` has the shape (trials, models, what passes for data sets)."""
    count, ranked = scores.shape[2], calib.friedman(scores.swapaxes(1, 2))
    yield f"{WILCOXON}, {unit}", count, calib.wilcoxon(scores[:, 0], scores[:, 1]).pvalue <= ALPHA
    yield f"{FRIEDMAN}, {unit}", count, ranked.pvalue <= ALPHA
    yield (
        f"{AFTER_FRIEDMAN}, {unit}",
        count,
        np.any([pair.adjusted_pvalue <= ALPHA for pair in ranked.comparisons], axis=0),
    )


def rank_tests(run: Run, trials: range) -> Rejections:
    # The data sets differ in difficulty, in an order that spreads every count of them over the whole range.
    means = 0.2 + 0.8 * (np.arange(COUNTS[-1]) * 0.618 % 1)
    separate = [
        errors(run, PROBLEM | {"mean": mean}, MODELS, {"name": "kfold", "k": 5}, trials, stream).mean(axis=2)
        for stream, mean in enumerate(means.tolist())
    ]
    for count in COUNTS:
        yield from _rank_tests(np.stack(separate[:count], axis=2), DATA_SETS)
        yield from _rank_tests(errors(run, PROBLEM, MODELS, {"name": "kfold", "k": count}, trials), FOLDS)
    repeated = errors(run, PROBLEM, MODELS, {"name": "kfold", "k": 10, "repeats": REPEATED // 10}, trials)
    for count in 10, 20, 50, REPEATED:
        yield from _rank_tests(repeated[..., :count], REPEATED_FOLDS)
