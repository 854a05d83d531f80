"""The advice, as an object."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from calib.advice import wording
from calib.advice.findings import Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Advice(Findings):
    """What `calib.advise` found. Printing it gives the answer in five lines, the call and the notes.

    Attributes
    ----------
    basis : str
        "table" if the figures were simulated on your table; "pilot" if the learners were too slow for that, and were
        compared on it once; "atlas" if all come from the atlas.
    recommended : Candidate
    candidates : list of Candidate
        The designs that were weighed, the recommended one first.
    n, n_groups, budget, alpha
        The rows, their groups if there are any, the fits of each learner and the level that it is for.
    a, b, metric : str or None
        The learners that were fitted, and the metric.
    difference : float or None
        The advantage behind each `real_power`.
    seconds : float or None
        What the recommended design takes on your table, on one core.
    usual_type1 : float
        Its median Type I error over the atlas's problems.
    metric_fail_share, metric_fail_share_se : float or None
        The share of the atlas's problems with your metric on which it fails, if there are 15 or more.
    enough : Candidate
        The recommended kind of design with the fewest fits that, in the atlas, more splits hardly improve on.
    most : Candidate
        The same kind with the most fits in the atlas.
    beyond_budget : Candidate or None
        The atlas's best design, if it takes more fits than the budget.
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

    def to_dict(self) -> dict[str, Any]:
        return {"recommended": asdict(self.recommended), **asdict(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def plot(self) -> "Figure":
        """Safety, and what can be found, against the number of fits."""
        from calib.advice.figure import draw

        return draw(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
