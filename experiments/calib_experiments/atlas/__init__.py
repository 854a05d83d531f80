"""Every test, k and split ratio on many problems, each tied and at a real advantage: the basis of `calib advise`."""

import pyarrow as pa
import pyarrow.parquet as pq

from calib.advice.atlas import extract_of
from calib_experiments.atlas import figures, tables
from calib_experiments.atlas.claims import claims
from calib_experiments.atlas.page import choosing_page, ranking
from calib_experiments.atlas.problems import PAIRS
from calib_experiments.atlas.readings import ALPHA, Atlas
from calib_experiments.atlas.studies import study_of
from calib_experiments.frame import Findings, Run, Section

RESULTS_TRIALS = 2000
INSTALLS = {"extract/atlas.parquet": "calib/advice/atlas.parquet", "extract/choosing.md": "docs/choosing.md"}


def reproduce(run: Run) -> Findings:
    parts = [run.part(pair.folder, **study_of(pair)).summary for pair in PAIRS.values()]
    summary = pa.concat_tables(parts, promote_options="permissive")
    atlas, extract = Atlas(summary), run.out / "extract"
    extract.mkdir(exist_ok=True)
    pq.write_table(extract_of(summary), extract / "atlas.parquet", compression="zstd")
    (extract / "choosing.md").write_text(choosing_page(atlas), encoding="utf-8")

    drawn = (figures.splits_and_ratio, figures.every_problem, figures.safety_and_power)
    sections = [
        Section("Overview", "", {draw.__name__: draw(atlas) for draw in drawn}),
        Section("Problems", tables.problems(atlas)),
        Section("Designs", tables.designs(atlas)),
        Section("The costlier tests", tables.costly(atlas)),
        Section("Ranking designs", ranking(atlas)),
    ]
    lead = (
        f"{len(PAIRS)} pairs of learners, each tied and with a real advantage. The report is at alpha = {ALPHA}; "
        "summary.parquet has other levels too. The claims are common sayings, not those of one paper."
    )
    return Findings("The atlas", claims(atlas), sections, lead)
