"""L-BFGS for the logistic loss, preconditioned by a Hessian that is renewed when it goes stale."""

import math

import numpy as np

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.logistic_curvature import curvature, factor, precondition
from calib_kernels.logistic_loss import Problem, gradient_at, logits_of, residuals_at
from calib_kernels.training_rows import first_rows

_MEMORY = 12
_MOST_STEPS = 1000
_HUGE_LOGIT = 64  # beyond this, a logit's move counts relative to the logit


@vector_kernel
def _inner(a: Floats, b: Floats) -> float:
    total, left, right = 0.0, a.flat, b.flat
    for i in range(a.size):
        total += left[i] * right[i]
    return total


@vector_kernel
def _moved(a: Floats, amount: float, b: Floats) -> Floats:
    """`a + amount * b`."""
    moved = np.empty(a.shape)
    ends, starts, directions = moved.flat, a.flat, b.flat
    for i in range(a.size):
        ends[i] = starts[i] + amount * directions[i]
    return moved


@vector_kernel
def _size(moves: Floats, logits: Floats) -> float:
    """A bound on the largest move of a logit: the 8-norm, which vectorises."""
    total, move, logit = 0.0, moves.flat, logits.flat
    for i in range(moves.size):
        total += (move[i] / (1 + abs(logit[i]) * (1 / _HUGE_LOGIT))) ** 8
    return math.sqrt(math.sqrt(math.sqrt(total)))


@kernel
def _decided(logits: Floats, rows: Rows, error: float) -> bool:
    """Whether each of the `rows` keeps its class if its logits are off by `error`, in the measure of `_size`."""
    for row in rows:
        first, second = 0.0 if len(logits) == 1 else -math.inf, -math.inf
        for logit in range(len(logits)):
            first, second = max(first, logits[logit, row]), max(second, min(first, logits[logit, row]))
        if first - second <= error * (1 + max(abs(first), abs(second)) / _HUGE_LOGIT):
            return False
    return len(rows) > 0


@kernel
def minimise(
    problem: Problem, coef: Floats, logits: Floats, factors: Floats, tolerance: float, watched: Rows
) -> tuple[Floats, Floats, bool]:
    """The optimal coefficients and logits, from a start and its Hessian's `factors` (none at zero); and if found.

    It stops once a step moves the logits by less than `tolerance`, or by too little for what is left to change the
    class of any of the `watched` rows, if there are some.
    """
    # After a step below `near`, at most `safety` times as much is taken to be left. The Hessian is renewed once the
    # logits have moved by `stale`. With many classes its blocks are a rougher guide, fresh or not.
    near, safety, stale = (0.15, 2.0, 3.0) if len(coef) == 1 else (0.002, 5.0, 6.0)
    steps, changes = np.empty((_MEMORY, *coef.shape)), np.empty((_MEMORY, *coef.shape))
    curvatures, amounts = np.empty(_MEMORY), np.empty(_MEMORY)
    residuals = residuals_at(logits, problem.labels)
    gradient, age, drift, renew = gradient_at(problem, coef, residuals), 0, 0.0, len(factors) == 0
    for _ in range(_MOST_STEPS):
        if renew:
            distinct = residuals[: len(coef) if len(factors) else 1]  # at zero, all classes have the same block
            factors = curvature(problem.columns, distinct, first_rows(logits.shape[1]), factors[:0])
            factor(factors, factors, problem.penalty)
            age, drift = 0, 0.0
        ascent, remembered = gradient, min(age, _MEMORY)
        for ago in range(remembered):
            slot = (age - 1 - ago) % _MEMORY
            amounts[slot] = _inner(steps[slot], ascent) / curvatures[slot]
            ascent = _moved(ascent, -amounts[slot], changes[slot])
        ascent = precondition(factors, ascent)
        for since in range(remembered):
            slot = (age - remembered + since) % _MEMORY
            ascent = _moved(ascent, amounts[slot] - _inner(changes[slot], ascent) / curvatures[slot], steps[slot])
        moves = logits_of(ascent, problem.columns)
        size, share = _size(moves, logits), 1.0
        new_coef, new_logits = _moved(coef, -share, ascent), _moved(logits, -share, moves)
        done = size < tolerance or (size < near and _decided(new_logits, watched, safety * size))
        if done and drift < stale:
            return new_coef, new_logits, True
        # The line search goes by slopes: unlike the loss they need no logarithm, and keep their digits to the end.
        # A convex loss has fallen if it still falls; over a short move it is nearly a parabola, and may overshoot.
        fall, previous = _inner(gradient, ascent), gradient
        while True:
            residuals = residuals_at(new_logits, problem.labels)
            gradient = gradient_at(problem, new_coef, residuals)
            still = _inner(gradient, ascent)
            if not still < (-0.6 * fall if share * size < 3 else 0.0) or share < 1e-20:
                break
            share *= min(max(fall / (fall - still), 0.1), 0.8)
            new_coef, new_logits = _moved(coef, -share, ascent), _moved(logits, -share, moves)
        coef, logits, slot = new_coef, new_logits, age % _MEMORY
        for logit in range(len(coef)):
            for column in range(coef.shape[1]):
                steps[slot, logit, column] = -share * ascent[logit, column]
                changes[slot, logit, column] = gradient[logit, column] - previous[logit, column]
        curvatures[slot] = _inner(steps[slot], changes[slot])
        age, drift = age + 1, drift + share * size
        renew = (drift >= stale and (done or age >= 3)) or not curvatures[slot] > 0
    return coef, logits, False
