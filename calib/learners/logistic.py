"""Logistic regression."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.linalg import cho_solve, cholesky

from calib._base.errors import InputError
from calib.learners.learner import Learner, with_width
from calib.learners.logistic_wide import predict_wide
from calib.learners.refit import Fit, blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.class_scores import store_classes
from calib_kernels.learners.linear.model_matrix import design, linear_scores
from calib_kernels.learners.logistic.curvature import centred
from calib_kernels.learners.logistic.fit import predict_logistic
from calib_kernels.learners.logistic.loss import FINE, Problem, is_stationary, logits_of, size_of
from calib_kernels.learners.logistic.solver import descend, point_at
from calib_kernels.splits.training_rows import first_rows, origin_of

# With more features than this a Hessian often costs more than the steps that it saves.
_NARROW = 48
_SINGLE_CLASSES = 8  # with fewer, single precision does not repay its compiling
_MOST_NEWTON_STEPS, _MOST_NEWTON_UNKNOWNS = 500, 3000
_CHUNK, _HEAVY = 1000, 8  # rows


class Logistic(Learner):
    """Logistic regression with a ridge penalty; multinomial for more than two classes.

    The objective is that of scikit-learn's ``LogisticRegression``, over the classes among the training rows.
    scikit-learn's default solver stops short of the optimum on badly scaled columns, so there the two can differ.
    A fit whose optimum cannot be found, as may happen with a huge `C`, raises `InputError`.

    Parameters
    ----------
    C : float
        The inverse of the penalty on the squared slopes. The intercept is free.

    Examples
    --------
    >>> Logistic(C=0.1).label()
    'logistic(C=0.1)'
    """

    name = "logistic"

    C: float = Field(1.0, ge=1e-100, le=1e100)

    @property
    def for_classes(self) -> bool:
        return True

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions, penalty = blank_predictions(data, splits, probabilities), 1 / self.C
        n_features, many, out = data.X.shape[2], data.n_classes > 2, with_width(predictions)
        if n_features > _NARROW:
            failed = predict_wide(data, splits, penalty, probabilities, out)
        else:
            rooms = np.empty((2, (n_features + 1) * (splits.pool + splits.test.shape[2])))
            like = np.empty((0, 0), np.float32 if data.n_classes >= _SINGLE_CLASSES else np.float64)
            failed = predict_logistic(data, splits, penalty, probabilities, like if many else None, rooms, out)
        for fit in fits(data, splits, predictions, failed):
            classes, codes = np.unique(fit.y, return_inverse=True)
            scores = _newton_scores(fit, codes, penalty)
            if scores is None:
                raise InputError(
                    f"C = {self.C:g}: logistic found no optimum, as the penalty is too slight for nearly separable "
                    f"classes or for features as large as {np.abs(fit.X).max():.2g}; use a smaller C, or rescale them"
                )
            store_classes(scores, classes.astype(np.int32), probabilities, fit.out.reshape(len(fit.out), -1))
        return predictions


def _newton_scores(fit: Fit, codes: NDArray[np.intp], penalty: float) -> Floats | None:
    """The scores (classes, test rows) by Newton's method, or None. It is slow, but sees how classes move together."""
    train, n_classes = first_rows(len(fit.X)), int(codes.max()) + 1
    origin = origin_of(fit.X, train)
    columns, basis = design(fit.X, train, origin), None
    if len(origin) > len(train):  # the slopes lie in the span of the rows
        basis, spanned = np.linalg.qr(columns[1:])
        columns = np.vstack([columns[0], spanned])
    if n_classes * len(columns) > _MOST_NEWTON_UNKNOWNS:
        return None
    # Here two classes have a logit each, with half of the slopes.
    problem = Problem(columns, codes.astype(float), penalty * (2 if n_classes == 2 else 1))
    at = point_at(problem, np.zeros((n_classes, len(columns))), np.zeros((n_classes, len(train))))
    for _ in range(_MOST_NEWTON_STEPS):
        try:
            ascent = _newton_step(problem, at.residuals, at.gradient)
        except ValueError:  # the Hessian has overflowed, or is singular
            return None
        moves = logits_of(ascent, columns)
        size = size_of(moves, at.logits)
        at, _ = descend(problem, at, ascent, moves, size)
        if size < FINE and is_stationary(problem, at.coef, at.logits):
            coef = at.coef if basis is None else np.column_stack([at.coef[:, 0], at.coef[:, 1:] @ basis.T])
            return linear_scores(fit.new, first_rows(len(fit.new)), origin, coef)
    return None


@np.errstate(all="ignore")
def _newton_step(problem: Problem, residuals: Floats, gradient: Floats) -> Floats:
    """Solve with the whole Hessian. Only differences of logits matter, so the best determined class stays put."""
    (n_classes, width), misses = gradient.shape, np.abs(residuals)
    chances = np.where(problem.labels == np.arange(n_classes)[:, None], 1 - misses, misses)
    weights, hessian = misses * (1 - misses), np.zeros((gradient.size, gradient.size))
    free = np.arange(len(hessian)) // width != weights.sum(1).argmax()
    # An outlier's curvature would drown the rest in a sum, so the heaviest rows join the factor as square roots.
    heavy = np.argsort(weights.sum(0) * (problem.columns**2).sum(0))[: -min(_HEAVY, len(problem.labels) // 2) - 1 : -1]
    roots = [np.kron(_root_of_covariance(chances[:, row]), problem.columns[:, row])[:, free] for row in heavy]
    chances[:, heavy] = weights[:, heavy] = 0
    for first in range(0, len(problem.labels), _CHUNK):
        part = slice(first, first + _CHUNK)
        weighted = (chances[:, None, part] * problem.columns[:, part]).reshape(len(hessian), -1)
        hessian -= weighted @ weighted.T
    for logit, weight in enumerate(weights):
        own = slice(logit * width, (logit + 1) * width)
        hessian[own, own] = (problem.columns * weight) @ problem.columns.T
    hessian += problem.penalty * np.kron(np.eye(n_classes) - 1 / n_classes, np.diag(np.arange(width) > 0))
    hessian[np.diag_indices_from(hessian)] *= 1 + 1e-13  # more than rounding can have taken off
    upper = np.linalg.qr(np.vstack([*roots, cholesky(hessian[np.ix_(free, free)])]), "r")
    step = np.zeros(gradient.shape)
    step.flat[free] = cho_solve((upper, False), gradient.flat[free])
    return centred(step)


def _root_of_covariance(chances: Floats) -> Floats:
    """A matrix whose Gram matrix is `diag(chances) - outer(chances, chances)`, with the digits of small entries."""
    others = chances * (1 - np.eye(len(chances)))
    return np.sqrt(chances)[:, None] * (np.diag(others.sum(1)) - others)
