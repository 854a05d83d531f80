"""Nadeau and Bengio's tests that take the variance from further splits: the conservative Z and pseudo-bootstraps."""

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib.significance.basis import Basis
from calib.significance.differences import differences, mean_and_squares, size_ratio
from calib.significance.result import StandardErrorResult


def conservative_z(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    halves_a: ArrayLike,
    halves_b: ArrayLike | None = None,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The conservative Z test, which takes its variance from two halves of the data that share no row.

    Each half has half the rows, so the variance is too large, and the test errs towards caution.

    Parameters
    ----------
    a, b
        The two learners' scores on k random splits of all the rows. With `b` left out, it is about the score of `a`.
    halves_a, halves_b
        Shape (halvings, 2, k). For each time that the rows were cut in half: the scores on k random splits of each
        half.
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

    Examples
    --------
    >>> import calib
    >>> halves = [[[0.80, 0.82], [0.78, 0.80]], [[0.79, 0.79], [0.82, 0.80]]]
    >>> print(round(calib.conservative_z([0.84, 0.82], halves_a=halves, null=0.8).statistic, 3))
    2.121
    """
    if (b is None) != (halves_b is None):
        raise InputError("b and halves_b go together: give both for two learners, or neither for one")
    paired = differences(a, b, lower_is_better, (-1,), "the scores of 1 or more splits on the last axis")
    *batch, k = paired.values.shape
    wanted = f"shape (halvings, 2, {k}), after the same leading axes as a"
    halves = differences(
        halves_a, halves_b, lower_is_better, (-1, 2, k), wanted, ("halves_a", "halves_b"), resolution=resolution
    )
    if list(halves.values.shape[:-3]) != batch:
        raise InputError(f"halves_a has shape {halves.values.shape}; the test needs {wanted}")
    means = np.add.reduce(halves.values, axis=-1) / k
    gaps = np.subtract(means[..., 0], means[..., 1], order="C")
    variance = np.add.reduce(gaps * gaps, axis=-1) / (2 * gaps.shape[-1])
    mean = np.add.reduce(paired.values, axis=-1) / k
    return halves.result(
        mean, variance, 1.0, paired.values, null, basis=Basis("conservative_z"), alternative=alternative
    )


def _pseudo_bootstrap(
    a: ArrayLike,
    b: ArrayLike | None,
    ratio: float,
    basis: Basis,
    alternative: str,
    null: ArrayLike | None,
    lower_is_better: bool,
    resolution: float,
) -> StandardErrorResult:
    paired = differences(
        a, b, lower_is_better, (-3, -1), "shape (1 + repeats, k), with 2 or more repeats", resolution=resolution
    )
    sets, k = paired.values.shape[-2:]
    means = np.add.reduce(paired.values, axis=-1) / k
    _, squares = mean_and_squares(means[..., 1:])
    mean, first_set = means[..., 0][()], paired.values[..., 0, :]
    return paired.result(
        mean, squares / (sets - 2), 1 + k * ratio, first_set, null, df=sets - 2, basis=basis, alternative=alternative
    )


def pseudo_bootstrap(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The pseudo-bootstrap. It sees only how the splits vary within one data set, so it rejects too often.

    Parameters
    ----------
    a, b
        Shape (1 + repeats, k): the two learners' scores on sets of k random splits. The first set gives the estimate,
        and the others its variance. With `b` left out, the test is about the score of `a`.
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

    Examples
    --------
    >>> import calib
    >>> print(round(calib.pseudo_bootstrap([[4, 2], [1, 1], [3, 1], [2, 4]], [[0, 0]] * 4).statistic, 3))
    3.0
    """
    return _pseudo_bootstrap(a, b, 0.0, Basis("pseudo_bootstrap"), alternative, null, lower_is_better, resolution)


def corrected_pseudo_bootstrap(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    n_train: float,
    n_test: float,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The corrected pseudo-bootstrap: `pseudo_bootstrap` with its variance times 1 + k `n_test` / `n_train`.

    Parameters
    ----------
    a, b
        Shape (1 + repeats, k), as in `pseudo_bootstrap`.
    n_train, n_test
        The numbers of training rows and of test rows in one split.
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

    Examples
    --------
    >>> import calib
    >>> a, b = [[4, 2], [1, 1], [3, 1], [2, 4]], [[0, 0]] * 4
    >>> print(round(calib.corrected_pseudo_bootstrap(a, b, n_train=100, n_test=50).statistic, 3))
    2.121
    """
    basis = Basis("corrected_pseudo_bootstrap", n_train=n_train, n_test=n_test)
    return _pseudo_bootstrap(a, b, size_ratio(n_train, n_test), basis, alternative, null, lower_is_better, resolution)
