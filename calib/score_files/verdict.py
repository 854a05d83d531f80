"""The outcome of `calib test` in plain sentences, or as JSON. Names are quoted, and never read as markup."""

import json
from math import isfinite
from typing import Any

import numpy as np

from calib.comparing.friedman import FriedmanResult
from calib.procedures.builtin import DECLARED, display_name
from calib.score_files.apply import Outcome
from calib.score_files.names import listed
from calib.significance.bayesian import BayesianResult
from calib.significance.multiple import PairResult
from calib.significance.result import TestResult

_NO_DIRECTION = "it is not known which way is better: give --lower-is-better or --higher-is-better"


def as_json(outcome: Outcome) -> str:
    """One JSON object. An infinite statistic or end of an interval is null."""
    flags, results = outcome.flags, outcome.results
    record: dict[str, Any] = {"test": flags.test}
    if isinstance(results, FriedmanResult):
        record |= {
            key: getattr(results, key) for key in ("statistic", "pvalue", "df", "uncorrected_statistic", "degenerate")
        }
        record["mean_ranks"] = dict(zip(results.models, results.mean_ranks, strict=True))
        record |= {"correction": flags.correction, "comparisons": [pair._asdict() for pair in results.comparisons]}
    elif isinstance(results, TestResult):
        record |= {"a": next(iter(outcome.design.scores)), "b": None} | _numbers(results, flags.level)
    else:
        pairs = [{"a": pair.a, "b": pair.b} | _numbers(pair.result, flags.level) for pair in results]
        if len(pairs) == 1:
            record |= pairs[0]
        else:
            adjusted = [
                fields | {"adjusted_pvalue": pair.adjusted_pvalue} for fields, pair in zip(pairs, results, strict=True)
            ]
            record |= {"correction": flags.correction, "comparisons": adjusted}
    record |= {
        "reading": outcome.roles,
        "rows_left_out": outcome.left_out,
        "metric": outcome.metric,
        "lower_is_better": outcome.lower_is_better,
        "level": flags.level,
        "n_train": outcome.design.n_train,
        "verdict": as_text(outcome),
    }
    return json.dumps(_plain(record), indent=2, allow_nan=False)


def _numbers(result: TestResult, level: float) -> dict[str, Any]:
    keys = ["statistic", "pvalue", "df", "estimate", "mean_difference", "degenerate", "alternative", "null"]
    if isinstance(result, BayesianResult):
        keys += ["rope", "prob_a_better", "prob_equivalent", "prob_b_better"]
    return {key: getattr(result, key) for key in keys} | result.confidence_interval(level)._asdict()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value


def reading(outcome: Outcome) -> str:
    """What each column was taken for, in one line."""
    columns: dict[str, list[str]] = {}
    for name, role in sorted(outcome.roles.items(), key=lambda item: item[1] == "ignore"):
        columns.setdefault(role, []).append(name)
    parts = [f"{role} = {listed(names, 12)}" for role, names in columns.items()]
    parts += [f"summary rows left out = {listed(outcome.left_out)}"] * bool(outcome.left_out)
    return f"Read as: {'; '.join(parts)}."


def as_text(outcome: Outcome) -> str:
    """Who leads, by how much, the interval, p, and what the result speaks about."""
    flags, results = outcome.flags, outcome.results
    several = isinstance(results, list) and len(results) > 1
    if isinstance(results, FriedmanResult):
        lines = _friedman(results, outcome)
    elif isinstance(results, TestResult):
        lines = [_one_model(results, outcome)]
    else:
        lines = [_pair(pair, outcome, several) for pair in results]
    name = display_name(flags.test)
    scores = f"{outcome.metric!r}" if outcome.metric else "the scores"
    direction = {True: "lower is better", False: "higher is better", None: _NO_DIRECTION}[outcome.lower_is_better]
    lines.append(f"Test: {name} on {outcome.design.basis}; for {scores}, {direction}.")
    lines.append(f"This speaks about {outcome.design.scope}.")
    if several:
        lines.append(f"The p-values are adjusted by {flags.correction.title()}'s method; the intervals are not.")
    if corrected := DECLARED[flags.test].use_instead:
        lines.append(f"It ignores that training sets overlap, so p is too small: use {corrected}.")
    return "\n".join(lines)


