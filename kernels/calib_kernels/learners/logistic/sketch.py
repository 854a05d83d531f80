"""A preconditioner for many features: each logit's Hessian as if, once centred, the columns were uncorrelated."""

from typing import NamedTuple

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import vector_kernel
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.weighty import pulls_of

_LEVELLED = 300  # the most by which a column's curvature is moved towards the mean


class Sketch(NamedTuple):
    centres: Floats  # (logits or 1, columns); 0 for the intercept's
    inverses: Floats  # (logits, columns), of the curvatures


@vector_kernel
def moments_of(design: Reals, rows: Rows, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean (1, columns) and variance over the `rows`, with `weights` by row."""
    width, last, total = design.shape[1], len(rows) - 1, 1e-300
    for row in rows:
        total += weights[uint32(row)]
    sums, shares = np.zeros((2, width), design.dtype), np.empty(4, design.dtype)
    for at in range(0, len(rows), 4):
        i, j = uint32(rows[at]), uint32(rows[min(at + 1, last)])
        k, m = uint32(rows[min(at + 2, last)]), uint32(rows[min(at + 3, last)])
        for lane in range(4):
            shares[lane] = weights[rows[at + lane]] / total if at + lane <= last else 0.0
        p, q, r, s = shares[0], shares[1], shares[2], shares[3]
        for column in range(width):
            a, b, c, d = design[i, column], design[j, column], design[k, column], design[m, column]
            sums[0, column] += p * a + q * b + r * c + s * d
            sums[1, column] += p * a * a + q * b * b + r * c * c + s * d * d
    means, variances, rounding = np.empty((1, width)), np.empty(width), 100 * np.finfo(design.dtype).eps
    for column in range(width):
        means[0, column] = sums[0, column]
        variances[column] = max(sums[1, column] - means[0, column] ** 2, rounding * sums[1, column])
    means[0, 0] = variances[0] = 0.0
    return means, variances


@vector_kernel
def centres_by_class(design: Reals, chances: Reals) -> Floats:
    """The columns' means under each class's own weights."""
    weights, centres = np.empty(chances.shape, chances.dtype), np.zeros((len(chances), design.shape[1]))
    for logit in range(len(chances)):
        for row in range(len(design)):
            weights[logit, row] = chances[logit, row] - chances[logit, row] * chances[logit, row]
    sums = pulls_of(weights, design)
    for logit in range(len(chances)):
        for column in range(1, design.shape[1]):
            centres[logit, column] = sums[logit, column] / (sums[logit, 0] + 1e-200)
    return centres


@vector_kernel
def sketch_of(centres: Floats, variances: Floats, totals: Floats, penalty: float, levelled: bool) -> Sketch:
    """From the columns' centres and variances, and each logit's total weight.

    While few rows have weight, the penalty alone curves most directions, and all alike. Scaling the columns would
    spoil that, so they are then `levelled`: only those far from the rest are scaled.
    """
    inverses, typical, most = np.empty((len(totals), len(variances))), 0.0, _LEVELLED if levelled else 1
    for variance in variances:
        typical += variance / len(variances)
    for logit, total in enumerate(totals):
        for column in range(len(variances)):
            own = penalty + total * variances[column]
            inverses[logit, column] = 1 / min(max(penalty + total * typical, own / most), own * most)
        inverses[logit, 0] = 1 / (total + 1e-200)
    return Sketch(centres, inverses)


@vector_kernel
def rescale(sketch: Sketch, gradient: Floats) -> Floats:
    """Solve with each logit's sketch."""
    step, (centres, inverses) = np.empty(gradient.shape), sketch
    for logit in range(len(step)):
        own, level, shift = centres[min(logit, len(centres) - 1)], gradient[logit, 0], 0.0
        for column in range(len(own)):
            step[logit, column] = (gradient[logit, column] - own[column] * level) * inverses[logit, column]
            shift += own[column] * step[logit, column]
        step[logit, 0] -= shift
    return step
