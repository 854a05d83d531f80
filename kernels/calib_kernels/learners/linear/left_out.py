"""Leave-one-out for least squares, from a single fit to the pool."""

import numpy as np

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.class_scores import store_classes
from calib_kernels.learners.linear.cholesky import blank_factor, decompose, forward
from calib_kernels.learners.linear.model_matrix import CHUNK, design
from calib_kernels.learners.linear.normal_equations import add_rows, blank_sums, solve
from calib_kernels.splits.training_rows import first_rows, level_of, origin_of

_DOMINANT = 0.9  # a share of the pool's fit that is too large to be taken out accurately


@inline
def _holds_one_row(splits: Splits, trial: int, split: int) -> bool:
    """Whether the split tests one row of the pool, and holds nothing else."""
    is_alone = splits.n_test[trial, split] == 1 and splits.n_held[trial, split] == 1
    return is_alone and splits.test[trial, split, 0] < splits.pool


@kernel
def _leverages(lower: Floats, order: Rows, columns: Floats) -> Floats:
    solved, leverages = np.empty(columns.shape), np.zeros(columns.shape[1])
    for i in range(len(order)):
        for row in range(len(leverages)):
            solved[i, row] = columns[order[i], row]
    forward(lower, len(order), solved)
    for i in range(len(order)):
        for row in range(len(leverages)):
            leverages[row] += solved[i, row] * solved[i, row]
    return leverages


@kernel
def predict_left_out(data: Datasets, splits: Splits, ridge: float, raw: bool, out: Floats, unsolved: Flags) -> None:
    """As `predict_least_squares`. Leaving out a row divides its residual by 1 - its leverage."""
    n_classes, width, n_splits = data.n_classes, data.X.shape[2] + 1, splits.test.shape[1]
    classes, rows, factor = first_rows(n_classes), first_rows(splits.pool), blank_factor(width)
    coef, values = np.empty((max(n_classes, 1), width)), np.empty((width, max(n_classes, 1)))
    lines, fitted, best = np.empty((width, CHUNK)), np.empty((len(coef), len(rows))), np.empty((len(rows), 1))
    targets, growth = np.empty(len(rows)), np.empty(len(rows))
    for trial in range(len(unsolved)):
        X, y, sums = data.X[trial], data.y[trial], blank_sums(width, n_classes)
        if not _holds_one_row(splits, trial, np.int64(0)):
            continue
        origin, level = origin_of(X, rows), 0.0 if n_classes else level_of(y, rows)
        add_rows(sums, X, y, n_classes, rows, origin, level, lines)
        if decompose(sums, sums, ridge, np.int64(1), factor) < width:
            continue
        solve(sums, factor, width, values, coef)
        columns = design(X, rows, origin)
        leverages = _leverages(factor.lower, factor.order, columns)
        for row in range(len(rows)):
            targets[row], growth[row] = y[row] - level, 1.0
        for split in range(n_splits):
            if _holds_one_row(splits, trial, split):
                row = splits.test[trial, split, 0]
                is_far = not n_classes and targets[row] ** 2 > _DOMINANT * sums[-1, -1]
                if leverages[row] <= _DOMINANT and not is_far:
                    growth[row], unsolved[trial, split] = 1 / (1 - leverages[row]), False
        np.dot(coef, columns, fitted)
        for slot in range(len(coef)):
            for row in range(len(rows)):
                target = (1.0 if targets[row] == slot else 0.0) if n_classes else targets[row]
                fitted[slot, row] = level + (target - (target - fitted[slot, row]) * growth[row])
        if not raw:
            store_classes(fitted, classes, raw, best)
        for split in range(n_splits):
            if not unsolved[trial, split]:
                row = splits.test[trial, split, 0]
                out[trial, split, 0, 0] = fitted[0, row] if raw else best[row, 0]
