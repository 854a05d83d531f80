import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy.spatial.distance import cdist

from calib.learners.learner import Learner
from calib.learners.refit import blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits


class Knn(Learner):
    """The vote, or the mean, of the nearest training rows."""

    name = "knn"

    n_neighbors: PositiveInt = 5
    feature_weights: list[NonNegativeFloat] | None = None
    weight_power: float = 1.0

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions = blank_predictions(data, splits, probabilities)
        weights = np.power(self.feature_weights, self.weight_power) if self.feature_weights else None
        for fit in fits(data, splits, predictions):
            order = cdist(fit.new, fit.X, "sqeuclidean", w=weights).argsort(1, kind="stable")
            near = fit.y[order[:, : self.n_neighbors]]
            if data.n_classes:
                shares = (near[..., None] == np.arange(data.n_classes)).mean(1)
                fit.out[:] = shares if probabilities else shares.argmax(1)
            else:
                fit.out[:] = near.mean(1)
        return predictions
