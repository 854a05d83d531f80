"""docs/rowwise-cv.md: the words of rowwise-cv.md, with the atlas's numbers."""

from collections.abc import Mapping
from pathlib import Path

from calib.benchmarking.league import League, Standing, type1_of
from calib.benchmarking.problem import SuiteProblem
from calib.reporting import format_rate, markdown_table
from calib.significance.rowwise.result import Constants

from .page import ALPHA, CORRECTED, OURS

_KINDS = {
    "boosting": lambda problem: "boosting" in problem.kinds,
    "groups": lambda problem: "groups" in problem.kinds,
    "AUC": lambda problem: problem.metric.name == "auc",
    "F1": lambda problem: problem.metric.name == "f1",
}
_SCORES = {
    "fails on": ("fail_share", 3),
    "worst Type I": ("worst_type1", 3),
    "power": ("power", 2),
    "width": ("width", 1),
}


def _standings(league: League) -> dict[str, Standing]:
    return {one.label: one for one in league.standings()}


def _both(case: Mapping[str, object], league: League) -> list[dict[str, object]]:
    """A line for our test, and one for the corrected t."""
    standings = _standings(league)
    return [
        {**case, "test": standings[label].test}
        | {
            header: format_rate(getattr(standings[label], name), getattr(standings[label], f"{name}_se"), digits)
            for header, (name, digits) in _SCORES.items()
        }
        for label in (OURS, CORRECTED)
    ]


def _strongest_rival(league: League) -> dict[str, str | None]:
    """Of the rivals at up to 50 fits, each made as safe as ours by a stricter threshold."""
    ours = _standings(league)[OURS]
    rivals = [one for one in league.standings(ours.fail_share) if one.fits <= 50 and one.label != OURS]
    best = max(rivals, key=lambda one: one.safe_power or 0)
    return {
        "our power": format_rate(ours.power, ours.power_se, 2),
        "strongest rival that is as safe": best.label if best.safe_power else None,
        "at p up to": best.safe_alpha and f"{best.safe_alpha:g}",  # type: ignore[dict-item]
        "its power": format_rate(best.safe_power, best.safe_power_se, 2),
    }


def _failures(league: League) -> list[dict[str, str]]:
    rows = sorted(league.rows_of(_standings(league)[OURS]), key=lambda row: -row["false_alarms"][0])
    return [
        {"problem": row["problem"].partition(": ")[2]}
        | {
            header: format_rate(type1_of(one).value, one["type1_se"], 2)
            for header, one in (("rowwise_cv", row), ("corrected t", league.yardstick[row["problem"]]))
        }
        for row in rows
        if league.fails(row)
    ]


def rowwise_page(leagues: dict[tuple[str, float], League], problems: dict[str, list[SuiteProblem]]) -> str | None:
    """`leagues` are by suite and alpha. None if a copy has left out a design or a suite that the page speaks of."""
    try:
        fairest_first = sorted(leagues, key=lambda key: key[0] != "confirmation")
        named = [({"suite": suite, "alpha": f"{alpha:g}"}, leagues[suite, alpha]) for suite, alpha in fairest_first]
        kinds = [
            line
            for suite in ("confirmation", "wide")
            for kind, is_of in _KINDS.items()
            if (names := [one.name for one in problems[suite] if is_of(one)])
            for line in _both({"suite": suite, "kind": kind, "problems": len(names)}, leagues[suite, ALPHA].on(names))
        ]
        facts = {
            "c": Constants(),
            "suites": markdown_table([line for name, league in named for line in _both(name, league)]),
            "kinds": markdown_table(kinds),
            "rivals": markdown_table([name | _strongest_rival(league) for name, league in named]),
            "failures": markdown_table(_failures(leagues["confirmation", ALPHA])),
        }
    except KeyError:
        return None
    return Path(__file__).with_name("rowwise-cv.md").read_text(encoding="utf-8").format(**facts)
