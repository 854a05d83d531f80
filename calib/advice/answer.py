"""The advice, as an object."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from calib.advice import wording
from calib.advice.findings import Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Advice(Findings):
    """What `advise` returns. It prints as an answer in five lines, the call to run and any notes.

    A *design* is a test with its splits, and the *atlas* is our stored measurements of designs on benchmark problems.

    Attributes
    ----------
    basis
        "table" if the figures were simulated on your table; "pilot" if the learners were too slow for that, and were
        compared on it once; "atlas" if all come from the atlas.
    recommended
        The design to use, as a `Candidate`.
    candidates
        All the designs that were considered, the recommended one first.
    runners_up
        The best design of each of the next few kinds.
    n, n_groups, budget, alpha
        What the advice is for: the rows, any groups, the fits of each learner and the significance level.
    a, b, metric
        The names of the learners that were fitted, and of the metric; or None.
    difference
        The advantage that each candidate's `real_power` is for, or None.
    seconds
        How long the recommended design takes on your table, on one core; or None.
    usual_type1
        Its median Type I error over the atlas's problems.
    metric_fail_share, metric_fail_share_se
        The share of the atlas's problems with your metric on which its Type I error is too high, with the standard
        error. None if there are fewer than 15 such problems.
    enough
        The cheapest design of the recommended kind that, in the atlas, more splits hardly improve on.
    most
        The design of that kind with the most fits in the atlas.
    beyond_budget
        The atlas's best design, if it takes more fits than the budget; else None.
    call
        The text of the `compare` call that runs the recommended design.
    notes
        What else you must know, such as what the time limit cut short.

    Examples
    --------
    >>> import calib
    >>> advice = calib.advise(n=800, budget=50)
    >>> advice.basis, advice.recommended.fits <= 50
    ('atlas', True)
    """

    def to_dict(self) -> dict[str, Any]:
        """The advice as plain Python values.

        Returns
        -------
        dict
            The attributes by name, with a dict for each `Candidate`.

        Examples
        --------
        >>> import calib
        >>> calib.advise(n=800).to_dict()["basis"]
        'atlas'
        """
        return {"recommended": asdict(self.recommended), **asdict(self)}

    def to_json(self) -> str:
        """The advice as JSON, as ``calib advise --json`` prints it.

        Returns
        -------
        str
            `to_dict` on one line.

        Examples
        --------
        >>> import calib
        >>> calib.advise(n=800).to_json()[:15]
        '{"recommended":'
        """
        return json.dumps(self.to_dict(), allow_nan=False)

    def plot(self) -> "Figure":
        """Draw how safe and how powerful the best few designs are, against their number of fits.

        Returns
        -------
        matplotlib.figure.Figure
            Save it with `savefig`.

        Examples
        --------
        >>> import calib
        >>> len(calib.advise(n=800).plot().axes)
        2
        """
        from calib.advice.figure import draw

        return draw(self)

    def __repr__(self) -> str:
        return wording.as_text(self)
