"""docs/choosing.md: the words of choosing.md, with the atlas's numbers."""

from pathlib import Path

from calib.advice.atlas import survey
from calib_experiments.atlas import tables
from calib_experiments.atlas.claims import verdicts
from calib_experiments.atlas.problems import PAIRS
from calib_experiments.atlas.readings import Atlas


def choosing_page(atlas: Atlas) -> str:
    sizes, surveyed = [row["n"] for row in atlas.rows], survey(atlas.advisable, None)
    template = Path(__file__).with_name("choosing.md").read_text(encoding="utf-8")
    return template.format(
        pairs=len(PAIRS),
        fewest_rows=min(sizes),
        most_rows=max(sizes),
        trials=atlas.rows[0]["trials"],
        designs=len(surveyed),
        safe_designs=sum(one.type1 <= 0.06 for one in surveyed),
        by_budget=tables.by_budget(atlas),
        verdict=[f"**{claim}: {verdict.lower()}.**" for claim, verdict in verdicts(atlas).items()],
        twentieth={k: atlas.corrected_t(k, 0.05) for k in (5, 30)},
        tenth={k: atlas.corrected_t(k, 0.1) for k in (10, 30, 50)},
        fifth={k: atlas.corrected_t(k, 0.2) for k in (15, 30)},
        half={30: atlas.corrected_t(30, 0.5)},
        t=atlas.of("t_5x2cv"),
        f=atlas.of("f_5x2cv"),
        folds=atlas.of("kfold_t", k=10),
        resampled=atlas.of("resampled_t", k=15, test_fraction=0.2),
        by_shift=atlas.by_shift,
    )
