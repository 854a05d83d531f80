"""The few numbers that the test takes from the scores. A unit is a row, or a group of rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calib._base.metrics import dense
from calib.significance.differences import Differences, count_flags
from calib.significance.result import Batch
from calib_kernels.arrays import Floats, Rows

_POWERS = np.array([1, 2, 3, 2, 2])  # of the scores' unit, in each of `central_moments`


class Moments(NamedTuple):
    """None of these grows or shrinks with `n`, for learners that stay as they are."""

    n: Batch  # units
    between_rows: Batch  # the variance of the units' mean advantages
    between_repeats: Batch  # the variance of the repeats' means, times n (k - 1)
    variance: Batch  # of all the advantages
    skewness: Batch
    differing: Batch  # the share of the advantages that is not 0; 0 if they are all equal
    score_variance: Batch  # the two learners' own, added
    step: Batch  # the size of a unit's miss, on the scores' scale
    row_step: Batch  # the same of a single row, if that is more
    class_step: Batch  # n over the rows of the deciding class, for the AUC and F1; else 0


def measure(paired: Differences, k: int, groups: Rows | None, class_step: Batch) -> tuple[Batch, Batch, Moments]:
    """The estimate, whether the advantages are all equal, and the moments. `groups` is (members, rows), from 0."""
    from calib_kernels.metrics.row_moments import central_moments

    *batch, repeats, rows = paired.values.shape
    given = [paired.values] if paired.b is None else [paired.values, paired.a, paired.b]
    tables = [dense(np.asarray(one, np.float64)).reshape(-1, repeats, rows) for one in given]
    rounding, n = np.ravel(paired.rounding), np.full(len(tables[0]), rows, np.int32)
    found = [central_moments(one, n) for one in tables]
    estimate, row_step, totals = found[0][0], _step(found[-2:], rounding), tables[0]
    if groups is not None:
        n = groups.max(axis=1) + np.int32(1)
        totals, share = _totals(tables[0], groups, np.zeros(len(n))), n / rows
        for place, (table, own) in enumerate(zip(tables, found, strict=True)):
            # A unit's value is the mean, plus its rows' deviations from that times the share.
            found[place] = central_moments(_totals(table, groups, own[0]), n) * share ** _POWERS[:, None]
            found[place][0] = own[0]
    _, variance, third, between_rows, of_repeats = found[0]
    degenerate = np.ravel(paired.lacks_spread(variance.reshape(batch)))
    differing = 1.0 if paired.b is None else _count_beyond(totals, rounding) / (repeats * n.astype(np.float64))
    class_step = np.ravel(class_step) * n / rows
    step = row_step if groups is None else _step(found[-2:], rounding)
    step, row_step = (_with_classes(one, class_step) for one in (step, row_step))
    spreads = (one * ~degenerate for one in (between_rows, of_repeats * n * (k - 1), variance))
    divisor = np.where(degenerate, np.inf, variance)
    skewness = third / divisor / np.sqrt(divisor)
    own = sum(one[1] for one in found[-2:])
    moments = n, *spreads, skewness, differing * ~degenerate, own, step, np.maximum(step, row_step), class_step
    estimate, degenerate, *moments = (np.reshape(one, batch)[()] for one in (estimate, degenerate, *moments))  # type: ignore[assignment]
    return estimate, degenerate, Moments(*moments)


def _totals(values: Floats, groups: Rows, centres: Floats) -> Floats:
    from calib_kernels.metrics.row_moments import group_totals

    group_totals(values, groups, centres, totals := np.zeros((*values.shape[:2], groups.max() + 1)))
    return totals


def _count_beyond(values: Floats, rounding: Floats) -> NDArray[Any]:
    limit = rounding[:, None, None]
    return count_flags(((values > limit) | (values < -limit)).reshape(len(values), -1))


def _step(learners: list[Floats], rounding: Floats) -> Floats:
    """The gap between two values that have the scores' variance and skewness: 1 for right and wrong answers.

    Scores that never vary show no such gap. It is 1 if they are all 0 or 1, and otherwise there is no telling.
    """
    means, variance, third = np.stack(learners, axis=1)[:3]
    variance, third = variance.mean(axis=0), third.mean(axis=0)
    varies = variance > rounding**2
    gap = np.hypot(third / np.where(varies, variance, 1), 2 * np.sqrt(variance))
    return np.where(varies, gap, np.where(np.isin(np.abs(means), (0, 1)).all(axis=0), 1.0, np.inf))


def _with_classes(step: Floats, class_step: Floats) -> Floats:
    return np.where((class_step > 0) & (step == np.inf), class_step, np.maximum(step, class_step))
