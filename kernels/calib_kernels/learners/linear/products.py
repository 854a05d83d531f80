"""Inner products of long lines."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, kernel, vector_kernel

Reals = NDArray[np.floating]  # in single or double precision

WHOLE, LOWER = np.False_, np.True_  # a literal would compile its callee once for each value
_STRETCH = 512  # entries of each line that stay in cache together


@vector_kernel
def add_products(total: Floats, left: Reals, right: Reals, length: int, lower: np.bool_) -> None:
    """Add `left @ right.T`, over the first `length` columns, to `total`; with `lower`, perhaps only that triangle.

    Three lines meet three lines at a time, in registers; past the end, the last line stands in. The BLAS call that
    Numba offers would first copy both and then fill both triangles, which takes twice as long.
    """
    one, two, last_i, last_j = uint64(1), uint64(2), uint64(len(left) - 1), uint64(len(right) - 1)
    zero = left.dtype.type(0)
    for first in range(0, length, _STRETCH):
        for across in range((len(right) + 2) // 3):
            j = uint64(3 * across)
            j1, j2 = min(j + one, last_j), min(j + two, last_j)
            for down in range(across if lower else 0, (len(left) + 2) // 3):
                i = uint64(3 * down)
                i1, i2 = min(i + one, last_i), min(i + two, last_i)
                au = av = aw = bu = bv = bw = cu = cv = cw = zero
                for k in range(uint64(first), uint64(min(first + _STRETCH, length))):
                    a, b, c, u, v, w = left[i, k], left[i1, k], left[i2, k], right[j, k], right[j1, k], right[j2, k]
                    au, av, aw = au + a * u, av + a * v, aw + a * w
                    bu, bv, bw = bu + b * u, bv + b * v, bw + b * w
                    cu, cv, cw = cu + c * u, cv + c * v, cw + c * w
                _add_three(total, i, j, last_j, au, av, aw)
                if i1 > i:
                    _add_three(total, i1, j, last_j, bu, bv, bw)
                if i2 > i1:
                    _add_three(total, i2, j, last_j, cu, cv, cw)


@inline
def _add_three(total: Floats, i: uint64, j: uint64, last: uint64, first: float, second: float, third: float) -> None:
    total[i, j] += first
    if j < last:
        total[i, j + uint64(1)] += second
    if j + uint64(1) < last:
        total[i, j + uint64(2)] += third


@kernel
def products(left: Reals, right: Reals, lower: np.bool_) -> Floats:
    """`add_products` to zeros, over as many columns as `left` has."""
    total = np.zeros((len(left), len(right)))
    add_products(total, left, right, left.shape[1], lower)
    return total
