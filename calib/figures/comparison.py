"""Tests side by side, one to a line."""

from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from calib.figures.canvas import PAGE_WIDTH, panel_grid
from calib.figures.curves import RATE_NAMES, limits_of
from calib.figures.marks import nominal_line, rate_points
from calib.figures.panels import Panel, Plot
from calib.figures.text import plain_text, shortened
from calib.reporting.wording import describe, has_power
from calib.storage.summary_view import TEST_KEYS, Row, SummaryView, group_by, pick, varying

MOST_LINES = 60  # over all the problems of the figure
_MOST_PROBLEMS = 6
_LINE_HEIGHT = 0.16
_LABEL_CHARACTERS = 60
_REMARK = {"ha": "right", "va": "center", "fontsize": 6, "color": "0.4"}


def comparison_plot(grid: SummaryView, rates: list[str]) -> Plot:
    """A row of panels for each problem and alpha, with a panel for each of the `rates`."""
    keys = [*grid.problem_keys, "alpha"]
    groups = [rows for same in group_by(grid.rows, ["alpha"]).values() for rows in group_by(same, keys).values()]
    count = min(_MOST_PROBLEMS, max(1, MOST_LINES // max(map(len, groups))))
    panels = [Panel(pick(rows[0], keys), [[row] for row in rows[:MOST_LINES]]) for rows in groups[:count]]
    what = " and ".join(RATE_NAMES[rate] for rate in rates).replace(" Power", " power")
    explanation = f"{what} of each test. Bars are 95% Monte Carlo intervals; the dotted line is alpha."
    swept = varying(grid.rows, TEST_KEYS, within="test")
    return Plot("comparison", explanation, grid, panels, swept, partial(_draw, rates=rates))


def _why_not_shown(row: Row, rate: str) -> str | None:
    if row[rate] is None:
        return "does not apply"
    return "the learners tie" if rate == "power" and not has_power(row) else None


def _draw(plot: Plot, rates: list[str]) -> Figure:
    labels = [
        [
            plain_text(describe({"test": shortened(row["test"])} | pick(row, plot.along)), _LABEL_CHARACTERS)
            for (row,) in lines
        ]
        for _, lines in plot.panels
    ]
    lines_of_text = max(len(own) * max(label.count("\n") + 1 for label in own) for own in labels)
    longest = max(len(line) for own in labels for label in own for line in label.split("\n"))
    width = PAGE_WIDTH if len(rates) > 1 or longest > 26 else 0.65 * PAGE_WIDTH
    size = width / len(rates), 0.7 + _LINE_HEIGHT * max(lines_of_text, 2)
    figure, axes = panel_grid(len(plot.panels) * len(rates), len(rates), panel_size=size, sharey=False)
    for place, on in enumerate(axes):
        number, column = divmod(place, len(rates))
        panel, rate = plot.panels[number], rates[column]
        for y, (row,) in enumerate(panel.lines):
            if remark := _why_not_shown(row, rate):
                on.text(0.98, y, remark, transform=on.get_yaxis_transform(), fontdict=_REMARK)
            else:
                look: Row = plot.look(row) | {"linestyle": "none", "clip_on": False}
                value, low, high = limits_of([row], rate)
                rate_points(on, y, value, low, high, horizontal=True, **look)
        nominal_line(on, panel.setting["alpha"], vertical=True)
        highest = max(
            max(0 if _why_not_shown(row, rate) else row[f"{rate}_high"], 1.5 * row["alpha"]) for row in plot.rows
        )
        on.set(xlim=(0, min(1, 1.05 * highest)), ylim=(len(panel.lines) - 0.4, -0.6))
        on.set_yticks(range(len(panel.lines)), labels[number])
        on.tick_params(labelleft=not column, left=False)
        on.grid(axis="y", color="0.92", linewidth=0.6)
        on.set_axisbelow(True)
        on.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        on.xaxis.label.set_text(RATE_NAMES[rate] if number == len(plot.panels) - 1 else "")
        if not column:
            on.title.set(text=plain_text(plot.title(panel), int(13 * width) - longest), x=0, ha="left")
    return figure
