"""Least squares' leave-one-out from leverages, against a fresh fit for each split."""

import numpy as np
import pytest

from calib._base.seeds import Trials
from calib.learners import least_squares
from calib.splitting.partitions import Folds
from calib.splitting.related import split_sample
from calib.splitting.sample import Sample
from calib_kernels.arrays import Datasets


@pytest.mark.parametrize("quirk", ["none", "groups", "collinear", "lone value", "far response"])
@pytest.mark.parametrize("n_classes", [0, 2, 7])
@pytest.mark.parametrize("ridge", [0.0, 3.0])
def test_leverages_give_what_refitting_gives(quirk, n_classes, ridge, monkeypatch):
    rng = np.random.default_rng(n_classes)
    X = 100 + rng.standard_normal((3, 40, 4))
    y = rng.integers(0, n_classes, (3, 40)).astype(float) if n_classes else X.sum(axis=2) + rng.standard_normal((3, 40))
    if quirk == "collinear":
        X[1, :, 0] = 2 * X[1, :, 1]
    if quirk == "lone value":
        X[1, 1:, 0] = 5
    if quirk == "far response" and not n_classes:
        y[1, 7] = 1e12
    groups = np.tile(np.arange(40, dtype=np.int32) % 35, (3, 1)) if quirk == "groups" else None
    sample = Sample(Datasets(X, y, n_classes), groups)
    seeds = Trials(0, 0, 3).seeds()
    case = sample.data, split_sample(Folds(n=40, parts=40 if groups is None else 35), sample, seeds), seeds
    learner = least_squares.LeastSquares(ridge=ridge)
    with monkeypatch.context() as patch:
        if quirk == "none":  # the leverages alone must do
            patch.setattr(least_squares, "predict_least_squares", None)
            patch.delattr(least_squares, "_scores")
        predicted = learner.predict(*case)
    monkeypatch.setattr(least_squares, "_solvers", lambda *_: [])
    assert predicted == pytest.approx(learner.predict(*case), rel=1e-9)
