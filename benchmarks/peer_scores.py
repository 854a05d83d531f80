"""The metrics and the tests in NumPy and SciPy, vectorised over every axis but that of the examples or splits."""

from typing import Any

import numpy as np
from peer_learners import class_counts
from scipy import special, stats
from timing import Run

Array = Any
PEER_BATCH = 2**17  # numbers that a peer holds at a time, so that it too stays in cache


def in_batches(step: Run, width: int) -> Run:
    """The sorted statistics of many resamples, each of which needs `width` numbers."""
    size = max(PEER_BATCH // width, 1)
    return lambda count: np.sort(np.hstack([step(min(size, count - done)) for done in range(0, count, size)]))


def row_scores(metric: str, y: Array, predicted: Array) -> Array:
    """Each example's score, for a metric that is their mean."""
    if metric in ("error", "accuracy"):
        return y != predicted if metric == "error" else y == predicted
    if metric == "mae":
        return np.abs(y - predicted)
    if metric == "brier" and predicted.shape[-1] == 2:
        return (y - predicted[..., 1]) ** 2
    own = np.take_along_axis(predicted, y[..., None], axis=-1)[..., 0]
    return -np.log(np.clip(own, 2.0**-52, 1)) if metric == "log_loss" else np.vecdot(predicted, predicted) - 2 * own + 1


def numpy_score(metric: str, n_classes: int, y: Array, predicted: Array) -> Array:
    """For `auc`, `predicted` holds the scores of the positive class."""
    if metric in ("mse", "rmse"):
        residuals = y - predicted
        means = np.vecdot(residuals, residuals) / y.shape[-1]
        return means if metric == "mse" else np.sqrt(means)
    if metric == "auc":
        positives = y.sum(axis=-1)
        won = (stats.rankdata(predicted, axis=-1) * y).sum(axis=-1) - positives * (positives + 1) / 2
        return won / np.maximum(positives * (y.shape[-1] - positives), 1)
    if metric == "f1":
        return 2 * (y & predicted).sum(axis=-1) / np.maximum(y.sum(axis=-1) + predicted.sum(axis=-1), 1)
    if metric == "macro_f1":
        right = class_counts(y, n_classes, (y == predicted).ravel())
        met = class_counts(y, n_classes) + class_counts(predicted, n_classes)
        return (2 * right / np.maximum(met, 1)).sum(axis=-1) / (met > 0).sum(axis=-1)
    return row_scores(metric, y, predicted).mean(axis=-1)


def t_rejections(differences: Array) -> Array:
    """The cheapest of the tests that have a formula, and with no p-value. It stands for them all."""
    k = differences.shape[-1]
    return differences.mean(-1) ** 2 > special.stdtrit(k - 1, 0.975) ** 2 * differences.var(-1, ddof=1) / k


def resampled_means(rng: np.random.Generator, differences: Array, swap: bool) -> Run:
    """The bootstrap of a mean, or with `swap` the permutation test."""
    n = len(differences)
    if swap:
        return in_batches(lambda count: rng.integers(2, size=(count, n), dtype=bool).astype(float) @ differences, n)
    return in_batches(lambda count: differences[rng.integers(n, size=(count, n))].mean(axis=1), n)


def resampled_counts(rng: np.random.Generator, differences: Array, swap: bool) -> Run:
    """The same for differences of -1, 0 and 1, of which only the counts matter."""
    counts = np.bincount(differences + 1, minlength=3)
    if swap:
        return lambda count: rng.binomial(counts[0] + counts[2], 0.5, count)
    return lambda count: rng.multinomial(len(differences), counts / len(differences), count) @ [-1, 0, 1]


def resampled_scores(rng: np.random.Generator, metric: str, n_classes: int, y: Array, pair: Array, swap: bool) -> Run:
    """The same for a metric that is no mean, from both learners' predictions."""

    def step(count: int) -> Array:
        if swap:
            swapped, labels = rng.integers(2, size=(count, len(y)), dtype=bool), np.broadcast_to(y, (count, len(y)))
            a, b = np.where(swapped, *pair), np.where(swapped, *pair[::-1])
        else:
            rows = rng.integers(len(y), size=(count, len(y)))
            labels, a, b = y[rows], pair[0][rows], pair[1][rows]
        return numpy_score(metric, n_classes, labels, a) - numpy_score(metric, n_classes, labels, b)

    return in_batches(step, len(y))
