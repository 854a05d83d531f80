"""Logistic regression on each split, started where it is safe from the fit to the whole pool and from its Hessian."""

import math

import numpy as np

from calib_kernels.arrays import Datasets, Flags, Floats, Rows, Splits
from calib_kernels.jit import kernel, vector_kernel
from calib_kernels.learners.class_scores import TIE, present_classes, store_classes
from calib_kernels.learners.linear.model_matrix import design_in, linear_scores
from calib_kernels.learners.linear.products import Reals
from calib_kernels.learners.logistic.curvature import curvature, factor
from calib_kernels.learners.logistic.loss import (
    FINE,
    SINGLE_C,
    STIFFEST,
    Problem,
    is_stationary,
    logits_of,
    residuals_at,
    rounded,
)
from calib_kernels.learners.logistic.solver import minimise
from calib_kernels.learners.logistic.start import discriminant
from calib_kernels.splits.training_rows import first_rows, origin_of, training_rows

# Tolerances on the last step's move of the logits.
_ROUGH = 0.1  # for a starting point
_EXACT = TIE / 10  # for a held row whose class is still in doubt

_KEPT_PIVOT = 1e-7  # below this share, a Hessian that is got by subtraction is not trusted
_WIDEST_LOGITS = 40  # a wider range of them, too, tells of flat directions
_STIFFEST_SINGLE = 1e3
_FEW_HELD = 0.1  # of the pool; with more, its fit is no better a start for many classes than the discriminant


@kernel
def _problem_of(
    X: Floats, y: Floats, train: Rows, others: Rows, n_classes: int, penalty: float, room: Floats
) -> tuple[Problem, Floats, Floats]:
    """The problem on the rows of `train` and then the `others`, with its origin and its class counts."""
    counts, slots, origin, n_present = np.zeros(n_classes), np.empty(n_classes), origin_of(X, train), 0
    for row in train:
        counts[int(y[row])] += 1
    for code in range(n_classes):
        slots[code] = n_present
        n_present += counts[code] > 0
    rows, labels = np.empty(len(train) + len(others), np.int32), np.empty(len(train))
    for position, row in enumerate(train):
        rows[position], labels[position] = row, slots[int(y[row])]
    for position, row in enumerate(others):
        rows[len(train) + position] = row
    return Problem(design_in(room, X, rows, origin), labels, penalty), origin, counts


@kernel
def _range(values: Floats) -> float:
    low = high = values[0, 0]
    for value in values.flat:
        low, high = min(low, value), max(high, value)
    return high - low


@vector_kernel
def _stiffness(problem: Problem) -> float:
    """The mean square of the features, times C."""
    squares, values = 0.0, problem.columns.flat
    for i in range(problem.columns.size):
        squares += values[i] * values[i]  # type: ignore[assignment]
    return squares / (problem.penalty * problem.columns.size)


@kernel
def _fit_many(
    problem: Problem, n_logits: int, tolerance: float, watched: Rows, like: Reals
) -> tuple[Floats, Floats, bool]:
    """`_fit` for more than two classes.

    If `like` is in single precision, that takes the first steps, in half the time. It takes the last too only if the
    `watched` rows' classes are beyond doubt while the steps are still far longer than its errors.
    """
    coef, factors, stiffness = discriminant(problem, n_logits), np.empty((0, 0, 0)), _stiffness(problem)
    logits = logits_of(coef, problem.columns)
    if not _range(logits) < _WIDEST_LOGITS:
        coef, logits = np.zeros(coef.shape), np.zeros(logits.shape)
    if like.itemsize == 4 and stiffness < _STIFFEST_SINGLE and 1 / SINGLE_C < problem.penalty < SINGLE_C:
        single = Problem(rounded(problem.columns, like), rounded(problem.labels, like), problem.penalty)
        rough = minimise(single, coef, rounded(logits, like), factors, max(tolerance, FINE), watched)
        if FINE <= rough.size < math.inf:
            return rough.coef, rounded(rough.logits, logits), True
        if rough.size < FINE:
            coef, logits, factors = rough.coef, logits_of(rough.coef, problem.columns), rough.factors
    coef, logits, _, size = minimise(problem, coef, logits, factors, tolerance, watched)
    # An outlier can tie the slopes of some classes together. Their own blocks then allow them no joint step.
    return coef, logits, size < math.inf and (stiffness <= STIFFEST or is_stationary(problem, coef, logits))


@kernel
def _fit(problem: Problem, n_present: int, tolerance: float, many: Reals | None) -> tuple[Floats, Floats, bool]:
    """The coefficients and logits from the training rows alone, watching the rows that follow; and whether found."""
    width, n_rows = problem.columns.shape
    watched = first_rows(n_rows)[len(problem.labels) :]
    if many is not None and n_present > 2:
        return _fit_many(problem, n_present, tolerance, watched, many)
    coef, logits, size = np.zeros((1, width)), np.zeros((1, n_rows)), 0.0
    if n_present == 2:
        coef, logits, _, size = minimise(problem, coef, logits, np.empty((0, 0, 0)), tolerance, watched)
    return coef, logits, size < math.inf


