"""Wilcoxon's rank test of two models over several data sets. It loads `scipy.stats` on use."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from calib._base.cached import cached_property
from calib._base.errors import InputError
from calib.significance.differences import differences
from calib.significance.result import Batch, TestResult, choose_tail, default_null

MOST_DATA_SETS = 2000  # Wilcoxon's interval looks at every pair of them


def snapped(values: NDArray[np.float64], rounding: Batch) -> NDArray[np.float64]:
    """The values on a decimal grid just above their rounding error, so that 0.3 - 0.2 ties with 0.7 - 0.6."""
    per_unit = 10 ** -np.ceil(np.log10(np.maximum(4 * rounding, 1e-300)))
    return np.round(values * per_unit) / per_unit


def _sizes_ranked(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The rank of each value's size among those that are not zero; 0 for the zeros."""
    from scipy.stats import rankdata

    zeros = values == 0
    return np.where(zeros, 0.0, rankdata(np.abs(values), axis=-1) - zeros.sum(axis=-1, keepdims=True))


@lru_cache(maxsize=256)
def _exact_cdf(doubled_ranks: tuple[int, ...]) -> NDArray[np.float64]:
    """The distribution function of the sum of a random subset."""
    counts = np.zeros(sum(doubled_ranks) + 1)
    counts[0] = 1
    for rank in doubled_ranks:
        counts[rank:] += counts[: len(counts) - rank]
    return counts.cumsum() / 2.0 ** len(doubled_ranks)


def _signed_rank_pvalues(values: NDArray[np.float64], alternative: str) -> NDArray[np.float64]:
    """Each row's p-value by SciPy's rule: exact up to 50 values, or 13 if there are ties or zeros, and else normal.

    SciPy itself chooses one method for a whole batch, and takes a second for each exact test with ties.
    """
    n, ranks = values.shape[-1], _sizes_ranked(values)
    ahead, squares = np.einsum("ri,ri->r", ranks, values > 0), np.einsum("ri,ri->r", ranks, ranks)
    sums = np.stack([ranks.sum(axis=-1) - ahead, ahead])  # small where a leads, and small where it trails
    tails = np.where(squares, special.ndtr((sums - sums[::-1]) / np.sqrt(np.maximum(squares, 1))), 1.0)
    doubled, untied = (2 * sums).astype(np.intp), squares == n * (n + 1) * (2 * n + 1) // 6
    if n <= 50:
        tails[:, untied] = _exact_cdf(tuple(range(2, 2 * n + 1, 2)))[doubled[:, untied]]
    if n <= 13:
        for row in np.flatnonzero(~untied):
            tails[:, row] = _exact_cdf(tuple(sorted(map(int, 2 * ranks[row]))))[doubled[:, row]]
    return choose_tail(tails[0], tails[1], alternative)


def _pair_means(values: NDArray[np.float64]) -> NDArray[np.float64]:
    first, second = np.triu_indices(len(values))
    return (values[first] + values[second]) / 2


def _median_pair_mean(result: "WilcoxonResult") -> Batch:
    return np.apply_along_axis(lambda row: np.median(_pair_means(row)), -1, result.values)[()]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WilcoxonResult(TestResult):
    """The signed-rank test. Its estimate and interval are Hodges and Lehmann's.

    The statistic is SciPy's: the smaller of the two rank sums, or if one-sided, the sum where `a` leads.
    """

    # Found on first use, since it takes several times as long as the p-value.
    estimate: Batch = field(init=False, default=cached_property(_median_pair_mean))
    values: NDArray[np.float64]
    rounding: Batch

    def _from(self, null: ArrayLike) -> NDArray[np.float64]:
        return snapped(self.values - np.asarray(null)[..., None], self.rounding[..., None])

    @cached_property
    def _rank_sums(self) -> tuple[Batch, Batch]:
        values = self._from(self.null)
        ranks = _sizes_ranked(values)
        return np.sum(ranks * (values > 0), axis=-1), np.sum(ranks * (values < 0), axis=-1)

    @property
    def statistic(self) -> Batch:
        if self.null is None:
            return None
        return np.minimum(*self._rank_sums) if self.alternative == "two-sided" else self._rank_sums[0]

    def _pvalue(self, null: ArrayLike, alternative: str) -> Batch:
        values = self._from(null)
        return _signed_rank_pvalues(values.reshape(-1, values.shape[-1]), alternative).reshape(values.shape[:-1])[()]

    def pvalue_at(self, null: ArrayLike) -> Batch:
        return self._pvalue(null, self.alternative)

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        return self._pvalue(null, "greater" if side > 0 else "less")

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        low, high = np.empty((2, *np.shape(self.estimate), 1))
        for index in np.ndindex(np.shape(self.estimate)):
            values, rounding = self.values[index], self.rounding[index]
            low[index], high[index] = _lower_limit(values, rounding, tail), -_lower_limit(-values, rounding, tail)
        if self.null is None:
            return low[..., 0], high[..., 0]
        return self._agreeing(low[..., 0], high[..., 0], tail, np.greater(*self._rank_sums), self.pvalue)


def _lower_limit(values: NDArray[np.float64], rounding: float, tail: float) -> float:
    """The p-value changes only at the means of two values, so the limit is the first of them with an accepted gap."""
    steps = np.unique(snapped(_pair_means(values), rounding))

    def accepts(gap: int) -> bool:
        null = (steps[gap - 1] + steps[gap]) / 2 if gap else steps[0] - 1 - abs(steps[0])
        return _signed_rank_pvalues(snapped(values, rounding)[None] - null, "greater")[0] > tail

    gap = bisect_left(range(len(steps)), True, key=accepts)
    return steps[gap - 1] if gap else -np.inf


def wilcoxon(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
) -> WilcoxonResult:
    """Wilcoxon's signed-rank test: is one model better over several data sets?

    It ranks the differences by their size. Data sets on which the models tie are left out.

    Parameters
    ----------
    a, b
        Each model's score on each data set. The folds of one data set are not independent, so do not give those.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.

    Returns
    -------
    TestResult
        Its `estimate` is the median of the means of any two differences (Hodges and Lehmann's estimate).

    References
    ----------
    - Wilcoxon, F. (1945). Individual comparisons by ranking methods. Biometrics Bulletin, 1(6), 80-83.
      https://doi.org/10.2307/3001968
    - Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. Journal of Machine Learning
      Research, 7, 1-30.

    Examples
    --------
    >>> import calib
    >>> print(calib.wilcoxon([0.81, 0.72, 0.93, 0.64, 0.85, 0.76], [0.8, 0.7, 0.9, 0.6, 0.8, 0.7]).pvalue)
    0.03125
    """
    paired = differences(a, b, lower_is_better, (-2,), "the scores on 2 or more data sets on the last axis")
    values = paired.values
    if values.shape[-1] > MOST_DATA_SETS:
        raise InputError(f"a has scores on {values.shape[-1]:,} data sets; the limit is {MOST_DATA_SETS:,}")
    return WilcoxonResult(
        mean_difference=values.mean(axis=-1),
        degenerate=values.std(axis=-1) <= paired.rounding,
        values=values,
        rounding=paired.rounding,
        null=default_null(null, b),
        alternative=alternative,
    )
