"""Which test runs when none is named, and `rowwise_cv` against scikit-learn's out-of-fold predictions."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import KFold, RepeatedKFold, RepeatedStratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB

import calib
from calib.procedures.builtin import TESTS

X, Y = make_classification(90, 5, flip_y=0.2, random_state=0)
GROUPS = np.random.default_rng(0).integers(30, size=90)
USUAL = TESTS["rowwise_cv"].resamplings[0]()
A, B = GaussianNB(), GaussianNB(var_smoothing=1.0)


@pytest.mark.parametrize(
    ("keys", "test", "k", "repeats"),
    [
        ({}, "rowwise_cv", USUAL.k, USUAL.repeats),
        ({"scoring": "roc_auc", "groups": GROUPS, "alternative": "less"}, "rowwise_cv", USUAL.k, USUAL.repeats),
        ({"groups": GROUPS % 2}, "rowwise_cv", 2, USUAL.repeats),
        ({"k": 5, "repeats": 2}, "rowwise_cv", 5, 2),
        ({"cv": 4, "repeats": 2}, "rowwise_cv", 4, 2),
        ({"cv": RepeatedKFold(n_splits=4, n_repeats=2)}, "rowwise_cv", 4, 2),
        ({"cv": RepeatedKFold(n_splits=11, n_repeats=2)}, "corrected_kfold_t", 11, 2),
        ({"cv": KFold(4)}, "corrected_kfold_t", 4, 1),
        ({"cv": 4}, "corrected_kfold_t", 4, 1),
        ({"groups": GROUPS, "split_groups": False}, "corrected_kfold_t", 5, 10),
        ({"repeats": 1}, "corrected_kfold_t", 5, 1),
        ({"k": 5}, "corrected_t", 5, None),
        ({"test_fraction": 0.3}, "corrected_t", 15, None),
    ],
)
def test_the_keys_choose_the_test(keys, test, k, repeats):
    result = calib.compare("naive_bayes", "knn", X, Y, rng=0, **keys)
    assert (result.test, result.test_keys["k"], result.test_keys.get("repeats")) == (test, k, repeats)
    assert result.scores_a.size == k * (repeats or 1)


@pytest.mark.parametrize(
    ("scoring", "method", "keys"),
    [
        ("accuracy", "predict", {"repeats": 2}),
        ("roc_auc", "predict_proba", {"repeats": 2, "groups": GROUPS}),
        ("f1", "predict", {"cv": RepeatedStratifiedKFold(n_splits=3, n_repeats=2)}),
    ],
)
def test_the_default_is_the_function_on_scikit_learns_predictions(scoring, method, keys):
    y = 2 - Y  # scikit-learn's F1 takes 1 as positive, and its AUC takes 2
    result = calib.compare(A, B, X, y, scoring=scoring, rng=0, **keys)
    repeats = result.splits[:3], result.splits[3:]
    a, b = (np.array([cross_val_predict(one, X, y, cv=cv, method=method) for cv in repeats]) for one in (A, B))
    folds = np.zeros((2, 90), int)
    for split, (_, test) in enumerate(result.splits):
        folds[split // 3, test] = split % 3
    given = {"metric": "auc", "pos_label": 2} if scoring == "roc_auc" else {"metric": scoring, "pos_label": 1}
    a, b = (a[..., 1], b[..., 1]) if scoring == "roc_auc" else (a, b)
    given = {"metric": scoring} if scoring == "accuracy" else given
    expected = calib.rowwise_cv(a, b, y_true=y, folds=folds, groups=keys.get("groups"), **given)
    assert (result.pvalue, *result.confidence_interval()) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    assert result.scores_a == pytest.approx(cross_val_score(A, X, y, cv=result.splits, scoring=scoring))
    assert result.estimate == pytest.approx(result.means[0] - result.means[1])


@pytest.mark.parametrize(
    ("pair", "y", "scoring"),
    [
        ((A, B), Y, "neg_mean_absolute_error"),
        ((LinearRegression(), DummyRegressor()), X[:, :2], "neg_mean_squared_error"),
        ((A, B), Y, "balanced_accuracy"),
    ],
)
def test_a_scorer_that_no_metric_matches_is_called_on_splits(pair, y, scoring):
    result = calib.compare(*pair, X[:, 2:], y, scoring=scoring, k=3, repeats=2, rng=0)
    assert result.test == "corrected_kfold_t"
    assert result.scores_a == pytest.approx(cross_val_score(pair[0], X[:, 2:], y, cv=result.splits, scoring=scoring))


def test_weights_for_a_scorer_are_used_or_refused():
    params = {"sample_weight": np.where(Y, 9.0, 1.0)}
    with config_context(enable_metadata_routing=True):
        model = GaussianNB().set_fit_request(sample_weight=True)
        scorer = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        result = calib.compare(model, None, X, Y, scoring=scorer, params=params, rng=0)
        assert (result.test, result.scores_a.size) == ("corrected_kfold_t", 50)
        expected = cross_val_score(model, X, Y, cv=result.splits[:3], scoring=scorer, params=params)
        assert result.scores_a[:3] == pytest.approx(expected)
        assert "The scorer was given sample_weight." in result.methods()
        with pytest.raises(calib.InputError, match="rowwise_cv needs a built-in metric"):
            calib.compare(model, None, X, Y, scoring=scorer, params=params, test="rowwise_cv")
        with pytest.raises(calib.InputError, match="cannot be routed"):
            calib.compare(model, None, X, Y, scoring="accuracy", params=params)


def test_a_class_of_two_rows_gets_two_folds():
    y = np.arange(90) < 2
    result = calib.compare("naive_bayes", "constant", X, y, metric="auc", rng=0)
    assert (result.test, result.test_keys["k"]) == ("rowwise_cv", 2)
    assert all(y[test].sum() == 1 for _, test in result.splits)


def test_models_that_never_disagree_get_an_interval_with_width():
    result = calib.compare("knn", "knn", X, Y, rng=0)
    assert result.confidence_interval().high > 0.01
    assert not result.equivalence(0.01)
    assert "signs" not in str(result)
