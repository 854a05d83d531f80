"""L-BFGS for the logistic loss, preconditioned by a Hessian that is renewed when it goes stale."""

import math
from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.curvature import centred, curvature, factor, precondition
from calib_kernels.learners.logistic.loss import (
    HUGE_LOGIT,
    Problem,
    gradient_at,
    inner,
    logits_of,
    moved,
    residuals_at,
    size_of,
)
from calib_kernels.splits.training_rows import first_rows

_MEMORY = 12
_MOST_STEPS, _MOST_SINGLE_STEPS = 1000, 100


class Point(NamedTuple):
    """Coefficients, and what follows from them."""

    coef: Floats
    logits: Reals
    residuals: Reals
    gradient: Floats


class Solution(NamedTuple):
    coef: Floats
    logits: Reals
    factors: Floats  # the latest
    size: float  # of the last step; infinite if the optimum was not found


@kernel
def _decided(logits: Reals, moves: Reals, rows: Rows, error: float) -> bool:
    """Whether each of the `rows` keeps its class if `logits - moves` is off by `error`, as `size_of` measures."""
    for row in rows:
        first, second = 0.0 if len(logits) == 1 else -math.inf, -math.inf
        for logit in range(len(logits)):
            value = logits[logit, row] - moves[logit, row]
            first, second = max(first, value), max(second, min(first, value))
        if first - second <= error * (1 + max(abs(first), abs(second)) / HUGE_LOGIT):
            return False
    return len(rows) > 0


@kernel
def point_at(problem: Problem, coef: Floats, logits: Reals) -> Point:
    residuals = residuals_at(logits, problem.labels)
    return Point(coef, logits, residuals, gradient_at(problem, coef, residuals))


@kernel
def descend(problem: Problem, start: Point, ascent: Floats, moves: Reals, size: float) -> tuple[Point, float]:
    """A lower point against `ascent`, whose `moves` of the logits have this `size`; and the share of it taken.

    The search goes by slopes: unlike the loss they need no logarithm, and keep their digits to the end. A convex loss
    has fallen if it still falls; over a short move it is nearly a parabola, and may overshoot.
    """
    fall, share = inner(start.gradient, ascent), 1.0
    while True:
        end = point_at(problem, moved(start.coef, -share, ascent), moved(start.logits, -share, moves))
        still = inner(end.gradient, ascent)
        if not still < (-0.6 * fall if share * size < 3 else 0.0) or share < 1e-20:
            return end, share
        share *= min(max(fall / (fall - still), 0.1), 0.8)


@kernel
def minimise(
    problem: Problem, coef: Floats, logits: Reals, factors: Floats, tolerance: float, watched: Rows
) -> Solution:
    """The optimum, from a start and its Hessian's `factors`, if known.

    It stops once a step moves the logits by less than `tolerance`, or by too little for what is left to change the
    class of any of the `watched` rows, if there are some.
    """
    # After a step below `near`, at most `safety` times as much is taken to be left. The Hessian is renewed once the
    # logits have moved by `stale`. With many classes its blocks are a rougher guide, fresh or not.
    near, safety, stale = (0.15, 2.0, 3.0) if len(coef) == 1 else (0.002, 5.0, 8.0)
    steps, changes = np.empty((_MEMORY, *coef.shape)), np.empty((_MEMORY, *coef.shape))
    curvatures, amounts = np.empty(_MEMORY), np.empty(_MEMORY)
    at, age, drift, renew = point_at(problem, coef, logits), 0, 0.0, len(factors) == 0
    for _ in range(_MOST_STEPS if logits.itemsize == 8 else _MOST_SINGLE_STEPS):
        if renew:
            distinct = at.residuals[: len(coef) if inner(at.coef, at.coef) else 1]  # at zero, all classes are alike
            factors = curvature(problem.columns, distinct, first_rows(len(problem.labels)), factors[:0])
            factor(factors, factors, problem.penalty)
            age, drift = 0, 0.0
        ascent, remembered = at.gradient, min(age, _MEMORY)
        for ago in range(remembered):
            slot = (age - 1 - ago) % _MEMORY
            amounts[slot] = inner(steps[slot], ascent) / curvatures[slot]
            ascent = moved(ascent, -amounts[slot], changes[slot])
        ascent = centred(precondition(factors, ascent))
        for since in range(remembered):
            slot = (age - remembered + since) % _MEMORY
            ascent = moved(ascent, amounts[slot] - inner(changes[slot], ascent) / curvatures[slot], steps[slot])
        moves = logits_of(ascent, problem.columns)
        size = size_of(moves, at.logits)
        done = size < tolerance or (size < near and _decided(at.logits, moves, watched, safety * size))
        if done and drift < stale:
            return Solution(moved(at.coef, -1.0, ascent), moved(at.logits, -1.0, moves), factors, size)
        previous, slot = at.gradient, age % _MEMORY
        at, share = descend(problem, at, ascent, moves, size)
        for logit in range(len(coef)):
            for column in range(coef.shape[1]):
                steps[slot, logit, column] = -share * ascent[logit, column]
                changes[slot, logit, column] = at.gradient[logit, column] - previous[logit, column]
        curvatures[slot] = inner(steps[slot], changes[slot])
        age, drift = age + 1, drift + share * size
        renew = (drift >= stale and (done or age >= 3)) or not curvatures[slot] > 0
    return Solution(at.coef, at.logits, factors, math.inf)
