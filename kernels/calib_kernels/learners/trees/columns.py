"""The rows of a tree's node, in order of each feature.

There is a column for each feature. A row stands once, however often it was drawn. Column 0 is always up to date, and
serves as the list of the node's rows.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices, Sorter, sort_rows
from calib_kernels.learners.trees.nodes import Stretch, Words, midway, row_at
from calib_kernels.vectors import trailing_zeros

FORWARDS, BACKWARDS = np.False_, np.True_  # a literal would compile its callee once for each value
_SHIFT, _BIT = uint64(6), uint64(63)


class Ranking(NamedTuple):
    """What it takes to list any of a tree's rows in order of a feature."""

    order: Indices  # (features, pool): the row at each rank; feature 0 may be the only one
    ranks: Indices  # (features, pool): the rank of each row
    copies: Indices  # (pool,): how often the tree drew each row
    bits: Words  # one for each rank; zero between uses
    sorter: Sorter | None  # None if no column is ever sorted when asked


@inline
def fill_root(columns: Indices, feature: uint64, ranking: Ranking) -> uint64:
    """List the rows that were drawn, and return their number."""
    end = ZERO
    for rank in range(len(ranking.copies)):
        row = columns[0, feature, end] = ranking.order[feature, rank]
        end += uint64(ranking.copies[row] > 0)
    return end


@inline
def mark_sides(X: Floats, columns: Indices, at: Stretch, feature: uint64, cut: uint64, goes_right: Indices) -> float:
    """Flag the rows from a cut on in `goes_right`, and return the cut's threshold."""
    for place in range(at.size):
        goes_right[row_at(columns, at, feature, place)] = place >= cut
    return midway(X[row_at(columns, at, feature, cut - ONE), feature], X[row_at(columns, at, feature, cut), feature])


@inline
def _sort_by_rank(columns: Indices, feature: uint64, at: Stretch, ranking: Ranking) -> None:
    """Fill one column from column 0, by setting a bit for each row's rank and reading the bits off in order.

    One more word tells which of 64 blocks of those bits are worth reading.
    """
    n_words, blocks, shift = uint64(len(ranking.bits)), ZERO, ZERO
    while (n_words - ONE) >> shift > _BIT:
        shift += ONE
    for place in range(at.size):
        rank = uint64(ranking.ranks[feature, row_at(columns, at, ZERO, place)])
        ranking.bits[rank >> _SHIFT] |= ONE << (rank & _BIT)
        blocks |= ONE << (rank >> _SHIFT >> shift)
    end = at.start
    while blocks:
        block = trailing_zeros(blocks)
        for word in range(block << shift, min((block + ONE) << shift, n_words)):
            members, ranking.bits[word] = ranking.bits[word], 0
            while members:
                columns[at.side, feature, end] = ranking.order[feature, (word << _SHIFT) + trailing_zeros(members)]
                end, members = end + ONE, members & (members - ONE)
        blocks &= blocks - ONE


@inline
def _sort_by_value(X: Floats, columns: Indices, feature: uint64, at: Stretch, sorter: Sorter) -> None:
    """Fill one column from column 0, by its values."""
    rows = columns[at.side, feature][at.start : at.start + at.size]
    for place in range(at.size):
        rows[place] = row_at(columns, at, ZERO, place)
    sort_rows(X, feature, rows, sorter)


@inline
def sort_column(
    X: Floats, columns: Indices, feature: uint64, at: Stretch, n_sorted: uint64, ranking: Ranking, sorter: Sorter | None
) -> None:
    """Fill one column from column 0, unless it is among the first `n_sorted`."""
    if sorter is None:
        return
    if feature < n_sorted:
        return
    if feature >= uint64(len(ranking.ranks)):
        _sort_by_value(X, columns, feature, at, sorter)
    else:
        _sort_by_rank(columns, feature, at, ranking)


@inline
def _row_from(columns: Indices, at: Stretch, feature: uint64, place: uint64, backwards: np.bool_) -> int:
    return row_at(columns, at, feature, at.size - ONE - place if backwards else place)


@inline
def span_of_equals(X: Floats, columns: Indices, feature: uint64, at: Stretch, backwards: np.bool_) -> uint64:
    """How many entries from one end share its value, by bisection."""
    value, span, width = X[_row_from(columns, at, feature, ZERO, backwards), feature], ZERO, at.size
    while width > ONE:
        half = width >> ONE
        span += half * uint64(X[_row_from(columns, at, feature, span + half, backwards), feature] == value)
        width -= half
    return span + ONE
