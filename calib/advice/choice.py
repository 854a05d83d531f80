"""The atlas's choice, put to the test on a table."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

from scipy import special

from calib._base.metrics import Metric
from calib._base.rates import DETECTED
from calib.advice.atlas import Atlas
from calib.advice.candidate import Candidate
from calib.advice.options import Options
from calib.advice.pilot import piloted
from calib.advice.simulation import Simulation
from calib.advice.table import TableProblem
from calib.advice.tally import measured

PILOT_FITS = 6


class Weighed(NamedTuple):
    basis: Literal["atlas", "pilot", "table"]
    candidates: list[Candidate]
    seconds: float | None  # that the first of them takes
    notes: list[str]


def weigh(table: TableProblem, affordable: list[Candidate], atlas: Atlas, request: Options, deadline: float) -> Weighed:
    """`affordable` is in the atlas's order."""
    first, problem = table.first_runnable(affordable), table.problem
    sound = [one for one in affordable if one.merit > 0]
    designs = [first, *table.on_same_splits(first, sound)]
    smallest = table.first_runnable([*(one for one in sound if one.fits <= PILOT_FITS), first])
    simulation, limit = Simulation(problem, designs, smallest, request), f"the time limit of {request.time_limit:g} s"
    simulation.run(deadline)
    if (pilot := simulation.pilot) is None:
        late = (
            f"Not even a run of {smallest.fits} fits ended within {limit}, so these figures are not for your table; "
            "give a longer one. After an installation, the first runs also spend time on compiling."
        )
        return Weighed("atlas", designs, None, [late])

    notes = [*problem.source.notes(), *simulation.notes]
    if sum("raw rows" in note for note in simulation.notes) == len(problem.learners):
        notes = [note for note in problem.source.notes() if "without the label" not in note]  # no one got the coding
    if tallies := simulation.tallies():
        pairs = zip(designs, tallies, strict=True)
        found = (measured(one, tally, request.alpha, request.difference) for one, tally in pairs)
        ordered = in_table_order(
            [attainable(one, problem.metric, problem.n, request.alpha, request.difference) for one in found]
        )
        if ordered[0].label != first.label:
            notes.insert(0, f"On your table this test beats the usual choice, which is {first.label}.")
        if (share := ordered[0].degenerate or 0) > 0.5:
            notes.insert(0, f"In {share:.0%} of the simulated data sets the learners' difference did not vary.")
        return Weighed("table", ordered, pilot.seconds_per_fit * ordered[0].fits, notes)

    seconds, why = pilot.seconds_per_fit * first.fits, f"These learners are too slow to simulate within {limit}"
    if simulation.failure:
        why = f"The table could not be simulated ({simulation.failure})"
    if rough := piloted(first, pilot, atlas, request):
        said = f"{why}, so one real comparison of {pilot.design.fits} fits stands in."
        rough = attainable(rough, problem.metric, problem.n, request.alpha, request.difference)
        return Weighed("pilot", [rough], seconds, [said, *notes])
    said = f"{why}, and in one real comparison their difference did not vary, so these figures are not for your table."
    return Weighed("atlas", designs, seconds, [said, *notes])


def attainable(design: Candidate, metric: Metric, n: int, alpha: float, difference: float | None) -> Candidate:
    """Learners that nearly always agree have little noise, yet no valid test decides on a handful of disagreements.

    At best all of those go one way, and their number is Poisson.
    """
    if not metric.right_or_wrong or design.detectable_shift is None:
        return design
    needed = math.ceil(math.log2(2 / alpha))  # by the sign test
    least = float(special.gammaincinv(needed, DETECTED)) / n
    most = float(special.gammainc(needed, n * (difference or 0)))
    return replace(
        design,
        detectable_shift=max(design.detectable_shift, least),
        real_power=design.real_power and min(design.real_power, most),
    )


def in_table_order(simulated: list[Candidate]) -> list[Candidate]:
    """The atlas's choice comes first, and stays there unless a rival beats it.

    A table can show that a design fails, but not that it is safe. So a design that fails more often in the atlas is a
    rival only once the choice has failed here.
    """
    first = simulated[0]
    rivals = [
        one for one in simulated[1:] if first.verdict == "fails" or one.atlas_fail_share <= first.atlas_fail_share
    ]
    better = sorted((one for one in rivals if _beats(one, first)), key=lambda one: one.detectable_shift or 0)
    return list(dict.fromkeys([*better[:1], first, *rivals]))


def _beats(rival: Candidate, first: Candidate) -> bool:
    if rival.verdict != "holds" or rival.detectable_shift is None:
        return False
    if first.detectable_shift is None or (first.verdict == "fails" and first.calibrated_alpha is None):
        return True
    error = math.hypot(rival.detectable_shift_se or 0, first.detectable_shift_se or 0)
    # Against a design that fails, and so needs a stricter threshold, it is enough to be as sensitive.
    return rival.detectable_shift + 2 * error * (first.verdict != "fails") < first.detectable_shift
