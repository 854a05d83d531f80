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
    """What `plan` returns: how much data a comparison needs. It prints as the answer in words.

    Attributes
    ----------
    n
        The rows or test items that the study needs, or its groups if the pilot had groups. None if no number is enough.
    seeds
        The training runs of each model that `n` goes with; 1 if the pilot had one.
    low, high
        The 90% range of `n`, given the pilot's own noise. `high` is None if no number may be enough.
    unit
        What `n` counts: "rows", "items" or "groups".
    pilot_size
        The pilot's size, in that unit.
    difference, power, alpha
        What was asked for.
    variance_shares
        With several seeds: the shares of the pilot's variance that come from "items", "seeds" and "both". Else None.
    notes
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
        """The chance of finding the difference in a study of another size.

        Parameters
        ----------
        n
            Its size, in the plan's `unit`.
        seeds
            Its training runs of each model; by default the plan's.

        Returns
        -------
        float
            The power.

        Examples
        --------
        >>> import calib
        >>> pilot = calib.mcnemar([1] * 12 + [0] * 8 + [1] * 180, [0] * 12 + [1] * 8 + [1] * 180)
        >>> plan = calib.plan(pilot, difference=0.03)
        >>> plan.power_at(200) < 0.3 < 0.9 < plan.power_at(2000)
        True
        """
        return float(self.with_seeds(seeds).powers(whole_number("n", n, 2))[0])

    def to_dict(self) -> dict[str, Any]:
        """The plan as plain Python values, as ``calib plan --json`` prints it.

        Returns
        -------
        dict
            The attributes by name, the power `curve` with its range, and the `text`.

        Examples
        --------
        >>> import calib
        >>> pilot = calib.mcnemar([1] * 12 + [0] * 8 + [1] * 180, [0] * 12 + [1] * 8 + [1] * 180)
        >>> plan = calib.plan(pilot, difference=0.03)
        >>> list(plan.to_dict()["curve"])
        ['n', 'power', 'low', 'high']
        """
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
        """Draw the power against the size of the study, with its range.

        Returns
        -------
        matplotlib.figure.Figure
            Save it with `savefig`.

        Examples
        --------
        >>> import calib
        >>> pilot = calib.mcnemar([1] * 12 + [0] * 8 + [1] * 180, [0] * 12 + [1] * 8 + [1] * 180)
        >>> plan = calib.plan(pilot, difference=0.03)
        >>> plan.plot().axes[0].get_xscale()
        'log'
        """
        from calib.planning.figure import draw

        return draw(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
