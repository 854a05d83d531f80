"""Problems that share a learner against the same problems with every fit made anew."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from studies import CLASSES, REGRESSION, run

import calib
from calib._base.seeds import Trials
from calib.engine import fitting, sharing
from calib.engine.evidence import job_requests
from calib.learners.learner import Learner
from calib.study import shelves

RANDOM = {"learner": "constant", "flip": 0.3}
GRID = CLASSES | {"a": RANDOM | {"flip": [0.1, 0.3]}, "b": {"learner": "tree", "max_depth": [1, 3]}}


def patients(rng, n):
    X = rng.normal(size=(n, 2))
    return X, (X[:, 0] + rng.normal(size=n) > 1).astype(int), rng.integers(0, 12, n)


@pytest.fixture
def fits(monkeypatch):
    """How often each learner was fitted on each data set, with each seed."""
    counts, predict = Counter(), Learner.predict

    def counting(learner, data, splits, seeds, *others):
        counts.update((learner.label(), data.X[0].shape, seed) for seed in seeds.tolist())
        return predict(learner, data, splits, seeds, *others)

    monkeypatch.setattr(Learner, "predict", counting)
    return counts


def assert_same(shared, alone):
    for request, scores in alone.scores.items():
        for name, wanted in vars(scores).items():
            found = getattr(shared.scores[request], name)
            if wanted is not None and wanted.ndim > 2:
                found, wanted = (
                    one[:, :, : scores.n_test.max()][np.arange(scores.n_test.max()) < scores.n_test[..., None]]
                    for one in (found, wanted)
                )
            np.testing.assert_array_equal(found, wanted, name)
        assert len({one.shape[2] for one in vars(shared.scores[request]).values() if np.ndim(one) > 2}) <= 1


@pytest.mark.parametrize("room", [shelves.MOST_BYTES, 100_000])
@pytest.mark.parametrize("metric", ["error", "f1"])
def test_any_trials_in_any_order_on_threads_have_the_scores_of_a_fresh_fit(metric, room, monkeypatch):
    monkeypatch.setattr(shelves, "MOST_BYTES", room)
    tests = [{"name": "paired_bootstrap"}, {"name": "corrected_t", "k": 3, "estimand": "fitted"}]
    study = calib.Study(GRID | {"source": patients, "n": 40, "metric": metric}, tests)
    shared, rng = sharing.sharing_fits(study), np.random.default_rng(0)
    requests = job_requests(study, study.jobs[0])[: 1 if metric == "error" else None]
    requests += [request._replace(detail="splits") for request in requests]
    tasks = [(task % 4, Trials(0, start := int(rng.integers(6)), start + int(rng.integers(1, 5)))) for task in range(8)]
    with ThreadPoolExecutor(3) as threads:
        found = threads.map(lambda task: fitting.fit_trials(shared.problems[task[0]], requests, task[1]), tasks)
        for (number, trials), scores in zip(tasks, found, strict=True):
            assert_same(scores, fitting.fit_trials(study.problems[number], requests, trials))
    store = shared.problems[0].shelves["a"].store
    assert 0 < sum(series.size for series in store._series.values()) <= room


def test_a_grid_of_learners_fits_each_once_for_the_same_summary(fits, monkeypatch):
    tests = {"name": ["corrected_t", "mcnemar", "bootstrap_cv"], "k": 3, "bootstraps": 3, "bootstrap_splits": 4}
    shared = run(GRID, tests, trials=30, workers=3)
    assert set(fits.values()) == {1}
    monkeypatch.setattr(calib.Study, "problem_of", lambda study, job: replace(study.problems[job.problem], shelves={}))
    assert run(GRID, tests, trials=30, workers=1).rows() == shared.rows()
    assert max(fits.values()) == 3


def test_a_tie_search_fits_the_learner_that_it_does_not_move_once(fits, monkeypatch):
    tied = CLASSES | {"b": {"learner": "least_squares"}, "tie": {"key": "b.flip", "between": [0, 0.5]}}
    shared = run(tied, "mcnemar", trials=20, workers=2)
    assert {count for (label, *_), count in fits.items() if label == "tree"} == {1}
    monkeypatch.setattr(calib.study.problem.Problem, "fixed_learners", lambda problem: {})
    assert run(tied, "mcnemar", trials=20, workers=1).rows() == shared.rows()
    assert max(count for (label, *_), count in fits.items() if label == "tree") > 4


@pytest.mark.parametrize(
    "change",
    [
        {"n": 61},
        {"noise_variance": 21},
        {"metric": "mae"},
        {"a": "least_squares", "b": "constant"},
        {"tie": {"key": "noise_variance", "between": [1, 99]}},
    ],
    ids=str,
)
def test_problems_that_meet_other_draws_share_nothing(change):
    study = calib.Study([REGRESSION, REGRESSION | change], {"name": "corrected_t"})
    assert not any(problem.shelves for problem in sharing.sharing_fits(study).problems)


def test_a_failed_fit_reaches_whoever_waits_for_it():
    first, second, *_ = sharing.sharing_fits(calib.Study(GRID, {"name": "mcnemar"})).problems

    def failing(problem, trials):
        raise ZeroDivisionError

    for problem, fit in (first, failing), (second, lambda problem, trials: [None]):
        with pytest.raises(ZeroDivisionError):
            sharing.fit_in_chunks(problem, Trials(0, 0, 1), 1, fit, "work", 1)


def test_a_process_gets_an_empty_store_for_each_run():
    store = shelves.Store(shelves.MOST_BYTES)
    store.claim({"a": 0}, 0, 5, 1)
    assert store.claim({"a": 0}, 0, 5, 1)[1]
    assert not cloudpickle.loads(cloudpickle.dumps(store)).claim({"a": 0}, 0, 5, 1)[1]
    assert cloudpickle.dumps(store) != cloudpickle.dumps(shelves.Store(shelves.MOST_BYTES))
