import numpy as np
from pydantic import Field

from calib.learners.learner import Learner
from calib.learners.refit import blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits


class LeastSquares(Learner):
    """A linear fit with an intercept; for two classes, the 0/1 label cut at 0.5."""

    name = "least_squares"

    ridge: float = Field(0.0, ge=0)

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions = blank_predictions(data, splits, probabilities)
        for fit in fits(data, splits, predictions):
            targets = (fit.y[:, None] == np.arange(data.n_classes)) * 1.0 if data.n_classes else fit.y[:, None]
            centre, level = fit.X.mean(0), targets.mean(0)
            X = fit.X - centre
            coef = np.linalg.lstsq(X.T @ X + self.ridge * np.eye(len(centre)), X.T @ (targets - level))[0]
            scores = (fit.new - centre) @ coef + level
            fit.out[:] = scores.argmax(1) if data.n_classes else scores[:, 0]
        return predictions
