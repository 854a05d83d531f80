"""The simulated pair: Type I error at four error rates, and as the number of splits grows."""

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.reporting import display_name, format_rate, markdown_table
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import highest, mean, rate
from calib_experiments.frame import Claim, Section

from .exact import exact_sizes

ALPHA = 0.05
TESTS = ["resampled_t", "two_proportions", "kfold_t", "t_5x2cv", "mcnemar"]
ERROR_RATES = [0.1, 0.2, 0.3, 0.4]


def claims(null: calib.Result, splits: calib.Result) -> list[Claim]:
    topic = "The simulated pair (figures 5 and 6)"
    size = {(test, e): rate(null, "type1", test=test, error_rate=e) for test in TESTS for e in ERROR_RATES}
    found = []
    for e in ERROR_RATES:
        lead = size["resampled_t", e] - highest(size[test, e] for test in TESTS[1:])
        found += [
            lead.claim(f"e = {e}: resampled_t is the worst (its Type I error less the next highest)", 0, 1, topic),
            size["two_proportions", e].claim(f"e = {e}: two_proportions exceeds 0.05", ALPHA, 1, topic),
            *(size[test, e].claim(f"e = {e}: {test} is at most 0.05", 0, ALPHA, topic) for test in TESTS[2:]),
        ]
    growth = size["two_proportions", 0.4] - size["two_proportions", 0.1]
    found.append(growth.claim("two_proportions worsens as e grows (e = 0.4 less e = 0.1)", 0, 1, topic))
    for test, words, low, high in ("resampled_t", "worsens", 0, 1), ("kfold_t", "does not worsen", -1, 0):
        few, many = (mean(rate(splits, "type1", test=test, k=k) for k in ks) for ks in ([10, 20], [90, 100]))
        found.append((many - few).claim(f"{test} {words} with k (90 and 100 less 10 and 20)", low, high, topic))
    topic = "A check of our simulation: exact sizes, which we sum and the paper does not print"
    return found + [
        size[test, e].claim(f"e = {e}: exact size of {test}", exact, exact, topic)
        for e in ERROR_RATES
        for test, exact in exact_sizes(e).items()
    ]


def section(null: calib.Result, splits: calib.Result) -> Section:
    by_error, (panel,) = panel_grid(1, xlabel="error rate e", ylabel="Type I error", panel_size=(5, 3))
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
        ["Type I error", *(f"e = {e}" for e in ERROR_RATES)],
    )
    text = (
        "Both learners err at the rate e, on different kinds of row, and nothing is trained. The figures redraw the "
        f"paper's figures 5 and 6; the second is at e = 0.1. Bands are 95% Monte Carlo limits.\n\n{table}"
    )
    return Section("The simulated pair", text, {"simulated_type1": by_error, "simulated_splits": by_splits})
