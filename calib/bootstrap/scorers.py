"""The advantage of `a` as a function of the weights of a test set's units: groups, rows, or many equal rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from calib.errors import InputError, UserCodeError
from calib.metrics import Metric
from calib_kernels.arrays import Floats, Rows
from calib_kernels.auc import Ranking, auc_without_each, rank_rows, weighted_auc
from calib_kernels.f1 import f1_of_tallies
from calib_kernels.weights import draw_counts, draw_totals, weighted_totals

MetricFunction = Callable[[Any, Any], float]

CHUNK = 2**18  # weights held at a time: enough to hide Python's overhead, and few enough to stay in cache


@dataclass(frozen=True)
class Scorer(ABC):
    """One test set. A model is one learner trained from one seed, and `a`'s models come first."""

    models: NDArray[Any]  # (models, rows, ...): scores or predictions
    labels: NDArray[Any] | None  # (rows,)
    groups: Rows | None  # each row's unit; None where each row is one
    copies: Rows  # of each unit
    signs: tuple[float, ...]  # with which each learner's score enters the advantage

    @abstractmethod
    def scores(self, weights: Rows) -> Floats:
        """Each model's score, shape (resamples, models), from weights of shape (resamples, units)."""

    @abstractmethod
    def swapped_scores(self, swaps: Rows) -> Floats:
        """The same after that many copies of each unit have changed sides. It assumes one seed."""

    @abstractmethod
    def jackknife(self) -> Floats:
        """The advantage with one copy of each unit left out, averaged over the seeds."""

    def resampled_scores(self, seed: np.uint64, first: int, stop: int) -> Floats:
        """Each model's score on the bootstrap resamples `first .. stop - 1`."""
        return self.scores(draw_counts(seed, first, stop, self.copies))

    def advantage(self, scores: Floats) -> Floats:
        """From each model's score to the advantage for each seed, shape (resamples, seeds)."""
        if len(self.signs) == 1:
            return scores
        seeds = scores.shape[1] // 2
        return self.signs[0] * (scores[:, :seeds] - scores[:, seeds:]) + 0.0  # the sum turns -0 into 0

    @cached_property
    def observed(self) -> Floats:
        """Each model's score on the test set as it is, shape (1, models)."""
        return self.scores(self.copies[None])

    @property
    def width(self) -> int:
        """How many numbers one resample takes."""
        return max(len(self.copies), len(self.models))

    @property
    def stores_weights(self) -> bool:
        """Whether `resampled_scores` holds a weight for every unit."""
        return True

    def row_units(self) -> Rows:
        return np.arange(len(self.copies), dtype=np.int32) if self.groups is None else self.groups

    def _in_chunks(self, scores_without: Callable[[slice], Floats], width: int) -> Floats:
        advantages = np.empty(len(self.copies))
        step = max(CHUNK // width, 1)
        for first in range(0, len(advantages), step):
            units = slice(first, first + step)
            advantages[units] = self.advantage(scores_without(units)).mean(axis=1)
        return advantages


@dataclass(frozen=True)
class MeanScorer(Scorer):
    """A function of each model's mean loss. For a plain mean, `models` holds the differences alone."""

    metric: Metric | None

    @cached_property
    def _sums(self) -> Floats:
        """Each unit's loss for each model; with groups, a last row holds their sizes."""
        if self.groups is None:
            return self.models
        return np.array([np.bincount(self.groups, losses) for losses in (*self.models, None)], dtype=np.float64)

    @cached_property
    def _totals(self) -> Floats:
        return weighted_totals(self._sums, self.copies[None])

    @cached_property
    def _n_rows(self) -> int:
        return self.models.shape[1] if self.groups is not None else int(self.copies.sum())

    def _score(self, totals: Floats, n_rows: int) -> Floats:
        means = totals / n_rows if self.groups is None else totals[:, :-1] / totals[:, -1:]
        # A total less a part of itself can round to below zero.
        return means if self.metric is None else self.metric.from_mean_loss(np.maximum(means, 0.0))

    def scores(self, weights: Rows) -> Floats:
        return self._score(weighted_totals(self._sums, weights), self._n_rows)

    @property
    def stores_weights(self) -> bool:
        return len(self._sums) > 1

    def resampled_scores(self, seed: np.uint64, first: int, stop: int) -> Floats:
        if self.stores_weights:
            return super().resampled_scores(seed, first, stop)
        return self._score(draw_totals(seed, first, stop, self.copies, self._sums[0])[:, None], self._n_rows)

    def swapped_scores(self, swaps: Rows) -> Floats:
        losses = self._sums[: len(self.models)]
        leaving = weighted_totals(losses, swaps)
        arriving = -leaving if self.metric is None else leaving[:, ::-1]
        totals = np.repeat(self._totals, len(swaps), axis=0)
        totals[:, : len(losses)] += arriving - leaving
        return self._score(totals, self._n_rows)

    def jackknife(self) -> Floats:
        return self._in_chunks(
            lambda units: self._score(self._totals - self._sums[:, units].T, self._n_rows - 1), len(self._sums)
        )

    def spread(self) -> float:
        """The range of the advantage over the units."""
        return float(np.ptp(self.advantage(self._score(self._sums.T, 1))))


@dataclass(frozen=True)
class F1Scorer(Scorer):
    """F1, from tallies that are linear in the weights."""

    n_classes: int
    macro: bool

    @property
    def width(self) -> int:
        return max(len(self.copies), self._tallies.shape[0])

    @cached_property
    def _tallies(self) -> Any:
        """What each unit adds to each tally: a sparse matrix of shape (models x classes x 2, units)."""
        assert self.labels is not None
        units, labels = self.row_units(), self.labels.astype(np.int32)
        tallies, members = [], []
        for model, predictions in enumerate(self.models):
            wrong = predictions != labels
            first = model * self.n_classes
            tallies += [2 * (first + labels) + wrong, 2 * (first + predictions[wrong].astype(np.int32)) + 1]
            members += [units, units[wrong]]
        where = np.concatenate(tallies), np.concatenate(members)
        shape = 2 * self.n_classes * len(self.models), len(self.copies)
        return sparse.csc_array((np.ones(len(where[0]), np.int32), where), shape)

    @cached_property
    def _totals(self) -> NDArray[np.int32]:
        return self._tallies @ self.copies

    def _score(self, totals: NDArray[np.int32]) -> Floats:
        tables = np.ascontiguousarray(totals, dtype=np.float64).reshape(-1, self.n_classes, 2)
        return f1_of_tallies(tables, self.macro).reshape(len(totals), -1)

    def scores(self, weights: Rows) -> Floats:
        return self._score((self._tallies @ weights.T).T)

    def swapped_scores(self, swaps: Rows) -> Floats:
        leaving = (self._tallies @ swaps.T).T
        return self._score(self._totals - leaving + np.roll(leaving, 2 * self.n_classes, axis=1))

    def jackknife(self) -> Floats:
        return self._in_chunks(
            lambda units: self._score(self._totals - self._tallies[:, units].T.toarray()), len(self._totals)
        )


@dataclass(frozen=True)
class AucScorer(Scorer):
    """The AUC, from rows that are ranked once."""

    def _rank(self, scores: Floats, units: Rows) -> Ranking:
        return rank_rows(np.argsort(scores), scores, np.resize(self.labels == 1, len(scores)), units)

    @cached_property
    def _rankings(self) -> list[Ranking]:
        return [self._rank(scores, self.row_units()) for scores in self.models]

    @cached_property
    def _pooled_ranking(self) -> Ranking:
        """Both learners' scores as one set of rows, in which `b`'s have units of their own."""
        units = self.row_units()
        return self._rank(self.models.ravel(), np.concatenate([units, units + len(self.copies)]))

    def scores(self, weights: Rows) -> Floats:
        return np.stack([weighted_auc(ranking, weights) for ranking in self._rankings], axis=1)

    def swapped_scores(self, swaps: Rows) -> Floats:
        kept = self.copies - swaps
        sides = [weighted_auc(self._pooled_ranking, np.hstack(side)) for side in ((kept, swaps), (swaps, kept))]
        return np.stack(sides, axis=1)

    def jackknife(self) -> Floats:
        total = np.zeros(len(self.copies))
        seeds = len(self.models) // len(self.signs)
        for sign, ranking in zip(np.repeat(self.signs, seeds), self._rankings, strict=True):
            total += auc_without_each(ranking, self.copies) * (sign / seeds)
        return total


@dataclass(frozen=True)
class FunctionScorer(Scorer):
    """The user's own metric, called on each resample's rows."""

    function: MetricFunction

    def _call(self, labels: NDArray[Any], predictions: NDArray[Any]) -> float:
        name = getattr(self.function, "__name__", repr(self.function))
        try:
            score = self.function(labels, predictions)
        except Exception as error:
            raise UserCodeError(f"metric = {name} raised {error!r}") from error
        if np.ndim(score) or np.asarray(score).dtype.kind not in "biuf" or not np.isfinite(score):
            raise InputError(f"metric = {name} returned {score!r}: should be one finite number, on every resample")
        return float(score)

    def scores(self, weights: Rows) -> Floats:
        assert self.labels is not None
        every_row, units = np.arange(len(self.labels)), self.row_units()
        resamples = (np.repeat(every_row, counts[units]) for counts in weights)
        return np.array([[self._call(self.labels[rows], model[rows]) for model in self.models] for rows in resamples])

    def swapped_scores(self, swaps: Rows) -> Floats:
        assert self.labels is not None
        every_row, units = np.arange(len(self.labels)), self.row_units()
        sides = ((self.models[side, every_row] for side in (flips[units], 1 - flips[units])) for flips in swaps)
        return np.array([[self._call(self.labels.copy(), model) for model in pair] for pair in sides])

    def jackknife(self) -> Floats:
        every_unit = np.arange(len(self.copies))
        return self._in_chunks(
            lambda units: self.scores((every_unit[units, None] != every_unit).astype(np.int32)), self.width
        )
