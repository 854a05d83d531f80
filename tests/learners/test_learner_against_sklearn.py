"""Each built-in learner against scikit-learn's, fitted afresh on every split's training rows."""

import numpy as np
import pytest
from learner_cases import LAYOUTS, QUIRKS, each_split, make_case, pack_splits
from scipy.spatial.distance import cdist
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from calib.learners import knn, least_squares, logistic
from calib.learners.constant import Constant
from calib.learners.knn import Knn
from calib.learners.least_squares import LeastSquares
from calib.learners.logistic import Logistic
from calib.learners.naive_bayes import NaiveBayes
from calib.splitting.subsets import RandomSplits
from calib_kernels.arrays import Datasets

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")
every_quirk = pytest.mark.parametrize("quirk", QUIRKS)


def cases(quirk, class_counts, **shape):
    """One case for each layout, with the class counts taking turns."""
    for number, layout in enumerate(LAYOUTS):
        seed = QUIRKS.index(quirk) * len(LAYOUTS) + number
        n_classes = class_counts[(number + QUIRKS.index(quirk)) % len(class_counts)]
        yield make_case(seed, n_classes, quirk, layout, **{"trials": 1, **shape})


def all_columns(values, y, n_classes):
    spread = np.zeros((len(values), n_classes))
    spread[:, np.unique(y).astype(int)] = values
    return spread


def assert_best_class(predicted, scores, tolerance):
    """The predicted class has the top score, up to the oracle's own error."""
    chosen = scores[np.arange(len(scores)), predicted.astype(int)]
    np.testing.assert_allclose(chosen, scores.max(1), rtol=tolerance, atol=tolerance)


def assert_classifier_matches(learner, case, oracle, tolerance):
    classes, probabilities = learner.predict(*case), learner.predict(*case, probabilities=True)
    for where, X, y, new in each_split(case):
        expected = all_columns(oracle(X, y, new) if np.ptp(y) else np.ones((len(new), 1)), y, case.data.n_classes)
        np.testing.assert_allclose(probabilities[where], expected, atol=tolerance)
        assert_best_class(classes[where], expected, tolerance)


@every_quirk
def test_constant_is_the_dummy(quirk):
    for case in cases(quirk, (0, 2, 5)):
        predictions = Constant().predict(*case)
        for where, X, y, new in each_split(case):
            dummy = DummyClassifier() if case.data.n_classes else DummyRegressor()
            np.testing.assert_allclose(predictions[where], dummy.fit(X, y).predict(new), rtol=1e-11)
        if case.data.n_classes:
            oracle = lambda X, y, new: DummyClassifier().fit(X, y).predict_proba(new)  # noqa: E731
            assert_classifier_matches(Constant(), case, oracle, 1e-12)


def assert_least_squares_matches(case, ridge):
    learner, n_classes = LeastSquares(ridge=ridge), case.data.n_classes
    predictions, scores = learner.predict(*case), learner.for_ranking().predict(*case, probabilities=n_classes > 0)
    for where, X, y, new in each_split(case):
        targets = np.eye(n_classes)[y.astype(int)] if n_classes else y
        # scikit-learn's default cut on singular values would drop sound columns beside one with a huge outlier.
        model = Ridge(ridge, solver="svd") if ridge else LinearRegression(tol=1e-13)
        expected = model.fit(X - X[0], targets).predict(new - X[0])
        size = np.abs(expected - np.median(targets)).max() + np.ptp(targets)
        np.testing.assert_allclose(scores[where], expected, rtol=1e-13, atol=1e-7 * size)
        if n_classes:
            assert_best_class(predictions[where], expected, 1e-7)


@every_quirk
@pytest.mark.parametrize("ridge", [0.0, 2.0])
@pytest.mark.parametrize("path", ["few features", "normal equations", "line", "afresh"])
def test_least_squares_is_linear_regression_or_ridge(quirk, ridge, path, monkeypatch):
    if path == "afresh":
        monkeypatch.setattr(least_squares, "_solvers", lambda *_: [])
    if path == "normal equations":
        monkeypatch.setattr(least_squares, "MOST_FEATURES", 0)
    for case in cases(quirk, (0,), n_features=1) if path == "line" else cases(quirk, (0, 2, 4)):
        assert_least_squares_matches(case, ridge)


