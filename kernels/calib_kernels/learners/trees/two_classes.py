"""A Gini tree for two classes, which scores a vector of cuts at a time.

There is a column for each feature, in its order; side 2 keeps the whole pool's. An entry is twice the row plus its
class, so a scan reads nothing but the column. It works in single precision, and only the cuts that come within its
error of the best are scored exactly. A node's note is its number of rows of class 1.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, int64, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Datasets, Flags, Floats, Splits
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
    partition_by_bits,
    plant,
    pop,
    push,
    route,
    row_at,
)
from calib_kernels.vectors import (
    FLAGS,
    LANES,
    aligned,
    bits,
    convert,
    gather,
    largest,
    load,
    maximum,
    packs_quickly,
    splat,
    store,
    store_flagged,
    trailing_zeros,
    zero_unless,
)

MOST_VALUES = 2**22  # in a pool: each takes 24 bytes here, and single precision counts only to 2**24

_POOL = uint64(2)  # the side
_GROUP = 32  # splits whose held rows are put in order together
_MARK_WORDS = 2 * LANES  # of 32 rows each: what `bits_at` takes
_FEWEST_TO_MARK = 8  # columns; fewer do not repay the marking of rows
_ONES_SO_FAR = FLAGS.cumsum(1).astype(int32)
_CUTS, _PER_LEFT, _PER_RIGHT, _PER_LEFT_IF_APART = (uint64(line) for line in range(4))
_ROUGH = float32(2**-21)  # a few units in the last place of single precision


class Order(NamedTuple):
    """How the pool's rows stand in each feature, and which splits hold them out."""

    levels: Indices  # (features, entries): how many distinct values lie below the row's
    tied: Flags  # by feature: whether two rows share a value
    marks: Indices  # a bit for each row of a small pool: whether it goes to the smaller child
    held_by_row: Indices  # a bit for each of `_GROUP` splits: whether it holds the row out
    held: Indices  # (features, ranks): the same bits, in the order of each column


class Scans(NamedTuple):
    """The rough scores of a node's cuts."""

    factors: NDArray[float32]  # a line for each of `_CUTS .. _PER_LEFT_IF_APART`
    peaks: NDArray[float32]  # by feature: its best score
    scores: NDArray[float32]  # of the cut after each place, in the feature that was scanned last
    ones: NDArray[int32]  # on the left of that cut


