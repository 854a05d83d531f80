"""What `calib.plan` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from calib._base.numbers import whole_number
from calib.planning import wording
from calib.planning.pilot import RANGE_LEVEL
from calib.planning.sizing import Sizing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Plan(Sizing):
    """How much data a comparison needs. Printing it gives the answer in words.

    Attributes
    ----------
    n : int or None
        The rows or items of the study, or its groups if the pilot had groups. None if no number is enough.
    seeds : int
        The training seeds of each model that `n` goes with; 1 if the pilot had no seeds.
    low, high : int or None
        The 90% range of `n`, given the pilot's own noise. `high` is None if no number may be enough.
    unit : str
        What `n` counts: "rows", "items" or "groups".
    pilot_size : int
        The pilot's, in that unit.
    difference, power, alpha : float
        What was asked for.
    variance_shares : dict or None
        With seeds: the shares of the pilot's variance that come from "items", "seeds" and "both".
    notes : list of str
        What else you must know, such as that `n` is far beyond the pilot.

    Examples
    --------
    >>> import calib
    >>> pilot = calib.mcnemar([1] * 12 + [0] * 8 + [1] * 180, [0] * 12 + [1] * 8 + [1] * 180)
    >>> plan = calib.plan(pilot, difference=0.03)
    >>> plan.low < plan.n < plan.high, plan.unit, round(plan.power_at(plan.n), 2)
    (True, 'items', 0.8)
    """

    def power_at(self, n: int, seeds: int | None = None) -> float:
        """The power with `n` units, and with the plan's seeds or these."""
        return float(self.with_seeds(seeds).powers(whole_number("n", n, 2))[0])

    def to_dict(self) -> dict[str, Any]:
        """The attributes, the power curve with its range, and the text."""
        names = "n seeds low high unit pilot_size test difference power alpha variance_shares notes"
        curve = self.curve()
        return {name: getattr(self, name) for name in names.split()} | {
            "range_level": RANGE_LEVEL,
            "by_seeds": [{"seeds": other.seeds, "n": other.n} for other in self.other_seeds],
            "curve": {name: values.tolist() for name, values in curve._asdict().items()},
            "text": str(self),
        }

    @property
    def notes(self) -> list[str]:
        return wording.notes(self)

    def plot(self) -> "Figure":
        """A Matplotlib figure of the power against `n`, with its range."""
        from calib.planning.figure import draw

        return draw(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
