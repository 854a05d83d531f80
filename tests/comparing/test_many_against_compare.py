"""`compare_many` against `compare` on each pair, and the splits drawn without learners against both."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import GaussianNB
from statsmodels.stats.multitest import multipletests

import calib
from calib.comparing.drawing import draw_splits
from calib.comparing.example import example_patients

X, Y = make_classification(120, 5, flip_y=0.2, random_state=0)
GROUPS = np.arange(120) // 3
MODELS = {
    "base": "constant",
    "bayes": "naive_bayes",
    "line": {"learner": "naive_bayes", "features": [0, 1]},
    "near": "knn",
}


def numbers(result):
    return [result.estimate, result.pvalue, *result.confidence_interval(), *result.means]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"metric": "auc", "groups": GROUPS},
        {"scoring": "neg_log_loss", "cv": GroupKFold(4), "groups": GROUPS},
        {"test": "mcnemar"},
        {"test": "paired_bootstrap", "metric": "f1", "n_resamples": 50},
        {"test": "conservative_z", "k": 2, "halvings": 2, "alternative": "less", "null": 0.02},
    ],
)
def test_each_pair_is_compares_and_the_adjustment_is_statsmodels(keys):
    many = calib.compare_many(MODELS, X, Y, rng=3, **keys)
    for a, b, result, _ in many.pairs:
        assert numbers(result) == numbers(calib.compare(MODELS[a], MODELS[b], X, Y, rng=3, **keys))
    assert numbers(many.pair("near", "base")) == numbers(calib.compare("knn", "constant", X, Y, rng=3, **keys))
    expected = multipletests([pair.result.pvalue for pair in many.pairs], method="holm")[1]
    assert [pair.adjusted_pvalue for pair in many.pairs] == pytest.approx(expected)
    assert all(many.pair(a, b).estimate >= 0 for a, b in zip(many.ranking, many.ranking[1:], strict=False))
    for name, score in many.scores.items():
        low, high = score.confidence_interval()
        assert low <= many.means[name] <= high
        assert many.means[name] == pytest.approx(score.estimate)
    assert str(pickle.loads(pickle.dumps(many))) == str(many)


class Counted(GaussianNB):
    fits = 0

    def fit(self, X, y, sample_weight=None):
        Counted.fits += 1
        return super().fit(X, y, sample_weight)


def test_each_estimator_is_fitted_once_a_split_with_its_own_params_and_seeds():
    guess, weights, Counted.fits = DummyClassifier(strategy="uniform"), np.where(Y, 9.0, 1.0), 0
    models = {"one": guess, "two": guess, "three": guess, "plain": Counted(), "weighted": Counted()}
    keys = {"scoring": "balanced_accuracy", "k": 3, "rng": 0}
    many = calib.compare_many(models, X, Y, params={"weighted": {"sample_weight": weights}}, **keys)
    assert "The fits of 'weighted' were given sample_weight. The scores were not weighted." in many.methods()
    assert len({tuple(score.scores_a) for score in many.scores.values()}) == 5
    assert Counted.fits == 6
    assert numbers(many.pair("one", "two")) == numbers(calib.compare(guess, guess, X, Y, **keys))
    alone = calib.compare(GaussianNB(), None, X, Y, params={"sample_weight": weights}, **keys)
    assert many.scores["weighted"].confidence_interval() == alone.confidence_interval()


@pytest.mark.parametrize("keys", [{}, {"alternative": "greater"}, {"null": 0.5}])
def test_the_contenders_are_those_that_no_model_beats_whatever_the_hypothesis(keys):
    many, plain = (calib.compare_many(MODELS, X, Y, rng=0, **own) for own in (keys, {}))
    losers = {pair.b if pair.result.estimate > 0 else pair.a for pair in plain.pairs if pair.adjusted_pvalue <= 0.05}
    assert "base" in losers
    assert many.contenders() == [name for name in plain.ranking if name not in losers]


def test_tied_models_are_seldom_ruled_out():
    rng, trials = np.random.default_rng(0), 100
    models = {str(column): {"learner": "least_squares", "features": [column]} for column in range(5)}
    tables = ((X, X.sum(axis=1) + rng.normal(size=100)) for X in rng.normal(size=(trials, 100, 5)))
    errors = [len(calib.compare_many(models, *table, rng=rng).contenders()) < 5 for table in tables]
    assert np.mean(errors) <= 0.05 + 3 * np.sqrt(0.05 * 0.95 / trials)


def test_the_constant_learner_takes_a_table_of_text_and_empty_cells():
    table = example_patients().to_pandas()
    many = calib.compare_many(["constant", DummyClassifier()], table, table.relapse, k=2, rng=0)
    assert many.means["constant"] == many.means["DummyClassifier"]


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"a": "knn"}, "needs 2 or more"),
        ("knn", "should be a dict"),
        (["knn", "knn"], "'knn' is named twice"),
        ({"near": "knn", "far": None}, "far = None is unknown"),
        ({"near": "knn", "sum": "least_squares", "wide": {"learner": "knn", "features": [9]}}, "(sum|wide)\\."),
        ({str(number): "knn" for number in range(201)}, "which is the limit"),
    ],
)
def test_refusals_name_the_model(models, message):
    with pytest.raises(calib.InputError, match=message):
        calib.compare_many(models, X, Y)


@pytest.mark.parametrize(
    "keys", [{}, {"k": 4}, {"metric": "auc", "groups": GROUPS}, {"test": "sharp", "repeats": 3, "stratify": True}]
)
def test_splits_drawn_without_learners_are_compares(keys):
    result, drawing = calib.compare("knn", "constant", X, Y, rng=5, **keys), draw_splits(120, y=Y, rng=5, **keys)
    assert drawing.test_keys == result.test_keys
    for (train, test), (own_train, own_test) in zip(result.splits, drawing.pairs(), strict=True):
        assert (train.tolist(), test.tolist()) == (own_train.tolist(), sorted(own_test))


@pytest.mark.parametrize("keys", [{"metric": "auc"}, {"scoring": "recall", "test": "permutation", "n_resamples": 9}])
def test_a_rerun_on_some_rows_is_compare_on_those_rows(keys):
    rows, weights = np.arange(119, 29, -1), np.where(Y, 3.0, 1.0)
    keys = keys | ({} if "test" in keys else {"test": "corrected_t", "k": 3})

    def on(rows, rng):
        params = {"a": {"sample_weight": weights[rows]}}
        return calib.compare(
            GaussianNB(), GaussianNB(), X[rows], Y[rows], groups=GROUPS[rows], params=params, rng=rng, **keys
        )

    result = on(np.arange(120), 0)
    assert numbers(result._rerun(rows, 1)) == numbers(on(rows, 1))
    assert len(set(zip(result._groups, GROUPS, strict=True))) == result.n_groups == 40


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_a_negated_rmse_from_predictions_mirrors_the_metric(alternative):
    data, keys = (X[:, 1:], X[:, 0] ** 2), {"test": "paired_bootstrap", "n_resamples": 99, "rng": 0}
    negated = keys | {"scoring": "neg_root_mean_squared_error", "alternative": alternative}
    pair = calib.compare("knn", "constant", *data, **negated)
    plain = calib.compare("knn", "constant", *data, metric="rmse", alternative=alternative, **keys)
    assert numbers(pair) == pytest.approx([*numbers(plain)[:4], *np.negative(plain.means)])
    one = calib.compare("knn", None, *data, null=-2, **negated)
    plain = calib.compare(
        "knn", None, *data, metric="rmse", null=2, alternative=alternative.replace("greater", "less"), **keys
    )
    low, high = plain.confidence_interval()
    assert numbers(one) == pytest.approx([-plain.estimate, plain.pvalue, -high, -low, -plain.estimate])


@pytest.mark.parametrize(
    ("test", "keys", "own"),
    [
        ("corrected_kfold_t", {"k": 4, "alternative": "greater"}, "standard_error"),
        ("bayesian_t", {"k": 4, "rope": 0.1, "resampling": "kfold"}, "prob_a_better"),
        ("f_5x2cv", {}, "has_interval"),
    ],
)
def test_a_negated_loss_is_tested_as_if_the_scores_were_given(test, keys, own):
    data, scoring = (X[:, 1:], X[:, 0] ** 2), "neg_mean_absolute_error"
    result = calib.compare("knn", None, *data, scoring=scoring, test=test, null=-1.2, rng=0, **keys)
    plain = getattr(calib, test)(result.scores_a, null=-1.2, **{key: keys[key] for key in keys if key != "resampling"})
    assert result.scores_a.max() < 0
    for name in "estimate", "statistic", "pvalue", own:
        assert getattr(result, name) == pytest.approx(getattr(plain, name))
    assert result.accepted_nulls(0.1) == pytest.approx(plain.accepted_nulls(0.1))
    if plain.has_interval:
        assert result.equivalence((-2, -0.8)).pvalue == pytest.approx(plain.equivalence((-2, -0.8)).pvalue)


@pytest.mark.parametrize(("test", "words"), [("rowwise_cv", "number of rows"), ("corrected_t", "sign test")])
@pytest.mark.parametrize("scoring", ["neg_root_mean_squared_error", "neg_mean_squared_error"])
def test_a_negated_loss_without_spread_gets_its_own_tests_sentence(test, words, scoring):
    x = np.arange(120) % 2 + 0.5
    assert words in str(calib.compare("knn", None, x[:, None], x, scoring=scoring, test=test, rng=0))
