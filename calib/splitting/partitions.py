"""Splitters that deal the shuffled rows into parts of equal size, and test on some parts at a time."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from calib.splitting.splitter import Size, Splitter, shuffle
from calib_kernels.arrays import Rows, Seeds, Splits


@dataclass(frozen=True, kw_only=True)
class Partition(Splitter):
    """One dealing a draw."""

    parts: int

    @abstractmethod
    def roles(self) -> tuple[np.ndarray, np.ndarray]:
        """Each split's test parts and held parts; both (splits, some parts)."""

    @property
    def stream(self) -> tuple[str | int, ...]:
        return "partition", self.parts

    @property
    def least_units(self) -> int:
        return self.parts

    @property
    def sizes(self) -> Counter[Size]:
        return _sizes(self.family)

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        from calib_kernels.splits.by_row import deal

        orders = shuffle(seeds, self.n, self.count, strata).reshape(-1, self.n)

        def rows_of(parts: np.ndarray) -> tuple[Rows, Rows]:
            rounds = np.arange(0, self.n, self.parts, dtype=np.int32)[:, None]
            places = (np.sort(parts).astype(np.int32)[:, None] + rounds).reshape(len(parts), -1)
            counts = np.sum(places < self.n, axis=1, dtype=np.int32)
            places = np.minimum(places[:, : counts.max()], self.n - 1).ravel()
            deal(orders, places, rows := np.empty((len(orders), len(places)), np.int32))
            return rows.reshape(len(seeds), -1, counts.max()), np.tile(counts, (len(seeds), self.count))

        test_parts, held_parts = self.roles()
        test = rows_of(test_parts)
        return Splits(*test, *(test if held_parts is test_parts else rows_of(held_parts)), self.n)


@lru_cache(maxsize=1024)
def _sizes(partition: Partition) -> Counter[Size]:
    n, parts = partition.n, partition.parts
    n_test, n_held = ((n // parts + (role < n % parts)).sum(axis=1) for role in partition.roles())
    return Counter(map(Size, (n - n_held).tolist(), n_test.tolist()))


@dataclass(frozen=True, kw_only=True)
class Folds(Partition):
    """Cross-validation: each part is tested once."""

    stream_tag = "Folds"

    def roles(self) -> tuple[np.ndarray, np.ndarray]:
        each = np.arange(self.parts)[:, None]
        return each, each


@dataclass(frozen=True, kw_only=True)
class InnerFolds(Partition):
    """For each fold of `Folds`, which deals the same parts, cross-validation on the other folds."""

    stream_tag = "InnerFolds"

    def roles(self) -> tuple[np.ndarray, np.ndarray]:
        outer_and_inner = np.argwhere(~np.eye(self.parts, dtype=bool))
        return outer_and_inner[:, 1:], outer_and_inner


@dataclass(frozen=True, kw_only=True)
class FoldsInHalves(Partition):
    """Cross-validation inside the even parts, then inside the odd parts."""

    stream_tag = "FoldsInHalves"

    def roles(self) -> tuple[np.ndarray, np.ndarray]:
        halves = np.arange(self.parts).reshape(-1, 2).T
        test = halves.reshape(-1, 1)
        return test, np.hstack([test, np.repeat(halves[::-1], self.parts // 2, axis=0)])


@dataclass(frozen=True, kw_only=True)
class OrthogonalHalves(Partition):
    """Halvings by rows of a Hadamard matrix, each used both ways: any two halvings overlap by a quarter."""

    stream_tag = "OrthogonalHalves"
    halvings: int

    def roles(self) -> tuple[np.ndarray, np.ndarray]:
        signs = np.bitwise_count(np.arange(1, self.halvings + 1)[:, None] & np.arange(self.parts)) % 2
        halves = np.argsort(signs, axis=1, kind="stable").reshape(2 * self.halvings, -1)
        return halves, halves
