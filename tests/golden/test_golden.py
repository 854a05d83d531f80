"""What a seed gives: data sets, splits, scores and summaries, against the values in `expected.json`.

Release 0.2.0 wrote those values, but for tables drawn with replacement. A failure means that users' published numbers
would move. Where that is meant, or to pin a new case, run `python tests/golden/test_golden.py CASE...`, which rewrites
the cases named, and give the upgrade step in the changelog.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import calib

EXPECTED = Path(__file__).with_name("expected.json")
SEED = 20


def checksum(array):
    """The shape, the first entry, and two sums with unequal weights, which a change of order moves too."""
    values = np.ravel(array).astype(float)
    places = np.arange(1, len(values) + 1)
    return [*np.shape(array), *map(float, [values[0], values @ np.sqrt(places), values**2 @ (1 / places)])]


class Witness(BaseEstimator):
    """Its predictions move with every training value, every test feature and its seed."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.level_ = np.sum(self._mix(X) * (2 + np.cos(y))) + self.random_state % 1009
        return self

    def _mix(self, X):
        return np.sin(X @ np.sqrt(np.arange(2, X.shape[1] + 2)))


class RegressionWitness(RegressorMixin, Witness):
    def predict(self, X):
        return self.level_ + self._mix(X)


class ClassWitness(ClassifierMixin, Witness):
    def predict_proba(self, X):
        shares = 2 + np.sin(self.level_ + self._mix(X)[:, None] + self.classes_)
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def patients(rng, n):
    patient = np.arange(n) // 3
    X = rng.normal(size=(n, 2)) + rng.normal(size=(n, 1))[patient]
    return X, (patient % 2 + X[:, 0] > 0.5).astype(int), patient


def own_rows(rng, n):
    X = rng.normal(size=(n, 2))
    return X, X[:, 0] + rng.normal(size=n)


def drawing_test(a, b, rng):
    return (a - b).mean() + rng.normal(), 1.0


_ANGLES = np.arange(150.0)
_TABLE = pa.table({"u": np.sin(_ANGLES), "v": np.cos(_ANGLES**2), "y": np.sin(_ANGLES) + np.sin(7 * _ANGLES)})
TABLE = {"source": "table", "path": _TABLE, "label": "y"}
LINEAR = {"source": "linear", "coef": [1, -0.5, 0.2], "noise_variance": 4}
GAUSSIANS = {"source": "gaussians", "n_features": 3, "variance": 0.5, "prior": 0.4}
DIETTERICH = {"source": "dietterich", "n": 120, "error_rate": 0.3}

REGRESSION_SOURCES = {
    "linear": LINEAR,
    "linear-heavy": LINEAR | {"noise_df": 5, "x_mean": 2},
    "table": TABLE,
    "table-unreplaced": TABLE | {"replace": False},
    "own": {"source": own_rows},
}
CLASS_SOURCES = {
    "logistic_model": {"source": "logistic_model", "coef": [1, -1], "intercept": 0.3},
    "gaussians": GAUSSIANS,
    "noise": {"source": "noise"},
    "letter": {"source": "letter"},
    "own-groups": {"source": patients},
}
RESAMPLINGS = {
    "holdout": {"name": "holdout"},
    "holdout-seeds": {"name": "holdout", "seeds": 2},
    "random_splits": {"name": "random_splits", "k": 3},
    "random_splits-part": {"name": "random_splits", "k": 3, "train_fraction": 0.5},
    "repeated_splits": {"name": "repeated_splits", "k": 2, "repeats": 2},
    "halved_splits": {"name": "halved_splits", "k": 2, "halvings": 2},
    "kfold": {"name": "kfold", "k": 4, "repeats": 2},
    "nested_kfold": {"name": "nested_kfold", "k": 3, "repeats": 2},
    "halved_kfold": {"name": "halved_kfold", "k": 2, "repeats": 3},
    "5x2cv": {"name": "5x2cv"},
    "blocked_halves": {"name": "blocked_halves"},
}
LEARNERS = {
    "regression-linear": LINEAR | {"a": "constant", "b": {"learner": "least_squares", "prediction_noise": 0.5}},
    "regression-line": LINEAR | {"a": {"learner": "least_squares", "features": [0]}, "b": "knn", "metric": "mae"},
    "regression-wide": LINEAR | {"n_features": 70, "a": {"learner": "least_squares", "ridge": 1}, "metric": "rmse"},
    "regression-trees": LINEAR | {"a": "tree", "b": {"learner": "forest", "n_estimators": 3, "max_features": 2}},
    "classes-linear": GAUSSIANS | {"a": "least_squares", "b": "logistic", "metric": "auc"},
    "classes-counts": GAUSSIANS | {"a": "constant", "b": "naive_bayes", "metric": "log_loss"},
    "classes-trees": GAUSSIANS | {"a": "tree", "b": {"learner": "forest", "n_estimators": 3}, "metric": "f1"},
    "letter-trees": {"source": "letter", "a": {"learner": "tree", "criterion": "entropy"}, "b": "knn"},
    "letter-linear": {"source": "letter", "a": "logistic", "b": "least_squares", "metric": "macro_f1"},
}
# Damage draws from the learners' streams, which each kind of split names for itself.
DAMAGED = {"a": {"learner": "least_squares", "flip": 0.3}, "b": {"learner": "naive_bayes", "flip": 0.1}}

