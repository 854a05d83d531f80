"""Tests on the right and wrong answers of two classifiers on one test set. They test a difference of zero alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from calib._base.cached import cached_property
from calib._base.errors import InputError, unknown
from calib.significance.aligning import aligned_scores
from calib.significance.basis import Basis
from calib.significance.clusters import clustered_t
from calib.significance.differences import as_scores, check_same_shape, count_flags, differences, refuse_first
from calib.significance.result import Batch, StandardErrorResult, TestResult, critical_value, refuse_nonzero, tail_area

MCNEMAR_METHODS = ("exact", "midp", "continuity", "plain")
_ROWS_PER_CLASS = 5  # with fewer, a class may be absent from the true values by chance
_GLANCE = 200  # rows that mostly show that the classes agree, which spares sorting them all


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CountResult(TestResult):
    """A test of equal accuracy, from counts of examples.

    The interval is Wald's after adding one example to each count, which keeps its coverage when counts are small.
    Where it would disagree with the test about zero, the end nearest to zero is moved just enough to agree.
    """

    count_a: Batch
    count_b: Batch
    n_examples: int

    def pvalue_at(self, null: ArrayLike) -> Batch:
        refuse_nonzero(null, "holdout_z")
        return self._pvalue

    @cached_property
    def _pvalue(self) -> Batch:
        return np.where(self.degenerate, 1.0, tail_area(self.statistic, None, self.alternative))[()]

    @cached_property
    def statistic(self) -> Batch:
        right = (self.count_a + self.count_b) / (2 * self.n_examples)
        return self.estimate / np.where(self.degenerate, 1.0, np.sqrt(2 * right * (1 - right) / self.n_examples))

    def _example_variance(self, share_a: Batch, share_b: Batch) -> Batch:
        return share_a * (1 - share_a) + share_b * (1 - share_b)

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        size = self.n_examples + 2
        share_a, share_b = (self.count_a + 1) / size, (self.count_b + 1) / size
        margin = critical_value(tail, None) * np.sqrt(self._example_variance(share_a, share_b) / size)
        low, high = np.maximum(share_a - share_b - margin, -1.0), np.minimum(share_a - share_b + margin, 1.0)
        return self._agreeing(low, high, tail, self.estimate > 0, self.pvalue)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class McNemarResult(CountResult):
    """McNemar's test. `count_a` and `count_b` are the examples that only `a`, and only `b`, got right.

    The statistic is the smaller count for the exact and mid-p methods, and chi-squared for the others.
    """

    method: str

    @cached_property
    def statistic(self) -> Batch:
        return np.minimum(self.count_a, self.count_b) * 1.0 if self.df is None else self._z() ** 2

    def _z(self) -> Batch:
        lead = self.count_a - self.count_b
        if self.method == "continuity":
            lead = lead - np.sign(lead)
        return lead / np.sqrt(np.maximum(self.count_a + self.count_b, 1))

    @cached_property
    def _pvalue(self) -> Batch:
        if self.df is not None:
            return np.where(self.degenerate, 1.0, tail_area(self._z(), None, self.alternative))[()]
        discordant = self.count_a + self.count_b
        behind: Batch = {"greater": self.count_b, "less": self.count_a}.get(self.alternative, self.statistic)
        area = special.bdtr(behind, discordant, 0.5)
        if self.method == "midp":
            area = (area + special.bdtr(np.maximum(behind - 1, 0), discordant, 0.5) * (behind > 0)) / 2
        if self.alternative == "two-sided":
            return np.where(self.count_a == self.count_b, 1.0, np.minimum(2 * area, 1.0))[()]
        return np.where(self.degenerate, 1.0, area)[()]

    def _example_variance(self, share_a: Batch, share_b: Batch) -> Batch:
        return share_a + share_b - np.square(share_a - share_b)


def _flags(values: ArrayLike, key: str) -> NDArray[np.bool_]:
    scores = as_scores(values, key)
    if scores.dtype == np.bool_:
        return scores
    flags = scores == 1
    refuse_first(scores, scores != flags, key, "should be 1 (right) or 0 (wrong); with predictions, give y_true too")
    return flags


def as_array(values: ArrayLike, key: str) -> NDArray[Any]:
    """An array of any type, with at least one axis."""
    try:
        return np.atleast_1d(values)
    except ValueError as error:
        raise InputError(f"{key} should be a rectangular array: {error}") from None


def as_labels(values: ArrayLike, key: str) -> NDArray[Any]:
    """Classes or groups, as numbers or text, with none missing."""
    labels = as_array(values, key)
    if isinstance(labels, np.ma.MaskedArray):
        refuse_first(labels, np.ma.getmaskarray(labels), key, "a label is missing")
        labels = labels.data
    if labels.dtype.kind == "O":
        known = np.frompyfunc(lambda label: isinstance(label, str | int | float | np.generic) and label == label, 1, 1)
        refuse_first(labels, ~known(labels).astype(bool), key, "a label is missing")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f":
        refuse_first(labels, ~np.isfinite(labels), key, "a label is missing or infinite")
    return labels


def hits_of(predictions: ArrayLike, truth: NDArray[Any], key: str) -> NDArray[np.bool_]:
    """Which predictions are right. It refuses those that cannot be classes."""
    labels = as_labels(predictions, key)
    if truth.shape != labels.shape[-1:]:
        check_same_shape(labels, truth, (key, "y_true"))
    if (labels.dtype.kind in "biuf") != (truth.dtype.kind in "biuf"):
        raise InputError(f"{key} has type {labels.dtype} and y_true {truth.dtype}; both should be text, or numbers")
    if labels.dtype.kind == "f" and (fractional := labels != np.floor(labels)).any():
        stray = fractional & ~np.isin(labels, truth)
        refuse_first(labels, stray, key, "should be a predicted class, not a probability or a regression's output")
    return labels == truth


def refuse_other_codes(predictions: NDArray[Any], truth: NDArray[Any], key: str) -> None:
    """As many classes under other names, such as -1 and 1 for 0 and 1, would all count as wrong answers."""
    if set(predictions.flat[:_GLANCE].tolist()) == set(truth.flat[:_GLANCE].tolist()):
        return
    own, classes = np.unique(predictions).tolist(), np.unique(truth).tolist()
    if own != classes and 1 < len(own) == len(classes) <= truth.size / _ROWS_PER_CLASS:
        raise InputError(f"{key} predicts {some(own)}, and the true classes are {some(classes)}; code them alike")


def some(classes: list[Any]) -> str:
    """The first few, for a message."""
    return ", ".join(map(repr, classes[:5])) + (", ..." if len(classes) > 5 else "")


def right_answers(
    a: ArrayLike, b: ArrayLike, y_true: ArrayLike | None, lower_is_better: bool
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which examples each classifier got right, from flags or from predictions."""
    if y_true is None:
        first, second = _flags(a, "a"), _flags(b, "b")
        if lower_is_better:
            first, second = ~first, ~second
    else:
        truth = as_labels(y_true, "y_true")
        first, second = hits_of(a, truth, "a"), hits_of(b, truth, "b")
        for key, predictions in ("a", a), ("b", b):
            refuse_other_codes(as_labels(predictions, key), truth, key)
    check_same_shape(first, second)
    if first.shape[-1] == 0:
        raise InputError(f"a has shape {first.shape}; the test needs 1 or more examples on the last axis")
    return first, second


