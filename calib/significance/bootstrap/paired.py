"""The two tests that resample the examples of one test set."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError, unknown
from calib._base.types import Label, Rng
from calib.significance.basis import Basis
from calib.significance.bootstrap.comparison import comparison
from calib.significance.bootstrap.function_scorer import MetricFunction
from calib.significance.bootstrap.replicates import Draws, Resampler
from calib.significance.bootstrap.results import INTERVALS, BootstrapResult, PermutationResult
from calib.significance.result import checked_hypothesis, default_null, refuse_nonzero
from calib.significance.variance_parts import VarianceParts


def _fields(draws: Draws) -> dict[str, Any]:
    return {
        "estimate": draws.estimate,
        "mean_difference": draws.estimate,
        "degenerate": draws.degenerate,
        "advantages": draws.advantages,
        "rounding": draws.rounding,
    }


def _bootstrap(resampler: Resampler, interval: str, **hypothesis: Any) -> BootstrapResult:
    draws = resampler.draw(accelerate=interval == "bca")
    units = resampler.comparison.units(draws.estimate, draws.sample_size) if draws.degenerate.any() else None
    variance = draws.variances.sum(axis=0)
    shares = np.divide(draws.variances, variance, out=np.full_like(draws.dfs, 1 / len(draws.dfs)), where=variance > 0)
    parts = VarianceParts(shares, draws.dfs)
    basis = Basis("paired_bootstrap", scorer=resampler.comparison.scorer)
    return BootstrapResult(
        **_fields(draws),
        t_error=np.sqrt(variance),
        parts=parts,
        df=parts.df if np.isfinite(draws.dfs).any() else None,
        basis=basis,
        units=units,
        interval=interval,
        acceleration=draws.acceleration,
        **hypothesis,
    )


def paired_bootstrap(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    y_true: ArrayLike | None = None,
    metric: str | MetricFunction | None = None,
    pos_label: Label | None = None,
    groups: ArrayLike | None = None,
    seeds: bool = False,
    n_resamples: int = 10_000,
    interval: str = "percentile",
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    rng: Rng = None,
    workers: int | None = None,
) -> BootstrapResult:
    """The paired bootstrap over the examples of one test set.

    Parameters
    ----------
    a, b
        One score per example on the last axis, or with `y_true` one prediction. Leading axes are a batch. `auc`,
        `log_loss` and `brier` take the positive class's score, or a further axis with a column per class in sorted
        order. Without `b`, the result is about the raw score of `a`.
    y_true
        The true responses or classes, numbers or text, with the axes of the batch and the examples.
    metric
        With `y_true`: the name of a built-in metric, or a function `(y_true, predictions) -> float`.
    pos_label
        The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
    groups
        Each example's group. Whole groups are then resampled, and the degrees of freedom are theirs.
    seeds
        Whether the axis before the examples holds models trained from different seeds. The estimate is then their
        mean, and both seeds and examples are resampled. Equally many seeds pair up; if `a` and `b` have different
        numbers, each one's are resampled on their own. A model with one seed counts as fixed: the result is about
        that run.
    n_resamples
        No tail can be smaller than 1 / (`n_resamples` + 1).
    interval
        "percentile", or "bca" to correct for bias and skew. The p-value follows the interval.
    alternative, null, resolution
        As in `corrected_t`. `resolution` is about scores per example, and has no effect on predictions.
    lower_is_better
        Whether the scores, or the values of your function, are losses. A built-in metric knows its direction.
    rng
        Anything that `numpy.random.default_rng` takes, or a `uint64` array with one seed per member of the batch.
    workers
        Threads; the result is the same for any number. By default all cores, or one for a function of your own.

    Examples
    --------
    >>> result = paired_bootstrap([1] * 80 + [0] * 20, [1] * 65 + [0] * 30 + [1] * 5, rng=0)
    >>> print(result.estimate, result.pvalue < 0.05, result.confidence_interval(0.95).low > 0)
    0.1 True True
    """
    if interval not in INTERVALS:
        raise unknown("interval", interval, INTERVALS)
    checked_hypothesis(alternative, null)  # before the resampling, which can be long
    compared = comparison(a, b, y_true, metric, pos_label, groups, seeds, lower_is_better, resolution)
    null = default_null(null, b)
    return _bootstrap(Resampler(compared, n_resamples, rng, workers), interval, alternative=alternative, null=null)


def permutation(
    a: ArrayLike,
    b: ArrayLike,
    *,
    y_true: ArrayLike | None = None,
    metric: str | MetricFunction | None = None,
    pos_label: Label | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 10_000,
    alternative: str = "two-sided",
    null: ArrayLike = 0.0,
    lower_is_better: bool = False,
    rng: Rng = None,
    workers: int | None = None,
) -> PermutationResult:
    """The paired permutation test: each example, or each whole group, swaps `a` and `b` with probability one half.

    The parameters are those of `paired_bootstrap`. The null is that the two learners are exchangeable, so `null`
    can only be 0.

    Examples
    --------
    >>> y = ["cat", "dog", "owl"] * 10
    >>> result = permutation(y, ["cat"] * 30, y_true=y, metric="macro_f1", n_resamples=999, rng=0)
    >>> print(round(result.estimate, 3), result.pvalue)
    0.833 0.002
    """
    if b is None:
        raise InputError("b is missing; a permutation test needs two learners, and paired_bootstrap takes one")
    checked_hypothesis(alternative, null)  # before the resampling, which can be long
    refuse_nonzero(null, "paired_bootstrap")
    compared = comparison(a, b, y_true, metric, pos_label, groups, False, lower_is_better)
    resampler = Resampler(compared, n_resamples, rng, workers)
    bootstrap = partial(_bootstrap, resampler, "percentile")
    basis = Basis("permutation", scorer=compared.scorer)
    return PermutationResult(
        **_fields(resampler.draw(permute=True)), basis=basis, alternative=alternative, bootstrap=bootstrap
    )
