"""Least squares by the normal equations, whose sums are the pool's less the held rows'."""

import math
from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.class_scores import store_classes
from calib_kernels.design import CHUNK, design, linear_scores
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.training_rows import KEPT_SHARE, first_rows, level_of, origin_of, training_rows

# The share of a column's sum of squares that the other columns leave unexplained. Below the first it is rounding, and
# the column is a combination of the others. Between the two the normal equations would lose too many digits.
DEPENDENT = 1e-13
_INDEPENDENT = 1e-8

_PANEL = 48  # columns at a time, so that most of a large upper triangle is never computed
NARROW = 32  # with more features than this and than training rows, the normal equations are too large


class _Sums(NamedTuple):
    """Sums over rows, of a design matrix Z and of targets: the response less `level`, or a 0/1 column per class."""

    gram: Floats  # Z'Z, sure to be filled only in its lower triangle
    cross: Floats  # (targets, columns of Z)
    squares: float  # of the response
    origin: Floats
    level: float


@kernel
def _add_products(total: Floats, left: Floats, right: Floats) -> None:
    """Add `left @ right.T` to the top left corner of `total`."""
    products = np.dot(left, right.T, np.empty((len(left), len(right))))
    for i in range(len(left)):
        for j in range(len(right)):
            total[i, j] += products[i, j]


@kernel
def _sums(X: Floats, y: Floats, n_classes: int, rows: Rows, origin: Floats, level: float) -> _Sums:
    width = len(origin) + 1
    gram, cross, squares = np.zeros((width, width)), np.zeros((max(n_classes, 1), width)), 0.0
    for first in range(0, len(rows), CHUNK):
        columns = design(X, rows[first : first + CHUNK], origin)
        targets = np.zeros((len(cross), columns.shape[1]))
        for position in range(columns.shape[1]):
            value = y[rows[first + position]]
            slot, target = (int(value), 1.0) if n_classes else (0, value - level)
            targets[slot, position] = target
            squares += 0.0 if n_classes else target * target
        _add_products(cross, targets, columns)
        for top in range(0, width, _PANEL):
            _add_products(gram[top:], columns[top : top + _PANEL], columns[: top + _PANEL])
    return _Sums(gram, cross, squares, origin, level)


@kernel
def _added(one: _Sums, other: _Sums) -> _Sums:
    """The sums over both sets of rows, in the matrices of `other`."""
    gram, cross = other.gram, other.cross
    for i in range(len(gram)):
        for j in range(i + 1):
            gram[i, j] += one.gram[i, j]
        for slot in range(len(cross)):
            cross[slot, i] += one.cross[slot, i]
    return _Sums(gram, cross, one.squares + other.squares, one.origin, one.level)


@kernel
def _subtract(total: _Sums, part: _Sums) -> bool:
    """Turn the matrices of `part` into `total` less `part`. False if too few digits survive."""
    gram, cross = part.gram, part.cross
    accurate = total.squares - part.squares >= KEPT_SHARE * total.squares
    for i in range(len(gram)):
        for j in range(i + 1):
            gram[i, j] = total.gram[i, j] - gram[i, j]
        for slot in range(len(cross)):
            cross[slot, i] = total.cross[slot, i] - cross[slot, i]
        if i and not gram[i, i] - gram[i, 0] * gram[i, 0] / gram[0, 0] >= KEPT_SHARE * total.gram[i, i]:
            accurate = False
    return accurate


