"""After Bouckaert and Frank (2004): how often each test's verdict survives a new shuffle of the same data."""

from typing import Any

import numpy as np

from calib.figures import add_legend, panel_grid, rate_points
from calib.reporting import display_name, format_rate, markdown_table
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Claim, Findings, Run, Section

RESULTS_TRIALS = 10_000
ALPHA = 0.05
RERUNS = 4
RECOMMENDED = "corrected_kfold_t, repeats = 10"
RIVALS = ["t_5x2cv", "corrected_t", "corrected_kfold_t, repeats = 1"]
LEAD = (
    "R. Bouckaert and E. Frank (2004) recommend the corrected 10 x 10-fold test for its replicability: the chance "
    "that two runs on one data set, shuffled anew, reach the same verdict. **This is no reproduction**: we hold none "
    "of the paper's tables, and put the recommendation to problems of our own. Each data set has 200 rows and is "
    f"shuffled {RERUNS} times for each test; tests are two-sided at 0.05."
)


def reproduce(run: Run) -> Findings:
    counts = run.table("rejections", lambda: _count_rejections(run))
    problems: dict[str, list[dict[str, Any]]] = {}
    for row in counts:
        problems.setdefault(row["problem"], []).append(row | measures(np.array(row["rejections"]), RERUNS))
    claims = [claim for name, rows in problems.items() for claim in _claims(name, rows)]
    return Findings("The replicability of verdicts", claims, [_section(problems)], LEAD)


def _count_rejections(run: Run) -> list[dict[str, Any]]:
    """For each problem and test, in how many of the reruns each data set is rejected."""
    study, found = run.keys(), []
    for problem in study["problem"]:
        for test in (block | {"name": name} for block in study["test"] for name in block["name"]):
            keys = {key: value for key, value in test.items() if key != "name"}
            (row,) = run.result.rows(problem=problem["name"], test=test["name"], **keys)
            blocks = run.simulate(problem, test, reruns=RERUNS)
            found.append(
                {key: row[key] for key in ("problem", "test", "fits", "truth", "type1", "type1_se")}
                | {
                    "label": ", ".join([display_name(test["name"]), *(f"{k} = {v}" for k, v in keys.items())]),
                    "rejections": [
                        int(hits) for block in blocks for hits in (np.asarray(block.pvalue) <= ALPHA).sum(axis=1)
                    ],
                }
            )
    return found


def measures(rejections: np.ndarray, reruns: int) -> dict[str, Estimate | None]:
    """From each data set's rejections: the rate, the chance that two runs agree, and that a rejection comes again.

    Examples
    --------
    >>> {name: round(one.value, 3) for name, one in measures(np.array([4, 0, 2]), 4).items()}
    {'rejects': 0.5, 'agree': 0.778, 'again': 0.778}
    """
    rejects = Estimate.of(rejections / reruns)
    both, neither = (Estimate.of(j * (j - 1) / (reruns * (reruns - 1))) for j in (rejections, reruns - rejections))
    again = None
    if rejects.value:
        share = both.value / rejects.value
        again = Estimate(share, (both - rejects * share).deviations / rejects.value)
    return {"rejects": rejects, "agree": both + neither, "again": again}


def _claims(problem: str, rows: list[dict[str, Any]]) -> list[Claim]:
    agree = {row["label"]: row["agree"] for row in rows}
    return [
        (agree[RECOMMENDED] - agree[rival]).claim(f"{problem}: 10 x 10-fold is more replicable than {rival}", 0, 1)
        for rival in RIVALS
    ]


def _section(problems: dict[str, list[dict[str, Any]]]) -> Section:
    columns = {"rejects": "rejects a tie", "agree": "two runs agree", "again": "a rejection comes again"}
    figure, panels = panel_grid(len(problems), titles=list(problems), xlabel="chance", panel_size=(7 / 3, 5.5))
    text = (
        "A test that never rejects agrees with itself every time, and so does one that always does. Read the "
        "agreement beside the rejection rate, the Type I error, and the chance that a rejection comes again. The "
        "tests train on different numbers of rows, so their true gaps differ. Bars are 1.96 standard errors."
    )
    for (name, rows), panel in zip(problems.items(), panels, strict=True):
        for (column, label), colour, marker in zip(columns.items(), ["0.5", "#0072B2", "#D55E00"], "xos", strict=True):
            at, value, se = np.reshape(
                [(i, r[column].value, r[column].se) for i, r in enumerate(rows) if r[column]], (-1, 3)
            ).T
            look: dict[str, Any] = {"label": label, "color": colour, "marker": marker, "markersize": 3}
            at += 0.22 * (list(columns).index(column) - 1)
            rate_points(panel, at, value, value - 1.96 * se, value + 1.96 * se, test="", horizontal=True, **look)
        panel.set_yticks(range(len(rows)), [row["label"] for row in rows])
        panel.set(xlim=(-0.03, 1.03), ylim=(len(rows) - 0.5, -0.5))
        panel.grid(axis="y", color="0.92")
        lines = [
            [row["label"], row["fits"], f"{row['truth']:z.3f}", format_rate(row["type1"], row["type1_se"])]
            + [row[key] and format_rate(row[key].value, row[key].se) for key in columns]
            for row in rows
        ]
        text += f"\n\n### {name.capitalize()}\n\n"
        text += markdown_table(lines, ["test", "fits", "true gap", "Type I error", *columns.values()])
    add_legend(figure)
    return Section("Replicability of each test", text, {"replicability": figure})
