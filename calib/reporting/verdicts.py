"""A test's result in a plain sentence. Names are quoted, and never read as markup."""

from math import isfinite
from typing import Any

import numpy as np

from calib._base.errors import InputError
from calib.procedures.builtin import DECLARED
from calib.significance.result import Interval, TestResult, rejects


def number(value: float) -> str:
    """Four significant digits. An end that was moved to just beyond zero says so."""
    if 0 < abs(value) <= np.finfo(np.float64).tiny:
        return "just above 0" if value > 0 else "just below 0"
    return f"{value + 0.0:.4g}"


def ends(result: TestResult, level: float) -> Interval | None:
    """The interval, or None for a test that gives p-values of zero alone, or that accepts no value."""
    alpha_of(level)
    try:
        low, high = result.confidence_interval(level)
    except InputError:
        return None
    return None if not result.has_interval and low == high and not result.degenerate else Interval(low, high)


def interval(result: TestResult, level: float, sign: int = 1) -> str:
    """With `sign` -1, that of the second model's advantage."""
    if (found := ends(result, level)) is None:
        why = (
            "the test gives none"
            if result.has_interval
            else "the repeats disagree so much that the test rejects every value"
        )
        return f"no interval: {why}"
    low, high = sorted(sign * end for end in found)
    if isfinite(low) == isfinite(high):
        span = f"{number(low)} to {number(high)}" if isfinite(low) else "unbounded"
    else:
        span = f"{number(low)} or more" if isfinite(low) else f"{number(high)} or less"
    return f"{100 * level:g}% interval {span}"


def alpha_of(level: float) -> float:
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"level = {level!r}: should be between 0 and 1, such as 0.95")
    return round(1 - level, 12)


def judgement(pvalue: float, level: float, adjusted: bool = False) -> str:
    alpha = alpha_of(level)
    return (
        f"{'adjusted ' * adjusted}p = {pvalue:.3g}, {'' if rejects(pvalue, alpha) else 'not '}significant at {alpha:g}"
    )


def caution(test: str) -> str:
    """What a reader must know of a test that is not corrected; empty for any other."""
    corrected = DECLARED[test].use_instead if test in DECLARED else ""
    return corrected and f"This test ignores that the training sets share rows, so its p is too small: use {corrected}."


def score_sentence(name: str, result: TestResult, level: float, metric: str = "") -> str:
    """One model's score. It has a p-value only if it has a null."""
    claim = "" if result.null is None else f"; {hypothesis(result, 'this')}, {judgement(result.pvalue, level)}"
    score = f"{number(result.estimate)}{metric and f' in {metric}'}"
    return f"{name!r} scores {score} ({interval(result, level)}){claim}.{_no_spread(result, 'scores')}"


def pair_sentence(
    a: str,
    b: str,
    result: TestResult,
    level: float,
    adjusted_pvalue: float | None = None,
    above: str = "leads",
    by_first_split: bool = False,
    metric: str = "",
) -> str:
    """Who leads, by how much, the interval and p. `above` is the verb, and `by_first_split` is the test's own."""
    lead = result.mean_difference if by_first_split else result.estimate
    if abs(lead) <= getattr(result, "rounding", 0.0):
        sign, standing = 1, f"{a!r} and {b!r} are level"
    else:
        sign, leader, other = (1, a, b) if lead > 0 else (-1, b, a)
        standing = f"{leader!r} {above} {other!r} by {number(abs(lead))}"
    span = interval(result, level, sign)
    if by_first_split:
        span = f"the test goes by the first split, where it is {number(sign * result.estimate)}, with {span}"
    plain = result.alternative == "two-sided" and result.null == 0
    claim = "" if plain else hypothesis(result, f"the advantage of {a!r}") + ", "
    pvalue = result.pvalue if adjusted_pvalue is None else adjusted_pvalue
    verdict = judgement(pvalue, level, adjusted=adjusted_pvalue is not None)
    sentence = f"{standing}{metric and f' in {metric}'} ({span}); {claim}{verdict}."
    return sentence + _posterior(a, b, result) + _no_spread(result, "differences")


def hypothesis(result: TestResult, subject: str) -> str:
    relation = {"two-sided": "differs from", "greater": "is above", "less": "is below"}[result.alternative]
    return f"for the claim that {subject} {relation} {number(result.null)}"


def _posterior(a: str, b: str, result: Any) -> str:
    if not hasattr(result, "rope"):
        return ""
    first, second, neither = (getattr(result, f"prob_{key}") for key in ("a_better", "b_better", "equivalent"))
    return (
        f" The probability is {first:.3f} that {a!r} is better, {second:.3f} that {b!r} is, and {neither:.3f} that "
        f"they differ by at most {result.rope:g}."
    )


def _no_spread(result: TestResult, values: str) -> str:
    if not result.degenerate:
        return ""
    instead = result._without_spread()
    return f" The {values} do not vary (the result is degenerate){instead and f', so {instead}'}."
