"""A function or a scikit-learn splitter as the resampling, against the built-in twin or a closed form."""

import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)

import calib
from calib.splitting.partitions import Folds

LINE = {"source": "linear", "n": 60, "a": "least_squares", "b": "constant", "coef": [0.4]}
X, Y = make_regression(60, 3, noise=30, random_state=0)


def thirds(rng, n, parts=3):
    for test in np.array_split(rng.permutation(n), parts):
        yield np.setdiff1d(np.arange(n), test), test


def row_z(a, b, rows, split):
    assert sorted(rows) == list(range(len(rows)))
    assert np.bincount(split).tolist() == [len(rows) // 3] * 3
    d = a - b
    return d.mean(), d.std(ddof=1) / np.sqrt(len(d))


def rows_of(problem, *tests, trials=200):
    return calib.run({"problem": problem, "test": list(tests)}, trials=trials, workers=1).rows()


def test_three_folds_and_a_z_test_give_the_rates_of_wald_cv():
    own, built_in = rows_of(
        LINE, {"name": row_z, "resampling": thirds, "examples": True}, {"name": "wald_cv", "k": 3}, trials=3000
    )
    assert (own["truth"], own["n_train"], own["fits"], own["resampling"]) == (built_in["truth"], 40, 3, "thirds")
    for rate in ("type1", "power"):
        assert abs(own[rate] - built_in[rate]) < 3 * np.hypot(own[f"{rate}_se"], built_in[f"{rate}_se"])


def uneven(rng, n):
    yield np.arange(8), np.arange(8, 12)
    yield np.arange(20), np.arange(20, n)


@pytest.mark.parametrize("examples", [False, True])
@pytest.mark.parametrize("resampling", [uneven, TimeSeriesSplit(4), lambda rng, n: thirds(rng, rng.integers(20, n))])
def test_the_truth_is_what_the_estimate_averages(resampling, examples):
    test = {"name": lambda d: (d.mean(), 1.0), "resampling": resampling, "examples": examples}
    (row,) = rows_of(LINE | {"n_features": 3}, test, trials=2000)
    assert abs(row["estimate_mean"] - row["truth"]) < 3.5 * row["estimate_sd"] / np.sqrt(2000)


def test_keys_are_swept_and_splitters_are_seeded():
    tests = {
        "name": "corrected_kfold_t",
        "resampling": [thirds, RepeatedKFold(n_splits=2, n_repeats=2)],
        "parts": [3, 4],
    }
    rows = rows_of(LINE, tests, trials=20)
    assert [(row["k"], row["repeats"]) for row in rows] == [(3, 1), (4, 1), (2, 2)]
    assert rows[1]["resampling"] == "thirds(parts=4)"
    assert rows == rows_of(LINE, tests, trials=20)
    assert next(calib.simulate(LINE, {"resampling": thirds}, trials=4, workers=1)).a.shape == (4, 3)


def test_copies_of_a_test_row_do_not_train():
    table = {"x": np.random.default_rng(0).random(60), "y": [0, 1] * 30}
    problem = {"source": "table", "path": table, "label": "y", "n": 60, "a": {"learner": "knn", "n_neighbors": 1}}
    assert rows_of(problem, {"name": "kfold_t", "resampling": thirds})[0]["estimate_mean"] > 0.35


def test_dietterichs_shortcut_serves_only_the_splitters_that_it_knows():
    class Other(Folds):
        pass

    source = {"source": "dietterich", "n": 90, "error_rate": 0.3, "advantage": 0.1}
    (problem,) = calib.Study(source, {"name": "kfold_t"}).problems
    assert problem.has_shortcut(Folds(n=90, parts=3))
    assert not problem.has_shortcut(Other(n=90, parts=3))
    (row,) = rows_of(source, {"name": "kfold_t", "resampling": uneven}, trials=1000)
    assert abs(row["estimate_mean"] - 0.1) < 3.5 * row["estimate_sd"] / np.sqrt(1000)


def patients(rng, n):
    return rng.normal(size=n), rng.normal(size=n), np.arange(n) // 3


@pytest.mark.parametrize(
    ("resampling", "cause"),
    [
        (lambda rng, n: [(np.arange(n), np.arange(3))], "a training and a test row"),
        (lambda rng, n: [([0, 0, 1], [5])], "twice"),
        (lambda rng, n: [([0, 1], [n])], "row numbers from 0 to 59"),
        (lambda rng, n: [([0, 1], [])], "one or more row numbers"),
        (lambda rng, n: [], "one or more pairs"),
        (lambda rng, n, groups: GroupKFold(int(rng.integers(2, 5))).split(groups, None, groups), "one number"),
        (KFold(3), "both sides"),
        (KFold, "such as KFold"),
    ],
)
def test_faulty_splits_are_refused_before_any_work(resampling, cause):
    with pytest.raises((calib.InputError, calib.UserCodeError), match=cause):
        calib.Study({"source": patients, "n": 60, "a": "knn"}, {"name": "kfold_t", "resampling": resampling})


def test_a_mistake_in_a_test_shows_before_the_tie_search():
    stages = []
    problem = LINE | {"tie": {"key": "a.prediction_noise", "between": [0, 2]}}
    with pytest.raises(calib.UserCodeError, match="ZeroDivisionError"):
        calib.run(
            {"problem": problem, "test": {"name": lambda a, b: 1 / 0}}, progress=lambda stage, *_: stages.append(stage)
        )
    assert not {"tie search", "truth"} & set(stages)


@pytest.mark.parametrize(
    ("cv", "test", "ran"),
    [
        (KFold(5), None, "corrected_kfold_t"),
        (PredefinedSplit(np.arange(60) % 4), None, "corrected_kfold_t"),
        (PredefinedSplit([-1] * 40 + [0] * 20), None, "paired_bootstrap"),
        (ShuffleSplit(6, test_size=15, random_state=1), None, "corrected_t"),
        (list(KFold(3).split(X)), "bayesian_t", "bayesian_t"),
        (RepeatedKFold(n_splits=2, n_repeats=5, random_state=0), "t_5x2cv", "t_5x2cv"),
        (TimeSeriesSplit(4), "wald_cv", "wald_cv"),
    ],
)
def test_compare_scores_the_splits_that_scikit_learn_does(cv, test, ran):
    result = calib.compare(Ridge(30), "least_squares", X, Y, cv=cv, test=test, rng=0)
    assert result.test == ran
    for scores, twin in (result.scores_a, Ridge(30)), (result.scores_b, LinearRegression()):
        np.testing.assert_allclose(
            -scores.ravel(), cross_val_score(twin, X, Y, cv=cv, scoring="neg_mean_squared_error")
        )


def test_compare_takes_the_folds_and_groups_from_the_splitter():
    result = calib.compare("least_squares", "constant", X, Y, groups=np.arange(60) // 3, cv=GroupKFold(4))
    assert result.pvalue == pytest.approx(calib.corrected_kfold_t(result.scores_b, result.scores_a, k=4).pvalue)
    assert calib.compare("least_squares", "constant", X, Y, cv=4).scores_a.shape == (4,)
    assert calib.compare("least_squares", "constant", X, Y, cv=thirds, parts=5).n_train == 48


@pytest.mark.parametrize("keys", [{"cv": KFold(3)}, {"resampling": "kfold", "k": 3}])
def test_rows_are_numbered_as_the_user_has_them(keys):
    def losses_by_row(a, b, rows, split):
        np.testing.assert_allclose(
            -b, [(Y[row] - Y[rows[split != own]].mean()) ** 2 for row, own in zip(rows, split, strict=True)]
        )
        return 0.25

    assert calib.compare("knn", "constant", X, Y, test=losses_by_row, examples=True, **keys).pvalue == 0.25


@pytest.mark.parametrize(
    ("cv", "test"),
    [
        (TimeSeriesSplit(4), None),
        (TimeSeriesSplit(4, max_train_size=10), "corrected_t"),
        (ShuffleSplit(5, random_state=0), "corrected_kfold_t"),
        (ShuffleSplit(9, test_size=20, random_state=0), "wald_cv"),
        (list(KFold(3).split(X)) * 4, "corrected_kfold_t"),
        (KFold(10), "t_5x2cv"),
        (KFold(5), "holdout_z"),
        (KFold(5), "sharp"),
    ],
)
def test_a_formula_that_does_not_fit_refuses(cv, test):
    with pytest.raises(calib.InputError, match="does not fit"):
        calib.compare("least_squares", "constant", X, Y, cv=cv, test=test)


def test_compare_refuses_a_split_group_and_a_test_that_fails_on_groups():
    keys = {"groups": np.arange(60) % 20}
    with pytest.raises(calib.InputError, match="both sides"):
        calib.compare("knn", "constant", X, Y, cv=KFold(3), **keys)
    with pytest.raises(calib.InputError, match="too often"):
        calib.compare("knn", "constant", X, Y, test="resampled_t", **keys)
