"""After Alpaydin (1999): the combined F against the 5x2cv t, and how often the t's ten numerators disagree."""

from typing import Any

import numpy as np

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.reporting import format_rate, markdown_table
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import mean, rates
from calib_experiments.frame import Claim, Findings, Run, Section
from calib_experiments.ties import at_tie

RESULTS_TRIALS = 10_000
ALPHA = 0.05
TESTS = ["t_5x2cv", "f_5x2cv"]
LEAD = (
    'E. Alpaydin, "Combined 5x2cv F test for comparing supervised classification learning algorithms" (1999), claims '
    "a lower Type I error and more power for the combined F than for Dietterich's t. **This is no reproduction**: we "
    "know the claims from the abstract, hold none of the paper's tables, and put them to problems of our own. Data "
    "sets have 300 rows, and tests are two-sided at 0.05."
)


def reproduce(run: Run) -> Findings:
    problems = run.keys()["problem"]
    names = [problem["name"] for problem in problems]
    numerators = run.table(
        "numerators",
        lambda: [
            _numerators(run, problem, row)
            for problem in problems
            for row in run.result.rows(problem=problem["name"], test="t_5x2cv")
        ],
    )
    return Findings(
        "The combined F against the 5x2cv t",
        [claim for name in names for claim in _claims(run.result, name)],
        [_size_and_power(run.result, names), _disagreement(numerators, names)],
        LEAD,
    )


def verdicts_by_numerator(a: np.ndarray, b: Any) -> np.ndarray:
    """Whether the t test rejects with each of the ten differences as its numerator; shape (trials, 10)."""
    pvalues = [
        calib.t_5x2cv(*(np.roll(one, (-halving, -side), axis=(1, 2)) for one in (a, b)), check_repeats=False).pvalue
        for halving in range(5)
        for side in range(2)
    ]
    return np.transpose(pvalues) <= ALPHA


def _numerators(run: Run, problem: dict[str, Any], row: dict[str, Any]) -> dict[str, Any]:
    settled = at_tie(problem, row) if "tie" in problem else problem | {"advantage": row["advantage"]}
    blocks = run.simulate(settled, "5x2cv")
    rejections = np.concatenate([verdicts_by_numerator(block.a, block.b).sum(axis=1) for block in blocks])
    found = {"problem": row["problem"], "truth": row["truth"], "trials": run.trials}
    for name, hits in {"some": rejections > 0, "all": rejections == 10, "disagree": rejections % 10 > 0}.items():
        found |= zip(
            [name, f"{name}_se", f"{name}_low", f"{name}_high"], calib.rate(hits.sum(), run.trials), strict=True
        )
    return found


def _claims(result: calib.Result, problem: str) -> list[Claim]:
    t, f = (result.rows(problem=problem, test=test) for test in TESTS)
    size_t, size_f = rates(result, "type1", [t[0], f[0]])
    gain = mean(rates(result, "power", f[1:])) - mean(rates(result, "power", t[1:]))
    return [
        (size_f - size_t).claim(f"{problem}: F has the lower Type I error (F less t, at the tie)", -1, 0),
        gain.claim(f"{problem}: F has more power (F less t, mean of three gaps)", 0, 1),
    ]


def _size_and_power(result: calib.Result, names: list[str]) -> Section:
    figure, panels = panel_grid(len(names), titles=names, xlabel="true gap in error", ylabel="rejection rate")
    lines = []
    for name, panel in zip(names, panels, strict=True):
        t, f = (result.rows(problem=name, test=test) for test in TESTS)
        for rows in t, f:
            draw_rates(panel, [row["truth"] for row in rows], rows, "power")
        nominal_line(panel, ALPHA)
        lines += [
            [name, f"{pair[0]['truth']:z.3f}", *(format_rate(row["power"], row["power_se"]) for row in pair)]
            for pair in zip(t, f, strict=True)
        ]
    add_legend(figure)
    text = (
        "How often each test rejects a tie: its Type I error where the gap is 0, and its power elsewhere. The better "
        "learner is damaged until the gap is the one wanted.\n\n" + markdown_table(lines, ["problem", "gap", *TESTS])
    )
    return Section("Size and power", text, {"size_and_power": figure})


def _disagreement(rows: list[dict[str, Any]], names: list[str]) -> Section:
    columns = {"some": "at least one rejects", "disagree": "they disagree", "all": "all ten reject"}
    figure, panels = panel_grid(len(names), titles=names, xlabel="true gap in error", ylabel="share of data sets")
    for name, panel in zip(names, panels, strict=True):
        own = [row for row in rows if row["problem"] == name]
        for (column, label), colour, marker in zip(columns.items(), ["0.5", "#D55E00", "#0072B2"], "^os", strict=True):
            look: dict[str, Any] = {"label": label, "color": colour, "marker": marker}
            draw_rates(panel, [row["truth"] for row in own], own, column, **look)
    add_legend(figure)
    lines = [
        [row["problem"], f"{row['truth']:z.3f}", *(format_rate(row[key], row[f"{key}_se"]) for key in columns)]
        for row in rows
    ]
    text = (
        "The t test puts the first of the ten differences in its numerator, and any other would do as well. The ten "
        "tests disagree on a data set if some reject and some do not. The first column at a gap of 0 is the Type I "
        "error of someone who picks the numerator after looking.\n\n"
    ) + markdown_table(lines, ["problem", "gap", *columns.values()])
    return Section("The ten possible numerators", text, {"numerators": figure})
