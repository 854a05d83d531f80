"""Scores that need every class get it in every test set."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, make_scorer
from sklearn.naive_bayes import GaussianNB

import calib

Y = np.arange(200) < 8
X = (10.0 * Y + np.random.default_rng(0).normal(0, 0.5, 200))[:, None]  # any honest score is 1
SCORERS = "f1", "f1_macro", "f1_weighted", "roc_auc", "average_precision", "precision", "recall", "balanced_accuracy"
SCORES = [
    *({"metric": name} for name in ("f1", "macro_f1", "auc")),
    *({"scoring": name} for name in (*SCORERS, "jaccard", "matthews_corrcoef", make_scorer(f1_score))),
    {"scoring": lambda model, X, y: f1_score(y, model.predict(X))},
]


@pytest.mark.parametrize("test", ["corrected_t", "corrected_kfold_t"])
@pytest.mark.parametrize("score", SCORES)
def test_a_perfect_learner_scores_1(score, test):
    result = calib.compare(GaussianNB(), None, X, Y, test=test, rng=0, **score)
    assert result.scores_a.tolist() == [1] * (15 if test == "corrected_t" else 8)
    assert all(Y[rows].any() for _, rows in result.splits)


def test_fewer_folds_are_the_design_that_is_tested():
    keys = {"test": "corrected_kfold_t", "scoring": "f1", "repeats": 2, "rng": 0}
    noisy = X + np.random.default_rng(1).normal(0, 3, X.shape)
    found, asked = (calib.compare("naive_bayes", "constant", noisy, Y, **keys, **k) for k in ({}, {"k": 8}))
    assert (found.pvalue, found.n_train, found.df) == (asked.pvalue, 175, 15)


@pytest.mark.parametrize("score", [{}, {"metric": "log_loss"}, {"scoring": "accuracy"}, {"scoring": "neg_brier_score"}])
def test_a_mean_over_rows_is_not_stratified(score):
    result = calib.compare(GaussianNB(), None, X, Y, k=15, rng=0, **score)
    assert max(Y[rows].sum() for _, rows in result.splits) > 2


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ({"test": "kfold_t", "k": 10}, {"k": 8}),
        ({"test": "sharp", "k": 5, "repeats": 3}, {"k": 4}),
        ({"test_fraction": 0.05}, {"test_fraction": 0.13}),
    ],
)
def test_too_few_positives_are_refused_with_a_remedy_that_works(keys, remedy):
    ((key, value),) = remedy.items()
    with pytest.raises(calib.InputError, match=f"f1 needs the class True .* only 8 rows; use {key}={value}, "):
        calib.compare("naive_bayes", None, X, Y, metric="f1", rng=0, **keys)
    result = calib.compare("naive_bayes", None, X, Y, metric="f1", rng=0, **keys | remedy)
    assert all(Y[rows].any() for _, rows in result.splits)


def test_a_positive_is_found_among_the_negatives_of_its_group():
    groups = np.arange(200) % 40
    result = calib.compare("naive_bayes", None, X, Y, metric="f1", groups=groups, test="kfold_t", rng=0)
    assert result.scores_a.tolist() == [1] * 8
    with pytest.raises(calib.InputError, match="only 1 group;"):
        calib.compare("naive_bayes", None, X, Y, metric="f1", groups=np.arange(200) // 10, rng=0)


def test_a_rare_one_among_many_classes_counts_only_where_classes_weigh_the_same():
    y = np.where(np.arange(200) < 2, 2, np.arange(200) % 2)
    with pytest.raises(calib.InputError, match="f1_macro needs the class 2"):
        calib.compare(GaussianNB(), None, X, y, scoring="f1_macro", k=15, rng=0)
    assert len(calib.compare(GaussianNB(), None, X, y, scoring="f1_weighted", k=15, rng=0).splits) == 15


def test_unstratified_splits_are_for_the_asking():
    with pytest.warns(UserWarning, match="some of these splits lack it") as caught:
        result = calib.compare("naive_bayes", None, X, Y, metric="f1", test="kfold_t", stratify=False, rng=0)
    assert result.scores_a.tolist() == [Y[rows].any() for _, rows in result.splits]
    assert (len(result.splits), caught[0].filename) == (10, __file__)
