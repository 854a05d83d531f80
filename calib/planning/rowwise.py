"""A pilot of `rowwise_cv`. Its rows show how unstable the learners are, and a rerun on halves how that changes."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from calib._base.errors import InputError, UserCodeError
from calib.comparing.result import Comparison, only
from calib.planning.refitting import Instability, Refitted
from calib.significance.clusters import group_means
from calib.significance.result import TestResult, critical_value
from calib.significance.rowwise.moments import Moments
from calib.significance.rowwise.result import RowwiseResult
from calib_kernels.arrays import Floats, Rows

_REPEATS_ON_HALVES = 4  # only a row's variance is wanted of them, which more repeats hardly sharpen
_ON_HALVES: WeakKeyDictionary[Comparison, float | None] = WeakKeyDictionary()


def rowwise_pilot(result: TestResult, own: RowwiseResult, tail: float, rate: float, refit: bool) -> Refitted:
    """`rate` is the instability's, unless the pilot can be run again."""
    moments, scores = Moments(*map(only, own.moments)), own.basis.advantages
    repeats, n = scores.shape[-2], int(moments.n)
    share = min((1 - moments.between_rows / moments.variance) * repeats / (repeats - 1), 1.0)
    instability = Instability(rate, max(share, 0.0))
    if refit and isinstance(result, Comparison) and result._rerun is not None:
        if result not in _ON_HALVES:
            _ON_HALVES[result] = _variance_on_halves(result, min(repeats, _REPEATS_ON_HALVES))
        if (on_halves := _ON_HALVES[result]) is not None:
            instability = instability.given_halves(on_halves / moments.variance)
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


def _variance_on_halves(result: Comparison, repeats: int) -> float | None:
    """A unit's variance in two disjoint halves of the data; None if the learners or the metric fail on so few."""
    assert result._rerun is not None
    units, rng = np.arange(result.n) if result._groups is None else result._groups, np.random.default_rng(0)
    half = rng.permutation(units.max() + 1)[units] % 2
    try:
        runs = [result._rerun(np.flatnonzero(half == side), rng, repeats=repeats) for side in (0, 1)]
    except (InputError, UserCodeError):
        return None
    return float(np.mean([run.test_result.moments.variance for run in runs]))  # type: ignore[attr-defined]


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
