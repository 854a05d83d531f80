"""Gaussian naive Bayes, whose sums per class are the pool's less the held rows'."""

import math

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel, vector_inline
from calib_kernels.learners.class_scores import present_classes, store_classes
from calib_kernels.splits.training_rows import first_rows, training_rows

Normals = tuple[Floats, Floats, Floats]  # means, inverse variances, and logs of the prior times the density's constant

_SMOOTHING = 1e-9  # scikit-learn's `var_smoothing`
_KEPT_SHARE = 1e-5  # of a class's sum of squares in the pool, for the difference to have ten digits
_CHUNK = 72  # test rows; with a power of two, a row's entries would crowd into a few sets of the cache


@inline
def _accumulate(X: Floats, y: Floats, rows: Rows, sign: float, counts: Floats, moments: Floats) -> None:
    """Add or subtract rows. `moments` (3, classes, features) holds an origin, and sums and squares measured from it.

    A class that is empty starts again from its first row.
    """
    for position in range(len(rows)):
        row = uint32(rows[position])
        code = uint32(y[row])
        if counts[code] == 0:
            for column in range(X.shape[1]):
                moments[0, code, column], moments[1, code, column], moments[2, code, column] = X[row, column], 0.0, 0.0
        counts[code] += sign
        for column in range(X.shape[1]):
            offset = X[row, column] - moments[0, code, column]
            moments[1, code, column] += sign * offset
            moments[2, code, column] += sign * offset * offset


@inline
def _copy(source: Floats, target: Floats) -> None:
    for place in range(uint64(len(source))):
        target[place] = source[place]


@inline
def _flag_inaccurate(total: Floats, counts: Floats, moments: Floats, stale: Flags) -> bool:
    """Flag and empty those classes in which subtraction left too few digits. Says whether there are any."""
    any_stale = False
    for code in range(len(counts)):
        faults = 0
        for column in range(moments.shape[2] if counts[code] else 0):
            spread = moments[2, code, column] - moments[1, code, column] * moments[1, code, column] / counts[code]
            faults += not spread >= _KEPT_SHARE * total[2, code, column]
        stale[code] = faults > 0
        if faults:
            counts[code], any_stale = 0.0, True
    return any_stale


@kernel
def _recount(X: Floats, y: Floats, rows: Rows, stale: Flags, counts: Floats, moments: Floats) -> None:
    """Sum those of the `rows` whose class is `stale`, and spoil `rows`."""
    count = 0
    for row in rows:
        rows[count] = row
        count += stale[uint32(y[row])]
    _accumulate(X, y, rows[:count], np.float64(1), counts, moments)


@inline
def _normals(counts: Floats, moments: Floats, classes: Rows, normals: Normals, sums: Floats, squares: Floats) -> None:
    """Fill `normals` for each present class. `sums` and `squares` are room for a number for each feature."""
    (means, precisions, constants), n_features, n_train = normals, moments.shape[2], 0.0
    for column in range(n_features):
        sums[column] = squares[column] = 0.0
    for slot, code in enumerate(classes):
        count = counts[code]
        n_train += count
        for column in range(n_features):
            shift = moments[1, code, column] / count
            means[slot, column] = moments[0, code, column] + shift
            precisions[slot, column] = moments[2, code, column] / count - shift * shift
        for column in range(n_features):
            between = means[slot, column] - means[0, column]
            sums[column] += count * between
            squares[column] += count * (precisions[slot, column] + between * between)
    widest = 0.0
    for column in range(n_features):
        widest = max(widest, (squares[column] - sums[column] * sums[column] / n_train) / n_train)
    for slot, code in enumerate(classes):
        constants[slot] = math.log(counts[code])
        for column in range(n_features):
            # Features that are all constant say nothing, and leave the priors to decide.
            precisions[slot, column] = 1 / (precisions[slot, column] + _SMOOTHING * widest) if widest else 0.0
        for first in range(0, n_features if widest else 0, 16):
            product = 1.0  # of 16 factors below 1e9, for one logarithm
            for column in range(first, min(first + 16, n_features)):
                product *= precisions[slot, column] * widest
            constants[slot] += 0.5 * math.log(product)


@vector_inline
def _log_densities(X: Floats, rows: Rows, normals: Normals, columns: Floats, scores: Floats) -> None:
    """Fill `scores` (classes, rows). The rows are transposed into `columns`, so that the inner loop runs along them."""
    means, precisions, constants = normals
    for position in range(len(rows)):
        for column in range(X.shape[1]):
            columns[column, position] = X[uint32(rows[position]), column]
    for slot in range(len(scores)):
        for position in range(len(rows)):
            scores[slot, position] = constants[slot]
        for column in range(X.shape[1]):
            mean, weight = means[slot, column], 0.5 * precisions[slot, column]
            for position in range(len(rows)):
                offset = columns[column, position] - mean
                scores[slot, position] -= weight * offset * offset


@kernel
def predict_naive_bayes(data: Datasets, splits: Splits, probabilities: bool, out: Floats) -> None:
    """Fill the zeroed `out` (trials, splits, test rows, width) with classes or probabilities."""
    test, n_test, held, n_held, pool = splits
    n_classes, n_features, most = data.n_classes, data.X.shape[2], min(_CHUNK, test.shape[2])
    everything, stale = first_rows(pool), np.empty(n_classes, np.bool_)
    # With few features, making these anew would take longer than the fit.
    total_counts, counts = np.empty(n_classes), np.empty(n_classes)
    total, moments = np.zeros((3, n_classes, n_features)), np.zeros((3, n_classes, n_features))
    flat_total, flat_moments = total.reshape(-1), moments.reshape(-1)
    normals = np.empty((n_classes, n_features)), np.empty((n_classes, n_features)), np.empty(n_classes)
    sums, squares = np.empty(n_features), np.empty(n_features)
    columns, scores = np.empty((n_features, most)), np.empty(n_classes * most)
    for trial in range(len(test)):
        X, y, has_total = data.X[trial], data.y[trial], False
        for split in range(test.shape[1]):
            rows = held[trial, split][: n_held[trial, split]]
            if 2 * len(rows) >= pool:
                counts[:] = 0.0
                _accumulate(X, y, training_rows(rows, n_held[trial, split], pool), np.float64(1), counts, moments)
            else:
                if not has_total:
                    total_counts[:], has_total = 0.0, True
                    _accumulate(X, y, everything, np.float64(1), total_counts, total)
                _copy(total_counts, counts)
                _copy(flat_total, flat_moments)
                _accumulate(X, y, rows, np.float64(-1), counts, moments)
                if _flag_inaccurate(total, counts, moments, stale):
                    _recount(X, y, training_rows(rows, n_held[trial, split], pool), stale, counts, moments)
            classes = present_classes(counts)
            _normals(counts, moments, classes, normals, sums, squares)
            for first in range(0, n_test[trial, split], _CHUNK):
                rows = test[trial, split][first : min(first + _CHUNK, n_test[trial, split])]
                own = scores[: len(classes) * len(rows)].reshape(len(classes), len(rows))
                _log_densities(X, rows, normals, columns, own)
                store_classes(own, classes, probabilities, out[trial, split][first:])
