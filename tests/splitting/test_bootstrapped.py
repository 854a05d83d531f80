"""Splits of bootstrap samples: their law, related rows, and the scores on them against plain fits with weights."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import calib
from calib._base.seeds import Trials
from calib.splitting.bootstrapped import Bootstrapped
from calib.splitting.related import redraw_sample
from calib.splitting.sample import Sample
from calib_kernels.arrays import Datasets


def redrawn(y, n_test, trials=1, seed=0, splits=6, stratify=False, n_train=None, **related):
    """Each trial's splits, as the data set's rows with their repeats."""
    n = len(y)
    data = Datasets(np.zeros((trials, n, 1)), np.tile(y, (trials, 1)).astype(float), 2)
    sample = Sample(data, **{key: np.int32(rows)[None] for key, rows in related.items()})
    sizes = {"n": n, "n_train": n_train or n - n_test, "n_test": n_test}
    splitter = Bootstrapped(**sizes, count=splits, bootstrap=0, stratify=stratify)
    rows, _, (test, tested, held, n_held, _) = redraw_sample(splitter, sample, Trials(seed, 0, trials).seeds())
    return [
        [(np.delete(own, held[t, s, : n_held[t, s]]), own[test[t, s, : tested[t, s]]]) for s in range(splits)]
        for t, own in enumerate(rows)
    ]


def test_the_weights_are_multinomial_and_all_copies_fall_on_one_side():
    trials = redrawn(np.zeros(40), 10, trials=2000, splits=2)
    for first, second in trials:
        assert sorted(np.concatenate(first)) == sorted(np.concatenate(second))
        assert not set(first[0]) & set(first[1])
    weights = np.array([np.bincount(np.concatenate(first), minlength=40) for first, _ in trials])
    tested = np.array([len(first[1]) for first, _ in trials])
    for values, law in (weights[:, 0], stats.binom(40, 1 / 40)), (tested, stats.binom(40, 1 / 4)):
        for value in range(int(law.ppf(0.99))):
            assert stats.binomtest(int(np.sum(values == value)), 2000, law.pmf(value)).pvalue > 1e-4


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_drawn_and_split_whole(seed):
    groups = np.random.default_rng(seed).permutation(np.repeat(np.arange(6), np.arange(1, 7)))
    for train, test in redrawn(np.zeros(21), 4, seed=seed, groups=groups)[0]:
        weights = np.bincount(np.concatenate([train, test]), minlength=21)
        by_group = [set(weights[groups == group]) for group in range(6)]
        assert (list(map(len, by_group)), sum(map(max, by_group))) == ([1] * 6, 6)
        assert (len(set(groups[test])), set(groups[train]) & set(groups[test])) == (1, set())


def test_rows_left_over_take_no_part():
    for train, test in redrawn(np.zeros(60), 8, n_train=40)[0]:
        assert max(*train, *test) < 48


def test_stratified_splits_have_a_rare_class_on_both_sides_though_its_count_varies():
    y, counts = np.arange(60) < 8, set()
    for splits in redrawn(y, 10, trials=50, stratify=True):
        assert all(y[train].any() and y[test].any() for train, test in splits)
        counts.add(y[np.concatenate(splits[0])].sum())
    assert len(counts) > 5


@pytest.mark.parametrize(("n", "n_test"), [(2, 1), (3, 2), (4, 2)])
@pytest.mark.parametrize("stratify", [False, True])
def test_no_side_is_ever_empty(n, n_test, stratify):
    for splits in redrawn(np.arange(n), n_test, trials=100, stratify=stratify):
        assert all(len(train) and len(test) for train, test in splits)


def keep(a, b, null, bootstraps_a):
    keep.scores = bootstraps_a
    return 0.5


@pytest.mark.parametrize("groups", [None, np.sqrt(np.arange(120) * 5).astype(int)])
def test_compare_scores_the_bootstraps_as_a_plain_fit_with_weights_does(groups):
    X, y = make_classification(120, 4, flip_y=0.2, random_state=0)
    seen = []

    class Spy(GaussianNB):
        def fit(self, X, y):
            seen.append([X[:, 0].astype(int)])
            return super().fit(X[:, 1:], y)

        def predict(self, X):
            seen[-1].append(X[:, 0].astype(int))
            return super().predict(X[:, 1:])

    keys = {"resampling": "bootstrapped_splits", "k": 2, "bootstraps": 3, "bootstrap_splits": 4, "groups": groups}
    calib.compare(Spy(), None, np.column_stack([np.arange(120), X]), y, test=keep, null=0, rng=0, **keys)
    calib.compare("naive_bayes", None, X, y, test=keep, null=0, rng=0, **keys)
    plain, units = [], np.arange(120) if groups is None else groups
    for train, test in seen[2:]:
        assert not set(units[train]) & set(units[test])
        (train, weights), (test, test_weights) = (np.unique(rows, return_counts=True) for rows in (train, test))
        model = GaussianNB().fit(X[train], y[train], sample_weight=weights)
        plain.append(1 - model.score(X[test], y[test], sample_weight=test_weights))
        assert weights.max() > 1
    np.testing.assert_allclose(keep.scores, np.reshape(plain, (3, 4)), atol=1e-12)


def test_a_study_scores_the_bootstraps_as_a_plain_loop_does():
    problem = {"source": "linear", "n": 30, "a": "least_squares", "b": "constant"}
    test = {"name": "bootstrap_cv", "k": 2, "bootstraps": 2, "bootstrap_splits": 3}
    block = next(calib.simulate(problem, test, trials=2, workers=1))
    study, trials = calib.Study(problem, test), Trials(0, 1, 2)
    own = study.problems[0]
    sample = own.source.draw(trials, 30)
    for scores, splitter in zip(block.extra["bootstraps_a"][1], study.designs[0].splitters(own)[1:], strict=True):
        rows, _, splits = own.redrawn(trials, sample, splitter)
        x, y = sample.data.X[0, rows[0], 0], sample.data.y[0, rows[0]]
        for score, padded, count in zip(scores, splits.test[0], splits.n_test[0], strict=True):
            tested = padded[:count]
            line = np.polyfit(np.delete(x, tested), np.delete(y, tested), 1)
            assert score == pytest.approx(np.mean((np.polyval(line, x[tested]) - y[tested]) ** 2))


def test_compare_takes_auc_with_a_rare_class_and_refuses_one_that_is_too_rare():
    X = np.random.default_rng(0).normal(size=(100, 2))
    result = calib.compare("naive_bayes", "knn", X, np.arange(100) < 10, test="bootstrap_cv", metric="auc", rng=0)
    assert 0 < result.pvalue <= 1
    with pytest.raises(calib.InputError, match="in only 2 rows"):
        calib.compare("naive_bayes", "knn", X, np.arange(100) < 2, test="bootstrap_cv", metric="auc", rng=0)
