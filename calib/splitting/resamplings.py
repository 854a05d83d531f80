"""The named resamplings: keys, splitters, and the shape of the scores. To declare one here is to register it."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from calib._base import limits
from calib._base.errors import InputError
from calib._base.settings import Settings
from calib._base.spelling import folds_in_words
from calib.significance.bootstrap_cv import adjusted_training_size
from calib.significance.rowwise import FEWEST_REPEATS, MOST_FOLDS
from calib.splitting.bootstrapped import Bootstrapped
from calib.splitting.partitions import Folds, FoldsInHalves, InnerFolds, OrthogonalHalves
from calib.splitting.pattern import Pattern
from calib.splitting.scores import Scores
from calib.splitting.splitter import Size, Splitter
from calib.splitting.subsets import RandomSplits, Reseeded, SplitsInHalves

Storage = Literal["splits", "halvings", "sets"] | None  # how one table holds the scores, if any can


def _rows(fraction: float, n: int) -> int:
    return math.floor(fraction * n + 0.5)


class Resampling(Settings):
    """A resampling as a user asks for it, before the number of rows is known."""

    in_words: ClassVar[str]  # for the methods paragraph
    stored_as: ClassVar[Storage] = None
    stratify: bool = False
    split_groups: bool = True

    @abstractmethod
    def splitters(self, n: int) -> list[Splitter]:
        """The first gives the estimate; any others serve its variance."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The axes in which a test sees the first splitter's scores."""

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        """With the keys that a user's splits amount to, if they are of this kind."""
        return None

    @property
    def label(self) -> str:
        return self.name

    def keys(self) -> dict[str, Any]:
        return self.model_dump()

    def identity(self) -> dict[str, Any]:
        return {"resampling": self.label} | self.model_dump()

    def estimate_splitter(self, n: int) -> Splitter:
        """The splits that the estimate averages."""
        return self.splitters(n)[0]

    def by_example(self, scores: Scores, values: np.ndarray, n: int) -> Any:
        """Values of the first splitter's test rows, in the shape in which a test sees them."""
        return scores.unpadded(values)

    def extra(self, scores: list[Scores], n: int, per_example: bool) -> dict[str, Any]:
        """What a test gets of the other splitters' scores, by the names of its parameters."""
        return {}

    def nominal_size(self, n: int, scores: Scores) -> Size:
        """The sizes that a correction uses. Whole groups round the shares: a fifth of 3 groups is one of them."""
        splitter = self.estimate_splitter(n)
        if scores.n_groups is None or not self.split_groups:
            return mean_size(splitter)
        groups = int(scores.n_groups[0, 0])
        return mean_size(splitter.on_groups(groups), n / groups)

    def _common(self, n: int) -> dict[str, Any]:
        return {"n": n, "stratify": self.stratify, "split_groups": self.split_groups}


def mean_size(splitter: Splitter, rows_per_unit: float = 1) -> Size:
    """The nominal size of a split, to the nearest row."""
    sizes = splitter.sizes
    n_train, n_test = (sum(size[side] * times for size, times in sizes.items()) / sizes.total() for side in (0, 1))
    return Size(round(n_train * rows_per_unit), round(n_test * rows_per_unit))


class _ByFraction(Resampling):
    test_fraction: float = Field(0.2, gt=0, lt=1)
    train_fraction: float | None = Field(None, gt=0, lt=1)

    def _random(self, n: int, count: int, kind: type[RandomSplits] = RandomSplits) -> RandomSplits:
        n_test = _rows(self.test_fraction, n)
        if not 0 < n_test < n:
            raise InputError(
                f"test_fraction = {self.test_fraction} leaves no {'training' if n_test else 'test'} rows of n = {n}; "
                f"use {1 / n:.3g} to {1 - 1 / n:.6g}"
            )
        n_train = n - n_test
        if self.train_fraction is not None:
            if self.train_fraction + self.test_fraction > 1 + 1e-9 or not _rows(self.train_fraction, n):
                raise InputError(
                    f"train_fraction = {self.train_fraction} does not fit n = {n} with test_fraction = "
                    f"{self.test_fraction}; use {1 / n:.3g} to {1 - self.test_fraction:.6g}"
                )
            n_train = min(n_train, _rows(self.train_fraction, n))
        return kind(**self._common(n), count=count, n_train=n_train, n_test=n_test)