@pytest.mark.parametrize("ridge", [0.0, 2.0])
@pytest.mark.parametrize("quirk", ["plain", "collinear", "duplicate_rows", "constant_column"])
@pytest.mark.parametrize(("n", "n_features"), [(40, 90), (70, 40), (1500, 5)])
def test_least_squares_on_wide_and_long_data(n, n_features, quirk, ridge):
    assert_least_squares_matches(make_case(n, 0, quirk, n=n, n_features=n_features, trials=1), ridge)


@every_quirk
@pytest.mark.parametrize("ridge", [0.0, 2.0])
def test_least_squares_with_more_features_than_rows(quirk, ridge):
    for case in cases(quirk, (0, 2, 7), n=24, n_features=210):
        assert_least_squares_matches(case, ridge)


@pytest.mark.parametrize("ridge", [0.0, 2.0])
@pytest.mark.parametrize(("n_features", "n_classes"), [(1, 2), (2, 0), (2, 2), (3, 0), (6, 0), (6, 2)])
def test_few_sound_features_need_no_other_kernel(n_features, n_classes, ridge, monkeypatch):
    case = make_case(3, n_classes, n_features=n_features, trials=1, n_splits=35)
    assert_least_squares_matches(case, ridge)
    expected = LeastSquares(ridge=ridge).predict(*case)
    monkeypatch.setattr(least_squares, "predict_least_squares", None)
    np.testing.assert_array_equal(LeastSquares(ridge=ridge).predict(*case), expected)


@pytest.mark.parametrize("n_classes", [0, 7])
def test_copies_among_wide_rows_need_no_fresh_fit(n_classes, monkeypatch):
    case = make_case(5, n_classes, n=30, n_features=50)
    case.data.X[:, 20:], case.data.y[:, 20:] = case.data.X[:, :10], case.data.y[:, :10]
    monkeypatch.delattr(least_squares, "_scores")
    assert_least_squares_matches(case, 0.0)


@pytest.mark.parametrize("gap", [1e-2, 1e-3, 1e-4, 1e-5])
def test_least_squares_with_nearly_collinear_columns(gap):
    case = make_case(1, 0)
    case.data.X[..., 1] = case.data.X[..., 0] + gap * case.data.X[..., 1]
    assert_least_squares_matches(case, 0.0)


@pytest.mark.parametrize("n_classes", [2, 26])
def test_least_squares_classes_are_the_ridge_classifiers(n_classes):
    case = make_case(2, n_classes)
    predictions = LeastSquares(ridge=1).predict(*case)
    for where, X, y, new in each_split(case):
        np.testing.assert_array_equal(predictions[where], RidgeClassifier().fit(X, y).predict(new))


def logistic_oracle(C):
    def probabilities(X, y, new):
        model = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-13, max_iter=500)
        centre = np.median(X, axis=0)
        return model.fit(X - centre, y).predict_proba(new - centre)

    return probabilities


def tame(case):
    """Shrink a huge outlier, beside which scikit-learn's solvers give up."""
    np.minimum(case.data.X, 1e3, out=case.data.X, where=case.data.X == 1e9)
    return case


@every_quirk
@pytest.mark.parametrize("C", [0.01, 1.0, 1e4])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::scipy.linalg.LinAlgWarning")
def test_logistic_is_logistic_regression(quirk, C):
    for case in cases(quirk, (2, 4)):
        assert_classifier_matches(Logistic(C=C), tame(case), logistic_oracle(C), 1e-3)


@pytest.mark.parametrize("quirk", [quirk for quirk in QUIRKS if quirk != "held_outlier"])
def test_logistic_with_many_features_is_logistic_regression(quirk, monkeypatch):
    monkeypatch.setattr(logistic, "_NARROW", 0)
    for case in cases(quirk, (2, 4), n_splits=1):
        assert_classifier_matches(Logistic(C=0.1), case, logistic_oracle(0.1), 5e-3)


@pytest.mark.parametrize("n_classes", [2, 26])
def test_logistic_on_several_chunks_of_rows(n_classes):
    case = make_case(3, n_classes, layout="ragged", n=400, trials=1)
    assert_classifier_matches(Logistic(), case, logistic_oracle(1.0), 1e-3)


@every_quirk
def test_naive_bayes_is_gaussian_nb(quirk):
    def oracle(X, y, new):
        return GaussianNB().fit(X - X[0], y).predict_proba(new - X[0])

    for case in cases(quirk, (2, 5), n=200 if quirk == "plain" else 60, n_features=18):
        assert_classifier_matches(NaiveBayes(), case, oracle, 1e-5)


