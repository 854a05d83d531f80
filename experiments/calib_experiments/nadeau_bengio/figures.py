"""The paper's figures: Type I error, and rejection rates as the null value moves over fixed data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.figures.layout import fix_layout
from calib.reporting import display_name, format_rate, markdown_table
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import mean, rates
from calib_experiments.frame import Section

from .grid import ALPHA, FAMILIES, HALVES, METHODS, NINE_TENTHS, QUANTITIES, TENTH, cells, sign

Row = dict[str, Any]
_SWEEPS = [("corrected_t", "k"), ("conservative_z", "k"), ("conservative_z", "halvings")]
_VALUES = {"k": [5, 10, 15, 25], "halvings": [5, 10, 20]}
_LETTERS = {"k": "J", "halvings": "M"}  # the paper's
_COLOURS = {5: "#E69F00", 10: "#009E73", 15: "#0072B2", 20: "#882255", 25: "#000000"}


def sections(result: calib.Result) -> list[Section]:
    curves = {
        f"curves_{family.lower()}_{quantity}": _head_to_head(result, family, quantity)
        for family in FAMILIES
        for quantity in ("difference", "a", "b")
    }
    sweeps = {f"splits_and_halvings_{family.lower()}": _sweeps(result, family) for family in FAMILIES}
    return [
        Section(
            "Type I error of the seven methods",
            "How often each method rejects the true value, over the 37 settings and quantities (Letter's tree counts "
            "once). 5x2cv always has (n1, n2) = (n/2, n/2), and stands beside both pairs.\n\n"
            + _size_table(result, [(test, sizes, {}) for sizes in (HALVES, TENTH) for test in METHODS]),
            {"type1": _sizes(result)},
        ),
        Section(
            "Curves over the null value",
            "The null value is the one that a method tries to reject. It moves here, while the data stay fixed. "
            "The vertical line is the truth, where a curve's height is "
            "the Type I error; elsewhere it is power. Differences are A's loss less B's, as in the paper. There is one "
            "figure for each problem and for A - B, A and B. Bands are 95% Monte Carlo limits.",
            curves,
        ),
        Section(
            "The number of splits J and of halvings M",
            f"Here (n1, n2) = {NINE_TENTHS}. J (our `k`) varies at M = 10, and M (our `halvings`) at J = 15. The "
            "figures show A - B.\n\n"
            + _size_table(
                result,
                [
                    (test, NINE_TENTHS, {key: value})
                    for test, key in [("resampled_t", "k"), *_SWEEPS]
                    for value in _VALUES[key]
                ],
            ),
            sweeps,
        ),
    ]


def _size_table(result: calib.Result, designs: list[tuple[str, str, dict[str, int]]]) -> str:
    lines = []
    for test, sizes, keys in designs:
        found = sorted(rates(result, "type1", cells(result, test, sizes, **keys)), key=lambda one: one.value)
        name = ", ".join([display_name(test), *(f"{_LETTERS[key]} = {value}" for key, value in keys.items())])
        lines.append([name, sizes, *(format_rate(one.value, one.se) for one in (found[0], mean(found), found[-1]))])
    return markdown_table(lines, ["method", "(n1, n2)", "lowest", "mean", "highest"])


def _sizes(result: calib.Result) -> Figure:
    figure, panels = panel_grid(
        2,
        titles=[f"(n1, n2) = {sizes}" for sizes in (HALVES, TENTH)],
        xlabel="Type I error",
        panel_size=(3.5, 8),
        sharex=True,
    )
    for sizes, panel in zip((HALVES, TENTH), panels, strict=True):
        for place, test in enumerate(METHODS):
            rows = cells(result, test, sizes)
            at = np.arange(len(rows)) + 0.11 * (place - 3)
            draw_rates(
                panel, at, rows, "type1", joined=False, horizontal=True, markersize=2.5, linewidth=0.6, clip_on=False
            )
        for stripe in range(0, len(rows), 2):
            panel.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", linewidth=0, zorder=0)
        nominal_line(panel, ALPHA, vertical=True)
    panels[0].set_yticks(range(len(rows)), [f"{row['problem']}: {QUANTITIES[row['quantity']]}" for row in rows])
    panels[0].set(xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
    add_legend(figure)
    return figure


def _settings(result: calib.Result, family: str, quantity: str) -> list[str]:
    return [row["problem"] for row in cells(result, "t_5x2cv", HALVES, quantity=quantity) if family in row["problem"]]


def _head_to_head(result: calib.Result, family: str, quantity: str) -> Figure:
    places = [(problem, sizes) for sizes in (HALVES, TENTH) for problem in _settings(result, family, quantity)]
    titles = [f"{problem}\n{sizes}" if len(places) > 2 else f"Letter's tree\n{sizes}" for problem, sizes in places]
    figure, panels = _curve_grid(titles, quantity, {2: 2, 8: 4, 12: 3}[len(places)])
    for (problem, sizes), panel in zip(places, panels, strict=True):
        rows = [cells(result, test, sizes, problem=problem, quantity=quantity)[0] for test in METHODS]
        _curves(result, panel, rows, [{} for _ in rows], 5 * rows[METHODS.index("corrected_t")]["estimate_sd"])
    add_legend(figure)
    fix_layout(figure)
    return figure


def _sweeps(result: calib.Result, family: str) -> Figure:
    places = [(problem, *sweep) for problem in _settings(result, family, "difference") for sweep in _SWEEPS]
    figure, panels = _curve_grid(
        [f"{problem}\n{test} by {_LETTERS[key]}" for problem, test, key in places], "difference", 3
    )
    for (problem, test, key), panel in zip(places, panels, strict=True):
        where: dict[str, Any] = {"problem": problem, "quantity": "difference"}
        rows = [cells(result, test, NINE_TENTHS, **where, **{key: value})[0] for value in _VALUES[key]]
        looks = [{"label": f"{_LETTERS[key]} = {value}", "color": _COLOURS[value]} for value in _VALUES[key]]
        _curves(result, panel, rows, looks, 5 * cells(result, test, NINE_TENTHS, **where)[0]["estimate_sd"])
    add_legend(figure)
    fix_layout(figure)
    return figure


def _curve_grid(titles: list[str], quantity: str, columns: int) -> tuple[Figure, list[Axes]]:
    xlabel, size = f"null value of {QUANTITIES[quantity]}", (7 / columns, 1.5 if columns > 2 else 2.3)
    figure, panels = panel_grid(len(titles), columns, xlabel=xlabel, ylabel="rejection rate", panel_size=size)
    for title, panel in zip(titles, panels, strict=True):
        panel.set_title(title, fontsize=8, y=1)
    return figure, panels


def _curves(result: calib.Result, panel: Axes, rows: list[Row], looks: list[dict[str, Any]], reach: float) -> None:
    truth = min(rows, key=lambda row: row["truth_se"])["truth"]
    nulls = truth + np.linspace(-reach, reach, 61)
    points = result.rejection_rate(nulls, rows).select(["cell", "test", "rate", "rate_low", "rate_high"]).to_pylist()
    for row, look in zip(rows, looks, strict=True):
        own = [point for point in points if point["cell"] == row["cell"]]
        marks = {"marker": ""} if look else {"markevery": (2 * rows.index(row), 14), "markersize": 3}
        draw_rates(panel, sign(row) * nulls, own, "rate", linewidth=0.9, clip_on=False, **marks, **look)
    panel.axvline(sign(rows[0]) * truth, color="0.6", linewidth=0.6, zorder=0)
    nominal_line(panel, ALPHA)
    # A tick in the margin could touch the next panel's.
    low, high = sorted(sign(rows[0]) * nulls[[0, -1]])
    ticks = [tick for tick in MaxNLocator(4).tick_values(low, high) if low <= tick <= high]
    panel.set(xticks=ticks, yticks=[0, 0.25, 0.5, 0.75, 1], ylim=(0, 1))