class Holdout(_ByFraction):
    """One random split, on which each learner is trained `seeds` times."""

    name, in_words = "holdout", "one random split"
    stored_as = "splits"
    seeds: int = Field(1, ge=1)

    def splitters(self, n: int) -> list[Splitter]:
        return [self._random(n, self.seeds, Reseeded if self.seeds > 1 else RandomSplits)]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.seeds,)

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        return cls() if pattern.count == 1 else None

    def by_example(self, scores: Scores, values: np.ndarray, n: int) -> Any:
        flat = scores.unpadded(values)
        return flat.reshape(len(flat), self.seeds, -1, *flat.shape[2:]) if self.seeds > 1 else flat


class RandomSplitting(_ByFraction):
    """`k` independent random splits."""

    name, in_words = "random_splits", "k random splits"
    stored_as: ClassVar[Storage] = "splits"
    k: int = Field(15, ge=2)

    def splitters(self, n: int) -> list[Splitter]:
        return [self._random(n, math.prod(self.shape))]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.k,)

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        return cls(k=pattern.count) if cls is RandomSplitting and pattern.count > 1 and pattern.is_even else None


class RepeatedSplitting(RandomSplitting):
    """`k` random splits, then `repeats` more sets of `k`."""

    name, in_words = "repeated_splits", "repeated sets of k random splits"
    stored_as = "sets"
    repeats: int = Field(15, ge=2)

    @property
    def shape(self) -> tuple[int, ...]:
        return 1 + self.repeats, self.k

    def estimate_splitter(self, n: int) -> Splitter:
        return self._random(n, self.k)


class HalvedSplitting(RandomSplitting):
    """`k` random splits. Then, `halvings` times, the rows are cut into two halves, and each is split `k` times."""

    name, in_words = "halved_splits", "k random splits of the data and of disjoint halves of it"
    stored_as = None
    halvings: int = Field(10, ge=1, le=1000)
    half_test_fraction: float | None = Field(None, gt=0, lt=0.5)

    def keys(self) -> dict[str, Any]:
        return self.model_dump() | {"half_test_fraction": self.half_test_fraction or self.test_fraction}

    def estimate_splitter(self, n: int) -> Splitter:
        return self._random(n, self.k)

    def splitters(self, n: int) -> list[Splitter]:
        main = self.estimate_splitter(n)
        fraction = self.keys()["half_test_fraction"]
        n_test = _rows(fraction, n)
        if not 0 < n_test < n // 2:
            raise InputError(
                f"half_test_fraction = {fraction} (by default, test_fraction) leaves no "
                f"{'training' if n_test else 'test'} rows in a half of n = {n}; use at least {1 / n:.3g} and under 0.5"
            )
        inside: dict[str, Any] = self._common(n) | {"count": self.k, "n_test": n_test}
        return [main, *(SplitsInHalves(**inside, halving=halving) for halving in range(self.halvings))]

    def extra(self, scores: list[Scores], n: int, per_example: bool) -> dict[str, Any]:
        def halves(role: str) -> np.ndarray:
            by_halving = [getattr(halving, role).reshape(-1, self.k, 2) for halving in scores[1:]]
            return np.ascontiguousarray(np.stack(by_halving, axis=1).swapaxes(2, 3))

        return {"halves_a": halves("a"), "halves_b": None if scores[0].b is None else halves("b")}


class BootstrappedSplitting(RandomSplitting):
    """`k` random splits. Then `bootstraps` samples are drawn with replacement, each split `bootstrap_splits` times."""

    name, in_words = "bootstrapped_splits", "random splits of the data and of bootstrap samples of it"
    stored_as = None
    k: int = Field(50, ge=2)
    bootstraps: int = Field(20, ge=2, le=1000)
    bootstrap_splits: int = Field(25, ge=2)

    def estimate_splitter(self, n: int) -> RandomSplits:
        return self._random(n, self.k)

    def splitters(self, n: int) -> list[Splitter]:
        main = self.estimate_splitter(n)
        n_train = adjusted_training_size(main.n_train, main.n_test)
        sizes = {"count": self.bootstrap_splits, "n_train": n_train, "n_test": main.n_train + main.n_test - n_train}
        inside: dict[str, Any] = self._common(n) | sizes
        return [main, *(Bootstrapped(**inside, bootstrap=number) for number in range(self.bootstraps))]

    def extra(self, scores: list[Scores], n: int, per_example: bool) -> dict[str, Any]:
        def stacked(role: str) -> np.ndarray:
            return np.stack([getattr(bootstrap, role) for bootstrap in scores[1:]], axis=1)

        return {"bootstraps_a": stacked("a"), "bootstraps_b": None if scores[0].b is None else stacked("b")}


