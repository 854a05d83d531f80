"""The plain way to predict: a fresh fit for each split, in Python."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Datasets, Flags, Floats, Splits


class Fit(NamedTuple):
    """One split's own copies of its rows, and its part of the predictions."""

    trial: int
    split: int
    X: Floats
    y: Floats
    new: Floats  # the test rows
    out: Floats  # (test rows,), or (test rows, classes) filled with 0
    train: np.ndarray  # the numbers of the training rows
    test: np.ndarray


def blank_predictions(data: Datasets, splits: Splits, probabilities: bool) -> Floats:
    """Zeros in the shape of a learner's result."""
    return np.zeros((*splits.test.shape, data.n_classes) if probabilities else splits.test.shape)


def fits(
    data: Datasets, splits: Splits, predictions: Floats, wanted: Flags | None = None, always: bool = False
) -> Iterator[Fit]:
    """The fits that fill `predictions`: all, or those `wanted` (trials, splits).

    A split that trains on one class needs no fit, and is filled here, unless `always`.
    """
    for trial, split in np.argwhere(splits.n_test if wanted is None else wanted).tolist():
        trains = np.ones(splits.pool, bool)
        trains[splits.held[trial, split, : splits.n_held[trial, split]]] = False
        train, test = trains.nonzero()[0], splits.test[trial, split, : splits.n_test[trial, split]]
        X, y, out = data.X[trial], data.y[trial].take(train), predictions[trial, split, : len(test)]
        if always or not data.n_classes or (y != y[0]).any():
            yield Fit(trial, split, X.take(train, axis=0), y, X.take(test, axis=0), out, train, test)
        else:
            out[:] = y[0] if out.ndim == 1 else np.arange(data.n_classes) == y[0]
