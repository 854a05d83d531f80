"""Sentences that stay true at any trials and seed, since the measured values choose their words."""

from collections.abc import Iterable, Mapping
from typing import Any

import calib
from calib.reporting import display_name, format_rate, listed
from calib.reporting.wording import describe
from calib.storage.summary_view import group_by, pick, varying
from calib_experiments.estimates import Estimate

TYPE_1 = "The Type I error is how often a test rejects a true value, such as a difference of 0 where two learners tie"
_MOST_LINES = 12
_TOLD_BY_NAME = ("source", "a", "b", "metric", "n")
SIDES = {1: "above {}", -1: "below {}", 0: "too close to {} to call"}


def conclusion(statement: str, sides: Iterable[int], numbers: str) -> str:
    """A statement that needs every one of `sides`, from `Estimate.side`, to be 1; then the numbers behind it.

    Examples
    --------
    >>> for hits in 30, 6, 0:
    ...     size = Estimate.of([True] * hits + [False] * (100 - hits))
    ...     print(conclusion("the test rejects too often", [size.side(0.05)], f"its rate is {size}"))
    The test rejects too often: its rate is 0.300 (0.046).
    These trials leave open whether the test rejects too often: its rate is 0.060 (0.024).
    It is not true here that the test rejects too often: its rate is 0.000 (all 100 trials alike).
    """
    opening = {1: "", 0: "these trials leave open whether ", -1: "it is not true here that "}[min(sides)]
    return _sentence(f"{opening}{statement}: {numbers}")


def by_side(subject: str, rates: Mapping[str, Estimate], level: float) -> str:
    """Which of some named rates lie above a level, which below it, and which are too close to call.

    Examples
    --------
    >>> rates = {"A": Estimate.of([True] * 30 + [False] * 70), "B": Estimate.of([True] * 6 + [False] * 94)}
    >>> by_side("the rate", rates, 0.05)
    'The rate is above 0.05 for A at 0.300 (0.046); too close to 0.05 to call for B at 0.060 (0.024).'
    """
    clauses = [
        f"{words.format(level)} for {listed(named)}"
        for side, words in SIDES.items()
        if (named := [f"{name} at {rate}" for name, rate in rates.items() if rate.side(level) == side])
    ]
    return _sentence(f"{subject} is {'; '.join(clauses)}")


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def rates_in_words(result: calib.Result) -> list[str]:
    """For a run with no conclusions of its own: each test's lowest and highest rates, and where they are."""
    grid, lines = result.grid(), []
    rows = [
        row | {"part": row.get("part"), "power": None if row["zero_is_true"] else row["power"]} for row in grid.rows
    ]
    has_parts = bool(varying(rows, ["part"]))
    for (part, test), own in group_by(rows, ["part", "test"]).items():
        keys = [key for key in varying(own, grid.keys) if key not in _TOLD_BY_NAME or not varying(own, ["problem"])]
        for measure, name in ("type1", "the Type I error"), ("power", "the power"):
            if measured := sorted((row for row in own if row[measure] is not None), key=lambda row: row[measure]):
                ends = " to ".join(dict.fromkeys(_at(row, measure, keys) for row in (measured[0], measured[-1])))
                line = f"{name} of {display_name(test)} {'runs from' if len(measured) > 1 else 'is'} {ends}"
                verdict = _against_alpha(measured) if measure == "type1" else ""
                lines.append(_sentence(f'in the part "{part}", ' * has_parts + line + verdict))
    if len(lines) > _MOST_LINES:
        return [*lines[: _MOST_LINES - 1], "The other rates are in the report's tables."]
    return lines


def _at(row: dict[str, Any], measure: str, keys: list[str]) -> str:
    setting = describe(pick(row, keys))
    return format_rate(row[measure], row[f"{measure}_se"]) + f" at {setting}" * bool(setting)


def _against_alpha(rows: list[dict[str, Any]]) -> str:
    sides = [(row["type1_low"] > row["alpha"]) - (row["type1_high"] < row["alpha"]) for row in rows]
    level = f"{rows[0]['alpha']:g}" if not varying(rows, ["alpha"]) else "alpha"
    if len(rows) == 1:
        return f", {SIDES[sides[0]].format(level)}"
    return f"; it is clearly above {level} in {sides.count(1)} of {len(rows)} settings"
