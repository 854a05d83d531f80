"""The figures that read the trials: the rejection curve over nulls, and the QQ plot of p-values at the truth."""

import math
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import betaincinv

from calib._base.rates import AcceptedNulls, pvalues_at_truth, rate
from calib.figures.canvas import add_legend
from calib.figures.marks import nominal_line, rate_line
from calib.figures.panels import Panel, Plot, arrange
from calib.figures.text import plain_text
from calib.storage.stored_trials import StoredTrials
from calib.storage.summary_view import TEST_KEYS, VARIANT, Row, SummaryView, group_by, pick, varying

_MOST_PANELS = 6
_POINTS = 81


def evidence_plots(stored: StoredTrials, grid: SummaryView) -> list[Plot]:
    curve = (
        "How often each test rejects a claimed advantage (the null), against that claim's distance from the truth; at "
        "0 this is the Type I error. Only the claim changes, and not the learners, so this is not a power curve. Bands "
        "are 95% Monte Carlo intervals; the dotted line is alpha."
    )
    qq = (
        "A test of the true advantage should give p-values that are spread evenly from 0 to 1. This QQ plot sets the "
        "sorted p-values against such ones, on log scales. A test below the diagonal rejects too often. For an exact "
        "test and an exact truth, each point lies in the grey band 95% of the time."
    )
    first_alpha = grid.only(row for row in grid.rows if row["alpha"] == grid.rows[0]["alpha"])
    kinds = [
        ("rejection_curve", curve, grid.having("detectable_shift"), _draw_rejections),
        ("pvalue_qq", qq, first_alpha.having("type1"), _draw_qq),
    ]
    return [
        Plot(name, explanation, rows, _panels(rows), [], partial(draw, stored=stored), needs_trials=True)
        for name, explanation, rows, draw in kinds
        if rows.rows
    ]


def _panels(grid: SummaryView) -> list[Panel]:
    """One setting of each test: the middle of its sweep."""
    middles = {}
    for (test,), rows in group_by(grid.rows, ["test"]).items():
        for key in TEST_KEYS:
            groups = list(group_by(rows, [key]).values())
            rows = groups[len(groups) // 2 if type(rows[0][key]) in (int, float) and key != VARIANT else 0]
        middles[test] = pick(rows[0], TEST_KEYS)
    lines = [[row] for row in grid.rows if pick(row, TEST_KEYS) == middles[row["test"]]]
    return arrange(grid, lines, [], _MOST_PANELS)


def _look(plot: Plot, row: Row) -> Row:
    swept = varying([other for other in plot.grid.rows if other["test"] == row["test"]], TEST_KEYS)
    return plot.look(row, swept) | {"markevery": 0.15, "markersize": 3.5}


def _draw_rejections(plot: Plot, stored: StoredTrials) -> Figure:
    figure, axes = plot.canvas("Null minus truth", "Rejection rate")
    shifts, curves = dict[int, np.ndarray](), {}
    for _, lines in plot.panels:
        reach = 1.5 * max(max(row["detectable_shift"], 2 * row["estimate_sd"]) for (row,) in lines) or 1.0
        shifts |= {id(row): np.linspace(-reach, reach, _POINTS) for (row,) in lines}
    for row, trials in stored.each(plot.rows):
        truth = trials.get("truth", row["truth"])
        ends = (trials[name] - truth for name in stored.limit_columns(row))
        hits = AcceptedNulls(*ends).rejections(shifts[id(row)])
        curves[id(row)] = np.array([rate(count, row["trials"]) for count in hits.tolist()]).T
    for panel, on in zip(plot.panels, axes, strict=True):
        for (row,) in panel.lines:
            value, _, low, high = curves[id(row)]
            rate_line(on, shifts[id(row)], value, low, high, **_look(plot, row))
        nominal_line(on, panel.setting["alpha"])
        on.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], symmetric=True))
        on.margins(x=0)
    axes[0].set_ylim(0, 1.02)
    add_legend(figure)
    return figure


def _draw_qq(plot: Plot, stored: StoredTrials) -> Figure:
    figure, axes = plot.canvas("Uniform quantile", "p-value at the truth", sharex=True)
    count = plot.rows[0]["trials"]
    ranks = np.unique(np.geomspace(1, count, _POINTS).round().astype(int))
    # Logarithms on linear axes: Matplotlib's log axes take several times as long to draw.
    uniform = np.log10(ranks / (count + 1))
    band = [np.log10(betaincinv(ranks, count + 1 - ranks, tail)) for tail in (0.025, 0.975)]
    quantiles = {}
    for row, trials in stored.each(plot.rows):
        pvalues = pvalues_at_truth(trials, row["zero_is_true"])
        assert pvalues is not None
        quantiles[id(row)] = np.log10(np.maximum(np.sort(pvalues)[ranks - 1], 1e-300))
    for panel, on in zip(plot.panels, axes, strict=True):
        on.fill_between(uniform, *band, color="0.88", linewidth=0)
        on.plot(uniform, uniform, color="0.25", linestyle=":", linewidth=1, label="uniform", gid="nominal")
        for (row,) in panel.lines:
            look = _look(plot, row)
            del look["test"]
            look["label"] = plain_text(look["label"])
            on.plot(uniform, quantiles[id(row)], linewidth=1.2, **look)
    lowest = math.floor(uniform[0]) - 2
    for axis, end, most in (axes[0].xaxis, math.ceil(uniform[0]), 4), (axes[0].yaxis, lowest, 7):
        powers = range(0, end - 1, -(1 + -end // most))
        axis.set_ticks(powers, [_power_of_ten(power) for power in powers])
    axes[0].set(xlim=(uniform[0], 0.05), ylim=(lowest, 0.1))
    add_legend(figure)
    return figure


def _power_of_ten(power: int) -> str:
    return (
        f"{10.0**power:g}" if power > -3 else "10" + str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    )
