"""The advice's figure: the recommended kind of design and its runners-up, against the number of fits."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from calib.advice.candidate import Candidate
from calib.advice.findings import Findings
from calib.figures import add_legend, nominal_line, panel_grid, rate_line, rate_points

# Families of one test would share its colour.
_LOOKS = [("#0072B2", "o"), ("#D55E00", "^"), ("#009E73", "D"), ("#CC79A7", "s")]
_TICKS = (1, 2, 5, 10, 20, 50, 100)


def _band(family: list[Candidate], name: str) -> tuple[np.ndarray, ...]:
    values, errors = (np.array([getattr(one, key) for one in family], float) for key in (name, f"{name}_se"))
    return values, np.maximum(values - 1.96 * errors, 0), values + 1.96 * errors


def draw(advice: Findings) -> Figure:
    shown = {"atlas_fail_share": "Share of benchmark problems that fail"}
    if advice.basis == "table":
        shown = {"type1": "Type I error on your table", **shown}
        shown["detectable_shift"] = f"Detectable difference in {advice.metric}"
    else:
        shown["atlas_power"] = "Mean power on benchmark problems"
    figure, panels = panel_grid(
        len(shown), titles=list(shown.values()), xlabel="fits of each learner", sharex=True, sharey=False
    )
    best, leaders = advice.recommended, [advice.recommended, *advice.runners_up]
    drawn = [one.fits for one in advice.candidates if one.family in {leader.family for leader in leaders}]
    for panel, name in zip(panels, shown, strict=True):
        for leader, (color, marker) in zip(leaders, _LOOKS, strict=False):
            family = sorted((one for one in advice.candidates if one.family == leader.family), key=lambda one: one.fits)
            fits = [one.fits for one in family]
            look: dict[str, Any] = {"color": color, "marker": marker, "clip_on": False}
            mark = rate_line if len(family) > 1 else rate_points  # a band needs two points
            mark(panel, fits, *_band(family, name), test=leader.test, label=leader.family, **look)
        panel.plot([best.fits], _band([best], name)[0], "ko", markersize=10, fillstyle="none", label="recommended")
        if name.endswith("type1"):
            nominal_line(panel, advice.alpha)
    for panel in panels:
        panel.set_xscale("log")
        low, high = panel.set_xlim(min(drawn) / 1.2, max(drawn) * 1.2)
        panel.yaxis.set_major_formatter("{x:g}")
        ticks = [tick for tick in _TICKS if low <= tick <= high] or [best.fits]
        panel.set_xticks(ticks, map(str, ticks))
        panel.minorticks_off()
        panel.set_ylim(bottom=0)
    add_legend(figure)
    return figure