def _number(value: float) -> str:
    """Four significant digits. An end that was moved to just beyond zero says so."""
    if 0 < abs(value) <= np.finfo(np.float64).tiny:
        return "just above 0" if value > 0 else "just below 0"
    return f"{value + 0.0:.4g}"


def _interval(result: TestResult, level: float, sign: int = 1) -> str:
    low, high = sorted(sign * end for end in result.confidence_interval(level))
    if not result.has_interval and low == high and not result.degenerate:
        return "no interval: the halvings disagree too much to accept any value"
    if isfinite(low) == isfinite(high):
        span = f"{_number(low)} to {_number(high)}" if isfinite(low) else "unbounded"
    else:
        span = f"{_number(low)} or more" if isfinite(low) else f"{_number(high)} or less"
    return f"{100 * level:g}% interval {span}"


def _judgement(pvalue: float, level: float, adjusted: bool = False) -> str:
    alpha = round(1 - level, 12)
    return f"{'adjusted ' * adjusted}p = {pvalue:.3g}, {'not ' * bool(pvalue > alpha)}significant at {alpha:g}"


def _hypothesis(result: TestResult, subject: str) -> str:
    relation = {"two-sided": "differs from", "greater": "is above", "less": "is below"}[result.alternative]
    return f"for the claim that {subject} {relation} {_number(result.null)}, "


def _above(outcome: Outcome) -> str:
    return "is higher than" if outcome.lower_is_better is None else "leads"


def _no_spread(result: TestResult) -> str:
    return " The result is degenerate: with no spread to measure the error by, only the signs count." * bool(
        result.degenerate
    )


def _one_model(result: TestResult, outcome: Outcome) -> str:
    level, model = outcome.flags.level, next(iter(outcome.design.scores))
    claim = "" if outcome.flags.null is None else f"; {_hypothesis(result, 'this')}{_judgement(result.pvalue, level)}"
    return f"{model!r} scores {_number(result.estimate)} ({_interval(result, level)}){claim}.{_no_spread(result)}"


def _pair(pair: PairResult, outcome: Outcome, several: bool) -> str:
    result, level = pair.result, outcome.flags.level
    is_first_split = DECLARED[outcome.flags.test].estimates_by_first_split
    lead = result.mean_difference if is_first_split else result.estimate
    if abs(lead) <= getattr(result, "rounding", 0.0):
        sign, standing = 1, f"{pair.a!r} and {pair.b!r} are level"
    else:
        sign, leader, other = (1, pair.a, pair.b) if lead > 0 else (-1, pair.b, pair.a)
        standing = f"{leader!r} {_above(outcome)} {other!r} by {_number(abs(lead))}"
    interval = _interval(result, level, sign)
    if is_first_split:
        interval = f"the test uses the first split's {_number(sign * result.estimate)}, with {interval}"
    plain = result.alternative == "two-sided" and result.null == 0
    claim = "" if plain else _hypothesis(result, f"the advantage of {pair.a!r}")
    sentence = f"{standing} ({interval}); {claim}{_judgement(pair.adjusted_pvalue, level, several)}."
    if isinstance(result, BayesianResult):
        sentence += (
            f" The probability is {result.prob_a_better:.3f} that {pair.a!r} is better, {result.prob_b_better:.3f} "
            f"that {pair.b!r} is, and {result.prob_equivalent:.3f} that they are within {result.rope:g}."
        )
    return sentence + _no_spread(result)


def _friedman(result: FriedmanResult, outcome: Outcome) -> list[str]:
    level = outcome.flags.level
    ranks = ", ".join(
        f"{result.models[i]!r} {result.mean_ranks[i]:.3f}" for i in np.argsort(result.mean_ranks, kind="stable")
    )
    lines = [
        f"Mean ranks, {'highest scores' if outcome.lower_is_better is None else 'best'} first: {ranks}.",
        f"That the models differ: chi-squared = {result.statistic:.4g} on {result.df} degrees of freedom; "
        f"{_judgement(result.pvalue, level)}.",
    ]
    for pair in result.comparisons:
        leader, other = (pair.a, pair.b) if pair.estimate >= 0 else (pair.b, pair.a)
        judgement = _judgement(pair.adjusted_pvalue, level, adjusted=True)
        lines.append(f"{leader!r} {_above(outcome)} {other!r} by {abs(pair.estimate):.3f} ranks; {judgement}.")
    return [*lines, f"The pairs' p-values are adjusted by {outcome.flags.correction.title()}'s method."]