def _count_fields(count_a: Batch, count_b: Batch, n_examples: int) -> dict[str, Any]:
    lead = (count_a - count_b) / n_examples
    return {"estimate": lead, "mean_difference": lead, "count_a": count_a, "count_b": count_b, "n_examples": n_examples}


def mcnemar(
    a: ArrayLike,
    b: ArrayLike,
    *,
    y_true: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    method: str = "exact",
    alternative: str = "two-sided",
    lower_is_better: bool = False,
) -> McNemarResult | StandardErrorResult:
    """McNemar's test: are two classifiers equally accurate on one test set?

    It counts the examples that only one of them got right. It is about the two fitted models, and cannot see how they
    would change with other training rows.

    Parameters
    ----------
    a, b
        For each example, 1 for a right answer and 0 for a wrong one. With `y_true`, the predicted classes.
    y_true
        The true classes.
    groups
        Each example's group, such as its patient. The test is then that of `holdout_z`, and takes no other `method`.
    method
        "exact" (binomial), "midp" (a little less cautious), "continuity" (chi-squared with the continuity correction,
        as Dietterich has it) or "plain" (chi-squared without).
    alternative
        "two-sided", "greater" (`a` is more accurate) or "less".
    lower_is_better
        Whether a 1 marks a wrong answer. It has no effect on predictions.

    Returns
    -------
    TestResult
        Its `estimate` is the difference in accuracy. Without groups, it has a p-value only for a difference of zero.

    References
    ----------
    - McNemar, Q. (1947). Note on the sampling error of the difference between correlated proportions or percentages.
      Psychometrika, 12(2), 153-157. https://doi.org/10.1007/BF02295996
    - Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification learning
      algorithms. Neural Computation, 10(7), 1895-1923. https://doi.org/10.1162/089976698300017197
    - Bell, R. M. and McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression with multi-stage
      samples. Survey Methodology, 28(2), 169-181.

    Examples
    --------
    >>> import calib
    >>> print(round(calib.mcnemar([1] * 9 + [0] * 2 + [1] * 30, [0] * 9 + [1] * 2 + [1] * 30).pvalue, 4))
    0.0654
    """
    if method not in MCNEMAR_METHODS:
        raise unknown("method", method, MCNEMAR_METHODS)
    a, b, y_true, groups = aligned_scores({"a": a, "b": b}, y_true=y_true, groups=groups)
    first, second = right_answers(a, b, y_true, lower_is_better)
    if groups is not None:
        if method != "exact":
            raise InputError(f"method = {method!r} counts examples as independent; with groups, leave it out")
        paired = differences(first, second, False, (-2,), "2 or more examples on the last axis")
        return clustered_t(paired, as_labels(groups, "groups"), 0.0, alternative, "mcnemar")
    only_a, only_b = count_flags(first > second), count_flags(second > first)
    return McNemarResult(
        **_count_fields(only_a, only_b, first.shape[-1]),
        degenerate=only_a + only_b == 0,
        df=None if method in ("exact", "midp") else 1,
        method=method,
        basis=Basis("mcnemar"),
        alternative=alternative,
    )


