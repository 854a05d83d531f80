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
    """The uncorrected paired t-test over random splits. It rejects too often: use `corrected_t`.

    The parameters are those of `corrected_t`, without the sizes.

    Examples
    --------
    >>> print(round(resampled_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]).statistic, 3))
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
    """The uncorrected paired t-test over folds. It can reject too often: use `corrected_kfold_t`.

    The parameters are those of `corrected_t`, without the sizes.

    Examples
    --------
    >>> print(kfold_t([0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]).df)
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
    """Nadeau and Bengio's corrected resampled t-test, for random splits.

    Parameters
    ----------
    a, b
        The two learners' scores on the same splits, on the last axis. Leading axes are a batch. With `b` left out,
        the test is about the raw score of `a`. pandas objects pair by their index.
    n_train, n_test
        The training and test rows of one split.
    alternative
        "two-sided", "greater" (the advantage of `a` exceeds `null`) or "less".
    null
        The advantage of `a` under the null hypothesis: by default 0. One learner's score has no default, and
        without `null` it gets an interval but no p-value.
    lower_is_better
        Whether the scores are losses. A positive estimate always means that `a` is better.
    resolution
        The unit of the scores' last written digit: 0.0001 for 0.9667. Differences whose range is at most this have
        no spread, and get the sign test.

    Examples
    --------
    >>> a, b = [0.84, 0.80, 0.86, 0.82, 0.83], [0.81, 0.79, 0.81, 0.82, 0.80]
    >>> print(round(corrected_t(a, b, n_train=400, n_test=100).pvalue, 4))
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
    """The corrected t-test for k-fold cross-validation, repeated or not.

    Parameters
    ----------
    a, b
        repeats x `k` scores on the last axis, one repeat after another.
    k
        The folds in one repeat.
    alternative, null, lower_is_better, resolution
        As in `corrected_t`.
    check_repeats
        Whether to refuse repeats that are copies of each other.

    Examples
    --------
    >>> a = [0.84, 0.80, 0.86, 0.82, 0.83, 0.85, 0.81, 0.83, 0.84, 0.82]
    >>> b = [0.81, 0.79, 0.81, 0.82, 0.80, 0.83, 0.82, 0.79, 0.81, 0.80]
    >>> print(round(corrected_kfold_t(a, b, k=5).pvalue, 4))
    0.0706
    """
    paired = split_differences(a, b, lower_is_better, resolution)
    fields = t_fields(paired, fold_ratio(paired, k, check_repeats), null, k)
    return StandardErrorResult(**fields, basis=Basis("corrected_kfold_t", paired.values, k=k), alternative=alternative)
