"""Intervals for the error of one learner, beside the stored results of Schulz-Kümpel and others (2024)."""

import math
from dataclasses import replace

import calib
from calib.figures import add_legend, nominal_line, panel_grid, rate_points
from calib.reporting import format_rate, markdown_table
from calib_experiments.advice import costly_trials, limits, shown
from calib_experiments.conclusions import by_side
from calib_experiments.estimates import Estimate, rates
from calib_experiments.frame import Claim, Run, Section

# Coverage of the estimand `full` at 95%, and mean width
STORED = {
    "wald_cv": (0.908, 0.711),
    "corrected_t": (0.928, 1.102),
    "t_5x2cv": (0.788, 1.761),
    "nested_cv": (0.994, 1.42),
}
STORED_TRIALS = 500
ERRORS_ALLOWED = 3
WIDTH_ALLOWED = 0.05
LEVEL = 0.95


def coverage(result: calib.Result, **where: object) -> Estimate:
    (missed,) = rates(result, "type1", result.rows(**where))
    return replace(missed, value=1 - missed.value, deviations=-missed.deviations)


def _width(result: calib.Result, test: str) -> Estimate:
    _, trials = next(result.each_trials(result.rows(test=test, estimand="full")))
    return Estimate.of(trials["high_0"] - trials["low_0"])


def _allowed(share: float) -> tuple[float, float]:
    margin = ERRORS_ALLOWED * math.sqrt(share * (1 - share) / STORED_TRIALS)
    return round(share - margin, 4), min(1.0, round(share + margin, 4))


def measure(run: Run) -> tuple[list[Claim], list[str], Section]:
    results = dict.fromkeys(STORED, run.part("one-learner"))
    results["nested_cv"] = run.part("nested", problem=run.keys("one-learner")["problem"], trials=costly_trials(run))
    figure, (left, right) = panel_grid(2, titles=["coverage", "mean width"], sharey=False)
    on_coverage = f"Coverage: the stored value, give or take {ERRORS_ALLOWED} of its standard errors"
    on_width = f"Mean width: the stored value, give or take {WIDTH_ALLOWED:.0%}"
    claims, table, coverages = [], [], {}
    for place, (test, (stored, stored_width)) in enumerate(STORED.items()):
        covered, width = coverage(results[test], test=test, estimand="full"), _width(results[test], test)
        coverages[test] = covered
        widths = stored_width * (1 - WIDTH_ALLOWED), stored_width * (1 + WIDTH_ALLOWED)
        claims += [
            covered.claim(f"The coverage of {test} is near the stored {stored}", *_allowed(stored), on_coverage),
            width.claim(f"The mean width of {test} is near the stored {stored_width:.3f}", *widths, on_width),
        ]
        for panel, ours, theirs in (
            (left, (covered.value, *limits(covered)[2:]), (stored, *_allowed(stored))),
            (
                right,
                (width.value, width.value - 1.96 * width.se, width.value + 1.96 * width.se),
                (stored_width, *widths),
            ),
        ):
            rate_points(
                panel, place - 0.1, *theirs, test=test, label="stored, with the range allowed", color="0.5", marker="s"
            )
            rate_points(panel, place + 0.1, *ours, test="corrected_t", label="ours, with 95% limits")
            panel.set_xticks(range(len(STORED)), list(STORED))
        for row in results[test].rows(test=test):
            covers = shown(coverage(results[test], test=test, estimand=row["estimand"]))
            bias = format_rate(
                row["estimate_mean"] - row["truth"],
                math.hypot(row["estimate_sd"] / row["trials"] ** 0.5, row["truth_se"]),
            )
            table.append([test, row["n_train"], row["estimand"], f"{row['truth']:.3f}", bias, covers, row["trials"]])
    nominal_line(left, LEVEL)
    add_legend(figure)
    matches, misses = sum(claim.confirmed for claim in claims), sum(not claim.agrees for claim in claims)
    unsure = len(claims) - matches - misses
    conclusions = [
        by_side("for the error of least squares trained on 100 rows, the coverage", coverages, LEVEL),
        f"Of those {len(STORED)} coverages and the intervals' {len(STORED)} mean widths, {matches} clearly match what "
        "Schulz-Kümpel and others (2024) measured."
        + f" The number that clearly differ is {misses}." * bool(misses)
        + f" These trials leave {unsure} open." * bool(unsure),
    ]
    text = (
        "Least squares on 100 rows of 20 standard normal features, five of them with a coefficient of 1, and unit "
        "noise. The estimand is the true value that an interval should hold. The stored results and the figure use "
        "`full`: the mean error after training on all 100 rows. Each test trains on fewer rows; `expected` is the mean "
        "error at that smaller size, and `fitted` the error of the very models that the test trained. The bias is the "
        "mean estimate minus the truth.\n\n"
    )
    header = ["test", "training rows", "estimand", "truth", "bias", "coverage", "trials"]
    return claims, conclusions, Section("One learner", text + markdown_table(table, header), {"one_learner": figure})
