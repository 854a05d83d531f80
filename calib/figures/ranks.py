"""The critical-difference diagram (Demšar, 2006)."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from calib.figures.canvas import FONT_SIZE
from calib.figures.text import further_fonts, plain_text, shortened

_COLOUR = "#0072B2"
_AXIS, _TOP, _BAR, _NAME, _PAD = 3.6, 0.75, 0.09, 0.17, 0.12  # inches
_NOTE_CHARACTERS = 80


def rank_figure(
    names: Sequence[object],
    ranks: Sequence[float],
    bars: Sequence[tuple[float, float]],
    critical_difference: float,
    first: str,
    note: str,
) -> Figure:
    """Models on an axis of mean ranks, with `bars` from one rank to another below it. `first` says what rank 1 is."""
    count, order = len(names), np.argsort(ranks, kind="stable")
    figure = Figure()
    panel, on_left, overhang = figure.add_axes((0, 0, 1, 1)), (count + 1) // 2, _PAD * (count - 1) / _AXIS
    texts: tuple[list[Text], list[Text]] = [], []
    for place, model in enumerate(order):
        is_right = place >= on_left
        y = _BAR * len(bars) + _NAME * (count - place if is_right else place + 1)
        end = count + overhang if is_right else 1 - overhang
        panel.plot([ranks[model], ranks[model], end], [0, y, y], color="0.25", linewidth=0.7, clip_on=False)
        label = f" {plain_text(shortened(str(names[model])))} ({ranks[model]:.2f}) "
        family = ["sans-serif", *further_fonts(label)]
        side = "left" if is_right else "right"
        texts[is_right].append(panel.text(end, y, label, ha=side, va="center", fontsize=FONT_SIZE, family=family))
    for place, (low, high) in enumerate(bars, 1):
        panel.plot(
            [low - overhang / 4, high + overhang / 4], [_BAR * place] * 2, color=_COLOUR, linewidth=2.5, clip_on=False
        )
    ruler, y = [1, min(1 + critical_difference, count)], -0.5  # it can be longer than the whole axis
    panel.plot(
        ruler,
        [y, y],
        color=_COLOUR,
        linewidth=1,
        marker="|",
        markevery=1 + (critical_difference > count - 1),
        clip_on=False,
    )
    panel.text(1, y - 0.06, f"Critical difference: {critical_difference:.2f}", fontsize=FONT_SIZE, color=_COLOUR)

    depth = _BAR * len(bars) + _NAME * (on_left + 0.5)
    panel.set(xlim=(1, count), ylim=(depth, 0), yticks=[])
    panel.set_xticks([1, *(tick for tick in MaxNLocator(10, integer=True).tick_values(1, count) if 1 < tick <= count)])
    panel.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, labelsize=FONT_SIZE, length=2.5)
    panel.spines[["left", "right", "bottom"]].set_visible(False)
    panel.xaxis.set_label_position("top")
    panel.set_xlabel(f"Mean rank (1 is {first})", fontsize=FONT_SIZE)

    renderer, lines = RendererAgg(1, 1, figure.dpi), plain_text(note, _NOTE_CHARACTERS)
    widths = (max(text.get_window_extent(renderer).width for text in side) / figure.dpi for side in texts)
    left, right = (max(width, 0.5) + 2 * _PAD for width in widths)
    bottom = _PAD * (len(lines.splitlines()) + 1)
    width, height = left + _AXIS + right, bottom + depth + _TOP
    figure.set_size_inches(width, height)
    panel.set_position((left / width, bottom / height, _AXIS / width, depth / height))
    figure.text(0.5, _PAD / 2 / height, lines, fontsize=FONT_SIZE - 1, color="0.35", ha="center", va="bottom")
    figure.set_label(f"Mean ranks. {note}")
    return figure
