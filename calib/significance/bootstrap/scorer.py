"""The advantage of `a` as a function of the weights of a test set's units: groups, rows, or many equal rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base.cached import cached_property
from calib.significance.bootstrap.classes import Classes, find_classes
from calib_kernels.arrays import Floats, Rows, Seeds
from calib_kernels.bootstrap.weights import draw_counts

CHUNK = 2**18  # numbers held at a time: enough to hide Python's overhead, and few enough to stay in cache


@dataclass(frozen=True)
class Scorer(ABC):
    """Some members of a batch. A model is one learner trained from one seed, and `a`'s models come first.

    Weights have shape (members, resamples, units), and scores (members, models, resamples).
    """

    models: NDArray[Any]  # (members, models, rows, ...): scores or predictions
    labels: NDArray[Any] | None  # (members, rows)
    groups: Rows | None  # (members, rows): each row's unit; None where each row is one
    copies: Rows  # (members, units), as in `calib_kernels.bootstrap.units`
    n_examples: int  # before any were merged
    signs: tuple[float, ...]  # with which each learner's score enters the advantage
    n_seeds: tuple[int, ...]  # each learner's models

    @abstractmethod
    def scores(self, weights: Rows) -> Floats:
        """Each model's score under those weights."""

    @abstractmethod
    def swapped_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        """Each model's score on the permutations `first .. stop - 1`. It assumes one model for each learner."""

    @abstractmethod
    def jackknife(self) -> Floats:
        """The advantage with one copy of each unit left out, averaged over the seeds; shape (members, units)."""

    def resampled_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        """Each model's score on the bootstrap resamples `first .. stop - 1`."""
        weights = draw_counts(seeds, first, stop, self.copies)
        return self.scores(weights if self.holders is None else self.holders.complete(weights, seeds, first))

    def class_codes(self) -> NDArray[Any] | None:
        """Each row's class from 0, if the metric needs them all in every resample."""
        return None

    @cached_property
    def holders(self) -> Classes | None:
        codes = self.class_codes()
        return None if codes is None else find_classes(codes, self.groups, self.copies)

    @cached_property
    def sample_size(self) -> NDArray[np.int64]:
        """Each member's independent units. To a metric that needs every class, the commonest one adds little."""
        units = self.copies.sum(axis=1)
        if self.holders is None:
            return units
        return np.minimum(units, self._scarce_units(self.holders.counts, units))

    def _scarce_units(self, counts: NDArray[np.int64], units: NDArray[np.int64]) -> NDArray[np.int64]:
        others = counts.sum(axis=1) - counts.max(axis=1)
        return np.where(others, others, units)

    def advantage(self, scores: Floats) -> Floats:
        """From each model's score to the advantage for each seed, shape (members, seeds, resamples)."""
        if len(self.signs) == 1:
            return scores
        a, b = scores[:, : self.n_seeds[0]], scores[:, self.n_seeds[0] :]
        return a - b if self.signs[0] > 0 else b - a

    def terms(self, scores: Floats) -> list[Floats]:
        """What each seed adds, in sets whose means sum to the advantage. Equally many seeds pair up, as one set."""
        if len(set(self.n_seeds)) == 1:
            return [self.advantage(scores)]
        return [sign * own for sign, own in zip(self.signs, np.split(scores, self.n_seeds[:1], axis=1), strict=True)]

    def mean_advantage(self, scores: Floats) -> Floats:
        """The advantage averaged over the seeds, shape (members, resamples)."""
        return reduce(np.add, map(mean_over_seeds, self.terms(scores)))

    @cached_property
    def observed(self) -> Floats:
        """Each model's score on the test set as it is, shape (members, models, 1)."""
        return self.scores(self.copies[:, None])

    def width(self, permute: bool) -> int:
        """How many numbers one resample of one member takes."""
        return max(self.copies.shape[1], self.models.shape[1])

    def permuted_spread(self, replicates: Floats) -> Floats:
        """Zero for a member whose permutation test is degenerate."""
        return np.ptp(replicates, axis=1)

    def _row_units(self) -> Rows:
        if self.groups is not None:
            return self.groups
        return np.tile(np.arange(self.copies.shape[1], dtype=np.int32), (len(self.copies), 1))

    def _in_chunks(self, scores_without: Callable[[slice], Floats], width: int) -> Floats:
        members, n_units = self.copies.shape
        advantages, step = np.empty((members, n_units)), max(CHUNK // (width * members), 1)
        for first in range(0, n_units, step):
            units = slice(first, first + step)
            advantages[:, units] = self.mean_advantage(scores_without(units))
        return advantages


def model_shares(signs: tuple[float, ...], n_seeds: tuple[int, ...]) -> Floats:
    """The weight of each model's score in the advantage."""
    return np.repeat(np.divide(signs, n_seeds), n_seeds)


def mean_over_seeds(advantages: Floats, counts: Rows | int = 1) -> Floats:
    """The mean over the middle axis, summed in an order that does not depend on the other two.

    `counts`, shape (members, resamples, seeds), says how often each seed was drawn.
    """
    if (seeds := advantages.shape[1]) == 1:
        return advantages[:, 0]
    return np.einsum("mrs->mr", np.multiply(advantages.swapaxes(1, 2), counts, order="C")) / seeds
