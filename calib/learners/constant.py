"""The learner that ignores the features."""

import numpy as np

from calib.learners.learner import Learner
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.constant import count_classes, predict_mean


class Constant(Learner):
    """The training mean, or the majority class.

    Equal votes go to the lowest class. The probabilities are the classes' shares of the training rows.

    Examples
    --------
    >>> Constant().label()
    'constant'
    """

    name = "constant"

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        if not data.n_classes:
            return predict_mean(data.y, splits)
        counts = count_classes(data.y, splits, data.n_classes)
        if probabilities:
            shares = counts / (splits.pool - splits.n_held[..., None])
            return np.broadcast_to(shares[:, :, None], (*splits.test.shape, data.n_classes))
        return np.repeat(counts.argmax(2, keepdims=True).astype(float), splits.test.shape[2], axis=2)
