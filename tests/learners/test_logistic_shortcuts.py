"""Logistic regression's shortcuts for many features or classes, against plain methods in double precision."""

import numpy as np
import pytest
from learner_cases import each_split, make_case, pack_splits
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from calib.learners import logistic, logistic_wide
from calib.learners.logistic import Logistic
from calib_kernels.arrays import Datasets

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # it stops at its rounding


def images(n_classes, n=150, n_features=110, blank=0):
    """Separable rows of correlated pixels from 0 to 255, the first `blank` of them always 0."""
    case = make_case(n, n_classes, n=n, n_features=n_features, trials=1, n_splits=1)
    X = case.data.X
    X[:] = np.clip(np.rint(100 * (X + np.roll(X, 1, axis=2))), 0, 255)
    X[..., :blank] = 0
    return case


def assert_is_optimal(case, C=1.0):
    """The probabilities' logarithms are compared, since separable classes leave most probabilities near 0 or 1."""
    ((where, X, y, new),) = each_split(case)
    model = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-14, max_iter=500).fit(X, y)
    scores = model.decision_function(new)
    expected = softmax(scores if scores.ndim > 1 else np.c_[0 * scores, scores], axis=1)
    np.testing.assert_allclose(np.log(Logistic(C=C).predict(*case, True)[where]), np.log(expected), atol=2e-3)
    np.testing.assert_array_equal(Logistic(C=C).predict(*case)[where], expected.argmax(1))


@pytest.fixture
def precisions(monkeypatch):
    """Those in which the wide solver has run. The last resort is barred."""
    seen, advance = set(), logistic_wide.advance
    monkeypatch.setattr(logistic_wide, "advance", lambda *given: (seen.add(given[0].dtype.name), advance(*given))[1])
    monkeypatch.delattr(logistic, "_newton_scores")
    return seen


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("n", "blank"), [(150, 0), (151, 50), (41, 0)])
def test_unscaled_images_in_single_precision(n_classes, n, blank, precisions):
    assert_is_optimal(images(n_classes, n, blank=blank))
    assert precisions == {"float32"}


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_slight_penalty_is_left_to_double_precision(n_classes, precisions):
    assert_is_optimal(images(n_classes), C=1e3)
    assert precisions == {"float64"}


def test_double_precision_takes_over_from_single(precisions, monkeypatch):
    monkeypatch.setitem(logistic_wide._MOST_STEPS, np.float32, 2)
    assert_is_optimal(images(2))
    assert precisions == {"float32", "float64"}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("room", [0, 10**8])
@pytest.mark.usefixtures("precisions")
def test_correlated_columns_with_and_without_factors(n_classes, room, monkeypatch):
    case = make_case(1, n_classes, n=600, n_features=50, trials=1, n_splits=1)
    case.data.X[:] = case.data.X.cumsum(axis=2).cumsum(axis=2) / 10
    made, factors = [], logistic_wide._factors
    monkeypatch.setattr(logistic_wide, "_LARGEST_FACTORS", room)
    monkeypatch.setattr(logistic_wide, "_factors", lambda *given: (made.append(1), factors(*given))[1])
    assert_is_optimal(case, C=10.0)
    assert bool(made) == bool(room)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.usefixtures("precisions")
def test_a_strong_common_factor_does_not_end_the_fit_early(n_classes):
    for seed in range(4):
        case = make_case(seed, n_classes, n=300, n_features=50, trials=1, n_splits=1)
        case.data.X[:] = 10 * case.data.X[..., :1] + case.data.X / 10
        assert_is_optimal(case, C=1e3)


def test_an_exact_tie_among_many_features_goes_to_the_lowest_class():
    X, y = np.full((1, 24, 60), 0.1), np.array([[3.0, 1.0, 2.0] * 7 + [0.0] * 3])
    held = [[[22, 23]]]
    predictions = Logistic().predict(Datasets(X, y, 4), pack_splits(held, held, 24), np.zeros(1, np.uint64))
    assert (predictions == 1).all()


@pytest.mark.parametrize("quirk", ["plain", "collinear", "few_values", "far_from_zero", "rare_class", "separable"])
def test_first_steps_in_single_precision_change_no_class(quirk, monkeypatch):
    case = make_case(2, 12, quirk, n=200, n_features=6, trials=5)
    classes, probabilities = Logistic().predict(*case), Logistic().predict(*case, True)
    monkeypatch.setattr(logistic, "_SINGLE_CLASSES", 13)
    np.testing.assert_array_equal(classes, Logistic().predict(*case))
    np.testing.assert_allclose(probabilities, Logistic().predict(*case, True), atol=1e-4)
