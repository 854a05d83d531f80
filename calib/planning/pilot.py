"""A pilot as a power function, under each reading of its own noise."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special

from calib.significance.result import critical_value
from calib_kernels.arrays import Floats

RANGE_LEVEL = 0.9


@dataclass(frozen=True, kw_only=True)
class Pilot(ABC):
    """What a pilot says of a study like it with `n` independent units.

    A *scenario* is one value of each thing that the pilot measured with noise. If `is_noisy`, there are many
    that are equally likely; otherwise there is one, with the medians.
    """

    least: ClassVar[int] = 10  # no smaller study is planned: the formulas are for large samples
    n: float
    tail: float  # the test's level on one side
    is_noisy: bool = False

    @abstractmethod
    def power(self, n: Any, difference: float) -> Floats:
        """The chance to reject on the side of the truth, per scenario. `n` broadcasts against the scenarios."""

    def scenarios(self, sources: int) -> Floats:
        """Levels from 0 to 1 for independent sources of noise, shape (sources, scenarios). High is unfavourable."""
        steps = 1 if not self.is_noisy else 10 if sources == 1 else 20  # the range's ends are among them
        return np.reshape(np.meshgrid(*[(np.arange(steps) + 0.5) / steps] * sources), (sources, -1))


def range_of(values: Floats) -> tuple[Any, Any]:
    """The ends of the central `RANGE_LEVEL` of the scenarios, which are on the last axis."""
    ordered = np.sort(values)
    beyond = int(ordered.shape[-1] * (1 - RANGE_LEVEL) / 2 + 1e-9)
    return ordered[..., beyond], ordered[..., -1 - beyond]


def variance_ratio(df: float, levels: Any) -> Floats:
    """The true variance over one that was estimated with `df` degrees of freedom."""
    return df / special.chdtri(df, levels)


def df_of_variance(n: float, kurtosis: float) -> float:
    """The degrees of freedom of a variance of `n` values: about n for normal ones, and fewer for long tails.

    A sample shows too little of a long tail, so the kurtosis beyond the normal one counts double.
    """
    return 2 * (n - 1) / (max(kurtosis, 3.0) + max(kurtosis - 3, 0.0) - 1)


def kurtosis_of(values: Floats, copies: Any = None) -> float:
    """The fourth moment over the squared variance."""
    squares = np.square((values - np.average(values, weights=copies)) / (np.ptp(values) or 1.0))
    return float(np.average(squares * squares, weights=copies) / (np.average(squares, weights=copies) ** 2 or 1.0))


def t_power(difference: float, margin: Any, spread: Any, df: Any) -> Floats:
    """The chance that an estimate with this `spread` exceeds a margin, itself estimated with `df` (None: known)."""
    normal = special.ndtr((difference - margin) / spread)
    if df is None:
        return normal
    exact = 1 - special.nctdtr(np.minimum(df, 1e6), difference / spread, margin / spread)
    return np.where(np.isnan(exact), normal, exact)  # SciPy gives up far in the tails


def t_test_power(difference: float, error: Any, spread: Any, df: Any, tail: float) -> Floats:
    """The power of a t-test whose standard `error` need not be the estimate's true `spread`."""
    return t_power(difference, critical_value(tail, df) * error, spread, df)


def grown_df(df: float | None, growth: Any) -> Any:
    """The degrees of freedom of a variance between `growth` times as many units."""
    return None if df is None else np.maximum((df + 1) * growth - 1, 1.0)
