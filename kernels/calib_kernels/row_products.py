"""Inner products of long rows."""

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Floats
from calib_kernels.jit import vector_kernel

WHOLE, LOWER = np.False_, np.True_  # a literal would compile its callee once for each value
_STRETCH = 512  # entries of each row that stay in cache together


@vector_kernel
def row_products(a: Floats, b: Floats, lower: np.bool_) -> Floats:
    """`a @ b.T`, over as many columns as `a` has; with `lower`, only the lower triangle is sure to be filled.

    Three rows meet three rows at a time, in registers. BLAS would first copy both, which costs as much as the
    products when the rows are few.
    """
    sums, last_a, last_b = np.zeros((len(a), len(b))), len(a) - 1, len(b) - 1
    for first in range(0, a.shape[1], _STRETCH):
        for j in range(0, len(b), 3):
            b0, b1, b2 = b[j], b[min(j + 1, last_b)], b[min(j + 2, last_b)]
            for i in range(j if lower else 0, len(a), 3):
                a0, a1, a2 = a[i], a[min(i + 1, last_a)], a[min(i + 2, last_a)]
                s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = 0.0
                for k in range(uint64(first), uint64(min(first + _STRETCH, a.shape[1]))):
                    s0, s1, s2 = s0 + a0[k] * b0[k], s1 + a0[k] * b1[k], s2 + a0[k] * b2[k]
                    s3, s4, s5 = s3 + a1[k] * b0[k], s4 + a1[k] * b1[k], s5 + a1[k] * b2[k]
                    s6, s7, s8 = s6 + a2[k] * b0[k], s7 + a2[k] * b1[k], s8 + a2[k] * b2[k]
                for place, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7, s8)):
                    if i + place // 3 <= last_a and j + place % 3 <= last_b:
                        sums[uint64(i + place // 3), uint64(j + place % 3)] += total
    return sums
