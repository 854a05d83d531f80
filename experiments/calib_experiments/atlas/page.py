"""docs/choosing.md: the words of choosing.md, with the atlas's numbers."""

import math
from collections.abc import Callable
from pathlib import Path

from calib.advice.atlas import Row, survey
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
        verdict=[f"**{claim}: {verdict}.**" for claim, verdict in verdicts(atlas).items()],
        twentieth={k: atlas.corrected_t(k, 0.05) for k in (5, 30)},
        tenth={k: atlas.corrected_t(k, 0.1) for k in (10, 30, 50)},
        fifth={k: atlas.corrected_t(k, 0.2) for k in (15, 30)},
        half={30: atlas.corrected_t(30, 0.5)},
        t=atlas.of("t_5x2cv"),
        f=atlas.of("f_5x2cv"),
        folds=atlas.of("kfold_t", k=10),
        resampled=atlas.of("resampled_t", k=15, test_fraction=0.2),
        ranking=ranking(atlas),
    )


def ranking(atlas: Atlas) -> str:
    def share(target: str, loss: Callable[[Row, Row], float]) -> str:
        return "{:.0%} ({:.0%})".format(*atlas.picks_near_best(target, loss))

    def shift(row: Row, _: Row) -> float:
        return math.inf if row["detectable_shift"] is None else row["detectable_shift"]

    return (
        "Among the designs that hold their level on a problem, the one with the least `detectable_shift` is within 5 "
        f"points of the best real size-adjusted power for {share('adjusted_power', shift)} of problems and budgets, "
        f"and of the best power as run for {share('power', shift)}. So `calib advise` ranks by power against a real "
        "advantage, as run. That choice is itself near the best size-adjusted power for only "
        f"{share('adjusted_power', lambda _, real: -real['power'])}: size adjustment credits a conservative design "
        "with a threshold above alpha, which is not safe to take from one table."
    )