def two_proportions(
    a: ArrayLike,
    b: ArrayLike,
    *,
    y_true: ArrayLike | None = None,
    alternative: str = "two-sided",
    lower_is_better: bool = False,
) -> CountResult:
    """The test for the difference of two proportions. It ignores that the examples are shared, so use `mcnemar`.

    Parameters
    ----------
    a, b
        For each example, 1 for a right answer and 0 for a wrong one. With `y_true`, the predicted classes.
    y_true
        The true classes.
    alternative
        "two-sided", "greater" (`a` is more accurate) or "less".
    lower_is_better
        Whether a 1 marks a wrong answer. It has no effect on predictions.

    Returns
    -------
    TestResult
        Its `estimate` is the difference in accuracy. It has a p-value only for a difference of zero.

    References
    ----------
    - Dietterich, T. G. (1998). Approximate statistical tests for comparing supervised classification learning
      algorithms. Neural Computation, 10(7), 1895-1923. https://doi.org/10.1162/089976698300017197

    Examples
    --------
    >>> import calib
    >>> print(round(calib.two_proportions([1] * 45 + [0] * 5, [1] * 35 + [0] * 15).statistic, 3))
    2.5
    """
    a, b, y_true = aligned_scores({"a": a, "b": b}, y_true=y_true)
    first, second = right_answers(a, b, y_true, lower_is_better)
    right_a, right_b, size = count_flags(first), count_flags(second), first.shape[-1]
    degenerate = (right_a + right_b) % (2 * size) == 0
    return CountResult(
        **_count_fields(right_a, right_b, size),
        degenerate=degenerate,
        basis=Basis("two_proportions"),
        alternative=alternative,
    )