class KFold(Resampling):
    """Cross-validation: `repeats` of `k` folds, with the rows shuffled anew for each repeat."""

    name, in_words = "kfold", "k-fold cross-validation"
    stored_as: ClassVar[Storage] = "splits"
    k: int = Field(10, ge=2)
    repeats: int = Field(1, ge=1)

    def splitters(self, n: int) -> list[Splitter]:
        self._check_folds(n, most=n)
        return [Folds(**self._common(n), count=self.repeats, parts=self.k)]

    def _check_folds(self, n: int, most: int) -> None:
        if self.k > most:
            raise InputError(f"k = {self.k} leaves a fold with no test rows of n = {n}; use at most {most}")

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.repeats * self.k,)

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        return cls(k=pattern.folds, repeats=pattern.count // pattern.folds) if cls is KFold and pattern.folds else None


class RepeatedKFold(KFold):
    """2 or more `repeats` of 2 to 10 folds."""

    name, in_words = "repeated_kfold", "repeated k-fold cross-validation"
    stored_as = None
    k: int = Field(3, ge=2, le=MOST_FOLDS)
    repeats: int = Field(16, ge=FEWEST_REPEATS)

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        plain = KFold.like(pattern)
        is_measured = plain and plain.k <= MOST_FOLDS and plain.repeats >= FEWEST_REPEATS
        return cls(k=plain.k, repeats=plain.repeats) if plain and is_measured else None


class NestedKFold(KFold):
    """`repeats` of `k` folds, and inside each training set a cross-validation on its `k - 1` folds."""

    name, in_words = "nested_kfold", "nested k-fold cross-validation"
    stored_as = None
    k: int = Field(5, ge=3)
    repeats: int = Field(10, ge=1)

    def splitters(self, n: int) -> list[Splitter]:
        limits.enforce("repeats x k x k fits", self.repeats * self.k**2, limits.FITS)
        return [*super().splitters(n), InnerFolds(**self._common(n), count=self.repeats, parts=self.k)]

    def by_example(self, scores: Scores, values: np.ndarray, n: int) -> Any:
        return scores.by_row(values, (self.repeats, n))

    def extra(self, scores: list[Scores], n: int, per_example: bool) -> dict[str, Any]:
        outer, inner = scores
        if not per_example or outer.rows is None:
            return {}
        folds = np.broadcast_to((np.arange(self.repeats * self.k) % self.k)[:, None], outer.rows.shape)
        shape = self.repeats, self.k, n
        inside = {"inner_a": inner.by_row(inner.examples_a, shape), "inner_b": inner.by_row(inner.examples_b, shape)}
        return inside | {"folds": self.by_example(outer, folds.copy(), n)}


class HalvedKFold(KFold):
    """`repeats` times, the rows are cut into two halves, and each half into `k` folds."""

    name, in_words = "halved_kfold", "k-fold cross-validation inside disjoint halves"
    stored_as = "halvings"
    k: int = Field(5, ge=2, le=1000)
    repeats: int = Field(30, ge=3)

    def splitters(self, n: int) -> list[Splitter]:
        self._check_folds(n, most=n // 2)
        return [FoldsInHalves(**self._common(n), count=self.repeats, parts=2 * self.k)]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.repeats, 2, self.k


class FiveByTwo(Resampling):
    """5 repeats of 2 folds: in each, either half of the rows trains once and is tested once."""

    name, in_words = "5x2cv", folds_in_words(2, 5)
    stored_as = "halvings"

    def splitters(self, n: int) -> list[Splitter]:
        return [Folds(**self._common(n), count=5, parts=2)]

    @property
    def shape(self) -> tuple[int, ...]:
        return 5, 2

    @classmethod
    def like(cls, pattern: Pattern) -> Self | None:
        return cls() if (pattern.count, pattern.folds) == (10, 2) else None


class Blocked(Resampling):
    """`repeats` of 2 folds, chosen so that any two repeats overlap equally."""

    name, in_words = "blocked_halves", "repeats of 2 folds that overlap equally"
    stored_as = "halvings"
    repeats: int = Field(3, ge=1, le=1000)

    def splitters(self, n: int) -> list[Splitter]:
        blocks = 2 ** self.repeats.bit_length()
        if blocks > n:
            raise InputError(f"repeats = {self.repeats} needs {blocks} blocks of rows; n = {n} allows fewer")
        return [OrthogonalHalves(**self._common(n), parts=blocks, halvings=self.repeats)]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.repeats, 2


PLAIN_FOLDS = (KFold.name, RepeatedKFold.name)  # `folds_in_words` says all about these
RESAMPLINGS: dict[str, type[Resampling]] = {
    one.name: one
    for one in list(globals().values())
    if isinstance(one, type) and issubclass(one, Resampling) and hasattr(one, "in_words")
}
