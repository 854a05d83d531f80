"""A classification tree on features that take few values, which scores all thresholds at once and sorts nothing.

Each row has a line of flags, one per threshold of every feature, that says whether it goes right. Adding up lines
counts a class on the right of every threshold. The scores that follow are rough, and only the cuts that come within
their error of the best are scored exactly. There is one column, in the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint8, uint16, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Datasets, Floats, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.learners.trees.labels import (
    ROUNDING,
    Integers,
    Labels,
    Summary,
    add_leaf,
    class_deviance,
    count_classes,
    entropy_slack,
    fill_labels,
    new_labels,
    xlogx_table,
)
from calib_kernels.learners.trees.nodes import (
    STEP,
    Rules,
    Stretch,
    Words,
    children,
    has_room,
    least_deviance,
    midway,
    new_lists,
    partition,
    plant,
    pop,
    push,
    route,
    row_at,
)
from calib_kernels.learners.trees.thresholds import Thresholds
from calib_kernels.splits.training_rows import training_rows
from calib_kernels.vectors import (
    LANES,
    Vector,
    aligned,
    bits,
    convert,
    largest,
    load,
    maximum,
    splat,
    store,
    trailing_zeros,
    zero_unless,
)

ENTROPY_ERROR = 2.8e-3  # per row, of `entropy_terms`, with room for single-precision sums over the classes
ENTROPY_OFFSET = 0.1456257  # per row: what those terms leave out
_GINI_ERROR = 1e-5  # of those sums alone
_WIDE = 32  # thresholds at a time
_WIDE_STEP = uint64(_WIDE)
_SCORED = 16  # fewer, for want of registers
_RIGHT, _SCORE = ZERO, ONE


class Tally(NamedTuple):
    """A node's rows on the right of each threshold, by class.

    The classes that have one row share line 0, since only their number matters. The others have a line each.
    """

    goes_right: NDArray[uint8]  # (pool, thresholds)
    lines: Indices  # by class
    sizes: Indices  # by line: its rows in the node
    counts: NDArray[uint8 | uint16]  # (lines, thresholds)
    rough: NDArray[float32]  # (2, thresholds): `_RIGHT`, the rows of all classes, and `_SCORE`
    terms: NDArray[float32]  # of `entropy_terms`


def entropy_terms(pool: int) -> NDArray[float32]:
    """For each `n` up to the pool, `(n, a, b, c)`: with `d = r (n - r) + a`, `b d - c / d` stands for an entropy.

    That is `n` times the entropy of a share `r / n`, less `n ENTROPY_OFFSET`. The numbers are fitted for a small
    largest error.
    """
    n = np.maximum(np.arange(pool + 1.0), 1)
    return np.stack([n, 0.08 * n**2, 1.8756292 / n, 0.02344354 * n**3], 1, dtype=float32)


def grow_by_counts(
    data: Datasets, thresholds: Thresholds, splits: Splits, rules: Rules, shares: bool, sums: Floats
) -> None:
    """Add each split's leaves to `sums`."""
    pool, n_classes = splits.pool, data.n_classes
    room = (int(thresholds.counts.max()) // _WIDE + 2) * _WIDE
    codes = data.y[:, :pool].astype(int) + n_classes * np.arange(len(data.y))[:, None]
    tally = Tally(
        goes_right=aligned((pool, room), uint8),
        lines=np.empty(n_classes, uint32),
        sizes=np.empty(n_classes + 2, uint32),
        counts=aligned((n_classes + 1, room), uint8 if np.bincount(codes.ravel()).max() < 256 else uint16),
        rough=aligned((2, room), float32),
        terms=entropy_terms(pool),
    )
    labels, xlogx = new_labels(pool, n_classes, None), xlogx_table(pool) if rules.entropy else None
    lists = new_lists(2, 1, pool, splits.test.shape[2])
    _grow_trees(data, thresholds, splits, rules, tally, labels, xlogx, *lists, shares, sums)


@inline
def _flag_rows(X: Floats, features: Indices, lows: Floats, count: uint64, goes_right: NDArray[uint8]) -> uint64:
    """Returns the number of thresholds in whole vectors. No row goes right of those that fill the last one."""
    width = (count + _WIDE_STEP - ONE) // _WIDE_STEP * _WIDE_STEP
    for t in range(count):
        if not t or features[t] != features[t - ONE]:
            feature, first = features[t], t
        if not (t - first) % STEP:  # the next feature overwrites the lanes that are its own
            bounds = load(lows, t, LANES)
            for row in range(uint64(len(goes_right))):
                store(goes_right, (row, t), convert(X[row, feature] > bounds, uint8))
    for row in range(uint64(len(goes_right))):
        store(goes_right, (row, count), splat(uint8(0), _WIDE))
    return width


@inline
def _count_right(
    tally: Tally, width: uint64, columns: Indices, at: Stretch, labels: Labels, n_present: uint64
) -> uint64:
    """Fill a node's `tally`, and return its number of lines."""
    goes_right, lines, sizes, counts = tally.goes_right, tally.lines, tally.sizes, tally.counts
    n_lines = ONE
    for index in range(n_present):
        label = labels.present[index]
        several = uint64(labels.counts[label] > 1)
        lines[label], sizes[n_lines], n_lines = n_lines * several, labels.counts[label], n_lines + several
    sizes[0] = n_present + ONE - n_lines
    for line in range(n_lines):
        for t in range(ZERO, width, _WIDE_STEP):
            store(counts, (line, t), splat(counts.dtype.type(0), _WIDE))
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        own = lines[labels.codes[row]]
        for t in range(ZERO, width, _WIDE_STEP):
            flags = convert(load(goes_right, (row, t), _WIDE), counts.dtype.type)
            store(counts, (own, t), load(counts, (own, t), _WIDE) + flags)
    return n_lines


@inline
def rough_entropy(right: Vector, size: uint64, terms: NDArray[float32]) -> Vector:
    """Of `size` rows, so many of which go right."""
    shifted = right * (terms[size, 0] - right) + terms[size, 1]
    return shifted * terms[size, 2] - terms[size, 3] / shifted


@inline
def _rough_gain(tally: Tally, n_lines: uint64, t: uint64, size: uint64) -> tuple[Vector, Vector]:
    """The rows on the right; and the fall in deviance, plus a positive amount that all cuts share.

    That fall is the entropy of the side that a row takes, less the same within each class.
    """
    n_right, scores = convert(load(tally.counts, (ZERO, t), _SCORED), float32), splat(float32(size), _SCORED)
    for line in range(ONE, n_lines):
        right = convert(load(tally.counts, (line, t), _SCORED), float32)
        n_right, scores = n_right + right, scores - rough_entropy(right, uint64(tally.sizes[line]), tally.terms)
    return n_right, scores + rough_entropy(n_right, size, tally.terms)


@inline
def _rough_gini(tally: Tally, n_lines: uint64, t: uint64, size: float32) -> tuple[Vector, Vector]:
    """The rows on the right; and over both sides, the sum of the squared class counts over the side's size."""
    n_right = right_squares = convert(load(tally.counts, (ZERO, t), _SCORED), float32)
    left_squares = tally.sizes[0] - n_right
    for line in range(ONE, n_lines):
        right = convert(load(tally.counts, (line, t), _SCORED), float32)
        left = tally.sizes[line] - right
        left_squares, right_squares = left_squares + left * left, right_squares + right * right
        n_right = n_right + right
    n_left = size - n_right
    return n_right, (left_squares * n_right + right_squares * n_left) / (n_left * n_right)


@inline
def _exact_score(tally: Tally, n_lines: uint64, t: uint64, size: uint64, xlogx: Integers | None) -> float:
    """Like the rough score, but entropy's is in the unit of `xlogx`, and less what all cuts share."""
    n_right = uint64(tally.rough[_RIGHT, t])
    singles = uint64(tally.counts[0, t])
    terms, left_squares, right_squares = int64(0), tally.sizes[0] - singles, singles
    for line in range(ONE, n_lines):
        right = uint64(tally.counts[line, t])
        left = tally.sizes[line] - right
        if xlogx is not None:
            terms += xlogx[left] + xlogx[right]
        left_squares, right_squares = left_squares + left * left, right_squares + right * right
    if xlogx is not None:
        return float(terms - xlogx[size - n_right] - xlogx[n_right])
    return int64(left_squares) / int64(size - n_right) + int64(right_squares) / int64(n_right)


@inline
def _best_threshold(
    tally: Tally, n_lines: uint64, width: uint64, summary: Summary, min_leaf: int, xlogx: Integers | None
) -> int:
    """The first of the best, or -1 if none is allowed."""
    rough, size, peaks = tally.rough, float32(summary.total), splat(float32(0), _SCORED)
    for t in range(ZERO, width, uint64(_SCORED)):
        if xlogx is None:
            n_right, scores = _rough_gini(tally, n_lines, t, size)
        else:
            n_right, scores = _rough_gain(tally, n_lines, t, summary.total)
        scores = zero_unless(n_right >= min_leaf, zero_unless(size - n_right >= min_leaf, scores))
        store(rough, (_RIGHT, t), n_right)
        store(rough, (_SCORE, t), scores)
        peaks = maximum(peaks, scores)

    # Two scores are compared, and each holds two errors. A cut that is allowed scores about 2 or more.
    error = _GINI_ERROR if xlogx is None else ENTROPY_ERROR
    slack = ROUNDING * size if xlogx is None else entropy_slack(summary.n_present)
    bar, best, floor = largest(peaks) - size * 4 * error, -1, -np.inf
    for first in range(ZERO, width if bar > 1 else ZERO, _WIDE_STEP):
        passed = bits(load(rough, (_SCORE, first), _WIDE) >= bar)
        while passed:
            t, passed = first + trailing_zeros(passed), passed & (passed - ONE)
            score = _exact_score(tally, n_lines, t, summary.total, xlogx)
            if score > floor:
                best, floor = int(int64(t)), score + slack
    return best


@inline
def _threshold_between(thresholds: Thresholds, trial: int, t: uint64, n_right: NDArray[float32]) -> float:
    """Midway between the node's own values, which may lie several thresholds apart. `t` is the first of those."""
    features, last, end = thresholds.features[trial], t, uint64(thresholds.counts[trial])
    while last + ONE < end and n_right[last + ONE] == n_right[t] and features[last + ONE] == features[t]:
        last += ONE
    return midway(thresholds.lows[trial, t], thresholds.highs[trial, last])


@kernel
def _grow_trees(
    data: Datasets,
    thresholds: Thresholds,
    splits: Splits,
    rules: Rules,
    tally: Tally,
    labels: Labels,
    xlogx: Integers | None,
    columns: Indices,
    tests: Indices,
    stack: Words,
    shares: bool,
    sums: Floats,
) -> None:
    for trial in range(len(sums)):
        X, features = data.X[trial], thresholds.features[trial]
        width = _flag_rows(X, features, thresholds.lows[trial], uint64(thresholds.counts[trial]), tally.goes_right)
        fill_labels(labels, data.y[trial])
        for split in range(sums.shape[1]):
            training = training_rows(splits.held[trial, split], splits.n_held[trial, split], splits.pool)
            for place in range(len(training)):
                columns[0, 0, place] = training[place]
            test_rows, leaves, least = splits.test[trial, split], sums[trial, split], 0.0
            height = plant(stack, tests, uint64(len(training)), uint64(splits.n_test[trial, split]), ZERO)
            while height:
                height, node = pop(stack, height)
                at, best = node.at, -1
                summary = count_classes(columns, at, labels)
                grows = (summary.n_present > ONE) & has_room(node, rules)
                if grows and rules.min_deviance:
                    deviance = class_deviance(labels, summary, xlogx)
                    least = least if node.depth else least_deviance(deviance, rules)
                    grows = deviance >= least
                if grows:
                    n_lines = _count_right(tally, width, columns, at, labels, summary.n_present)
                    best = _best_threshold(tally, n_lines, width, summary, rules.min_leaf, xlogx)
                if best < 0:
                    add_leaf(leaves, shares, tests, node, labels, summary)
                    continue

                t = uint64(best)
                threshold = _threshold_between(thresholds, trial, t, tally.rough[_RIGHT])
                divide = route(X, test_rows, tests, node, uint64(features[t]), threshold)
                left, right = children(node, at.size - uint64(tally.rough[_RIGHT, t]), divide, ZERO, ZERO)
                partition(columns, ZERO, at, left.at, right.at, (tally.goes_right[:, t],), uint32(0))
                height = push(stack, push(stack, height, left), right)
