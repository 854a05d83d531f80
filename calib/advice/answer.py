"""The advice, as an object."""

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from calib.advice import wording
from calib.advice.candidate import Candidate, best_of_each_family

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RUNNERS_UP = 3
_WORTH_A_RISK = 0.08  # in power


@dataclass(frozen=True, kw_only=True)
class Advice:
    """What `calib.advise` found. Printing it gives the short answer.

    Attributes
    ----------
    basis : str
        "table" if the figures were simulated on your table, and "atlas" if they come from the atlas alone.
    candidates : list of Candidate
        The designs that were weighed, the recommended one first.
    n, budget, alpha
        The rows, the fits of each learner and the level that it is for.
    a, b, metric : str or None
        The learners and the metric that were simulated.
    difference : float or None
        The advantage behind each `real_power`.
    enough : Candidate
        The recommended kind of design with the fewest fits that, in the atlas, more splits hardly improve on.
    most : Candidate
        The same kind with the most fits in the atlas.
    call : str
        The `calib.compare` call that runs the recommended design.
    notes : list of str
        What else you must know, such as what the time limit cut short.

    Examples
    --------
    >>> import calib
    >>> advice = calib.advise(n=800, budget=50)
    >>> advice.basis, advice.recommended.fits <= 50
    ('atlas', True)
    """

    basis: Literal["atlas", "table"]
    candidates: list[Candidate]
    n: int
    budget: int
    alpha: float
    a: str | None = None
    b: str | None = None
    metric: str | None = None
    difference: float | None = None
    enough: Candidate
    most: Candidate
    call: str
    notes: list[str]

    @property
    def recommended(self) -> Candidate:
        return self.candidates[0]

    @property
    def runners_up(self) -> list[Candidate]:
        """The best design of each of the next few kinds. From the atlas, the later ones trade safety for power."""
        if self.basis == "table":
            return best_of_each_family(self.candidates)[1 : 1 + _RUNNERS_UP]
        shown = best_of_each_family(self.candidates)[:2]
        for one in self.candidates:
            is_new = all(one.family != other.family for other in shown)
            if is_new and one.atlas_power >= _WORTH_A_RISK + max(other.atlas_power for other in shown):
                shown.append(one)
        return shown[1 : 1 + _RUNNERS_UP]

    def to_dict(self) -> dict[str, Any]:
        return {"recommended": asdict(self.recommended), **asdict(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def plot(self) -> "Figure":
        """Type I error, and what can be detected, against the number of fits."""
        from calib.advice.figure import draw

        return draw(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
