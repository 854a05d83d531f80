"""Gaussian naive Bayes."""

from calib.learners.learner import Learner, with_width
from calib.learners.refit import blank_predictions
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.naive_bayes import predict_naive_bayes


class NaiveBayes(Learner):
    """Independent normal features within each class.

    As in scikit-learn's ``GaussianNB``, 1e-9 of the largest variance of a feature is added to every variance.
    If every feature is constant, the classes' shares of the training rows decide.

    Examples
    --------
    >>> NaiveBayes(features=[0, 2]).label()
    'naive_bayes(features=[0, 2])'
    """

    name = "naive_bayes"
    gains_from_halves = True

    @property
    def for_classes(self) -> bool:
        return True

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions = blank_predictions(data, splits, probabilities)
        predict_naive_bayes(data, splits, probabilities, with_width(predictions))
        return predictions
