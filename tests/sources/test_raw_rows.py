"""What an estimator gets of a table with text and empty cells, against a plain loop on the DataFrame."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import calib
from calib._base.seeds import Trials
from calib.splitting.related import for_training

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "patient_id": np.repeat(np.arange(40), 3),
        "age": np.where(RNG.random(120) < 0.1, np.nan, RNG.normal(size=120).round(3)),
        "ward": RNG.choice(np.array(["east", "west", "north", np.nan], object), 120),
        "note": [f"seen on day{day} and {RNG.choice(['pale', 'rosy'])}" for day in range(120)],
        "ill": RNG.choice(np.array(["yes", "no", None], object), 120, p=[0.45, 0.5, 0.05]),
    },
    index=RNG.permutation(120),
)
PROBLEM = {"source": "table", "path": FRAME, "label": "ill", "groups": "patient_id", "n": 90, "metric": "auc"}
TEST = {"name": "corrected_t", "k": 2}
BY_NAME = make_pipeline(
    make_column_transformer(
        (SimpleImputer(add_indicator=True), ["age"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["ward"]),
        (CountVectorizer(), "note"),
    ),
    LogisticRegression(class_weight={"yes": 3, "no": 1}),
)


@pytest.mark.parametrize("saved", [False, True])
def test_a_pipeline_gets_the_raw_rows(tmp_path, saved):
    FRAME.to_csv(tmp_path / "visits.csv", index=False)
    keys = PROBLEM | {"a": BY_NAME, "b": "logistic", "path": tmp_path / "visits.csv" if saved else FRAME}
    (block,) = calib.simulate(keys, TEST, trials=1, workers=1)
    study, trials = calib.Study(keys, TEST), Trials(0, 0, 1)
    problem, labelled = study.problems[0], FRAME.dropna(subset="ill")
    sample = problem.source.draw(trials, 90)
    sample, splits = for_training(sample, problem.splits(trials, sample, *study.designs[0].splitters(problem)), True)
    for split in range(2):
        train = labelled.iloc[np.delete(sample.origins[0], splits.held[0, split, : splits.n_held[0, split]])]
        test = labelled.iloc[sample.origins[0, splits.test[0, split, : splits.n_test[0, split]]]]
        model = clone(BY_NAME).fit(train, train.ill)
        assert block.a[0, split] == pytest.approx(roc_auc_score(test.ill, model.decision_function(test)))
    assert problem.source.coded.raw_columns == ("age", "ward", "note")


@pytest.mark.parametrize(
    ("estimator", "ignore", "form"),
    [
        (GridSearchCV(BY_NAME, {"logisticregression__C": [1]}, cv=GroupKFold(2)), None, "raw rows"),
        (make_pipeline(StandardScaler(), LogisticRegression()), None, "coded numbers"),
        (make_pipeline(StandardScaler(), LogisticRegression()), ["ward", "note"], "coded numbers"),
        (HistGradientBoostingClassifier(max_iter=1), ["ward", "note"], "raw rows"),
        (LogisticRegression(), None, "coded numbers"),
    ],
)
def test_an_estimator_gets_the_form_that_it_can_take(estimator, ignore, form):
    keys = PROBLEM | {"a": estimator, "ignore": ignore, "metric": "error"}
    problem = calib.Study(keys, TEST).problems[0]
    assert form in problem.notes()[-1] == problem.with_key("a.flip", 0.1).notes()[-1]
    assert next(calib.simulate(keys, TEST, trials=1, workers=1)).a.shape == (1, 2)


def test_a_change_that_only_a_pipeline_sees_makes_another_problem():
    first, second = (
        calib.Study(PROBLEM | {"a": BY_NAME, "path": frame}, TEST).identity
        for frame in (FRAME, FRAME.assign(note=FRAME.note.str.upper()))
    )
    assert first != second


def test_a_study_file_names_a_pipeline_in_a_file_beside_it(tmp_path):
    (tmp_path / "models.py").write_text("from sklearn.dummy import DummyClassifier\nprior = DummyClassifier()")
    (block,) = calib.simulate(PROBLEM | {"a": "models.py:prior"}, TEST, trials=1, workers=1, folder=tmp_path)
    assert block.a.tolist() == [[0.5, 0.5]]
