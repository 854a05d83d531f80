"""docs/choosing.md: the words of choosing.md, with the numbers of the suite `wide`."""

from pathlib import Path
from types import SimpleNamespace

from calib.benchmarking.display import league_table
from calib.benchmarking.league import League, Standing, standings_by_kind
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.suites import costly_subset
from calib.reporting import format_rate, markdown_table
from calib.reporting.formats import as_markdown

ALPHA = 0.05
OURS, CORRECTED = "rowwise_cv, k=3, repeats=16", "corrected_kfold_t, k=5, repeats=10"
_BY_KIND = {
    "rowwise_cv": OURS,
    "1 repeat of 10 folds": "corrected_kfold_t, k=10, repeats=1",
    "10 repeats of 5 folds": CORRECTED,
    "f_5x2cv": "f_5x2cv",
    "sharp": "sharp, k=5, repeats=5",
    "wald_cv": "wald_cv, k=10",
}


def _fails(one: Standing | None) -> str | None:
    return format_rate(one.fail_share, one.fail_share_se, 2) if one else None


def _quoted(one: Standing) -> SimpleNamespace:
    fails = f"{one.fail_share:.0%} ({one.fail_share_se:.0%})"
    return SimpleNamespace(fails=fails, power=format_rate(one.power, one.power_se, 2))


def choosing_page(league: League, problems: list[SuiteProblem]) -> str | None:
    """None if a copy has left out a design that the page speaks of."""
    standings, small = league.standings(), league.on(one.name for one in costly_subset(problems)).standings()
    kinds = {kind: {one.label: one for one in own} for kind, own in standings_by_kind(league, problems).items()}
    lines = [
        {"kind": kind, "problems": max(one.problems for one in own.values())}
        | {header: _fails(own.get(label)) for header, label in _BY_KIND.items()}
        for kind, own in kinds.items()
    ]
    costly = [one for one in small if one.fits >= 50]
    facts = {
        "problems": len(problems),
        "trials": league.trials,
        "findable": len(league.findable),
        "small_findable": sum(one.name in league.findable for one in costly_subset(problems)),
        "league": as_markdown(league_table([one for one in standings if not one.on_subset], "", ALPHA)).strip(),
        "kinds": markdown_table(lines),
        "costly": as_markdown(league_table(costly, "", ALPHA)).strip().rpartition("\n\n")[0],
        "d": {one.label.replace(", ", " ").replace(".", ""): _quoted(one) for one in standings},
    }
    try:
        return Path(__file__).with_name("choosing.md").read_text(encoding="utf-8").format(**facts)
    except KeyError:
        return None
