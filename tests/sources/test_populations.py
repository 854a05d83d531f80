import numpy as np
import pytest
from monte_carlo import assert_mean, assert_uniform, assert_within_error
from scipy import special, stats
from studies import only_row

import calib
from calib._base.seeds import Trials
from calib_kernels.sources.populations import table_rows


def draw(trials=50, n=1000, **keys):
    problem = {"n": n, "a": "constant", **keys}
    source = calib.Study(problem, {"name": "kfold_t", "k": 2}).problems[0].source
    data = source.draw(Trials(0, 0, trials), n).data
    return data.X.reshape(trials * n, -1), data.y.ravel()


@pytest.mark.parametrize("df", [None, 5.0])
def test_linear_has_its_stated_distribution(df):
    keys = {"coef": [2, -1], "n_features": 3, "intercept": 100, "x_mean": 10, "x_variance": 4, "noise_variance": 9}
    X, y = draw(source="linear", noise_df=df, **keys)
    assert stats.kstest((X.ravel() - 10) / 2, "norm").pvalue > 1e-4
    noise = (y - 100 - X @ [2, -1, 0]) / 3
    assert stats.kstest(noise, stats.t(df, scale=np.sqrt(1 - 2 / df)).cdf if df else "norm").pvalue > 1e-4
    assert_mean(noise[:, None] * (X - 10), 0)


def test_logistic_model_has_linear_log_odds():
    X, y = draw(source="logistic_model", coef=[1, -2], intercept=-1)
    surprise = y - special.expit(X @ [1, -2] - 1)
    assert_mean(surprise[:, None] * np.c_[X, np.ones(len(y))], 0)


def test_gaussians_have_their_stated_distribution():
    X, y = draw(source="gaussians", n_features=3, mean=2, variance=0.25, prior=0.2)
    assert_mean(y, 0.2)
    assert stats.kstest(X[y == 0].ravel(), "norm").pvalue > 1e-4
    assert stats.kstest(X[y == 1].ravel(), stats.norm(2, 0.5).cdf).pvalue > 1e-4


def test_noise_is_fair_and_unrelated():
    assert_uniform(np.column_stack(draw(source="noise", n_features=3)), 16)


@pytest.mark.parametrize(("replace", "possible"), [(True, 125), (False, 60)])
def test_table_rows_are_uniform(replace, possible):
    assert_uniform(table_rows(Trials(0, 0, 20_000).seeds(), 3, 5, replace), possible)


def test_letter_is_the_published_table():
    X, y = draw(trials=1, n=20_000 - 2, source="letter", replace=False)
    assert (X.shape[1], X.min(), X.max(), len(np.unique(y))) == (16, 0, 15, 26)
    assert np.sum(y == 0) in range(787, 790)  # there are 789 As


def test_copies_of_a_test_row_do_not_train():
    # The labels are noise, so only a leaked copy could lift 1-NN above chance.
    rng = np.random.default_rng(0)
    table = {"x": rng.random(2000), "y": np.arange(2000) % 2}
    problem = {"source": "table", "path": table, "label": "y", "n": 2000, "a": {"learner": "knn", "n_neighbors": 1}}
    row = only_row(problem, {"name": "corrected_t", "k": 3}, trials=50)
    assert_within_error([row["truth"], row["estimate_mean"]], 0.5, 0.5 / np.sqrt(1000))
    assert row["n_train_effective"] == 1600


@pytest.mark.parametrize(
    "keys",
    [{"source": "noise"}, {"source": "gaussians"}, {"source": "letter"}, {"source": "wine", "replace": False}],
    ids=lambda keys: keys["source"],
)
def test_labels_alone_are_those_of_the_whole_data_sets(keys):
    source = calib.Study({"n": 300, "a": "constant", **keys}, {"name": "kfold_t"}).problems[0].source
    whole, labels = source.draw(Trials(0, 3, 6), 300), source.draw_labels(Trials(0, 3, 6), 300)
    assert labels.data.X.shape == (3, 300, 0)
    np.testing.assert_array_equal(labels.data.y, whole.data.y)
    np.testing.assert_array_equal(labels.origins, whole.origins)
    if whole.training:
        np.testing.assert_array_equal(labels.training.data.y, whole.training.data.y)


def test_a_users_resampling_sees_features_that_no_learner_reads():
    widths = set()

    class ByFirstFeature:
        def split(self, X, y=None, groups=None):
            widths.add(X.shape[1])
            order = np.argsort(X[:, 0])
            yield order[10:], order[:10]

    problem = {"source": "gaussians", "n_features": 3, "n": 40, "a": "constant"}
    next(calib.simulate(problem, ByFirstFeature(), trials=30, workers=1))
    assert widths == {3}
