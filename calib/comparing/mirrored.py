"""A result with the sign of its score changed, as scikit-learn's `neg_` scorers have it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from calib.significance.result import Batch, TestResult

OPPOSITE = {"two-sided": "two-sided", "greater": "less", "less": "greater"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MirroredResult(TestResult):
    original: TestResult

    @classmethod
    def of(cls, result: TestResult) -> Self:
        return cls(
            original=result,
            estimate=-result.estimate,
            mean_difference=-result.mean_difference,
            degenerate=result.degenerate,
            df=result.df,
            alternative=OPPOSITE[result.alternative],
            null=None if result.null is None else -result.null,
            basis=result.basis,
        )

    @property
    def standard_error(self) -> Batch:
        return self.original.standard_error  # type: ignore[attr-defined]

    @property
    def statistic(self) -> Batch:
        return None if self.null is None else -self.original.statistic

    def pvalue_at(self, null: ArrayLike) -> Batch:
        return self.original.pvalue_at(np.negative(null))

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = self.original._limits(tail)
        return -high, -low
