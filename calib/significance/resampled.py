"""The t-tests on one score per split, and Nadeau and Bengio's correction for overlapping training sets."""

from typing import Any

from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib.significance.basis import Basis
from calib.significance.differences import Differences, differences, mean_and_squares, size_ratio
from calib.significance.repeats import refuse_copied_repeats
from calib.significance.result import StandardErrorResult


def split_differences(a: ArrayLike, b: ArrayLike | None, lower_is_better: bool, resolution: float) -> Differences:
    """Pair one score per split."""
    return differences(
        a, b, lower_is_better, (-2,), "the scores of 2 or more splits on the last axis", resolution=resolution
    )


def fold_ratio(paired: Differences, k: int, check_repeats: bool) -> float:
    """n_test / n_train of `k`-fold cross-validation, once the scores are seen to be whole repeats of it."""
    whole_number("k", k, 2)
    count = paired.values.shape[-1]
    if count % k:
        raise InputError(f"k = {k}: the last axis has {count} scores; it should have repeats x k, repeat after repeat")
    if check_repeats:
        refuse_copied_repeats(paired, k)
    return 1 / (k - 1)


def t_fields(paired: Differences, ratio: float, null: ArrayLike | None, k: int | None = None) -> dict[str, Any]:
    """The fields of the t-test whose variance is (1 / splits + `ratio`) times that of the differences.

    With `k`, the splits are repeats of that many.
    """
    count = paired.values.shape[-1]
    mean, squares = mean_and_squares(paired.values)
    fields = paired.error_fields(mean, squares / (count - 1), 1 / count + ratio, paired.values[..., :k], null)
    return fields | {"df": count - 1}


def resampled_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The resampled paired t test: a plain t test on random splits. It rejects too often, so use `corrected_t`.

    It treats the splits as independent, though they share rows. The more splits, the worse it gets.

    Parameters
    ----------
    a, b
        The two learners' scores on the same random splits. With `b` left out, the test is about the score of `a`.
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
    - Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification learning
      algorithms. Neural Computation, 10(7), 1895-1923. https://doi.org/10.1162/089976698300017197

    Examples
    --------
    >>> import calib
    >>> print(round(calib.resampled_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]).statistic, 3))
    2.753
    """
    paired = split_differences(a, b, lower_is_better, resolution)
    basis = Basis("resampled_t", paired.values)
    return StandardErrorResult(**t_fields(paired, 0.0, null), basis=basis, alternative=alternative)


def kfold_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> StandardErrorResult:
    """The k-fold cross-validated paired t test. It can reject too often, so use `corrected_kfold_t`.

    It treats the folds as independent, though their training sets share rows.

    Parameters
    ----------
    a, b
        The two learners' scores on the same k folds. With `b` left out, the test is about the score of `a`.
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
    - Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification learning
      algorithms. Neural Computation, 10(7), 1895-1923. https://doi.org/10.1162/089976698300017197

    Examples
    --------
    >>> import calib
    >>> print(calib.kfold_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]).df)
    4
    """
    paired = split_differences(a, b, lower_is_better, resolution)
    basis = Basis("kfold_t", paired.values, k=paired.values.shape[-1])
    return StandardErrorResult(**t_fields(paired, 0.0, null), basis=basis, alternative=alternative)


def corrected_t(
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
    """The corrected resampled t test: is one learner better, going by their scores on random splits?

    The *advantage* of `a` is the difference of the two scores, signed so that it is positive where `a` is better.
    Random splits of one data set share rows, so their advantages are correlated. This test allows for that: with k
    splits, it multiplies their variance by 1 / k + `n_test` / `n_train`, where a plain t test uses 1 / k.

    Parameters
    ----------
    a, b
        The two learners' scores on the same splits. With `b` left out, the test is about the score of `a`. pandas
        objects pair by their index. As in every test, axes before the last are a *batch*: many separate tests in one
        call.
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
    >>> a, b = [0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]
    >>> print(round(calib.corrected_t(a, b, n_train=400, n_test=100).pvalue, 4))
    0.1404
    """
    paired = split_differences(a, b, lower_is_better, resolution)
    basis = Basis("corrected_t", paired.values, n_train=n_train, n_test=n_test)
    return StandardErrorResult(
        **t_fields(paired, size_ratio(n_train, n_test), null), basis=basis, alternative=alternative
    )


def corrected_kfold_t(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    k: int,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
    check_repeats: bool = True,
) -> StandardErrorResult:
    """The corrected t test for k-fold cross-validation, repeated or not.

    It is `corrected_t` on all the folds' scores, with 1 / (`k` - 1) as the ratio of test rows to training rows.

    Parameters
    ----------
    a, b
        The two learners' scores on the same folds, one repeat after another: 50 scores each for 10 repeats of 5 folds.
        With `b` left out, the test is about the score of `a`.
    k
        The number of folds in one repeat.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.
    check_repeats
        Whether to refuse repeats that are copies of each other, as when one seed was used for all.

    Returns
    -------
    TestResult
        With the `estimate` of the advantage of `a`, the `pvalue` and a `confidence_interval`.

    References
    ----------
    - Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, 52(3), 239-281.
      https://doi.org/10.1023/A:1024068626366
    - Bouckaert, R. R. and Frank, E. (2004). Evaluating the replicability of significance tests for comparing learning
      algorithms. Advances in Knowledge Discovery and Data Mining (PAKDD 2004), Lecture Notes in Computer Science, 3056,
      3-12, Springer. https://doi.org/10.1007/978-3-540-24775-3_3

    Examples
    --------
    >>> import calib
    >>> a = [0.84, 0.80, 0.86, 0.82, 0.83, 0.85, 0.81, 0.83, 0.84, 0.82]
    >>> b = [0.81, 0.79, 0.81, 0.82, 0.80, 0.83, 0.82, 0.79, 0.81, 0.80]
    >>> print(round(calib.corrected_kfold_t(a, b, k=5).pvalue, 4))
    0.0706
    """
    paired = split_differences(a, b, lower_is_better, resolution)
    fields = t_fields(paired, fold_ratio(paired, k, check_repeats), null, k)
    return StandardErrorResult(**fields, basis=Basis("corrected_kfold_t", paired.values, k=k), alternative=alternative)
