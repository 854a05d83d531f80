"""The best cut of a tree's node, by squared error, Gini impurity or entropy.

A cut at `i` sends the first `i` entries of a feature's column to the left. Each criterion prepares, once per node, what
a row adds to a running integer when it crosses over. A scan then neither divides nor takes a logarithm, and looks at
the feature's values only where a cut beats the floor. That is the best score so far plus a slack for rounding, so the
first of mathematically equal cuts wins. A scan returns the new floor and the cut that last raised it, or 0.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats
from calib_kernels.column_order import ONE, ZERO, Indices
from calib_kernels.jit import inline, kernel
from calib_kernels.tree_columns import Stretch, row_at, span_of_distinct
from calib_kernels.tree_labels import Classes, Summary

Integers = NDArray[int64]

_ROUNDING = 2.0**-49  # a few units in the last place
_LARGEST_XLOGX = 2**48  # so that entropy's scores are exact as floats too


class Tables(NamedTuple):
    """Look-ups by count, and room for those of the node at hand."""

    xlogx: Integers  # in fixed point, so that sums of its differences gather no rounding error
    inverse: Floats
    steps: Integers  # what a row adds to the running total
    costs: Integers  # by cut: what entropy takes off that total
    weights: Floats  # by cut: what squared error multiplies its square by
    cursors: Indices  # by class: how far a scan has come


class Scan(NamedTuple):
    """The cuts `first .. last` of one feature."""

    at: Stretch
    feature: uint64
    first: uint64
    last: uint64
    floor: float
    slack: float
    n_present: uint64


def new_tables(pool: int, n_classes: int) -> Tables:
    counts = np.maximum(np.arange(pool + 1.0), 1)
    xlogx = np.rint(counts * np.log(counts) * (_LARGEST_XLOGX / (pool * np.log(pool + 1)))).astype(int64)
    steps, costs = np.empty((2, pool), int64)
    return Tables(xlogx, 1 / counts, steps, costs, np.empty(pool), np.empty(n_classes, uint32))


@inline
def _is_allowed(X: Floats, columns: Indices, scan: Scan, cut: uint64) -> np.bool_:
    before, after = row_at(columns, scan.at, scan.feature, cut - ONE), row_at(columns, scan.at, scan.feature, cut)
    return (X[before, scan.feature] < X[after, scan.feature]) & (cut >= scan.first)


@inline
def _prepare_response(
    columns: Indices, at: Stretch, y: Floats, summary: Summary, steps: Integers
) -> tuple[float, float]:
    """Steps are the residuals in fixed point, as fine as the node's spread allows. Returns the ceiling and slack."""
    scale, excess, deviance = 2.0**61 / at.size, 0, 0.0
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        step = (y[row] - summary.origin - summary.shift) / summary.spread * scale
        steps[row] = int64(step)
        excess, deviance = excess + steps[row], deviance + step * step
    # A running total is off by the mean's error, which shows in the excess, and by each step's own rounding.
    error, ceiling = abs(excess) + 2.0 * at.size + 2**11, deviance / at.size
    return ceiling, 8 * error * np.sqrt(ceiling / at.size) + _ROUNDING * ceiling


@inline
def _prepare_two_classes(columns: Indices, at: Stretch, classes: Classes, steps: Integers) -> tuple[float, float]:
    """Gini impurity is twice the label's squared error. Steps are its residuals times the size, which are exact."""
    size, ones = int64(at.size), int64(classes.counts[1])
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        steps[row] = classes.labels[row] * size - ones
    ceiling = float(ones * (size - ones))
    return ceiling, _ROUNDING * ceiling


@inline
def _scan_squares(X: Floats, columns: Indices, scan: Scan, steps: Integers, weights: Floats) -> tuple[float, uint64]:
    """The score is (the sum of the residuals on the left)^2 / (left size x right size)."""
    floor, best, total = scan.floor, ZERO, 0
    for place in range(scan.last):
        cut = place + ONE
        total += steps[row_at(columns, scan.at, scan.feature, place)]
        score = float(total) * float(total) * weights[cut]
        if score > floor and _is_allowed(X, columns, scan, cut):
            floor, best = score + scan.slack, cut
    return floor, best


