"""The bootstrap and the permutation test on one core, each beside its fastest peer and its goal.

Run `python benchmarks/bootstrap.py`, with the `bench` extra for the comparisons with evaluatio. Times are CPU times.
Ours are measured in full, checks and p-value included. A slow peer is timed on fewer resamples and scaled up, and
always computes the percentile interval, which costs it less than BCa would.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from peer_scores import in_batches, numpy_score, resampled_means, resampled_scores
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score
from timing import Run, long_enough, mark, one_core, seconds

import calib

Array = Any

SIZES = (50, 500, 5_000, 50_000)
CASES = [
    ("mse", 0),
    ("rmse", 0),
    ("accuracy", 2),
    ("log_loss", 26),
    ("f1", 2),
    ("macro_f1", 2),
    ("macro_f1", 26),
    ("auc", 2),
]
MODES = ("percentile", "bca", "groups", "seeds", "permutation")
SEEDS = 5
HAS_EVALUATIO = find_spec("evaluatio") is not None
rng = np.random.default_rng(0)


def peer_seconds(run: Run, resamples: int, enough: float) -> float:
    """The time for all the resamples, scaled from the first run that takes `enough` seconds."""
    return long_enough(run, enough, 2, resamples)[0] * resamples


def our_seconds(test: Callable[..., Any], resamples: int, *data: Array, **options: Any) -> float:
    def run(count: int) -> object:
        return test(*data, n_resamples=count, rng=0, workers=1, **options).pvalue

    first = seconds(run, resamples)
    return first if first > 0.05 else min(first, seconds(run, resamples))


def draw(metric: str, n_classes: int, n: int) -> tuple[Array, Array]:
    """Labels, and the predictions of two learners with several seeds each."""
    shape = 2, SEEDS, n
    y = rng.integers(n_classes, size=n) if n_classes else rng.normal(size=n)
    if metric == "log_loss":
        return y, rng.dirichlet(np.ones(n_classes), size=shape)
    if metric == "auc" or not n_classes:
        return y, y + rng.normal(size=shape)
    return y, np.where(rng.random(shape) < 0.7, y, rng.integers(n_classes, size=shape))


def scipy_bootstrap(differences: Array) -> Run:
    """With the fastest of several batch sizes."""

    def run(batch: int, count: int) -> object:
        return stats.bootstrap((differences,), np.mean, n_resamples=count, batch=batch, method="percentile")

    return min((partial(run, batch) for batch in (4, 16, 64, 256)), key=lambda peer: seconds(peer, 256))


def evaluatio_test(name: str, a: Array, b: Array) -> list[Run]:
    if not HAS_EVALUATIO:
        return []
    from evaluatio.inference import hypothesis

    return [partial(getattr(hypothesis, name), a.tolist(), b.tolist())]


def mean_peers(mode: str, losses: Array, members: Array) -> list[Run]:
    """The fastest ways that we know to do it without us, from losses of shape (2, seeds, examples)."""
    by_seed, n = losses[0] - losses[1], losses.shape[-1]
    differences = by_seed[0]
    if mode == "permutation":
        return [resampled_means(rng, differences, swap=True), *evaluatio_test("paired_permutation_test", *losses[:, 0])]
    if mode == "seeds":

        def both(count: int) -> Array:
            mixed = rng.multinomial(SEEDS, np.full(SEEDS, 1 / SEEDS), size=count) @ by_seed
            return np.take_along_axis(mixed, rng.integers(n, size=(count, n)), axis=1).mean(axis=1)

        return [in_batches(both, n)]
    values = differences[members].mean(axis=1) if mode == "groups" else differences  # the groups are of equal size
    gather = resampled_means(rng, values, swap=False)
    return [gather] if mode == "groups" else [gather, *evaluatio_test("paired_bootstrap_test", *losses[:, 0])]


def peers(metric: str, n_classes: int, mode: str, y: Array, predicted: Array, members: Array) -> list[Run]:
    n, score = len(y), partial(numpy_score, metric, n_classes)
    if metric == "log_loss":
        return mean_peers(mode, -np.log(predicted[:, :, np.arange(n), y]), members)
    if metric in ("mse", "accuracy"):
        return mean_peers(mode, (predicted - y) ** 2 if metric == "mse" else 1.0 * (predicted == y), members)
    if mode not in ("groups", "seeds"):
        return [resampled_scores(rng, metric, n_classes, y, predicted[:, 0], swap=mode == "permutation")]

    def step(count: int) -> Array:
        if mode == "groups":
            rows = members[rng.integers(len(members), size=(count, len(members)))].reshape(count, n)
        else:
            rows = rng.integers(n, size=(count, n))
        labels, seeds = y[rows], range(SEEDS if mode == "seeds" else 1)
        return sum(score(labels, predicted[0, seed][rows]) - score(labels, predicted[1, seed][rows]) for seed in seeds)

    return [in_batches(step, n)]


def headline() -> None:
    n = resamples = 10_000
    print(f"n = {n:,}, {resamples:,} resamples; ! marks a missed goal")
    print(f"{'':48}{'ours, ms':>9}{'peer, ms':>10}{'goal':>8}{'percentile':>13}{'bca':>13}")

    def line(title: str, goal: float, peer: Run, *data: Array, **options: Any) -> None:
        ours = [our_seconds(calib.paired_bootstrap, resamples, *data, interval=kind, **options) for kind in MODES[:2]]
        theirs = peer_seconds(peer, resamples, 0.4)
        ratios = "".join(mark(theirs / taken, goal) for taken in ours)
        print(f"{title:48}{ours[0] * 1e3:9.1f}{theirs * 1e3:10.0f}{goal:7,}x {ratios}")

    a, b = rng.normal(size=(2, n))
    line("continuous, against scipy.stats.bootstrap", 4, scipy_bootstrap(a - b), a, b)
    for peer in evaluatio_test("paired_bootstrap_test", a, b):
        line("continuous, against evaluatio", 3, peer, a, b)
    a, b = 1.0 * (rng.random((2, n)) < 0.85)
    line("accuracy, against scipy.stats.bootstrap", 100, scipy_bootstrap(a - b), a, b)
    for metric, function, goal in [("f1", f1_score, 2000), ("auc", roc_auc_score, 150)]:
        y, predicted = draw(metric, 2, n)

        def loop(count: int, y: Array = y, pair: Array = predicted[:, 0], function: Any = function) -> object:
            resampled = (rng.integers(n, size=n) for _ in range(count))
            return [function(y[rows], pair[0, rows]) - function(y[rows], pair[1, rows]) for rows in resampled]

        line(
            f"{metric}, against a loop over {function.__name__}", goal, loop, *predicted[:, 0], y_true=y, metric=metric
        )


def grid() -> None:
    resamples = 10_000
    print(f"\nAgainst the faster of bare NumPy and evaluatio; goal 2x. Groups of 5 rows; {SEEDS} seeds")
    print(f"{'metric':10}{'classes':>8}{'n':>8}" + "".join(f"{mode:>12} " for mode in MODES))
    for (metric, n_classes), n in ((case, n) for case in CASES for n in SIZES):
        y, predicted = draw(metric, n_classes, n)
        groups = rng.permutation(n) // 5
        members, ratios, theirs = np.argsort(groups).reshape(-1, 5), [], 0.0
        for mode in MODES:
            options = {"bca": {"interval": "bca"}, "groups": {"groups": groups}, "seeds": {"seeds": True}}.get(mode, {})
            test = calib.permutation if mode == "permutation" else calib.paired_bootstrap
            data = predicted if mode == "seeds" else predicted[:, 0]
            if mode != "bca":
                theirs = min(
                    peer_seconds(run, resamples, 0.04) for run in peers(metric, n_classes, mode, y, predicted, members)
                )
            ratios.append(theirs / our_seconds(test, resamples, *data, y_true=y, metric=metric, **options))
        print(f"{metric:10}{n_classes:8}{n:8}" + "".join(mark(ratio, 2) for ratio in ratios))


def study() -> None:
    trials, timed = 10_000, 1_000
    print(f"\nAccuracy, {trials:,} trials x 2,000 resamples, p-values and intervals, scaled from {timed:,}; goal 10 s")

    def run(a: Array, b: Array, interval: str, count: int) -> object:
        result = calib.paired_bootstrap(a, b, interval=interval, n_resamples=count, rng=0, workers=1)
        return result.pvalue, result.pvalue_at(0.01), result.accepted_nulls(0.05)

    for n in (20, 100, 300, 1000):
        a, b = 1.0 * (rng.random((2, timed, n)) < 0.85)
        times = (f"{kind} {seconds(partial(run, a, b, kind), 2000) * trials / timed:4.1f} s" for kind in MODES[:2])
        print(f"{n:5} test rows:", ", ".join(times))


def memory() -> None:
    script = (
        "import numpy, calib\n"
        "a, b = numpy.random.default_rng(0).random((2, 10_000_000))\n"
        "calib.paired_bootstrap(a, b, n_resamples=20, interval='bca').confidence_interval()\n"
        "print(*[line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')])"
    )
    peak = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) * 1024
    print(f"\nn = 10 million, BCa, all cores: {peak / 1e6:.0f} MB at the peak, inputs included; goal 1,000 MB")


if __name__ == "__main__":
    if not HAS_EVALUATIO:
        print("evaluatio is not installed, so it is left out")
    with one_core():
        headline()
        grid()
        study()
    if sys.platform == "linux":
        memory()
