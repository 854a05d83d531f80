"""Least squares with one feature and a response, where five sums say everything.

The `table` has four entries for each row: x, y, x y and 0. The `sums` have eight for each split: those of the entries,
and of their squares. Both arrays are flat, since the compiler vectorises only over a stride that it knows.
"""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, vector_inline, vector_kernel
from calib_kernels.splits.training_rows import KEPT_SHARE, first_rows, level_of, training_rows
from calib_kernels.vectors import load, splat, store

Sums = tuple[float, float, float, float, float]  # of x, y, x**2, x y and y**2
Line = tuple[float, float]  # the intercept and the slope

_ERROR_SHARE = 0.05  # of the test rows' squares; a smaller error would lose digits to the subtraction
_LANES = 4
_X, _Y, _XY, _IDLE, _XX, _YY = map(uint64, range(6))
_ROW, _SPLIT = uint64(_LANES), uint64(2 * _LANES)


@inline
def _tabulate(x: Floats, y: Floats, rows: Rows, table: Floats) -> float:
    """Measure all `x` and `y` from an origin among the `rows`. Returns the origin of `y`."""
    origin, level = level_of(x, rows), level_of(y, rows)
    for row in range(uint64(len(y))):
        u, v, at = x[row] - origin, y[row] - level, row * _ROW
        table[at + _X], table[at + _Y], table[at + _XY], table[at + _IDLE] = u, v, u * v, 0.0
    return level


@inline
def _add_up(table: Floats, rows: Rows, count: int, sums: Floats, split: int) -> None:
    """The first `count` rows. Two at a time, so that no addition waits for the one before."""
    even = odd = even_squares = odd_squares = splat(0.0, _LANES)
    for pair in range(uint64(count >> 1)):
        first = load(table, uint32(rows[pair + pair]) * _ROW, _LANES)
        second = load(table, uint32(rows[pair + pair + uint64(1)]) * _ROW, _LANES)
        even, even_squares = even + first, even_squares + first * first
        odd, odd_squares = odd + second, odd_squares + second * second
    if count & 1:
        last = load(table, uint32(rows[count - 1]) * _ROW, _LANES)
        even, even_squares = even + last, even_squares + last * last
    store(sums, uint64(split) * _SPLIT, even + odd)
    store(sums, uint64(split) * _SPLIT + _XX, even_squares + odd_squares)


@inline
def _sums_of(sums: Floats, split: int) -> Sums:
    at = uint64(split) * _SPLIT
    return sums[at + _X], sums[at + _Y], sums[at + _XX], sums[at + _XY], sums[at + _YY]


@inline
def _line(sums: Sums, count: int, ridge: float) -> Line:
    (sx, sy, sxx, sxy, _), share = sums, 1 / count
    mean_x, mean_y = sx * share, sy * share
    spread = sxx - sx * mean_x + ridge
    slope = (sxy - sx * mean_y) / spread if (spread > 0) & (spread < np.inf) else 0.0
    return mean_y - slope * mean_x, slope


@inline
def _by_subtraction(sums: Floats, n_held: Rows, pool: int, ridge: float, found: Floats, kept: Flags) -> None:
    """The training sums are the pool's less the held rows'. A split is not `kept` if those made up nearly all of one.

    `found` gets the intercepts, the slopes, and the held rows' mean squared errors, or -1 where they lack digits.
    """
    tx, ty, txx, txy, tyy = _sums_of(sums, len(kept))
    for split in range(uint64(len(kept))):
        size = float(n_held[split])
        count, (hx, hy, hxx, hxy, hyy) = pool - size, _sums_of(sums, split)
        sx, _, sxx, _, syy = training = tx - hx, ty - hy, txx - hxx, txy - hxy, tyy - hyy
        keeps_x = (ridge == np.inf) | (sxx * count - sx * sx >= KEPT_SHARE * txx * count)
        kept[split] = keeps_x & (syy >= KEPT_SHARE * tyy)
        a, b = _line(training, count, ridge)
        squares = hyy + a * a * size + (b * b * hxx if b else 0.0)
        error = squares + 2 * ((b * (a * hx - hxy) if b else 0.0) - a * hy)
        found[0, split], found[1, split] = a, b
        found[2, split] = error / size if error >= _ERROR_SHARE * squares else -1.0


@vector_inline
def _use(line: Line, level: float, table: Floats, rows: Rows, count: int, scored: bool, out: Floats) -> None:
    """Predict the first `count` rows, or score them."""
    intercept, slope = line
    if not scored:
        for position in range(uint64(len(out))):
            out[position] = level + intercept + slope * table[uint32(rows[position]) * _ROW + _X]
        return
    total = 0.0
    for position in range(uint64(count)):
        at = uint32(rows[position]) * _ROW
        residual = table[at + _Y] - intercept - slope * table[at + _X]
        total += residual * residual
    out[0] = total / count


@vector_kernel
def fit_lines(
    x: Floats, y: Floats, splits: Splits, ridges: Floats, scored: bool, tests_held: bool, out: Floats
) -> None:
    """Fill `out` (ridges, trials, splits, test rows) with predictions from `x` and `y` (trials, rows).

    An infinite ridge gives the training mean. If `scored`, `out` gets each split's mean squared error in their place,
    on a last axis of 1. `tests_held` says that the test rows are the held ones.
    """
    test, n_test, held, n_held, pool = splits
    n_splits = test.shape[1]
    everything, kept, found = first_rows(pool), np.empty((len(ridges), n_splits), np.bool_), np.empty((3, n_splits))
    table, sums = np.empty(y.shape[1] * _LANES), np.empty((n_splits + 1) * 2 * _LANES)
    for trial in range(uint64(len(y))):
        level = _tabulate(x[trial], y[trial], everything, table)
        _add_up(table, everything, pool, sums, n_splits)
        for split in range(uint64(n_splits)):
            _add_up(table, held[trial, split], n_held[trial, split], sums, split)
        for one in range(uint64(len(ridges))):
            _by_subtraction(sums, n_held[trial], pool, ridges[one], found, kept[one])
            for split in range(uint64(n_splits)):
                if scored and tests_held and found[2, split] >= 0:
                    out[one, trial, split, 0] = found[2, split]
                else:
                    line = found[0, split], found[1, split]
                    _use(line, level, table, test[trial, split], n_test[trial, split], scored, out[one, trial, split])
        for one in range(uint64(len(ridges))):  # only now, since a fresh fit overwrites the table and the sums
            for split in range(uint64(n_splits)):
                if not kept[one, split]:
                    rows = training_rows(held[trial, split], n_held[trial, split], pool)
                    level = _tabulate(x[trial], y[trial], rows, table)
                    _add_up(table, rows, len(rows), sums, split)
                    line = _line(_sums_of(sums, split), len(rows), ridges[one])
                    _use(line, level, table, test[trial, split], n_test[trial, split], scored, out[one, trial, split])
