"""Logistic regression on each split, started where it is safe from the fit to the whole pool and from its Hessian."""

import numpy as np

from calib_kernels.arrays import Datasets, Floats, Rows, Splits
from calib_kernels.class_scores import TIE, present_classes, store_classes
from calib_kernels.design import design, linear_scores
from calib_kernels.jit import kernel
from calib_kernels.logistic_curvature import curvature, factor
from calib_kernels.logistic_loss import Problem, residuals_at
from calib_kernels.logistic_solver import minimise
from calib_kernels.training_rows import first_rows, origin_of, training_rows

# Tolerances on the last step's move of the logits.
_ROUGH = 0.1  # for a starting point
_FINE = 1e-4
_EXACT = TIE / 10  # for a held row whose class is still in doubt

_KEPT_PIVOT = 1e-7  # below this share, a Hessian that is got by subtraction is not trusted
# Outliers, separable classes and a slight penalty leave flat directions, where a short step says little of what is left
# and a start would linger. They show in the range of the logits, and in the features' squared range times C.
_WIDEST_LOGITS = 40
_STIFFEST = 1e6


@kernel
def _begin(
    X: Floats, y: Floats, rows: Rows, train: Rows, n_classes: int, penalty: float
) -> tuple[Problem, Floats, Floats, Floats, Floats]:
    """The problem on `rows`, of which those in `train` count; zero coefficients and logits; origin and class counts.

    Both lists are in order.
    """
    counts, slots, origin, n_present = np.zeros(n_classes), np.empty(n_classes), origin_of(X, train), 0
    for row in train:
        counts[int(y[row])] += 1
    for code in range(n_classes):
        slots[code] = n_present
        n_present += counts[code] > 0
    columns, labels, seen = design(X, rows, origin), np.empty(len(rows)), 0
    for position, row in enumerate(rows):
        trains = seen < len(train) and train[seen] == row
        labels[position] = slots[int(y[row])] if trains else -1.0
        seen += trains
    n_logits = n_present if n_present > 2 else 1
    coef, logits = np.zeros((n_logits, len(columns))), np.zeros((n_logits, len(rows)))
    return Problem(columns, labels, penalty), coef, logits, origin, counts


@kernel
def _range(values: Floats) -> float:
    low = high = values[0, 0]
    for value in values.flat:
        low, high = min(low, value), max(high, value)
    return high - low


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
def predict_logistic(data: Datasets, splits: Splits, penalty: float, probabilities: bool, out: Floats) -> None:
    """Fill the zeroed `out` (trials, splits, test rows, width).

    The pool's fit has seen the held rows, so it is a start only for their classes, which are pursued until they are
    beyond doubt or tied. In a probability its trace could break the ties that AUC counts. A split also starts from zero
    if the held rows include a whole class, or nearly all the curvature in some direction.
    """
    test, n_test, held, n_held, pool = splits
    everything, no_factors = first_rows(pool), np.empty((0, 0, 0))
    for trial in range(len(test)):
        X, y = data.X[trial], data.y[trial]
        watchable = not probabilities and (data.n_classes == 2 or _range(X[:pool]) ** 2 < _STIFFEST * penalty)
        shares, pool_blocks = watchable and test.shape[1] > 2, no_factors
        # Unless the splits share it, the pool's problem has no rows.
        rows = everything[: pool * shares]
        whole, start, start_logits, _, pool_counts = _begin(X, y, rows, everything, data.n_classes, penalty)
        pool_classes, pool_residuals = present_classes(pool_counts), start_logits
        if shares and len(pool_classes) > 1:
            start, start_logits, _ = minimise(whole, start, start_logits, no_factors, np.float64(_ROUGH), rows[:0])
            pool_residuals = residuals_at(start_logits, whole.labels)
            if _range(start_logits) < _WIDEST_LOGITS:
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
                    _, logits, solved = minimise(problem, start, start_logits, factors, np.float64(_EXACT), tested)
                    scores = _per_class(logits, tested)
            if not solved:
                train = training_rows(barred, n_held[trial, split], pool)
                rows, tolerance, watched = (everything, _EXACT, tested) if watch else (train, _FINE, tested[:0])
                problem, coef, logits, origin, counts = _begin(X, y, rows, train, data.n_classes, penalty)
                classes = present_classes(counts)
                if len(classes) > 1:
                    coef, _, _ = minimise(problem, coef, logits, no_factors, tolerance, watched)
                scores = linear_scores(X, tested, origin, _per_class(coef, first_rows(coef.shape[1])))
            store_classes(scores, classes, probabilities, out[trial, split])
