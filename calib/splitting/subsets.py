"""Splitters whose test sets are drawn independently of each other."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calib.splitting.splitter import Size, Splitter, choose, full_splits, in_order, shuffle
from calib_kernels.arrays import Rows, Seeds, Splits


@dataclass(frozen=True, kw_only=True)
class RandomSplits(Splitter):
    """One split a draw. Rows past `n_train + n_test` take no part."""

    stream_tag = "RandomSplits"
    n_train: int
    n_test: int

    @property
    def stream(self) -> tuple[str | int, ...]:
        return "random splits", self.n_train, self.n_test

    @property
    def sizes(self) -> Counter[Size]:
        return Counter([Size(self.n_train, self.n_test)])

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        pool = self.n_train + self.n_test
        test = choose(seeds, in_order(len(seeds), pool), self.count, self.n_test, strata)
        return full_splits(test, test, pool)

    def on_groups(self, groups: int) -> Self:
        pool = max(2, round(groups * (self.n_train + self.n_test) / self.n))
        n_test = min(max(1, round(groups * self.n_test / self.n)), pool - 1)
        return replace(self, n=groups, n_train=pool - n_test, n_test=n_test)


@dataclass(frozen=True, kw_only=True)
class Reseeded(RandomSplits):
    """The first random split over and over, so that only the learners' own randomness differs."""

    stream_tag = "Reseeded"

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        once = RandomSplits(n=self.n, n_train=self.n_train, n_test=self.n_test).draw(seeds, strata)
        test = np.repeat(once.test, self.count, axis=1)
        return full_splits(test, test, once.pool)


@dataclass(frozen=True, kw_only=True)
class NewRows(RandomSplits):
    """Train on the first rows and test on the rest, which a learner then need not prepare."""

    stream_tag = "NewRows"

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        test = in_order(len(seeds), self.n_test)[:, None] + np.int32(self.n_train)
        nothing = np.zeros((len(seeds), 1, 1), np.int32)
        return full_splits(test, nothing, self.n_train)._replace(n_held=np.zeros((len(seeds), 1), np.int32))


@dataclass(frozen=True, kw_only=True)
class SplitsInHalves(Splitter):
    """One halving of the rows; a draw is a random split inside the first half and one inside the second."""

    stream_tag = "SplitsInHalves"
    halving: int
    n_test: int

    @property
    def stream(self) -> tuple[str | int, ...]:
        return "splits in halves", self.halving, self.n_test

    @property
    def sizes(self) -> Counter[Size]:
        return Counter({Size(self.n // 2 - self.n_test, self.n_test): 2})

    @property
    def least_units(self) -> int:
        return 4

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        half_seeds, order = self._halve(seeds, strata)
        half = self.n // 2
        held = np.empty((len(seeds), self.count, 2, self.n - half + self.n_test), np.int32)
        for side in (0, 1):
            inside = np.arange(half) * 2 + side
            deck = np.ascontiguousarray(order[:, inside])
            own_seeds = half_seeds[:, side].copy()
            held[:, :, side, : self.n_test] = choose(own_seeds, deck, self.count, self.n_test, strata)
            held[:, :, side, self.n_test :] = np.delete(order, inside, axis=1)[:, None]
        by_split = held.reshape(len(seeds), self.n_splits, -1)
        return full_splits(by_split[..., : self.n_test].copy(), by_split, self.n)

    def draw_apart(self, seeds: Seeds) -> tuple[Rows, Splits]:
        """The same draws without strata, as the rising rows of each half (2 x seeds, n // 2) and splits of those."""
        half_seeds, order = self._halve(seeds, None)
        half = self.n // 2
        decks = order[:, : 2 * half].reshape(-1, half, 2).transpose(0, 2, 1).reshape(-1, half)
        rows, places = np.sort(decks), np.empty((len(decks), self.n), np.int32)
        starts = np.arange(0, places.size, self.n)[:, None]
        places.ravel()[rows + starts] = np.arange(half, dtype=np.int32)
        test = choose(half_seeds.flatten(), places.take(decks + starts), self.count, self.n_test, None)
        return rows, full_splits(test, test, half)

    @property
    def in_one_half(self) -> RandomSplits:
        return RandomSplits(n=self.n // 2, count=self.count, n_train=self.n // 2 - self.n_test, n_test=self.n_test)

    def _halve(self, seeds: Seeds, strata: Rows | None) -> tuple[Seeds, Rows]:
        """Seeds for both halves, and the rows in an order whose even places make the first half."""
        from calib_kernels.random.streams import child_seeds

        children = child_seeds(seeds, 0, 3)
        return children[:, :2], shuffle(children[:, 2].copy(), self.n, 1, strata)[:, 0]

    def on_groups(self, groups: int) -> Self:
        return replace(self, n=groups, n_test=min(max(1, round(groups * self.n_test / self.n)), groups // 2 - 1))
