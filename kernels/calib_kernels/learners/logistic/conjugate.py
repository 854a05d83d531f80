"""Newton's method for many features. Conjugate gradients find each step, so no Hessian need be formed.

Coefficients, logits and residuals are as in `loss.py`, in double precision. The products with the `design` matrix are
in its own precision.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.curvature import centred, precondition
from calib_kernels.learners.logistic.loss import FINE, inner, moved, residuals_at, rounded, size_of
from calib_kernels.learners.logistic.sketch import Sketch, centres_by_class, moments_of, rescale, sketch_of
from calib_kernels.learners.logistic.weighty import (
    Entries,
    bend_by_all,
    bend_by_entries,
    chances_of,
    entries_of,
    four_rows,
    moves_of,
    pulls_of,
)

FOUND, SLOW, LOST = range(3)

_MOST_ROUNDS = 1000  # of conjugate gradients, for one step
_DENSE = 0.4  # with more than this share of the entries, a product with all is quicker
_STALLED = 1e-19  # of a step
_NEAR = 0.01  # the size of a step
# A loose solve may mend only the steepest directions, and so be short far from the optimum. The last one is strict.
_SLACK, _NEAR_SLACK, _LAST_SLACK = 0.4, 0.15, 0.002
_LAST = 20 * FINE  # after a step of this size, the next may be the last
_STALE = 0.2  # the move of the logits after which the Hessian is renewed
_LONGEST = 2.0  # multiple of a step


class Progress(NamedTuple):
    """Where the method stands."""

    coef: Floats
    logits: Floats
    steps_left: int
    size: float  # of the latest step
    slight: float  # a residual below this share of the typical weight is left out of the Hessian


class Hessian(NamedTuple):
    """What products with the Hessian need, and what solving with it roughly needs."""

    entries: Entries
    chances: Reals  # of every row and class, unless it is empty; the `entries` are then not used
    sketch: Sketch
    factors: Reals  # of each logit's block, as `precondition` takes them, unless it is empty; else the `sketch` serves
    cost: float  # of a product, in entries


@vector_kernel
def _hessian(
    design: Reals, labels: Floats, residuals: Floats, penalty: float, slight: float, factors: Reals
) -> Hessian:
    (n_logits, n_rows), width = residuals.shape, design.shape[1]
    weights, totals, total, squares = np.zeros(n_rows), np.empty(n_logits), 1e-300, 0.0
    for logit in range(n_logits):
        own = 0.0
        for row in range(n_rows):
            weight = abs(residuals[logit, row]) * (1 - abs(residuals[logit, row]))
            weights[row] += weight
            own, squares = own + weight, squares + weight * weight
        totals[logit], total = own, total + own
    least, rows, n_kept, n_entries = slight * squares / total, np.empty(n_rows, np.int32), 0, 0
    for first in range(n_rows // 4):
        for kept in four_rows(first, n_rows):
            rows[n_kept] = kept
            n_kept += abs(residuals[uint32(max(labels[kept], 0.0) if n_logits > 1 else 0), kept]) > least
    for logit in range(n_logits):
        for row in range(n_rows):
            n_entries += abs(residuals[logit, row]) > least
    is_dense = n_logits > 1 and slight > 0 and n_entries > _DENSE * residuals.size
    centres, variances = moments_of(design, rows[:n_kept], weights)
    chances, cost = np.empty((0, 0), design.dtype), float(n_entries)
    if is_dense:
        chances, cost, n_kept = chances_of(residuals, labels, design), _DENSE * residuals.size, 0
        centres = centres_by_class(design, chances)
    sketch = sketch_of(centres, variances, totals, penalty, n_entries < 2 * n_logits * width)
    return Hessian(entries_of(residuals, labels, rows[:n_kept], least), chances, sketch, factors, cost)


@vector_kernel
def _penalised(sums: Reals, penalty: float, coef: Floats) -> Floats:
    """`sums` with the penalty's pull on the slopes."""
    result = np.empty(coef.shape)
    for logit in range(len(coef)):
        for column in range(coef.shape[1]):
            result[logit, column] = sums[logit, column] + penalty * coef[logit, column]
        result[logit, 0] = sums[logit, 0]
    return result


@kernel
def _guess(design: Reals, hessian: Hessian, gradient: Floats) -> Floats:
    if not len(hessian.factors):
        return centred(rescale(hessian.sketch, gradient))
    return centred(rounded(precondition(hessian.factors, rounded(gradient, design)), gradient))


@kernel
def _solve(
    design: Reals, hessian: Hessian, penalty: float, gradient: Floats, slack: float, most: int
) -> tuple[Floats, int]:
    """Newton's ascent, and the rounds that it took; `most` if it is unfinished.

    They end once one gains less than the `slack` times their mean, which is Nash and Sofer's rule.
    """
    ascent, rest, direction = np.zeros(gradient.shape), gradient, _guess(design, hessian, gradient)
    height, gained = inner(rest, direction), 0.0
    for done in range(1, most):
        if not height > 0:
            return ascent, done if height <= 0 else most
        along = rounded(direction, design)
        if len(hessian.chances):
            bent = _penalised(bend_by_all(design, hessian.chances, along), penalty, direction)
        else:
            bent = _penalised(bend_by_entries(design, hessian.entries, along), penalty, direction)
        length = height / inner(direction, bent)
        if not 0 < length < math.inf:  # rounding has swamped the curvature
            return moved(ascent, 1.0 * (done == 1), direction), most
        ascent, gained = moved(ascent, length, direction), gained + length * height
        if done * length * height < slack * gained:
            return ascent, done
        rest = moved(rest, -length, bent)
        guess, before = _guess(design, hessian, rest), height
        height = inner(rest, guess)
        direction = moved(guess, height / before, direction)
    return ascent, most


