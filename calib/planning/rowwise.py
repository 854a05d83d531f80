"""A pilot of `rowwise_cv`. Its rows show how unstable the learners are, and a rerun on halves how that changes."""

from dataclasses import replace
from typing import Any

import numpy as np

from calib._base.metrics import METRICS
from calib.comparing.result import Comparison, only
from calib.planning.halves import ratio_on_halves
from calib.planning.refitting import Instability, Refitted
from calib.significance.clusters import group_means
from calib.significance.result import TestResult, critical_value
from calib.significance.rowwise.moments import Moments
from calib.significance.rowwise.result import RowwiseResult
from calib_kernels.arrays import Floats, Rows

_TYPICAL_RATE = 0.4  # of the instability. That of predicted classes stays about as it is


def rowwise_pilot(result: TestResult, own: RowwiseResult, tail: float, refit: bool) -> Refitted:
    moments, scores = Moments(*map(only, own.moments)), own.basis.advantages
    repeats, n = scores.shape[-2], int(moments.n)
    share = np.clip((1 - moments.between_rows / moments.variance) * repeats / (repeats - 1), 0, 1)
    instability = Instability(0.0 if _is_of_classes(result, scores) else _TYPICAL_RATE, share)
    if refit and isinstance(result, Comparison):
        instability = instability.given_halves(ratio_on_halves(result))
    null = float(own.null or 0.0)
    side = {"greater": 1, "less": -1}.get(own.alternative, 1 if only(own.estimate) >= null else -1)

    def margin(size: Any, ratio: Any, difference: float) -> Any:
        """The test's own formula, on the moments of a typical study."""
        grown = moments._replace(
            n=size,
            variance=moments.variance * ratio,
            between_rows=moments.variance * ratio * instability.kept(size / n, repeats),
            between_repeats=moments.between_repeats * ratio * instability.share_ratio(size / n),
        )
        study = replace(own, moments=grown, estimate=null + side * difference)
        return study.margins(critical_value(tail, np.maximum(size - 1, 1)))[side < 0]

    deviations, folds = _by_unit(scores.reshape(repeats, -1), _folds(result, own), own.basis.groups)
    deviations /= (scale := np.abs(deviations).max())
    squares = np.square(deviations).mean(axis=0)
    return Refitted(
        n=n,
        tail=tail,
        margin=margin,
        variance=moments.variance / n,
        rows_noise=max(squares.var() / squares.mean() ** 2, 2.0) / n,
        instability=instability,
        repeats=repeats,
        coupling=side * _coupling(deviations, folds) / scale,
    )


def _is_of_classes(result: TestResult, scores: Floats) -> bool:
    if isinstance(result, Comparison) and result.metric in METRICS:
        return METRICS[result.metric].for_classes and not METRICS[result.metric].needs_probabilities
    return bool(np.isin(scores, (-1, 0, 1)).all())


def _folds(result: TestResult, own: RowwiseResult) -> Rows | None:
    """Each row's fold in each repeat, if they are known."""
    shape, k = own.basis.advantages.shape[-2:], own.basis.k
    if not isinstance(result, Comparison):
        return own.basis.folds
    folds = np.empty(shape, np.int32)
    for number, (_, test) in enumerate(result.splits):
        folds[number // k, test] = number % k
    return folds


def _by_unit(scores: Floats, folds: Rows | None, groups: Any) -> tuple[Floats, Rows | None]:
    """What each unit adds to n times the estimate's error in each repeat, and its fold there."""
    if groups is None:
        return scores - scores.mean(), folds
    means, sizes = group_means(scores - scores.mean(), np.ravel(groups))
    first_rows = np.unique(groups, return_index=True)[1]
    return means * sizes / sizes.mean(), None if folds is None else folds[:, first_rows]


def _coupling(deviations: Floats, folds: Rows | None) -> float:
    """The slope of the log of the variance on the estimate, between data sets.

    Rows act on it where they are tested, by their skew, and where they train: a feature that seems strong in a data
    set gets a large weight, which spreads the advantages. The folds show the latter.
    """
    means, squares = deviations.mean(axis=0), np.square(deviations)
    usual = squares.mean(axis=0)
    as_tested = np.mean(means * usual) / usual.mean() / (means.var() or np.inf)
    if folds is None:
        return float(as_tested)
    splits = (folds + (folds.max() + 1) * np.arange(len(folds))[:, None]).ravel()
    sizes, totals, seen, expected = (
        np.bincount(splits, np.broadcast_to(one, folds.shape).ravel()) for one in (1.0, means, squares, usual)
    )
    trained_on = -totals / (len(means) - sizes)  # the means sum to zero
    as_trained = np.sum((seen - expected) * trained_on) / (np.sum(expected * trained_on**2) or np.inf)
    return float(as_tested + as_trained)