@vector_kernel
def _factor(gram: Floats, scale: Floats, ridge: float) -> tuple[Floats, Rows, int]:
    """Cholesky's factor of the penalised `gram`, with the intercept first and then the least explained column.

    Row `i` of the factor belongs to column `order[i]`. The rank is 0 if it is in doubt. The diagonal of `scale`
    holds the sums of squares that the rounding errors in `gram` are relative to.
    """
    width = len(gram)
    lower, order, left = np.empty((width, width)), np.empty(width, np.int32), np.empty(width)
    for i in range(width):
        order[i], left[i] = i, gram[i, i] + (ridge if i else 0.0)
    for step in range(width):
        best, share = step, 0.0 if step else math.inf
        for i in range(step, width):
            size = scale[order[i], order[i]] + ridge
            if left[i] > share * size and size > 0:
                best, share = i, left[i] / size
        if share < _INDEPENDENT:
            return lower, order, step if share < DEPENDENT else 0
        order[step], order[best], left[step], left[best] = order[best], order[step], left[best], left[step]
        for k in range(step):
            lower[step, k], lower[best, k] = lower[best, k], lower[step, k]
        lower[step, step] = math.sqrt(left[step])
        for i in range(step + 1, width):
            value = gram[max(order[step], order[i]), min(order[step], order[i])]
            for k in range(step):
                value -= lower[i, k] * lower[step, k]
            lower[i, step] = value / lower[step, step]
            left[i] -= lower[i, step] * lower[i, step]
    return lower, order, width


@vector_kernel
def _back_substitute(lower: Floats, order: Rows, rank: int, values: Floats, out: Floats) -> None:
    """Solve each line with the transposed factor into the independent columns of `out`. Overwrites `values`."""
    for i in range(rank - 1, -1, -1):
        for line in range(len(values)):
            solved = out[line, order[i]] = values[line, i] / lower[i, i]
            for k in range(i):
                values[line, k] -= solved * lower[i, k]


@vector_kernel
def _project_out(vector: Floats, direction: Floats) -> None:
    """Move `vector` along `direction` to where its slopes, not counting the intercept, are shortest."""
    along = length = 0.0
    for i in range(1, len(vector)):
        along, length = along + vector[i] * direction[i], length + direction[i] * direction[i]
    for i in range(len(vector)):
        vector[i] -= along / length * direction[i]


@vector_kernel
def _solve(lower: Floats, order: Rows, rank: int, cross: Floats) -> Floats:
    """The coefficients (targets, columns); of all that fit equally well, those with the shortest slopes."""
    width = len(lower)
    coef, values = np.zeros(cross.shape), np.empty(cross.shape)
    for i in range(rank):
        for slot in range(len(cross)):  # the targets take turns, so that none waits for its own division
            value = cross[slot, order[i]]
            for k in range(i):
                value -= lower[i, k] * values[slot, k]
            values[slot, i] = value / lower[i, i]
    _back_substitute(lower, order, rank, values, coef)
    # Each dependent column gives a direction in which the coefficients can move without changing the fit.
    idle = np.zeros((width - rank, width))
    _back_substitute(lower, order, rank, lower[rank:], idle)
    for i in range(width - rank):
        idle[i, order[rank + i]] = -1.0
        for earlier in range(2 * i):  # twice, since one pass of Gram-Schmidt leaves rounding behind
            _project_out(idle[i], idle[earlier % i])
        for slot in range(len(coef)):
            _project_out(coef[slot], idle[i])
    return coef


