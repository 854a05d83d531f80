"""SHARP: a score test on cross-validation within disjoint halves, with the correlation between repeats estimated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from calib.significance.basis import Basis
from calib.significance.differences import differences, mean_and_squares
from calib.significance.inversion import farthest_accepted
from calib.significance.result import Batch, SpreadResult, critical_value, tail_area
from calib_kernels.arrays import Floats

LEAST_H = 1 - 2 * 0.499
NEWTON_STEPS = 16


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SharpResult(SpreadResult):
    """The SHARP test. Its standard error depends on the null, so its interval comes from inverting it."""

    repeats: int
    spread: Batch  # the root of the sum of squares of all the half means; 1 where degenerate
    between: Batch  # the share of that sum which lies between repeats

    def _spread_statistic(self, null: ArrayLike) -> Batch:
        distance = self.estimate - null
        return np.copysign(_size_of_z(distance / self.spread, self.between, self.repeats), distance)

    def _spread_pvalue(self, null: ArrayLike) -> Batch:
        return tail_area(self._spread_statistic(null), None, self.alternative)

    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]:
        critical = critical_value(tail, None)
        reach = _reach(np.ravel(self.between), self.repeats, abs(critical)).reshape(np.shape(self.between))
        margin = np.copysign(reach * self.spread, critical)
        return self.estimate - margin, self.estimate + margin


def _size_of_z(distance: Batch, between: Batch, repeats: int) -> Batch:
    """|z| at the most likely correlation r, for a `distance` from the null in units of the spread.

    With h = 1 - 2r, the slope of the objective has the sign of a cubic in h that rises on the whole. A minimum is
    therefore its first root, where it is concave, or its last, where it is convex. Newton's method walks to those
    from the two ends of the range without overshooting, and the better of the two wins.
    """
    others = repeats - 1
    shift = 2 * repeats * distance * distance
    within = 1 - between
    n0, n1, n2 = repeats * between, shift - others * between + repeats * within, -others * within
    c0, c1, c2, c3 = -(repeats + 1) * n0, others * (n1 + 3 * n0), others * n1 + (3 * repeats - 1) * n2, -others * n2
    d1, d2 = 2 * c2, 3 * c3
    h = np.multiply.outer([LEAST_H, 1.0], np.ones_like(shift))
    for _ in range(NEWTON_STEPS):
        slope = (d2 * h + d1) * h + c1
        h -= (((c3 * h + c2) * h + c1) * h + c0) / np.where(slope > 0, slope, np.inf)
        np.clip(h, LEAST_H, 1.0, out=h)
    g = repeats - others * h
    q = shift / g + between / h + within
    objective = 2 * repeats * np.log(q) + np.log(g) + others * np.log(h)
    squared = 2 * repeats * shift / (q * g)
    return np.sqrt(np.where(objective[0] < objective[1], squared[0], squared[1]))


def _reach(between: Floats, repeats: int, critical: float) -> Floats:
    """The distance at which |z| passes `critical`, in units of the spread.

    Given z, the distance follows from h, and h is an end of its range or a root of a quadratic. Where none of those
    four gives that z back, z jumps past it or never gets there, and bisection decides. It does below 1
    too, where z can pass a value more than once.
    """
    others, within, squared = repeats - 1, 1 - between, critical * critical
    room = 2 * repeats - squared
    c0, c1, c2 = between * repeats * (others - room), others * repeats, others * within * (squared - repeats)
    with np.errstate(divide="ignore", invalid="ignore"):
        half = -(c1 + np.sqrt(c1 * c1 - 4 * c2 * c0)) / 2
        h = np.clip(np.stack(np.broadcast_arrays(c0 / half, half / c2, LEAST_H, 1.0)), LEAST_H, 1.0)
        distances = np.sqrt((repeats - others * h) * (between / h + within) * squared / (room * 2 * repeats))
        fits = np.abs(_size_of_z(distances, between, repeats) - critical) <= 1e-10 * critical
    reach = np.where(fits, distances, np.inf).min(axis=0)
    if (unsolved := np.isinf(reach) | (critical < 1)).any():
        shares = between[unsolved]
        reach[unsolved] = farthest_accepted(
            lambda distance: _size_of_z(distance, shares, repeats) < critical, np.ones(len(shares))
        )
    return reach


def sharp(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> SharpResult:
    """The SHARP test, on cross-validation inside two halves of the data that share no row.

    The halves are drawn many times. The two of a repeat are independent, which lets the test measure the correlation
    between repeats, where `corrected_t` must assume one.

    Parameters
    ----------
    a, b
        Shape (repeats, 2): each learner's mean k-fold score in each half, for 3 or more repeats. With `b` left out, the
        test is about the score of `a`.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.

    Returns
    -------
    TestResult
        With the `estimate` of the advantage of `a`, the `pvalue` and a `confidence_interval`.

    References
    ----------
    - Zeng, T., Li, H., Zhang, S., Tan, Y. Q., Tian, F., Orban, C. and others (2026). Spurious model comparisons are
      widespread in biomedical artificial intelligence. bioRxiv. https://doi.org/10.64898/2026.05.17.724301

    Examples
    --------
    >>> import calib
    >>> import numpy as np
    >>> first = [0.031, 0.004, 0.022, 0.035, 0.010, 0.018, 0.026, 0.001]
    >>> second = [0.012, 0.027, 0.019, -0.003, 0.024, 0.029, 0.008, 0.033]
    >>> print(round(calib.sharp(np.column_stack([first, second]), null=0).pvalue, 4))
    0.1245
    """
    paired = differences(
        a, b, lower_is_better, (-3, 2), "shape (repeats, 2), with 3 or more repeats", resolution=resolution
    )
    repeats = paired.values.shape[-2]
    mean, squares = mean_and_squares(paired.flat())
    _, between = mean_and_squares(np.add(paired.values[..., 0], paired.values[..., 1], order="C"))
    fields = paired.fields(mean, paired.lacks_spread(squares / (2 * repeats - 1)), paired.values[..., 0, :], null)
    squares = np.where(fields["degenerate"], 1.0, squares)
    share = np.minimum(between / (2 * squares), 1.0)
    return SharpResult(
        **fields, repeats=repeats, spread=np.sqrt(squares), between=share, basis=Basis("sharp"), alternative=alternative
    )
