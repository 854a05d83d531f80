"""The logistic loss's Hessian within each class, which is all of it for two classes, as a preconditioner."""

import math

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import vector_kernel
from calib_kernels.learners.linear.model_matrix import CHUNK
from calib_kernels.learners.linear.products import LOWER, WHOLE, Reals, products


@vector_kernel
def curvature(columns: Reals, residuals: Reals, rows: Rows, total: Floats) -> Floats:
    """The unpenalised blocks (logits, columns, columns) over `rows`, or `total` less those unless it is empty.

    Only the lower triangles are filled.
    """
    n_logits, width = len(residuals), len(columns)
    blocks, sign = np.empty((n_logits, width, width)), -1.0 if len(total) else 1.0
    stride = CHUNK if columns.itemsize == 8 else 512
    for first in range(0, max(len(rows), 1), stride):
        count, before = min(stride, len(rows) - first), blocks if first else total
        weights, chunk = np.empty((n_logits, count), columns.dtype), np.empty((width, count), columns.dtype)
        for logit in range(n_logits):
            for position in range(count):
                miss = abs(residuals[logit, uint32(rows[uint32(first + position)])])
                weights[logit, position] = sign * miss * (1 - miss)
        for i in range(width):
            for position in range(count):
                chunk[i, position] = columns[i, uint32(rows[uint32(first + position)])]
        # One logit takes weighted columns by columns. More share the products of pairs of columns, line by line.
        terms, single = np.empty((width, count), columns.dtype), n_logits == 1
        for i in range(width - 1, -1, -1):
            if not single or i == width - 1:
                multiplier = weights[0] if single else chunk[i]
                for j in range(i + 1):
                    for position in range(count):
                        terms[j, position] = chunk[j, position] * multiplier[position]
                sums = products(terms, chunk, LOWER) if single else products(weights, terms[: i + 1], WHOLE)
            for logit in range(n_logits):
                for j in range(i + 1):
                    earlier = before[logit, i, j] if len(before) else 0.0
                    blocks[logit, i, j] = sums[i if single else logit, j] + earlier
    return blocks


@vector_kernel
def factor(blocks: Floats, scale: Floats, penalty: float) -> float:
    """Turn `blocks` into the Cholesky factors of their penalised sums, with the diagonal inverted.

    Returns the least pivot as a share of its diagonal entry in `scale`, which rounding errors are relative to.
    """
    least = 1.0
    for logit in range(len(blocks)):
        for j in range(blocks.shape[1]):
            ridge = penalty if j else 1e-200
            pivot, size = blocks[logit, j, j] + ridge, scale[logit, j, j] + ridge
            for k in range(j):
                pivot -= blocks[logit, j, k] * blocks[logit, j, k]
            least = min(least, pivot / size)
            inverse = blocks[logit, j, j] = 1 / math.sqrt(max(pivot, 1e-13 * size))
            for i in range(j + 1, blocks.shape[1]):
                value = blocks[logit, i, j]
                for k in range(j):
                    value -= blocks[logit, i, k] * blocks[logit, j, k]
                blocks[logit, i, j] = value * inverse
    return least


@vector_kernel
def precondition(factors: Reals, gradient: Reals) -> Reals:
    """Solve with each logit's block, or with the one that all share."""
    n_logits, width = gradient.shape
    step = np.empty(gradient.shape, gradient.dtype)
    for i in range(width):
        for logit in range(n_logits):
            value, block = gradient[logit, i], min(logit, len(factors) - 1)
            for k in range(i):
                value -= factors[block, i, k] * step[logit, k]
            step[logit, i] = value * factors[block, i, i]
    for i in range(width - 1, -1, -1):
        for logit in range(n_logits):
            block = min(logit, len(factors) - 1)
            value = step[logit, i] = step[logit, i] * factors[block, i, i]
            for k in range(i):
                step[logit, k] -= value * factors[block, i, k]
    return step


@vector_kernel
def centred(coef: Floats) -> Floats:
    """`coef`, in place, less the part that moves many logits together: that changes no probability."""
    for column in range(coef.shape[1] if len(coef) > 1 else 0):
        total = 0.0
        for logit in range(len(coef)):
            total += coef[logit, column]
        for logit in range(len(coef)):
            coef[logit, column] -= total / len(coef)
    return coef
