"""Many models on one data set: testing every pair, and testing the best of a grid."""

from collections.abc import Callable
from functools import partial

import numpy as np

import calib
from calib_experiments.advice import ALPHA
from calib_experiments.frame import Run

from .tied_models import Rejections, errors

MODELS = [2, 3, 5, 10, 20]
CANDIDATES = [1, 2, 5, 10, 20]
K = 15
PAIRS, PAIRS_HOLM = "all pairs, uncorrected", "all pairs, Holm"
BASELINE, BASELINE_HOLM = "against a baseline, uncorrected", "against a baseline, Holm"
PLAIN_T_HOLM = "all pairs by resampled_t, Holm"
SAME_SPLITS, NEW_SPLITS = "on the splits that chose it", "on new splits of the same data"
WITH_HOLM, NEW_DATA = "with Holm over the whole grid", "on new data"


def _scores(run: Run, trials: range, k: int, stream: int = 0) -> np.ndarray:
    problem = run.keys()["problem"][0]
    return errors(run, problem, problem["n_features"], {"name": "random_splits", "k": k}, trials, stream)


def _corrected_t(run: Run) -> Callable[..., calib.TestResult]:
    row = run.result.rows()[0]
    return partial(calib.corrected_t, n_train=row["n_train"], n_test=row["n_test"], lower_is_better=True)


def any_pair(run: Run, trials: range) -> Rejections:
    scores, test = _scores(run, trials, K), _corrected_t(run)
    for count in MODELS:
        models = {str(model): scores[:, model] for model in range(count)}
        for plain, holm, baseline in (PAIRS, PAIRS_HOLM, None), (BASELINE, BASELINE_HOLM, "0"):
            pairs = calib.pairwise(models, test, baseline=baseline)
            yield plain, count, np.any([pair.result.pvalue <= ALPHA for pair in pairs], axis=0)
            yield holm, count, np.any([pair.adjusted_pvalue <= ALPHA for pair in pairs], axis=0)
        pairs = calib.pairwise(models, calib.resampled_t)
        yield PLAIN_T_HOLM, count, np.any([pair.adjusted_pvalue <= ALPHA for pair in pairs], axis=0)


def best_of_grid(run: Run, trials: range) -> Rejections:
    """Model 0 is the baseline. The claim is that the best candidate beats it, so the test is one-sided."""
    test, every = partial(_corrected_t(run), alternative="greater"), np.arange(len(trials))
    first, second = np.split(_scores(run, trials, 2 * K), 2, axis=2)
    pvalues = {
        method: test(*np.broadcast_arrays(scores[:, 1:], scores[:, :1])).pvalue
        for method, scores in {SAME_SPLITS: first, NEW_SPLITS: second, NEW_DATA: _scores(run, trials, K, 1)}.items()
    }
    for count in CANDIDATES:
        best = first[:, 1 : 1 + count].mean(axis=2).argmin(axis=1)
        for method, each in (pvalues | {WITH_HOLM: calib.holm(pvalues[SAME_SPLITS][:, :count])}).items():
            yield method, count, each[every, best] <= ALPHA
