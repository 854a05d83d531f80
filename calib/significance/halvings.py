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
    """The 5x2cv paired t test, on 5 repeats of 2 folds.

    It sets the difference on the first fold against the variance within the five repeats, so the order matters.

    Parameters
    ----------
    a, b
        Shape (5, 2): the two learners' scores on the two folds of each repeat. With `b` left out, the test is about the
        score of `a`.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.
    check_repeats
        Whether to refuse repeats that are copies of each other, as when one seed was used for all.

    Returns
    -------
    TestResult
        Its `estimate` is the advantage of `a` on the first fold, and its `mean_difference` the mean of all ten.

    References
    ----------
    - Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification learning
      algorithms. Neural Computation, 10(7), 1895-1923. https://doi.org/10.1162/089976698300017197

    Examples
    --------
    >>> import calib
    >>> a, b = [[68, 71], [72, 68], [69, 72], [70, 68], [73, 65]], [[71, 73], [71, 71], [71, 72], [71, 70], [71, 67]]
    >>> print(round(calib.t_5x2cv(a, b).pvalue, 4))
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
    """The combined 5x2cv F test, on 5 repeats of 2 folds. Unlike `t_5x2cv`, it counts all ten differences alike.

    Parameters
    ----------
    a, b
        Shape (5, 2), as in `t_5x2cv`.
    alternative
        Only "two-sided", since the test squares the differences.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.
    check_repeats
        Whether to refuse repeats that are copies of each other, as when one seed was used for all.

    Returns
    -------
    TestResult
        Its `confidence_interval` is the range of nulls that it does not reject. If the repeats disagree so much that it
        rejects every null, both ends are the mean.

    References
    ----------
    - Alpaydin, E. (1999). Combined 5x2 cv F test for comparing supervised classification learning algorithms. Neural
      Computation, 11(8), 1885-1892.

    Examples
    --------
    >>> import calib
    >>> a, b = [[68, 71], [72, 68], [69, 72], [70, 68], [73, 65]], [[71, 73], [71, 71], [71, 72], [71, 70], [71, 67]]
    >>> print(round(calib.f_5x2cv(a, b).pvalue, 4))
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
    """The blocked 3x2 cross-validated t test, for any number of repeats of 2 folds that overlap equally.

    Parameters
    ----------
    a, b
        Shape (repeats, 2): the two learners' scores. Folds of different repeats must share a quarter of the rows, as
        those from ``calib splits --test blocked_t`` do. With `b` left out, the test is about the score of `a`.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.
    check_repeats
        Whether to refuse repeats that are copies of each other, as when one seed was used for all.

    Returns
    -------
    TestResult
        With the `estimate` of the advantage of `a`, the `pvalue` and a `confidence_interval`.

    References
    ----------
    - Wang, Y., Wang, R., Jia, H. and Li, J. (2014). Blocked 3x2 cross-validated t-test for comparing supervised
      classification learning algorithms. Neural Computation, 26(1), 208-235.

    Examples
    --------
    >>> import calib
    >>> print(round(calib.blocked_t([[68, 71], [72, 68], [69, 72]], [[71, 73], [71, 71], [71, 72]]).statistic, 3))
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
