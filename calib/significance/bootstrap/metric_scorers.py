"""The built-in metrics under weights, each without writing out a resample's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from calib._base.cached import cached_property
from calib._base.metrics import Metric
from calib.significance.bootstrap.scorer import CHUNK, Scorer, model_shares
from calib_kernels.arrays import Floats, Rows, Seeds
from calib_kernels.bootstrap.swaps import draw_swaps, swapped_totals
from calib_kernels.bootstrap.units import scaled_moments
from calib_kernels.bootstrap.weights import draw_totals, weighted_totals
from calib_kernels.metrics.auc import auc_without_each, rank_rows, weighted_auc
from calib_kernels.metrics.f1 import f1_of_tallies, weighted_tallies


@dataclass(frozen=True)
class MeanScorer(Scorer):
    """A function of each model's mean loss. For a plain mean of paired models, `models` holds the differences."""

    metric: Metric | None

    @cached_property
    def _sums(self) -> Floats:
        """Each unit's loss for each model, shape (members, models, units); with groups, then also their sizes."""
        if self.groups is None:
            return self.models
        members, units = self.copies.shape
        places = (self.groups + units * np.arange(members)[:, None]).ravel()
        columns = *self.models.swapaxes(0, 1).reshape(-1, len(places)), None
        sums = [np.bincount(places, column, members * units).reshape(members, units) for column in columns]
        return np.stack(sums, axis=1)

    @cached_property
    def _totals(self) -> Floats:
        return weighted_totals(self._sums, self.copies[:, None], self.copies)

    def _score(self, totals: Floats, n_rows: int) -> Floats:
        means = totals / n_rows if self.groups is None else totals[:, :-1] / np.maximum(totals[:, -1:], 1.0)
        # A total less a part of itself can round to below zero.
        return means if self.metric is None else self.metric.from_mean_loss(np.maximum(means, 0.0))

    def scores(self, weights: Rows) -> Floats:
        return self._score(weighted_totals(self._sums, weights, self.copies), self.n_examples)

    @property
    def observed(self) -> Floats:
        return self._score(self._totals, self.n_examples)

    @property
    def _stores_weights(self) -> bool:
        return self._sums.shape[1] > 1

    def width(self, permute: bool) -> int:
        """Where no weights are held, it is what keeps a call short, yet long enough to pay for the tables of swaps."""
        if permute:
            return min(8 + self.copies.shape[1] // 64, CHUNK // 64)
        return super().width(permute) if self._stores_weights else 4 + self.copies.shape[1] // 8

    def resampled_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        if self._stores_weights:
            return super().resampled_scores(seeds, first, stop)
        return self._score(draw_totals(seeds, first, stop, self.copies, self._sums), self.n_examples)

    @cached_property
    def _swap_changes(self) -> Floats:
        """What one copy of each unit adds to `_totals` by changing sides."""
        if self.metric is None:
            changes = -2.0 * self._sums
        else:
            changes = self._sums.copy()
            changes[:, :2] = self._sums[:, 1::-1] - self._sums[:, :2]
        if self.groups is not None:
            changes[:, -1] = 0.0
        return changes

    def swapped_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        changes = swapped_totals(seeds, first, stop, self.copies, self._swap_changes)
        return self._score(self._totals + changes, self.n_examples)

    def jackknife(self) -> Floats:
        return self._in_chunks(
            lambda units: self._score(self._totals - self._sums[..., units], self.n_examples - 1), self._sums.shape[1]
        )

    def permuted_spread(self, replicates: Floats) -> Floats:
        """The range over the units, since swapping the sides of a constant difference makes a spread out of none."""
        return scaled_moments(self.advantage(self._score(self._sums, 1))[:, 0], self.copies)[0]


@dataclass(frozen=True)
class F1Scorer(Scorer):
    """F1, from tallies that are linear in the weights: two for each model and each class that counts."""

    classes: range

    def class_codes(self) -> NDArray[Any] | None:
        return self.labels

    def _scarce_units(self, counts: NDArray[np.int64], units: NDArray[np.int64]) -> NDArray[np.int64]:
        return counts[:, 1] if self.classes.start else super()._scarce_units(counts, units)

    @property
    def _n_tallies(self) -> int:
        return self.models.shape[1] * len(self.classes) * 2

    def width(self, permute: bool) -> int:
        return max(self.copies.shape[1], self._n_tallies)

    def _tallies_of(self, predictions: Rows) -> Any:
        """What each unit adds to each tally: a sparse matrix with a column for each unit of each member."""
        assert self.labels is not None
        members, units = self.copies.shape
        columns = self._row_units() + units * np.arange(members, dtype=np.int32)[:, None]
        tallies, owners = [], []
        for model, predicted in enumerate(predictions.swapaxes(0, 1)):
            wrong, first = predicted != self.labels, model * len(self.classes) - self.classes.start
            for codes, counted in (self.labels, True), (predicted, wrong):
                counted = counted & (codes >= self.classes.start)
                tallies.append((2 * (first + codes.astype(np.int32)) + wrong)[counted])
                owners.append(columns[counted])
        where = np.concatenate(tallies), np.concatenate(owners)
        return sparse.csc_array((np.ones(len(where[0]), np.int32), where), (self._n_tallies, members * units))

    @cached_property
    def _tallies(self) -> Any:
        return self._tallies_of(self.models)

    @cached_property
    def _swap_changes(self) -> Any:
        return self._tallies_of(self.models[:, ::-1]) - self._tallies

    @cached_property
    def _totals(self) -> Rows:
        return self._added(None, self._tallies, self.copies[:, None])[..., 0]

    def _added(self, base: Rows | None, matrix: Any, weights: Rows) -> Rows:
        if base is None:
            base = np.zeros((len(weights), self._n_tallies), np.int32)
        return weighted_tallies(base, matrix.indptr, matrix.indices, matrix.data, weights)

    def _score(self, totals: Rows) -> Floats:
        members, _, resamples = totals.shape
        return f1_of_tallies(totals.reshape(-1, len(self.classes), 2, resamples)).reshape(members, -1, resamples)

    def scores(self, weights: Rows) -> Floats:
        return self._score(self._added(None, self._tallies, weights))

    def swapped_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        return self._score(self._added(self._totals, self._swap_changes, draw_swaps(seeds, first, stop, self.copies)))

    def jackknife(self) -> Floats:
        columns = np.arange(self.copies.size, dtype=np.int32).reshape(self.copies.shape)

        def scores_without(units: slice) -> Floats:
            own = self._tallies[:, columns[:, units].ravel()].toarray().reshape(self._n_tallies, len(columns), -1)
            return self._score(np.subtract(self._totals[..., None], own.swapaxes(0, 1), order="C"))

        return self._in_chunks(scores_without, self._n_tallies)


@dataclass(frozen=True)
class AucScorer(Scorer):
    """The AUC, from rows that are ranked once."""

    def class_codes(self) -> NDArray[Any] | None:
        return self.labels

    def _scarce_units(self, counts: NDArray[np.int64], units: NDArray[np.int64]) -> NDArray[np.int64]:
        return counts.min(axis=1)

    @cached_property
    def _rankings(self) -> tuple[Rows, Rows]:
        return rank_rows(np.argsort(self.models), self.models, self.labels == 1, self._row_units())

    @cached_property
    def _pooled_rankings(self) -> tuple[Rows, Rows]:
        """Both learners' scores as one set of rows, in which `b`'s have units of their own.

        Each learner's are replaced by their ranks: swapping scores that are on two scales would test the scales.
        """
        scores, units = self._midranks().reshape(len(self.models), 1, -1), self._row_units()
        pooled_units = np.hstack([units, units + self.copies.shape[1]])
        return rank_rows(np.argsort(scores), scores, np.tile(self.labels == 1, 2), pooled_units)

    def _midranks(self) -> Floats:
        ranks = np.empty(self.models.shape)
        for member, model in np.ndindex(ranks.shape[:2]):
            places = np.unique(self.models[member, model], return_inverse=True)[1]
            counts = np.bincount(places, self.copies[member] if self.groups is None else None)
            ranks[member, model] = (np.cumsum(counts) - counts / 2)[places]
        return ranks

    def scores(self, weights: Rows) -> Floats:
        return weighted_auc(*self._rankings, weights)

    def swapped_scores(self, seeds: Seeds, first: int, stop: int) -> Floats:
        swaps = draw_swaps(seeds, first, stop, self.copies)
        kept = self.copies[:, None] - swaps
        return np.hstack(
            [weighted_auc(*self._pooled_rankings, np.dstack(side)) for side in ((kept, swaps), (swaps, kept))]
        )

    def jackknife(self) -> Floats:
        totals = np.zeros(self.copies.shape)
        shares = model_shares(self.signs, self.n_seeds)
        for total, rankings, sizes, copies in zip(totals, *self._rankings, self.copies, strict=True):
            for share, ranking in zip(shares, rankings, strict=True):
                total += auc_without_each(ranking, sizes, copies) * share
        return totals