@kernel
def _without(pool_labels: Floats, pool_counts: Floats, y: Floats, held: Rows) -> tuple[Floats, bool]:
    """The labels once `held` rows no longer train, and whether every class still does."""
    labels, lost, all_left = np.empty(len(pool_labels)), np.zeros(len(pool_counts)), True
    for row in range(len(labels)):
        labels[row] = pool_labels[row]
    for row in held:
        labels[row], code = -1.0, int(y[row])
        lost[code] += 1
        all_left &= lost[code] < pool_counts[code]
    return labels, all_left


@kernel
def _per_class(values: Floats, picks: Rows) -> Floats:
    """`values[:, picks]`, below a row of zeros if it has only the one logit of two classes."""
    first = int(len(values) == 1)
    picked = np.zeros((first + len(values), len(picks)))
    for logit in range(len(values)):
        for position in range(len(picks)):
            picked[first + logit, position] = values[logit, picks[position]]
    return picked


@kernel
def predict_logistic(
    data: Datasets,
    splits: Splits,
    penalty: float,
    probabilities: bool,
    many: Reals | None,
    rooms: Floats,
    out: Floats,
) -> Flags:
    """Fill the zeroed `out` (trials, splits, test rows, width), and flag the splits whose optimum was not found.

    `many` is None for two classes, so that what only more need is not compiled. For more it is an empty matrix, in the
    precision of their first steps. The two `rooms` each have space for a design matrix of the pool and a test set.

    The pool's fit has seen the held rows, so it is a start only for their classes, which are pursued until they are
    beyond doubt or tied. In a probability its trace could break the ties that AUC counts. A split also starts afresh
    if the held rows include a whole class, or nearly all the curvature in some direction.
    """
    test, n_test, held, n_held, pool = splits
    everything, no_factors, failed = first_rows(pool), np.empty((0, 0, 0)), np.zeros(n_test.shape, np.bool_)
    for trial in range(len(test)):
        X, y = data.X[trial], data.y[trial]
        watchable = not probabilities and (data.n_classes == 2 or _range(X[:pool]) ** 2 < STIFFEST * penalty)
        shares = watchable and test.shape[1] > 2 and (data.n_classes == 2 or n_held[trial, 0] <= _FEW_HELD * pool)
        # Unless the splits share it, the pool's problem is a token of one row.
        rows, pool_blocks = everything[: pool if shares else 1], no_factors
        whole, _, pool_counts = _problem_of(X, y, rows, rows[:0], data.n_classes, penalty, rooms[0])
        pool_classes = present_classes(pool_counts)
        start, start_logits, _ = _fit(whole, len(pool_classes), np.float64(_ROUGH), many)
        pool_residuals = residuals_at(start_logits, whole.labels)
        if len(pool_classes) > 1 and _range(start_logits) < _WIDEST_LOGITS:
            pool_blocks = curvature(whole.columns, pool_residuals, everything, no_factors)
        for split in range(test.shape[1]):
            barred, tested = held[trial, split][: n_held[trial, split]], test[trial, split][: n_test[trial, split]]
            watch, solved, classes, scores = watchable, False, pool_classes, start_logits
            for row in tested:
                watch &= row < pool
            if watch and len(pool_blocks):
                labels, all_left = _without(whole.labels, pool_counts, y, barred)
                factors = curvature(whole.columns, pool_residuals, barred, pool_blocks) if all_left else no_factors
                if all_left and factor(factors, pool_blocks, penalty) > _KEPT_PIVOT:
                    problem = Problem(whole.columns, labels, penalty)
                    _, logits, _, size = minimise(problem, start, start_logits, factors, np.float64(_EXACT), tested)
                    scores, solved = _per_class(logits, tested), size < math.inf
            if not solved:
                train = training_rows(barred, n_held[trial, split], pool)
                tolerance, watched = (_EXACT, tested) if watch else (FINE, tested[:0])
                problem, origin, counts = _problem_of(X, y, train, watched, data.n_classes, penalty, rooms[1])
                classes = present_classes(counts)
                coef, logits, solved = _fit(problem, len(classes), tolerance, many)
                failed[trial, split] = not solved
                if watch:
                    scores = _per_class(logits, first_rows(logits.shape[1])[len(train) :])
                else:
                    scores = linear_scores(X, tested, origin, _per_class(coef, first_rows(coef.shape[1])))
            store_classes(scores, classes, probabilities, out[trial, split])
    return failed
