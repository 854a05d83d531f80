"""Tests on one score per example: the hold-out z, the CV Wald test and nested cross-validation."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calib._base.errors import InputError
from calib.significance.aligning import aligned_scores
from calib.significance.basis import Basis
from calib.significance.clusters import clustered_t
from calib.significance.differences import as_scores, differences, mean_and_squares, refuse_first
from calib.significance.result import Batch, StandardErrorResult
from calib.significance.right_or_wrong import as_labels


def holdout_z(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The paired z test on the examples of one test set (a hold-out set).

    It is about the two fitted models, and cannot see how they would change with other training rows.

    Parameters
    ----------
    a, b
        Each model's score on each test example. With `b` left out, the test is about the score of `a`.
    groups
        Each example's group, such as its patient. The groups then count as the independent units: the test becomes a t
        test with a cluster-robust standard error, and fewer degrees of freedom than there are groups.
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
    - Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, 52(3), 239-281.
      https://doi.org/10.1023/A:1024068626366
    - Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
      samples. Survey Methodology, 28(2), 169-181.

    Examples
    --------
    >>> import calib
    >>> print(round(calib.holdout_z([1, 1, 1, 0, 1, 1], [1, 0, 0, 0, 1, 0]).statistic, 3))
    2.236
    """
    a, b, groups = aligned_scores({"a": a, "b": b}, groups=groups)
    wanted = "the scores of 2 or more examples on the last axis"
    paired = differences(a, b, lower_is_better, (-2,), wanted, resolution=resolution)
    if groups is not None:
        return clustered_t(paired, as_labels(groups, "groups"), null, alternative)
    count = paired.values.shape[-1]
    mean, squares = mean_and_squares(paired.values)
    variance, basis = squares / (count - 1), Basis("holdout_z", paired.values)
    return paired.result(mean, variance, 1 / count, paired.values, null, basis=basis, alternative=alternative)


