"""Cai and others' bootstrap of the cross-validation estimate."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from calib._base.errors import InputError
from calib.significance.basis import Basis
from calib.significance.differences import differences, mean_and_squares, size_ratio
from calib.significance.result import Batch, SpreadResult, choose_tail

DISTINCT = 0.632  # the share of the rows that a bootstrap sample holds
CALIBRATIONS = 1000


@lru_cache(maxsize=256)
def adjusted_training_size(n_train: int, n_test: int) -> int:
    """The training size inside a bootstrap: more rows, as only 0.632 of them are drawn, but not too few to test on.

    Examples
    --------
    >>> adjusted_training_size(80, 20)
    82
    """
    tested = np.arange(n_test, 0, -1)
    trained = n_train + n_test - tested
    loss = (DISTINCT * trained / n_train - 1) ** 2 + (1 - DISTINCT) * (n_test / tested - 1) ** 2
    return int(trained[loss.argmin()])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibratedResult(SpreadResult):
    """Refers (estimate - null) / `standard_error` to a normal variable divided by a random one of `error_ratios`."""

    standard_error: Batch
    error_ratios: NDArray[np.float64]  # resampled standard errors over the observed one, on the last axis

    def _above(self, statistic: Batch) -> Batch:
        return special.ndtr(-np.asarray(statistic)[..., None] * self.error_ratios).mean(axis=-1)

    def _spread_statistic(self, null: ArrayLike) -> Batch:
        return (self.estimate - null) / np.where(self.standard_error > 0, self.standard_error, np.inf)

    def _spread_pvalue(self, null: ArrayLike) -> Batch:
        statistic = self._spread_statistic(null)
        far = self._above(np.abs(statistic))
        greater, less = np.where(statistic > 0, far, 1 - far), np.where(statistic > 0, 1 - far, far)
        return choose_tail(greater[()], less[()], self.alternative)

    def _critical(self, tail: float) -> Batch:
        """Where `_above` falls to `tail`, 0.5 at most. It is convex, so Newton's steps rise to there from below."""
        ratios = self.error_ratios.reshape(-1, self.error_ratios.shape[-1])
        is_unbounded = (ratios == 0).mean(axis=1) >= 2 * tail
        values, rising = np.where(is_unbounded & (tail < 0.5), np.inf, 0.0), np.flatnonzero(~is_unbounded)
        values[rising] = -special.ndtri(tail) / ratios[rising].mean(axis=1)  # too low, by Jensen's inequality
        while len(rising):
            own = ratios[rising]
            scaled = values[rising, None] * own
            slopes = (own * np.exp(-0.5 * scaled * scaled)).mean(axis=1) / np.sqrt(2 * np.pi)
            steps = (special.ndtr(-scaled).mean(axis=1) - tail) / slopes
            values[rising] += steps
            rising = rising[steps > 1e-7 * values[rising]]  # the next step would be about this one's square
        return values.reshape(np.shape(self.estimate))

    def _spread_limits(self, tail: float) -> tuple[Batch, Batch]:
        critical = self._critical(min(tail, 1 - tail))
        margin = np.copysign(critical * np.where(self.standard_error > 0, self.standard_error, 1.0), 0.5 - tail)
        return self.estimate - margin, self.estimate + margin


@lru_cache(maxsize=8)
def _resample_counts(size: int) -> NDArray[np.float64]:
    """How often each resample holds each bootstrap. These come in random order, so one fixed table serves all calls."""
    drawn = (np.random.PCG64(0).random_raw((CALIBRATIONS, size)) % np.uint64(size)).astype(np.intp)
    return np.array([np.bincount(one, minlength=size) for one in drawn], np.float64)


def _between_variances(values: NDArray[np.float64]) -> tuple[Batch, Batch]:
    """The variance between bootstraps, less what their few splits add; and the same in each resample of them."""
    size, splits = values.shape[-2:]
    means, squares = mean_and_squares(values)
    gaps = means - means.mean(axis=-1, keepdims=True)
    shares = gaps * gaps / (size - 1) - squares / (size * splits * (splits - 1))
    total, shift = (np.einsum("...b,rb->...r", one, _resample_counts(size)) for one in (shares, gaps))
    return shares.sum(axis=-1), total - shift * shift / (size * (size - 1))


def bootstrap_cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    bootstraps_a: ArrayLike,
    bootstraps_b: ArrayLike | None = None,
    n_train: float,
    n_test: float,
    adjust: bool = True,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> CalibratedResult:
    """The bootstrap of the cross-validation estimate: its variance comes from splitting bootstrap samples.

    A bootstrap sample is n rows drawn from the data with replacement. `calib.compare` does all the fitting for you.

    Parameters
    ----------
    a, b
        The two learners' scores on random splits of the data. With `b` left out, the test is about the score of `a`.
    bootstraps_a, bootstraps_b
        Shape (bootstraps, splits): scores on random splits of each bootstrap sample, all copies of a row on one side.
    n_train, n_test
        The numbers of training rows and of test rows in the splits behind `a` and `b`.
    adjust
        Whether to shrink the standard error, since a bootstrap sample trains on fewer distinct rows.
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
    - Cai, B., Luo, Y., Guo, X., Pellegrini, F., Pang, M., de Moor, C., Shen, C., Charu, V. and Tian, L. (2025).
      Bootstrapping the cross-validation estimate. The Annals of Applied Statistics, 19(4).

    Examples
    --------
    >>> import calib
    >>> inside = [[0.78, 0.80], [0.83, 0.85], [0.80, 0.82], [0.86, 0.88]]
    >>> result = calib.bootstrap_cv([0.84, 0.82], bootstraps_a=inside, n_train=80, n_test=20, adjust=False)
    >>> print(round(result.standard_error, 4))
    0.0335
    """
    if (b is None) != (bootstraps_b is None):
        raise InputError("b and bootstraps_b go together: give both for two learners, or neither for one")
    size_ratio(n_train, n_test)
    if min(n_train, n_test) < 1:
        raise InputError(f"n_train = {n_train} and n_test = {n_test}: should be numbers of rows, not shares")
    paired = differences(a, b, lower_is_better, (-1,), "the scores of 1 or more splits on the last axis")
    wanted = "shape (bootstraps, splits), 2 or more of each, after the same leading axes as a"
    keys = "bootstraps_a", "bootstraps_b"
    inside = differences(bootstraps_a, bootstraps_b, lower_is_better, (-2, -2), wanted, keys, resolution=resolution)
    if inside.values.shape[:-2] != paired.values.shape[:-1]:
        raise InputError(f"bootstraps_a has shape {inside.values.shape}; the test needs {wanted}")

    degenerate = inside.lacks_spread(inside.flat().var(axis=-1))
    variance, resampled = _between_variances(inside.values)
    # Where the splits' noise hides the variance, it is unknown and not zero: ratios of 0 reject nothing.
    is_known = (variance > inside.rounding**2) & ~degenerate
    ratios = np.sqrt(np.maximum(resampled, 0) / np.where(is_known, variance, np.inf)[..., None])
    if adjust:
        sizes = round(n_train), round(n_test)
        variance = variance * (1 - (1 - DISTINCT) * adjusted_training_size(*sizes) / sum(sizes))
    return CalibratedResult(
        **inside.fields(paired.values.mean(axis=-1), degenerate, paired.values, null),
        standard_error=np.sqrt(np.where(is_known, variance, 0.0)),
        error_ratios=ratios,
        basis=Basis("bootstrap_cv", n_train=n_train, n_test=n_test),
        alternative=alternative,
    )
