"""Least squares with one feature and a response, where five sums say everything."""

from functools import partial

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, vector_kernel
from calib_kernels.splits.training_rows import KEPT_SHARE, first_rows, level_of, training_rows

Sums = tuple[float, float, float, float, float]  # of x, y, x**2, x y and y**2
Line = tuple[float, float]  # the intercept and the slope
Keys = tuple[float, bool, bool]  # `ridge`, `scored` and `tests_held`

vector_inline = partial(vector_kernel, _nrt=False, forceinline=True)
_ERROR_SHARE = 0.05  # of the test rows' squares; a smaller error would lose digits to the subtraction


@inline
def _centre(values: Floats, rows: Rows, centred: Floats) -> float:
    """Put in `centred` all `values` less an origin among the `rows`, and return that origin."""
    origin = level_of(values, rows)
    for row in range(len(values)):
        centred[row] = values[row] - origin
    return origin


@vector_inline
def _sums(x: Floats, y: Floats, rows: Rows, count: int) -> Sums:
    """Over the first `count` rows. An empty `x` counts as zeros."""
    sx = sy = sxx = sxy = syy = 0.0
    if len(x):
        for position in range(uint64(count)):
            u, v = x[uint32(rows[position])], y[uint32(rows[position])]
            sx, sy, sxx, sxy, syy = sx + u, sy + v, sxx + u * u, sxy + u * v, syy + v * v
    else:
        for position in range(uint64(count)):
            v = y[uint32(rows[position])]
            sy, syy = sy + v, syy + v * v
    return sx, sy, sxx, sxy, syy


@vector_kernel
def _centred_sums(x: Floats, y: Floats, rows: Rows, centred_x: Floats, centred_y: Floats) -> tuple[float, Sums]:
    """The origin of `y`, and the sums of the `rows` from there."""
    if len(x):
        _centre(x, rows, centred_x)
    return _centre(y, rows, centred_y), _sums(centred_x, centred_y, rows, len(rows))


@inline
def _line(sums: Sums, count: int, ridge: float) -> Line:
    sx, sy, sxx, sxy, _ = sums
    mean_x, mean_y = sx / count, sy / count
    spread = sxx - sx * mean_x + ridge
    slope = (sxy - sx * mean_y) / spread if spread > 0 else 0.0
    return mean_y - slope * mean_x, slope


@vector_inline
def _use(line: Line, level: float, x: Floats, y: Floats, rows: Rows, count: int, scored: bool, out: Floats) -> None:
    """Predict the first `count` rows, or score them."""
    intercept, slope = line
    if not scored:
        for position in range(uint64(len(out))):
            out[position] = level + intercept + slope * x[uint32(rows[position])]
        return
    total = 0.0
    for position in range(uint64(count)):
        row = uint32(rows[position])
        residual = y[row] - intercept - (slope * x[row] if len(x) else 0.0)
        total += residual * residual
    out[0] = total / count


@vector_inline
def _by_subtraction(
    x: Floats, y: Floats, level: float, whole: Sums, splits: Splits, trial: int, keys: Keys, out: Floats, left: Flags
) -> None:
    """The training sums are the pool's less the held rows'. A split is `left` if those made up nearly all of one."""
    test, n_test, held, n_held, pool = splits
    (tx, ty, txx, txy, tyy), (ridge, scored, tests_held) = whole, keys
    for split in range(uint64(len(left))):
        count, size = pool - n_held[trial, split], n_test[trial, split]
        hx, hy, hxx, hxy, hyy = _sums(x, y, held[trial, split], n_held[trial, split])
        sx, _, sxx, _, syy = sums = tx - hx, ty - hy, txx - hxx, txy - hxy, tyy - hyy
        left[split] = not (sxx * count - sx * sx >= KEPT_SHARE * txx * count and syy >= KEPT_SHARE * tyy)
        a, b = _line(sums, count, ridge)
        squares = hyy + a * a * size + b * b * hxx
        error = squares + 2 * (a * b * hx - a * hy - b * hxy)
        if scored and tests_held and error >= _ERROR_SHARE * squares:
            out[split, 0] = error / size
        else:
            _use((a, b), level, x, y, test[trial, split], size, scored, out[split])


@vector_kernel
def fit_lines(x: Floats, y: Floats, splits: Splits, ridge: float, scored: bool, tests_held: bool, out: Floats) -> None:
    """Fill `out` (trials, splits, test rows) with predictions from `x` and `y` (trials, rows).

    If `scored`, it gets each split's mean squared error in their place, on a last axis of 1; an `x` without rows then
    gives the training mean's. `tests_held` says that the test rows are the held ones.
    """
    test, n_test, held, n_held, pool = splits
    everything, left = first_rows(pool), np.empty(test.shape[1], np.bool_)
    u, v = np.empty(x.shape[1]), np.empty(y.shape[1])
    for trial in range(len(y)):
        level, sums = _centred_sums(x[trial], y[trial], everything, u, v)
        _by_subtraction(u, v, level, sums, splits, trial, (ridge, scored, tests_held), out[trial], left)
        for split in range(len(left)):
            if left[split]:
                rows = training_rows(held[trial, split], n_held[trial, split], pool)
                level, sums = _centred_sums(x[trial], y[trial], rows, u, v)
                line = _line(sums, len(rows), ridge)
                _use(line, level, u, v, test[trial, split], n_test[trial, split], scored, out[trial, split])
