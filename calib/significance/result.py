"""What every test returns, and the rule for scores with no spread."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from calib._base.cached import cached_property
from calib._base.errors import InputError, unknown
from calib.significance.equivalence import Equivalence, checked_margin, least_tail
from calib.significance.signs import sign_limits, sign_tails
from calib.significance.student import student_cdf

Batch: TypeAlias = Any  # a NumPy scalar, or an array over the leading axes of the scores

ALTERNATIVES = ("two-sided", "greater", "less")
# Relative to the scores. It allows for a score that is a long sum, or that a spreadsheet cut to 15 digits.
ROUNDING = 64 * float(np.finfo(np.float64).eps)


class Interval(NamedTuple):
    """The ends of an interval. A one-sided alternative leaves one of them infinite."""

    low: Batch
    high: Batch


def checked_hypothesis(alternative: str, null: ArrayLike | None) -> Batch:
    """The null as NumPy's floats, once it and the alternative are seen to be valid."""
    if alternative not in ALTERNATIVES:
        raise unknown("alternative", alternative, ALTERNATIVES)
    if null is None:
        return None
    if isinstance(null, float) and math.isfinite(null):
        return np.float64(null)
    if np.asarray(null).dtype.kind not in "iuf" or not np.isfinite(null).all():
        raise InputError(f"null = {null!r}: should be a finite number")
    return np.asarray(null, dtype=np.float64)[()]


def default_null(null: ArrayLike | None, b: object) -> Any:
    """Two learners are tested against a tie. One learner's score has no null but the user's."""
    return 0.0 if null is None and b is not None else null


def refuse_nonzero(null: ArrayLike, other_test: str) -> None:
    """For a test that says nothing about any null but zero."""
    if np.count_nonzero(null):
        raise InputError(f"null = {null!s}: this test is of a zero difference alone; {other_test} takes any null")