@kernel
def _search(
    labels: Floats, logits: Floats, moves: Floats, size: float, fall: float, pull: float, firmness: float
) -> tuple[float, Floats, Floats]:
    """The share of a step at which the loss is nearly least, and the logits and residuals there.

    The loss first falls at the rate `fall`, and the penalty at `pull - share * firmness`. As in `descend`, only a short
    move may overshoot.
    """
    low, high, share = 0.0, math.inf, 1.0
    while True:
        ends = moved(logits, -share, moves)
        residuals = residuals_at(ends, labels)
        still = inner(residuals, moves) + pull - share * firmness
        if still >= (-0.15 * fall if share * size < 3 else 0.0):
            if still <= 0.15 * fall or share >= _LONGEST or share > 0.9 * high:
                return share, ends, residuals
            low = share
        elif share <= _STALLED or share < 1.001 * low:
            return share, ends, residuals
        else:
            high = share
        if high < math.inf:
            share = (low + high) / 2
        else:
            share = min(share * fall / max(fall - still, fall / _LONGEST), _LONGEST)


@vector_kernel
def _gradient(design: Reals, penalty: float, coef: Floats, residuals: Floats, is_near: bool) -> Floats:
    """Near the optimum its terms cancel, and are summed in double precision."""
    if is_near:
        gradient = _penalised(pulls_of(residuals, design), penalty, coef)
    else:
        gradient = _penalised(pulls_of(rounded(residuals, design), design), penalty, coef)
    for logit in range(len(coef)):  # in double precision, so that classes which tie stay tied
        total = 0.0
        for row in range(len(design)):
            total += residuals[logit, row]
        gradient[logit, 0] = total
    return gradient


@kernel
def _costs(hessian: Hessian, n_logits: int, width: int) -> tuple[float, float, float]:
    """In entries: a round as things are, a step with fresh factors, and those factors."""
    with_factors = hessian.cost + 1.3 * n_logits * width
    price = hessian.cost * width / 8 + n_logits * (width**2 / 8 + 1e6 / width)
    now = with_factors if len(hessian.factors) else hessian.cost + 10 * n_logits
    return now, with_factors * (3 if n_logits == 1 else 8), price


@kernel
def advance(
    design: Reals, labels: Floats, penalty: float, start: Progress, factors: Reals, patience: float
) -> tuple[Progress, int, Floats]:
    """Step on from `start`, and return the verdict and the residuals too.

    `FOUND` once a step moves the logits by less than `FINE`; `SLOW` if new `factors` would repay `patience` times
    their price; `LOST` if no steps are left, or rounding allows none.
    """
    coef, logits, steps_left, size, slight = start
    residuals, spent, verdict = residuals_at(logits, labels), 0.0, LOST
    hessian, drift = _hessian(design, labels, residuals, penalty, slight, factors), 0.0
    while steps_left:
        steps_left -= 1
        if drift > _STALE:
            hessian, drift = _hessian(design, labels, residuals, penalty, slight, factors), 0.0
        gradient = _gradient(design, penalty, coef, residuals, size < _NEAR)
        cost, with_factors, price = _costs(hessian, len(coef), coef.shape[1])
        most = int(min(patience * (2 * with_factors + price / 2) / cost, _MOST_ROUNDS))
        slack = _SLACK if size > _NEAR else _NEAR_SLACK if size > _LAST else _LAST_SLACK
        ascent, rounds = _solve(design, hessian, penalty, gradient, slack, most)
        moves = moves_of(rounded(ascent, design), design)
        size, fall = size_of(moves, logits), inner(gradient, ascent)
        if not size + abs(fall) < math.inf:
            break
        if size < FINE and slack == _LAST_SLACK and (rounds < most or most == _MOST_ROUNDS):
            coef, logits, verdict = moved(coef, -1.0, ascent), moved(logits, -1.0, moves), FOUND
            break
        spring = _penalised(np.zeros(coef.shape, design.dtype), penalty, ascent)
        pull, firmness = inner(spring, coef), inner(spring, ascent)
        share, logits, residuals = _search(labels, logits, moves, size, fall, pull, firmness)
        coef, drift = moved(coef, -share, ascent), drift + share * size
        spent += rounds * cost + 2 * logits.size
        if share <= _STALLED and size >= FINE:
            break
        if share < 0.8 and share * size < 1:  # over so short a move, what was left out has misled
            slight, drift = slight / 4, math.inf
        # Far from the optimum, factors go stale. Near it they last, for about one step for each power of e.
        is_stale = len(factors) > 0 and size > 1 and spent > patience * price
        saving = math.log(size / FINE) * (rounds * cost - with_factors) if _LAST < size < 1 else 0.0
        if rounds == most or is_stale or saving > patience * price:
            verdict = SLOW
            break
    return Progress(coef, logits, steps_left, size, slight), verdict, residuals


@vector_kernel
def lay_out(X: Floats, rows: Rows, origin: Floats, design: Reals) -> Floats:
    """Fill `design` with a column of ones, `X[rows] - origin`, and zeros around them. Returns sums of squares."""
    squares = np.zeros(len(origin))
    for position, row in enumerate(rows):
        design[position, 0] = 1.0
        for column in range(len(origin)):
            value = design[position, column + 1] = X[uint32(row), column] - origin[column]
            squares[column] += value * value
        for column in range(len(origin) + 1, design.shape[1]):
            design[position, column] = 0.0
    for position in range(len(rows), len(design)):
        for column in range(design.shape[1]):
            design[position, column] = 0.0
    return squares
