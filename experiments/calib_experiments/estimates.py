"""Measured values that can be subtracted and averaged, and still know their Monte Carlo error.

The rows of a study share data sets, so their errors are not independent. An estimate therefore keeps each trial's
part in its error, and sums are taken trial by trial.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import calib
from calib_experiments.claims import Claim

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value, each trial's deviation from it, and the variance from other sources, such as a simulated truth.

    Examples
    --------
    >>> gap = Estimate.of([1, 1, 0, 1]) - Estimate.of([1, 0, 0, 1])
    >>> gap.value, round(gap.se, 3)
    (0.25, 0.217)
    """

    value: float
    deviations: np.ndarray
    other_variance: float = 0.0

    @classmethod
    def of(cls, per_trial: ArrayLike, other_variance: float = 0.0) -> "Estimate":
        """The mean of one number per trial."""
        values = np.asarray(per_trial, float)
        return cls(float(values.mean()), values - values.mean(), other_variance)

    @property
    def se(self) -> float:
        return math.sqrt(np.mean(self.deviations**2) / len(self.deviations) + self.other_variance)

    def __add__(self, other: "Estimate") -> "Estimate":
        variance = self.other_variance + other.other_variance
        return Estimate(self.value + other.value, self.deviations + other.deviations, variance)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.deviations * factor, self.other_variance * factor**2)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def claim(self, quantity: str, low: float, high: float, topic: str = "") -> Claim:
        """This value beside a published range."""
        unseen = 0.0 if self.deviations.any() else calib.rate(0, len(self.deviations)).high
        return Claim(quantity, low, high, self.value, self.se, topic, unseen)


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
    return Estimate.of(best.value + best.deviations[1::2], best.other_variance)


def rates(result: calib.Result, measure: str, rows: Iterable[Row]) -> list[Estimate]:
    """The `type1` or the `power` of each of these summary rows."""
    rows, found = list(rows), {}
    for row, trials in result.each_trials(rows):
        pvalues = trials["p_zero"] if measure == "power" else calib.pvalues_at_truth(trials, row["zero_is_true"])
        counted = Estimate.of(pvalues <= row["alpha"])
        found[id(row)] = Estimate(counted.value, counted.deviations, max(0, row[f"{measure}_se"] ** 2 - counted.se**2))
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
