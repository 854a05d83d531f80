"""A t-test whose variance is a sum of parts, some of them estimated from very few values.

Satterthwaite's degrees of freedom follow the parts' estimated shares. So two values that agree by chance shrink both
the variance and the critical value, and a test at 0.05 rejects up to 0.13 of the time. Banerjee's rule gives each part
its own critical value, and for independent normal parts it holds every level, whatever their true shares.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from calib.significance.inversion import farthest_accepted
from calib.significance.result import Batch, critical_value, lower_tail

_LEAST_TAIL = 1e-15
_USUAL_TAIL = 0.025


class VarianceParts(NamedTuple):
    """The parts are on the first axis."""

    shares: Batch  # of the variance
    dfs: Batch

    def critical_value(self, tail: Batch) -> Batch:
        """The root of the parts' squared critical values, averaged by their shares."""
        squares = sum(share * np.square(critical_value(tail, df)) for share, df in zip(*self, strict=True))
        return np.copysign(np.sqrt(squares), 0.5 - tail)

    def tail_beyond(self, size: Batch) -> Batch:
        """The tail whose critical value is `size`, which is 0 or more."""
        if len(self.shares) == 1:
            return lower_tail(-size, self.dfs[0])

        def is_reached(deviate: Batch) -> Batch:
            return self.critical_value(np.maximum(special.ndtr(-deviate), _LEAST_TAIL)) < size

        return special.ndtr(-farthest_accepted(is_reached, np.ones(np.shape(size))))

    @property
    def df(self) -> Batch:
        """Those of the Student's t that has the same 95% interval."""
        if len(self.shares) == 1:
            return self.dfs[0]
        return special.stdtridf(1 - _USUAL_TAIL, self.critical_value(_USUAL_TAIL))
