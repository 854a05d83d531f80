"""What the engine adds to the fits of scikit-learn estimators, and what a second worker gains.

usage: python benchmarks/estimators.py     exits 1 if a goal is missed

The plain loop draws a data set, splits it, and clones, fits and scores each estimator. It is timed on the trials'
fits alone, and with as many more fits as the engine made for the truth, which a plain loop needs too before it can
count a Type I error.
"""

import sys
import time
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from timing import one_core, seconds, within_limits

import calib
from calib.learners.estimator import Estimator

N, FEATURES, K, N_TEST = 200, 10, 15, 40
ROUNDS = 2
MOST_OVERHEAD, LEAST_GAIN = 1.1, 1.7
# Each pair with its source and trials. The quickest fits come first, as they show the engine's share most.
CASES = {
    "LinearRegression and Ridge": (LinearRegression(), Ridge(), "linear", 60),
    "GaussianNB and a tree": (GaussianNB(), DecisionTreeClassifier(), "logistic_model", 40),
    "a scaled SVC and LogisticRegression": (
        make_pipeline(StandardScaler(), SVC()),
        LogisticRegression(),
        "logistic_model",
        20,
    ),
}
PARALLEL_TRIALS = 150


def engine(a, b, source, trials, workers=1):
    problem = {"source": source, "n": N, "n_features": FEATURES, "a": a, "b": b}
    calib.run({"problem": problem, "test": {"name": "corrected_t", "k": K}}, trials=trials, workers=workers)


def truth_fits(a, b, source, trials):
    """How many more fits of each estimator a study makes than its trials need."""
    with patch.object(Estimator, "_predict", autospec=True, side_effect=Estimator._predict) as predict:
        engine(a, b, source, trials)
    return sum(call.args[2].n_test.size for call in predict.call_args_list) // 2 - trials * K


def plain_loop(a, b, source, data_sets, splits=K, rows=N):
    rng, is_line = np.random.default_rng(0), source == "linear"
    for _ in range(data_sets):
        X = rng.standard_normal((rows, FEATURES))
        y = X[:, 0] + rng.standard_normal(rows) if is_line else (X[:, 0] > rng.logistic(size=rows)).astype(int)
        for _ in range(splits):
            train, test = np.split(rng.permutation(rows), [N - N_TEST])
            for estimator in a, b:
                predicted = clone(estimator).fit(X[train], y[train]).predict(X[test])
                np.mean((predicted - y[test]) ** 2 if is_line else predicted != y[test])


def overheads():
    for title, (*pair, trials) in CASES.items():
        more = truth_fits(*pair, trials)
        runs = (
            (partial(engine, *pair), trials),
            (partial(plain_loop, *pair), trials),
            (partial(plain_loop, *pair, splits=1, rows=2 * N - N_TEST), more),
        )
        ours, loop, truth = np.min([[seconds(*run) for run in runs] for _ in range(ROUNDS)], axis=0)
        print(f"{title}: {trials} trials, {trials * K:,} fits of each and {more} for the truth")
        print(f"  CPU time, times a loop over the trials' fits alone: {ours / loop:.2f}")
        yield "  CPU time, times a loop over the same fits", ours / (loop + truth), MOST_OVERHEAD


def gain_of_two_workers():
    *pair, _ = CASES["GaussianNB and a tree"]

    def wall(workers, trials):
        return seconds(partial(engine, *pair, workers=workers), trials, time.perf_counter)

    start = wall(2, 4)  # the processes are kept for the next run
    two, one = wall(2, PARALLEL_TRIALS), wall(1, PARALLEL_TRIALS)
    missed = "" if one / two >= LEAST_GAIN else " !"
    print(
        f"{PARALLEL_TRIALS} trials take {one:.1f} s on one worker and {two:.1f} s on two, which start in {start:.1f} s"
    )
    print(f"  gain of two workers: {one / two:.2f}{missed} (at least {LEAST_GAIN})")
    return not missed


if __name__ == "__main__":
    with one_core():
        kept = within_limits(overheads())
        sys.exit(not (gain_of_two_workers() and kept))
