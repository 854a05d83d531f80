"""The simulated pair: Type I error at four error rates, and as the number of splits grows."""

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.reporting import display_name, format_rate, markdown_table
from calib_experiments.conclusions import by_side, conclusion
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import Estimate, highest, mean, rate
from calib_experiments.frame import Claim, Section

from .exact import exact_sizes

ALPHA = 0.05
IN_WORDS = {
    "resampled_t": "the resampled t test",
    "two_proportions": "the test of two proportions",
    "kfold_t": "the 10-fold t test",
    "t_5x2cv": "the 5x2cv t test",
    "mcnemar": "McNemar's test",
}
TESTS = list(IN_WORDS)
ERROR_RATES = [0.1, 0.2, 0.3, 0.4]


def claims(null: calib.Result, splits: calib.Result) -> list[Claim]:
    topic = "The simulated pair (the paper's figures 5 and 6)"
    size = {(test, e): rate(null, "type1", test=test, error_rate=e) for test in TESTS for e in ERROR_RATES}
    found = []
    for e in ERROR_RATES:
        at, lead = f"At epsilon = {e},", size["resampled_t", e] - highest(size[test, e] for test in TESTS[1:])
        found += [
            lead.at_least(f"{at} resampled_t has the highest Type I error (its lead over the next)", 0, topic),
            size["two_proportions", e].at_least(f"{at} two_proportions rejects too often", ALPHA, topic),
            *(size[test, e].at_most(f"{at} {test} does not reject too often", ALPHA, topic) for test in TESTS[2:]),
        ]
    growth = size["two_proportions", 0.4] - size["two_proportions", 0.1]
    plain, folds = (_growth_with_k(splits, test) for test in ("resampled_t", "kfold_t"))
    found += [
        growth.at_least("two_proportions gets worse as epsilon grows (the rise from 0.1 to 0.4)", 0, topic),
        plain.at_least("resampled_t gets worse with more splits (the rise from 10 and 20 to 90 and 100)", 0, topic),
        folds.at_most("kfold_t gets no worse with more folds (the rise from 10 and 20 to 90 and 100)", 0, topic),
    ]
    topic = "A check of our simulation: exact Type I errors, which we compute and the paper does not print"
    return found + [
        size[test, e].claim(f"At epsilon = {e}, the Type I error of {test} is the exact one", exact, exact, topic)
        for e in ERROR_RATES
        for test, exact in exact_sizes(e).items()
    ]


def _growth_with_k(splits: calib.Result, test: str) -> Estimate:
    few, many = (mean(rate(splits, "type1", test=test, k=k) for k in ks) for ks in ([10, 20], [90, 100]))
    return many - few


def conclusions(null: calib.Result, splits: calib.Result) -> list[str]:
    least, most = ERROR_RATES[0], ERROR_RATES[-1]
    low, high = (rate(null, "type1", test="resampled_t", error_rate=e) for e in (least, most))
    few, many = (rate(splits, "type1", test="resampled_t", k=k) for k in (10, 100))
    others = {IN_WORDS[test]: rate(null, "type1", test=test, error_rate=most) for test in TESTS[1:]}
    return [
        conclusion(
            "the resampled t test finds false differences too often",
            [low.side(ALPHA), high.side(ALPHA)],
            f"on 30 splits its Type I error is {low} at epsilon = {least} and {high} at epsilon = {most}",
        ),
        conclusion(
            "more splits make it worse",
            [(many - few).side()],
            f"at epsilon = {least} it is {few} on 10 splits and {many} on 100",
        ),
        by_side(f"at epsilon = {most} the Type I error", others, ALPHA),
    ]


def section(null: calib.Result, splits: calib.Result) -> Section:
    by_error, (panel,) = panel_grid(1, xlabel="epsilon (error_rate)", ylabel="Type I error", panel_size=(5, 3))
    for test in TESTS:
        draw_rates(panel, ERROR_RATES, null.rows(test=test), "type1")
    panel.set_xticks(ERROR_RATES)
    by_splits, (panel,) = panel_grid(1, xlabel="number of splits or folds", ylabel="Type I error", panel_size=(5, 3))
    for test in "resampled_t", "kfold_t":
        rows = splits.rows(test=test)
        draw_rates(panel, [row["k"] for row in rows], rows, "type1")
    for figure in by_error, by_splits:
        nominal_line(figure.axes[0], ALPHA)
        figure.axes[0].set_ylim(bottom=0)
        add_legend(figure)
    table = markdown_table(
        [[display_name(t), *(format_rate(row["type1"], row["type1_se"]) for row in null.rows(test=t))] for t in TESTS],
        ["Type I error", *(f"epsilon = {e}" for e in ERROR_RATES)],
    )
    text = (
        "Nothing is trained here. Both learners err at the rate epsilon, which is `error_rate` in the study files and "
        "in the tables at the end, but on different kinds of row. The figures redraw the paper's figures 5 and 6; the "
        f"second is at epsilon = 0.1. Bands are 95% Monte Carlo limits.\n\n{table}"
    )
    return Section("The simulated pair", text, {"simulated_type1": by_error, "simulated_splits": by_splits})
