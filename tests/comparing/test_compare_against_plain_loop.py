"""`calib.compare` against scikit-learn's own loop over the same splits, and the public tests on those scores."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import calib
from calib.procedures.builtin import TESTS

X, Y = make_classification(120, 5, flip_y=0.2, random_state=0)
X_LINE, Y_LINE = make_regression(90, 3, noise=80, random_state=0)
WORDS = np.array(["ill", "well"])[Y]
A, B = GaussianNB(), DecisionTreeClassifier(max_depth=2, random_state=0)
SMALL = {
    "bootstrap_cv": {"k": 3, "bootstraps": 8, "bootstrap_splits": 4},
    "conservative_z": {"k": 2, "halvings": 2},
    "nested_cv": {"k": 3, "repeats": 2},
    "sharp": {"k": 2, "repeats": 3},
}
SMALL |= {name: {"k": 2, "repeats": 3} for name in ("pseudo_bootstrap", "corrected_pseudo_bootstrap")}


def plain_scores(result, estimator, X, y, scoring):
    return cross_val_score(estimator, X, y, cv=result.splits, scoring=scoring, error_score="raise")


def test_corrected_t_is_the_formula_on_scikit_learns_scores():
    result = calib.compare(A, B, X, WORDS, scoring="balanced_accuracy", k=6, test_fraction=0.25, null=0.01, rng=0)
    a, b = (plain_scores(result, one, X, WORDS, "balanced_accuracy") for one in (A, B))
    np.testing.assert_array_equal([result.scores_a, result.scores_b], [a, b])
    t = ((a - b).mean() - 0.01) / np.sqrt((1 / 6 + 30 / 90) * (a - b).var(ddof=1))
    expected = calib.corrected_t(a, b, n_train=90, n_test=30, null=0.01)
    assert (result.n_train, result.n_test, result.df) == (90, 30, 5)
    assert (result.statistic, result.pvalue) == pytest.approx((t, expected.pvalue))
    assert result.confidence_interval(0.9) == pytest.approx(expected.confidence_interval(0.9))
    assert pickle.loads(pickle.dumps(result)).standard_error == pytest.approx(expected.standard_error)


@pytest.mark.parametrize("name", TESTS)
def test_every_test_gives_one_answer_for_estimators_and_their_built_in_twins(name):
    keys = {"test": name, "rng": 1, **SMALL.get(name, {})}
    result = calib.compare(A, B, X, WORDS, **keys)
    twin = calib.compare("naive_bayes", B, X, WORDS, scoring="accuracy", **keys)
    np.testing.assert_allclose(result.scores_a.ravel(), 1 - plain_scores(result, A, X, WORDS, "accuracy"), atol=1e-12)
    assert (result.estimate, result.pvalue) == pytest.approx((twin.estimate, twin.pvalue))
    assert np.ndim(result.statistic) == np.ndim(result.pvalue) == 0
    assert name in repr(result)
    if TESTS[name].has_interval:
        low, high = result.confidence_interval()
        assert (low <= 0 <= high) == (result.pvalue > 0.05)


def test_per_example_tests_read_the_out_of_fold_predictions():
    pair = LinearRegression(), DummyRegressor()
    result = calib.compare(*pair, X_LINE, Y_LINE, test="wald_cv", k=7, scoring="neg_mean_absolute_error", rng=0)
    a, b = (-abs(cross_val_predict(one, X_LINE, Y_LINE, cv=result.splits) - Y_LINE) for one in pair)
    assert result.statistic == pytest.approx(calib.wald_cv(a, b).statistic)
    assert result.scores_a == pytest.approx(plain_scores(result, pair[0], X_LINE, Y_LINE, "neg_mean_absolute_error"))

    result = calib.compare(A, B, X, Y, test="mcnemar", method="midp", rng=0)
    ((train, test),) = result.splits
    a, b = (clone(one).fit(X[train], Y[train]).predict(X[test]) for one in (A, B))
    assert result.pvalue == pytest.approx(calib.mcnemar(a, b, y_true=Y[test], method="midp").pvalue)


@pytest.mark.parametrize(
    ("keys", "scoring", "sign", "estimator"),
    [
        ({"metric": "f1", "pos_label": "ill"}, make_scorer(f1_score, pos_label="ill"), 1, A),
        ({"metric": "macro_f1"}, "f1_macro", 1, A),
        ({"metric": "auc"}, "roc_auc", 1, A),
        ({"metric": "auc"}, "roc_auc", 1, RidgeClassifier()),
        ({"metric": "log_loss"}, "neg_log_loss", -1, A),
    ],
)
def test_built_in_metrics_match_their_scorers(keys, scoring, sign, estimator):
    result = calib.compare(estimator, None, X, WORDS, k=3, rng=0, **keys)
    np.testing.assert_allclose(result.scores_a, sign * plain_scores(result, estimator, X, WORDS, scoring))
    assert result.estimate == pytest.approx(result.scores_a.mean())


@pytest.mark.parametrize(("test", "keys"), [("paired_bootstrap", {"seeds": 2}), ("permutation", {})])
def test_any_scorer_can_be_resampled(test, keys):
    keys = keys | {"test": test, "n_resamples": 150, "test_fraction": 0.5, "groups": np.arange(120) // 2, "rng": 0}
    keys["stratify"] = False
    own = calib.compare(A, B, X, Y, scoring=lambda model, X, y: np.mean(model.predict(X) == y), **keys)
    built_in = calib.compare(A, B, X, Y, metric="accuracy", **keys)
    assert own.estimate == pytest.approx(built_in.estimate)
    # Each spread has a relative error of 1 / sqrt(2 x 150), so their ratio has 0.08.
    assert own.replicates.std() == pytest.approx(built_in.replicates.std(), rel=4 * 0.082)


def test_a_ranking_scorer_is_resampled_on_the_response_that_both_give():
    keys = {"test": "paired_bootstrap", "n_resamples": 20, "test_fraction": 0.5, "rng": 0}
    result = calib.compare(LogisticRegression(), A, X, Y, scoring="average_precision", **keys)
    assert result.estimate == pytest.approx(result.scores_a[0] - result.scores_b[0])


def test_frames_text_sparse_and_kernels_reach_the_estimator_as_they_are():
    frame = pd.DataFrame({"x": X[:, 0], "town": np.where(X[:, 1] > 0, "Ys", None)}, index=np.arange(120)[::-1])
    coder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    notes = [f"{'high' if value > 0 else 'low'} pulse" for value in X[:, 2]]
    for estimator, features in [
        (make_pipeline(coder, LogisticRegression()), frame),
        (make_pipeline(CountVectorizer(), MultinomialNB()), notes),
        (LogisticRegression(), sparse.coo_matrix(X)),
        (SVC(kernel="precomputed"), X @ X.T),
    ]:
        labels = pd.Series(WORDS, frame.index, "category")
        result = calib.compare(estimator, None, features, labels, metric="accuracy", k=2, rng=0)
        assert result.scores_a == pytest.approx(plain_scores(result, estimator, features, labels, "accuracy"))


@pytest.mark.parametrize("test", ["corrected_t", "corrected_kfold_t", "t_5x2cv"])
def test_groups_stay_whole(test):
    groups = np.random.default_rng(0).choice(list("abcdefghijklmnop"), 120)
    result = calib.compare("naive_bayes", "constant", X, Y, test=test, groups=groups, rng=0)
    for train, held_out in result.splits:
        assert set(groups[train]).isdisjoint(groups[held_out])
        assert len(train) + len(held_out) == 120
    assert result.n_train_effective == pytest.approx(np.mean([len(train) for train, _ in result.splits]))


def test_stratified_folds_share_out_a_rare_class():
    y = np.arange(120) < 10
    result = calib.compare(A, B, X, y, test="kfold_t", stratify=True, scoring="roc_auc", rng=0)
    assert [y[test].sum() for _, test in result.splits] == [1] * 10


def test_rng_alone_fixes_the_result():
    def scores(**keys):
        return calib.compare(ExtraTreeClassifier(), B, X, Y, test="paired_bootstrap", seeds=6, **keys).scores_a

    first = scores(rng=3)
    assert len(set(first)) > 1
    np.testing.assert_array_equal(first, scores(rng=3, n_jobs=2))
    assert not np.array_equal(first, scores(rng=4))


def test_a_test_of_ones_own():
    def plain_t(a, b):
        return np.mean(a - b), np.std(a - b, ddof=1) / np.sqrt(len(a)), len(a) - 1

    own, built_in = (calib.compare("naive_bayes", "constant", X, Y, test=t, rng=0) for t in (plain_t, "resampled_t"))
    assert own.pvalue == pytest.approx(built_in.pvalue)


@pytest.mark.filterwarnings("ignore:Only one class", "ignore:.*with stratify=False")
@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"groups": np.arange(120) % 4, "test": "kfold_t"}, calib.InputError, "4 groups, fewer than the 10 folds"),
        ({"groups": [1, 2]}, calib.InputError, "groups has 2 rows"),
        ({"groups": [None, *range(119)]}, calib.InputError, r"groups\[0\] = None"),
        ({"y": np.where(np.arange(120) == 7, np.nan, Y)}, calib.InputError, r"y\[7\] = nan"),
        ({"X": np.where(X > 2.5, np.nan, X)}, calib.UserCodeError, "a, on split 0, could not be .*NaN"),
        ({"X": np.where(X > 2.5, np.nan, X), "a": "tree"}, calib.InputError, "tree needs a table of finite numbers"),
        (
            {"y": np.arange(120) < 3, "scoring": "roc_auc", "stratify": False, "k": 15},
            calib.UserCodeError,
            "returned nan.*stratify",
        ),
        ({"y": np.arange(120) < 3, "metric": "auc", "stratify": False}, calib.InputError, "one class.*stratify"),
        ({"y": WORDS, "metric": "f1"}, calib.InputError, "pos_label is missing"),
        ({"test": "wald_cv", "scoring": "f1"}, calib.InputError, "wald_cv needs .* accuracy"),
        ({"test": "permutation", "scoring": lambda model, X, y: X.sum()}, calib.InputError, "reads only y"),
        ({"test": "mcnemar", "null": 0.1}, calib.InputError, "tests only 0"),
        ({"test": "t"}, calib.InputError, "test = 't' is unknown"),
        ({"scoring": "best"}, calib.InputError, "scoring = 'best' is unknown"),
        ({"scoring": f1_score}, calib.InputError, "'f1_score' is unknown as a scorer.*make_scorer"),
        ({"k": [5, 10]}, calib.InputError, "use no lists"),
        ({"folds": 5}, calib.InputError, "folds = 5 is not a key"),
        ({"n_jobs": 0}, calib.InputError, "n_jobs = 0"),
    ],
)
def test_refusals_name_the_cause(changes, error, message):
    with pytest.raises(error, match=message):
        calib.compare(**{"a": A, "b": B, "X": X, "y": Y, "rng": 0} | changes)


def test_the_correction_follows_the_share_of_groups_that_is_really_tested():
    X, y = make_classification(60, random_state=0)
    for keys in ({}, {"scoring": "accuracy"}):
        result = calib.compare(GaussianNB(), LogisticRegression(), X, y, groups=np.arange(60) % 3, k=15, rng=0, **keys)
        lower = result.lower_is_better
        plain = calib.corrected_t(result.scores_a, result.scores_b, n_train=40, n_test=20, lower_is_better=lower)
        assert (result.n_train, result.n_test, result.pvalue) == (40, 20, pytest.approx(plain.pvalue))