SPLIT_TESTS = [
    {"name": ["resampled_t", "corrected_t", "kfold_t", "corrected_kfold_t", "bayesian_t", "wald_cv"], "k": 4},
    {"name": ["holdout_z", "t_5x2cv", "f_5x2cv", "blocked_t"]},
    {"name": ["pseudo_bootstrap", "corrected_pseudo_bootstrap", "nested_cv", "sharp"], "k": 3, "repeats": 3},
    {"name": "conservative_z", "k": 3, "halvings": 2},
    {"name": ["paired_bootstrap", "permutation"], "n_resamples": 99},
]
CORRECTED_T = {"name": "corrected_t", "k": 5}
LINES = {"n": 50, "a": "constant", "b": "least_squares"}
WHOLE_TIE = {"key": "b.n_neighbors", "between": [1, 20], "advantage": 0.15}
STUDIES = {
    "exact-truth": (LINEAR | LINES, [*SPLIT_TESTS, {"name": drawing_test}]),
    "dietterich": (
        DIETTERICH | {"advantage": 0.05},
        [{"name": ["mcnemar", "two_proportions", "resampled_t", "kfold_t", "t_5x2cv"]}],
    ),
    "estimands": (LINEAR | LINES | {"b": "knn"}, CORRECTED_T | {"estimand": ["expected", "full", "fitted"]}),
    "table": (TABLE | LINES | {"replace": [True, False]}, CORRECTED_T),
    "classes": (GAUSSIANS | DAMAGED | {"n": 60}, CORRECTED_T | {"k": 10, "stratify": [False, True]}),
    "groups": ({"source": patients, "n": 60} | DAMAGED, CORRECTED_T),
    # In whole numbers: with a continuous key, another processor's rounding can stop the search elsewhere.
    "tie": (LINEAR | LINES | {"b": "knn", "tie": WHOLE_TIE}, CORRECTED_T),
}


def simulated(problem, resampling, examples=True, reruns=1):
    (block,) = calib.simulate(
        {"n": 61} | problem, resampling, trials=3, seed=SEED, examples=examples, reruns=reruns, workers=1
    )
    arrays = {"a": block.a, "b": block.b} | {key: block.extra.get(key) for key in ("halves_a", "halves_b")}
    if examples:
        used = np.arange(block.rows.shape[-1]) < block.counts[..., None]
        arrays |= {"counts": block.counts, "rows": block.rows[used], "examples_a": block.examples_a[used]}
    return {key: checksum(array) for key, array in arrays.items() if array is not None}


def summarised(problem, tests, rates=True):
    result = calib.run({"problem": problem, "test": tests, "alpha": 0.2}, trials=60, seed=SEED, workers=1)
    values = {}
    for number, row in enumerate(result.rows()):
        keys = ["n_train", "truth", "truth_se", "estimate_mean", "estimate_sd", "b.n_neighbors"]
        if rates and not row["degenerate"]:
            keys += ["type1", "power"]
        values |= {f"{number} {row['test']} {key}": row[key] for key in keys if row.get(key) is not None}
    return values


def compared():
    X, y = own_rows(np.random.default_rng(SEED), 40)
    noisy = {"learner": "least_squares", "prediction_noise": 1}
    result = calib.compare(RegressionWitness(random_state=1), noisy, X, y, test="corrected_t", k=3, rng=SEED)
    return {"estimate": float(result.estimate), "pvalue": float(result.pvalue)}


def _cases():
    halves = {"name": "kfold", "k": 2}
    for name, source in REGRESSION_SOURCES.items():
        yield f"source/{name}", partial(simulated, source | {"a": RegressionWitness()}, halves)
    for name, source in CLASS_SOURCES.items():
        yield f"source/{name}", partial(simulated, source | {"a": ClassWitness(), "metric": "brier"}, halves)
    yield "source/dietterich-jitter", partial(simulated, DIETTERICH | {"fold_jitter": 0.05}, RESAMPLINGS["kfold"])
    for name, problem in LEARNERS.items():
        yield f"learner/{name}", partial(simulated, problem, RESAMPLINGS["random_splits"], examples=False)
    yield "learner/left-out", partial(simulated, LINEAR | {"a": "least_squares"}, {"name": "kfold", "k": 61})
    plain, grouped = GAUSSIANS | DAMAGED, {"source": patients} | DAMAGED
    for name, keys in RESAMPLINGS.items():
        yield f"{name}/plain", partial(simulated, plain, keys)
        yield f"{name}/stratified", partial(simulated, plain, keys | {"stratify": True})
        yield f"{name}/grouped", partial(simulated, grouped, keys)
        yield f"{name}/grouped-stratified", partial(simulated, grouped, keys | {"stratify": True})
        yield f"{name}/dietterich-rows", partial(simulated, DIETTERICH, keys)
        yield f"{name}/dietterich-counts", partial(simulated, DIETTERICH, keys, examples=False)
    yield "kfold/reruns", partial(simulated, plain, RESAMPLINGS["kfold"], reruns=2)
    for name, (problem, tests) in STUDIES.items():
        yield f"study/{name}", partial(summarised, problem, tests, rates=name != "groups")
    yield "compare", compared


CASES = dict(_cases())


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_the_pinned_numbers(case):
    expected, found = json.loads(EXPECTED.read_text())[case], CASES[case]()
    assert expected
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, rel=1e-9, abs=1e-12), key


if __name__ == "__main__":
    pinned = json.loads(EXPECTED.read_text()) | {case: CASES[case]() for case in sys.argv[1:]}
    lines = [f"{json.dumps(case)}: {json.dumps(pinned[case])}" for case in CASES if case in pinned]
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
