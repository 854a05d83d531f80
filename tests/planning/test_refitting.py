"""Plans for rowwise_cv: what a pilot shows of its learners, against many data sets of the same population."""

import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import calib

ONE_FEATURE = {"learner": "least_squares", "features": [0]}


def data(seed, n, *coef):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, len(coef)))
    return X, X @ coef + rng.normal(size=n)


def typical_data(seed, n, *coef):
    """With the population's very means and covariances, since the median of free pilots would take hundreds."""
    values = np.random.default_rng(seed).normal(size=(n, len(coef) + 1))
    values = np.linalg.qr(values - values.mean(axis=0)).Q * np.sqrt(n)
    return values[:, 1:], values @ [1, *coef]


def instability(a, b, X, y):
    return calib.plan(calib.compare(a, b, X, y, rng=0), 0.05).reading.pilot.instability


def test_a_study_of_the_median_plan_has_the_power():
    pilots = [
        calib.compare("least_squares", ONE_FEATURE, *typical_data(seed, 300, 1, 0.3), rng=0) for seed in range(20)
    ]
    n = round(np.median([calib.plan(pilot, 0.086).n for pilot in pilots]))
    problem = {"source": "linear", "coef": [1, 0.3], "n": n, "a": "least_squares", "b": ONE_FEATURE}
    (row,) = calib.run({"problem": problem, "test": {"name": "rowwise_cv"}}, trials=500, workers=1).rows()
    assert row["truth"] == pytest.approx(0.086, abs=0.002)
    assert row["power"] == pytest.approx(0.8, abs=0.08)


def test_the_folds_show_that_a_feature_which_seems_stronger_adds_variance():
    # With weight w, the advantage is about w^2 and its variance 4 w^2, so the slope of the log is 1 / advantage.
    pilot = calib.compare("least_squares", ONE_FEATURE, *data(0, 5000, 1, 0.2), rng=0)
    assert calib.plan(pilot, 0.01).reading.pilot.coupling * pilot.estimate == pytest.approx(1, abs=0.2)


def test_the_halves_tell_instability_that_fades_from_noise_that_stays():
    fading = instability("least_squares", ONE_FEATURE, *data(0, 1000, 1, *[0] * 40))
    staying = instability("least_squares", ONE_FEATURE | {"prediction_noise": 1.0}, *data(0, 1000, 1, 0))
    assert fading.variance(4) < 0.7
    assert staying.variance(4) == pytest.approx(1, abs=0.15)


def test_the_halves_keep_groups_whole_and_are_fitted_once():
    X, y = data(1, 90, 1, 0.5)
    patient, seen = np.arange(90) // 3, []

    class Line(LinearRegression):
        def fit(self, X, y):
            seen.append(X[:, -1].astype(int))
            return super().fit(X, y)

    pilot = calib.compare(Line(), "constant", np.column_stack([X, patient]), y, groups=patient, repeats=4, rng=0)
    seen.clear()
    assert "not measured" in str(calib.plan(pilot, 0.5, refit=False))
    assert not seen
    plan = calib.plan(pilot, 0.5)
    assert (plan.unit, plan.pilot_size, calib.plan(pilot, 0.5).n) == ("groups", 30, plan.n)
    assert len(seen) == 2 * 4 * pilot.test_keys["k"]
    assert all(set(np.bincount(rows)) == {0, 3} for rows in seen)
    assert not set(np.concatenate(seen[: len(seen) // 2])) & set(np.concatenate(seen[len(seen) // 2 :]))


def test_a_pilot_that_cannot_run_again_gets_the_typical_change():
    X, y = data(2, 60, 1, 0.5)
    stored = calib.compare("least_squares", "knn", X, y, rng=0)
    assert calib.plan(pickle.loads(pickle.dumps(stored)), 0.2).n == calib.plan(stored, 0.2, refit=False).n
    needy = calib.compare("least_squares", {"learner": "knn", "n_neighbors": 30}, X, y, rng=0)
    assert "not measured" in str(calib.plan(needy, 0.2))


def test_swapping_the_learners_keeps_the_plan():
    X, y = data(3, 100, 1, 0.5)
    first, second = (calib.compare(*pair, X, y, rng=0) for pair in [("knn", "tree"), ("tree", "knn")])
    assert calib.plan(first, 0.2).to_dict()["curve"]["power"] == pytest.approx(
        calib.plan(second, 0.2).to_dict()["curve"]["power"]
    )
