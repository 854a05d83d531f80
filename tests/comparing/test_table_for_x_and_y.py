"""`compare` on a table with named columns, against the same rows given as X and y."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import calib

ROWS = calib.example_patients().to_pandas()[["patient_id", "marker", "ward", "note", "relapse"]][::-1]
PIPELINE = make_pipeline(make_column_transformer((SimpleImputer(), ["marker"])), GaussianNB())
KEYS = {"test": "corrected_kfold_t", "k": 3, "metric": "auc", "rng": 0}


@pytest.mark.parametrize("other", ["naive_bayes", GaussianNB()])
def test_a_pipeline_gets_raw_rows_and_another_learner_coded_ones(other, tmp_path):
    ROWS.to_csv(path := tmp_path / "rows.csv", index=False)
    result = calib.compare(PIPELINE, other, path, "relapse", groups="patient_id", ignore=["note"], **KEYS)
    coded = pd.get_dummies(ROWS[["marker", "ward"]].fillna({"marker": ROWS.marker.median()}), dtype=float)
    for scores, learner, X in (result.scores_a, PIPELINE, ROWS), (result.scores_b, other, coded):
        expected = calib.compare(learner, None, X, ROWS.relapse, groups=ROWS.patient_id, **KEYS)
        np.testing.assert_allclose(scores, expected.scores_a)
    assert " ".join(result.methods().split()).count("empty cells filled once") == 1


def test_it_asks_about_a_column_that_looks_like_groups():
    with pytest.raises(calib.InputError, match="'patient_id' looks like a column of groups"):
        calib.compare("naive_bayes", "constant", ROWS, "relapse")
