"""Which rows a split trains on, and a point among them to measure from."""

import numpy as np

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel


@kernel
def training_rows(held: Rows, n_held: int, pool: int) -> Rows:
    """The rows below `pool` that are not among `held[:n_held]`, in order."""
    rows = np.empty(pool, np.int32)
    for row in range(pool):
        rows[row] = 1
    for position in range(n_held):
        rows[held[position]] = 0
    count = 0
    for row in range(pool):
        trains = rows[row]
        rows[count] = row
        count += trains
    return rows[:count]


@inline
def middle(a: float, b: float, c: float) -> float:
    """The median of three values."""
    low, high = (a, b) if a < b else (b, a)
    return low if c < low else high if c > high else c


@kernel
def origin_of(X: Floats, rows: Rows) -> Floats:
    """Each column's median over three of the `rows`.

    Measuring from there removes a large offset as the mean would. Unlike the mean it costs no pass over the rows, an
    outlier does not move it, and it turns a constant column into exact zeros.
    """
    origin = np.empty(X.shape[1])
    for column in range(len(origin)):
        origin[column] = middle(X[rows[0], column], X[rows[len(rows) // 2], column], X[rows[len(rows) - 1], column])
    return origin
