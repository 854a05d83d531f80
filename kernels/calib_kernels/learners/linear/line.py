"""Least squares with one feature and a response, where five sums say everything."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, vector_inline, vector_kernel
from calib_kernels.splits.training_rows import KEPT_SHARE, first_rows, level_of, training_rows
from calib_kernels.vectors import load, splat, store

Line = tuple[float, float]  # the intercept and the slope
Keys = tuple[float, bool, bool]  # `ridge`, `scored` and `tests_held`

_ERROR_SHARE = 0.05  # of the test rows' squares; a smaller error would lose digits to the subtraction
_X, _Y, _XY, _XX, _YY = 0, 1, 2, 4, 5  # in a row of the table, and then in its square
_WIDTH = 4


@vector_kernel
def _tabulate(x: Floats, y: Floats, rows: Rows, table: Floats, sums: Floats) -> float:
    """Measure all `x` and `y` from an origin among the `rows`, and add up those. Returns the origin of `y`."""
    origin, level = level_of(x, rows), level_of(y, rows)
    for row in range(uint64(len(y))):
        u, v = x[row] - origin, y[row] - level
        table[row, _X], table[row, _Y], table[row, _XY] = u, v, u * v
    _add_up(table, rows, len(rows), sums)
    return level


@inline
def _add_up(table: Floats, rows: Rows, count: int, sums: Floats) -> None:
    """The first `count` rows and their squares. Two at a time, so that no addition waits for the one before."""
    even = odd = even_squares = odd_squares = splat(0.0, _WIDTH)
    for pair in range(uint64(count >> 1)):
        first = load(table, uint32(rows[pair + pair]), _WIDTH)
        second = load(table, uint32(rows[pair + pair + uint64(1)]), _WIDTH)
        even, even_squares = even + first, even_squares + first * first
        odd, odd_squares = odd + second, odd_squares + second * second
    if count & 1:
        last = load(table, uint32(rows[count - 1]), _WIDTH)
        even, even_squares = even + last, even_squares + last * last
    store(sums, 0, even + odd)
    store(sums, _WIDTH, even_squares + odd_squares)


@inline
def _line(sx: float, sy: float, sxx: float, sxy: float, count: int, ridge: float) -> Line:
    mean_x, mean_y = sx / count, sy / count
    spread = sxx - sx * mean_x + ridge
    slope = (sxy - sx * mean_y) / spread if 0 < spread < np.inf else 0.0
    return mean_y - slope * mean_x, slope


@vector_inline
def _use(line: Line, level: float, table: Floats, rows: Rows, count: int, scored: bool, out: Floats) -> None:
    """Predict the first `count` rows, or score them."""
    intercept, slope = line
    if not scored:
        for position in range(uint64(len(out))):
            out[position] = level + intercept + slope * table[uint32(rows[position]), _X]
        return
    total = 0.0
    for position in range(uint64(count)):
        row = uint32(rows[position])
        residual = table[row, _Y] - intercept - slope * table[row, _X]
        total += residual * residual
    out[0] = total / count


@vector_inline
def _by_subtraction(
    table: Floats, level: float, sums: Floats, splits: Splits, trial: int, keys: Keys, out: Floats, left: Flags
) -> None:
    """The training sums are the pool's less the held rows'. A split is `left` if those made up nearly all of one."""
    test, n_test, _, n_held, pool = splits
    whole, (ridge, scored, tests_held) = sums[len(left)], keys
    tx, ty, txx, txy, tyy = whole[_X], whole[_Y], whole[_XX], whole[_XY], whole[_YY]
    for split in range(uint64(len(left))):
        count, size, held = pool - n_held[trial, split], n_test[trial, split], sums[split]
        hx, hy, hxx, hxy, hyy = held[_X], held[_Y], held[_XX], held[_XY], held[_YY]
        sx, sxx = tx - hx, txx - hxx
        keeps_x = ridge == np.inf or sxx * count - sx * sx >= KEPT_SHARE * txx * count
        left[split] = not (keeps_x and tyy - hyy >= KEPT_SHARE * tyy)
        a, b = _line(sx, ty - hy, sxx, txy - hxy, count, ridge)
        squares, products = hyy + a * a * size, -a * hy
        if b:
            squares, products = squares + b * b * hxx, products + b * (a * hx - hxy)
        error = squares + 2 * products
        if scored and tests_held and error >= _ERROR_SHARE * squares:
            out[split, 0] = error / size
        else:
            _use((a, b), level, table, test[trial, split], size, scored, out[split])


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
    everything, left = first_rows(pool), np.empty((len(ridges), n_splits), np.bool_)
    table, sums = np.zeros((y.shape[1], _WIDTH)), np.empty((n_splits + 1, 2 * _WIDTH))
    whole = sums[n_splits]
    for trial in range(len(y)):
        level = _tabulate(x[trial], y[trial], everything, table, whole)
        for split in range(n_splits):
            _add_up(table, held[trial, split], n_held[trial, split], sums[split])
        for one in range(len(ridges)):
            keys = ridges[one], scored, tests_held
            _by_subtraction(table, level, sums, splits, trial, keys, out[one, trial], left[one])
        for one in range(len(ridges)):
            for split in range(n_splits):
                if left[one, split]:
                    rows = training_rows(held[trial, split], n_held[trial, split], pool)
                    level = _tabulate(x[trial], y[trial], rows, table, whole)
                    line = _line(whole[_X], whole[_Y], whole[_XX], whole[_XY], len(rows), ridges[one])
                    _use(line, level, table, test[trial, split], n_test[trial, split], scored, out[one, trial, split])
