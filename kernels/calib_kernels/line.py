"""Least squares with one feature and a response, where five sums say everything."""

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Floats, Rows, Splits
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.training_rows import KEPT_SHARE, first_rows, level_of, training_rows


@kernel
def _centred(values: Floats, rows: Rows) -> tuple[Floats, float]:
    """All `values` less an origin among the `rows`, and that origin."""
    origin = level_of(values, rows)
    centred = np.empty(len(values))
    for row in range(len(values)):
        centred[row] = values[row] - origin
    return centred, origin


@vector_kernel
def _sums(x: Floats, y: Floats, rows: Rows) -> tuple[float, float, float, float, float]:
    sx = sy = sxx = sxy = syy = 0.0
    for position in range(len(rows)):
        u, v = x[uint32(rows[position])], y[uint32(rows[position])]
        sx, sy, sxx, sxy, syy = sx + u, sy + v, sxx + u * u, sxy + u * v, syy + v * v
    return sx, sy, sxx, sxy, syy


@vector_kernel
def predict_line(x: Floats, y: Floats, splits: Splits, ridge: float, out: Floats) -> None:
    """Fill `out`, in the shape of `splits.test`, from `x` and `y` (trials, rows).

    The training sums are the pool's less the held rows', unless the held rows made up nearly all of one.
    """
    test, n_test, held, n_held, pool = splits
    everything = first_rows(pool)
    for trial in range(len(x)):
        (pool_x, _), (pool_y, pool_level) = _centred(x[trial], everything), _centred(y[trial], everything)
        tx, ty, txx, txy, tyy = _sums(pool_x, pool_y, everything)
        for split in range(test.shape[1]):
            count, u, level = pool - n_held[trial, split], pool_x, pool_level
            sx, sy, sxx, sxy, syy = _sums(pool_x, pool_y, held[trial, split][: n_held[trial, split]])
            sx, sy, sxx, sxy, syy = tx - sx, ty - sy, txx - sxx, txy - sxy, tyy - syy
            if not (sxx - sx * sx / count >= KEPT_SHARE * txx and syy >= KEPT_SHARE * tyy):
                rows = training_rows(held[trial, split], n_held[trial, split], pool)
                (u, _), (v, level) = _centred(x[trial], rows), _centred(y[trial], rows)
                sx, sy, sxx, sxy, syy = _sums(u, v, rows)
            spread = sxx - sx * sx / count + ridge
            slope = (sxy - sx * sy / count) / spread if spread > 0 else 0.0
            intercept = level + (sy - slope * sx) / count
            for position in range(n_test[trial, split]):
                out[trial, split, position] = intercept + slope * u[uint32(test[trial, split, position])]
            for position in range(n_test[trial, split], test.shape[2]):
                out[trial, split, position] = 0.0
