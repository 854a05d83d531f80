"""The outcome of `calib test` in plain sentences, or as JSON. Names are quoted, and never read as markup."""

import json
from math import isfinite
from typing import Any

import numpy as np

from calib.comparing.friedman import FriedmanResult
from calib.procedures.builtin import DECLARED, display_name
from calib.reporting.verdicts import caution, judgement, pair_sentence, score_sentence
from calib.score_files.apply import Outcome
from calib.score_files.names import listed
from calib.significance.result import TestResult

_NO_DIRECTION = "it is not known which way is better: give --lower-is-better or --higher-is-better"


def as_json(outcome: Outcome) -> str:
    """One JSON object. An infinite statistic or end of an interval is null."""
    flags, results, design = outcome.flags, outcome.results, outcome.design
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
        "n_train": design.n_train,
        "n": design.n,
        "n_groups": design.n_groups,
        "seeds": design.seeds or None,
        "design": design.design and {"resampling": design.design.resampling.name} | design.design.resampling.keys(),
        "verdict": as_text(outcome),
    }
    return json.dumps(_plain(record), indent=2, allow_nan=False)


def _numbers(result: TestResult, level: float) -> dict[str, Any]:
    keys = ["statistic", "pvalue", "df", "estimate", "mean_difference", "degenerate", "alternative", "null"]
    if hasattr(result, "rope"):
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
        lines = [score_sentence(next(iter(outcome.design.scores)), results, flags.level)]
    else:
        wording = _above(outcome), DECLARED[flags.test].estimates_by_first_split
        lines = [
            pair_sentence(pair.a, pair.b, pair.result, flags.level, pair.adjusted_pvalue if several else None, *wording)
            for pair in results
        ]
    name = display_name(flags.test)
    scores = f"{outcome.metric!r}" if outcome.metric else "the scores"
    direction = {True: "lower is better", False: "higher is better", None: _NO_DIRECTION}[outcome.lower_is_better]
    lines.append(f"Test: {name} on {outcome.design.basis}; for {scores}, {direction}.")
    lines.append(f"This is {DECLARED[flags.test].in_the_papers()}.")
    lines.append(f"The result applies to {outcome.design.scope}.")
    if several:
        lines.append(f"{_adjusted(flags.correction)} The intervals are not adjusted.")
    return "\n".join(filter(None, [*lines, caution(flags.test)]))


def save_ranks(outcome: Outcome, path: str) -> None:
    from calib.figures.canvas import save_as

    assert isinstance(outcome.results, FriedmanResult)
    first = "the highest score" if outcome.lower_is_better is None else "the best"
    save_as(outcome.results.plot(level=outcome.flags.level, first=first), path)


def _adjusted(correction: str) -> str:
    return f"The pairs' p-values are adjusted by {correction.title()}'s method, to allow for testing several pairs."


def _above(outcome: Outcome) -> str:
    return "is higher than" if outcome.lower_is_better is None else "leads"


def _friedman(result: FriedmanResult, outcome: Outcome) -> list[str]:
    level = outcome.flags.level
    ranks = ", ".join(
        f"{result.models[i]!r} {result.mean_ranks[i]:.3f}" for i in np.argsort(result.mean_ranks, kind="stable")
    )
    lines = [
        f"Mean ranks, {'highest scores' if outcome.lower_is_better is None else 'best'} first: {ranks}.",
        f"For the claim that they differ: chi-squared = {result.statistic:.4g} on {result.df} degrees of freedom; "
        f"{judgement(result.pvalue, level)}.",
    ]
    for pair in result.comparisons:
        leader, other = (pair.a, pair.b) if pair.estimate >= 0 else (pair.b, pair.a)
        verdict = judgement(pair.adjusted_pvalue, level, adjusted=True)
        lines.append(f"{leader!r} {_above(outcome)} {other!r} by {abs(pair.estimate):.3f} ranks; {verdict}.")
    return [*lines, _adjusted(outcome.flags.correction)]
