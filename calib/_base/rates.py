"""Rates with their Monte Carlo error, and what else a cell's trials say about a test."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Floats

_Z_95 = 1.959963984540054
DETECTED = 0.8
_SAME_PVALUE = 1e-9  # relative: counts of errors give many equal p-values, and rounding parts them


class Rate(NamedTuple):
    """A share of trials with its uncertainty, as `rate` returns it.

    Attributes
    ----------
    value
        The share.
    se
        Its Monte Carlo standard error: how much it would vary between simulations with this many trials.
    low, high
        Wilson's 95% interval, which holds for shares near 0 or 1 too.

    Examples
    --------
    >>> import calib
    >>> never = calib.rate(0, 100)
    >>> never.value, never.se, round(never.high, 3)
    (0.0, 0.0, 0.037)
    """

    value: float
    se: float
    low: float
    high: float


def rate(hits: float, trials: float, other_error: float = 0.0) -> Rate:
    """The share of trials in which something happened, with its standard error and 95% interval.

    Parameters
    ----------
    hits
        In how many trials it happened.
    trials
        How many trials there were.
    other_error
        A standard error from another, independent source. It widens the interval as fewer trials would.

    Returns
    -------
    Rate
        The `value`, its standard error `se`, and the ends `low` and `high` of Wilson's interval.

    References
    ----------
    - Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the
      American Statistical Association, 22(158), 209-212. https://doi.org/10.1080/01621459.1927.10502953

    Examples
    --------
    >>> import calib
    >>> print("{:.3f} {:.4f} {:.4f} {:.4f}".format(*calib.rate(50, 1000)))
    0.050 0.0069 0.0381 0.0653
    """
    share = hits / trials
    spread = share * (1 - share)
    variance = spread / trials + other_error**2
    weight = _Z_95**2 * (variance / spread if spread else 1 / trials)
    centre, margin = share + weight / 2, math.sqrt(weight * spread + weight**2 / 4)
    low, high = (centre - margin) / (1 + weight), (centre + margin) / (1 + weight)
    return Rate(share, math.sqrt(variance), min(max(low, 0.0), share), max(min(high, 1.0), share))


def pvalues_at_truth(trials: Mapping[str, np.ndarray], zero_is_true: bool) -> Floats | None:
    """Each trial's p-value against the true advantage. The Type I error is the share of these at or below alpha.

    `Result.pvalues` gives the same for one row of a summary; this is for a loop over `Result.each_trials`.

    Parameters
    ----------
    trials
        The columns of one test's trials on one problem, from `Result.each_trials`.
    zero_is_true
        That column of the summary: whether the learners tie. If so, the p-value against zero serves for a test that has
        no other. It also serves for a trial whose scores do not vary, which would otherwise reject a truth that differs
        from zero by a hair.

    Returns
    -------
    ndarray or None
        None if the test can only test zero and the learners differ, so that it has no Type I error.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
    >>> for row, trials in result.each_trials(result.rows(k=5)):
    ...     print((calib.pvalues_at_truth(trials, row["zero_is_true"]) <= 0.05).mean() == row["type1"])
    True
    """
    if "p_truth" not in trials:
        return trials["p_zero"] if zero_is_true and "p_zero" in trials else None
    if not (zero_is_true and "p_zero" in trials and (degenerate := trials["degenerate"]).any()):
        return trials["p_truth"]
    at_zero = trials["p_zero"][degenerate]  # taken first, so that no more than two long columns are in memory
    pvalues = trials["p_truth"].copy()
    pvalues[degenerate] = at_zero
    return pvalues


def calibrated_thresholds(pvalues: Floats, levels: list[float]) -> list[float | None]:
    """For each level, the largest of the p-values at or below which at most that share of them lie."""
    allowed = [min(max(math.floor(level * len(pvalues) + 1e-9), 0), len(pvalues) - 1) for level in levels]
    least = np.sort(np.partition(pvalues, max(allowed))[: max(allowed) + 1])
    smaller = np.searchsorted(least, least[allowed] * (1 - _SAME_PVALUE))
    return [float(least[count - 1]) if count else None for count in smaller]


def share_up_to(pvalues: Floats, threshold: float | None) -> float:
    """The share of p-values that one of the `calibrated_thresholds` rejects."""
    return 0.0 if threshold is None else np.count_nonzero(pvalues <= threshold * (1 + _SAME_PVALUE)) / len(pvalues)


class AcceptedNulls:
    """Each trial's range of nulls that the test does not reject, with the ends sorted separately."""

    def __init__(self, low: Floats, high: Floats) -> None:
        self.low, self.high = (ends if ends.flags.writeable else ends.copy() for ends in (low, high))
        self.low.sort()
        self.high.sort()

    def rejections(self, nulls: Floats) -> np.ndarray:
        """How many trials reject each null."""
        return len(self.low) - np.searchsorted(self.low, nulls, "right") + np.searchsorted(self.high, nulls, "left")

    def detectable_shift(self, truth: float) -> float | None:
        """The distance from the truth past which nulls are rejected 80% of the time, on the worse side.

        A one-sided test has one side that counts.
        """
        above, below = _last_undetected(self.low, self.high, 1), _last_undetected(self.high, self.low, -1)
        shifts = [shift for shift in (above - truth, truth - below) if shift < math.inf]
        return max(0.0, *shifts) if shifts else None


def _last_undetected(near_ends: Floats, far_ends: Floats, direction: int) -> float:
    """The farthest null in a direction that more than a fifth of the trials accept."""
    trials = len(far_ends)
    accepting = math.floor((1 - DETECTED) * trials + 1e-9) + 1
    beyond = 0  # ranges that lie wholly past the null reach it with their far end, yet reject it
    while accepting + beyond <= trials:
        rank = accepting + beyond
        null = far_ends[trials - rank] if direction > 0 else far_ends[rank - 1]
        now = trials - np.searchsorted(near_ends, null, "right") if direction > 0 else np.searchsorted(near_ends, null)
        if now == beyond:
            return float(null)
        beyond = int(now)
    return -direction * math.inf