def rejects(pvalue: Batch, level: float) -> Batch:
    """A p-value that is a ratio of counts can equal the level exactly, and that has been through 1 - (1 - alpha)."""
    return pvalue <= level + 1e-15


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TestResult(ABC):
    """What every test returns.

    The *advantage* of `a` is the difference of the two learners' scores, positive where `a` is better. If the scores
    had further axes in front (a batch of tests), each number here is an array.

    Attributes
    ----------
    estimate
        The advantage of `a` that the test is centred on. For one learner, its score.
    mean_difference
        The mean advantage over the splits or examples. For most tests it is the estimate.
    statistic, pvalue
        The test statistic, and the chance of one so extreme if the true advantage were `null`. For one learner's score,
        both are None unless `null` was given.
    df
        Degrees of freedom: None where there are none, and a pair for an F test.
    degenerate
        Whether the differences do not vary, so that the standard error is zero. Most tests then give the p-value and
        interval of the sign test, which counts only how many differences lie on each side.
    alternative, null
        As given to the test. For two learners `null` is 0 by default, and for one it is None.

    Examples
    --------
    >>> import calib
    >>> result = calib.corrected_kfold_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80], k=5)
    >>> print(f"{result.pvalue:.4f} {result.pvalue_at(-0.02):.4f} {result.confidence_interval(0.95).low:.4f}")
    0.1404 0.0282 -0.0123
    """

    __test__ = False  # pytest would collect the class by its name
    has_interval: ClassVar[bool] = True  # False where the accepted nulls can be an empty set

    estimate: Batch
    mean_difference: Batch
    degenerate: Batch
    df: Any = None
    alternative: str = "two-sided"
    null: Batch = 0.0
    basis: Any = None  # a `Basis`, for `calib.plan`

    def __post_init__(self) -> None:
        object.__setattr__(self, "null", checked_hypothesis(self.alternative, self.null))

    @property
    @abstractmethod
    def statistic(self) -> Batch:
        """The test statistic against `null`."""

    @cached_property
    def pvalue(self) -> Batch:
        """The p-value against `null`."""
        return None if self.null is None else self.pvalue_at(self.null)

    @abstractmethod
    def pvalue_at(self, null: ArrayLike) -> Batch:
        """The p-value of the same scores against another null hypothesis.

        Parameters
        ----------
        null
            The advantage of `a` to test: a number, or an array over the batch.

        Returns
        -------
        float or ndarray
            The p-value, on the side or sides that `alternative` names.

        Examples
        --------
        >>> import calib
        >>> print(round(calib.from_standard_error(3, 1).pvalue_at(1), 4))
        0.0455
        """

    @abstractmethod
    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        """The lower and upper confidence limits that each leave out the probability `tail`."""

    def confidence_interval(self, level: float = 0.95) -> Interval:
        """The confidence interval for the advantage of `a`.

        Parameters
        ----------
        level
            How often such an interval should hold the true advantage.

        Returns
        -------
        Interval
            The pair `low`, `high`. With a one-sided `alternative`, one of them is infinite.

        Examples
        --------
        >>> import calib
        >>> low, high = calib.from_standard_error(3, 1).confidence_interval(0.95)
        >>> print(f"{low:.2f} to {high:.2f}")
        1.04 to 4.96
        """
        if not 0 < level < 1:
            raise InputError(f"level = {level!r}: should be between 0 and 1, such as 0.95")
        low, high = self._limits((1 - level) / 2 if self.alternative == "two-sided" else 1 - level)
        if self.alternative == "less":
            low = np.full(np.shape(low), -np.inf)
        if self.alternative == "greater":
            high = np.full(np.shape(high), np.inf)
        return Interval(np.asarray(low)[()], np.asarray(high)[()])

    def accepted_nulls(self, alpha: float) -> Interval:
        """The range of advantages that the test does not reject.

        It is the confidence interval, except that `bayesian_t` widens it by its `rope`.

        Parameters
        ----------
        alpha
            The significance level, such as 0.05.

        Returns
        -------
        Interval
            The pair `low`, `high`.

        Examples
        --------
        >>> import calib
        >>> print(round(calib.from_standard_error(3, 1).accepted_nulls(0.05).low, 2))
        1.04
        """
        return self.confidence_interval(1 - alpha)

    def equivalence(self, margin: float | tuple[float, float], alpha: float = 0.05) -> Equivalence:
        """Test whether the advantage is too small to matter, by two one-sided tests (TOST).

        A large `pvalue` does not show that two learners are alike, but this can. It ignores `alternative` and `null`.

        Parameters
        ----------
        margin
            The largest difference that does not matter, in the score's units; or the two ends of a range. With
            ``(-0.01, math.inf)`` it tests that `a` is not worse by more than 0.01 (non-inferiority).
        alpha
            The significance level of each test, which bounds the chance of a false claim of equivalence.

        Returns
        -------
        Equivalence
            With `equivalent`, `pvalue`, and `low` and `high` of the interval of level 1 - 2 `alpha`.

        References
        ----------
        - Schuirmann, D. J. (1987). A comparison of the two one-sided tests procedure and the power approach for
          assessing the equivalence of average bioavailability. Journal of Pharmacokinetics and Biopharmaceutics, 15(6),
          657-680. https://doi.org/10.1007/BF01068419

        Examples
        --------
        >>> import calib
        >>> print(calib.from_standard_error(2, 1).equivalence(4))
        Equivalence within 4 is shown (90% interval 0.3551 to 3.645); p = 0.0228 in two one-sided tests at 0.05.
        """
        margin = checked_margin(margin, alpha)
        if not self.has_interval:
            raise InputError("equivalence needs a test with an interval, and f_5x2cv has none; use another test")
        low, high = (np.asarray(end)[()] for end in self._limits(alpha))
        tails = [
            self._one_sided_pvalue(side, end) for side, end in zip((1, -1), margin, strict=True) if math.isfinite(end)
        ]
        pvalue = np.maximum(tails[0], tails[-1])
        return Equivalence(
            equivalent=rejects(pvalue, alpha), pvalue=pvalue, low=low, high=high, margin=margin, alpha=alpha
        )

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        """For the claim that the advantage is above `null` (side 1) or below it (-1), in agreement with `_limits`."""
        return least_tail(self._limits, side, null, np.shape(self.degenerate))

    def _agreeing(self, low: Batch, high: Batch, tail: float, leads: Batch, pvalue: Batch) -> tuple[Batch, Batch]:
        """Limits found apart from `pvalue`, moved just enough to leave out `null` exactly when the test rejects.

        `leads` says whether the evidence lies above the null.
        """
        two_sided = self.alternative == "two-sided"
        rejected = rejects(pvalue, 2 * tail if two_sided else tail)
        upwards = leads if two_sided else np.bool_(self.alternative == "greater")
        step = np.maximum(np.spacing(np.abs(self.null)), np.finfo(np.float64).tiny)
        return (
            np.where(rejected & upwards, np.maximum(low, self.null + step), np.minimum(low, self.null)),
            np.where(rejected & ~upwards, np.minimum(high, self.null - step), np.maximum(high, self.null)),
        )

    def _without_spread(self) -> str:
        """What the test goes by if it is degenerate, for a message; empty if it carries on as usual."""
        return ""

    def _shown(self) -> list[str]:
        return ["statistic", "pvalue", "df", "estimate", "degenerate"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)}' for name in self._shown())})"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SpreadResult(TestResult):
    """A test that measures its error by the spread of the scores. Where they have none, the sign test stands in.

    The three methods of a subclass may give any finite number for a degenerate member of the batch.
    """

    rounding: Batch  # a value this close to the null equals it
    units: Batch  # the advantages whose signs count, on the last axis; None if no member is degenerate

    @abstractmethod
    def _spread_statistic(self, null: ArrayLike) -> Batch: ...

    @abstractmethod
    def _spread_pvalue(self, null: ArrayLike) -> Batch: ...

    @abstractmethod
    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]: ...

    @cached_property
    def statistic(self) -> Batch:
        if self.null is None:
            return None
        statistic, distance = self._spread_statistic(self.null), self.estimate - self.null
        if self.units is None:
            return statistic
        without_spread = np.where(np.abs(distance) <= self.rounding, 0.0, np.copysign(np.inf, distance))
        return self._unless_degenerate(statistic, without_spread)

    def pvalue_at(self, null: ArrayLike) -> Batch:
        pvalue = self._spread_pvalue(null)
        if self.units is None:
            return pvalue
        return self._unless_degenerate(pvalue, choose_tail(*self._sign_tails(null), self.alternative))

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = self._spread_limits(tail)
        if self.units is None:
            return low, high
        ends: Any = np.zeros((2, *np.shape(self.degenerate)))
        ends[:, self.degenerate] = sign_limits(self.units[self.degenerate], tail)
        if self.null is not None:  # units that tie with the null are left out, which can tip the test at an end
            tails = self._sign_tails(self.null)
            ends = self._agreeing(ends[0], ends[1], tail, np.less(*tails), choose_tail(*tails, self.alternative))
        return np.where(self.degenerate, ends[0], low), np.where(self.degenerate, ends[1], high)

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        # Not a subclass's `pvalue_at`, which may allow for a margin of its own.
        return SpreadResult.pvalue_at(replace(self, alternative="greater" if side > 0 else "less"), null)

    def _without_spread(self) -> str:
        return "a sign test stands in, which counts only how many lie on each side"

    def _sign_tails(self, null: ArrayLike) -> tuple[Batch, Batch]:
        """The sign test's p-values for "greater" and "less"; 1 for the members that have a spread."""
        chosen, nulls, rounding = np.broadcast_arrays(self.degenerate, null, self.rounding)
        units = np.broadcast_to(self.units, (*chosen.shape, self.units.shape[-1]))
        tails = np.ones((2, *chosen.shape))
        tails[:, chosen] = sign_tails(units[chosen], nulls[chosen], rounding[chosen])
        return tails[0], tails[1]

    def _unless_degenerate(self, usual: Batch, otherwise: Batch) -> Batch:
        chosen: Batch = np.where(self.degenerate, otherwise, usual)
        return chosen[()]

    def _nonzero(self, spread: Batch) -> Batch:
        """A spread that can be divided by."""
        return spread if self.units is None else np.where(self.degenerate, 1.0, spread)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StandardErrorResult(SpreadResult):
    """A test that refers (estimate - null) / `standard_error` to Student's t, or to the normal if `df` is None."""

    standard_error: Batch

    def _spread_statistic(self, null: ArrayLike) -> Batch:
        return (self.estimate - null) / self._nonzero(self.standard_error)

    def _spread_pvalue(self, null: ArrayLike) -> Batch:
        return tail_area(self._spread_statistic(null), self.df, self.alternative)

    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]:
        margin = critical_value(tail, self.df) * self.standard_error
        return self.estimate - margin, self.estimate + margin


