"""Data sets from a table: what trains and what is tested, with rows and with groups, against plain splits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits

import calib
from calib import InputError
from calib._base.seeds import Trials
from calib.splitting.related import for_training

PATIENT = np.repeat(np.arange(30), np.random.default_rng(0).integers(1, 6, 30))
SIZE = len(PATIENT)
COLUMNS = {"x": np.random.default_rng(1).normal(size=SIZE), "y": np.arange(SIZE) % 2}
ROWS = {"source": "table", "path": COLUMNS, "label": "y", "n": SIZE, "a": "knn", "b": "constant"}
GROUPS = ROWS | {"path": COLUMNS | {"patient": PATIENT}, "groups": "patient"}
TESTS = [
    {"name": "corrected_t", "k": 3},
    {"name": "corrected_t", "k": 3, "train_fraction": 0.5, "split_groups": False},
    {"name": "corrected_kfold_t", "k": 4, "stratify": True},
    {"name": "conservative_z", "k": 2, "halvings": 2},
    {"name": "bootstrap_cv", "k": 2, "bootstraps": 2, "bootstrap_splits": 2},
]


def sides(sample, splits):
    """The table's row numbers on both sides of each split."""
    for trial, split in np.ndindex(splits.n_test.shape):
        held = splits.held[trial, split, : splits.n_held[trial, split]]
        test = splits.test[trial, split, : splits.n_test[trial, split]]
        assert len(set(held)) == len(held)
        assert set(test[test < splits.pool]) <= set(held)
        yield np.delete(sample.origins[trial, : splits.pool], held), sample.origins[trial, test]


@pytest.mark.parametrize("test", TESTS[:4])
def test_single_rows_are_held_as_groups_of_one_are(test):
    study, trials = calib.Study(ROWS, test), Trials(0, 0, 20)
    problem = study.problems[0]
    sample = problem.source.draw(trials, SIZE)
    for splitter in study.designs[0].splitters(problem):
        splits = problem.splits(trials, sample, splitter)
        quick = for_training(sample, splits, True)[1]
        general = for_training(replace(sample, table_groups=sample.origins), splits, True)[1]
        for one, other in zip(quick, general, strict=True):
            np.testing.assert_array_equal(one, other)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("keys", [ROWS, GROUPS, GROUPS | {"n": 50}, GROUPS | {"replace": False}])
def test_a_split_keeps_its_test_rows_and_trains_on_as_many_other_rows(keys, test):
    study = calib.Study(keys, test)
    (problem,), (design,) = study.problems, study.designs
    for splitter in design.splitters(problem):
        for trials in Trials(0, 0, 6).pieces(1 if splitter.redraws else 6):
            sample = problem.source.draw(trials, problem.n)
            if splitter.redraws:
                _, sample, splits = problem.redrawn(trials, sample, splitter)
            else:
                splits = problem.splits(trials, sample, splitter)
            given = for_training(sample, splits, splitter.split_groups)
            np.testing.assert_array_equal(given[0].data.X[..., 0], COLUMNS["x"][given[0].origins])
            units = PATIENT if "groups" in keys and splitter.split_groups else np.arange(SIZE)
            for (nominal, wanted), (train, tested) in zip(sides(sample, splits), sides(*given), strict=True):
                np.testing.assert_array_equal(tested, wanted)
                assert not set(units[train]) & set(units[tested])
                if not splitter.redraws:
                    cut_off = 4 * (units is PATIENT)  # the rest of a tested group that was cut
                    assert len(nominal) - cut_off <= len(set(train)) == len(train) <= len(nominal)


@pytest.mark.parametrize("replace", [True, False])
def test_whole_groups_are_drawn_until_there_are_n_rows(replace):
    source = calib.Study(GROUPS | {"n": 60, "replace": replace}, TESTS[0]).problems[0].source
    sample, repeats = source.draw(Trials(0, 0, 20), 60), 0
    for groups, rows in zip(sample.groups, sample.origins, strict=True):
        drawn = [rows[groups == group] for group in range(groups.max() + 1)]
        patients = [PATIENT[own[0]] for own in drawn]
        members = [set(np.flatnonzero(patient == PATIENT)) for patient in patients]
        assert [set(own) for own in drawn[:-1]] == members[:-1]
        assert set(drawn[-1]) <= members[-1]
        assert sum(len(set(own)) for own in drawn) == 60
        repeats += len(patients) - len(set(patients))
    assert bool(repeats) == replace
    np.testing.assert_array_equal(source.draw(Trials(0, 7, 8), 60).origins[0], sample.origins[7])


