"""The gradient of the penalised logistic loss.

Two classes have one logit; more have one each. Coefficients have shape (logits, columns) with the intercept first,
and logits and residuals have shape (logits, rows).
"""

import math
from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, vector_kernel


class Problem(NamedTuple):
    """The rows to fit."""

    columns: Floats  # the design matrix, transposed
    labels: Floats  # each row's class among those present, or -1 if it does not train
    penalty: float  # 1 / C


@inline
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to 12 digits or 1e-300. Unlike the library's, it vectorises."""
    x = x if x < 700.0 else 700.0
    shifted = (2.0**52 + 1023) - x * (1 / math.log(2))  # rounds, and leaves the exponent of 2**-k in the low bits
    r = ((2.0**52 + 1023) - shifted) * math.log(2) - x
    r2 = r * r
    low = (1 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800)
    r4 = r2 * r2
    return (low + r4 * (middle + r4 * high)) * np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)


@vector_kernel
def residuals_at(logits: Floats, labels: Floats) -> Floats:
    """Probability less the 0/1 target, or 0 for a row that does not train. Small residuals keep their digits."""
    n_logits, n_rows = logits.shape
    residuals = np.empty((n_logits, n_rows))
    if n_logits == 1:
        for row in range(n_rows):
            sign, odds = 1 - 2 * labels[row], decay(abs(logits[0, row]))
            miss = (odds if sign * logits[0, row] < 0 else 1.0) / (1 + odds)
            residuals[0, row] = sign * miss if labels[row] >= 0 else 0.0
        return residuals
    top, total, others = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    for row in range(n_rows):
        top[row], total[row], others[row] = -math.inf, 0.0, 0.0
    for logit in range(n_logits):
        for row in range(n_rows):
            top[row] = logits[logit, row] if logits[logit, row] > top[row] else top[row]
    for logit in range(n_logits):
        for row in range(n_rows):
            share = residuals[logit, row] = decay(top[row] - logits[logit, row])
            total[row] += share
            others[row] += 0.0 if labels[row] == logit else share
    for row in range(n_rows):
        total[row] = 1 / total[row] if labels[row] >= 0 else 0.0
    for logit in range(n_logits):
        for row in range(n_rows):
            share, rest = residuals[logit, row], -others[row]
            residuals[logit, row] = total[row] * (rest if labels[row] == logit else share)
    return residuals


@vector_kernel
def gradient_at(problem: Problem, coef: Floats, residuals: Floats) -> Floats:
    columns, gradient = problem.columns, np.empty(coef.shape)
    if len(coef) > 1:
        np.dot(residuals, columns.T, gradient)
    else:
        for column in range(len(columns)):
            total = 0.0
            for row in range(columns.shape[1]):
                total += residuals[0, row] * columns[column, row]
            gradient[0, column] = total
    for logit in range(len(coef)):
        for column in range(1, len(columns)):
            gradient[logit, column] += problem.penalty * coef[logit, column]
    return gradient


@vector_kernel
def logits_of(coef: Floats, columns: Floats) -> Floats:
    logits = np.empty((len(coef), columns.shape[1]))
    if len(coef) > 1:
        return np.dot(coef, columns, logits)
    # Two columns a pass; the intercept's column of ones evens their number.
    for row in range(columns.shape[1]):
        logits[0, row] = coef[0, 0] if len(columns) % 2 else 0.0
    for column in range(len(columns) % 2, len(columns), 2):
        first, second = coef[0, column], coef[0, column + 1]
        for row in range(columns.shape[1]):
            logits[0, row] += first * columns[column, row] + second * columns[column + 1, row]
    return logits
