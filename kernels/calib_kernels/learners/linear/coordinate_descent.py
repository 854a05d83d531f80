"""Coordinate descent for the elastic net, from slopes of 0, with the order and the stopping rule of scikit-learn.

It minimises `|y - X w|^2 / 2 + l1 |w|_1 + l2 |w|^2 / 2` for centred X and y. A feature's pull is its product with the
residuals.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows
from calib_kernels.jit import inline, vector_kernel
from calib_kernels.splits.training_rows import first_rows

_STRETCH = 128  # rows that stay in cache while their columns are laid out
_CACHED = 2_000_000  # values; so few are all laid out in the first pass, which spares a second
_LINE = 8  # columns in a line of cache
_LAYOUT_COST = 3  # of laying out a column, in reads of one


class Descent(NamedTuple):
    l1: float
    l2: float
    max_sweeps: int
    tolerance: float


class Columns(NamedTuple):
    """The columns of `X[rows] - origin`. Wide or large data are laid out only as they are read; most never are."""

    X: Floats
    rows: Rows
    origin: Floats
    centres: Floats
    squares: Floats  # sums of them
    lines: Floats  # (features, rows)
    is_laid: Flags


@inline
def _best_slope(pull: float, slope: float, square: float, rules: Descent) -> float:
    """One slope's optimum while the others stay. `square` is its column's sum of squares."""
    free = pull + slope * square
    return (
        math.copysign(abs(free) - rules.l1, free) * (1 / (square + rules.l2))
        if abs(free) > rules.l1 and square
        else 0.0
    )


@vector_kernel
def _is_close(slopes: Floats, pulls: Floats, moments: Floats, spread: float, rules: Descent) -> bool:
    """Whether the duality gap, which bounds the distance to the least loss, is within the tolerance."""
    explained = pulled = size = squares = steepest = steepness = 0.0
    for j in range(len(slopes)):
        gradient = pulls[j] - rules.l2 * slopes[j]
        explained, pulled = explained + slopes[j] * moments[j], pulled + slopes[j] * pulls[j]
        size, squares = size + abs(slopes[j]), squares + slopes[j] * slopes[j]
        steepest, steepness = max(steepest, abs(gradient)), steepness + gradient * gradient
    if not rules.l1:
        return steepness <= 2 * rules.l2 * rules.tolerance * spread
    shrink, loss = rules.l1 / max(rules.l1, steepest), spread - explained - pulled + rules.l2 * squares
    return (
        loss * (1 + shrink * shrink) / 2 + rules.l1 * size - shrink * (spread - explained) <= rules.tolerance * spread
    )


@vector_kernel
def descend_on_sums(gram: Floats, moments: Floats, spread: float, rules: Descent, slopes: Floats) -> None:
    """Fill `slopes` from X'X, X'y and y'y. No step reads a row."""
    n_features, pulls = uint64(len(slopes)), np.empty(len(slopes))
    for j in range(n_features):
        slopes[j], pulls[j] = 0.0, moments[j]
    is_settled = True
    for _ in range(rules.max_sweeps):
        if is_settled and _is_close(slopes, pulls, moments, spread, rules):
            return
        largest = longest = 0.0
        for j in range(n_features):
            slope = _best_slope(pulls[j], slopes[j], gram[j, j], rules)
            step, slopes[j] = slope - slopes[j], slope
            for k in range(n_features if step else uint64(0)):
                pulls[k] -= step * gram[j, k]
            largest, longest = max(largest, abs(slope)), max(longest, abs(step))
        is_settled = longest <= rules.tolerance * largest or not largest


@vector_kernel
def centred_columns(
    X: Floats, y: Floats, rows: Rows, origin: Floats, level: float, n_classes: int, room: Floats
) -> tuple[Columns, Floats]:
    """The columns, and from the same pass their products with each target: `y - level`, or a 0/1 column per class."""
    centres, squares = np.zeros(len(origin)), np.zeros(len(origin))
    moments, totals = np.zeros((max(n_classes, 1), len(origin))), np.zeros(max(n_classes, 1))
    lines = room[: len(origin) * len(rows)].reshape((len(origin), len(rows)))
    columns = Columns(X, rows, origin, centres, squares, lines, np.zeros(len(origin), np.bool_))
    at_once = first_rows(len(origin) if len(rows) > len(origin) and lines.size <= _CACHED else 0)
    for first in range(0, len(rows), _STRETCH):
        for row in rows[first : first + _STRETCH]:
            slot, target = (uint32(y[row]), 1.0) if n_classes else (uint32(0), y[row] - level)
            totals[slot] += target
            for j in range(len(origin)):
                value = X[uint32(row), j] - origin[j]
                centres[j] += value
                squares[j] += value * value
                moments[slot, j] += target * value
        _lay_out(columns, at_once, first)
    for j in range(len(origin)):
        centres[j] /= len(rows)
        squares[j] -= len(rows) * centres[j] * centres[j]
        for code in range(len(totals)):
            moments[code, j] -= totals[code] * centres[j]
    return columns, moments


