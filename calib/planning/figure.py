"""A plan's figure: the power against the size of the study."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from calib.figures import add_legend, panel_grid
from calib.planning.pilot import RANGE_LEVEL
from calib.planning.sizing import Sizing

_PLAN, _OTHERS = "#0072B2", [("#D55E00", "--"), ("#009E73", "-."), ("#CC79A7", ":")]


def draw(plan: Sizing) -> Figure:
    figure, (panel,) = panel_grid(
        1, xlabel=plan.unit, ylabel=f"power to find {plan.difference:g}", panel_size=(4.5, 2.8)
    )
    sizes, powers, low, high = plan.curve()
    panel.plot(sizes, powers, color=_PLAN, label=f"{plan.seeds} seeds" if plan.seeds > 1 else "power")
    panel.fill_between(sizes, low, high, color=_PLAN, alpha=0.15, lw=0, label=f"{RANGE_LEVEL:.0%} range")
    others = [other for other in plan.other_seeds if other.seeds != plan.seeds]
    for other, (color, line) in zip(others, _OTHERS, strict=False):
        panel.plot(sizes, [other.powers(n)[0] for n in sizes], line, color=color, lw=1, label=f"{other.seeds} seeds")
    panel.axhline(plan.power, color="0.5", lw=0.6)
    panel.axvline(plan.pilot_size, color="0.3", lw=0.8, ls=":", label=f"pilot: {plan.pilot_size:,}")
    if plan.n is not None:
        panel.plot(plan.n, plan.powers(plan.n)[0], "ko", markersize=4, label=f"plan: {plan.n:,}")
    panel.set(xscale="log", ylim=(0, 1.02))
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes[-1] < 200 * sizes[0] else (1,)))
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    panel.xaxis.set_minor_formatter(NullFormatter())
    add_legend(figure)
    return figure
