"""After Alpaydin (1999): the combined F against the 5x2cv t, and how often the t's ten numerators disagree."""

from typing import Any, NamedTuple, Self

import numpy as np

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.reporting import format_rate, markdown_table
from calib_experiments.conclusions import conclusion
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import Estimate, mean, rates
from calib_experiments.frame import Claim, Findings, Run, Section
from calib_experiments.ties import at_tie

RESULTS_TRIALS = 10_000
ALPHA = 0.05
TESTS = ["t_5x2cv", "f_5x2cv"]
TERMS = (
    "The Type I error is how often a test finds a difference between two equally good learners; it should be at most "
    "0.05. Power is how often it finds a real one. Rates are means over three problems."
)
LEAD = (
    "Alpaydin (1999) claims a lower Type I error and more power for his combined 5x2cv F test than for Dietterich's "
    "5x2cv t test. **This is no reproduction**: we know the claims from the abstract, hold none of the paper's tables, "
    "and put them to problems of our own. Data sets have 300 rows, and tests are two-sided at 0.05."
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
    measured = {name: _Rates.of(run.result, name) for name in names}
    return Findings(
        "The combined F against the 5x2cv t, after Alpaydin (1999)",
        [claim for name, one in measured.items() for claim in _claims(name, one)],
        [_size_and_power(run.result, names), _disagreement(numerators, names)],
        LEAD,
        conclusions=_conclusions(_Rates(*map(mean, zip(*measured.values(), strict=True))), numerators[0]),
        terms=TERMS,
        cites=["alpaydin1999"],
    )


class _Rates(NamedTuple):
    """Both tests' Type I errors at the tie, and their mean power over the gaps."""

    size_t: Estimate
    size_f: Estimate
    power_t: Estimate
    power_f: Estimate

    @classmethod
    def of(cls, result: calib.Result, problem: str) -> Self:
        t, f = (result.rows(problem=problem, test=test) for test in TESTS)
        power_t, power_f = (mean(rates(result, "power", rows[1:])) for rows in (t, f))
        size_t, size_f = rates(result, "type1", [t[0], f[0]])
        return cls(size_t, size_f, power_t, power_f)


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


def _claims(problem: str, found: _Rates) -> list[Claim]:
    return [
        (found.size_f - found.size_t).at_most(f"{problem}: the F test has the lower Type I error (F minus t)", 0),
        (found.power_f - found.power_t).at_least(f"{problem}: the F test has more power (F minus t)", 0),
    ]


def _conclusions(found: _Rates, first_tie: dict[str, Any]) -> list[str]:
    trials = first_tie["trials"]
    picked = Estimate.of(np.arange(trials) < round(first_tie["some"] * trials))
    return [
        conclusion(
            "the F test has a lower Type I error than the t test",
            [(found.size_t - found.size_f).side()],
            f"{found.size_f} against {found.size_t}",
        ),
        conclusion(
            "the F test has more power",
            [(found.power_f - found.power_t).side()],
            f"{found.power_f} against {found.power_t}, where the errors differ by 0.03, 0.06 or 0.09",
        ),
        conclusion(
            "the t test rejects too often if one picks the best of its ten possible numerators after looking",
            [picked.side(ALPHA)],
            f"on the {first_tie['problem']} its Type I error is then {picked}",
        ),
    ]


def _size_and_power(result: calib.Result, names: list[str]) -> Section:
    figure, panels = panel_grid(
        len(names), titles=names, xlabel="true gap in error", ylabel="chance to find a difference"
    )
    lines = []
    for name, panel in zip(names, panels, strict=True):
        t, f = (result.rows(problem=name, test=test) for test in TESTS)
        for rows in t, f:
            draw_rates(panel, [row["truth"] for row in rows], rows, "power")
        nominal_line(panel, ALPHA)
        for place, pair in enumerate(zip(t, f, strict=True)):
            column, words = ("power", "power") if place else ("type1", "Type I error")
            both = (format_rate(row[column], row[f"{column}_se"]) for row in pair)
            lines.append([name, f"{pair[0]['truth']:z.3f}", words, *both])
    add_legend(figure)
    text = (
        "The gap is the true difference between the two learners' errors. The better learner is made worse until the "
        "gap is the one wanted. At a gap of 0 a curve shows the Type I error, and elsewhere power.\n\n"
    ) + markdown_table(lines, ["problem", "gap", "rate", *TESTS])
    return Section("Type I error and power", text, {"size_and_power": figure})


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
