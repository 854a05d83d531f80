"""A result with the sign of its score changed, as scikit-learn's `neg_` scorers have it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from calib.significance.result import Batch, Interval, TestResult

OPPOSITE = {"two-sided": "two-sided", "greater": "less", "less": "greater"}
_SWAPPED = {"prob_a_better": "prob_b_better", "prob_b_better": "prob_a_better"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MirroredResult(TestResult):
    """What has no sign, such as `standard_error`, is the original's."""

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

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "original":
            raise AttributeError(name)
        value = getattr(self.original, _SWAPPED.get(name, name))
        return -np.flip(value, -1) if name in ("advantages", "replicates") else value

    @property
    def has_interval(self) -> bool:  # type: ignore[override]
        return self.original.has_interval

    @property
    def statistic(self) -> Batch:
        has_sign = self.null is not None and self.has_interval  # an F has none
        return -self.original.statistic if has_sign else self.original.statistic

    def pvalue_at(self, null: ArrayLike) -> Batch:
        return self.original.pvalue_at(np.negative(null))

    def accepted_nulls(self, alpha: float) -> Interval:
        low, high = self.original.accepted_nulls(alpha)
        return Interval(None, None) if low is None else Interval(-high, -low)

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = self.original._limits(tail)
        return -high, -low

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        return self.original._one_sided_pvalue(-side, -null)

    def _without_spread(self) -> str:
        return self.original._without_spread()

    def _shown(self) -> list[str]:
        return self.original._shown()
