"""The formula: from the moments to p-values and intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calib._base.cached import cached_property
from calib.significance.result import Batch, TestResult, critical_value, tail_area
from calib.significance.rowwise.moments import Moments

_RULE_OF_THREE = 3 / 1.96**2  # so that learners that never disagree get 3 / n at the 95% level


class Constants(NamedTuple):
    """Fitted by `python -m calib_experiments.refit`, and frozen before the suite `confirmation` was run."""

    rows: float = 1.09  # the rows' own spread, which a sample tends to understate
    repeats: float = 0.39  # what the rows' influence as training rows adds
    tilt: float = 0.39  # a larger advantage has a larger variance
    reach: float = 1.41  # the standard errors from zero at which that matters most
    skew: float = 0.3  # the long tail's end is longer
    tail: float = 0.55  # large scores that the sample happens to lack
    rare: float = 0.09  # one more row of a rare class
    fade: float = 4.8  # how fast seen disagreements replace the rule of three


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RowwiseResult(TestResult):
    """A score test: the variance grows with the distance to the null, and differs on the two sides of the estimate.

    Attributes
    ----------
    standard_error
        Before those two adjustments. The interval is wider than a multiple of it, and not symmetric.
    degenerate
        Whether all the advantages are equal. The interval is then the rule of three's.
    moments : Moments
        What the test took from the scores.
    """

    moments: Moments
    tilts: bool = True  # zero means nothing for one learner's score
    constants: Constants = Constants()  # noqa: RUF009

    @cached_property
    def standard_error(self) -> Batch:
        own, weight = self.moments, self.constants
        return (weight.rows * np.sqrt(own.between_rows) + weight.repeats * np.sqrt(own.between_repeats)) / np.sqrt(
            own.n
        )

    @cached_property
    def _sides(self) -> tuple[Batch, Batch]:
        """The standard errors below and above the estimate."""
        own, weight, error = self.moments, self.constants, self.standard_error
        lean = weight.skew * np.clip(own.skewness / np.sqrt(own.n), -1, 1)
        if self.tilts:
            rows, repeats = np.sqrt(own.between_rows), np.sqrt(own.between_repeats)
            t = _ratio(self.estimate, error)
            lean = lean + weight.tilt * np.sqrt(_ratio(repeats, rows + repeats)) * t / (1 + (t / weight.reach) ** 2)
        factor = np.exp(lean)
        return error / factor, error * factor

    @cached_property
    def _slope(self) -> Batch:
        """The variance that the estimate gains for each unit of distance from it."""
        own, weight = self.moments, self.constants
        unseen = _RULE_OF_THREE * (1 - own.differing) / (1 + weight.fade * own.n * own.differing)
        tail = weight.tail * np.sqrt(_ratio(own.variance, own.variance + own.score_variance))
        with np.errstate(invalid="ignore"):
            slope = (unseen * own.row_step + tail * own.step + weight.rare * own.class_step) / own.n
        return np.where(own.row_step == np.inf, np.inf, slope)

    def _statistic_at(self, null: ArrayLike) -> Batch:
        lead, (below, above) = self.estimate - null, self._sides
        error: Batch = np.where(lead > 0, below, above)
        with np.errstate(invalid="ignore"):
            return _ratio(lead, np.sqrt(error**2 + self._slope * np.abs(lead)))

    @cached_property
    def statistic(self) -> Batch:
        return None if self.null is None else self._statistic_at(self.null)

    def pvalue_at(self, null: ArrayLike) -> Batch:
        return tail_area(self._statistic_at(null), self.df, self.alternative)

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        return tail_area(side * self._statistic_at(null), self.df, "greater")

    def _without_spread(self) -> str:
        return "the interval rests on the number of rows alone"

    def margins(self, critical: Batch) -> tuple[Batch, Batch]:
        """The distances below and above the estimate at which the statistic reaches this size."""
        half = critical**2 * self._slope / 2
        below, above = (half + np.sqrt(half**2 + (critical * error) ** 2) for error in self._sides)
        return below, above

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        if tail == 0.5:
            return self.estimate, self.estimate
        below, above = self.margins(critical_value(tail, self.df))
        if tail > 0.5:  # a one-sided limit at a level under 50% lies beyond the estimate
            below, above = -above, -below
        return self.estimate - below, self.estimate + above


def _ratio(top: Batch, bottom: Batch) -> Batch:
    """0 where `bottom` is 0 or has no value."""
    return (top / np.where(bottom > 0, bottom, np.inf))[()]
