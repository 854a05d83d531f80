import numpy as np
import pytest

from calib.learners import make_learner
from calib.resampling.partitions import Folds
from calib.trials import Trials
from calib_kernels.arrays import Datasets


@pytest.mark.parametrize("quirk", ["none", "collinear", "lone value", "far response"])
@pytest.mark.parametrize("n_classes", [0, 2, 7])
@pytest.mark.parametrize("ridge", [0.0, 3.0])
def test_leverages_give_what_refitting_gives(quirk, n_classes, ridge):
    rng = np.random.default_rng(n_classes)
    X = 100 + rng.standard_normal((3, 25, 4))
    y = rng.integers(0, n_classes, (3, 25)).astype(float) if n_classes else X.sum(axis=2) + rng.standard_normal((3, 25))
    if quirk == "collinear":
        X[1, :, 0] = 2 * X[1, :, 1]
    if quirk == "lone value":
        X[1, 1:, 0] = 5
    if quirk == "far response" and not n_classes:
        y[1, 7] = 1e12
    data, seeds = Datasets(X, y, n_classes), Trials(0, 0, 3).seeds()
    splits, learner = (
        Folds(n=25, parts=25).draw(seeds, None),
        make_learner({"learner": "least_squares", "ridge": ridge}, "a."),
    )
    refitted = learner.predict(data, splits._replace(held=splits.held.copy()), seeds)
    assert learner.predict(data, splits, seeds) == pytest.approx(refitted, rel=1e-9)
