"""The best cut of one column of a tree's node, by squared error, Gini impurity or entropy.

A cut at `i` sends the first `i` entries of a feature's column to the left. Each criterion prepares, once per node, what
a row adds to a running integer when it crosses over. A scan then neither divides nor takes a logarithm, and looks at
the feature's values only where a cut beats the floor. That is the best score so far plus a slack for rounding, so the
first of mathematically equal cuts wins. A scan returns the new floor and the cut that last raised it, or 0.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from calib_kernels.arrays import Flags, Floats
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.learners.trees.labels import (
    ROUNDING,
    Integers,
    Labels,
    Summary,
    copies_of,
    entropy_slack,
    xlogx_table,
)
from calib_kernels.learners.trees.nodes import Stretch, row_at


class Tables(NamedTuple):
    """Look-ups by count, and room for those of the node at hand."""

    xlogx: Integers | None  # for entropy
    inverse: Floats
    steps: Integers  # what a row adds to the running total
    costs: Integers  # by rows on the left, with their copies: what entropy takes off that total
    weights: Floats  # likewise: what squared error multiplies its square by
    rough_steps: Floats  # `steps`, rounded
    peaks: Floats  # by feature: no cut scores more, rounding aside
    cursors: Indices  # by class: how far a scan has come
    listed: Indices  # the features to try
    lumpy: Flags  # by feature: whether its lowest or highest value is common enough to be worth skipping


class Scan(NamedTuple):
    """The cuts `first .. last` of one feature."""

    at: Stretch
    feature: uint64
    first: uint64
    last: uint64
    floor: float
    slack: float
    total: uint64
    n_present: uint64


def new_tables(pool: int, n_features: int, n_classes: int, entropy: bool) -> Tables:
    return Tables(
        xlogx=xlogx_table(pool) if entropy else None,
        inverse=1 / np.maximum(np.arange(pool + 1.0), 1),
        steps=np.empty(pool + 1, int64),
        costs=np.empty(pool + 1, int64),
        weights=np.empty(pool),
        rough_steps=np.empty(pool),
        peaks=np.empty(n_features),
        cursors=np.empty(n_classes, uint32),
        listed=np.empty(n_features, uint32),
        lumpy=np.zeros(n_features, bool),
    )


@inline
def find_lumpy(X: Floats, order: Indices, lumpy: Flags) -> None:
    last, third = order.shape[1] - 1, order.shape[1] // 3
    for feature in range(len(order)):
        at_bottom = X[order[feature, 0], feature] == X[order[feature, third], feature]
        lumpy[feature] = at_bottom | (X[order[feature, last], feature] == X[order[feature, last - third], feature])


@inline
def _parts_values(X: Floats, columns: Indices, scan: Scan, cut: uint64) -> np.bool_:
    before, after = row_at(columns, scan.at, scan.feature, cut - ONE), row_at(columns, scan.at, scan.feature, cut)
    return X[before, scan.feature] < X[after, scan.feature]


@inline
def _prepare_response(
    columns: Indices, at: Stretch, labels: Labels, summary: Summary, tables: Tables
) -> tuple[float, float]:
    """Steps are the residuals in fixed point, as fine as the node's spread allows. Returns the ceiling and slack."""
    inverse, excess, deviance = tables.inverse[summary.total], int64(0), 0.0
    scale = min(2.0**61 * inverse / summary.spread, 1e308)
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        step = (float(labels.y[row]) - summary.origin - summary.shift) * scale
        copies = int64(copies_of(labels.copies, row))
        tables.steps[row] = copies * int64(step)
        excess, deviance = excess + copies * int64(step), deviance + float(copies) * step * step
    # A running total is off by the mean's error, which shows in the excess, and by each step's own rounding.
    error, ceiling = abs(excess) + 2.0 * summary.total + 2**11, deviance * inverse
    return ceiling, 8 * error * np.sqrt(ceiling * inverse) + ROUNDING * ceiling


@inline
def _prepare_two_classes(
    columns: Indices, at: Stretch, labels: Labels, summary: Summary, tables: Tables
) -> tuple[float, float]:
    """Gini impurity is twice the label's squared error. Steps are its residuals times the size, which are exact."""
    size, ones = int64(summary.total), int64(labels.counts[1])
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        tables.steps[row] = int64(copies_of(labels.copies, row)) * (int64(labels.codes[row]) * size - ones)
    ceiling = float(ones * (size - ones))
    return ceiling, ROUNDING * ceiling


@inline
def _scan_squares(X: Floats, columns: Indices, scan: Scan, labels: Labels, tables: Tables) -> tuple[float, uint64]:
    """The score is (the sum of the residuals on the left)^2 / (left size x right size)."""
    floor, best, total, n_left = scan.floor, ZERO, 0, ZERO
    for place in range(scan.last):
        cut, row = place + ONE, row_at(columns, scan.at, scan.feature, place)
        total, n_left = total + int(tables.steps[row]), n_left + copies_of(labels.copies, row)
        score = float(total) * float(total) * tables.weights[n_left]
        if cut >= scan.first and score > floor and _parts_values(X, columns, scan, cut):
            floor, best = score + scan.slack, cut
    return floor, best


