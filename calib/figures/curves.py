"""A rate against a swept key, or against the truth that the key moves."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from calib.figures.canvas import add_legend
from calib.figures.marks import nominal_line, rate_line
from calib.figures.panels import Plot, arrange, lines_along
from calib.storage.summary_view import Row, SummaryView, values_of

RATE_NAMES = {"type1": "Type I error", "power": "Power"}
AXIS_NAMES = {
    "k": "Splits or folds, k",
    "test_fraction": "Test fraction",
    "train_fraction": "Training fraction",
    "n": "Rows, n",
    "truth": "True advantage of a",
}
_MOST_TICKS = 7
_MOST_MARKERS = 15


def curve_plot(name: str, grid: SummaryView, rate: str, key: str, x: str | None = None) -> Plot | None:
    """Lines through the rows that differ in `key`, against the column `x`: by default the key itself."""
    x, lines = x or key, lines_along(grid.having(rate), key)
    lines = [line for line in lines if all(type(row[x]) in (int, float) for row in line)]
    if not lines:
        return None
    against = f"the true advantage of a, as {key} changes" if x == "truth" else key
    explanation = (
        f"{RATE_NAMES[rate]} against {against}. Bands are 95% Monte Carlo intervals; the dotted line is alpha."
    )
    if rate == "power":
        explanation += " A test whose Type I error is too high looks more powerful than it is."
        if any(row["zero_is_true"] for line in lines for row in line):
            explanation += " Where the learners tie, the curve passes through the Type I error."
    shown = grid.only(row for line in lines for row in line)
    return Plot(name, explanation, shown, arrange(grid, lines, [key]), [key], partial(_draw, rate=rate, x=x))


def limits_of(rows: list[Row], rate: str) -> list[list[float]]:
    """The rates, and the ends of their 95% intervals."""
    return [[row[rate + part] for row in rows] for part in ("", "_low", "_high")]


def _draw(plot: Plot, rate: str, x: str) -> Figure:
    figure, axes = plot.canvas(AXIS_NAMES.get(x, x), RATE_NAMES[rate])
    for panel, on in zip(plot.panels, axes, strict=True):
        for line in panel.lines:
            rows = sorted(line, key=lambda row: row[x])
            look: Row = plot.look(rows[0]) | {"markevery": 1 + (len(rows) - 1) // _MOST_MARKERS, "clip_on": False}
            value, low, high = limits_of(rows, rate)
            rate_line(on, [row[x] for row in rows], value, low, high, **look)
        nominal_line(on, panel.setting["alpha"])
        if x == "truth":
            on.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        else:
            _mark_values(on, sorted(values_of((row for line in panel.lines for row in line), x)))
    highest = max(max(row[f"{rate}_high"], 1.5 * row["alpha"]) for row in plot.rows)
    axes[0].set_ylim(0, min(1.02, 1.05 * highest))
    axes[0].yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    add_legend(figure)
    return figure


def _mark_values(panel: Axes, values: list[float]) -> None:
    """Ticks at the swept values that leave room for their labels; on a log scale if they span a factor of 20."""
    if values[0] > 0 and values[-1] >= 20 * values[0]:
        panel.set_xscale("log")
        panel.minorticks_off()
    places = panel.xaxis.get_transform().transform(values)
    room = (places[-1] - places[0]) * max(len(f"{value:.4g}") + 1.5 for value in values) / (4 * _MOST_TICKS)
    kept = [0]
    for index, place in enumerate(places):
        if place - places[kept[-1]] >= room:
            kept.append(index)
    ticks = [values[index] for index in kept]
    panel.set_xticks(ticks, [str(tick) if isinstance(tick, int) else f"{tick:.4g}" for tick in ticks])