@inline
def _scan_gini(X: Floats, columns: Indices, scan: Scan, classes: Classes, tables: Tables) -> tuple[float, uint64]:
    """The score is, over both sides, the sum of the squared class counts over the side's size."""
    floor, best, left, right = scan.floor, ZERO, 0, 0
    for index in range(scan.n_present):
        label = classes.present[index]
        tables.cursors[label] = 0
        right += int64(classes.counts[label]) * classes.counts[label]
    for place in range(scan.last):
        cut, label = place + ONE, classes.labels[row_at(columns, scan.at, scan.feature, place)]
        moved = int64(tables.cursors[label])
        tables.cursors[label] = moved + 1
        left += 2 * moved + 1
        right += 2 * (moved - classes.counts[label]) + 1
        score = left * tables.inverse[cut] + right * tables.inverse[scan.at.size - cut]
        if score > floor and _is_allowed(X, columns, scan, cut):
            floor, best = score + scan.slack, cut
    return floor, best


@inline
def _prepare_entropy(size: uint64, classes: Classes, n_present: uint64, tables: Tables) -> tuple[float, float]:
    """Steps are listed class by class: what its first, second, ... row to cross adds to the sum of `x log x`."""
    xlogx, position, deviance = tables.xlogx, ZERO, tables.xlogx[size]
    for index in range(n_present):
        count = uint64(classes.counts[classes.present[index]])
        for moved in range(count):
            left = xlogx[moved + ONE] - xlogx[moved]
            tables.steps[position + moved] = left + xlogx[count - moved - ONE] - xlogx[count - moved]
        position, deviance = position + count, deviance - xlogx[count]
    for cut in range(size):
        tables.costs[cut] = xlogx[cut] + xlogx[size - cut] - xlogx[size]
    return float(deviance), 4.0 * n_present + 4


@inline
def _scan_entropy(X: Floats, columns: Indices, scan: Scan, classes: Classes, tables: Tables) -> tuple[float, uint64]:
    """The score is the fall in deviance."""
    floor, best, total, position = int64(scan.floor), ZERO, 0, ZERO
    for index in range(scan.n_present):
        label = classes.present[index]
        tables.cursors[label] = position
        position += classes.counts[label]
    for place in range(scan.last):
        cut, label = place + ONE, classes.labels[row_at(columns, scan.at, scan.feature, place)]
        position = uint64(tables.cursors[label])
        tables.cursors[label] = position + ONE
        total += tables.steps[position]
        score = total - tables.costs[cut]
        if score > floor and _is_allowed(X, columns, scan, cut):
            floor, best = score + int64(scan.slack), cut
    return float(floor), best


@kernel
def best_cut(
    X: Floats,
    y: Floats,
    columns: Indices,
    at: Stretch,
    summary: Summary,
    tried: Indices,
    entropy: bool,
    min_leaf: uint64,
    has_copies: bool,
    classes: Classes,
    tables: Tables,
) -> tuple[uint64, uint64]:
    """The best feature among those flagged in `tried`, and its cut; the cut is 0 if none is allowed.

    The search ends early at the ceiling, the score of a cut that leaves both sides pure.
    """
    n_classes = len(classes.counts)
    if entropy:
        ceiling, slack = _prepare_entropy(at.size, classes, summary.n_present, tables)
    elif n_classes > 2:
        ceiling, slack = float(at.size), _ROUNDING * at.size
    else:
        if n_classes:
            ceiling, slack = _prepare_two_classes(columns, at, classes, tables.steps)
        else:
            ceiling, slack = _prepare_response(columns, at, y, summary, tables.steps)
        for place in range(ONE, at.size):
            tables.weights[place] = tables.inverse[place] * tables.inverse[at.size - place]
    best, floor = (ZERO, ZERO), -ceiling - slack
    for feature in range(uint64(len(tried))):
        if not tried[feature] or floor >= ceiling:
            continue
        left = right = min_leaf
        if has_copies and min_leaf > ONE:
            left = span_of_distinct(columns, feature, at, min_leaf, False)
            right = span_of_distinct(columns, feature, at, min_leaf, True)
        scan = Scan(at, feature, left, at.size - right, floor, slack, summary.n_present)
        if entropy:
            floor, cut = _scan_entropy(X, columns, scan, classes, tables)
        elif n_classes > 2:
            floor, cut = _scan_gini(X, columns, scan, classes, tables)
        else:
            floor, cut = _scan_squares(X, columns, scan, tables.steps, tables.weights)
        if cut:
            best = (feature, cut)
    return best
