"""The training mean and the training class shares, as the pool's totals less the held rows'."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Splits
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.splits.training_rows import training_rows


@vector_kernel
def training_means(y: Floats, splits: Splits) -> Floats:
    """Each split's training mean of `y` (trials, rows); shape (trials, splits).

    Subtracting is accurate as long as some training value is not tiny beside the pool's typical one.
    """
    _, _, held, n_held, pool = splits
    means = np.empty(n_held.shape)
    for trial in range(len(y)):
        total, size, n_sizeable = 0.0, 0.0, 0
        for row in range(pool):
            total += y[trial, row]
            size += abs(y[trial, row])
        for row in range(pool):
            n_sizeable += abs(y[trial, row]) >= 0.01 * size / pool
        for split in range(held.shape[1]):
            count, part = n_held[trial, split], 0.0
            if count < n_sizeable:
                for position in range(count):
                    part += y[trial, uint32(held[trial, split, uint64(position)])]
                part = total - part
            else:
                for row in training_rows(held[trial, split], count, pool):
                    part += y[trial, row]
            means[trial, split] = part / (pool - count)
    return means


@kernel
def class_shares(y: Floats, splits: Splits, n_classes: int, probabilities: bool) -> Floats:
    """Each class's share of the training rows, as (trials, splits, classes); or in a width of 1 the commonest."""
    answers = np.empty((len(y), splits.held.shape[1], n_classes if probabilities else 1))
    codes, totals, left = np.empty(splits.pool, uint32), np.empty(n_classes, np.int32), np.empty(n_classes, np.int32)
    for trial in range(len(y)):
        for code in range(n_classes):
            totals[code] = 0
        for row in range(splits.pool):
            codes[row] = np.int32(y[trial, row])
        for row in range(splits.pool):
            totals[codes[row]] += 1
        for split in range(answers.shape[1]):
            for code in range(n_classes):
                left[code] = totals[code]
            count = uint64(splits.n_held[trial, split])
            if n_classes == 2:  # a sum stays in a register
                ones = np.int64(0)
                for position in range(count):
                    ones += np.int64(codes[uint32(splits.held[trial, split, position])])
                left[0], left[1] = left[0] - (np.int64(count) - ones), left[1] - ones
            else:
                for position in range(count):
                    left[codes[uint32(splits.held[trial, split, position])]] -= 1
            n_train, best = float(splits.pool - np.int64(count)), np.int64(0)
            if probabilities:
                for code in range(n_classes):
                    answers[trial, split, code] = left[code] / n_train
            else:
                for code in range(n_classes):  # the count above and the class below, so that one maximum finds both
                    best = max(best, (np.int64(left[code]) << 32) - code)
                answers[trial, split, 0] = -best & 0xFFFFFFFF
    return answers
