"""The figures of comparisons: one model or pair to a line."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from calib.comparing.wording import Compared, basis, direction, metric_words
from calib.figures.canvas import PAGE_WIDTH, panel_grid
from calib.figures.layout import fix_layout
from calib.figures.text import plain_text, shortened

_COLOUR, _LINE_HEIGHT, _LABEL_CHARACTERS = "#0072B2", 0.3, 32
_TITLE_CHARACTERS = 44


def comparison_figure(result: Compared, limits: Any, level: float) -> Figure:
    """Each split's score on the left; the estimate and its interval on the right."""
    metric, is_pair = metric_words(result), result.scores_b is not None
    estimate = f"Advantage of {shortened(result.names[0])}" if is_pair else "Mean score"
    titles = ["Score on each split, and the mean", estimate + f", with its {100 * level:g}% interval" * bool(limits)]
    labels = [f"{metric} ({direction(result)})", f"difference in {metric}" if is_pair else metric]
    figure, (left, right) = _canvas(result.names, titles, labels, 1.4)
    for y, (scores, mean) in enumerate(zip((result.scores_a, result.scores_b), result.means, strict=False)):
        spread = y + np.linspace(-0.2, 0.2, scores.size) * (scores.size > 1)
        left.plot(scores.ravel(), spread, "o", color="0.55", markersize=2.5, alpha=0.7, markeredgewidth=0)
        left.vlines(mean, y - 0.33, y + 0.33, color=_COLOUR, linewidth=1.8, zorder=3)
    middle = (len(result.names) - 1) / 2
    _intervals(right, [middle], [result.estimate], [limits], [True], result.null)
    return _finished(figure, f"{titles[0]} (left). {titles[1]} (right). {basis(result)}")


def ranking_figure(
    scores: Sequence[Compared], leads: Sequence[Compared], limits: Sequence[Any], kept: Sequence[bool], level: float
) -> Figure:
    """`scores` are the models, best first, and `leads` the advantage of each but the first over the first.

    `limits` are the intervals of both, in that order.
    """
    names, metric, count = [one.names[0] for one in scores], metric_words(scores[0]), len(scores)
    titles = [f"Mean score, with its {100 * level:g}% interval", f"Advantage over {shortened(names[0])}"]
    labels = [f"{metric} ({direction(scores[0])})", f"difference in {metric}"]
    figure, (left, right) = _canvas(names, titles, labels, 0.6 + _LINE_HEIGHT * count)
    _intervals(left, range(count), [one.means[0] for one in scores], limits[:count], kept, None)
    _intervals(right, range(count), [0, *(one.mean_difference for one in leads)], [None, *limits[count:]], kept, 0)
    key = "Filled: cannot be told from the best after Holm's adjustment. The intervals are not adjusted."
    return _finished(figure, f"{titles[0]} (left). {titles[1]} (right). {key} {basis(leads[0])}", key)


def _canvas(names: Sequence[str], titles: list[str], labels: list[str], height: float) -> tuple[Figure, list[Axes]]:
    figure, panels = panel_grid(2, panel_size=(PAGE_WIDTH / 2, height))
    ticks = [plain_text(shortened(name), _LABEL_CHARACTERS) for name in names]
    for panel, title, label in zip(panels, titles, labels, strict=True):
        panel.title.set_text(plain_text(title, _TITLE_CHARACTERS))
        panel.xaxis.label.set_text(plain_text(shortened(label)))
        panel.set_yticks(range(len(names)), ticks)
        panel.set_ylim(len(names) - 0.5, -0.5)
        panel.tick_params(left=False)
        panel.spines["left"].set_visible(False)
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return figure, panels


def _intervals(
    panel: Axes,
    places: Sequence[float],
    values: Sequence[float],
    limits: Sequence[Any],
    filled: Sequence[bool],
    null: Any,
) -> None:
    """An end that is infinite runs to the edge, where it gets an arrow. Two such ends say nothing, and get no bar."""
    limits = [own if own and any(map(isfinite, own)) else None for own in limits]
    finite = [*values, *(end for own in limits for end in own or () if isfinite(end)), *[null] * (null is not None)]
    pad = 0.08 * (np.ptp(finite) or abs(finite[0]) or 1)
    is_open = [any(own and not isfinite(own[side]) for own in limits) for side in (0, 1)]
    edges = min(finite) - pad * (1 + 3 * is_open[0]), max(finite) + pad * (1 + 3 * is_open[1])
    for y, value, own, is_filled in zip(places, values, limits, filled, strict=True):
        if own:
            panel.hlines(y, *np.clip(own, *edges), color=_COLOUR, linewidth=1.2)
            for end, edge, arrow in zip(own, edges, "<>", strict=True):
                if not isfinite(end):
                    panel.plot(edge, y, arrow, color=_COLOUR, markersize=4, clip_on=False)
        panel.plot(value, y, "o", color=_COLOUR, markerfacecolor=_COLOUR if is_filled else "white", markersize=5)
    if null is not None:
        panel.axvline(null, color="0.25", linestyle=":", linewidth=1, zorder=1.5)
    panel.set_xlim(edges)


def _finished(figure: Figure, caption: str, note: str = "") -> Figure:
    figure.set_label(caption)
    fix_layout(figure, note)
    return figure
