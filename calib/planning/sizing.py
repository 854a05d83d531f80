"""From a pilot's power function to the size of a study."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib.planning.fixed_models import Seeds
from calib.planning.pilot import Pilot, range_of
from calib.planning.reading import Reading
from calib_kernels.arrays import Floats

MOST_UNITS = 10**9
MOST_SEEDS = 10_000


class Curve(NamedTuple):
    n: NDArray[np.int64]
    power: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, repr=False)
class Sizing:
    """The numbers of a plan."""

    reading: Reading
    difference: float
    power: float
    alpha: float

    def powers(self, n: Any, is_noisy: bool = False) -> Floats:
        """The power with `n` units, per scenario of the pilot."""
        pilot = self._noisy if is_noisy else self.reading.pilot
        return pilot.power(np.asarray(n) * pilot.n / self.pilot_size, self.difference - self.reading.rope)

    @cached_property
    def _noisy(self) -> Pilot:
        return replace(self.reading.pilot, is_noisy=True)

    @property
    def least(self) -> int:
        """The smallest study that is planned."""
        return int(np.ceil(self.reading.pilot.least * self.pilot_size / self.reading.pilot.n))

    def _needed(self, is_noisy: bool) -> Floats:
        return _first(lambda n: self.powers(n, is_noisy) >= self.power, self.least, MOST_UNITS)

    @cached_property
    def n(self) -> int | None:
        return _count(self._needed(False)[0])

    @cached_property
    def _range(self) -> tuple[float, float]:
        (low, high), centre = range_of(self._needed(True)), self.n or np.inf
        return min(low, centre), max(high, centre)

    @property
    def low(self) -> int | None:
        return _count(self._range[0])

    @property
    def high(self) -> int | None:
        return _count(self._range[1])

    @property
    def unit(self) -> str:
        return self.reading.unit

    @property
    def pilot_size(self) -> int:
        return self.reading.size

    @property
    def test(self) -> str | None:
        return self.reading.test

    @property
    def seeds(self) -> int:
        return self.reading.pilot.planned if isinstance(self.reading.pilot, Seeds) else 1

    @property
    def variance_shares(self) -> dict[str, float] | None:
        if not isinstance(pilot := self.reading.pilot, Seeds):
            return None
        parts = np.array(pilot.variances(pilot.n, pilot.seeds))[:, 0]
        return dict(zip(("items", "seeds", "both"), (parts / parts.sum()).tolist(), strict=True))

    def with_seeds(self, seeds: int | None) -> Self:
        """The plan for that many seeds of each model."""
        if seeds is None or whole_number("seeds", seeds, 1, MOST_SEEDS) == self.seeds:
            return self
        if not isinstance(pilot := self.reading.pilot, Seeds):
            raise InputError(
                f"seeds = {seeds}: the pilot has one seed, so it cannot tell how seeds vary; "
                "give paired_bootstrap the scores of several"
            )
        return replace(
            self, reading=replace(self.reading, pilot=replace(pilot, planned=whole_number("seeds", seeds, 2)))
        )

    def with_enough_seeds(self) -> Self:
        """With the pilot's seeds, or as many more as leave half of the variance to the items."""
        if not isinstance(pilot := self.reading.pilot, Seeds):
            return self

        def is_enough(seeds: Floats) -> NDArray[np.bool_]:
            return replace(pilot, planned=seeds).power(MOST_UNITS, self.difference / np.sqrt(2)) >= self.power

        return self.with_seeds(_count(_first(is_enough, pilot.planned, MOST_SEEDS)[0]) or MOST_SEEDS)

    @cached_property
    def other_seeds(self) -> list[Self]:
        """The plans for the pilot's seeds, for this one's, for enough and for twice that."""
        if not isinstance(pilot := self.reading.pilot, Seeds):
            return []
        enough = self.with_enough_seeds().seeds
        counts = {pilot.seeds, self.seeds, enough, min(2 * enough, MOST_SEEDS)}
        return [self.with_seeds(count) for count in sorted(counts)]

    def curve(self) -> Curve:
        """The power at sizes around the pilot's and the plan's."""
        centre = self.n or 20 * self.pilot_size
        ends = max(min(self.pilot_size, centre / 8), self.least), max(self.pilot_size, 4 * centre)
        sizes = np.unique(np.geomspace(*ends, 40).round()).astype(np.int64)
        powers, noisy = (np.array([self.powers(n, is_noisy) for n in sizes]) for is_noisy in (False, True))
        return Curve(sizes, powers[:, 0], *range_of(noisy))


def _first(is_enough: Callable[[Floats], NDArray[np.bool_]], least: int, most: int) -> Floats:
    """Per scenario, the smallest whole number that is enough, or infinity. The bisection is on a log scale."""
    enough = np.where(is_enough(np.array([float(most)])), float(most), np.inf)
    lacking = np.where(np.isinf(enough), np.inf, least - 1.0)
    while (is_open := enough > lacking + 1).any():
        middle = np.where(is_open, np.ceil(np.sqrt(lacking * enough) - 0.5), most)
        middle = np.where(is_open, np.maximum(middle, lacking + 1), most)
        passes = is_enough(middle)
        enough, lacking = np.where(is_open & passes, middle, enough), np.where(is_open & ~passes, middle, lacking)
    return enough


def _count(value: float) -> int | None:
    return int(value) if np.isfinite(value) else None
