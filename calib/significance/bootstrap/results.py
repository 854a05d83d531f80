"""P-values and intervals from resamples. Both come from one count of resamples, so they cannot disagree."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib._base.cached import cached_property
from calib._base.errors import InputError
from calib.significance.bootstrap.scorer import CHUNK
from calib.significance.differences import count_flags
from calib.significance.result import (
    Batch,
    SpreadResult,
    TestResult,
    choose_tail,
    refuse_nonzero,
    rejects,
)
from calib.significance.variance_parts import VarianceParts
from calib_kernels.arrays import Floats

INTERVALS = ("percentile", "bca")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ResamplingResult(TestResult):
    """A test that counts resamples."""

    advantages: Floats  # of the resamples, on the last axis
    rounding: Batch  # values this close are tied

    @property
    def n_resamples(self) -> int:
        return self.advantages.shape[-1]

    @cached_property
    def replicates(self) -> Floats:
        """The advantages of the resamples, sorted along the last axis."""
        return np.sort(self.advantages)

    def _counts(self, value: Batch) -> tuple[Batch, Batch]:
        """How many replicates are at or below `value`, and how many at or above."""
        high, low = (value + self.rounding)[..., None], (value - self.rounding)[..., None]
        return count_flags(self.advantages <= high), count_flags(self.advantages >= low)

    def _share(self, count: Batch) -> Batch:
        return (1 + count) / (self.n_resamples + 1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BootstrapResult(ResamplingResult, SpreadResult):
    """The paired bootstrap. Its statistic is (estimate - null) / `standard_error`.

    With groups, seeds or few examples it has a `df`, and rejects a null only if the t-test of that statistic does too.
    """

    interval: str
    acceleration: Batch
    t_error: Batch  # the corrected standard error; 0 for a member that needs no t-test, whose `df` is infinite
    parts: VarianceParts  # of its square

    @cached_property
    def standard_error(self) -> Batch:
        """The standard deviation of the replicates, corrected for few units if there is a `df`."""
        return np.where(self.t_error, self.t_error, self.advantages.std(axis=-1, ddof=1)) * ~self.degenerate

    def _spread_statistic(self, null: ArrayLike) -> Batch:
        return (self.estimate - null) / self._nonzero(self.standard_error)

    def _spread_pvalue(self, null: ArrayLike) -> Batch:
        if np.isnan(null).any():  # no replicate is at or beyond NaN, which would read as strong evidence
            raise InputError("null = nan: should be a number")
        below, above = self._counts(np.asarray(null))
        greater, less = self._tail(below, 1), self._tail(above, -1)
        if self.df is not None:
            is_bounded = self.t_error > 0
            statistic = (self.estimate - null) / np.where(is_bounded, self.t_error, 1.0)
            smaller = self.parts.tail_beyond(np.abs(statistic))
            greater = np.maximum(greater, np.where(statistic > 0, smaller, 1 - smaller) * is_bounded)
            less = np.maximum(less, np.where(statistic < 0, smaller, 1 - smaller) * is_bounded)
        return choose_tail(greater, less, self.alternative)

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

    def _least_accepted(self, tail: float, side: int) -> Batch:
        """The least count that is not rejected, by bisection."""
        if self.interval == "percentile":  # the same for the whole batch
            return bisect_left(range(self.n_resamples), True, key=lambda count: not rejects(self._share(count), tail))
        rejected, accepted = np.full(np.shape(self.estimate), -1), np.full(np.shape(self.estimate), self.n_resamples)
        for _ in range(self.n_resamples.bit_length()):
            middle = (rejected + accepted + 1) // 2
            is_rejected = rejects(self._tail(middle, side), tail)
            rejected, accepted = np.where(is_rejected, middle, rejected), np.where(is_rejected, accepted, middle)
        return accepted

    def _limit(self, tail: float, side: int) -> Batch:
        """The replicate beyond which nulls are rejected."""
        accepted = self._least_accepted(tail, side)
        rank = accepted - 1 if side > 0 else -accepted
        if self.interval == "percentile":
            limit = _select(self.advantages, rank)
        else:
            limit = np.take_along_axis(self.replicates, rank[..., None], axis=-1)[..., 0]
        for tied in (0.0,) if self.null is None else (0.0, self.null):
            limit = np.where(np.abs(limit - tied) <= self.rounding, tied, limit)
        return np.where(accepted == 0, -side * np.inf, limit)

    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = self._limit(tail, 1), self._limit(tail, -1)
        if self.df is None:
            return low, high
        margin = np.where(self.t_error > 0, self.parts.critical_value(tail) * self.t_error, -np.inf)
        return np.minimum(low, self.estimate - margin), np.maximum(high, self.estimate + margin)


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
        refuse_nonzero(null, "paired_bootstrap")
        return choose_tail(*self._tails, self.alternative)

    @cached_property
    def _tails(self) -> tuple[Batch, Batch]:
        below, above = self._counts(self.estimate)
        return self._share(above), self._share(below)

    @cached_property
    def _bootstrap(self) -> BootstrapResult:
        return self.bootstrap()

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        return self._agreeing(*self._bootstrap._limits(tail), tail, np.less(*self._tails), self.pvalue)


def _select(values: Floats, rank: int) -> Batch:
    """`np.sort(values)[..., rank]` without the sort, on copies that are small enough to stay in cache."""
    lines, step = values.reshape(-1, values.shape[-1]), max(CHUNK // 8 // values.shape[-1], 1)
    selected = np.empty(len(lines))
    for first in range(0, len(lines), step):
        selected[first : first + step] = np.partition(lines[first : first + step], rank)[:, rank]
    return selected.reshape(values.shape[:-1])
