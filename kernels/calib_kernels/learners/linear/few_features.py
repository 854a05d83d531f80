"""Least squares with a few features, for a response or two classes. A row, and a line of its sums, is one vector.

The entries of a row are 1, its features and its target. The sums are the products of all pairs of these.
"""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.class_scores import TIE
from calib_kernels.splits.training_rows import KEPT_SHARE, first_rows, level_of
from calib_kernels.vectors import LANES, load, splat, store

MOST_FEATURES = LANES - 2
MOST_ROWS = 2000  # with more, the padded rows cost more than the general kernel's steps for each split
_AT_ONCE = 32  # splits; their steps overlap in time, where one split's would wait for each other
_LEAST_DETERMINANT = 1e-4  # of the features' correlations; a smaller one needs the choice of pivots


@inline
def _tabulate(X: Floats, y: Floats, level: float, pool: Rows, table: Floats) -> None:
    target = uint64(X.shape[1] + 1)
    for column in range(uint64(X.shape[1])):
        origin = level_of(X[:, column], pool)
        for row in range(uint64(len(y))):
            table[row, column + uint64(1)] = X[row, column] - origin
    for row in range(uint64(len(y))):
        table[row, 0], table[row, target] = 1.0, y[row] - level


@inline
def _add_up(table: Floats, rows: Rows, count: int, n_lines: int, sums: Floats) -> None:
    """Over the first `count` rows, four lines at a time."""
    for a in range(uint64(0), uint64(n_lines), uint64(4)):
        b, c, d = a + uint64(1), a + uint64(2), a + uint64(3)
        at_a = at_b = at_c = at_d = splat(0.0, LANES)
        for position in range(uint64(count)):
            row = uint32(rows[position])
            entries = load(table, row, LANES)
            at_a, at_b = at_a + entries * table[row, a], at_b + entries * table[row, b]
            at_c, at_d = at_c + entries * table[row, c], at_d + entries * table[row, d]
        store(sums, a, at_a)
        store(sums, b, at_b)
        store(sums, c, at_c)
        store(sums, d, at_d)


@inline
def _subtract_from(total: Floats, sums: Floats, n_lines: int, ridge: float, spreads: Floats) -> bool:
    """Turn the held rows' `sums` into the training rows'. False if too few digits of a column's spread survive."""
    count, accurate = total[0, 0] - sums[0, 0], True
    for i in range(uint64(n_lines)):
        plain, squares = total[i, 0] - sums[i, 0], total[i, i] - sums[i, i]
        spreads[i] = squares - plain * plain / count
        accurate &= (spreads[i] > KEPT_SHARE * total[i, i]) | (i == 0)
        store(sums, i, load(total, i, LANES) - load(sums, i, LANES))
    for i in range(uint64(1), uint64(n_lines - 1 if ridge else 0)):
        sums[i, i] += ridge
        spreads[i] += ridge
    return accurate


@inline
def _eliminate(sums: Floats, spreads: Floats, width: int, determinants: Floats) -> None:
    """Gauss-Jordan on each split's `sums`, which leaves the coefficients in the target's column."""
    for step in range(uint64(width)):
        for split in range(uint64(len(sums))):
            pivot = sums[split, step, step]
            determinants[split] = determinants[split] * max(pivot, 0.0) / spreads[split, step] if step else 1.0
            line = load(sums, (split, step), LANES) * (1 / pivot)
            for i in range(uint64(width)):
                store(sums, (split, i), load(sums, (split, i), LANES) - line * sums[split, i, step])
            store(sums, (split, step), line)


@inline
def _predict(
    table: Floats, rows: Rows, count: int, sums: Floats, width: int, level: float, cut: bool, out: Floats
) -> None:
    """With `cut` the classes, else the responses."""
    target = uint64(width)
    for position in range(uint64(count)):
        row, score = uint32(rows[position]), sums[0, target]
        for i in range(uint64(1), target):
            score += sums[i, target] * table[row, i]
        out[position] = 2 * score - 1 > TIE if cut else score + level


@kernel
def predict_few_features(data: Datasets, splits: Splits, ridge: float, raw: bool, out: Floats, unsolved: Flags) -> None:
    """As `predict_least_squares`, but `raw` must mean a response. Leaves nearly collinear or flat columns."""
    test, n_test, held, n_held, pool = splits
    width, everything = data.X.shape[2] + 1, first_rows(pool)
    table, total = np.zeros((data.y.shape[1], LANES)), np.empty((LANES, LANES))
    sums, spreads = np.empty((_AT_ONCE, LANES, LANES)), np.empty((_AT_ONCE, LANES))
    accurate, determinants = np.empty(_AT_ONCE, np.bool_), np.empty(_AT_ONCE)
    for trial in range(len(test)):
        level = level_of(data.y[trial], everything) if raw else 0.0
        _tabulate(data.X[trial], data.y[trial], level, everything, table)
        _add_up(table, everything, pool, width + 1, total)
        for first in range(0, test.shape[1], _AT_ONCE):
            count = min(_AT_ONCE, test.shape[1] - first)
            for slot in range(count):
                _add_up(table, held[trial, first + slot], n_held[trial, first + slot], width + 1, sums[slot])
                accurate[slot] = _subtract_from(total, sums[slot], width + 1, ridge, spreads[slot])
            _eliminate(sums[:count], spreads, width, determinants)
            for slot in range(count):
                split = first + slot
                if unsolved[trial, split] and accurate[slot] and determinants[slot] > _LEAST_DETERMINANT:
                    rows, answers = test[trial, split], out[trial, split, :, 0]
                    _predict(table, rows, n_test[trial, split], sums[slot], width, level, not raw, answers)
                    unsolved[trial, split] = False
