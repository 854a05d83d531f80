"""A splitter makes row numbers and nothing else."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from calib.splitting.sample import Sample
from calib_kernels.arrays import Rows, Seeds, Splits


class Size(NamedTuple):
    n_train: int
    n_test: int


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    """Splits `n` rows, `count` times. A larger `count` starts with the same splits, so that tests can share fits."""

    stream_tag: ClassVar[str]  # part of the name of each fit's random stream: to change it changes what a seed gives
    redraws: ClassVar[bool] = False  # whether it has `redraw` in place of `draw`

    n: int
    count: int = 1
    stratify: bool = False
    split_groups: bool = True

    @property
    @abstractmethod
    def stream(self) -> tuple[str | int, ...]:
        """The name of the random stream that the splits come from."""

    def fit_stage(self, role: str) -> str:
        """The name of the stage at which `role` is fitted. Splitters that share a `stream` still fit independently."""
        return f"{role} on {self.stream_tag}"

    @property
    @abstractmethod
    def sizes(self) -> Counter[Size]:
        """How many of one draw's splits have each size."""

    @property
    def least_units(self) -> int:
        """The fewest rows, or groups, that can be split like this."""
        return 2

    def draw(self, seeds: Seeds, strata: Rows | None) -> Splits:
        """Splits of unrelated rows, one set per seed."""
        raise NotImplementedError

    def redraw(self, sample: Sample, seeds: Seeds) -> tuple[Rows, Splits]:
        """The rows (trials, any number) that make up new data sets, and splits of those. With groups, of one trial."""
        raise NotImplementedError

    @property
    def n_splits(self) -> int:
        return self.count * self.sizes.total()

    @property
    def held_rows(self) -> int:
        """Rows listed as held over all the splits of a trial, which is what their memory grows with."""
        return round(self.count * sum((self.n - size.n_train) * times for size, times in self.sizes.items()))

    @property
    def family(self) -> Self:
        return replace(self, count=0)

    def on_groups(self, groups: int) -> Self:
        """The same way of splitting, applied to this many groups in place of the rows."""
        return replace(self, n=groups)


def in_order(trials: int, n: int) -> Rows:
    return np.full((trials, n), np.arange(n, dtype=np.int32))


def choose(seeds: Seeds, decks: Rows, count: int, size: int, strata: Rows | None) -> Rows:
    """`count` random subsets of each deck; shape (trials, count, size)."""
    from calib_kernels.splits import draws as splitters  # late, since whatever reads a declaration imports this file

    if strata is not None:
        return splitters.stratified_subsets(seeds, decks, count, size, strata)
    chosen = np.empty((len(seeds), count, size), np.int32)
    splitters.subsets(seeds, decks, chosen)
    return chosen


def shuffle(seeds: Seeds, n: int, count: int, strata: Rows | None) -> Rows:
    """`count` random orders of the rows, to be dealt out in turn; shape (trials, count, n)."""
    from calib_kernels.splits import draws as splitters

    decks = in_order(len(seeds), n)
    return (
        choose(seeds, decks, count, n, None)
        if strata is None
        else splitters.stratified_orders(seeds, decks, count, strata)
    )


def full_splits(test: Rows, held: Rows, pool: int) -> Splits:
    """Splits that use the whole width of both arrays."""
    n_test = np.full(test.shape[:2], test.shape[2], np.int32)
    return Splits(
        test, n_test, held, n_test if held is test else np.full(held.shape[:2], held.shape[2], np.int32), pool
    )


def part_of(splits: Splits, index: Any) -> Splits:
    """Some of the trials, or some of the splits."""
    test, n_test, held, n_held = (np.ascontiguousarray(array[index]) for array in splits[:4])
    return Splits(test, n_test, held, n_held, splits.pool)
