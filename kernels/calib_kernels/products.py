"""Sums of products of a matrix's lines with each other."""

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, kernel, vector_kernel

CHUNK = 192  # positions at a time, so that the lines stay in cache


@inline
def padded(count: int) -> int:
    return (count + 2) // 3 * 3


@kernel
def blank_lines(count: int, length: int) -> Floats:
    """Room for one chunk of `count` lines of `length` positions."""
    return np.zeros((padded(count), min(length, CHUNK)))


@vector_kernel
def add_products(total: Floats, lines: Floats, length: int) -> None:
    """Add `lines @ lines.T`, over the first `length` positions, to the lower triangle of `total`.

    Nine sums at a time stay in registers. That is twice as fast as the BLAS call that Numba offers, which fills both
    triangles, and costs nothing to start. The number of lines is `padded`.
    """
    one, two = uint64(1), uint64(2)
    for down in range(len(lines) // 3):
        for across in range(down + 1):
            i, j = uint64(3 * down), uint64(3 * across)
            au = av = aw = bu = bv = bw = cu = cv = cw = 0.0
            for position in range(length):
                a, b, c = lines[i, position], lines[i + one, position], lines[i + two, position]
                u, v, w = lines[j, position], lines[j + one, position], lines[j + two, position]
                au, av, aw = au + a * u, av + a * v, aw + a * w
                bu, bv, bw = bu + b * u, bv + b * v, bw + b * w
                cu, cv, cw = cu + c * u, cv + c * v, cw + c * w
            _add_three(total, i, j, au, av, aw)
            _add_three(total, i + one, j, bu, bv, bw)
            _add_three(total, i + two, j, cu, cv, cw)


@inline
def _add_three(total: Floats, i: uint64, j: uint64, first: float, second: float, third: float) -> None:
    total[i, j] += first
    total[i, j + uint64(1)] += second
    total[i, j + uint64(2)] += third
