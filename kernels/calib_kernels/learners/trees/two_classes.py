"""A Gini tree for two classes, which scores a vector of cuts at a time.

There is a column for each feature, in its order; side 2 keeps the whole pool's. An entry is twice the row plus its
class, so a scan reads nothing but the column. It works in single precision, and only the cuts that come within its
error of the best are scored exactly. A node's note is its number of rows of class 1.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64, uint8, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices, Sorter, new_sorter, sort_rows
from calib_kernels.learners.trees.labels import ROUNDING
from calib_kernels.learners.trees.nodes import (
    STEP,
    Node,
    Rules,
    Stretch,
    Words,
    add_to_tests,
    children,
    has_room,
    least_deviance,
    midway,
    move,
    new_lists,
    partition,
    plant,
    pop,
    push,
    route,
    row_at,
)
from calib_kernels.learners.trees.vectors import (
    FLAGS,
    LANES,
    aligned,
    bits,
    convert,
    gather,
    largest,
    load,
    maximum,
    splat,
    store,
    store_flagged,
    trailing_zeros,
    zero_unless,
)

LARGEST_POOL = 2**24 - LANES  # single precision counts no further

_POOL = uint64(2)  # the side
_ONES_SO_FAR = FLAGS.cumsum(1).astype(int32)
_CUTS, _PER_LEFT, _PER_RIGHT = (uint64(line) for line in range(3))
_ROUGH = float32(2**-21)  # a few units in the last place of single precision


class Order(NamedTuple):
    """How the pool's rows stand in each feature."""

    ranks: Indices  # (features, pool)
    levels: Indices  # (features, entries): how many distinct values lie below the row's
    tied: Flags  # by feature: whether two rows share a value
    trains: NDArray[uint8]  # by rank, in the feature at hand: whether the split at hand trains on the row


class Scans(NamedTuple):
    """The rough scores of a node's cuts."""

    factors: NDArray[float32]  # a line for each of `_CUTS .. _PER_RIGHT`
    peaks: NDArray[float32]  # by feature: its best score
    scores: NDArray[float32]  # (features, places): of the cut after each place
    ones: NDArray[int32]  # (features, places): on the left of that cut


def grow_two_classes(data: Datasets, splits: Splits, rules: Rules, shares: bool, sums: Floats) -> None:
    """Add each split's leaves to `sums`."""
    pool, n_features = splits.pool, data.X.shape[2]
    order = Order(
        ranks=np.empty((n_features, pool), uint32),
        levels=np.zeros((n_features, 2 * pool), uint32),
        tied=np.empty(n_features, bool),
        trains=np.zeros(pool + LANES, uint8),
    )
    # The cut after each place; one over the rows on its left; and the same on its right, for a node of the whole pool.
    cuts = np.arange(1, pool + LANES + 1)
    inverses = ((rows >= rules.min_leaf) / np.maximum(rows, 1) for rows in (cuts, pool - cuts))
    scans = Scans(
        factors=np.array([cuts, *inverses], float32),
        peaks=np.empty(n_features, float32),
        scores=aligned((n_features, pool + LANES), float32),
        ones=aligned((n_features, pool + LANES), int32),
    )
    lists = new_lists(3, n_features, pool, splits.test.shape[2])
    _grow_trees(data, splits, rules, order, scans, new_sorter(pool), *lists, shares, sums)


@inline
def _sort_pool(X: Floats, y: Floats, columns: Indices, order: Order, sorter: Sorter) -> None:
    pool = len(sorter.values)
    for feature in range(uint64(len(order.tied))):
        rows = columns[_POOL, feature][:pool]
        for row in range(pool):
            rows[row] = row
        sort_rows(X, feature, rows, sorter)
        level, below = ZERO, sorter.values[rows[0]]
        for rank in range(pool):
            row = rows[rank]
            level, below = level + uint64(sorter.values[row] > below), sorter.values[row]
            entry = rows[rank] = row + row + uint64(y[row] > 0)
            order.ranks[feature, row], order.levels[feature, entry] = rank, level
        order.tied[feature] = level + ONE < uint64(pool)


@inline
def _fill_root(held: Rows, n_held: uint64, columns: Indices, order: Order) -> uint64:
    """List the training rows in every column, and count their ones."""
    ranks, trains, pool, ones = order.ranks, order.trains, uint64(order.ranks.shape[1]), ZERO
    for feature in range(uint64(len(ranks))):
        for rank in range(pool):
            trains[rank] = 1
        for place in range(n_held):
            trains[ranks[feature, uint32(held[place])]] = 0
        end = ZERO
        for rank in range(ZERO, pool, STEP):
            entries, mask = load(columns, (_POOL, feature, rank), LANES), bits(load(trains, rank, LANES) != 0)
            end += store_flagged(columns, (ZERO, feature, end), entries, mask)
    for place in range(pool - n_held):
        ones += columns[0, 0, place] & ONE
    return ones