def assert_knn_matches_a_stable_sort(learner, case):
    n_classes, predictions = case.data.n_classes, learner.predict(*case)
    shares = learner.predict(*case, probabilities=n_classes > 0)
    weights = [weight**learner.weight_power for weight in learner.feature_weights or [1.0] * case.data.X.shape[2]]
    for where, X, y, new in each_split(case):
        distances = sum(w * cdist(new[:, [j]], X[:, [j]], "sqeuclidean") for j, w in enumerate(weights))
        near = y[distances.argsort(1, kind="stable")[:, : learner.n_neighbors]]
        expected = np.eye(n_classes)[near.astype(int)].mean(1) if n_classes else near.mean(1)
        np.testing.assert_allclose(shares[where], expected, rtol=1e-11)
        if n_classes:
            np.testing.assert_array_equal(predictions[where], expected.argmax(1))


@every_quirk
@pytest.mark.parametrize("tree", [False, True])
@pytest.mark.parametrize("k", [1, 5, 25])
def test_knn_takes_the_lowest_of_the_nearest_rows(quirk, tree, k, monkeypatch):
    if tree:
        monkeypatch.setattr(knn, "_TREE_ROWS", 0)
    for case in [*cases(quirk, (0, 2, 5), trials=2), *(make_case(k, 0, quirk, n_splits=few) for few in (1, 2))]:
        weights = [0.0, 3.0, 0.1, 1.0] if k == 5 and quirk != "wide" else None
        assert_knn_matches_a_stable_sort(Knn(n_neighbors=k, feature_weights=weights, weight_power=2), case)


@pytest.mark.parametrize("quirk", ["plain", "few_values", "held_outlier"])
@pytest.mark.parametrize("scale", [1e-30, 1.0, 1e30])
@pytest.mark.parametrize("n_features", [1, 3], ids=["k-d tree", "blocks of keys"])
def test_knn_on_many_rows(quirk, scale, n_features):
    case = make_case(4, 0, quirk, n=1100, n_features=n_features, trials=1)
    case.data.X[:] *= scale
    assert_knn_matches_a_stable_sort(Knn(), case)


@pytest.mark.parametrize("tree_rows", [0, 500])
@pytest.mark.parametrize("listed_at_once", [1, 2**22])
@pytest.mark.parametrize("k", [1, 5])
def test_knn_that_keeps_its_lists_for_other_splits_of_a_batch(k, listed_at_once, tree_rows, monkeypatch):
    monkeypatch.setattr(knn, "_TREE_ROWS", tree_rows)
    monkeypatch.setattr(knn, "_LISTED_AT_ONCE", listed_at_once)
    case, learner = make_case(7, 3, "few_values", n=60, trials=2), Knn(n_neighbors=k).for_one_batch(5)
    for count, n_train, n_test in (3, 55, 5), (4, 30, 10), (1, 50, 10), (3, 10, 50), (5, 45, 15):
        splits = RandomSplits(n=60, count=count, n_train=n_train, n_test=n_test).draw(case.seeds, None)
        assert_knn_matches_a_stable_sort(learner, case._replace(splits=splits))
    assert set(learner._lists) == ({40, 60} if listed_at_once > 1 else set())


def test_knn_raises_weights_to_the_last_bit_as_python_does():
    weights = [10.0, 1.0, 0.1] * 6
    for power in np.random.default_rng(0).uniform(0, 2, 200).tolist():
        raised = Knn(feature_weights=weights, weight_power=power)._weights(len(weights))
        assert raised.tolist() == [weight**power for weight in weights]


def test_knn_in_clusters_too_far_apart_for_single_precision():
    case = make_case(5, 0, n=300)
    case.data.X[:, ::2] += 1e6
    assert_knn_matches_a_stable_sort(Knn(), case)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_knn_is_k_neighbors(n_classes):
    case = make_case(6, n_classes)
    predictions = Knn().predict(*case)
    for where, X, y, new in each_split(case):
        model = KNeighborsClassifier() if n_classes else KNeighborsRegressor()
        np.testing.assert_allclose(predictions[where], model.fit(X, y).predict(new))


@pytest.mark.parametrize("learner", [Constant(), LeastSquares(), Logistic(), NaiveBayes()], ids=lambda x: x.name)
def test_an_exact_tie_goes_to_the_lowest_class_whatever_the_held_rows_say(learner):
    X, y = np.full((1, 13, 2), 0.1), np.array([[1.0, 2.0] * 5 + [2.0] * 3])
    held = [[[10, 11, 12]] * 3]
    predictions = learner.predict(Datasets(X, y, 3), pack_splits(held, held, 13), np.zeros(1, np.uint64))
    assert (predictions == 1).all()
