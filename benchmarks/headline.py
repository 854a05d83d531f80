"""The four headline studies: the whole of `calib.run` beside a yardstick, and two workers beside one.

usage: python benchmarks/headline.py [NAME ...]     exits 1 if a goal is missed.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import populations
from peer_learners import Task, peers
from peer_studies import CONSTANT, Yardstick
from timing import Race, one_core, seconds, show
from workloads import Part

import calib
from calib.engine.workers import all_cores

SCALING_SECONDS = 5
PRUNED = {"criterion": "entropy", "min_samples_leaf": 5, "min_samples_split": 10}
BOTH_T = ["resampled_t", "corrected_t"]
rng = np.random.default_rng(0)
yardstick = Yardstick(rng, enough=0.15)


class Headline(NamedTuple):
    problem: dict[str, Any]
    test: Any
    trials: int
    peer: str
    peer_seconds: Callable[[], float]
    goal: float


def dietterich() -> Headline:
    source, parts = (
        populations.dietterich(rng, 300),
        [Part(300, 100, 30), Part(300, 30, 10, True), Part(300, 150, 10, True)],
    )

    def theirs() -> float:
        return sum(yardstick.counted_errors(source.draw, 300, part) + yardstick.t_test(part.splits) for part in parts)

    tests = [{"name": BOTH_T, "k": 30, "test_fraction": 1 / 3}, {"name": ["kfold_t", "t_5x2cv"]}]
    return Headline(source.keys | {"n": 300}, tests, 200_000, "NumPy, counts", theirs, 7)


def regression() -> Headline:
    source, task, ks = populations.weighted_sum(rng, 200, np.ones(1), 97.0), Task(0), [5, 15, 30]
    pair = CONSTANT, peers("least_squares", {}, task, 100, 1)[-1]

    def theirs() -> float:
        fits = (yardstick.fits(source.draw, pair, Part(200, size, 30), task, "mse", size) for size in (20, 40, 100))
        return yardstick.data(source.draw, 200) + sum(fits) + 3 * sum(map(yardstick.t_test, ks))

    problem = source.keys | {"n": 200, "a": "constant", "b": "least_squares"}
    test = {"name": BOTH_T, "k": ks, "test_fraction": [0.1, 0.2, 0.5]}
    return Headline(problem, test, 50_000, "NumPy, shared sums", theirs, 13)


def _classifiers(
    source: populations.Population, part: Part, classes: int, a: dict[str, Any], b: dict[str, Any], **rest: Any
) -> Headline:
    """Against scikit-learn's tree, `b`, and the fastest of the peers of `a`."""
    task, features = Task(classes), source.draw(1)[0].shape[2]
    firsts, (second,) = (
        peers(keys["learner"], {key: keys[key] for key in keys if key != "learner"}, task, part.pool, features)
        for keys in (a, b)
    )

    def theirs() -> float:
        fits = min(yardstick.fits(source.draw, (first, second), part, task, "error", part.pool) for first in firsts)
        return yardstick.data(source.draw, part.pool * features) + fits + yardstick.t_test(part.splits)

    test = {"name": "corrected_t", "k": part.splits, "test_fraction": part.n_test / part.pool}
    return Headline(source.keys | {"n": part.pool, "a": a, "b": b}, test, peer_seconds=theirs, **rest)


def letter() -> Headline:
    source, pair = (
        populations.letter(rng, 300, False),
        ({"learner": "knn", "n_neighbors": 1}, {"learner": "tree", **PRUNED}),
    )
    return _classifiers(source, Part(300, 30, 15), 26, *pair, trials=1_500, peer="scikit-learn and SciPy", goal=30)


def logistic() -> Headline:
    source, pair = populations.gaussians(rng, 500, 20, 0.5), ({"learner": "logistic"}, {"learner": "tree"})
    return _classifiers(source, Part(500, 100, 30), 2, *pair, trials=400, peer="scikit-learn", goal=60)


HEADLINES = {make.__name__: make for make in (dietterich, regression, letter, logistic)}


def main(names: list[str]) -> bool:
    if unknown := set(names) - set(HEADLINES):
        sys.exit(f"{', '.join(unknown)}: use any of {', '.join(HEADLINES)}")
    against_peers, against_one = [], []
    for name in names or HEADLINES:
        headline = HEADLINES[name]()

        def run(trials: int, workers: int = 1, headline: Headline = headline) -> None:
            calib.run({"problem": headline.problem, "test": headline.test}, trials=trials, seed=1, workers=workers)

        seconds(run, 20)
        ours = min(seconds(run, headline.trials) for _ in range(2)) / headline.trials
        theirs = min(headline.peer_seconds() for _ in range(3))
        against_peers.append(Race(name, ours, headline.peer, theirs, headline.goal))
        if all_cores() > 1:
            trials = int(SCALING_SECONDS / ours)
            rounds = [[seconds(partial(run, workers=w), trials, time.perf_counter) for w in (1, 2)] for _ in range(3)]
            one, two = np.min(rounds, axis=0)
            serial = f"by Amdahl's law, {2 * two / one - 1:.1%} cannot run in parallel"
            against_one.append(Race(f"{name}, {trials:,} trials; {serial}", two, "one worker", one, 1.9))
    met = show("CPU time of a trial on one worker", against_peers)
    return show("Wall time of a run on two workers", against_one) and met


if __name__ == "__main__":
    with one_core():
        sys.exit(not main(sys.argv[1:]))
