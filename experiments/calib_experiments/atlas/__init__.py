"""The established tests on the benchmark's suites: the rivals of `calib benchmark`, and the basis of `calib advise`."""

from calib.benchmarking.display import league_table, power_against_safety, scoring_in_words
from calib.benchmarking.league import LEEWAY, League, standings_by_kind
from calib.benchmarking.records import records_of, rows_at, write_records
from calib.benchmarking.suites import ALPHAS
from calib.reporting import format_rate
from calib.reporting.formats import as_markdown
from calib_experiments.frame import Findings, Run, Section

from .page import ALPHA, CORRECTED, OURS, choosing_page
from .rowwise_page import rowwise_page
from .studies import PROBLEMS, Keys, studies_of

INSTALLS = {f"extract/{suite}.parquet": f"calib/benchmarking/rivals/{suite}.parquet" for suite in PROBLEMS}
INSTALLS |= {f"extract/{page}": f"docs/{page}" for page in ("choosing.md", "rowwise-cv.md")}
IN_WORDS = {
    OURS: "rowwise_cv",
    CORRECTED: "the corrected t on 10 repeats of 5 folds",
    "resampled_t (uncorrected), k=15, test_fraction=0.2": "the uncorrected t on 15 splits",
}
TERMS = (
    f"A design (a test with its settings) fails on a problem if, at alpha = {ALPHA}, it clearly rejects the true value "
    f"in over {LEEWAY * ALPHA:g} of the trials; few trials hide failures. Power is how often it finds a real "
    "difference. The errors below are over problems."
)


def grids() -> dict[str, Keys]:
    return {name: keys for suite in PROBLEMS for name, keys in studies_of(suite).items()}


def reproduce(run: Run) -> Findings:
    sections, extract, leagues = [], run.out / "extract", dict[tuple[str, float], League]()
    for suite, problems in PROBLEMS.items():
        records = records_of([run.part(name, **keys) for name, keys in studies_of(suite).items()])
        extract.mkdir(exist_ok=True)
        write_records(records, extract / f"{suite}.parquet")
        leagues |= {(suite, alpha): League.of(rows_at(records, alpha), problems) for alpha in ALPHAS}
        league, title = leagues[suite, ALPHA], f"Suite {suite}: {len(problems)} problems"
        standings = league.standings()
        text = f"{as_markdown(league_table(standings, title + '.', ALPHA))}\n\n{scoring_in_words(suite, ALPHA)}"
        sections.append(Section(title, text, {suite: power_against_safety(standings, title)}))
        if suite == "wide":
            kinds = standings_by_kind(league, problems).items()
            tables = (as_markdown(league_table(own, f"Kind: {kind}.", ALPHA)) for kind, own in kinds)
            sections.append(Section("Suite wide, by kind of problem", "\n\n".join(tables)))
            if page := choosing_page(league, problems):
                (extract / "choosing.md").write_text(page, encoding="utf-8")
    if page := rowwise_page(leagues, PROBLEMS):
        (extract / "rowwise-cv.md").write_text(page, encoding="utf-8")
    return Findings(
        "The atlas",
        [],
        sections,
        f"The report is at alpha = {ALPHA}; summary.parquet has other levels too.",
        conclusions=[
            line for suite in PROBLEMS if suite != "classic" for line in _conclusions(suite, leagues[suite, ALPHA])
        ],
        terms=TERMS,
    )


def _conclusions(suite: str, league: League) -> list[str]:
    standings = {one.label: one for one in league.standings() if not one.on_subset}
    shown = [
        f"{words} fails on a share of {format_rate(one.fail_share, one.fail_share_se)}"
        + f" with a power of {format_rate(one.power, one.power_se, 2)}" * (one.power is not None)
        for label, words in IN_WORDS.items()
        if (one := standings.get(label))
    ]
    safest = min(standings.values(), key=lambda one: one.fail_share)
    if safest.fail_share:
        share = format_rate(safest.fail_share, safest.fail_share_se)
        safety = f"Every design fails on some problem of the suite {suite}: the safest fails on a share of {share}."
    else:
        safety = f"On the suite {suite}, {safest.label} is not seen to fail; more trials may show failures."
    return [safety, *[f"Of its {safest.problems} problems, {'; '.join(shown)}."] * bool(shown)]
