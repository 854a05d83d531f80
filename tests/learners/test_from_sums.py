"""Squared errors from sums, against those of a fresh fit's predictions."""

import numpy as np
import pytest
from learner_cases import LAYOUTS, QUIRKS, make_case

from calib._base.metrics import METRICS
from calib._base.settings import Task
from calib.learners import make_learner
from calib.learners.from_sums import squared_errors, sums_suffice

LINES = [
    "constant",
    {"learner": "least_squares", "features": [0]},
    {"learner": "least_squares", "features": [1], "ridge": 3},
]


def every_quirk(layout):
    for seed, quirk in enumerate(QUIRKS):
        data, splits, _ = make_case(seed, 0, quirk, layout)
        if np.array_equal(splits.test, splits.held):
            splits = splits._replace(held=splits.test, n_held=splits.n_test)
        yield data, splits


def errors_alone(learner, data, splits):
    return squared_errors({"a": learner}, data, splits)["a"]


def plain_errors(learner, data, splits):
    errors = np.empty(splits.n_test.shape)
    for trial, split in np.ndindex(errors.shape):
        train = np.setdiff1d(np.arange(splits.pool), splits.held[trial, split, : splits.n_held[trial, split]])
        test = splits.test[trial, split, : splits.n_test[trial, split]]
        x = data.X[trial, :, learner.features[0]] if learner.features else np.zeros(data.y.shape[1])
        x, y = (values - values[train[0]] for values in (x, data.y[trial]))
        x, y = (values - values[train].mean() for values in (x, y))
        spread = x[train] @ x[train] + getattr(learner, "ridge", 0)
        slope = x[train] @ y[train] / spread if spread else 0
        errors[trial, split] = np.mean((y[test] - slope * x[test]) ** 2)
    return errors


@pytest.mark.parametrize("keys", LINES, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_errors_are_those_of_a_fresh_fit(keys, layout):
    learner = make_learner(keys, "a.")
    for data, splits in every_quirk(layout):
        ours, plain = (np.sqrt(errors(learner, data, splits)) for errors in (errors_alone, plain_errors))
        # Neither side knows a residual better than the last digit of the largest response.
        assert ours == pytest.approx(plain, rel=1e-10, abs=np.spacing(np.abs(data.y).max()))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_digit_depends_on_which_learners_share_the_sums(layout):
    learners = {str(keys): make_learner(keys, "a.") for keys in [*LINES, LINES[1] | {"ridge": 2}]}
    for data, splits in every_quirk(layout):
        together = squared_errors(learners, data, splits)
        for name, learner in learners.items():
            np.testing.assert_array_equal(together[name], errors_alone(learner, data, splits))


def test_a_line_that_fits_almost_exactly_keeps_its_digits():
    learner, (data, splits, _) = make_learner(LINES[1], "a."), make_case(0, 0)
    data = data._replace(y=3 * data.X[..., 0] + 1e-6 * data.X[..., 1])
    splits = splits._replace(held=splits.test, n_held=splits.n_test)
    assert errors_alone(learner, data, splits) == pytest.approx(plain_errors(learner, data, splits), rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("keys", "metric"),
    [
        ("least_squares", "mse"),
        ("constant", "mae"),
        ({"learner": "constant", "prediction_noise": 1}, "mse"),
        ("tree", "mse"),
    ],
)
def test_sums_do_not_suffice_for_others(keys, metric):
    assert not sums_suffice(make_learner(keys, "a."), Task(2, 0), METRICS[metric])
