"""Logistic regression."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from calib.learners.learner import Learner, with_width
from calib.learners.refit import Fit, blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.class_scores import store_classes
from calib_kernels.logistic import predict_logistic
from calib_kernels.logistic_loss import residuals_at

# With more features than this a Hessian costs more than the steps that it saves; half as many for many classes.
_NARROW = 48


class Logistic(Learner):
    """Logistic regression with a ridge penalty; multinomial for more than two classes.

    The objective is that of scikit-learn's ``LogisticRegression``, over the classes among the training rows.
    scikit-learn's default solver stops short of the optimum on badly scaled columns, so there the two can differ.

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
        predictions = blank_predictions(data, splits, probabilities)
        if data.X.shape[2] <= (_NARROW if data.n_classes == 2 else _NARROW // 2):
            predict_logistic(data, splits, 1 / self.C, probabilities, with_width(predictions))
            return predictions
        for fit in fits(data, splits, predictions):
            classes, scores = _scores(fit, 1 / self.C)
            store_classes(scores, classes.astype(np.int32), probabilities, fit.out.reshape(len(fit.out), -1))
        return predictions


def _scores(fit: Fit, penalty: float) -> tuple[Floats, Floats]:
    """The training rows' classes and their scores (classes, test rows), by SciPy's L-BFGS on standardised columns."""
    from scipy.optimize import minimize

    classes, codes = np.unique(fit.y, return_inverse=True)
    X, labels, centre = fit.X, codes.astype(float), fit.X.mean(0)
    X -= centre
    n_rows, n_logits = len(X), len(classes) if len(classes) > 2 else 1
    scale = np.sqrt(np.einsum("ij,ij->j", X, X) / n_rows + len(classes) ** 2 * penalty / n_rows)

    def coefficients(flat: Floats) -> tuple[Floats, Floats]:
        table = flat.reshape(n_logits, -1)
        return table[:, :1], table[:, 1:] / scale

    def objective(flat: Floats) -> tuple[float, Floats]:
        intercepts, slopes = coefficients(flat)
        logits = slopes @ X.T + intercepts
        residuals = residuals_at(logits, labels)
        gradient = np.column_stack([residuals.sum(1), (residuals @ X + penalty * slopes) / scale])
        return (_loss(logits, codes) + penalty / 2 * np.vdot(slopes, slopes)) / n_rows, gradient.ravel() / n_rows

    start, options = np.zeros(n_logits * (len(scale) + 1)), {"gtol": 1e-4, "ftol": 1e-14, "maxls": 50}
    intercepts, slopes = coefficients(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
    scores = np.einsum("kj,ij->ki", slopes, fit.new - centre, order="C") + intercepts
    return classes, scores if n_logits > 1 else np.vstack([np.zeros_like(scores), scores])


def _loss(logits: Floats, codes: NDArray[np.integer]) -> float:
    """The negative log-likelihood."""
    if len(logits) == 1:
        logits = np.vstack([np.zeros_like(logits), logits])
    shifted = logits - logits.max(0)
    return np.log(np.exp(shifted).sum(0)).sum() - shifted[codes, np.arange(len(codes))].sum()
