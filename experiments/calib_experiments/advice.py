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
from calib_experiments.conclusions import SIDES, TYPE_1
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Claim, Run

ALPHA = 0.05
ADVICE = (
    f"No paper is reproduced here: the claims are those of the usual advice. Tests are two-sided at {ALPHA}. Bands in "
    "the figures are 95% Monte Carlo limits."
)
TERMS = f"{TYPE_1}. It should be at most {ALPHA}."
Series = Mapping[Any, Estimate]
"""A rate at each value of a setting."""


def costly_trials(run: Run) -> int:
    """For a study's slow parts: every trial up to 2,000, and a fifth of a longer run."""
    return max(min(run.trials, 2000), run.trials // 5)


def level_claim(size: Estimate, subject: str, is_valid: bool, topic: str) -> Claim:
    """That a method's Type I error is at most alpha, or that it is not."""
    if is_valid:
        return size.at_most(f"{subject} does not reject too often", ALPHA, topic)
    return size.at_least(f"{subject} rejects too often", ALPHA, topic)


def shown(estimate: Estimate) -> str:
    return format_rate(estimate.value, estimate.se)


def limits(rate: Estimate) -> calib.Rate:
    """A rate's Wilson limits, which unlike its standard error mean something at 0 and 1."""
    trials = len(rate.deviations)
    return calib.rate(round(rate.value * trials), trials, rate.other_variance**0.5)


def finding(subject: str, series: Series, setting: str, level: float = ALPHA) -> str:
    """A list item that says at which settings a rate lies above `level`, below it, or too close to call.

    Examples
    --------
    >>> finding("The rate", {3: Estimate.of([0] * 19 + [1]), 10: Estimate.of([0, 1] * 10)}, "{} seeds")
    '- The rate is too close to 0.05 to call with 3 seeds, and above 0.05 with 10 seeds.'
    """
    sides: dict[int, list[str]] = {}
    for at, rate in series.items():
        sides.setdefault(rate.side(level), []).append(str(at))
    clauses = [f"{SIDES[side].format(level)} with {setting.format(listed(at))}" for side, at in sides.items()]
    return f"- {markdown_text(subject)} is {', and '.join(clauses)}."


def change(subject: str, difference: Estimate, where: str) -> str:
    """A list item on the difference of two rates, judged by its paired error."""
    if not difference.side():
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
