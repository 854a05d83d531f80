"""Logistic regression on many features, one split at a time."""

from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.learners.class_scores import store_classes
from calib_kernels.learners.linear.model_matrix import linear_scores
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.conjugate import FOUND, LOST, Progress, advance, lay_out
from calib_kernels.learners.logistic.loss import SINGLE_C, STIFFEST, Problem, is_stationary
from calib_kernels.splits.training_rows import origin_of, training_rows

_SLIGHT = 0.02  # see `Progress`
_MOST_STEPS = {np.float32: 150, np.float64: 1000}
_LARGEST_FACTORS = 100_000_000  # numbers
_LINE = 64  # bytes of cache, at which each row starts


def predict_wide(data: Datasets, splits: Splits, penalty: float, probabilities: bool, out: Floats) -> Flags:
    """Fill the zeroed `out` (trials, splits, test rows, width), and flag the splits whose optimum was not found."""
    failed = np.zeros(splits.n_test.shape, bool)
    room = _room(splits.pool + 3, data.X.shape[2], np.float32)
    for at in product(*map(range, failed.shape)):
        X, train = data.X[at[0]], training_rows(splits.held[at], int(splits.n_held[at]), splits.pool)
        codes, origin = data.y[at[0]].take(train).astype(np.intp), origin_of(X, train)
        classes = np.bincount(codes).nonzero()[0].astype(np.int32)
        coef = np.zeros((len(classes), room.shape[1]))
        if len(classes) > 1:
            labels = np.full((len(train) + 3) // 4 * 4, -1.0)
            labels[: len(train)] = classes.searchsorted(codes)
            failed[at] = not _fit(X, train, origin, labels, penalty, room, coef[int(len(classes) == 2) :])
        scores = linear_scores(X, splits.test[at][: splits.n_test[at]], origin, coef)
        store_classes(scores, classes, probabilities, out[at])
    return failed


def _room(n_rows: int, n_features: int, precision: type[np.floating]) -> Reals:
    """For a design matrix, whose rows are whole lines of cache."""
    size, width = np.dtype(precision).itemsize, (n_features // 16 + 1) * 16
    flat = np.empty(n_rows * width + _LINE, precision)
    return flat[-flat.ctypes.data % _LINE // size :][: n_rows * width].reshape(n_rows, width)


def _fit(X: Floats, train: Rows, origin: Floats, labels: Floats, penalty: float, room: Reals, coef: Floats) -> bool:
    """Fill `coef` and say whether it is the optimum.

    Single precision moves a logit by far less than the tolerance, unless the penalty is slight beside the features.
    Then, or if it fails, the fit is in double precision and with every row.
    """
    design = room[: len(labels)]
    squares = lay_out(X, train, origin, design)
    is_stiff = squares.sum() > STIFFEST * penalty * len(train) * len(origin)
    if not is_stiff and 1 / SINGLE_C < penalty < SINGLE_C:
        kept: Any = slice(None)
        if np.count_nonzero(squares) < 0.9 * len(squares) - 16:  # constant columns, such as the rim of an image
            narrower = _room(len(design), int(np.count_nonzero(squares)), np.float32)
            kept = np.argsort(np.r_[False, squares == 0], kind="stable")[: narrower.shape[1]]
            design = design.take(kept, axis=1, out=narrower, mode="clip")
        if (found := _minimise(design, labels, len(coef), penalty, _SLIGHT, is_stiff)) is not None:
            coef[:, kept] = found
            return True
    design = _room(len(labels), len(origin), np.float64)
    lay_out(X, train, origin, design)
    if (found := _minimise(design, labels, len(coef), penalty, 0.0, is_stiff)) is not None:
        coef[:] = found
    return found is not None


def _minimise(
    design: Reals, labels: Floats, n_logits: int, penalty: float, slight: float, is_stiff: bool
) -> Floats | None:
    """The optimal coefficients, if they are found. Factors of the Hessian are made only when the steps ask for them."""
    (n_rows, width), factors = design.shape, np.empty((0, 0, 0), design.dtype)
    zeros = np.zeros((n_logits, width)), np.zeros((n_logits, n_rows))
    at = Progress(*zeros, _MOST_STEPS[design.dtype.type], np.inf, slight)
    patience, renewed = 1.0 if n_logits * width**2 <= _LARGEST_FACTORS else np.inf, -1
    while True:
        at, verdict, residuals = advance(design, labels, penalty, at, factors, patience)
        were_fresh = at.steps_left == renewed - 1
        # In a flat direction a short step says little of what is left.
        if verdict == FOUND and (not is_stiff or is_stationary(Problem(design.T.copy(), labels, penalty), *at[:2])):
            return at.coef
        if verdict == LOST or (verdict == FOUND and were_fresh):
            return None
        if were_fresh:  # and yet of little help
            patience *= 2
        elif patience < np.inf:
            factors, renewed = _factors(design, residuals, penalty, at.slight), at.steps_left


@np.errstate(all="ignore")
def _factors(design: Reals, residuals: Floats, penalty: float, slight: float) -> Reals:
    """What `curvature.factor` gives, by LAPACK and from the rows with weight; empty if rounding prevents it."""
    width = design.shape[1]
    factors, diagonal = np.empty((len(residuals), width, width), design.dtype), np.diag_indices(width)
    for factor, misses in zip(factors, np.abs(residuals), strict=True):
        weights = misses * (1 - misses)
        rows = np.flatnonzero(weights >= slight * (weights @ weights) / weights.sum())
        roots = design.take(rows, axis=0)
        roots *= np.sqrt(weights[rows, None]).astype(design.dtype)
        np.matmul(roots.T, roots, out=factor)
        factor[diagonal] = factor[diagonal] * (1 + 200 * np.finfo(design.dtype).eps) + penalty * (diagonal[0] > 0)
        _, fault = get_lapack_funcs("potrf", dtype=design.dtype)(factor.T, overwrite_a=True, clean=False)
        if fault or not np.isfinite(factor[diagonal]).all():
            return factors[:0]
        factor[diagonal] = 1 / factor[diagonal]
    return factors
