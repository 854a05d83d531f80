"""What the studies of the usual advice share: sentences, table cells and lines made from measured rates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

import calib
from calib.figures import add_legend, nominal_line, rate_line
from calib.reporting import format_rate, listed, markdown_table, markdown_text
from calib_experiments.claims import MARGIN
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Run

ALPHA = 0.05
ADVICE = (
    "No paper is reproduced here. The column of published values holds the range that the usual advice implies. Tests "
    f"are two-sided at {ALPHA}; parentheses hold Monte Carlo standard errors, and bands are 95% limits."
)
Series = Mapping[Any, Estimate]
"""A rate at each value of a setting."""


def costly_trials(run: Run) -> int:
    """For a study's slow parts: every trial up to 2,000, and a fifth of a longer run."""
    return max(min(run.trials, 2000), run.trials // 5)


def shown(estimate: Estimate) -> str:
    return format_rate(estimate.value, estimate.se)


def limits(rate: Estimate) -> calib.Rate:
    """A rate's Wilson limits, which unlike its standard error mean something at 0 and 1."""
    trials = len(rate.deviations)
    return calib.rate(round(rate.value * trials), trials, rate.other_variance**0.5)


def finding(subject: str, series: Series, setting: str, level: float = ALPHA) -> str:
    """A list item that says at which settings a rate lies above `level`, below it, or within error of it.

    Examples
    --------
    >>> finding("The size", {3: Estimate.of([0] * 19 + [1]), 10: Estimate.of([0, 1] * 10)}, "{} seeds")
    '- The size is within error of 0.05 with 3 seeds (0.050), and above 0.05 with 10 seeds (0.500).'
    """
    sides: dict[str, dict[Any, str]] = {}
    for at, rate in series.items():
        _, _, low, high = limits(rate)
        side = "above" if low > level else "below" if high < level else "within error of"
        sides.setdefault(side, {})[at] = f"{rate.value:.3f}"
    clauses = [
        f"{side} {level} with {setting.format(listed(map(str, rates)))} ({listed(rates.values())})"
        for side, rates in sides.items()
    ]
    return f"- {markdown_text(subject)} is {', and '.join(clauses)}."


def change(subject: str, difference: Estimate, where: str) -> str:
    """A list item on the difference of two rates, judged by its paired error."""
    if abs(difference.value) <= MARGIN * difference.se:
        return f"- {markdown_text(subject)} does not clearly change {where}: {shown(difference)}."
    direction = "rises" if difference.value > 0 else "falls"
    return f"- {markdown_text(subject)} {direction} by {format_rate(abs(difference.value), difference.se)} {where}."


def series_table(title: str, all_series: Mapping[str, Series], setting: str) -> str:
    """One row per series, and one column per value of the setting."""
    values = sorted({at for series in all_series.values() for at in series})
    rows = [[label, *(shown(one[at]) if at in one else None for at in values)] for label, one in all_series.items()]
    return markdown_table(rows, [title, *map(setting.format, values)])


def draw_series(panel: Axes, series: Series, test: str, label: str, **look: Any) -> None:
    x: ArrayLike = list(series)
    value, _, low, high = zip(*map(limits, series.values()), strict=True)
    rate_line(panel, x, value, low, high, test=test, label=label, clip_on=False, **look)


def finish(figure: Figure, level: float = ALPHA, log: bool = False) -> Figure:
    """Give every panel a tick at each point and the nominal line, and the figure its legend."""
    for panel in figure.axes:
        ticks = np.unique(np.hstack([line.get_xdata() for line in panel.lines]))
        if log:
            panel.set_xscale("log")
            panel.minorticks_off()
        panel.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        nominal_line(panel, level)
    if level < 0.5:
        for panel in figure.axes:
            panel.set_ylim(bottom=0)
    add_legend(figure)
    return figure