@kernel
def predict_least_squares(data: Datasets, splits: Splits, ridge: float, raw: bool, out: Floats) -> Flags:
    """Fill `out` (trials, splits, test rows, width) with classes, or with each target's score if `raw`.

    Returns the splits (trials, splits) that are left unfilled: too wide or ill-conditioned for the normal equations.
    """
    test, n_test, held, n_held, pool = splits
    unsolved = np.ones(n_test.shape, np.bool_)
    classes = first_rows(data.n_classes)
    for trial in range(len(test)):
        X, y = data.X[trial], data.y[trial]
        # The first split sums its own rows. Its held rows complete the total, if a later split gains by that.
        rows, wanted = training_rows(held[trial, 0], n_held[trial, 0], pool), False
        first = _sums(X, y, data.n_classes, rows, origin_of(X, rows), level_of(y, rows))
        for split in range(1, test.shape[1]):
            wanted |= 2 * n_held[trial, split] < pool
        rows = held[trial, 0][: n_held[trial, 0] * wanted]
        total = _added(first, _sums(X, y, data.n_classes, rows, first.origin, first.level))
        for split in range(test.shape[1]):
            rows = held[trial, split][: n_held[trial, split]]
            if X.shape[1] > max(NARROW, pool - len(rows) - 1):
                continue
            sums, scale, summed = first, first.gram, split == 0
            if split and 2 * len(rows) < pool:
                sums, scale = _sums(X, y, data.n_classes, rows, total.origin, total.level), total.gram
                summed = _subtract(total, sums)
            if not summed:
                rows = training_rows(held[trial, split], n_held[trial, split], pool)
                sums = _sums(X, y, data.n_classes, rows, origin_of(X, rows), level_of(y, rows))
                scale = sums.gram
            lower, order, rank = _factor(sums.gram, scale, ridge)
            unsolved[trial, split] = rank == 0
            if rank == 0:
                continue
            coef = _solve(lower, order, rank, sums.cross)
            for slot in range(data.n_classes):
                # A class with no training row, or with all, has a flat score; rounding must not tell of held rows.
                if sums.cross[slot, 0] == 0 or sums.cross[slot, 0] == sums.gram[0, 0]:
                    for column in range(coef.shape[1]):
                        coef[slot, column] = 0.0 if column else sums.cross[slot, 0] / sums.gram[0, 0]
            rows = test[trial, split][: n_test[trial, split]]
            if not raw:
                # Ties between classes allow for rounding, so BLAS may score these.
                for start in range(0, len(rows), CHUNK):
                    columns = design(X, rows[start : start + CHUNK], sums.origin)
                    scores = np.dot(coef, columns, np.empty((len(coef), columns.shape[1])))
                    store_classes(scores, classes, raw, out[trial, split][start:])
                continue
            scores = linear_scores(X, rows, sums.origin, coef)
            for slot in range(len(scores)):
                for position in range(scores.shape[1]):
                    out[trial, split, position, slot] = scores[slot, position] + (0.0 if data.n_classes else sums.level)
    return unsolved


@vector_kernel
def _leverages(lower: Floats, order: Rows, columns: Floats) -> Floats:
    """Each row's squared length after forward substitution, done for all the rows at once."""
    solved, leverages = np.empty(columns.shape), np.zeros(columns.shape[1])
    for i in range(len(lower)):
        for row in range(columns.shape[1]):
            solved[i, row] = columns[order[i], row]
        for k in range(i):
            weight = lower[i, k]
            for row in range(columns.shape[1]):
                solved[i, row] -= weight * solved[k, row]
        inverse = 1 / lower[i, i]
        for row in range(columns.shape[1]):
            solved[i, row] *= inverse
            leverages[row] += solved[i, row] * solved[i, row]
    return leverages


@kernel
def predict_left_out(data: Datasets, splits: Splits, ridge: float, raw: bool, out: Floats) -> Flags:
    """As `predict_least_squares`, for splits that test the one row they hold, from a single fit to the pool.

    Leaving a row out divides its residual by 1 - its leverage. A row that dominates that fit is left unfilled.
    """
    unsolved, classes = np.ones(splits.n_test.shape, np.bool_), first_rows(data.n_classes)
    rows, scores = first_rows(splits.pool), np.empty((max(data.n_classes, 1), 1))
    for trial in range(len(unsolved)):
        X, y = data.X[trial], data.y[trial]
        sums = _sums(X, y, data.n_classes, rows, origin_of(X, rows), level_of(y, rows))
        lower, order, rank = _factor(sums.gram, sums.gram, ridge)
        if rank < len(lower):
            continue
        coef, columns = _solve(lower, order, rank, sums.cross), design(X, rows, sums.origin)
        fitted, leverages = np.dot(coef, columns, np.empty((len(coef), len(rows)))), _leverages(lower, order, columns)
        for split in range(splits.test.shape[1]):
            row = splits.test[trial, split, 0]
            response = 0.0 if data.n_classes else y[row] - sums.level
            if leverages[row] > 0.9 or response * response > 0.9 * sums.squares:
                continue
            for slot in range(len(coef)):
                target = 1.0 * (y[row] == slot) if data.n_classes else response
                score = target - (target - fitted[slot, row]) / (1 - leverages[row])
                scores[slot, 0] = out[trial, split, 0, slot * raw] = score + (0.0 if data.n_classes else sums.level)
            if not raw:
                store_classes(scores, classes, raw, out[trial, split])
            unsolved[trial, split] = False
    return unsolved
