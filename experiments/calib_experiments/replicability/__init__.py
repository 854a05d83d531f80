"""After Bouckaert and Frank (2004): how often each test's verdict survives a new shuffle of the same data."""

from dataclasses import replace
from typing import Any

import numpy as np

from calib._base.spelling import folds_in_words
from calib.figures import add_legend, panel_grid, rate_points
from calib.reporting import display_name, format_rate, listed, markdown_table
from calib_experiments.conclusions import by_side, conclusion
from calib_experiments.estimates import Estimate, mean, rates
from calib_experiments.frame import Claim, Findings, Run, Section

RESULTS_TRIALS = 10_000
ALPHA = 0.05
RERUNS = 4
RECOMMENDED, ONE_REPEAT = (f"corrected_kfold_t, {folds_in_words(10, repeats)}" for repeats in (10, 1))
RIVALS = {"t_5x2cv": "5x2cv", "corrected_t": "15 random splits", ONE_REPEAT: "one run of 10 folds"}
TERMS = (
    "Replicability is the chance that two runs of a test on one data set, shuffled anew, reach the same verdict. The "
    "Type I error is how often a test rejects the true difference; it should be at most 0.05."
)
LEAD = (
    "Bouckaert and Frank (2004) recommend the corrected t test on 10 repeats of 10 folds for its replicability. "
    "**This is no reproduction**: we hold none of the paper's tables, and put the recommendation to problems of our "
    f"own. Each data set has 200 rows and is shuffled {RERUNS} times for each test; tests are two-sided at 0.05."
)
Tests = dict[str, dict[str, Any]]  # by label: a summary row, with its `measures`


def reproduce(run: Run) -> Findings:
    counts, rows = run.table("rejections", lambda: _count_rejections(run)), run.result.rows()
    problems: dict[str, Tests] = {}
    for row, counted in zip(rows, counts, strict=True):
        problems.setdefault(row["problem"], {})[_label(row)] = row | measures(np.array(counted["rejections"]), RERUNS)
    sizes = rates(run.result, "type1", [tests[RECOMMENDED] for tests in problems.values()])
    return Findings(
        "The replicability of verdicts, after Bouckaert and Frank (2004)",
        [claim for name, tests in problems.items() for claim in _claims(name, tests)],
        [_section(problems)],
        LEAD,
        conclusions=_conclusions(problems, sizes),
        terms=TERMS,
        cites=["bouckaert2004"],
    )


def _label(row: dict[str, Any]) -> str:
    design = f", {folds_in_words(row['k'], row['repeats'])}" if row["test"] == "corrected_kfold_t" else ""
    return display_name(row["test"]) + design


def _count_rejections(run: Run) -> list[dict[str, Any]]:
    """For each problem and test, in how many of the shuffles each data set is rejected. The first is the study's."""
    study, found = run.keys(), []
    for problem in study["problem"]:
        for test in (block | {"name": name} for block in study["test"] for name in block["name"]):
            keys = {key: value for key, value in test.items() if key != "name"}
            (row,) = run.result.rows(problem=problem["name"], test=test["name"], **keys)
            later = np.concatenate(
                [one.pvalue for one in run.simulate(problem, test, reruns=RERUNS - 1, first_rerun=1)]
            )
            pvalues = np.column_stack([np.asarray(run.result.pvalues(row, "zero")), later])
            found.append(
                {key: row[key] for key in ("problem", "test", "fits", "truth", "type1", "type1_se")}
                | {"label": _label(row), "rejections": (pvalues <= ALPHA).sum(axis=1).tolist()}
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
    return {"rejects": rejects, "agree": replace(both + neither, bounds=(0, 1)), "again": again}


def _claims(problem: str, tests: Tests) -> list[Claim]:
    words = "{}: 10 repeats of 10 folds are more replicable than {} (their lead)"
    return [
        (tests[RECOMMENDED]["agree"] - tests[rival]["agree"]).at_least(words.format(problem.capitalize(), name), 0)
        for rival, name in RIVALS.items()
    ]


def _conclusions(problems: dict[str, Tests], sizes: list[Estimate]) -> list[str]:
    def agreement(label: str) -> Estimate:
        return mean(tests[label]["agree"] for tests in problems.values())

    recommended, rivals, ours = agreement(RECOMMENDED), list(map(agreement, RIVALS)), agreement("rowwise_cv")
    others = listed(f"{one} on {name}" for one, name in zip(rivals, RIVALS.values(), strict=True))
    return [
        conclusion(
            "the corrected t on 10 repeats of 10 folds is more replicable than 5x2cv, and than itself on fewer splits",
            [(recommended - rival).side() for rival in rivals],
            f"its mean over {len(problems)} problems is {recommended}, against {others}",
        ),
        by_side("its Type I error", {f'"{name}"': size for name, size in zip(problems, sizes, strict=True)}, ALPHA),
        f"The replicability of rowwise_cv, the default of calib.compare, is {ours}.",
    ]


def _section(problems: dict[str, Tests]) -> Section:
    columns = {"rejects": "finds a difference", "agree": "two runs agree", "again": "a rejection comes again"}
    figure, panels = panel_grid(len(problems), titles=list(problems), xlabel="chance", panel_size=(7 / 3, 5.5))
    text = (
        "A test that never rejects agrees with itself every time, and so does one that always does. So read the "
        "agreement beside the Type I error, the power, and the chance that a rejection comes again in a second run. "
        "Where the learners tie there is no power. The tests train on different numbers of rows, so their true gaps "
        "in error differ. Bars are 1.96 standard errors."
    )
    for (name, tests), panel in zip(problems.items(), panels, strict=True):
        for (column, label), colour, marker in zip(columns.items(), ["0.5", "#0072B2", "#D55E00"], "xos", strict=True):
            at, value, se = np.reshape(
                [(i, r[column].value, r[column].se) for i, r in enumerate(tests.values()) if r[column]], (-1, 3)
            ).T
            look: dict[str, Any] = {"label": label, "color": colour, "marker": marker, "markersize": 3}
            at += 0.22 * (list(columns).index(column) - 1)
            rate_points(panel, at, value, value - 1.96 * se, value + 1.96 * se, test="", horizontal=True, **look)
        panel.set_yticks(range(len(tests)), list(tests))
        panel.set(xlim=(-0.03, 1.03), ylim=(len(tests) - 0.5, -0.5))
        panel.grid(axis="y", color="0.92")
        lines = [
            [label, row["fits"], f"{row['truth']:z.3f}", format_rate(row["type1"], row["type1_se"])]
            + [one and format_rate(one.value, one.se) for one in (power, row["agree"], row["again"])]
            for label, row in tests.items()
            for power in [None if row["zero_is_true"] else row["rejects"]]
        ]
        header = ["test", "fits", "true gap", "Type I error", "power", columns["agree"], columns["again"]]
        text += f"\n\n### {name.capitalize()}\n\n{markdown_table(lines, header)}"
    add_legend(figure)
    return Section("Replicability of each test", text, {"replicability": figure})
