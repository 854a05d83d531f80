"""Halves that are fitted as data sets of their own, against the same splits of all the rows."""

import numpy as np
import pytest
from studies import CLASSES, LETTER, REGRESSION

import calib
from calib._base.seeds import Trials
from calib.engine import fitting
from calib.learners import LEARNERS
from calib.learners.learner import Learner
from calib.splitting.scores import Need
from calib.splitting.subsets import SplitsInHalves

PROBLEMS = [
    REGRESSION,
    REGRESSION | {"coef": [1.0, 0.0, 2.0], "a": "tree", "metric": "mae"},
    CLASSES | {"a": "naive_bayes", "b": "constant", "metric": "auc"},
    CLASSES | {"a": {"learner": "forest", "n_estimators": 2}, "metric": "f1"},
    CLASSES | {"b": {"learner": "least_squares", "flip": 0.2}},
    LETTER | {"replace": False},
]


@pytest.mark.parametrize("n", [40, 43])
@pytest.mark.parametrize("keys", PROBLEMS, ids=lambda keys: str(keys)[11:70])
def test_halves_apart_have_the_scores_of_the_whole(keys, n, monkeypatch):
    (problem,) = calib.Study(keys | {"n": n}, {"name": "corrected_t"}).problems
    halvings = [SplitsInHalves(n=n, count=3 + halving // 2, halving=halving, n_test=4) for halving in range(4)]
    requests, trials = [*map(Need, halvings), Need(halvings[0], "examples")], Trials(1, 2, 6)
    assert any(learner.can_take_halves() for learner in problem.learners.values())
    apart = fitting.fit_trials(problem, requests, trials)
    monkeypatch.setattr(fitting, "CHUNK_BYTES", 1)
    alone = fitting.fit_trials(problem, requests[:1], trials)[requests[0]]
    np.testing.assert_array_equal([alone.a, alone.b], [apart[requests[0]].a, apart[requests[0]].b])
    monkeypatch.setattr(Learner, "can_take_halves", lambda learner: False)
    whole = fitting.fit_trials(problem, requests, trials)
    for request in requests:
        np.testing.assert_allclose([apart[request].a, apart[request].b], [whole[request].a, whole[request].b], 1e-11)
        np.testing.assert_array_equal(apart[request].undefined, whole[request].undefined)


def test_every_learner_that_takes_halves_is_checked_above():
    taking = {name for name, learner in LEARNERS.items() if learner.gains_from_halves}
    assert taking <= {keys[role] for keys in PROBLEMS for role in "ab" if isinstance(keys[role], str)}
