"""What one trial of a study costs without us: its data, its splits, fits and scores, and its test.

Each stage is timed apart, on as little as gives a steady figure, and the times are added. Every shortcut favours the
peer: it finds no truth, stores nothing, lets copies of a test row train, and applies only the cheapest test.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from peer_learners import Peer, Task, at, constant, peers
from peer_scores import (
    PEER_BATCH,
    numpy_score,
    resampled_counts,
    resampled_means,
    resampled_scores,
    t_rejections,
)
from populations import ERROR_RATE, Draw
from timing import Run, long_enough, seconds
from workloads import ESTIMATOR, RESAMPLE_EXAMPLES, SIMULATED_PAIR, Case, Part, parts

from calib._base.metrics import METRICS

Array = Any
CONSTANT = Peer("NumPy", constant)
_RESAMPLES = 2000


class Yardstick:
    """Times the stages, in CPU seconds for each trial. Each measurement lasts about `enough` seconds."""

    def __init__(self, rng: np.random.Generator, enough: float) -> None:
        self.rng, self.enough = rng, enough
        self._is_scaled = False  # whether fewer splits or resamples were timed than a trial has

    def _each(self, batch: Run, size: int) -> float:
        """The time of one of the `size` things in a batch. A short first batch is only a warm-up."""
        if (first := seconds(batch, size)) > 3 * self.enough:
            return first / size

        def repeat(count: int) -> None:
            for _ in range(count):
                batch(size)

        return long_enough(repeat, self.enough, max(1, int(self.enough / max(first, 1e-6))))[0] / size

    def data(self, draw: Draw, values: int) -> float:
        return self._each(draw, max(1, PEER_BATCH // values))

    def _test_rows(self, part: Part, sets: int) -> Array:
        shape = sets, part.splits, part.n_test
        if part.splits == 1 or part.n_test == 1:  # the rows come in random order
            rows = np.arange(part.splits * part.n_test).reshape(shape[1:])
        elif part.folds:
            k = part.pool // part.n_test
            keys = self.rng.random((sets, -(-part.splits // k), part.pool), np.float32)
            rows = keys.argsort()[..., : k * part.n_test].reshape(sets, -1, part.n_test)[:, : part.splits]
        else:
            keys = self.rng.random((sets, part.splits, part.pool), np.float32)
            rows = keys.argpartition(part.n_test)[..., : part.n_test]
        return rows + part.pool * np.arange(sets)[:, None, None]

    def fits(self, draw: Draw, pair: Sequence[Peer], part: Part, task: Task, metric: str, widest: int) -> float:
        """Splitting, fitting and scoring. `widest` is the size of a split's largest array."""
        is_slow = any(peer.one_by_one for peer in pair)
        X, y = draw(1 if is_slow else max(1, PEER_BATCH // (part.splits * widest)))
        X, y = np.ascontiguousarray(X[:, : part.pool]), np.ascontiguousarray(y[:, : part.pool])

        def score(splits: int) -> list[Array]:
            test = self._test_rows(part._replace(splits=splits), len(y))
            answers, labels = (peer.predict(task, X, y, test) for peer in pair), at(y, test)
            return [
                numpy_score(metric, task.classes, labels, one[..., 1] if metric == "auc" else one) for one in answers
            ]

        if is_slow and part.splits > 1 and (first := seconds(score, 1)) * part.splits > self.enough:
            fewer, self._is_scaled = max(1, int(self.enough / first)), True
            return (first if first > 3 * self.enough else seconds(score, fewer) / fewer) * part.splits * part.pools
        return self._each(score, part.splits) * part.splits * part.pools / len(y)

    def counted_errors(self, draw: Draw, n: int, part: Part) -> float:
        """Dietterich's pair, from each test set's count of the first kind of row."""
        sets, rates = max(1, PEER_BATCH // (8 * part.splits)), (ERROR_RATE / 2, 1.5 * ERROR_RATE)
        kinds, per_repeat = draw(sets)[0], part.pool // part.n_test if part.folds else 1

        def differences(_: int) -> Array:
            left = kinds if part.pool == n else self.rng.hypergeometric(kinds, n - kinds, part.pool)
            left, drawn = left.repeat(part.splits // per_repeat, axis=1), []
            for size in range(part.pool, part.pool - per_repeat * part.n_test, -part.n_test):
                drawn.append(left if size == part.n_test else self.rng.hypergeometric(left, size - left, part.n_test))
                left = left - drawn[-1]
            first = np.hstack(drawn)
            a, b = (
                self.rng.binomial(first, one) + self.rng.binomial(part.n_test - first, other)
                for one, other in (rates, rates[::-1])
            )
            return (b - a) / part.n_test

        return self._each(differences, sets) * part.pools

    def t_test(self, scores: int) -> float:
        differences = self.rng.standard_normal((max(1, PEER_BATCH // scores), scores))
        return self._each(lambda _: t_rejections(differences), len(differences))

    def _resampling(self, case: Case) -> float:
        metric, swap, n_test = METRICS[case.metric], case.test == "permutation", case.n // 5
        shape = 3, n_test
        y, *pair = self.rng.integers(case.classes, size=shape) if case.classes else self.rng.standard_normal(shape)
        if metric.right_or_wrong:
            return (
                self._each(resampled_counts(self.rng, 1 * (y == pair[0]) - (y == pair[1]), swap), _RESAMPLES)
                * _RESAMPLES
            )
        if metric.is_mean:
            run = resampled_means(self.rng, self.rng.standard_normal(n_test), swap)
        else:
            pair = self.rng.random((2, n_test)) if case.metric == "auc" else pair
            run = resampled_scores(self.rng, case.metric, case.classes, y, pair, swap)
        self._is_scaled = PEER_BATCH // n_test < _RESAMPLES
        return self._each(run, min(_RESAMPLES, PEER_BATCH // n_test)) * _RESAMPLES

    def trial(self, case: Case, draw: Draw) -> dict[str, tuple[float, bool]]:
        """A whole trial by each of the case's peers, and whether it is scaled from fewer splits or resamples."""
        needed, self._is_scaled = parts(case.test, case.n), False
        if case.test in RESAMPLE_EXAMPLES:
            rest = self._resampling(case)
        else:
            rest = self.t_test(case.fits if case.fits > 1 else case.n // 5)
        is_scaled = self._is_scaled or any(part.pools > 1 for part in needed)
        if case.learner == SIMULATED_PAIR:
            return {"NumPy, counts": (rest + sum(self.counted_errors(draw, case.n, one) for one in needed), is_scaled)}
        rest += self.data(draw, case.n * case.features)
        task = Task(case.classes, METRICS[case.metric].needs_probabilities)
        n_train = min(part.pool - part.n_test for part in needed)
        learner = "naive_bayes" if case.learner == ESTIMATOR else case.learner
        found = peers(learner, case.learner_keys, task, n_train, case.features)
        width, taken = case.n if learner == "knn" else case.features + case.classes, {}
        for peer in found[:1] if case.learner == ESTIMATOR else found:
            self._is_scaled = is_scaled
            fits = sum(
                self.fits(draw, (peer, CONSTANT), part, task, case.metric, max(part.pool, part.n_test * width))
                for part in needed
            )
            taken[peer.name] = rest + fits, self._is_scaled
        return taken
