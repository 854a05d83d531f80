"""Draw the resamples of a batch of test sets, in chunks, on as many threads as pay."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.bootstrap.comparison import Comparison
from calib.bootstrap.scorers import CHUNK, MeanScorer, Scorer
from calib.errors import InputError
from calib.significance.differences import check_count
from calib.significance.result import Batch
from calib_kernels.arrays import Floats, Rows, Seeds
from calib_kernels.streams import child_seeds
from calib_kernels.weights import draw_counts, draw_swaps

MOST_REPLICATES = 250_000_000  # over the whole batch: 2 GB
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
    return generator.integers(2**64, size=batch, dtype=np.uint64).ravel()


def _for_each(step: Callable[[int], None], items: Sequence[int], workers: int) -> None:
    if min(workers, len(items)) <= 1:
        for item in items:
            step(item)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(step, items))


def _acceleration(samples: list[tuple[Floats, Rows]]) -> float:
    """BCa's acceleration, from the leave-one-out values of each resampled set and their numbers of copies."""
    second = third = 0.0
    scale = max(np.ptp(values) for values, _ in samples)
    if scale == 0:
        return 0.0
    for values, copies in samples:
        n = copies.sum()
        # The values are overwritten, since there can be as many as there are examples.
        values -= np.einsum("i,i->", values, copies) / n
        values *= (1 - n) / n / scale
        second += np.einsum("i,i,i->", values, values, copies)
        third += np.einsum("i,i,i,i->", values, values, values, copies)
    return third / (6 * second**1.5)


@dataclass(frozen=True)
class Draws:
    """What resampling found, with the axes of the batch."""

    replicates: Floats  # sorted along a last axis of resamples
    estimate: Batch
    rounding: Batch
    acceleration: Batch  # 0 unless asked for
    degenerate: Batch


class Resampler:
    """The resamples of one comparison. A member's depend on its own seed alone."""

    def __init__(self, comparison: Comparison, n_resamples: int, rng: Any, workers: int | None) -> None:
        check_count("n_resamples", n_resamples, 2)
        if int(n_resamples) * len(comparison.models) > MOST_REPLICATES:
            raise InputError(f"n_resamples = {n_resamples}: should be at most {MOST_REPLICATES} over the whole batch")
        if workers is None:
            # A user's function holds the GIL, and may not be safe to call from threads.
            workers = 1 if comparison.calls_python else os.cpu_count() or 1
        check_count("workers", workers, 1)
        self.comparison, self.n_resamples, self.workers = comparison, int(n_resamples), int(workers)
        self.streams = child_seeds(_seeds(rng, comparison.batch), 0, 3)  # for examples, training seeds and swaps

    def _bootstrap(self, scorer: Scorer, streams: Seeds, first: int, stop: int) -> Floats:
        advantages = scorer.advantage(scorer.resampled_scores(streams[0], first, stop))
        n_seeds = advantages.shape[1]
        if n_seeds == 1:
            return advantages[:, 0]
        return (
            np.einsum("rs,rs->r", advantages, draw_counts(streams[1], first, stop, np.ones(n_seeds, np.int32)))
            / n_seeds
        )

    def _permutations(self, scorer: Scorer, streams: Seeds, first: int, stop: int) -> Floats:
        return scorer.advantage(scorer.swapped_scores(draw_swaps(streams[2], first, stop, scorer.copies)))[:, 0]

    def _fill(self, replicates: Floats, scorer: Scorer, streams: Seeds, permute: bool, workers: int) -> None:
        draw = self._permutations if permute else self._bootstrap
        size = max(CHUNK // scorer.width, 1)

        def fill_chunk(first: int) -> None:
            stop = min(first + size, self.n_resamples)
            replicates[first:stop] = draw(scorer, streams, first, stop)

        if scorer.width * self.n_resamples < _WORTH_THREADS:
            workers = 1
        elif permute or scorer.stores_weights:
            workers = min(workers, _MOST_WEIGHTS // scorer.width)
        fill_chunk(0)  # what the scorer prepares on first use is then there for every thread
        _for_each(fill_chunk, range(size, self.n_resamples, size), workers)
        replicates.sort()

    def draw(self, *, permute: bool = False, accelerate: bool = False) -> Draws:
        """Bootstrap every member, or swap its pairs."""
        members, n_models, n = self.comparison.models.shape[:3]
        replicates = np.empty((members, self.n_resamples))
        estimate, rounding, acceleration = np.zeros((3, members))
        degenerate = np.empty(members, np.bool_)
        # Small test sets take a thread each. Large ones take turns and share the threads, which bounds the memory.
        over_members = members >= self.workers and n_models * n <= CHUNK

        def resample(member: int) -> None:
            scorer, values = self.comparison.scorer(member), replicates[member]
            per_seed = scorer.advantage(scorer.observed)[0]
            estimate[member] = per_seed.sum() / len(per_seed)
            rounding[member] = self.comparison.tolerance(member, scorer)
            self._fill(values, scorer, self.streams[member], permute, 1 if over_members else self.workers)
            # Swapping the sides of a constant difference makes a spread where the standard error has none.
            spread = scorer.spread() if permute and isinstance(scorer, MeanScorer) else values[-1] - values[0]
            degenerate[member] = spread <= 2 * rounding[member]
            if accelerate and not degenerate[member]:
                samples = [(scorer.jackknife(), scorer.copies)]
                if len(per_seed) > 1:
                    samples.append(
                        ((per_seed.sum() - per_seed) / (len(per_seed) - 1), np.ones(len(per_seed), np.int32))
                    )
                acceleration[member] = _acceleration(samples)

        _for_each(resample, range(members), self.workers if over_members else 1)
        batch = self.comparison.batch
        found = (values.reshape(batch)[()] for values in (estimate, rounding, acceleration, degenerate))
        return Draws(replicates.reshape(*batch, self.n_resamples), *found)