def grow_two_classes(data: Datasets, splits: Splits, rules: Rules, shares: bool, sums: Floats) -> None:
    """Add each split's leaves to `sums`."""
    pool, n_features = splits.pool, data.X.shape[2]
    order = Order(
        levels=np.zeros((n_features, 2 * pool), uint32),
        tied=np.empty(n_features, bool),
        marks=np.empty(_MARK_WORDS, uint32),
        held_by_row=np.empty(pool, uint32),
        held=np.zeros((n_features, pool + LANES), uint32),
    )
    # By place: the cut after it, and one over the rows on its left and on its right, for a node of the whole pool.
    # A scan fills the last line: like `_PER_LEFT`, but 0 between equal values.
    cuts = np.arange(1, pool + LANES + 1)
    inverses = ((rows >= rules.min_leaf) / np.maximum(rows, 1) for rows in (cuts, pool - cuts))
    factors = aligned((4, len(cuts)), float32)
    factors[:3, : len(cuts)] = cuts, *inverses
    scans = Scans(
        factors=factors,
        peaks=np.empty(n_features, float32),
        scores=aligned((1, pool + LANES), float32)[0],
        ones=aligned((1, pool + LANES), int32)[0],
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
            order.levels[feature, entry] = level
        order.tied[feature] = level + ONE < uint64(pool)


@inline
def _order_held(splits: Splits, trial: int, first: int, columns: Indices, order: Order) -> None:
    """For the group of splits that starts at `first`."""
    by_row = order.held_by_row
    for row in range(len(by_row)):
        by_row[row] = 0
    for split in range(first, splits.held.shape[1] if splits.held.shape[1] < first + _GROUP else first + _GROUP):
        for place in range(splits.n_held[trial, split]):
            by_row[uint32(splits.held[trial, split, place])] |= 1 << (split - first)
    for feature in range(len(order.held)):
        for rank in range(len(by_row)):
            order.held[feature, rank] = by_row[columns[_POOL, feature, rank] >> ONE]


@inline
def _fill_root(bit: uint32, n_held: uint64, columns: Indices, order: Order) -> uint64:
    """List in every column the training rows of the split that has this `bit`, and count their ones."""
    pool, ones = uint64(len(order.held_by_row)), ZERO
    for feature in range(uint64(len(order.held))):
        end = ZERO
        for rank in range(ZERO, pool, STEP):
            trains = bits((load(order.held, (feature, rank), LANES) & bit) != bit)
            end += store_flagged(columns, (ZERO, feature, end), load(columns, (_POOL, feature, rank), LANES), trains)
    for place in range(pool - n_held):
        ones += columns[0, 0, place] & ONE
    return ones


@inline
def _scan(columns: Indices, node: Node, feature: uint64, order: Order, scans: Scans) -> float32:
    """Fill `scans` with a feature's scores, and return their peak.

    A score is (the sum of the label's residuals on the left)^2 / (left size x right size), or 0 if it is not allowed.
    """
    (side, start, size), factors, tied, levels = node.at, scans.factors, order.tied[feature], (order.levels[feature],)
    mean, absent = int64(node.note) / int64(size), uint64(len(order.held_by_row)) - size
    per_left = _PER_LEFT_IF_APART if tied else _PER_LEFT
    for place in range(ZERO, size - ONE if tied else ZERO, STEP):
        low = gather(columns, (side, feature, start + place), levels)
        high = gather(columns, (side, feature, start + place + ONE), levels)
        store(factors, (per_left, place), zero_unless(low != high, load(factors, (_PER_LEFT, place), LANES)))
    before, peaks = splat(int32(0), LANES), splat(float32(0), LANES)
    for place in range(ZERO, size - ONE, STEP):
        mask = bits((load(columns, (side, feature, start + place), LANES) & 1) != 0)
        ones, before = before + load(_ONES_SO_FAR, (mask, ZERO), LANES), before + _ONES_SO_FAR[mask, LANES - 1]
        residuals = convert(ones, float32) - load(factors, (_CUTS, place), LANES) * mean
        weights = load(factors, (per_left, place), LANES) * load(factors, (_PER_RIGHT, absent + place), LANES)
        scores = residuals * residuals * weights
        store(scans.scores, place, scores)
        store(scans.ones, place, ones)
        peaks = maximum(peaks, scores)
    return largest(peaks)


@inline
def _best_cut(
    columns: Indices, node: Node, min_leaf: uint64, order: Order, scans: Scans
) -> tuple[uint64, uint64, uint64]:
    """The feature, the rows on the left and the ones among them. There are no rows if no cut is allowed."""
    (side, start, size), levels, highest = node.at, order.levels, float32(0)
    for column in range(len(levels) - 1, -1, -1):  # so that feature 0 need not be scanned again
        peak = scans.peaks[column] = _scan(columns, node, uint64(column), order, scans)
        highest = peak if peak > highest else highest

    # A rough score's root is off by a share of itself, and by the rounding of the ones that are expected on the left.
    n, n_ones = int64(size), int64(node.note)
    root = np.sqrt(highest) * (float32(1) - _ROUGH - _ROUGH) - _ROUGH * np.sqrt(float32(n))
    bar, ceiling = root * abs(root), float(n_ones * (n - n_ones))
    best, floor, feature = (ZERO, ZERO, ZERO), -1.0, ZERO
    while feature < uint64(len(levels)) and floor < ceiling:  # which only a cut with two pure sides reaches
        near = scans.peaks[feature] >= bar
        if near and feature:
            _scan(columns, node, feature, order, scans)
        for place in range(ZERO, size - ONE if near else ZERO, STEP):
            passed = bits(load(scans.scores, place, LANES) >= bar)
            while passed:
                cut, passed = place + trailing_zeros(passed) + ONE, passed & (passed - ONE)
                if min_leaf <= cut <= size - min_leaf:
                    low, high = columns[side, feature, start + cut - ONE], columns[side, feature, start + cut]
                    ones = int64(scans.ones[cut - ONE])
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
def _grows(node: Node, rules: Rules, least: float, shares: bool) -> np.bool_:
    """Unless `shares` are wanted, a node is as good as a leaf if its rarer class cannot make up half of one."""
    ones, zeros = node.note, node.at.size - node.note
    matters = uint64(2) * (ones if ones < zeros else zeros) >= (ONE if shares else uint64(rules.min_leaf))
    return (node.first < node.end) & has_room(node, rules) & matters & (_deviance(node) >= least)


@inline
def _add_leaf(sums: Floats, shares: bool, tests: Indices, node: Node) -> None:
    ones, zeros = int64(node.note), int64(node.at.size - node.note)
    if shares:
        add_to_tests(sums, tests, node, ZERO, zeros / (ones + zeros))
    if shares or ones > zeros:
        add_to_tests(sums, tests, node, uint64(shares), ones / (ones + zeros) if shares else 1.0)


@inline
def _share_out(columns: Indices, at: Stretch, left: Stretch, right: Stretch, feature: uint64, order: Order) -> None:
    """Fill the children's columns, after a cut of this `feature`."""
    levels, marks, n_others = order.levels[feature], order.marks, uint64(columns.shape[1] - 1)
    move(columns, feature, Stretch(at.side, right.start, right.size), right)
    if packs_quickly() and len(order.held_by_row) <= 32 * _MARK_WORDS and columns.shape[1] >= _FEWEST_TO_MARK:
        larger, smaller = (left, right) if left.size > right.size else (right, left)
        store(marks, ZERO, splat(uint32(0), _MARK_WORDS))
        for place in range(smaller.start, smaller.start + smaller.size):
            row = columns[at.side, feature, place] >> ONE
            marks[row // uint64(32)] |= uint64(2**31) >> (row % uint64(32))
        words = load(marks, ZERO, _MARK_WORDS)
        for index in range(n_others):
            partition_by_bits(columns, index + uint64(index >= feature), at, larger, smaller, words)
    else:
        limit = levels[row_at(columns, left, feature, left.size - ONE)]
        for index in range(n_others):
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
            n_held, test_rows = uint64(splits.n_held[trial, split]), splits.test[trial, split]
            if not split % _GROUP:
                _order_held(splits, trial, split, columns, order)
            ones = _fill_root(uint32(1 << split % _GROUP), n_held, columns, order)
            height = plant(stack, tests, uint64(splits.pool) - n_held, uint64(splits.n_test[trial, split]), ones)
            least = least_deviance(_deviance(pop(stack, height)[1]), rules)
            while height:
                height, node = pop(stack, height)
                cut = ZERO
                if _grows(node, rules, least, shares):
                    feature, cut, ones = _best_cut(columns, node, uint64(rules.min_leaf), order, scans)
                if not cut:
                    _add_leaf(sums[trial, split], shares, tests, node)
                    continue

                low, high = row_at(columns, node.at, feature, cut - ONE), row_at(columns, node.at, feature, cut)
                threshold = midway(X[low >> ONE, feature], X[high >> ONE, feature])
                divide = route(X, test_rows, tests, node, feature, threshold)
                left, right = children(node, cut, divide, ones, node.note - ones)
                if _grows(left, rules, least, shares) | _grows(right, rules, least, shares):
                    _share_out(columns, node.at, left.at, right.at, feature, order)
                height = push(stack, push(stack, height, left), right)
