"""The lasso and the elastic net on every split of a batch.

Both kernels fill `out` (trials, splits, test rows, width) with classes, or with each target's score if `raw`. Their
`rules` hold the penalties for one row. Every fit starts from 0: where several slopes fit equally well, a start from
another split's would let the test rows choose.
"""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.linear.coordinate_descent import Descent, centred_columns, descend_on_rows, descend_on_sums
from calib_kernels.learners.linear.least_squares import store_predictions
from calib_kernels.learners.linear.model_matrix import CHUNK
from calib_kernels.learners.linear.normal_equations import add_rows, blank_sums, subtract_from
from calib_kernels.splits.training_rows import first_rows, level_of, origin_of, training_rows


@inline
def _for_rows(rules: Descent, n_rows: int) -> Descent:
    return Descent(rules.l1 * n_rows, rules.l2 * n_rows, rules.max_sweeps, rules.tolerance)


@inline
def _finish(coef: Floats, slot: int, mean: float, centres: Floats, n_classes: int) -> None:
    """Add the intercept to a target's slopes. The first of two classes needs no fit: it mirrors the second."""
    for j in range(len(centres)):
        mean -= coef[slot, j + 1] * centres[j]
    coef[slot, 0] = mean
    for column in range(coef.shape[1] if n_classes == 2 else 0):
        coef[0, column] = (column == 0) - coef[1, column]


@kernel
def predict_from_sums(data: Datasets, splits: Splits, rules: Descent, raw: bool, out: Floats, unsolved: Flags) -> None:
    """Fit the `unsolved` splits (trials, splits). After the first, their sums are the pool's less the held rows'."""
    test, n_test, held, n_held, pool = splits
    n_classes, width = data.n_classes, data.X.shape[2] + 1
    classes, lines = first_rows(n_classes), np.empty((width, min(pool, CHUNK)))
    coef, total = np.empty((max(n_classes, 1), width)), blank_sums(width, n_classes)
    for trial in range(len(test)):
        X, y = data.X[trial], data.y[trial]
        has_total, total_origin, total_level = False, X[0], 0.0
        for split in range(test.shape[1]):
            if not unsolved[trial, split]:
                continue
            count, origin, level, is_summed = n_held[trial, split], total_origin, total_level, False
            if has_total and 2 * count < pool:
                sums = blank_sums(width, n_classes)
                add_rows(sums, X, y, n_classes, held[trial, split][:count], origin, level, lines)
                is_summed = subtract_from(total, sums, width, n_classes)
            if not is_summed:
                rows = training_rows(held[trial, split], count, pool)
                origin, level, sums = origin_of(X, rows), level_of(y, rows), blank_sums(width, n_classes)
                add_rows(sums, X, y, n_classes, rows, origin, level, lines)
            if not has_total and 2 * count < pool and split + 1 < test.shape[1]:
                has_total, total_origin, total_level, total = True, origin, level, sums.copy()
                add_rows(total, X, y, n_classes, held[trial, split][:count], origin, level, lines)
            _fit_sums(sums, n_classes, _for_rows(rules, pool - count), coef)
            rows = test[trial, split][: n_test[trial, split]]
            store_predictions(X, rows, origin, level, coef, classes, raw, out[trial, split])


@kernel
def _fit_sums(sums: Floats, n_classes: int, rules: Descent, coef: Floats) -> None:
    """Fill `coef` (targets, columns) from the sums of the normal equations."""
    width, one = coef.shape[1], uint64(1)
    gram, centres, moments = np.empty((width - 1, width - 1)), np.empty(width - 1), np.empty(width - 1)
    for i in range(uint64(width - 1)):
        centres[i] = sums[i + one, 0] / sums[0, 0]
        for j in range(i + one):
            gram[i, j] = gram[j, i] = sums[i + one, j + one] - sums[i + one, 0] * centres[j]
    for slot in range(int(n_classes == 2), len(coef)):
        line = sums[width + slot]
        mean = line[0] / sums[0, 0]
        spread = line[width] - mean * line[0]
        for j in range(width - 1):
            moments[j] = line[j + 1] - line[0] * centres[j] if spread > 0 else 0.0  # rounding must not move a flat one
        descend_on_sums(gram, moments, max(spread, 0.0), rules, coef[slot][1:])
        _finish(coef, slot, mean, centres, n_classes)


@kernel
def predict_from_rows(
    data: Datasets, splits: Splits, rules: Descent, raw: bool, rival: float, room: Floats, out: Floats, unsolved: Flags
) -> None:
    """Fit the splits in turn, and clear them in `unsolved`. The flat `room` can hold a pool.

    What a fit costs shows only as it runs. The sums cost `rival` reads of a column for the pool, and then the held
    rows' share of that for each split. Once a trial has cost half of `rival` more than those shares, its later splits
    are left to the sums; at the whole of `rival` more, so is the split in hand.
    """
    n_classes, n_features = data.n_classes, data.X.shape[2]
    classes, coef = first_rows(n_classes), np.empty((max(n_classes, 1), n_features + 1))
    for trial in range(len(out)):
        X, y, credit = data.X[trial], data.y[trial], rival / 2
        for split in range(out.shape[1]):
            rows = training_rows(splits.held[trial, split], splits.n_held[trial, split], splits.pool)
            origin, level, targets = origin_of(X, rows), level_of(y, rows), np.empty(len(rows))
            columns, moments = centred_columns(X, y, rows, origin, level, n_classes, room)
            credit += rival * min(splits.n_held[trial, split] / splits.pool, 0.5) - n_features
            for slot in range(int(n_classes == 2), len(coef)):
                mean = _fill_targets(y, rows, n_classes, slot, level, targets)
                share = (credit + rival / 2) / (len(coef) - slot)  # the classes to come will cost about as much
                cost = descend_on_rows(
                    columns, moments[slot], targets, _for_rows(rules, len(rows)), share, coef[slot][1:]
                )
                if cost > share:
                    break
                _finish(coef, slot, mean, columns.centres, n_classes)
                credit -= cost
            else:
                rows = splits.test[trial, split][: splits.n_test[trial, split]]
                store_predictions(X, rows, origin, level, coef, classes, raw, out[trial, split])
                unsolved[trial, split] = False
            if unsolved[trial, split] or credit < 0:
                break


@inline
def _fill_targets(y: Floats, rows: Rows, n_classes: int, code: int, level: float, targets: Floats) -> float:
    """The response less `level`, or one class's 0/1 column, centred. Returns its mean."""
    total = 0.0
    for place in range(len(rows)):
        label = y[uint32(rows[place])]
        targets[place] = (label == code) if n_classes else label - level
        total += targets[place]
    for place in range(len(rows)):
        targets[place] -= total / len(rows)
    return total / len(rows)
