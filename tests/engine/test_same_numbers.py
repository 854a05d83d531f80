"""One seed gives one answer, whatever the workers, the blocks and the rest of the study."""

import tracemalloc

import numpy as np
import pytest
from studies import CLASSES, DIETTERICH, LETTER, REGRESSION, run

import calib
from calib.engine import fitting, jobs
from calib.procedures import builtin
from calib.procedures.builtin import TESTS

FOREST = {"learner": "forest", "n_estimators": 3, "flip": 0.1}
PROBLEMS = [
    DIETTERICH | {"n": 70},
    CLASSES | {"a": FOREST, "b": "logistic"},
    LETTER | {"n": 40},
    LETTER | {"n": 40, "a": "naive_bayes", "b": "least_squares"},
]
FEW_FITS = {"name": list(TESTS), "k": 3, "repeats": 3, "halvings": 2, "n_resamples": 99}
FEW_FITS |= {"bootstraps": 3, "bootstrap_splits": 4}


@pytest.fixture(scope="module")
def reference():
    return run(PROBLEMS, FEW_FITS, trials=40, workers=1)


def test_two_workers_give_the_summary_of_one(reference):
    assert run(PROBLEMS, FEW_FITS, trials=40, workers=2).summary.equals(reference.summary, check_metadata=True)


def test_one_trial_at_a_time_gives_the_same_summary(reference, monkeypatch):
    monkeypatch.setattr(fitting, "CHUNK_BYTES", 1)
    monkeypatch.setattr(jobs, "BLOCK_BYTES", 1)
    assert run(PROBLEMS, FEW_FITS, trials=40, workers=1).rows() == reference.rows()


def test_resampling_a_few_trials_at_a_time_gives_the_same_summary(reference, monkeypatch):
    monkeypatch.setattr(builtin, "_REPLICATES", 3 * FEW_FITS["n_resamples"])
    assert run(PROBLEMS, FEW_FITS, trials=40, workers=1).rows() == reference.rows()


@pytest.mark.parametrize("name", ["paired_bootstrap", "permutation"])
def test_a_study_does_not_hold_the_resamples_of_all_its_trials(name):
    test, trials = {"name": name, "n_resamples": 100_000}, 200
    run(REGRESSION, test, trials=2, workers=1)  # loads the kernels
    tracemalloc.start()
    try:
        run(REGRESSION, test, trials=trials, workers=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < trials * test["n_resamples"] * 8 / 4


def test_more_tests_and_problems_leave_the_other_rows_as_they_were(reference):
    longer = {"name": ["corrected_t", "conservative_z", "corrected_kfold_t"], "k": [3, 7], "halvings": 4, "repeats": 5}

    larger = run([CLASSES | {"name": "more"}, *PROBLEMS], [longer, FEW_FITS], trials=40).rows()
    by_cell = {row["cell"]: row for row in larger}
    assert [by_cell[row["cell"]] for row in reference.rows()] == reference.rows()


def test_a_test_alone_has_the_row_that_it_has_among_all(reference):
    for name, keys in {"holdout_z": {}, "kfold_t": {"k": 3}, "t_5x2cv": {}, "corrected_t": {"k": 3}}.items():
        assert run(PROBLEMS, {"name": name, **keys}, trials=40).rows() == reference.rows(test=name)


def test_a_tie_search_does_not_depend_on_the_workers():
    problem = CLASSES | {"n": 30, "tie": {"key": "b.flip", "between": [0, 0.5]}}
    one, two = (run(problem, "t_5x2cv", workers=workers).summary for workers in (1, 2))
    assert one.equals(two)


def test_another_seed_gives_other_numbers():
    first, second = (run(REGRESSION, "corrected_t", seed=seed).summary["estimate_mean"] for seed in (1, 2))
    assert first != second


def test_simulate_gives_the_trials_of_a_study_and_reruns_keep_the_data():
    stored = run(REGRESSION, "t_5x2cv", trials=30).trials.to_table().sort_by("trial")
    (block,) = calib.simulate(REGRESSION, "t_5x2cv", trials=10, first_trial=20, reruns=2, workers=1)
    assert block.a.shape == (10, 2, 5, 2)
    assert np.array_equal(block.pvalue[:, 0], stored["p_zero"][20:])
    assert not np.array_equal(block.a[:, 0], block.a[:, 1])
    (second,) = calib.simulate(REGRESSION, "t_5x2cv", trials=10, first_trial=20, first_rerun=1, workers=1)
    assert np.array_equal(second.a, block.a[:, 1])
    (left_one_out,) = calib.simulate(
        REGRESSION, {"name": "kfold", "k": 60}, trials=3, reruns=2, examples=True, workers=1
    )
    assert np.sort(left_one_out.a[:, 0]) == pytest.approx(np.sort(left_one_out.a[:, 1]))
    assert np.array_equal(left_one_out.examples_a[..., 0], left_one_out.a)