@vector_kernel
def _measure(columns: Columns, residuals: Floats, pulls: Floats) -> None:
    """Every pull. The residuals add up to 0, so the columns need no centring."""
    X, rows, origin, last, all_laid = columns.X, columns.rows, columns.origin, len(residuals) - 1, True
    for j in range(len(pulls)):
        pulls[j], all_laid = 0.0, all_laid & columns.is_laid[j]
    if all_laid:
        np.dot(columns.lines, residuals, pulls)
        return
    for first in range(0, len(rows), 4):  # past the end, the last row stands in with no weight
        i, k, m = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        p, q, r, s = residuals[first], residuals[i] * (i > first), residuals[k] * (k > i), residuals[m] * (m > k)
        a, b, c, d = uint32(rows[first]), uint32(rows[i]), uint32(rows[k]), uint32(rows[m])
        for j in range(len(pulls)):
            zero = origin[j]
            pulls[j] += p * (X[a, j] - zero) + q * (X[b, j] - zero) + r * (X[c, j] - zero) + s * (X[d, j] - zero)


@inline
def _lay_out(columns: Columns, wanted: Rows, first: int) -> None:
    """Lay out a stretch of rows of the `wanted` columns, four at a time."""
    X, rows, origin, _, _, lines, is_laid = columns
    last = len(wanted) - 1
    for at in range(0, len(wanted), 4):
        i, j = uint32(wanted[at]), uint32(wanted[min(at + 1, last)])
        k, m = uint32(wanted[min(at + 2, last)]), uint32(wanted[min(at + 3, last)])
        a, b, c, d = origin[i], origin[j], origin[k], origin[m]
        is_laid[i] = is_laid[j] = is_laid[k] = is_laid[m] = True
        for place in range(uint64(first), uint64(min(first + _STRETCH, len(rows)))):
            row = uint32(rows[place])
            lines[i, place], lines[j, place] = X[row, i] - a, X[row, j] - b
            lines[k, place], lines[m, place] = X[row, k] - c, X[row, m] - d


@inline
def _next_columns(is_laid: Flags, j: uint64, slack: Floats, wanted: Rows) -> int:
    """Put in `wanted` the columns to lay out with `j`, and return how many.

    They are whole lines of cache: its own, and each with a slope that is about to leave 0.
    """
    count = 0
    for low in range(0, len(slack), _LINE):
        high, is_wanted = min(low + _LINE, len(slack)), low <= j < low + _LINE
        for k in range(low, high):
            is_wanted |= not slack[k]
        for k in range(low, high if is_wanted and not is_laid[low] else low):
            wanted[count] = k
            count += 1
    return count


@vector_kernel
def descend_on_rows(
    columns: Columns, moments: Floats, residuals: Floats, rules: Descent, most: float, slopes: Floats
) -> float:
    """Fill `slopes` from the columns, X'y and y, given as the first `residuals`. Returns the cost in reads of a column.

    It gives up once that is above `most`. All pulls are measured now and then. A pull has since moved by no more than
    its column's length times the residuals' drift, which shows without reading the column that most slopes stay at 0.
    """
    lines, squares, n_features, spread = columns.lines, columns.squares, uint64(len(slopes)), 0.0
    pulls, slack, wanted = np.empty(len(slopes)), np.empty(len(slopes)), np.empty(len(slopes), np.int32)
    for row in range(len(residuals)):
        spread += residuals[row] * residuals[row]
    for j in range(n_features):
        slopes[j], pulls[j] = 0.0, moments[j] if spread else 0.0  # rounding must not move a flat target
    is_settled, drift, cost, wasted = True, 0.0, 0.0, 0  # `drift` and `slack` are squared lengths
    owed, debtor, centre = 0.0, uint64(0), 0.0  # the latest step reaches the residuals in the pass for the next pull
    for sweep in range(rules.max_sweeps):
        largest = longest = 0.0
        for j in range(n_features):
            if is_settled or wasted > 1.5 * len(slopes):
                for row in range(len(residuals) if owed else 0):
                    residuals[row] -= owed * (lines[debtor, row] - centre)
                if sweep or j:
                    _measure(columns, residuals, pulls)
                    cost += len(slopes)
                for k in range(n_features):
                    slack[k] = max(rules.l1 - abs(pulls[k]), 0.0) ** 2 / squares[k] if squares[k] else math.inf
                if is_settled and _is_close(slopes, pulls, moments, spread, rules):
                    return cost
                is_settled, drift, wasted, owed = False, 0.0, 0, 0.0
            if not slopes[j] and drift < slack[j]:
                continue
            price, pull = 1, 0.0
            if not columns.is_laid[j]:
                count = _next_columns(columns.is_laid, j, slack, wanted)
                price += _LAYOUT_COST * count
                if cost + price > most:
                    return cost + price
                for first in range(0, len(residuals), _STRETCH):
                    _lay_out(columns, wanted[:count], first)
            if owed:
                for row in range(len(residuals)):
                    residual = residuals[row] = residuals[row] - owed * (lines[debtor, row] - centre)
                    pull += lines[j, row] * residual
            else:
                for row in range(len(residuals)):
                    pull += lines[j, row] * residuals[row]
            slope = _best_slope(pull, slopes[j], squares[j], rules)
            step, slopes[j] = slope - slopes[j], slope
            owed, debtor, centre = step, j, columns.centres[j]  # type: ignore[assignment]
            drift = max(drift + step * (step * squares[j] - 2 * (pull - pulls[j])), 0.0)
            largest, longest = max(largest, abs(slope)), max(longest, abs(step))
            cost, wasted = cost + price + (step != 0), wasted + (0 if slope else min(price, _LINE * _LAYOUT_COST))
            if cost > most:
                return cost
        is_settled = longest <= rules.tolerance * largest or not largest
    return cost
