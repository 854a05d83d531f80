"""The corrected t read as a posterior, with a region of practical equivalence."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from calib.errors import InputError
from calib.significance.differences import size_ratio
from calib.significance.resampled import fold_ratio, split_differences, t_fields
from calib.significance.result import Batch, Interval, StandardErrorResult, lower_tail


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BayesianResult(StandardErrorResult):
    """A t posterior for the advantage of `a`. `confidence_interval` is its credible interval.

    `pvalue` is the posterior mass that is not beyond `null` ± `rope` on the tested side, doubled if two-sided.
    """

    rope: float

    @property
    def prob_a_better(self) -> Batch:
        """The probability that the advantage is above `null` + `rope`."""
        return self._mass_beyond(self.estimate - self.null)

    @property
    def prob_b_better(self) -> Batch:
        """The probability that the advantage is below `null` - `rope`."""
        return self._mass_beyond(self.null - self.estimate)

    @property
    def prob_equivalent(self) -> Batch:
        """The probability that the advantage is within `rope` of `null`."""
        distance = np.abs(self.estimate - self.null)
        return self._mass_short_of(distance) - self._mass_beyond(-distance)

    def _mass_beyond(self, lead: Batch) -> Batch:
        statistic = self._standardise(lead - self.rope)
        return np.where(self.degenerate, statistic > 0, lower_tail(statistic, self.df))[()]

    def _mass_short_of(self, lead: Batch) -> Batch:
        """1 - `_mass_beyond`, without losing a small tail to the subtraction."""
        statistic = self._standardise(lead - self.rope)
        return np.where(self.degenerate, statistic <= 0, lower_tail(-statistic, self.df))[()]

    def pvalue_at(self, null: ArrayLike) -> Batch:
        lead = self.estimate - null
        if self.alternative == "two-sided":
            return np.minimum(2 * self._mass_short_of(np.abs(lead)), 1.0)
        return self._mass_short_of(lead if self.alternative == "greater" else -lead)

    def accepted_nulls(self, alpha: float) -> Interval:
        low, high = self.confidence_interval(1 - alpha)
        return Interval(low - self.rope, high + self.rope)

    def _shown(self) -> list[str]:
        return ["prob_a_better", "prob_equivalent", "prob_b_better", *super()._shown()]


def bayesian_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    rope: float = 0.0,
    k: int | None = None,
    n_train: float | None = None,
    n_test: float | None = None,
    alternative: str = "two-sided",
    null: ArrayLike = 0.0,
    lower_is_better: bool = False,
    check_repeats: bool = True,
) -> BayesianResult:
    """The Bayesian correlated t-test: the probabilities that `a` is better, that `b` is, and that neither is.

    Parameters
    ----------
    a, b, alternative, null, lower_is_better
        As in `corrected_t`.
    rope
        The region of practical equivalence: an advantage within `rope` of `null` counts as none.
    k, check_repeats
        For k-fold cross-validation, as in `corrected_kfold_t`.
    n_train, n_test
        For random splits, in place of `k`.

    Examples
    --------
    >>> result = bayesian_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80], k=5, rope=0.01)
    >>> print(f"{result.prob_a_better:.2f} {result.prob_equivalent:.2f} {result.prob_b_better:.2f}")
    0.83 0.14 0.03
    """
    if not isinstance(rope, Real) or not 0 <= rope < np.inf:
        raise InputError(f"rope = {rope!r}: should be a finite number, 0 or more")
    if (k is None) == (n_train is None and n_test is None):
        raise InputError(f"k = {k}, n_train = {n_train}, n_test = {n_test}: give either k, or n_train and n_test")
    paired = split_differences(a, b, lower_is_better)
    ratio = size_ratio(n_train, n_test) if k is None else fold_ratio(paired, k, check_repeats)
    return BayesianResult(**t_fields(paired, ratio), rope=rope, null=null, alternative=alternative)
