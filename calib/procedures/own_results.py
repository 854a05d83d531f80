"""The answers of a user's test as one result over the batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib.procedures.own_calls import Answers, Caller
from calib.significance.inversion import invert_pvalue
from calib.significance.result import Batch, Interval, TestResult
from calib_kernels.arrays import Floats

_INVERSION_STEPS = 20


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PValueResult(TestResult):
    """The result of a function that returns only p-values. Its estimate is the mean advantage."""

    caller: Caller
    at_zero: Floats

    @classmethod
    def of(cls, caller: Caller, answers: Answers, null: float | None) -> Self:
        return cls(
            estimate=caller.mean,
            mean_difference=caller.mean,
            degenerate=caller.degenerate,
            alternative=caller.test.alternative,
            null=null,
            caller=caller,
            at_zero=_pvalues(answers),
        )

    @property
    def statistic(self) -> Batch:
        return self.pvalue

    @property
    def knows_other_nulls(self) -> bool:
        return "null" in self.caller.wanted

    def pvalue_at(self, null: ArrayLike) -> Batch:
        if not np.any(null):
            return self.at_zero
        if not self.knows_other_nulls:
            raise InputError(
                f"{self.caller.test.label} tests only zero; for another null or an interval, add an argument null"
            )
        return _pvalues(self.caller.answers(np.broadcast_to(null, self.at_zero.shape)))

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        alpha = 2 * tail if self.alternative == "two-sided" else tail
        step = np.maximum(self.caller.spread, 1e-3 * self.caller.scale) + 1e-300
        return invert_pvalue(self.pvalue_at, self.estimate, step, alpha, _INVERSION_STEPS)

    def accepted_nulls(self, alpha: float) -> Interval:
        if self.caller.test.invert and self.knows_other_nulls:
            return super().accepted_nulls(alpha)
        return Interval(None, None)


def _pvalues(answers: Answers) -> Floats:
    return np.hstack([pvalue for _, (pvalue,) in answers])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class JoinedResult(TestResult):
    """The results of a function that builds on one of ours, which bring their own intervals."""

    answers: Answers

    @classmethod
    def of(cls, answers: Answers, alternative: str, null: float | None) -> Self:
        if (given := answers[0][1].alternative) != alternative:
            raise InputError(f"alternative = {alternative!r}, but your test's result is {given!r}; pass it on")
        names = ("estimate", "mean_difference", "degenerate")
        joined = {name: np.hstack([getattr(result, name) for _, result in answers]) for name in names}
        return cls(**joined, alternative=alternative, null=null, answers=answers)

    @property
    def statistic(self) -> Batch:
        return None if self.null is None else np.hstack([result.statistic for _, result in self.answers])

    def pvalue_at(self, null: ArrayLike) -> Batch:
        nulls = np.broadcast_to(null, self.estimate.shape)
        return np.hstack([result.pvalue_at(nulls[part]) for part, result in self.answers])

    def _without_spread(self) -> str:
        return self.answers[0][1]._without_spread()

    def _ends(self, of: Callable[[TestResult], Any]) -> Interval:
        low, high = zip(*(of(result) for _, result in self.answers), strict=True)
        return Interval(None, None) if low[0] is None else Interval(np.hstack(low), np.hstack(high))

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        return self._ends(lambda result: result._limits(tail))

    def accepted_nulls(self, alpha: float) -> Interval:
        return self._ends(lambda result: result.accepted_nulls(alpha))
