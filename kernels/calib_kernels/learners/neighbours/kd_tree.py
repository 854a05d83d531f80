"""Neighbour lists from a k-d tree, for many rows with few features.

SciPy's tree breaks ties as it likes and rounds in its own way. This one gives exactly the lists of `nearest`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import int32, uint32

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.neighbours.search import distance, insert

_LEAF = 24


class KdTree(NamedTuple):
    """Node 0 is the root. A node's children are `child` and `child + 1`; a leaf's `child` is 0."""

    order: Rows  # the rows, each node's together
    nodes: Rows  # (nodes, 4): start and stop in `order`, child, lowest row
    boxes: Floats  # (nodes, 2, features): the lowest and the highest values


@kernel
def grow_tree(X: Floats, weights: Floats, order: Rows) -> KdTree:
    """A tree on the rows in `order`, which it rearranges.

    Each box is cut in the middle of its widest side, or by row number if its rows are all alike.
    """
    nodes, boxes = np.empty((2 * len(order), 4), int32), np.empty((2 * len(order), 2, len(weights)))
    nodes[0, 0], nodes[0, 1], node, n_nodes = 0, len(order), 0, 1
    while node < n_nodes:
        start, stop = nodes[node, 0], nodes[node, 1]
        rows, side, widest, first, last = order[start:stop], -1, 0.0, len(X), 0
        for row in rows:
            first, last = min(first, row), max(last, row)
        for column in range(len(weights)):
            low, high = math.inf, -math.inf
            for row in rows:
                low, high = min(low, X[uint32(row), column]), max(high, X[uint32(row), column])
            boxes[node, 0, column], boxes[node, 1, column] = low, high
            if weights[column] * (high - low) ** 2 > widest:
                side, widest = column, weights[column] * (high - low) ** 2
        n_left = 0
        if len(rows) > _LEAF:
            cut = (boxes[node, 0, side] + boxes[node, 1, side]) / 2 if widest else (first + last) / 2
            for position in range(len(rows)):
                row = rows[position]
                rows[position], rows[uint32(n_left)] = rows[uint32(n_left)], row
                n_left += (X[uint32(row), side] if widest else row) < cut
        nodes[node, 2], nodes[node, 3] = 0, first
        if 0 < n_left < len(rows):
            nodes[node, 2] = n_nodes
            nodes[n_nodes, 0], nodes[n_nodes, 1] = start, start + n_left
            nodes[n_nodes + 1, 0], nodes[n_nodes + 1, 1] = start + n_left, stop
            n_nodes += 2
        node += 1
    return KdTree(order, nodes[:n_nodes], boxes[:n_nodes])


@inline
def _gap(X: Floats, weights: Floats, query: int, boxes: Floats, node: int) -> float:
    """The distance to a box, summed as `distance` is, so that even rounded it exceeds none to a row inside."""
    total = 0.0
    for column in range(len(weights)):
        value = X[uint32(query), column]
        difference = max(boxes[uint32(node), 0, column] - value, value - boxes[uint32(node), 1, column], 0.0)
        total += weights[column] * (difference * difference)
    return total


def list_from_tree(X: Floats, weights: Floats, rows: Rows, queries: Rows, lists: Rows) -> None:
    """Fill each query's line of `lists` (rows, depth) with its nearest `rows` but itself; -1 where they run out."""
    tree = grow_tree(X, weights, rows.copy())
    # In a tree's order, one query after another takes the same turns and reads the same rows.
    in_order = tree.order if np.array_equal(queries, rows) else grow_tree(X, weights, queries).order
    _search(X, weights, tree, in_order, lists)


@kernel
def _search(X: Floats, weights: Floats, tree: KdTree, queries: Rows, lists: Rows) -> None:
    (order, nodes, boxes), depth = tree, lists.shape[1]
    rows, distances = np.empty(depth + 1, int32), np.empty(depth + 1)
    pending, gaps = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for query in queries:
        pending[0], gaps[0], n_pending, count, last = 0, 0.0, 1, np.int64(0), math.inf
        while n_pending:
            n_pending -= 1
            node, gap = pending[n_pending], gaps[n_pending]
            if gap > last or (gap == last and count == depth and nodes[node, 3] > rows[depth - 1]):
                continue
            child = nodes[node, 2]
            if child:
                left, right = _gap(X, weights, query, boxes, child + 0), _gap(X, weights, query, boxes, child + 1)
                pending[n_pending], pending[n_pending + 1] = child + (left <= right), child + (left > right)
                gaps[n_pending], gaps[n_pending + 1] = max(left, right), min(left, right)
                n_pending += 2
                continue
            for position in range(nodes[node, 0], nodes[node, 1]):
                row = order[uint32(position)]
                apart = distance(X, weights, query, row)
                if apart <= last and row != query:
                    count = insert(rows, distances, count, row, apart)
                    last = distances[depth - 1] if count == depth else math.inf
        for place in range(depth):
            lists[query, place] = rows[place] if place < count else -1
