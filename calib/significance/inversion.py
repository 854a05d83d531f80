"""The interval of a test that gives only p-values."""

from collections.abc import Callable

import numpy as np

from calib.significance.result import Batch, Interval


def farthest_accepted(accepts: Callable[[Batch], Batch], scale: Batch, steps: int = 40) -> Batch:
    """The distance at which `accepts(distance)` turns false, over a batch; infinite where it never does.

    Bisects u in [0, 1) with distance = scale u / (1 - u), so that the first steps find the bracket. Every element
    takes the same number of steps, which makes its answer independent of the rest of the batch.
    """
    inside = np.zeros(np.shape(scale))
    for step in range(1, steps + 1):
        middle = inside + 0.5**step
        inside = np.where(accepts(scale * middle / (1 - middle)), middle, inside)
    return np.where(inside == 1 - 0.5**steps, np.inf, scale * inside / (1 - inside))


def invert_pvalue(
    pvalue_at: Callable[[Batch], Batch], centre: Batch, scale: Batch, alpha: float, steps: int = 40
) -> Interval:
    """The nulls around `centre` whose p-value exceeds `alpha`, in 2 x `steps` calls of `pvalue_at`.

    `scale` is a positive guess at the half-width. An end is infinite if the test rejects nothing on that side, and
    is `centre` if it rejects everything.

    Examples
    --------
    >>> from scipy.special import ndtr
    >>> print(np.round(invert_pvalue(lambda null: 2 * ndtr(-abs(1 - null)), 1.0, 0.1, 0.05), 3))
    [-0.96  2.96]
    """
    scale = np.broadcast_to(scale, np.shape(centre))
    below = farthest_accepted(lambda distance: pvalue_at(centre - distance) > alpha, scale, steps)
    above = farthest_accepted(lambda distance: pvalue_at(centre + distance) > alpha, scale, steps)
    return Interval(centre - below, centre + above)
