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
    """The paired bootstrap: compare two models on one test set, by any metric.

    It draws the test examples with replacement, many times, and scores both models on each draw (a *resample*). It is
    about the two fitted models, and cannot see how they would change with other training rows.

    Parameters
    ----------
    a, b
        Each model's score on each example or, with `y_true`, its prediction. "auc", "log_loss" and "brier" take the
        positive class's probability, or a further axis with a column for each class in sorted order. With `b` left out,
        the result is about the score of `a`.
    y_true
        The true classes or values, as numbers or text.
    metric
        With `y_true`: the name of a built-in metric, or a function ``(y_true, predictions) -> float``.
    pos_label
        The positive class. It is needed unless the labels are 0 and 1, or -1 and 1.
    groups
        Each example's group, such as its patient. Whole groups are then drawn.
    seeds
        Whether the axis before the examples holds models trained from different random seeds. The estimate is then
        their mean, and both seeds and examples are resampled. Equally many seeds pair up; otherwise each model's are
        resampled on their own. A model with one seed counts as fixed: the result is about that run.
    n_resamples
        How many resamples to draw. No one-sided p-value can be below 1 / (`n_resamples` + 1).
    interval
        "percentile", or "bca" (bias-corrected and accelerated) to allow for bias and skew. The p-value agrees with it.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores, or the values of your function, are losses. A built-in metric knows its direction.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. It has no effect on predictions.
    rng
        A seed, or anything else that `numpy.random.default_rng` takes. For a batch (axes before the examples), it may
        be a `uint64` array with one seed for each member.
    workers
        Threads; the result is the same for any number. By default all cores, or one for a function of your own.

    Returns
    -------
    TestResult
        With the `estimate` of the advantage of `a`, the `pvalue` and a `confidence_interval`. Its `replicates` are the
        resamples' advantages, sorted.

    References
    ----------
    - Efron, B. and Tibshirani, R. J. (1993). An Introduction to the Bootstrap. Chapman and Hall.
    - Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
      samples. Survey Methodology, 28(2), 169-181.

    Examples
    --------
    >>> import calib
    >>> result = calib.paired_bootstrap([1] * 80 + [0] * 20, [1] * 65 + [0] * 30 + [1] * 5, rng=0)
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
    """The paired permutation test (approximate randomization): compare two models on one test set.

    If the models are interchangeable, swapping their answers changes nothing. So it swaps them on a random half of the
    examples, many times, and counts how often the difference is as large as the real one.

    Parameters
    ----------
    a, b
        Each model's score on each example or, with `y_true`, its prediction.
    y_true, metric, pos_label
        The true values, the metric and the positive class, as in `paired_bootstrap`.
    groups
        Each example's group, such as its patient. Whole groups are then swapped.
    n_resamples
        How many random swaps to draw.
    alternative
        "two-sided", "greater" (`a` is better) or "less".
    null
        It can only be 0.
    lower_is_better
        Whether the scores, or the values of your function, are losses. A built-in metric knows its direction.
    rng, workers
        The random seed and the number of threads, as in `paired_bootstrap`.

    Returns
    -------
    TestResult
        Its `confidence_interval` is the percentile bootstrap's, moved if need be to agree with the p-value about zero.

    References
    ----------
    - Noreen, E. W. (1989). Computer-Intensive Methods for Testing Hypotheses: An Introduction. Wiley.

    Examples
    --------
    >>> import calib
    >>> y = ["cat", "dog", "owl"] * 10
    >>> result = calib.permutation(y, ["cat"] * 30, y_true=y, metric="macro_f1", n_resamples=999, rng=0)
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
