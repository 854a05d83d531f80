"""Products with the logistic loss's Hessian, from only the rows and classes that have weight in it.

Where the classes are nearly separable most have next to none. The `design` matrix has a line for each row, in single or
double precision. Rows that do not train pad it to a multiple of 4.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel, vector_kernel
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.loss import rounded

_BLOCK = 8  # rows for each logit, which stay in cache between their two uses


class Entries(NamedTuple):
    """Pairs of a row and a logit, by block of rows and then by logit. Each such run is padded to a multiple of 4."""

    ends: Rows  # of the runs, after a 0
    rows: Rows
    chances: Floats  # the probability; for the one logit of two classes, the variance
    shares: Floats  # of the row's chances; 0 for one logit


@inline
def four_rows(first: int, n_rows: int) -> tuple[uint64, uint64, uint64, uint64]:
    """A row from each quarter. Memory serves four long streams much faster than four neighbouring rows."""
    row, quarter = uint64(first), uint64(n_rows // 4)
    return row, row + quarter, row + quarter + quarter, row + quarter + quarter + quarter


@vector_kernel
def moves_of(coef: Reals, design: Reals) -> Floats:
    """`coef @ design.T`, for a multiple of 4 rows.

    Two logits meet four rows at a time, in registers; past the end, the last logit stands in. BLAS would first copy the
    design matrix, which for a few logits takes longer than the product.
    """
    moves, zero = np.empty((len(coef), len(design))), design.dtype.type(0)
    for first in range(len(design) // 4):
        i, j, k, m = four_rows(first, len(design))
        for logit in range(0, len(coef), 2):
            this, that = uint64(logit), uint64(min(logit + 1, len(coef) - 1))
            au = bu = cu = du = av = bv = cv = dv = zero
            for column in range(design.shape[1]):
                a, b, c, d = design[i, column], design[j, column], design[k, column], design[m, column]
                u, v = coef[this, column], coef[that, column]
                au, bu, cu, du = au + a * u, bu + b * u, cu + c * u, du + d * u
                av, bv, cv, dv = av + a * v, bv + b * v, cv + c * v, dv + d * v
            moves[this, i], moves[this, j], moves[this, k], moves[this, m] = au, bu, cu, du
            moves[that, i], moves[that, j], moves[that, k], moves[that, m] = av, bv, cv, dv
    return moves


@vector_kernel
def pulls_of(weights: Reals, design: Reals) -> Reals:
    """`weights @ design`, in the same way and in the precision of the weights. It may have a line to spare."""
    pulls = np.zeros((len(weights) + len(weights) % 2, design.shape[1]), weights.dtype)
    for first in range(len(design) // 4):
        i, j, k, m = four_rows(first, len(design))
        for logit in range(0, len(weights), 2):
            this, that, other = uint64(logit), uint64(logit + 1), uint64(min(logit + 1, len(weights) - 1))
            au, bu, cu, du = weights[this, i], weights[this, j], weights[this, k], weights[this, m]
            av, bv, cv, dv = weights[other, i], weights[other, j], weights[other, k], weights[other, m]
            for column in range(design.shape[1]):
                a, b, c, d = design[i, column], design[j, column], design[k, column], design[m, column]
                pulls[this, column] += a * au + b * bu + c * cu + d * du
                pulls[that, column] += a * av + b * bv + c * cv + d * dv
    return pulls


@kernel
def entries_of(residuals: Floats, labels: Floats, rows: Rows, least: float) -> Entries:
    """The entries among the `rows` whose residual is above `least`."""
    n_logits, block = len(residuals), _BLOCK * len(residuals)
    ends = np.zeros(1 + (len(rows) + block - 1) // block * n_logits, np.int32)
    most = n_logits * len(rows) + 4 * len(ends)
    own, chances, totals, count = np.empty(most, np.int32), np.empty(most), np.zeros(len(labels)), 0
    for run in range(len(ends) - 1):
        first, logit = run // n_logits * block, run % n_logits
        for position in range(first, min(first + block, len(rows))):
            row = own[count] = rows[position]
            miss = abs(residuals[logit, uint32(row)])
            chances[count] = miss * (1 - miss) if n_logits == 1 else 1 - miss if labels[uint32(row)] == logit else miss
            count += miss > least
        while count % 4:
            own[count], chances[count] = own[count - 1], 0.0
            count += 1
        ends[run + 1] = count
    shares = np.zeros(count)
    for entry in range(count if n_logits > 1 else 0):
        totals[uint32(own[entry])] += chances[entry]
    for entry in range(count if n_logits > 1 else 0):
        shares[entry] = chances[entry] / (totals[uint32(own[entry])] + 1e-300)
    return Entries(ends, own[:count], chances[:count], shares)


@vector_kernel
def bend_by_entries(design: Reals, entries: Entries, direction: Reals) -> Reals:
    """The unpenalised Hessian times `direction`. Four rows at a time share their loads."""
    (ends, rows, chances, shares), (n_logits, width) = entries, direction.shape
    bent, means = np.zeros(direction.shape, design.dtype), np.zeros(len(design))
    moves, zero = np.empty(4 * _BLOCK * n_logits**2, design.dtype), design.dtype.type(0)
    for run in range(0, len(ends) - 1, n_logits):
        first = ends[run]
        for logit in range(n_logits):
            for at in range(ends[run + logit], ends[run + logit + 1], 4):
                i, j, k, m = uint32(rows[at]), uint32(rows[at + 1]), uint32(rows[at + 2]), uint32(rows[at + 3])
                a = b = c = d = zero
                for column in range(width):
                    along = direction[logit, column]
                    a, b = a + along * design[i, column], b + along * design[j, column]
                    c, d = c + along * design[k, column], d + along * design[m, column]
                moves[at - first], moves[at - first + 1], moves[at - first + 2], moves[at - first + 3] = a, b, c, d
        start, stop = uint64(first), uint64(ends[run + n_logits])
        for entry in range(start, stop if n_logits > 1 else start):
            means[uint32(rows[entry])] += shares[entry] * moves[entry - start]
        for entry in range(start, stop):
            moves[entry - start] = chances[entry] * (moves[entry - start] - means[uint32(rows[entry])])
        for logit in range(n_logits):
            for at in range(ends[run + logit], ends[run + logit + 1], 4):
                i, j, k, m = uint32(rows[at]), uint32(rows[at + 1]), uint32(rows[at + 2]), uint32(rows[at + 3])
                a, b, c, d = moves[at - first], moves[at - first + 1], moves[at - first + 2], moves[at - first + 3]
                for column in range(width):
                    bent[logit, column] += (
                        a * design[i, column] + b * design[j, column] + c * design[k, column] + d * design[m, column]
                    )
    return bent


@vector_kernel
def chances_of(residuals: Floats, labels: Floats, design: Reals) -> Reals:
    """The probabilities of many classes; 0 in a row that does not train."""
    chances = rounded(residuals, design)
    for row in range(len(labels)):
        chances[uint32(max(labels[row], 0.0)), row] += labels[row] >= 0
    return chances


@vector_kernel
def bend_by_all(design: Reals, chances: Reals, direction: Reals) -> Reals:
    """`bend_by_entries` for many classes, most of which have weight in most rows."""
    moves, means = moves_of(direction, design), np.zeros(len(design))
    weights = np.empty(moves.shape, design.dtype)
    for logit in range(len(moves)):
        for row in range(len(design)):
            means[row] += chances[logit, row] * moves[logit, row]
    for logit in range(len(moves)):
        for row in range(len(design)):
            weights[logit, row] = chances[logit, row] * (moves[logit, row] - means[row])
    return pulls_of(weights, design)
