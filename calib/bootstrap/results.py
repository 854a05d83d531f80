"""P-values and intervals from resamples. Both come from one count of resamples, so they cannot disagree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib.errors import InputError
from calib.significance.result import Batch, TestResult, statistic_without_spread
from calib_kernels.arrays import Floats

INTERVALS = ("percentile", "bca")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResamplingResult(TestResult):
    """A test that counts resamples. `replicates` holds their advantages, sorted along its last axis."""

    replicates: Floats
    rounding: Batch  # values this close are tied

    @property
    def n_resamples(self) -> int:
        return self.replicates.shape[-1]

    def _counts(self, value: ArrayLike) -> tuple[Batch, Batch]:
        """How many replicates are at or below `value`, and how many at or above."""
        centre, margin = np.asarray(value)[..., None], np.asarray(self.rounding)[..., None]
        return (self.replicates <= centre + margin).sum(axis=-1), (self.replicates >= centre - margin).sum(axis=-1)

    def _share(self, count: Batch) -> Batch:
        return (1 + count) / (self.n_resamples + 1)

    def _choose_tail(self, greater: Batch, less: Batch) -> Batch:
        if self.alternative == "two-sided":
            return np.minimum(2 * np.minimum(greater, less), 1.0)
        return greater if self.alternative == "greater" else less


def _rejects(pvalue: Batch, level: float) -> Batch:
    # A p-value is a ratio of counts that can equal the level exactly, and the level has been through 1 - (1 - alpha).
    return pvalue <= level + 1e-15


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BootstrapResult(ResamplingResult):
    """The paired bootstrap. Its statistic is (estimate - null) / `standard_error`; the p-value does not use it."""

    interval: str
    acceleration: Batch

    @cached_property
    def standard_error(self) -> Batch:
        """The standard deviation of the replicates."""
        return self.replicates.std(axis=-1, ddof=1) * ~self.degenerate

    @cached_property
    def statistic(self) -> Batch:
        distance = self.estimate - self.null
        regular = distance / np.where(self.degenerate, 1.0, self.standard_error)
        return np.where(self.degenerate, statistic_without_spread(distance, self.rounding), regular)[()]

    def pvalue_at(self, null: ArrayLike) -> Batch:
        if np.isnan(null).any():  # no replicate is at or beyond NaN, which would read as strong evidence
            raise InputError("null = nan: should be a number")
        below, above = self._counts(null)
        return self._choose_tail(self._tail(below, 1), self._tail(above, -1))

    @cached_property
    def _bias(self) -> Batch:
        """BCa's z0. A replicate that ties with the estimate counts half on each side."""
        below, above = self._counts(self.estimate)
        return special.ndtri(0.5 + (below - above) / (2 * self.n_resamples + 2))

    def _tail(self, count: Batch, side: int) -> Batch:
        """The one-sided p-value of a null with `count` replicates at or below it (side 1), or at or above (-1)."""
        share = self._share(count)
        if self.interval == "percentile":
            return share
        # BCa moves a level to another quantile of the replicates. This is the inverse map.
        inner = (count > 0) & (count < self.n_resamples)
        bias = side * self._bias
        distance = special.ndtri(np.where(inner, share, 0.5)) - bias
        stretch = np.maximum(1 + side * self.acceleration * distance, 1e-12)
        return np.where(inner, np.maximum(special.ndtr(distance / stretch - bias), self._share(0)), share)[()]

    def _limit(self, tail: float, side: int) -> Batch:
        """The replicate beyond which nulls are rejected, by bisection for the least count that is not."""
        rejected, accepted = np.full(np.shape(self.estimate), -1), np.full(np.shape(self.estimate), self.n_resamples)
        for _ in range(self.n_resamples.bit_length()):
            middle = (rejected + accepted + 1) // 2
            rejects = _rejects(self._tail(middle, side), tail)
            rejected, accepted = np.where(rejects, middle, rejected), np.where(rejects, accepted, middle)
        limit = np.take_along_axis(self.replicates[..., ::side], accepted[..., None] - 1, axis=-1)[..., 0]
        for tied in (0.0, self.null):
            limit = np.where(np.abs(limit - tied) <= self.rounding, tied, limit)
        return np.where(accepted == 0, -side * np.inf, limit)

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        return self._limit(tail, 1), self._limit(tail, -1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PermutationResult(ResamplingResult):
    """The paired permutation test. Its statistic is the estimate.

    The interval is the percentile bootstrap's, drawn on first use. Where it would disagree with the test about zero,
    the end nearest to zero is moved just enough to agree.
    """

    bootstrap: Callable[[], BootstrapResult]

    @property
    def statistic(self) -> Batch:
        return self.estimate

    def pvalue_at(self, null: ArrayLike) -> Batch:
        refuse_nonzero(null)
        return self._choose_tail(*self._tails)

    @cached_property
    def _tails(self) -> tuple[Batch, Batch]:
        below, above = self._counts(self.estimate)
        return self._share(above), self._share(below)

    @cached_property
    def _bootstrap(self) -> BootstrapResult:
        return self.bootstrap()

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = self._bootstrap._limits(tail)
        leads, trails = (_rejects(pvalue, tail) for pvalue in self._tails)
        tiny = np.finfo(np.float64).tiny
        return (
            np.where(leads, np.maximum(low, tiny), np.minimum(low, 0.0)),
            np.where(trails, np.minimum(high, -tiny), np.maximum(high, 0.0)),
        )


def refuse_nonzero(null: ArrayLike) -> None:
    """Swapping sides says nothing about any null but zero."""
    if np.any(null):
        raise InputError(f"null = {null!s}: this test is of a zero difference alone; paired_bootstrap takes any null")
