"""The learner that ignores the features."""

import numpy as np

from calib.learners.learner import Learner
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.constant import class_shares, training_means


class Constant(Learner):
    """The training mean, or the majority class.

    Equal votes go to the lowest class. The probabilities are the classes' shares of the training rows.

    Examples
    --------
    >>> Constant().label()
    'constant'
    """

    name = "constant"
    gains_from_halves = True
    reads_features = False

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        if data.n_classes:
            answers = class_shares(data.y, splits, data.n_classes, probabilities)
            answers = answers if probabilities else answers[..., 0]
        else:
            answers = training_means(data.y, splits)
        if self.flip or self.prediction_noise:  # damage is done in place
            return np.repeat(answers[:, :, None], splits.test.shape[2], axis=2)
        return np.broadcast_to(answers[:, :, None], splits.test.shape + answers.shape[2:])
