"""For learners too slow to simulate: what one small comparison on the table says about a larger one."""

import math
from dataclasses import replace
from statistics import NormalDist

from calib._base.rates import DETECTED
from calib.advice.atlas import Atlas
from calib.advice.candidate import Candidate
from calib.advice.options import Options
from calib.advice.simulation import Pilot

_NORMAL = NormalDist()


def piloted(design: Candidate, pilot: Pilot, atlas: Atlas, request: Options) -> Candidate | None:
    """The design with the table's rough figures; None if the pilot's interval has no width to go by."""
    lead, width = float(pilot.tally.estimate[0]), float(pilot.tally.high[0, 0] - pilot.tally.low[0, 0])
    if pilot.tally.degenerate[0] or not 0 < width < math.inf or not (found := atlas.per_width(design, pilot.design)):
        return None
    # The width is itself an estimate, with about as many degrees of freedom as the pilot has splits.
    shift, error = found.shift * width, math.hypot(found.spread, 1 / math.sqrt(2 * pilot.design.fits))
    critical = _NORMAL.inv_cdf(1 - request.alpha / 2)

    def power(difference: float) -> tuple[float, float]:
        distance = (critical + _NORMAL.inv_cdf(DETECTED)) * abs(difference) / shift
        low, middle, high = (_NORMAL.cdf(distance * math.exp(step * error) - critical) for step in (-1, 0, 1))
        return middle, (high - low) / 2

    own, real = power(lead), power(request.difference) if request.difference else (None, None)
    return replace(
        design,
        truth=lead,
        truth_se=found.sd * width,
        detectable_shift=shift,
        detectable_shift_se=shift * error,
        power=own[0],
        power_se=own[1],
        real_power=real[0],
        real_power_se=real[1],
    )
