"""The established tests on the benchmark's suites: the rivals of `calib benchmark`, and the basis of `calib advise`."""

from calib.benchmarking.display import league_table, power_against_safety, scoring_in_words
from calib.benchmarking.league import League, standings_by_kind
from calib.benchmarking.records import records_of, rows_at, write_records
from calib.benchmarking.suites import ALPHAS
from calib.reporting.formats import as_markdown
from calib_experiments.frame import Findings, Run, Section

from .page import ALPHA, choosing_page
from .rowwise_page import rowwise_page
from .studies import PROBLEMS, Keys, studies_of

INSTALLS = {f"extract/{suite}.parquet": f"calib/benchmarking/rivals/{suite}.parquet" for suite in PROBLEMS}
INSTALLS |= {f"extract/{page}": f"docs/{page}" for page in ("choosing.md", "rowwise-cv.md")}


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
        "The atlas", [], sections, f"The report is at alpha = {ALPHA}; summary.parquet has other levels too."
    )