def test_the_truth_on_200_digits_is_that_of_plain_splits():
    rng = np.random.default_rng(0)
    X, y = (array[np.random.default_rng(0).permutation(1797)[:200]] for array in load_digits(return_X_y=True))
    distances, ones, plain = ((X[:, None] - X) ** 2).sum(axis=2), np.c_[X, np.ones(200)], []
    for _ in range(400):
        test, train = np.split(rng.permutation(200), [40])
        nearest = y[train][distances[np.ix_(test, train)].argmin(axis=1)]
        own = ones[train]
        weights = np.linalg.solve(own.T @ own + 1e-6 * np.eye(65), own.T @ np.eye(10)[y[train]])
        plain.append(np.mean(nearest == y[test]) - np.mean((ones[test] @ weights).argmax(axis=1) == y[test]))
    table = {f"pixel {place}": column for place, column in enumerate(X.T)} | {"y": y}
    problem = ROWS | {"path": table, "n": 200, "metric": "error", "b": "least_squares"}
    problem["a"] = {"learner": "knn", "n_neighbors": 1}
    (row,) = calib.run({"problem": problem, "test": TESTS[0]}, trials=600, workers=1).rows()
    assert row["n_train_effective"] == 160
    assert row["truth"] == pytest.approx(np.mean(plain), abs=0.015)
    assert row["estimate_mean"] == pytest.approx(np.mean(plain), abs=0.015)


def test_data_sets_as_large_as_their_table_vary_as_fresh_ones():
    """A constant's mean error over all folds is the mean of n independent squares."""
    y = np.random.default_rng(2).uniform(size=300)
    problem = {"source": "table", "path": {"x": np.ones(300), "y": y}, "label": "y", "n": 300, "a": "constant"}
    (row,) = calib.run({"problem": problem, "test": {"name": "kfold_t"}}, trials=2000, workers=1).rows()
    assert row["estimate_sd"] == pytest.approx(np.std((y - y.mean()) ** 2) / 300**0.5, rel=4 / 4000**0.5)


@pytest.mark.parametrize(
    ("keys", "estimand", "words"),
    [
        (ROWS | {"n": SIZE + 1}, "expected", f"the table has {SIZE} rows"),
        (GROUPS | {"n": 5}, "expected", "n counts rows"),
        (ROWS, "full", "estimand = 'full'"),
        (ROWS | {"n": SIZE // 2 + 1}, "fitted", "estimand = 'fitted'"),
    ],
)
def test_a_size_that_the_table_cannot_speak_for_is_refused(keys, estimand, words):
    with pytest.raises(InputError, match=words):
        calib.Study(keys, TESTS[0] | {"estimand": estimand})


def test_no_truth_profits_from_rows_of_a_training_group():
    """The rows of a patient are alike, and say nothing of another's: only a leak beats a coin."""
    rng, patient = np.random.default_rng(3), np.repeat(np.arange(200), 3)
    table = {"x": rng.normal(size=200)[patient] + rng.normal(0, 1e-6, 600), "y": patient % 2, "patient": patient}
    problem = GROUPS | {"path": table, "n": 240, "a": {"learner": "knn", "n_neighbors": 1}, "b": None}
    tests = [TESTS[0] | {"estimand": ["expected", "full", "fitted"]}, TESTS[0] | {"split_groups": False}]
    *whole, by_row = calib.run({"problem": problem, "test": tests}, trials=40, workers=1).rows()
    for row in whole:
        assert min(row["truth"], row["estimate_mean"]) > 0.4
    assert by_row["estimate_mean"] < 0.1 < 0.4 < by_row["truth"]
