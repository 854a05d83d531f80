"""Two one-sided tests of whether a difference lies within a margin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from calib._base.errors import InputError

_FARTHEST_Z, _STEPS = 8.0, 36


@dataclass(frozen=True, kw_only=True, eq=False)
class Equivalence:
    """What `TestResult.equivalence` returns. It prints as a sentence. With a batch, each number is an array.

    Attributes
    ----------
    equivalent
        Whether the advantage was shown to lie within the margin. False means "not shown", and is no evidence of a
        difference.
    pvalue
        The larger of the two one-sided tests' p-values.
    low, high
        The confidence interval of level 1 - 2 `alpha`. Equivalence is shown where it lies within the margin.
    margin
        The two ends of the range of advantages that do not matter.
    alpha
        The significance level of each test.

    References
    ----------
    - Schuirmann, D. J. (1987). A comparison of the two one-sided tests procedure and the power approach for assessing
      the equivalence of average bioavailability. Journal of Pharmacokinetics and Biopharmaceutics, 15(6), 657-680.
      https://doi.org/10.1007/BF01068419

    Examples
    --------
    >>> import calib
    >>> alike = calib.from_standard_error(0.002, 0.004).equivalence(0.01)
    >>> print(alike.equivalent, round(alike.pvalue, 3), alike.margin)
    True 0.023 (-0.01, 0.01)
    """

    equivalent: Any
    pvalue: Any
    low: Any
    high: Any
    margin: tuple[float, float]
    alpha: float
    _subject: str = ""  # of the interval, where the learners have names

    def __bool__(self) -> bool:
        return bool(self.equivalent)

    def __str__(self) -> str:
        below, above = self.margin
        within = f"within {above:g}" if below == -above else f"between {below:g} and {above:g}"
        if np.ndim(self.pvalue):
            count = f"{np.count_nonzero(self.equivalent):,} of {self.pvalue.size:,}"
            return f"Equivalence {within} is shown for {count} results (two one-sided tests at {self.alpha:g})."
        interval = f"{100 - 200 * self.alpha:g}% interval{self._subject} {self.low:z.4g} to {self.high:z.4g}"
        tests = "two one-sided tests" if np.isfinite(self.margin).all() else "a one-sided test"
        shown = "is shown" if self.equivalent else "is not shown"
        return f"Equivalence {within} {shown} ({interval}); p = {self.pvalue:.3g} in {tests} at {self.alpha:g}."


def checked_margin(margin: Any, alpha: Any) -> tuple[float, float]:
    """The lower and the upper end of a margin."""
    if not (isinstance(alpha, float | np.floating) and 0 < alpha < 0.5):
        raise InputError(f"alpha = {alpha!r}: should be between 0 and 0.5, such as 0.05")
    ends = list(margin) if isinstance(margin, tuple | list) or np.ndim(margin) == 1 else [margin]
    if len(ends) in (1, 2) and all(np.ndim(end) == 0 and np.asarray(end).dtype.kind in "iuf" for end in ends):
        low, high = map(float, ends if len(ends) == 2 else (-float(ends[0]), ends[0]))
        if low < high and (np.isfinite(low) or np.isfinite(high)):
            return low, high
    raise InputError(f"margin = {margin!r}: should be a number above 0, such as 0.01, or a pair (low, high)")


def least_tail(limits: Callable[[float], tuple[Any, Any]], side: int, null: float, shape: tuple[int, ...]) -> Any:
    """The one-sided p-value that intervals imply: the least tail whose lower (side 1) or upper limit excludes `null`.

    `limits` takes one tail for the whole batch, so members share the steps of the bisection until their paths part.
    """
    excluding, step = np.full(shape, -_FARTHEST_Z), _FARTHEST_Z
    for _ in range(_STEPS):
        tried = excluding + step
        for z in np.unique(tried).tolist():
            limit = limits(float(special.ndtr(-z)))[side < 0]
            excluding[(tried == z) & (side * (limit - null) > 0)] = z
        step /= 2
    return special.ndtr(-excluding)[()]
