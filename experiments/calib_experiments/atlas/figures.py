"""The atlas's three figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calib.advice.atlas import APART, judged, survey
from calib.advice.candidate import design_label
from calib.figures import add_legend, nominal_line, panel_grid, rate_line, rate_points
from calib_experiments.atlas.readings import ALPHA, Atlas, Record
from calib_experiments.atlas.studies import FRACTIONS, SPLITS

_LOOKS = [("#D55E00", "^"), ("#E69F00", "v"), ("#0072B2", "o"), ("#009E73", "D")]
USUAL: list[tuple[str, dict[str, float]]] = [
    ("holdout_z", {"test_fraction": 0.2}),
    ("mcnemar", {"test_fraction": 0.2}),
    ("resampled_t", {"k": 15, "test_fraction": 0.2}),
    ("corrected_t", {"k": 15, "test_fraction": 0.2}),
    ("corrected_t", {"k": 30, "test_fraction": 0.5}),
    ("kfold_t", {"k": 10}),
    ("corrected_kfold_t", {"k": 10, "repeats": 1}),
    ("corrected_kfold_t", {"k": 10, "repeats": 10}),
    ("t_5x2cv", {}),
    ("f_5x2cv", {}),
    ("blocked_t", {"repeats": 7}),
    ("wald_cv", {"k": 10}),
    ("conservative_z", {"k": 5, "halvings": 9}),
    ("nested_cv", {"repeats": 2}),
    ("sharp", {"repeats": 5}),
]


def splits_and_ratio(atlas: Atlas) -> Figure:
    shown = {"mean": "Mean Type I error", "worst": "Worst Type I error", "adjusted": "Mean size-adjusted power"}
    figure, panels = panel_grid(3, titles=list(shown.values()), xlabel="splits of corrected_t", sharey=False)
    for fraction, (color, marker) in zip(FRACTIONS, _LOOKS, strict=True):
        records = [atlas.corrected_t(k, fraction) for k in SPLITS]
        for panel, name in zip(panels, shown, strict=True):
            value, se = np.array([getattr(record, name) for record in records]).T
            look = {"label": f"test fraction {fraction}", "color": color, "marker": marker}
            rate_line(panel, SPLITS, value, value - 1.96 * se, value + 1.96 * se, test="corrected_t", **look)
    for panel in panels[:2]:
        nominal_line(panel, ALPHA)
    for panel in panels:
        panel.set_xscale("log")
        panel.set_xticks([2, 5, 10, 20, 50], ["2", "5", "10", "20", "50"])
        panel.minorticks_off()
        panel.set_ylim(bottom=0)
    add_legend(figure)
    return figure


def every_problem(atlas: Atlas) -> Figure:
    figure, (panel,) = panel_grid(
        1, xlabel="Type I error on each problem, with 95% limits (square-root scale)", panel_size=(7, 4.6)
    )
    for place, (test, keys) in enumerate(USUAL):
        _strip(panel, place, atlas.of(test, **keys))
    panel.set_yticks(range(len(USUAL)), [design_label(*design) for design in USUAL])
    panel.invert_yaxis()
    panel.set_xscale("function", functions=(lambda x: np.sqrt(np.maximum(x, 0)), np.square))
    panel.set_xticks(ticks := [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.5], map(str, ticks))
    panel.set_xlim(left=0)
    nominal_line(panel, ALPHA, vertical=True)
    add_legend(figure)
    return figure


def _strip(panel: Axes, place: int, record: Record) -> None:
    rows = sorted(judged(record.rows), key=lambda row: row["type1"])
    heights = place + (np.arange(len(rows)) * 0.618 % 1 - 0.5) * 0.6  # evenly scattered, and the same each time
    for is_apart, label, color in (False, "tied", "#0072B2"), (True, "a real advantage", "#D55E00"):
        own = [number for number, row in enumerate(rows) if row["problem"].endswith(APART) == is_apart]
        rate, low, high = ([rows[number][f"type1{end}"] for number in own] for end in ("", "_low", "_high"))
        look = {"color": color, "marker": "^" if is_apart else "o", "markersize": 2, "linewidth": 0.25}
        rate_points(panel, heights[own], rate, low, high, test="", label=label, horizontal=True, **look)


def safety_and_power(atlas: Atlas) -> Figure:
    xlabel, ylabel = "worst Type I error", "mean power as run"
    figure, (panel,) = panel_grid(
        1, panel_size=(7, 3.6), titles=["Designs of 10 to 50 fits"], xlabel=xlabel, ylabel=ylabel
    )
    designs = [one for one in survey(atlas.advisable, None) if 10 <= one.fits <= 50]
    for test in sorted({one.test for one in designs}):
        worst, se, power = np.array([(d.type1, d.type1_se, d.power) for d in designs if d.test == test]).T
        rate_points(
            panel, power, worst, worst - 1.96 * se, worst + 1.96 * se, test=test, horizontal=True, linewidth=0.5
        )
    nominal_line(panel, ALPHA, vertical=True)
    panel.set_xlim(left=0)
    panel.set_ylim(bottom=0)
    add_legend(figure)
    return figure
