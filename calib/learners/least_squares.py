"""Linear least squares."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy import linalg

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners.learner import Learner, with_width
from calib.learners.refit import Fit, blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.jit import Kernel
from calib_kernels.learners.class_scores import TIE
from calib_kernels.learners.linear.cholesky import DEPENDENT
from calib_kernels.learners.linear.few_features import MOST_FEATURES, MOST_ROWS, predict_few_features
from calib_kernels.learners.linear.least_squares import NARROW, predict_least_squares
from calib_kernels.learners.linear.left_out import predict_left_out
from calib_kernels.learners.linear.line import fit_lines
from calib_kernels.learners.linear.wide import predict_wide


class LeastSquares(Learner):
    """A linear fit with an intercept; for two classes, the 0/1 label cut at 0.5.

    With more classes each has a 0/1 column, and the highest score wins. The scores are no probabilities: they serve
    `auc`, but not `log_loss` or `brier`. Where the columns are collinear the slopes are the shortest that fit.

    Parameters
    ----------
    ridge : float
        The penalty on the squared slopes, as scikit-learn's ``alpha``. The intercept is free.

    Examples
    --------
    >>> LeastSquares(ridge=0.5).label()
    'least_squares(ridge=0.5)'
    """

    name = "least_squares"
    gains_from_halves = True

    ridge: float = Field(0.0, ge=0)

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        super().check(task, n_train, probabilities)
        if probabilities and not self._ranks:
            raise InputError(
                "learner = 'least_squares' gives no probabilities; use logistic, or a metric such as error"
            )

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        if data.X.shape[2] == 1 and not data.n_classes:
            predictions, ridges = np.empty(splits.test.shape), np.array([self.ridge], float)
            fit_lines(data.X.reshape(data.y.shape), data.y, splits, ridges, False, False, predictions[None])
            return predictions
        predictions, unsolved = blank_predictions(data, splits, probabilities), np.ones(splits.n_test.shape, bool)
        for solver in _solvers(data, splits, probabilities):
            if unsolved.any():
                solver(data, splits, self.ridge, probabilities or not data.n_classes, with_width(predictions), unsolved)
        for fit in fits(data, splits, predictions, unsolved):
            scores = _scores(fit, data.n_classes, self.ridge)
            if data.n_classes and not probabilities:
                scores = (scores >= scores.max(1, keepdims=True) - TIE).argmax(1)
            fit.out[:] = scores.reshape(fit.out.shape)
        return predictions


def _solvers(data: Datasets, splits: Splits, probabilities: bool) -> Iterator[Kernel]:
    """The kernels that may suit some split, the fastest first. What they all leave is fitted afresh."""
    n_features = data.X.shape[2]
    # The pool's fit has seen the held row, whose trace in a score could break the ties that AUC counts.
    if n_features < splits.pool and not probabilities and splits.n_test[:, 0].min() == 1:
        yield predict_left_out
    if n_features <= MOST_FEATURES and splits.pool <= MOST_ROWS and data.n_classes <= 2 and not probabilities:
        yield predict_few_features
    if n_features <= max(NARROW, splits.pool):
        yield predict_least_squares
    if n_features > NARROW:
        yield predict_wide


def _scores(fit: Fit, n_classes: int, ridge: float) -> Floats:
    """A fresh fit's scores; shape (test rows, targets)."""
    targets = (fit.y[:, None] == np.arange(n_classes)).astype(float) if n_classes else fit.y[:, None]
    # Starting from a row makes a constant column exactly 0, and the mean that follows accurate.
    X, new = fit.X - fit.X[0], fit.new - fit.X[0]
    centre, level = X.mean(0), targets.mean(0)
    return level + np.einsum("ij,kj->ik", new - centre, _slopes(X - centre, targets - level, ridge).T.copy())


def _slopes(X: Floats, targets: Floats, ridge: float) -> Floats:
    """The shortest best slopes for centred data."""
    n_rows, n_features = X.shape
    if n_features >= n_rows and not ridge:
        return linalg.lstsq(X, targets, cond=1e-12, check_finite=False)[0]
    # A rotation changes no fit, and leaves no more rows than columns.
    X, targets = np.hsplit(np.linalg.qr(np.hstack([X, targets]), mode="r"), [n_features])
    # The rank is judged on columns of equal length, so that their units do not matter.
    scale = np.linalg.norm(X, axis=0)
    scale[scale == 0] = 1
    left, singular, right = linalg.svd(X / scale, full_matrices=False, check_finite=False)
    kept = singular**2 > DEPENDENT
    # X is left @ triangle.T @ basis.T, and the slopes lie in the span of `basis`. QR wants the large columns first.
    order = np.argsort(-scale)
    basis, triangle = np.linalg.qr((singular[kept, None] * right[kept] * scale).T[order])
    system, values = triangle.T, left[:, kept].T @ targets
    if ridge:
        system, values = np.vstack([system, ridge**0.5 * np.eye(len(system))]), np.vstack([values, 0 * values])
    rotation, square = np.linalg.qr(system)
    return (basis @ np.linalg.solve(square, rotation.T @ values))[np.argsort(order)]