def kept_units(units: Batch, degenerate: Batch) -> Batch:
    """The `units` of a `SpreadResult`. They are copied, since the user may change the scores later."""
    return np.array(units, np.float64) if np.count_nonzero(degenerate) else None


def lower_tail(statistic: Batch, df: Batch) -> Batch:
    """Student's distribution function, or the normal's if `df` is None."""
    return special.ndtr(statistic) if df is None else student_cdf(statistic, df)


def critical_value(tail: float, df: Batch) -> Batch:
    """The value with probability `tail` above it, under Student's t, or the normal if `df` is None."""
    return -(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


def tail_area(statistic: Batch, df: Batch, alternative: str) -> Batch:
    """The p-value of a t or z statistic."""
    if alternative == "two-sided":
        return 2 * lower_tail(-np.abs(statistic), df)
    return lower_tail(-statistic if alternative == "greater" else statistic, df)


def choose_tail(greater: Batch, less: Batch, alternative: str) -> Batch:
    """The p-value, given those of both one-sided tests."""
    if alternative == "two-sided":
        return np.minimum(2 * np.minimum(greater, less), 1.0)
    return greater if alternative == "greater" else less


def from_standard_error(
    estimate: ArrayLike,
    standard_error: ArrayLike,
    df: ArrayLike | None = None,
    *,
    null: ArrayLike | None = 0.0,
    alternative: str = "two-sided",
    scale: ArrayLike | None = None,
    units: ArrayLike | None = None,
) -> StandardErrorResult:
    """Make a t or z test out of an estimate and its standard error, as for a test of your own.

    Parameters
    ----------
    estimate, standard_error
        Numbers, or arrays for a batch of tests.
    df
        The degrees of freedom of Student's t, or None for a z test.
    null
        The value under the null hypothesis.
    alternative
        "two-sided", "greater" or "less".
    scale
        The size of the scores behind the estimate, by default the estimate's own. A standard error that is mere
        rounding error on this scale counts as zero.
    units
        The advantages on the splits of one repeat. Where the standard error is zero, a sign test on these stands in;
        without them, nothing is then rejected.

    Returns
    -------
    TestResult
        With the `pvalue` and a `confidence_interval`.

    Examples
    --------
    >>> import calib
    >>> print(round(calib.from_standard_error(0.024, 0.013077, df=4).pvalue, 4))
    0.1404
    """
    centre, error = np.broadcast_arrays(np.asarray(estimate, dtype=float), np.asarray(standard_error, dtype=float))
    freedom = None if df is None else np.asarray(df)[()]
    for key, values, good, valid in [
        ("estimate", centre, np.isfinite(centre), "a finite number"),
        ("standard_error", error, np.isfinite(error) & (error >= 0), "a finite number, 0 or more"),
        ("df", freedom, freedom is None or freedom > 0, "above 0, or None for the normal"),
    ]:
        if not np.all(good):
            raise InputError(f"{key} = {np.asarray(values)[~np.asarray(good)][0]}: should be {valid}")
    rounding = ROUNDING * np.abs(centre if scale is None else scale)
    degenerate = error <= rounding
    return StandardErrorResult(
        estimate=centre[()],
        mean_difference=centre[()],
        standard_error=error * ~degenerate,
        degenerate=degenerate,
        rounding=rounding,
        units=kept_units(centre[..., None] if units is None else units, degenerate),
        df=freedom,
        null=null,
        alternative=alternative,
    )
