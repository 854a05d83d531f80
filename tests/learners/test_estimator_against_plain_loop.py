"""A wrapped scikit-learn estimator against fitting it by hand."""

import cloudpickle
import numpy as np
import pytest
from learner_cases import LAYOUTS, each_split, make_case, one_trial
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Lasso, Ridge, RidgeCV
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners import make_learner


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_pipeline_predicts_as_in_a_plain_loop(layout):
    pipeline, case = make_pipeline(StandardScaler(copy=False), GaussianNB()), make_case(1, 3, "rare_class", layout)
    learner = make_learner(pipeline, "a.")
    classes, probabilities = learner.predict(*case), learner.predict(*case, True)
    for where, X, y, new in each_split(case):
        model = clone(pipeline).fit(X, y.astype(int))
        np.testing.assert_array_equal(classes[where], model.predict(new.copy()))
        np.testing.assert_array_equal(probabilities[where][:, model.classes_], model.predict_proba(new))
        np.testing.assert_allclose(probabilities[where].sum(1), 1)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), ExtraTreesRegressor(2)),
        RidgeCV(np.logspace(-1, 2, 8), cv=ShuffleSplit(1)),
    ],
    ids=["step", "splitter"],
)
def test_nested_randomness_follows_the_trials_seed_and_the_split(estimator):
    learner, case = make_learner(estimator, "a."), make_case(2, 0, n_splits=4)
    case.splits.test[:], case.splits.held[:] = case.splits.test[:, :1], case.splits.held[:, :1]
    predictions = learner.predict(*case)
    np.testing.assert_array_equal(learner.predict(*one_trial(case, 1))[0], predictions[1])
    assert (predictions != predictions[:, :1]).any()
    assert (learner.predict(case.data, case.splits, case.seeds + np.uint64(1)) != predictions).any()
    assert "random_state=" not in learner.label().replace("random_state=None", "")


def test_a_fit_leaves_nothing_for_the_next():
    estimator, case = Lasso(0.1, warm_start=True, tol=0.1), make_case(3, 0)
    predictions = make_learner(estimator, "a.").predict(*case)
    for where, X, y, new in each_split(case):
        np.testing.assert_array_equal(predictions[where], clone(estimator).fit(X, y).predict(new))


def test_a_given_random_state_is_kept():
    estimator, case = ExtraTreesRegressor(2, random_state=7), make_case(3, 0)
    predictions = make_learner(estimator, "a.").predict(*case)
    for where, X, y, new in each_split(case):
        np.testing.assert_array_equal(predictions[where], clone(estimator).fit(X, y).predict(new))


def test_decision_scores_serve_only_a_ranking():
    learner, case = make_learner("sklearn.svm.SVC", "a."), make_case(4, 2)
    with pytest.raises(InputError, match="has no predict_proba"):
        learner.check(Task(4, 2), 40, True)
    learner.for_ranking().check(Task(4, 2), 40, True)
    scores = learner.for_ranking().predict(*case, True)
    for where, X, y, new in each_split(case):
        np.testing.assert_array_equal(scores[where][:, 1], SVC().fit(X, y).decision_function(new))
    with pytest.raises(InputError, match="pairs of classes"):
        learner.with_key("decision_function_shape", "ovo").for_ranking().check(Task(4, 3), 40, True)


def test_keys_labels_and_pickles():
    learner = make_learner({"learner": "sklearn.svm.SVC", "C": 2.0, "features": [0]}, "a.")
    assert learner.with_key("C", 3.0).with_key("flip", 0.1).label() == "SVC(C=3.0, features=[0], flip=0.1)"
    assert learner.label() == "SVC(C=2.0, features=[0])"
    assert (learner.for_classes, learner.holds_gil) == (True, True)
    pipeline = make_pipeline(FunctionTransformer(lambda X: X**2), Ridge())
    learner, case = make_learner({"learner": pipeline, "ridge__alpha": 3.0}, "a."), make_case(5, 0)
    copy = cloudpickle.loads(cloudpickle.dumps(learner))
    assert copy.label() == learner.label()
    assert "Ridge(alpha=3.0)" in copy.label()
    assert (pipeline[-1].alpha, copy.for_classes) == (1.0, False)
    np.testing.assert_array_equal(copy.predict(*case), learner.predict(*case))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sklearn.svm.Nothing", "b.learner = 'sklearn.svm.Nothing' cannot be imported"),
        ("math.sqrt", "b.learner = 'math.sqrt' is not an estimator"),
        (StandardScaler(), r"b.learner = StandardScaler\(\) cannot predict"),
        ("sklearn.pipeline.Pipeline", "b.steps is missing"),
        ({"learner": "sklearn.svm.SVC", "c": 1}, "b.c = 1: SVC has no such key; use one of: C, "),
        ({"learner": "sklearn.svm.SVC", "C": -1}, r"b.learner = SVC\(C=-1\): The 'C' parameter"),
        ({"learner": "sklearn.svm.SVC", "flip": -1}, "b.flip = -1"),
    ],
)
def test_a_bad_spec_names_its_key(spec, message):
    with pytest.raises(InputError, match=f"^{message}"):
        make_learner(spec, "b.")


def test_a_regressor_is_refused_for_classes():
    with pytest.raises(InputError, match="predicts numbers"):
        make_learner(Ridge(), "a.").check(Task(4, 2), 40, False)


class Fixed(BaseEstimator):
    def __init__(self, answer=0.0):
        self.answer = answer

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.full(len(X), 1 / self.answer)


@pytest.mark.parametrize(
    ("answer", "n_classes", "error"), [(0.0, 0, ZeroDivisionError), (np.nan, 0, ValueError), (0.5, 2, ValueError)]
)
def test_exceptions_and_impossible_predictions_stop_the_run(answer, n_classes, error):
    with pytest.raises(error):
        make_learner(Fixed(answer), "a.").predict(*make_case(6, n_classes))
