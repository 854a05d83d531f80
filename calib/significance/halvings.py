"""Tests on repeated two-fold cross-validation: the 5x2cv t and F tests and the blocked t-test."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib._base.errors import InputError
from calib.significance.basis import Basis
from calib.significance.differences import Differences, differences, mean_and_squares
from calib.significance.repeats import refuse_copied_repeats
from calib.significance.result import Batch, SpreadResult, StandardErrorResult


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FResult(SpreadResult):
    """The combined 5x2cv F test.

    In place of an interval it has the nulls that it accepts. If the halvings disagree enough it accepts none,
    and both ends are the mean.
    """

    has_interval: ClassVar[bool] = False

    squares: Batch  # of the ten differences about their mean
    variance: Batch  # within a halving

    @property
    def statistic(self) -> Batch:
        return None if self.null is None else np.abs(super().statistic)

    def _spread_statistic(self, null: ArrayLike) -> Batch:
        return (self.squares / 10 + np.square(self.estimate - null)) / self._nonzero(self.variance)

    def _spread_pvalue(self, null: ArrayLike) -> Batch:
        return special.fdtrc(*self.df, self._spread_statistic(null))

    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]:
        room = special.fdtri(*self.df, 1 - 2 * tail) * self.variance - self.squares / 10
        margin = np.sqrt(np.maximum(room, 0.0))
        return self.estimate - margin, self.estimate + margin


def _five_by_two(
    a: ArrayLike, b: ArrayLike | None, lower_is_better: bool, resolution: float, check_repeats: bool
) -> tuple[Differences, Batch]:
    """The ten differences, and the mean over halvings of their variance within a halving."""
    paired = differences(
        a, b, lower_is_better, (5, 2), "shape (5, 2): five halvings, each used both ways", resolution=resolution
    )
    if check_repeats:
        refuse_copied_repeats(paired, 2)
    gaps = np.subtract(paired.values[..., 0], paired.values[..., 1], order="C")
    has_spread = ~paired.is_rounding(np.abs(gaps).max(axis=-1)) if resolution else True
    return paired, np.add.reduce(np.square(gaps, out=gaps), axis=-1) / 10 * has_spread


def t_5x2cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    check_repeats: bool = True,
) -> StandardErrorResult:
    """Dietterich's 5x2cv paired t-test. Its `estimate` is the first difference; `mean_difference` is that of all ten.

    Parameters
    ----------
    a, b
        Shape (5, 2): five halvings of the data, each used both ways.
    alternative, null, lower_is_better, resolution, check_repeats
        As in `corrected_kfold_t`.

    Examples
    --------
    >>> a, b = [[68, 71], [72, 68], [69, 72], [70, 68], [73, 65]], [[71, 73], [71, 71], [71, 72], [71, 70], [71, 67]]
    >>> print(round(t_5x2cv(a, b).pvalue, 4))
    0.1844
    """
    paired, variance = _five_by_two(a, b, lower_is_better, resolution, check_repeats)
    mean = np.add.reduce(paired.flat(), axis=-1) / 10
    first = paired.values[..., 0, 0].copy()[()]
    return paired.result(
        first,
        variance,
        1.0,
        paired.values[..., 0, :],
        null,
        mean_difference=mean,
        df=5,
        basis=Basis("t_5x2cv", paired.values, k=2),
        alternative=alternative,
    )


def f_5x2cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    check_repeats: bool = True,
) -> FResult:
    """Alpaydin's combined 5x2cv F test. It is two-sided only; otherwise the parameters are those of `t_5x2cv`.

    Examples
    --------
    >>> a, b = [[68, 71], [72, 68], [69, 72], [70, 68], [73, 65]], [[71, 73], [71, 71], [71, 72], [71, 70], [71, 67]]
    >>> print(round(f_5x2cv(a, b).pvalue, 4))
    0.5095
    """
    if alternative != "two-sided":
        raise InputError(f"alternative = {alternative!r}: f_5x2cv squares the differences, so only two-sided is valid")
    paired, variance = _five_by_two(a, b, lower_is_better, resolution, check_repeats)
    mean, squares = mean_and_squares(paired.flat())
    fields = paired.fields(mean, paired.lacks_spread(variance), paired.values[..., 0, :], null)
    return FResult(**fields, squares=squares, variance=variance, df=(10, 5), basis=Basis("f_5x2cv", paired.values, k=2))


def blocked_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    check_repeats: bool = True,
) -> StandardErrorResult:
    """The blocked m x 2 cross-validated t-test.

    Parameters
    ----------
    a, b
        Shape (repeats, 2), from halvings that are balanced so that any two share a quarter of the rows.
    alternative, null, lower_is_better, resolution, check_repeats
        As in `corrected_kfold_t`.

    Examples
    --------
    >>> print(round(blocked_t([[68, 71], [72, 68], [69, 72]], [[71, 73], [71, 71], [71, 72]]).statistic, 3))
    -1.0
    """
    paired = differences(
        a, b, lower_is_better, (-1, 2), "shape (repeats, 2): each halving used both ways", resolution=resolution
    )
    if check_repeats:
        refuse_copied_repeats(paired, 2)
    count = 2 * paired.values.shape[-2]
    mean, squares = mean_and_squares(paired.flat())
    return paired.result(
        mean,
        squares / count,
        1.0,
        paired.values[..., 0, :],
        null,
        df=count - 1,
        basis=Basis("blocked_t", paired.values, k=2),
        alternative=alternative,
    )
