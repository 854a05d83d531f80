"""A league as tables, a figure and a methods paragraph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from calib._base.citations import CITATIONS
from calib._base.spelling import folds_in_words, one_line
from calib.benchmarking.league import FINDABLE, LEEWAY, YARDSTICK, Standing
from calib.benchmarking.suites import MOST_FITS
from calib.reporting.numbers import MISSING, format_rate
from calib.reporting.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _name(one: Standing) -> str:
    """The costly rivals run at their defaults, and have too many keys for a line."""
    return f"{one.test} at its defaults" if one.fits > MOST_FITS and not one.is_yours else one_line(one.label)


def league_table(standings: Sequence[Standing], title: str, alpha: float, by: Sequence[str] = ()) -> Table:
    """`by` names the lines, in place of the designs; the inflated critical values are then left out."""
    labels = [_name(one) + " (yours)" * one.is_yours + " (subset)" * one.on_subset for one in standings]
    columns = {
        "kind" if by else "design": list(by) or labels,
        "fits": [str(one.fits) for one in standings],
        "problems": [str(one.problems) for one in standings],
        "fails on": [format_rate(one.fail_share, one.fail_share_se, 3) for one in standings],
        "worst Type I": [format_rate(one.worst_type1, one.worst_type1_se, 3) for one in standings],
        "power": [format_rate(one.power, one.power_se, 2) for one in standings],
        "width": [format_rate(one.width, one.width_se, 1) for one in standings],
    }
    notes = [
        f"Fails on: the share of problems whose Type I error is clearly above {LEEWAY * alpha:g}.",
        "Fits: how often the test trains each learner. Power: how often it finds a real advantage.",
    ]
    if not by:
        columns["safe p"] = [MISSING if one.safe_alpha is None else f"{one.safe_alpha:g}" for one in standings]
        columns["safe power"] = [format_rate(one.safe_power, one.safe_power_se, 2) for one in standings]
        notes.append(
            "Safe p: the threshold for p at which the design (a test with its splits) fails no more often than the "
            "safest design. Safe power: its power at that threshold."
        )
    notes.append("Width: of the confidence interval, in standard deviations of the estimate.")
    return Table([{} for _ in standings], [], 0, columns, [title], [*notes, "Standard errors are in parentheses."])


def power_against_safety(standings: Sequence[Standing], title: str) -> "Figure":
    from calib.figures import add_legend, panel_grid, rate_points

    figure, (panel,) = panel_grid(
        1,
        titles=[f"{title.removesuffix('.')}; larger marks take more fits"],
        xlabel="share of problems on which it fails (square-root scale)",
        ylabel="power",
        panel_size=(7, 4),
    )
    for one in standings:
        if one.power is not None and not one.on_subset:
            margin = 1.96 * one.fail_share_se
            low, high = max(one.fail_share - margin, 0), min(one.fail_share + margin, 1)
            look = {"color": "black", "marker": "o", "fillstyle": "none", "markersize": 13, "zorder": 3}
            look = look if one.is_yours else {"markersize": 2.5 + min(one.fits, 100) ** 0.5, "alpha": 0.85}
            label = f"{one.test} (yours)" if one.is_yours else None
            rate_points(
                panel,
                one.power,
                one.fail_share,
                low,
                high,
                test=one.test,
                label=label,
                horizontal=True,
                linewidth=0.4,
                clip_on=False,
                **look,
            )
    panel.set_xscale("function", functions=(lambda x: abs(x) ** 0.5 * (1 - 2 * (x < 0)), lambda x: x * abs(x)))
    panel.set_xticks(ticks := [0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.7, 1], [f"{tick:.0%}" for tick in ticks])
    panel.set(xlim=(0, 1), ylim=(0, 1))
    add_legend(figure)
    figure.set_label("Up and to the left is better. Larger marks are designs with more fits; bars are 95% limits.")
    return figure


def scoring_in_words(suite: str, alpha: float) -> str:
    low, high = FINDABLE
    folds = folds_in_words(**YARDSTICK[1])
    counted = f"a true advantage of {low:g} to {high:g} standard deviations of the estimate from {folds}"
    counted = "a real advantage" if suite == "classic" else counted
    return (
        "A design's Type I error is the share of trials in which it rejected the true "
        f"advantage at alpha = {alpha:g}. It fails on a problem if the lower end of that error's 95% interval "
        f"({CITATIONS['wilson1927'].short}) is above {LEEWAY * alpha:g}. Power "
        f"is the mean rate of rejecting zero over the problems with {counted}. "
        "For each design we also give its power at the largest threshold for p at which it fails no more often than "
        "the safest design. Standard errors are over problems, and for the worst case over trials."
    )
