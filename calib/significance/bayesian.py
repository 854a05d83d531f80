"""The corrected t read as a posterior, with a region of practical equivalence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib.significance.basis import Basis
from calib.significance.differences import check_size, size_ratio
from calib.significance.resampled import fold_ratio, split_differences, t_fields
from calib.significance.result import Batch, Interval, StandardErrorResult, choose_tail, lower_tail


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BayesianResult(StandardErrorResult):
    """A t posterior for the advantage of `a`. `confidence_interval` is its credible interval.

    `pvalue` is the posterior mass that is not beyond `null` ± `rope` on the tested side, doubled if two-sided.
    Without a `null`, the probabilities are None.
    """

    rope: float

    @property
    def prob_a_better(self) -> Batch:
        """The probability that the advantage is above `null` + `rope`."""
        return None if self.null is None else self._mass_beyond(1)

    @property
    def prob_b_better(self) -> Batch:
        """The probability that the advantage is below `null` - `rope`."""
        return None if self.null is None else self._mass_beyond(-1)

    @property
    def prob_equivalent(self) -> Batch:
        """The probability that the advantage is within `rope` of `null`."""
        if self.null is None:
            return None
        distance = np.abs(self.estimate - self.null)
        mass = self._mass_below(self.rope - distance) - self._mass_below(-self.rope - distance)
        if self.units is None:
            return mass
        return self._unless_degenerate(mass, np.maximum(1 - self.prob_a_better - self.prob_b_better, 0.0))

    def _mass_below(self, offset: Batch) -> Batch:
        """The mass below the estimate plus `offset`."""
        return lower_tail(offset / self._nonzero(self.standard_error), self.df)

    def _mass_beyond(self, side: int) -> Batch:
        mass = self._mass_below(side * (self.estimate - self.null) - self.rope)
        if self.units is None:
            return mass
        # The sign test's confidence. With chance 2 ** -units they all fall on one side of the truth, however far.
        signs = 1 - self._sign_tails(self.null + side * self.rope)[side < 0]
        return self._unless_degenerate(mass, np.maximum(signs, 0.5 ** self.units.shape[-1]))

    def pvalue_at(self, null: ArrayLike) -> Batch:
        lead = self.estimate - null
        lead = {"greater": lead, "less": -lead}.get(self.alternative, np.abs(lead))
        pvalue = self._mass_below(self.rope - lead)
        if self.alternative == "two-sided":
            pvalue = np.minimum(2 * pvalue, 1.0)
        if self.units is None:
            return pvalue
        greater, less = self._sign_tails(np.add(null, self.rope))[0], self._sign_tails(np.subtract(null, self.rope))[1]
        return self._unless_degenerate(pvalue, choose_tail(greater, less, self.alternative))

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
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    check_repeats: bool = True,
) -> BayesianResult:
    """The Bayesian correlated t test: the probabilities that `a` is better, that `b` is, and that neither is.

    Parameters
    ----------
    a, b
        The two learners' scores on the same folds or random splits. With `b` left out, it is about the score of `a`.
    rope
        The *region of practical equivalence*: an advantage within `rope` of `null` is too small to matter.
    k
        For cross-validation, the number of folds in one repeat.
    n_train, n_test
        For random splits, in place of `k`: the numbers of training rows and of test rows in one split.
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
        Also with `prob_a_better`, `prob_equivalent` and `prob_b_better`, which add up to 1. Its `confidence_interval`
        is the credible interval.

    References
    ----------
    - Corani, G. and Benavoli, A. (2015). A Bayesian approach for comparing cross-validated algorithms on multiple data
      sets. Machine Learning, 100(2-3), 285-304. https://doi.org/10.1007/s10994-015-5486-z

    Examples
    --------
    >>> import calib
    >>> result = calib.bayesian_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80], k=5, rope=0.01)
    >>> print(f"{result.prob_a_better:.2f} {result.prob_equivalent:.2f} {result.prob_b_better:.2f}")
    0.83 0.14 0.03
    """
    check_size("rope", rope)
    if (k is None) == (n_train is None and n_test is None):
        raise InputError(f"k = {k}, n_train = {n_train}, n_test = {n_test}: give either k, or n_train and n_test")
    paired = split_differences(a, b, lower_is_better, resolution)
    ratio = size_ratio(n_train, n_test) if k is None else fold_ratio(paired, k, check_repeats)
    basis = Basis("bayesian_t", paired.values, k=k, n_train=n_train, n_test=n_test)
    return BayesianResult(**t_fields(paired, ratio, null, k), basis=basis, rope=rope, alternative=alternative)
