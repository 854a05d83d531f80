"""The problem on Dietterich's source, whose learners are never trained."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from calib._base.seeds import Trials
from calib.sources.dietterich import Dietterich
from calib.splitting.partitions import Folds, FoldsInHalves, InnerFolds, OrthogonalHalves, Partition
from calib.splitting.resamplings import mean_size
from calib.splitting.sample import Sample
from calib.splitting.scores import Scores
from calib.splitting.splitter import Splitter
from calib.splitting.subsets import RandomSplits, SplitsInHalves
from calib.study.problem import Problem
from calib_kernels.arrays import Floats, Rows, Seeds, Splits
from calib_kernels.sources import dietterich

# Cross-validation needs a table of about 12 n numbers for each fold.
_MOST_ROWS_TIMES_FOLDS = 1_000_000
_FIRST_STEP = 4  # the streams before it draw the errors
_COUNTED = (Folds, InnerFolds, FoldsInHalves, OrthogonalHalves, RandomSplits, SplitsInHalves)  # by `_test_counts`


@dataclass(frozen=True, eq=False)
class SimulatedPair(Problem):
    """The problem on that source."""

    source: Dietterich
    fits_models: ClassVar[bool] = False

    def label(self, role: str) -> str:
        return f"simulated {role.upper()}"

    def exact_score(self, role: str, n_train: int) -> float:
        error = self.source.error_rate + (self.source.advantage if role == "b" else 0)
        return error if self.metric.lower_is_better else 1 - error

    def _jitter(self, splitter: Splitter) -> float:
        # The paper shifts the folds of k-fold cross-validation, and not the halves of 5x2cv.
        return self.source.fold_jitter if isinstance(splitter, Folds) and splitter.parts > 2 else 0.0

    def predict(self, trials: Trials, sample: Sample, splitter: Splitter, splits: Splits) -> list[Floats]:
        seeds = self.seeds(trials, splitter, splitter.fit_stage("errors"))
        return list(dietterich.mistakes(seeds, sample.data.X, splits, self.source.rates, self._jitter(splitter)))

    def has_shortcut(self, splitter: Splitter) -> bool:
        tables = max(splitter.parts if isinstance(splitter, Partition) else 0, 10)
        is_plain = type(splitter) in _COUNTED and not self._jitter(splitter)
        return is_plain and self.n * tables <= _MOST_ROWS_TIMES_FOLDS

    def shortcut(self, trials: Trials, splitter: Splitter) -> Scores:
        """A split's errors depend only on how many test rows are of each kind: five counts replace all its rows."""
        seeds = self.seeds(trials, splitter, "counts")
        second_kind, n_test = self._test_counts(trials, splitter, seeds)
        sizes, scores = (int(n_test.min()), int(n_test.max())), np.empty((2, *second_kind.shape))
        for learner, rates in enumerate(self.source.rates.tolist()):
            tables = tuple(self.source.tables.binomial(*sizes, rate) for rate in rates)
            is_accuracy = not self.metric.lower_is_better
            dietterich.counted_scores(seeds, 2 * learner, second_kind, n_test, tables, is_accuracy, scores[learner])
        return Scores(scores[0], scores[1])

    def _test_counts(self, trials: Trials, splitter: Splitter, seeds: Seeds) -> tuple[Rows, Rows]:
        """Each split's test rows of the second kind, and all its test rows."""
        pool = splitter.n_train + splitter.n_test if isinstance(splitter, RandomSplits) else self.n
        in_pool = dietterich.kind_counts(self.source.seeds(trials, self.n), pool)
        if isinstance(splitter, Partition):
            sizes = self.n // splitter.parts + (np.arange(splitter.parts) < self.n % splitter.parts)
            parts, tested = (
                self._deal(seeds, in_pool.repeat(splitter.count, axis=1), sizes.tolist()),
                splitter.roles()[0],
            )
            drawn = parts if isinstance(splitter, Folds) else parts[..., tested].sum(axis=-1, dtype=np.int32)
            test_sizes = np.tile(sizes[tested].sum(axis=1, dtype=np.int32), splitter.count)
            return np.ascontiguousarray(drawn.reshape(len(trials), -1)), test_sizes
        step, n_test = _FIRST_STEP, mean_size(splitter).n_test
        if isinstance(splitter, SplitsInHalves):
            pool, step = self.n // 2, step + 2
            in_pool = self._deal(seeds, in_pool, [pool, pool, self.n % 2])[:, 0, :2]
        table = self.source.tables.hypergeometric(pool, n_test)
        drawn = dietterich.look_up(seeds, step, np.ascontiguousarray(in_pool), table, splitter.count)
        return drawn, np.full(splitter.n_splits, n_test, np.int32)

    def _deal(self, seeds: Seeds, in_all: Rows, sizes: list[int]) -> Rows:
        """Share out the rows of the second kind among parts of these sizes, which make a last axis."""
        parts, left = np.empty((*in_all.shape, len(sizes)), np.int32), in_all.copy()
        rows_left = self.n
        for part, size in enumerate(sizes[:-1]):
            table = self.source.tables.hypergeometric(rows_left, size)
            parts[..., part] = drawn = dietterich.look_up(seeds, _FIRST_STEP + part, left, table, 1)
            left -= drawn
            rows_left -= size
        parts[..., -1] = left
        return parts
