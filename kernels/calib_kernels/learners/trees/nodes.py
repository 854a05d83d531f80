"""The nodes of a tree that wait to be grown, and the rows that have reached them.

`columns` lists training rows, and has the shape (sides, columns, pool + LANES). A node owns the same stretch of every
column, on one of the first two sides. `tests[0]` lists positions among a split's test rows, and each node owns a
stretch of that too; `tests[1]` is spare. Waiting nodes are the lines of an explicit stack, so a tree may be as deep as
it has rows.

Lists are read and written in whole vectors, past the end of a stretch. So they start as zeros and only ever hold valid
entries, and a node is finished before any to its left. Positions are unsigned, so that indexing skips the check for
negative indices.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.vectors import (
    LANES,
    Vector,
    bits,
    bits_at,
    count_bits,
    gather,
    load,
    packs_quickly,
    store,
    store_flagged,
)

Words = NDArray[uint64]

STEP = uint64(LANES)
_ALL_LANES = uint64(2**LANES - 1)
_ROUNDING = 1e-10  # a deviance this close to the least allowed reaches it


class Rules(NamedTuple):
    """How to grow trees. `min_leaf` and `min_split` count distinct rows, and `min_leaf` is at most the pool."""

    entropy: bool  # or else Gini impurity, or squared error for a response
    max_depth: int
    min_leaf: int
    min_split: int  # at least twice `min_leaf`
    min_deviance: float
    n_trees: int
    max_features: int
    bootstrap: bool


class Stretch(NamedTuple):
    """Where in `columns` a node's rows are."""

    side: uint64
    start: uint64
    size: uint64


class Node(NamedTuple):
    """A node's training rows and its stretch `first:end` of `tests`."""

    at: Stretch
    first: uint64
    end: uint64
    depth: uint64
    note: uint64  # what else its grower needs to know


def new_lists(sides: int, n_columns: int, pool: int, most_tests: int) -> tuple[Indices, Indices, Words]:
    """`columns`, `tests` and the stack."""
    stack = np.empty((min(pool, most_tests) + 1, 7), uint64)
    return np.zeros((sides, n_columns, pool + LANES), uint32), np.zeros((2, 1, most_tests + LANES), uint32), stack


@inline
def push(stack: Words, height: uint64, node: Node) -> uint64:
    """Returns the new height. A node that no test row has reached is dropped."""
    stack[height, 0], stack[height, 1], stack[height, 2] = node.at
    stack[height, 3], stack[height, 4], stack[height, 5], stack[height, 6] = node.first, node.end, node.depth, node.note
    return height + uint64(node.first < node.end)


@inline
def pop(stack: Words, height: uint64) -> tuple[uint64, Node]:
    top = height - ONE
    at = Stretch(stack[top, 0], stack[top, 1], stack[top, 2])
    return top, Node(at, stack[top, 3], stack[top, 4], stack[top, 5], stack[top, 6])


@inline
def plant(stack: Words, tests: Indices, n_rows: uint64, n_tests: uint64, note: uint64) -> uint64:
    """Start a stack with the root, whose rows come first on side 0. Returns the height."""
    for test in range(n_tests):
        tests[0, 0, test] = test
    return push(stack, ZERO, Node(Stretch(ZERO, ZERO, n_rows), ZERO, n_tests, ZERO, note))


@inline
def children(node: Node, cut: uint64, divide: uint64, left_note: uint64, right_note: uint64) -> tuple[Node, Node]:
    """The left one has the first `cut` training rows, and the tests before `divide`."""
    (side, start, size), depth = node.at, node.depth + ONE
    left = Node(Stretch(side, start, cut), node.first, divide, depth, left_note)
    return left, Node(Stretch(ONE - side, start + cut, size - cut), divide, node.end, depth, right_note)


@inline
def has_room(node: Node, rules: Rules) -> np.bool_:
    """Whether a node is large and high enough to be cut."""
    return (node.at.size >= uint64(rules.min_split)) & (node.depth < uint64(rules.max_depth))


@inline
def least_deviance(root_deviance: float, rules: Rules) -> float:
    return rules.min_deviance * root_deviance * (1 - _ROUNDING)


@inline
def midway(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low


@inline
def row_at(columns: Indices, at: Stretch, column: uint64, place: uint64) -> int:
    return columns[at.side, column, at.start + place]


@inline
def partition(
    lists: Indices,
    column: uint64,
    at: Stretch,
    left: Stretch,
    right: Stretch,
    keys: tuple[np.ndarray, ...],
    limit: float,
) -> uint64:
    """Share out a stretch of one column in its order, and count the entries that go right.

    Those are the ones that exceed the `limit` when looked up in one table of `keys`, or two in turn. Nothing branches.
    """
    left_end, right_end, mask = left.start, right.start, ZERO
    if not packs_quickly():
        for place in range(at.start, at.start + at.size):
            entry = lists[at.side, column, place]
            lists[left.side, column, left_end] = lists[right.side, column, right_end] = entry
            step = uint64(keys[-1][uint32(keys[0][entry]) if len(keys) > 1 else entry] > limit)
            left_end, right_end = left_end + ONE - step, right_end + step
        return right_end - right.start
    for place in range(at.start, at.start + at.size, STEP):
        entries = load(lists, (at.side, column, place), LANES)
        mask = bits(gather(lists, (at.side, column, place), keys) > limit)
        left_end += store_flagged(lists, (left.side, column, left_end), entries, mask ^ _ALL_LANES)
        right_end += store_flagged(lists, (right.side, column, right_end), entries, mask)
    return right_end - right.start - count_bits(mask >> ((at.size - ONE) % STEP + ONE))  # less those past the end


@inline
def partition_by_bits(
    columns: Indices, column: uint64, at: Stretch, unmarked: Stretch, marked: Stretch, marks: Vector
) -> None:
    """Like `partition`, for entries that are twice a row or one more, by a bit for each row that stays in registers."""
    unmarked_end, marked_end = unmarked.start, marked.start
    for place in range(at.start, at.start + at.size, STEP):
        entries = load(columns, (at.side, column, place), LANES)
        mask = bits(bits_at(marks, entries >> 1))
        unmarked_end += store_flagged(columns, (unmarked.side, column, unmarked_end), entries, mask ^ _ALL_LANES)
        marked_end += store_flagged(columns, (marked.side, column, marked_end), entries, mask)


@inline
def move(lists: Indices, column: uint64, source: Stretch, target: Stretch) -> None:
    for place in range(ZERO, target.size, STEP):
        store(
            lists,
            (target.side, column, target.start + place),
            load(lists, (source.side, column, source.start + place), LANES),
        )


@inline
def route(X: Floats, test_rows: Rows, tests: Indices, node: Node, feature: uint64, threshold: float) -> uint64:
    """Move the node's tests that go left to the front, and return where they end."""
    own, spare = Stretch(ZERO, node.first, node.end - node.first), Stretch(ONE, ZERO, ZERO)
    n_right = partition(tests, ZERO, own, own, spare, (test_rows, X[:, feature]), threshold)
    move(tests, ZERO, spare, Stretch(ZERO, node.end - n_right, n_right))
    return node.end - n_right


@inline
def add_to_tests(sums: Floats, tests: Indices, node: Node, column: uint64, value: float) -> None:
    for place in range(node.first, node.end):
        sums[tests[0, 0, place], column] += value
