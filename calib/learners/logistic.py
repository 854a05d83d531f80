import numpy as np
from pydantic import PositiveFloat
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from calib.learners.learner import Learner
from calib.learners.refit import Fit, blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits


class Logistic(Learner):
    """Logistic regression with a ridge penalty; multinomial for more than two classes."""

    name = "logistic"

    C: PositiveFloat = 1.0

    @property
    def for_classes(self) -> bool:
        return True

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions = blank_predictions(data, splits, probabilities)
        for fit in fits(data, splits, predictions):
            self._fill(fit)
        return predictions

    def _fill(self, fit: Fit) -> None:
        classes = np.unique(fit.y)
        targets, centre = fit.y[:, None] == classes, fit.X.mean(0)
        X, penalty = fit.X - centre, (2 if len(classes) == 2 else 1) / self.C

        def objective(flat: Floats) -> tuple[float, Floats]:
            coef = flat.reshape(-1, len(classes))
            logs = log_softmax(X @ coef[1:] + coef[0], axis=1)
            residuals = np.exp(logs) - targets
            gradient = np.vstack([residuals.sum(0), X.T @ residuals + penalty * coef[1:]])
            return penalty / 2 * (coef[1:] ** 2).sum() - logs[targets].sum(), gradient.ravel()

        start = np.zeros((len(centre) + 1) * len(classes))
        coef = minimize(objective, start, jac=True, method="L-BFGS-B").x.reshape(-1, len(classes))
        scores = (fit.new - centre) @ coef[1:] + coef[0]
        if fit.out.ndim == 2:
            fit.out[:, classes.astype(int)] = softmax(scores, axis=1)
        else:
            fit.out[:] = classes[scores.argmax(1)]