@inline
def _scan(columns: Indices, node: Node, feature: uint64, order: Order, scans: Scans) -> float32:
    """Fill a feature's line of `scans`, and return its peak.

    A score is (the sum of the label's residuals on the left)^2 / (left size x right size), or 0 if it is not allowed.
    """
    (side, start, size), factors, tied, levels = node.at, scans.factors, order.tied[feature], (order.levels[feature],)
    mean, absent = int64(node.note) / int64(size), uint64(order.ranks.shape[1]) - size
    before, peaks = splat(int32(0), LANES), splat(float32(0), LANES)
    for place in range(ZERO, size - ONE, STEP):
        mask = bits((load(columns, (side, feature, start + place), LANES) & 1) != 0)
        ones, before = before + load(_ONES_SO_FAR, (mask, ZERO), LANES), before + _ONES_SO_FAR[mask, LANES - 1]
        residuals = convert(ones, float32) - load(factors, (_CUTS, place), LANES) * mean
        weights = load(factors, (_PER_LEFT, place), LANES) * load(factors, (_PER_RIGHT, absent + place), LANES)
        if tied:
            after = gather(columns, (side, feature, start + place + ONE), levels)
            weights = zero_unless(gather(columns, (side, feature, start + place), levels) != after, weights)
        scores = residuals * residuals * weights
        store(scans.scores, (feature, place), scores)
        store(scans.ones, (feature, place), ones)
        peaks = maximum(peaks, scores)
    return largest(peaks)


@inline
def _best_cut(
    columns: Indices, node: Node, min_leaf: uint64, order: Order, scans: Scans
) -> tuple[uint64, uint64, uint64]:
    """The feature, the rows on the left and the ones among them. There are no rows if no cut is allowed."""
    (side, start, size), levels, highest = node.at, order.levels, float32(0)
    for column in range(uint64(len(levels))):
        peak = scans.peaks[column] = _scan(columns, node, uint64(column), order, scans)
        highest = peak if peak > highest else highest

    # A rough score's root is off by a share of itself, and by the rounding of the ones that are expected on the left.
    n, n_ones = int64(size), int64(node.note)
    root = np.sqrt(highest) * (float32(1) - _ROUGH - _ROUGH) - _ROUGH * np.sqrt(float32(n))
    bar, ceiling = root * abs(root), float(n_ones * (n - n_ones))
    best, floor, feature = (ZERO, ZERO, ZERO), -1.0, ZERO
    while feature < uint64(len(levels)) and floor < ceiling:  # which only a cut with two pure sides reaches
        for place in range(ZERO, size - ONE if scans.peaks[feature] >= bar else ZERO, STEP):
            passed = bits(load(scans.scores, (feature, place), LANES) >= bar)
            while passed:
                cut, passed = place + trailing_zeros(passed) + ONE, passed & (passed - ONE)
                if min_leaf <= cut <= size - min_leaf:
                    low, high = columns[side, feature, start + cut - ONE], columns[side, feature, start + cut]
                    ones = int64(scans.ones[feature, cut - ONE])
                    residuals = float(ones * n - int64(cut) * n_ones)
                    score = residuals * residuals / int64(cut * (size - cut))
                    if score > floor and levels[feature, low] != levels[feature, high]:
                        best, floor = (feature, cut, uint64(ones)), score + ROUNDING * ceiling
        feature += ONE
    return best


@inline
def _deviance(node: Node) -> float:
    """Half of the rows times their impurity."""
    return int64(node.note * (node.at.size - node.note)) / int64(node.at.size)


@inline
def _grows(node: Node, rules: Rules, least: float) -> np.bool_:
    deviance = _deviance(node)
    return (node.first < node.end) & has_room(node, rules) & (deviance > 0) & (deviance >= least)


@inline
def _add_leaf(sums: Floats, shares: bool, tests: Indices, node: Node) -> None:
    ones, zeros = int64(node.note), int64(node.at.size - node.note)
    if shares:
        add_to_tests(sums, tests, node, ZERO, zeros / (ones + zeros))
    if shares or ones > zeros:
        add_to_tests(sums, tests, node, uint64(shares), ones / (ones + zeros) if shares else 1.0)


@inline
def _share_out(
    columns: Indices, at: Stretch, left: Stretch, right: Stretch, feature: uint64, levels: Indices, limit: uint32
) -> None:
    """Fill the children's columns, after a cut of this `feature` at one of its `levels`."""
    move(columns, feature, Stretch(at.side, right.start, right.size), right)
    for index in range(uint64(columns.shape[1] - 1)):
        partition(columns, index + uint64(index >= feature), at, left, right, (levels,), limit)


@kernel
def _grow_trees(
    data: Datasets,
    splits: Splits,
    rules: Rules,
    order: Order,
    scans: Scans,
    sorter: Sorter,
    columns: Indices,
    tests: Indices,
    stack: Words,
    shares: bool,
    sums: Floats,
) -> None:
    for trial in range(len(sums)):
        X = data.X[trial]
        _sort_pool(X, data.y[trial], columns, order, sorter)
        for split in range(sums.shape[1]):
            n_held, test_rows, leaves = (
                uint64(splits.n_held[trial, split]),
                splits.test[trial, split],
                sums[trial, split],
            )
            ones = _fill_root(splits.held[trial, split], n_held, columns, order)
            height = plant(stack, tests, uint64(splits.pool) - n_held, uint64(splits.n_test[trial, split]), ones)
            least = least_deviance(_deviance(pop(stack, height)[1]), rules)
            while height:
                height, node = pop(stack, height)
                cut = ZERO
                if _grows(node, rules, least):
                    feature, cut, ones = _best_cut(columns, node, uint64(rules.min_leaf), order, scans)
                if not cut:
                    _add_leaf(leaves, shares, tests, node)
                    continue

                low, high = row_at(columns, node.at, feature, cut - ONE), row_at(columns, node.at, feature, cut)
                threshold = midway(X[low >> ONE, feature], X[high >> ONE, feature])
                left, right = children(
                    node, cut, route(X, test_rows, tests, node, feature, threshold), ones, node.note - ones
                )
                if _grows(left, rules, least) | _grows(right, rules, least):
                    _share_out(
                        columns, node.at, left.at, right.at, feature, order.levels[feature], order.levels[feature, low]
                    )
                height = push(stack, push(stack, height, left), right)
