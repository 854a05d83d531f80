"""scikit-learn's version of each built-in metric, as a function of class codes or responses and predictions."""

from functools import partial

import numpy as np
from sklearn import metrics


def _over_all_classes(metric):
    return lambda y, probabilities: metric(y, probabilities, labels=np.arange(probabilities.shape[1]))


def _auc(y, probabilities):
    return metrics.roc_auc_score(y, probabilities[:, 1]) if np.ptp(y) else 0.5


SKLEARN = {
    "error": metrics.zero_one_loss,
    "accuracy": metrics.accuracy_score,
    "f1": partial(metrics.f1_score, zero_division=0),
    "macro_f1": partial(metrics.f1_score, average="macro"),
    "auc": _auc,
    "log_loss": _over_all_classes(metrics.log_loss),
    "brier": _over_all_classes(metrics.brier_score_loss),
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
}


def random_labels(rng, n_classes, shape):
    return rng.integers(n_classes, size=shape).astype(float) if n_classes else rng.normal(size=shape)


def random_predictions(rng, metric, n_classes, shape):
    """Probabilities are coarse, so that they tie and reach 0 and 1."""
    if metric.needs_probabilities:
        return rng.multinomial(4, np.full(n_classes, 1 / n_classes), size=shape) / 4
    return random_labels(rng, n_classes, shape)


def class_counts(metric):
    return [2] if metric.binary_only else [2, 5] if metric.for_classes else [0]
