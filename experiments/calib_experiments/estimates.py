"""Measured values that can be subtracted and averaged, and still know their Monte Carlo error.

The rows of a study share data sets, so their errors are not independent. An estimate therefore keeps each trial's
part in its error, and sums are taken trial by trial.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

import calib
from calib.reporting import format_rate
from calib_experiments.claims import Claim

Row = dict[str, Any]
_ANY, _RATE = (-math.inf, math.inf), (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value, each trial's deviation from it, and the variance from other sources, such as a simulated truth.

    `bounds` are the least and the most that it could have been. They tell a claim that can fail from one that cannot.

    Examples
    --------
    >>> gap = Estimate.of([1, 1, 0, 1]) - Estimate.of([1, 0, 0, 1])
    >>> print(gap)
    0.250 (0.217)
    """

    value: float
    deviations: np.ndarray
    other_variance: float = 0.0
    bounds: tuple[float, float] = _ANY

    @classmethod
    def of(cls, per_trial: ArrayLike, other_variance: float = 0.0) -> "Estimate":
        """The mean of one number per trial; of true and false, a rate."""
        values, is_rate = np.asarray(per_trial, float), np.asarray(per_trial).dtype == bool
        return cls(float(values.mean()), values - values.mean(), other_variance, _RATE if is_rate else _ANY)

    @property
    def se(self) -> float:
        return math.sqrt(np.mean(self.deviations**2) / len(self.deviations) + self.other_variance)

    @property
    def margin(self) -> float:
        """The half-width of a 95% interval: 1.96 standard errors, and more where few trials make those unsure."""
        trials, spread = len(self.deviations), self.value * (1 - self.value)
        if trials < 2:
            return math.inf
        margins = [self.se * special.stdtrit(trials - 1, 0.975) * math.sqrt(trials / (trials - 1))]
        if math.isfinite(sum(self.bounds)) or not self.deviations.any():
            margins.append(calib.rate(0, trials).high)  # what no trial has shown can still be this common
        if np.allclose(self.bounds, _RATE) and spread > 0 and self.se > 0:
            # A rate that came out too near 0 or 1 has too small an error as well. Wilson's limits allow for that.
            wilson = calib.rate(self.value * (worth := spread / self.se**2), worth)
            margins += [wilson.high - self.value, self.value - wilson.low]
        return float(max(margins))

    def side(self, level: float = 0.0) -> int:
        """1 if the value lies above `level` with its whole margin, -1 if below it, and else 0."""
        return int(self.value - self.margin > level) - int(self.value + self.margin < level)

    def __str__(self) -> str:
        if self.se == 0:
            return f"{self.value:z.3f} (all {len(self.deviations):,} trials alike)"
        return format_rate(self.value, self.se)

    def __add__(self, other: "Estimate") -> "Estimate":
        variance = self.other_variance + other.other_variance
        bounds = self.bounds[0] + other.bounds[0], self.bounds[1] + other.bounds[1]
        return Estimate(self.value + other.value, self.deviations + other.deviations, variance, bounds)

    def __mul__(self, factor: float) -> "Estimate":
        low, high = sorted(end * float(factor) if factor else 0.0 for end in self.bounds)
        return Estimate(self.value * factor, self.deviations * factor, self.other_variance * factor**2, (low, high))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def claim(self, quantity: str, low: float, high: float, topic: str = "") -> Claim:
        """This value beside a published range. An end that the value could never pass is left open."""
        least, most = (round(end, 9) for end in self.bounds)
        low, high = (-math.inf if low <= least else low), (math.inf if high >= most else high)
        return Claim(quantity, low, high, self.value, self.se, topic, self.margin)

    def at_least(self, quantity: str, low: float, topic: str = "") -> Claim:
        return self.claim(quantity, low, math.inf, topic)

    def at_most(self, quantity: str, high: float, topic: str = "") -> Claim:
        return self.claim(quantity, -math.inf, high, topic)


def mean(estimates: Iterable[Estimate]) -> Estimate:
    first, *others = estimates
    return sum(others, first) * (1 / (1 + len(others)))


def highest(estimates: Iterable[Estimate]) -> Estimate:
    """Picking the highest overstates it. That suits a claim that none is high; else use `highest_on_new_trials`."""
    return max(estimates, key=lambda one: one.value)


def lowest(estimates: Iterable[Estimate]) -> Estimate:
    return min(estimates, key=lambda one: one.value)


def highest_on_new_trials(estimates: Iterable[Estimate]) -> Estimate:
    """The estimate that is highest on the even trials, measured on the odd ones."""
    best = max(estimates, key=lambda one: one.value + one.deviations[::2].mean())
    return replace(Estimate.of(best.value + best.deviations[1::2], best.other_variance), bounds=best.bounds)


def rates(result: calib.Result, measure: str, rows: Iterable[Row]) -> list[Estimate]:
    """The `type1` or the `power` of each of these summary rows."""
    rows, found = list(rows), {}
    for row, trials in result.each_trials(rows):
        pvalues = trials["p_zero"] if measure == "power" else calib.pvalues_at_truth(trials, row["zero_is_true"])
        counted = Estimate.of(pvalues <= row["alpha"])
        found[id(row)] = replace(counted, other_variance=max(0, row[f"{measure}_se"] ** 2 - counted.se**2))
    return [found[id(row)] for row in rows]


def rate(result: calib.Result, measure: str, **where: Any) -> Estimate:
    """The `type1` or the `power` of the one row with these values."""
    (found,) = rates(result, measure, result.rows(**where))
    return found


def correlation(result: calib.Result, row: Row) -> Estimate:
    """A row's `rho`, the correlation between two of its `k` splits, with an error by the delta method."""
    _, trials = next(result.each_trials([row]))
    if row["rho"] is None:
        return Estimate.of(np.full(row["trials"], np.nan))
    within, means = trials["split_variance"], trials["split_mean"]
    overall = (means - means.mean()) ** 2 * len(means) / (len(means) - 1) + within * (1 - 1 / row["k"])
    return Estimate(row["rho"], ((1 - row["rho"]) * overall - within) / overall.mean())
