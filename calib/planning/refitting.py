"""Power under cross-validation, where more rows also train other models.

Part of a row's variance comes from the learners' instability: another training set would score the row otherwise.
That part shrinks as the training sets grow, quickly for a linear model and hardly for a deep tree.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special

from calib.planning.pilot import Pilot, t_power, variance_ratio
from calib_kernels.arrays import Floats

MEASURED_GROWTH = 10  # the rules here were measured up to this many times the pilot's size, and stop there
# The constants are typical of the benchmark's kind of random problems; benchmarks/plan.py checks them on others.
TYPICAL_NOISE = 5.0  # n times the relative variance of a variance of independent rows
_UNSEEN = 1.3  # the training sets of one data set share rows, so their repeats show only part of the instability
_PERSISTENCE = 0.8  # of the rate of shrinking up to the pilot's size, beyond it
_REFIT_NOISE = 2.5  # times that, once the models are refitted too
_DOUBT = 0.1  # the scale of the logistic error in the variance's exponent of n


@dataclass(frozen=True)
class Instability:
    """How much of a row's variance differs between repeats, and how that changes with n."""

    rate: float = 0.0  # it falls as n ** -rate
    share: float = 0.45  # typical, for a pilot that does not show it
    is_measured: bool = False  # the rate

    @property
    def _shrinking(self) -> float:
        return min(_UNSEEN * self.share, 0.9)

    def given_halves(self, ratio: float | None) -> "Instability":
        """With the rate at which a row's variance is `ratio` times as large on half of the data."""
        if ratio is None:
            return self
        fall = 1 + _PERSISTENCE * (ratio - 1) / max(self._shrinking, 1e-3)
        return Instability(float(np.log2(np.clip(fall, 0.9, 2.0))), self.share, True)

    def variance(self, growth: Any) -> Any:
        """A row's variance with `growth` times the pilot's units, over the pilot's."""
        return 1 - self._shrinking + self._shrinking * _measured(growth) ** -self.rate

    def share_ratio(self, growth: Any) -> Any:
        """The same for `share`."""
        return _measured(growth) ** -self.rate / self.variance(growth)

    def kept(self, growth: Any, repeats: int) -> Any:
        """The share of a row's variance that is left in its mean over the repeats."""
        return 1 - np.minimum(self.share * self.share_ratio(growth), 1.0) * (1 - 1 / repeats)


def _measured(growth: Any) -> Any:
    return np.clip(growth, 1 / MEASURED_GROWTH, MEASURED_GROWTH)


@dataclass(frozen=True, kw_only=True)
class Refitted(Pilot):
    """A test on refitted models. Its own margin decides, and the estimate's true spread is another quantity."""

    least: ClassVar[int] = 20
    # By how much an estimate must pass the null, given the units, a row's variance over the pilot's, and the truth
    margin: Callable[[Any, Any, float], Any]
    margin_df: float | None = None  # of the margin's own noise
    variance: float  # of the estimate at the pilot's size; with `repeats`, a row's variance / n
    rows_noise: float  # the relative variance of that `variance`, if the rows were independent
    instability: Instability = Instability()
    repeats: int | None = None  # of k folds
    coupling: float = 0.0  # how the log of a row's variance rises with a data set's estimate

    def power(self, n: Any, difference: float) -> Floats:
        growth, (of_pilot, of_growth) = n / self.n, self.scenarios(2)
        doubt = np.exp(_DOUBT * special.logit(of_growth) * np.abs(np.log(growth)))
        ratio = self._true_over_seen(of_pilot) * self.instability.variance(growth) * doubt
        variance, margin = self.variance * ratio / growth, self.margin(n, ratio, difference)
        if self.repeats is not None:  # folds that train each other add to the variance of the rows' means
            variance = variance * (1.1 + 0.25 / self.repeats) * self.instability.kept(growth, self.repeats)
        # A margin that rises and falls with the estimate cancels some of its luck.
        spread = np.sqrt(variance) * (1 - np.clip(margin * self.coupling / 2, -0.3, 0.5))
        return t_power(difference, margin, spread, self.margin_df)

    def _true_over_seen(self, levels: Floats) -> Floats:
        """Most pilots see too small a variance. The noise of refitting widens the range, and leaves its centre."""
        of_splits = 2 / self.margin_df if self.margin_df else 0.0
        of_training = min(self.coupling**2 * self.variance, 1.0)
        plain, whole = 2 / (self.rows_noise + of_splits), 2 / (_REFIT_NOISE * self.rows_noise + of_splits + of_training)
        return variance_ratio(plain, 0.5) * variance_ratio(whole, levels) / variance_ratio(whole, 0.5)
