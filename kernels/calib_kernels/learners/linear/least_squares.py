"""Least squares by the normal equations, whose sums are the pool's less the held rows'.

This kernel and those for left-out rows and wide data fill `out` (trials, splits, test rows, width) with classes, or
with each target's score if `raw`. Each takes the splits that are still `unsolved` (trials, splits), and clears those
that it could solve accurately.
"""

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.class_scores import store_classes
from calib_kernels.learners.linear.cholesky import IN_DOUBT, blank_factor, decompose
from calib_kernels.learners.linear.model_matrix import CHUNK, design, linear_scores
from calib_kernels.learners.linear.normal_equations import add_rows, blank_sums, solve, subtract_from
from calib_kernels.splits.training_rows import first_rows, level_of, origin_of, training_rows

NARROW = 32  # with more features than this and than training rows, the normal equations are too large
_FEW_TARGETS = 4
_FEW_FEATURES = 8


@inline
def is_wide(n_features: int, n_train: int) -> bool:
    return n_features > max(NARROW, n_train - 1)


@kernel
def _scores_by_column(X: Floats, rows: Rows, origin: Floats, coef: Floats) -> Floats:
    """`linear_scores` for rows too short to vectorise. It too scores equal rows equally."""
    scores, values = np.empty((len(coef), len(rows))), np.empty(len(rows))
    for slot in range(len(coef)):
        intercept = coef[slot, 0]
        for position in range(len(rows)):
            scores[slot, position] = intercept
    for column in range(len(origin)):
        centre = origin[column]
        for position in range(len(rows)):
            values[position] = X[uint32(rows[position]), column] - centre
        for slot in range(len(coef)):
            slope = coef[slot, column + 1]
            for position in range(len(rows)):
                scores[slot, position] += slope * values[position]
    return scores


@kernel
def store_predictions(
    X: Floats, rows: Rows, origin: Floats, level: float, coef: Floats, classes: Rows, raw: bool, out: Floats
) -> None:
    """Fill one split's `out` (test rows, width). `level` is added to a response."""
    if not raw and len(coef) > _FEW_TARGETS:
        # Ties between classes allow for rounding, so BLAS may score these.
        for start in range(0, len(rows), CHUNK):
            columns = design(X, rows[start : start + CHUNK], origin)
            store_classes(np.dot(coef, columns, np.empty((len(coef), columns.shape[1]))), classes, raw, out[start:])
        return
    scores = (
        _scores_by_column(X, rows, origin, coef)
        if len(origin) <= _FEW_FEATURES
        else linear_scores(X, rows, origin, coef)
    )
    if not raw:
        store_classes(scores, classes, raw, out)
        return
    for slot in range(len(scores)):
        for position in range(len(rows)):
            out[position, slot] = scores[slot, position] + (0.0 if len(classes) else level)


@inline
def _clear(sums: Floats) -> None:
    for i in range(len(sums)):
        for j in range(sums.shape[1]):
            sums[i, j] = 0.0


@kernel
def predict_least_squares(
    data: Datasets, splits: Splits, ridge: float, raw: bool, out: Floats, unsolved: Flags
) -> None:
    """Leaves the splits that are wide or ill-conditioned."""
    test, n_test, held, n_held, pool = splits
    n_classes, width = data.n_classes, data.X.shape[2] + 1
    classes, factor = first_rows(n_classes), blank_factor(width)
    lines = np.empty((width + (max(n_classes, 1) if n_classes <= _FEW_TARGETS else 0), min(pool, CHUNK)))
    total = sums = blank_sums(width, n_classes)
    coef, values = np.empty((max(n_classes, 1), width)), np.empty((width, max(n_classes, 1)))
    for trial in range(len(test)):
        X, y = data.X[trial], data.y[trial]
        # The first split to be solved sums its own rows. Its held rows complete the total, if a later one gains by it.
        first, is_complete, first_origin, first_level = -1, False, X[0], 0.0
        for split in range(test.shape[1]):
            count = n_held[trial, split]
            if not unsolved[trial, split] or is_wide(width - 1, pool - count):
                continue
            origin, level, is_summed = first_origin, first_level, False
            if first >= 0 and 2 * count < pool:
                if not is_complete:
                    add_rows(total, X, y, n_classes, held[trial, first][: n_held[trial, first]], origin, level, lines)
                    is_complete = True
                _clear(sums)
                add_rows(sums, X, y, n_classes, held[trial, split][:count], origin, level, lines)
                is_summed = subtract_from(total, sums, width, n_classes)
            if not is_summed:
                rows = training_rows(held[trial, split], count, pool)
                origin, level = origin_of(X, rows), level_of(y, rows)
                _clear(sums)
                add_rows(sums, X, y, n_classes, rows, origin, level, lines)
            if first < 0:
                first, first_origin, first_level, total = split, origin, level, sums.copy()
            rank = decompose(sums, total if is_summed else sums, ridge, np.int64(1), factor)
            if rank == IN_DOUBT:
                continue
            solve(sums, factor, rank, values, coef)
            for slot in range(n_classes):
                # A class with no training row, or with all, has a flat score; rounding must not tell of held rows.
                share = sums[width + slot, 0] / sums[0, 0]
                for column in range(width if share == 0 or share == 1 else 0):
                    coef[slot, column] = 0.0 if column else share
            rows = test[trial, split][: n_test[trial, split]]
            store_predictions(X, rows, origin, level, coef, classes, raw, out[trial, split])
            unsolved[trial, split] = False