@inline
def _prepare_gini(labels: Labels, summary: Summary, tables: Tables) -> tuple[float, float]:
    """Leaves the sum of the squared class counts in `costs[0]`."""
    squares = int64(0)
    for label in range(labels.n_classes):
        squares += int64(labels.counts[label]) * labels.counts[label]
    tables.costs[0] = squares
    return float(summary.total), ROUNDING * summary.total


@inline
def _scan_gini(X: Floats, columns: Indices, scan: Scan, labels: Labels, tables: Tables) -> tuple[float, uint64]:
    """The score is, over both sides, the sum of the squared class counts over the side's size."""
    floor, best, left, right, n_left = scan.floor, ZERO, int64(0), int64(tables.costs[0]), ZERO
    for code in range(len(tables.cursors)):
        tables.cursors[code] = 0
    for place in range(scan.last):
        cut, row = place + ONE, row_at(columns, scan.at, scan.feature, place)
        label, copies = labels.codes[row], int64(copies_of(labels.copies, row))
        moved = int64(tables.cursors[label])
        tables.cursors[label], n_left = moved + copies, n_left + uint64(copies)
        left += copies * (2 * moved + copies)
        right += copies * (2 * (moved - int64(labels.counts[label])) + copies)
        score = left * tables.inverse[n_left] + right * tables.inverse[scan.total - n_left]
        if cut >= scan.first and score > floor and _parts_values(X, columns, scan, cut):
            floor, best = score + scan.slack, cut
    return floor, best


@inline
def _prepare_entropy(
    size: uint64, labels: Labels, n_present: uint64, xlogx: Integers, tables: Tables
) -> tuple[float, float]:
    """Steps are listed class by class: what 0, 1, ... of its rows add to the sum of `x log x` by crossing.

    All of them add 0 again, so a class's last step is the next one's first.
    """
    position, deviance = ZERO, xlogx[size]
    for index in range(n_present):
        count = uint64(labels.counts[labels.present[index]])
        for moved in range(count + ONE):
            tables.steps[position + moved] = xlogx[moved] + xlogx[count - moved] - xlogx[count]
        position, deviance = position + count, deviance - xlogx[count]
    for cut in range(size):
        tables.costs[cut] = xlogx[cut] + xlogx[size - cut] - xlogx[size]
    return float(deviance), entropy_slack(n_present)


@inline
def _scan_entropy(X: Floats, columns: Indices, scan: Scan, labels: Labels, tables: Tables) -> tuple[float, uint64]:
    """The score is the fall in deviance."""
    floor, best, total, position, n_left = int64(scan.floor), ZERO, 0, ZERO, ZERO
    for index in range(scan.n_present):
        label = labels.present[index]
        tables.cursors[label] = position
        position += labels.counts[label]
    for place in range(scan.last):
        cut, row = place + ONE, row_at(columns, scan.at, scan.feature, place)
        label, copies = labels.codes[row], copies_of(labels.copies, row)
        position = uint64(tables.cursors[label])
        tables.cursors[label], n_left = position + copies, n_left + copies
        total += tables.steps[position + copies] - tables.steps[position]
        score = total - tables.costs[n_left]
        if cut >= scan.first and score > floor and _parts_values(X, columns, scan, cut):
            floor, best = score + int64(scan.slack), cut
    return float(floor), best


@inline
def prepare_scans(
    columns: Indices,
    at: Stretch,
    summary: Summary,
    min_leaf: uint64,
    labels: Labels,
    tables: Tables,
    xlogx: Integers | None,
) -> tuple[float, float, bool]:
    """Fill a node's tables, for entropy if there is an `xlogx`. Returns the ceiling, the slack, and if by squares."""
    total = summary.total
    if xlogx is not None:
        ceiling, slack = _prepare_entropy(total, labels, summary.n_present, xlogx, tables)
        return ceiling, slack, False
    if labels.n_classes > 2:
        ceiling, slack = _prepare_gini(labels, summary, tables)
        return ceiling, slack, False
    for n_left in range(ONE, total):
        tables.weights[n_left] = tables.inverse[n_left] * tables.inverse[total - n_left]
    for n_left in range(ONE, min_leaf):
        tables.weights[n_left] = tables.weights[total - n_left] = 0.0
    if labels.n_classes:
        ceiling, slack = _prepare_two_classes(columns, at, labels, summary, tables)
    else:
        ceiling, slack = _prepare_response(columns, at, labels, summary, tables)
    return ceiling, slack, True


@inline
def scan_column(
    X: Floats, columns: Indices, scan: Scan, labels: Labels, tables: Tables, xlogx: Integers | None
) -> tuple[float, uint64]:
    if xlogx is not None:
        return _scan_entropy(X, columns, scan, labels, tables)
    if labels.n_classes > 2:
        return _scan_gini(X, columns, scan, labels, tables)
    return _scan_squares(X, columns, scan, labels, tables)