def wald_cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The CV Wald test: `holdout_z` on every row's score in one k-fold cross-validation.

    It is about the k fitted models, and not about the learners. It can fail for two nearly identical learners.

    Parameters
    ----------
    a, b
        Each row's score, from the model that did not train on it. With `b` left out, it is about the score of `a`.
    groups
        Each row's group, as in `holdout_z`. The degrees of freedom are halved, since each group serves twice: it is
        tested, and it trains the models that the others are tested on.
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
    - Bayle, P., Bayle, A., Janson, L. and Mackey, L. (2020). Cross-validation confidence intervals for test error.
      Advances in Neural Information Processing Systems, 33, 16339-16350.
    - Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
      samples. Survey Methodology, 28(2), 169-181.
    - Bayle, A., Janson, L. and Mackey, L. (2025). The relative instability of model comparison with cross-validation.
      arXiv:2508.04409.

    Examples
    --------
    >>> import calib
    >>> print(round(calib.wald_cv([0.2, 0.1, 0.4, 0.3], [0.3, 0.4, 0.4, 0.5], lower_is_better=True).estimate, 3))
    0.15
    """
    result = holdout_z(
        a, b, groups=groups, alternative=alternative, null=null, lower_is_better=lower_is_better, resolution=resolution
    )
    assert result.basis is not None
    return replace(result, df=None if groups is None else result.df / 2, basis=replace(result.basis, test="wald_cv"))


def nested_cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    inner_a: ArrayLike,
    inner_b: ArrayLike | None = None,
    folds: ArrayLike,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """Nested cross-validation: it measures the error of a cross-validation by another inside each training set.

    This is not the nested cross-validation that tunes a model. `calib.compare` does all the fitting for you.

    Parameters
    ----------
    a, b
        Shape (repeats, n): each row's score in the outer k-fold cross-validation. With `b` left out, the test is about
        the score of `a`.
    inner_a, inner_b
        Shape (repeats, k, n): entry [r, j, i] is the score of row i in the inner cross-validation that leaves out fold
        j. Entries of rows in fold j are ignored, and may be NaN.
    folds
        Shape (repeats, n): each row's outer fold, from 0 to k - 1.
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
        Its `estimate` is corrected for the size of the training sets; `mean_difference` is the plain outer mean.

    References
    ----------
    - Bates, S., Hastie, T. and Tibshirani, R. (2024). Cross-validation: what does it estimate and how well does it do
      it? Journal of the American Statistical Association, 119(546), 1434-1445.
      https://doi.org/10.1080/01621459.2023.2197686

    Examples
    --------
    >>> import calib
    >>> inner = [[[0, 0, 1, 1, 0, 1], [1, 0, 0, 0, 1, 1], [1, 0, 1, 1, 0, 0]]]
    >>> print(round(calib.nested_cv([[1, 1, 1, 1, 0, 1]], inner_a=inner, folds=[[0, 0, 1, 1, 2, 2]]).estimate, 3))
    0.861
    """
    if (b is None) != (inner_b is None):
        raise InputError("b and inner_b go together: give both for two learners, or neither for one")
    # The inner scores have no labels, so they make it an error to reorder the others.
    a, b, folds, _ = aligned_scores({"a": a, "b": b}, folds=folds, inner_a=inner_a)
    outer = differences(a, b, lower_is_better, (-1, -6), "shape (repeats, n), with 6 or more rows")
    shape = outer.values.shape
    first = as_scores(inner_a, "inner_a")
    second = None if inner_b is None else as_scores(inner_b, "inner_b")
    for key, scores in (("inner_a", first), ("inner_b", second)):
        if scores is not None and (scores.shape[:-2] + scores.shape[-1:] != shape or scores.shape != first.shape):
            raise InputError(
                f"{key} has shape {scores.shape} and a has {shape}; they need (repeats, k, n), (repeats, n)"
            )
    k, n = first.shape[-2:]
    fold_of = _checked_folds(folds, shape, k).reshape(-1, n)
    cells = fold_of + k * np.arange(len(fold_of))[:, None]  # each row's fold, counted on through repeats and batch
    # Flat positions of the ignored entries: setting those few is several times faster than masking every entry.
    ignored = (cells * n + np.arange(n)).ravel()
    inner = differences(
        _zeroed(first, ignored),
        None if second is None else _zeroed(second, ignored),
        lower_is_better,
        (-1, -3, n),
        "shape (repeats, k, n), with 3 or more folds",
        ("inner_a", "inner_b"),
        resolution=resolution,
    )

    sizes, outer_means, outer_variances = _fold_moments(outer.values, cells.ravel(), k)
    inner_sums = np.add.reduce(inner.values, axis=-1)
    excess = np.square(inner_sums / (n - sizes) - outer_means) - outer_variances / sizes
    inner_count = shape[-2] * (k - 1) * n
    inner_mean = _total(inner_sums) / inner_count
    deviations = np.subtract(inner.values, inner_mean[..., None, None, None], out=None if b is None else inner.values)
    deviations.reshape(-1)[ignored] = 0.0
    inner_variance = _total(np.einsum("...i,...i->...", deviations, deviations)) / (inner_count - 1)
    # n times the squared standard error, which is on the scale of one score's variance
    variance = np.clip(n * (k - 1) / k * _total(excess) / (shape[-2] * k), inner_variance, k * inner_variance)
    outer_mean = _total(outer.values) / (shape[-2] * n)
    centre = inner_mean - (1 + (k - 2) / k) * (inner_mean - outer_mean)
    one_repeat = outer.values[..., 0, :]
    spread = replace(inner, values=deviations)  # in which the ignored entries do not widen the range
    others = {"mean_difference": outer_mean, "basis": Basis("nested_cv", outer.values), "alternative": alternative}
    return spread.result(centre, variance, 1 / n, one_repeat, null, **others)


def _zeroed(scores: NDArray[Any], positions: NDArray[np.intp]) -> NDArray[Any]:
    """The scores with zeros at those flat positions. They are copied only if that changes them."""
    if scores.take(positions).any():
        scores = scores.copy()
        scores.put(positions, 0)
    return scores


def _total(values: NDArray[np.float64]) -> Batch:
    """The sum over the last two axes, in an order that does not depend on the batch."""
    return np.add.reduce(np.add.reduce(np.ascontiguousarray(values), axis=-1), axis=-1)


def _checked_folds(folds: ArrayLike, shape: tuple[int, ...], k: int) -> NDArray[np.intp]:
    given = as_scores(folds, "folds")
    if given.shape not in (shape, shape[-2:]):
        raise InputError(f"folds has shape {given.shape}; it should have that of a, {shape}")
    bad = (given < 0) | (given >= k)
    if given.dtype.kind == "f":
        bad |= given != np.floor(given)
    refuse_first(given, bad, "folds", f"should be a whole number from 0 to {k - 1}")
    return np.broadcast_to(given.astype(np.intp, copy=False), shape)


def _fold_moments(values: NDArray[np.float64], cells: NDArray[np.intp], k: int) -> tuple[Batch, Batch, Batch]:
    """The size, mean and sample variance of each fold, with shape (..., repeats, k)."""
    sizes = np.bincount(cells, minlength=values.size // values.shape[-1] * k)
    if (sizes < 2).any():
        raise InputError(f"folds: fold {sizes.argmin() % k} has {sizes.min()} rows; each of the {k} needs 2 or more")
    means = np.bincount(cells, values.ravel()) / sizes
    variances = np.bincount(cells, np.square(values.ravel() - means[cells])) / (sizes - 1)
    shape = (*values.shape[:-1], k)
    return sizes.reshape(shape), means.reshape(shape), variances.reshape(shape)
