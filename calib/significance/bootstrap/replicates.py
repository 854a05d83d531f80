"""Draw the resamples of a batch of test sets, in chunks, on as many threads as pay."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib.significance.bootstrap.comparison import Comparison
from calib.significance.bootstrap.few_units import variances_and_dfs
from calib.significance.bootstrap.scorer import CHUNK, Scorer, mean_over_seeds
from calib.significance.result import Batch
from calib_kernels.arrays import Floats, Seeds
from calib_kernels.bootstrap.units import scaled_moments
from calib_kernels.bootstrap.weights import draw_counts
from calib_kernels.random.streams import child_seeds

MOST_REPLICATES = 250_000_000  # over the whole batch: 2 GB
_RUN = 2**12  # scores of the members that are resampled together
_WORTH_THREADS = 2**23  # weights in all, some milliseconds of work
_MOST_WEIGHTS = 2**25  # held by all threads together


def _seeds(rng: Any, batch: tuple[int, ...]) -> Seeds:
    if isinstance(rng, np.ndarray | np.uint64) and rng.dtype == np.uint64:
        if rng.shape != batch:
            raise InputError(f"rng has shape {rng.shape}; an array of seeds should have the batch's shape, {batch}")
        return np.array(rng).ravel()
    try:
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng = {rng!r}: should be None, a whole number from 0, or a NumPy Generator") from None
    return np.array(generator.integers(2**64, size=batch or None, dtype=np.uint64)).ravel()


def _for_each(step: Callable[[int], None], items: Sequence[int], workers: int) -> None:
    if min(workers, len(items)) <= 1:
        for item in items:
            step(item)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(step, items))


def _acceleration(scorer: Scorer) -> Floats:
    """BCa's acceleration, from the advantage without each unit and without each seed."""
    without_each = scorer.jackknife()
    if scorer.holders is not None:  # the only unit of a class is in every resample, and is not left out here either
        sole = scorer.holders.sole_holders(without_each.shape)
        without_each = np.where(sole, scorer.mean_advantage(scorer.observed), without_each)
    samples = [(without_each, scorer.copies)]
    for per_seed in (term[..., 0] for term in scorer.terms(scorer.observed)):
        if (seeds := per_seed.shape[1]) > 1:
            samples.append((np.ascontiguousarray(per_seed / (1 - seeds)), np.ones(per_seed.shape, np.int32)))
    ranges, squares, cubes = np.stack([scaled_moments(*sample) for sample in samples], axis=1)
    sizes = np.stack([copies.sum(axis=1) for _, copies in samples])
    scales = (1 - sizes) / sizes * ranges / np.maximum(ranges.max(axis=0), np.finfo(np.float64).tiny)
    second, third = (squares * scales * scales).sum(axis=0), (cubes * scales * scales * scales).sum(axis=0)
    return third / np.where(second, 6 * second * np.sqrt(second), 1.0)


@dataclass(frozen=True)
class Draws:
    """What resampling found, with the axes of the batch."""

    advantages: Floats  # with a last axis of resamples
    estimate: Batch
    rounding: Batch
    acceleration: Batch  # 0 unless asked for
    degenerate: Batch
    sample_size: Batch  # this and the next two are the bootstrap's alone
    variances: Floats  # with a first axis of parts
    dfs: Floats


class Resampler:
    """The resamples of one comparison. A member's depend on its own seed alone."""

    def __init__(self, comparison: Comparison, n_resamples: int, rng: Any, workers: int | None) -> None:
        whole_number("n_resamples", n_resamples, 2)
        if int(n_resamples) * len(comparison.models) > MOST_REPLICATES:
            raise InputError(f"n_resamples = {n_resamples}: should be at most {MOST_REPLICATES} over the whole batch")
        if workers is None:
            from loky import cpu_count

            # A user's function holds the GIL, and may not be safe to call from threads.
            workers = 1 if comparison.calls_python else cpu_count()
        whole_number("workers", workers, 1)
        self.comparison, self.n_resamples, self.workers = comparison, int(n_resamples), int(workers)
        self.streams = child_seeds(_seeds(rng, comparison.batch), 0, 4).T.copy()

    def _fill(self, advantages: Floats, scorer: Scorer, run: slice, permute: bool, workers: int) -> None:
        of_examples, of_seeds, of_swaps, of_other_seeds = self.streams[:, run]
        width = len(advantages) * scorer.width(permute)
        size = max(CHUNK // width, 1)

        def fill_chunk(first: int) -> None:
            stop = min(first + size, self.n_resamples)
            if permute:
                scores = scorer.swapped_scores(of_swaps, first, stop)
            else:
                scores = scorer.resampled_scores(of_examples, first, stop)
            means = []
            for term, stream in zip(scorer.terms(scores), (of_seeds, of_other_seeds), strict=False):
                counts = (
                    1 if term.shape[1] == 1 else draw_counts(stream, first, stop, np.ones(term.shape[:2], np.int32))
                )
                means.append(mean_over_seeds(term, counts))
            advantages[:, first:stop] = reduce(np.add, means)

        fill_chunk(0)  # what the scorer prepares on first use is then there for every thread
        pays = scorer.copies.size * self.n_resamples >= _WORTH_THREADS
        _for_each(fill_chunk, range(size, self.n_resamples, size), min(workers, _MOST_WEIGHTS // width) if pays else 1)

    def draw(self, *, permute: bool = False, accelerate: bool = False) -> Draws:
        """Bootstrap every member, or swap its pairs."""
        compared, members = self.comparison, len(self.comparison.models)
        advantages = np.empty((members, self.n_resamples))
        found = estimate, rounding, acceleration, spread, sample_size = np.zeros((5, members))
        n_parts = 1 + sum(seeds > 1 for seeds in set(compared.n_seeds))  # equally many seeds pair up
        variances, dfs = parts = np.zeros((2, n_parts, members))
        size = 1 if compared.calls_python else max(_RUN // compared.width, 1)
        # Runs of small test sets take a thread each. Large ones take turns and share the threads, to bound the memory.
        over_runs = members >= self.workers * size and compared.width <= CHUNK

        def resample(first: int) -> None:
            run = slice(first, first + size)
            scorer = compared.scorer(run)
            estimate[run] = scorer.mean_advantage(scorer.observed)[:, 0]
            rounding[run] = compared.tolerance(run, scorer)
            self._fill(advantages[run], scorer, run, permute, 1 if over_runs else self.workers)
            if permute:
                spread[run] = scorer.permuted_spread(advantages[run])
                return
            sample_size[run] = scorer.sample_size
            # A single unit of the rarer class is in every resample, so they show nothing of how such units vary.
            spread[run] = np.ptp(advantages[run], axis=1) * (scorer.sample_size > 1) * compared.has_spread(run)
            variances[:, run], dfs[:, run] = variances_and_dfs(scorer, advantages[run])
            if accelerate and (varies := spread[run] > 2 * rounding[run]).any():
                acceleration[run] = np.where(varies, _acceleration(scorer), 0.0)

        _for_each(resample, range(0, members, size), self.workers if over_runs else 1)
        estimate, rounding, acceleration, spread, sample_size = found.reshape(5, *compared.batch)
        variances, dfs = parts.reshape(2, n_parts, *compared.batch)
        advantages = advantages.reshape(*compared.batch, self.n_resamples)
        return Draws(advantages, estimate, rounding, acceleration, spread <= 2 * rounding, sample_size, variances, dfs)
