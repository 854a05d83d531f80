"""Any tree, and random forests.

A data set is sorted once for all its splits. A tree then keeps every column in order by partitioning it from node to
node. Where a node looks at few of the features, it sorts just those when asked: by their ranks, or by their values if
the trees are too few to pay for ranks.
A node's randomness is keyed by its path from the root, so the branches that are never grown change nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Datasets, Floats, Rows, Seeds, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices, Sorter, column_order, new_sorter
from calib_kernels.learners.trees.columns import Ranking, fill_root, mark_sides
from calib_kernels.learners.trees.cuts import Tables, find_lumpy, new_tables
from calib_kernels.learners.trees.labels import (
    Labels,
    add_leaf,
    class_deviance,
    count_classes,
    fill_labels,
    measure_response,
    new_labels,
    response_deviance,
)
from calib_kernels.learners.trees.nodes import (
    Rules,
    Stretch,
    Words,
    children,
    has_room,
    least_deviance,
    new_lists,
    partition,
    plant,
    pop,
    push,
    route,
)
from calib_kernels.learners.trees.sampling import draw_features, draw_rows
from calib_kernels.learners.trees.search import best_cut
from calib_kernels.random.streams import derive
from calib_kernels.splits.training_rows import training_rows

LEFT, RIGHT, FEATURES, ROWS = range(4)  # the children of a node's seed, which is its note
_SORTING_COST = 3  # of sorting a column when asked, in partitions


class Room(NamedTuple):
    """The work space of one tree."""

    columns: Indices
    tests: Indices
    stack: Words
    goes_right: Indices  # by row, at the latest cut
    tried: Indices  # by feature
    labels: Labels
    tables: Tables


def grow_any(data: Datasets, splits: Splits, seeds: Seeds, rules: Rules, shares: bool, sums: Floats) -> None:
    """Add each tree's leaves to `sums`."""
    pool, n_features = splits.pool, data.X.shape[2]
    # Ranks pay only if the trees read a column more than once, counting a level of a tree as half of the pool.
    reads = splits.test.shape[1] * rules.n_trees * rules.max_features * min(np.log2(pool), rules.max_depth) / 2
    ranked = reads > n_features or _SORTING_COST * rules.max_features > n_features
    orders, ranks = column_order(data.X if ranked else data.X[..., :1].copy(), pool)
    copies = np.empty(pool, uint32)
    room = Room(
        *new_lists(2, n_features, pool, splits.test.shape[2]),
        goes_right=np.zeros(pool, uint32),
        tried=np.ones(n_features, uint32),
        labels=new_labels(pool, data.n_classes, copies if rules.bootstrap else None),
        tables=new_tables(pool, n_features, data.n_classes, rules.entropy),
    )
    sorter = new_sorter(pool) if rules.max_features < n_features else None
    rankings = Ranking(orders, ranks, copies, np.zeros(pool // 64 + 1, uint64), sorter)
    _grow_trees(data, rankings, splits, seeds, rules, room, shares, sums)


@kernel
def _grow_trees(
    data: Datasets,
    rankings: Ranking,
    splits: Splits,
    seeds: Seeds,
    rules: Rules,
    room: Room,
    shares: bool,
    sums: Floats,
) -> None:
    """The order and the ranks in `rankings` have a first axis of trials."""
    orders, ranks, copies, bits, sorter = rankings
    for trial in range(len(sums)):
        X, ranking = data.X[trial], Ranking(orders[trial], ranks[trial], copies, bits, sorter)
        find_lumpy(X, ranking.order, room.tables.lumpy)
        fill_labels(room.labels, data.y[trial])
        for split in range(sums.shape[1]):
            training = training_rows(splits.held[trial, split], splits.n_held[trial, split], splits.pool)
            test_rows, n_tests = splits.test[trial, split], uint64(splits.n_test[trial, split])
            for tree in range(rules.n_trees):
                seed = derive(derive(seeds[trial], split), tree)
                draw_rows(training, rules.bootstrap, derive(seed, ROWS), copies)
                _grow_tree(X, ranking, rules, room, seed, test_rows, n_tests, shares, sums[trial, split], sorter)


@inline
def _grow_tree(
    X: Floats,
    ranking: Ranking,
    rules: Rules,
    room: Room,
    seed: uint64,
    test_rows: Rows,
    n_tests: uint64,
    shares: bool,
    sums: Floats,
    sorter: Sorter | None,
) -> None:
    """Grow one tree on the rows that were drawn. Numba drops the branches of an argument that is None."""
    columns, tests, stack, goes_right, tried, labels, tables = room
    n_kept = ONE if _SORTING_COST * rules.max_features <= len(tried) else uint64(len(tried))  # columns kept in order
    for kept in range(n_kept):
        n_drawn = fill_root(columns, kept, ranking)
    height, least, unit, min_leaf = plant(stack, tests, n_drawn, n_tests, seed), 0.0, 1.0, uint64(rules.min_leaf)
    parent = left_at = right_at = Stretch(ZERO, ZERO, ZERO)
    while height:
        height, node = pop(stack, height)
        at, cut = node.at, ZERO
        summary = count_classes(columns, at, labels) if labels.n_classes else measure_response(columns, at, labels)
        grows = (summary.n_present > ONE or summary.spread > 0) and has_room(node, rules)
        if grows and rules.min_deviance:
            unit = unit if node.depth else summary.spread
            if labels.n_classes:
                deviance = class_deviance(labels, summary, tables.xlogx)
            else:
                deviance = response_deviance(columns, at, labels, summary, unit)
            least = least if node.depth else least_deviance(deviance, rules)
            grows = deviance >= least
        if grows:
            # The latest cut has shared out only column 0: the rest wait for a child that needs them.
            if parent.size and at.start >= parent.start:
                for kept in range(ONE, n_kept):
                    partition(columns, kept, parent, left_at, right_at, (goes_right,), uint32(0))
            parent = Stretch(ZERO, ZERO, ZERO)
            if sorter is not None and rules.max_features < len(tried):
                draw_features(X, columns, at, rules.max_features, derive(node.note, FEATURES), tried)
            feature, cut = best_cut(X, columns, at, summary, tried, n_kept, ranking, min_leaf, labels, tables)
        if not cut:
            add_leaf(sums, shares, tests, node, labels, summary)
            continue

        divide = route(X, test_rows, tests, node, feature, mark_sides(X, columns, at, feature, cut, goes_right))
        left, right = children(node, cut, divide, derive(node.note, LEFT), derive(node.note, RIGHT))
        parent, left_at, right_at = at, left.at, right.at
        partition(columns, ZERO, at, left_at, right_at, (goes_right,), uint32(0))
        height = push(stack, push(stack, height, left), right)
