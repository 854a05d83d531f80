"""The order of a data set's rows by each feature."""

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, kernel

Indices = NDArray[uint32]

ZERO, ONE = uint64(0), uint64(1)
_FEW = 24  # an insertion sort finishes buckets of up to this many rows


@inline
def _scatter(values: Floats, rows: Indices, start: int, stop: int, work: Indices) -> bool:
    """Move `rows[start:stop]` into as many buckets of equal width, unless their values are all equal.

    Leaves in `work[0]` where each bucket ends.
    """
    ends, buckets, unsorted = work[0], work[1], work[2]
    size, low, high = uint64(stop - start), np.inf, -np.inf
    for i in range(size):
        row = unsorted[i] = rows[uint64(start) + i]
        low, high, ends[i] = min(low, values[row]), max(high, values[row]), 0
    if low == high:
        return False
    shrink = 1.0 if high - low < np.inf else 0.5
    low, width = low * shrink, high * shrink - low * shrink
    for i in range(size):
        bucket = buckets[i] = uint32((values[unsorted[i]] * shrink - low) / width * (stop - start - 1))
        ends[bucket] += 1
    position = start
    for i in range(size):
        ends[i], position = position, position + ends[i]
    for i in range(size):
        place = ends[buckets[i]]
        rows[place], ends[buckets[i]] = unsorted[i], place + 1
    return True


@inline
def _insertion_sort(values: Floats, rows: Indices) -> None:
    for i in range(ONE, uint64(len(rows))):
        row, place = rows[i], uint64(i)
        while place and values[rows[place - ONE]] > values[row]:
            rows[place] = rows[place - ONE]
            place -= ONE
        rows[place] = row


@kernel
def _sort_columns(X: Floats, order: Indices, ranks: Indices, values: Floats, work: Indices, crowded: Indices) -> None:
    pool = order.shape[2]
    for trial in range(order.shape[0]):
        for feature in range(order.shape[1]):
            rows = order[trial, feature]
            for row in range(pool):
                values[row], rows[row] = X[trial, row, feature], row
            crowded[0, 0], crowded[1, 0], waiting = 0, pool, 1
            while waiting:
                waiting -= 1
                start, stop = np.int64(crowded[0, waiting]), np.int64(crowded[1, waiting])
                if _scatter(values, rows, start, stop, work):
                    for bucket in range(stop - start):
                        end = np.int64(work[0, bucket])
                        if end - start > _FEW:
                            crowded[0, waiting], crowded[1, waiting] = start, end
                            waiting += 1
                        start = end
            _insertion_sort(values, rows)
            for rank in range(pool):
                ranks[trial, feature, rows[rank]] = rank


def column_order(X: Floats, pool: int) -> tuple[Indices, Indices]:
    """A stable argsort of each column of the finite `X[:, :pool]`, and its inverse; both (trials, features, pool).

    A bucket sort, repeated inside crowded buckets: linear in time for any but the most skewed values.
    """
    order, ranks = np.empty((2, len(X), X.shape[2], pool), uint32)
    _sort_columns(X, order, ranks, np.empty(pool), np.empty((3, pool), uint32), np.empty((2, pool), uint32))
    return order, ranks
