"""The gradient of the penalised logistic loss.

Two classes have one logit; more have one each. Coefficients have shape (logits, columns) with the intercept first,
logits have shape (logits, rows), and residuals (logits, labels). What has a value for each row may be in single
precision.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, vector_kernel
from calib_kernels.learners.class_scores import decay
from calib_kernels.learners.linear.products import WHOLE, Reals, products

FINE = 1e-4  # the tolerance on the last step's move of the logits
HUGE_LOGIT = 64  # beyond this, a logit's move counts relative to the logit
# Outliers, separable classes and a slight penalty leave flat directions, where a short step says little of what is left
# and a start would linger. They show in the features' square times C.
STIFFEST = 1e6
SINGLE_C = 1e8  # with C between this and its inverse, what matters is within the range of single precision
_CANCELLED, _SLIGHT = 1e-3, 1e-6


class Problem(NamedTuple):
    """The rows to fit. Rows past the last label do not train, but have logits."""

    columns: Reals  # the design matrix, transposed
    labels: Reals  # each row's class among those present, or -1 if it does not train
    penalty: float  # 1 / C


@vector_kernel
def rounded(values: Reals, like: Reals) -> Reals:
    """`values` in the precision of `like`, and 0 where a product might underflow, which is slow."""
    result, least = np.empty(values.shape, like.dtype), np.finfo(like.dtype).tiny ** 0.5
    ends, starts = result.flat, values.flat
    for i in range(values.size):
        ends[i] = 0.0 if abs(starts[i]) < least else starts[i]
    return result


@vector_kernel
def inner(a: Floats, b: Floats) -> float:
    total, left, right = 0.0, a.flat, b.flat
    for i in range(a.size):
        total += left[i] * right[i]
    return total


@vector_kernel
def moved(a: Reals, amount: float, b: Reals) -> Reals:
    """`a + amount * b`."""
    result, factor = np.empty(a.shape, a.dtype), a.dtype.type(amount)
    ends, starts, directions = result.flat, a.flat, b.flat
    for i in range(a.size):
        ends[i] = starts[i] + factor * directions[i]
    return result


@vector_kernel
def size_of(moves: Reals, logits: Reals) -> float:
    """A bound on the largest move of a logit: the 8-norm, which vectorises."""
    total, move, logit = 0.0, moves.flat, logits.flat
    huge = moves.dtype.type(HUGE_LOGIT)
    for i in range(moves.size):
        total += np.float64(move[i] / (huge + abs(logit[i]))) ** 8
    return HUGE_LOGIT * math.sqrt(math.sqrt(math.sqrt(total)))


@inline
def _decay(x: Any) -> Any:
    """`decay`; in single precision, to 7 digits or 1e-15."""
    if not isinstance(x, float32):  # type: ignore[misc]
        return decay(x)
    y = float32(x) if x < float32(35) else float32(35)
    halvings = np.rint(y * float32(1 / math.log(2)))
    r = halvings * float32(math.log(2)) - y
    high = float32(1 / 24) + r * (float32(1 / 120) + r * float32(1 / 720))
    power = float32(1) + r * (float32(1) + r * (float32(1 / 2) + r * (float32(1 / 6) + r * high)))
    exponent = float32(float32(2**23 + 127) - halvings).view(np.int32)  # that of 2**-halvings, in the low bits
    return power * np.int32(exponent << np.int32(23)).view(float32)


@vector_kernel
def residuals_at(logits: Reals, labels: Reals) -> Reals:
    """Probability less the 0/1 target, or 0 for a row that does not train. Small residuals keep their digits."""
    n_logits, n_rows = len(logits), len(labels)
    residuals, real = np.empty((n_logits, n_rows), logits.dtype), logits.dtype.type
    if n_logits == 1:
        for row in range(n_rows):
            sign, odds = 1 - 2 * labels[row], decay(abs(logits[0, row]))
            miss = (odds if sign * logits[0, row] < 0 else 1.0) / (1 + odds)
            residuals[0, row] = sign * miss if labels[row] >= 0 else 0.0
        return residuals
    room, zero = np.empty((3, n_rows), logits.dtype), real(0)
    top, total, others = room[0], room[1], room[2]
    for row in range(n_rows):
        top[row], total[row], others[row] = logits[0, row], zero, zero
    for logit in range(1, n_logits):
        for row in range(n_rows):
            top[row] = np.fmax(top[row], logits[logit, row])  # `max` would become a slow masked store
    for logit in range(n_logits):
        code = real(logit)
        for row in range(n_rows):
            share = residuals[logit, row] = real(_decay(top[row] - logits[logit, row]))
            total[row] += share
            others[row] += zero if labels[row] == code else share
    for row in range(n_rows):
        total[row] = 1 / total[row] if labels[row] >= 0 else 0.0
    for logit in range(n_logits):
        code = real(logit)
        for row in range(n_rows):
            share, rest = residuals[logit, row], -others[row]
            residuals[logit, row] = total[row] * (rest if labels[row] == code else share)
    return residuals


@vector_kernel
def gradient_at(problem: Problem, coef: Floats, residuals: Reals) -> Floats:
    columns, last = problem.columns, len(problem.columns) - 1
    gradient = products(residuals, columns, WHOLE) if len(coef) > 1 else np.empty(coef.shape)
    # Three columns a pass: memory serves several streams faster than one.
    for column in range(0, len(columns) if len(coef) == 1 else 0, 3):
        second, third, a, b, c = min(column + 1, last), min(column + 2, last), 0.0, 0.0, 0.0
        for row in range(residuals.shape[1]):
            a += residuals[0, row] * columns[column, row]
            b += residuals[0, row] * columns[second, row]
            c += residuals[0, row] * columns[third, row]
        gradient[0, column], gradient[0, second], gradient[0, third] = a, b, c
    for logit in range(len(coef)):
        for column in range(1, len(columns)):
            gradient[logit, column] += problem.penalty * coef[logit, column]
    return gradient


@vector_kernel
def is_stationary(problem: Problem, coef: Floats, logits: Floats) -> bool:
    """Whether the terms of each entry of the gradient cancel. Unlike a short step, this means the same at any scale.

    They need not if the penalty alone would stop the coefficient before it moves a logit.
    """
    residuals, columns = residuals_at(logits, problem.labels), problem.columns
    gradient, stationary = gradient_at(problem, coef, residuals), True
    for logit in range(len(coef)):
        for column in range(len(columns)):
            slope, terms, reach = abs(gradient[logit, column]), 0.0, 0.0
            for row in range(residuals.shape[1]):
                terms += abs(residuals[logit, row] * columns[column, row])
                reach += abs(columns[column, row])
            stationary &= slope <= _CANCELLED * terms or (column > 0 and slope * reach <= _SLIGHT * problem.penalty)
    return stationary


@vector_kernel
def logits_of(coef: Floats, columns: Reals) -> Reals:
    logits = np.empty((len(coef), columns.shape[1]), columns.dtype)
    if len(coef) > 1:
        return np.dot(rounded(coef, columns), columns, logits)
    for row in range(columns.shape[1]):
        logits[0, row] = coef[0, 0]
    last = len(columns) - 1
    for column in range(1, len(columns), 4):
        j, k, m = min(column + 1, last), min(column + 2, last), min(column + 3, last)
        a, b, c, d = coef[0, column], coef[0, j] * (j > column), coef[0, k] * (k > j), coef[0, m] * (m > k)
        for row in range(columns.shape[1]):
            logits[0, row] += a * columns[column, row] + b * columns[j, row] + c * columns[k, row] + d * columns[m, row]
    return logits
