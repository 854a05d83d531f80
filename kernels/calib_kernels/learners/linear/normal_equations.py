"""The normal equations of a set of rows, and their shortest solution.

The design matrix Z is a column of ones and `X - origin`. The targets are the response less `level`, or a 0/1 column
per class. One matrix holds the sums: Z'Z at the top, and below it a line for each target, of its products
with Z and, in the last column, with itself.
"""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.learners.linear.cholesky import Factor, backward, forward
from calib_kernels.learners.linear.model_matrix import CHUNK
from calib_kernels.learners.linear.products import LOWER, add_products
from calib_kernels.splits.training_rows import KEPT_SHARE


@kernel
def blank_sums(width: int, n_classes: int) -> Floats:
    return np.zeros((width + max(n_classes, 1), width + 1))


@vector_kernel
def add_rows(
    sums: Floats, X: Floats, y: Floats, n_classes: int, rows: Rows, origin: Floats, level: float, lines: Floats
) -> None:
    """`lines` is room for a chunk of Z's columns and perhaps of the targets, which is quicker if they are few."""
    top, last, one = uint64(len(origin) + 1), uint64(sums.shape[1] - 1), uint64(1)
    for first in range(0, len(rows), CHUNK):
        start, count = uint64(first), min(CHUNK, len(rows) - first)
        for position in range(uint64(count)):
            lines[0, position] = 1.0
        for column in range(uint64(len(origin))):
            centre = origin[column]
            for position in range(uint64(count)):
                lines[column + one, position] = X[uint32(rows[start + position]), column] - centre
        if len(lines) > top:
            offset = 0.0 if n_classes else level
            for position in range(uint64(count)):
                lines[top, position] = y[uint32(rows[start + position])] - offset
            for back in range(n_classes):  # the labels are in class 0's line, which so comes last
                code = n_classes - 1 - back
                for position in range(uint64(count)):
                    lines[top + uint64(code), position] = lines[top, position] == code
        else:
            for position in range(uint64(count)):
                row = uint32(rows[start + position])
                line, target = (top + uint64(uint32(y[row])), 1.0) if n_classes else (top, y[row] - level)
                sums[line, 0] += target
                sums[line, last] += target * target
                for column in range(uint64(len(origin))):
                    sums[line, column + one] += target * (X[row, column] - origin[column])
        add_products(sums, lines, lines[: len(origin) + 1 + (n_classes == 0)], count, LOWER)


@kernel
def subtract_from(total: Floats, sums: Floats, width: int, n_classes: int) -> bool:
    """Turn `sums` into `total` less `sums`. False if too few digits survive."""
    for i in range(len(sums)):
        for j in range(sums.shape[1]):
            sums[i, j] = total[i, j] - sums[i, j]
    accurate = n_classes > 0 or sums[-1, -1] >= KEPT_SHARE * total[-1, -1]
    for i in range(1, width):
        accurate &= sums[i, i] - sums[i, 0] * sums[i, 0] / sums[0, 0] >= KEPT_SHARE * total[i, i]
    return accurate


@kernel
def solve(sums: Floats, factor: Factor, rank: int, values: Floats, coef: Floats) -> None:
    """Fill `coef` (targets, columns): of all that fit equally well, those with the shortest slopes.

    `values` is room of the transposed shape.
    """
    lower, order = factor.lower, factor.order
    top, width = len(sums) - len(coef), len(order)
    for i in range(width):
        for slot in range(len(coef)):
            values[i, slot] = sums[uint64(top + slot), uint32(order[i])]
    forward(lower, rank, values)
    backward(factor, rank, values, coef)
    if rank < width:
        _shorten(factor, rank, coef)


@kernel
def _shorten(factor: Factor, rank: int, coef: Floats) -> None:
    """Each dependent column gives a direction in which the coefficients can move without changing the fit."""
    lower, order = factor.lower, factor.order
    n_idle = len(order) - rank
    values, idle = np.empty((len(order), n_idle)), np.empty((n_idle, len(order)))
    for k in range(rank):
        for i in range(n_idle):
            values[k, i] = lower[rank + i, k]
    backward(factor, rank, values, idle)
    for i in range(n_idle):
        idle[i, order[rank + i]] = -1.0
        for earlier in range(2 * i):  # twice, since one pass of Gram-Schmidt leaves rounding behind
            _project_out(idle, i, idle, earlier % i)
        for slot in range(len(coef)):
            _project_out(coef, slot, idle, i)


@vector_kernel
def _project_out(vectors: Floats, moved: int, directions: Floats, along: int) -> None:
    """Move one vector along one direction to where its slopes, not counting the intercept, are shortest."""
    vector, direction, product, length = uint64(moved), uint64(along), 0.0, 0.0
    for i in range(uint64(1), uint64(vectors.shape[1])):
        product += vectors[vector, i] * directions[direction, i]
        length += directions[direction, i] * directions[direction, i]
    for i in range(vectors.shape[1]):
        vectors[vector, i] -= product / length * directions[direction, i]
