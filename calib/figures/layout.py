"""Margins in inches, from the sizes of the titles and the legend. Much quicker than a constrained layout."""

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure

from calib.figures.canvas import FONT_SIZE
from calib.figures.text import further_fonts

_LINE = 1.25 * FONT_SIZE / 72
_TICKS, _LABEL, _PAD = 0.23, 0.2, 0.1
_COLOUR_BAR = 0.75


def fix_layout(figure: Figure, note: str = "") -> None:
    """Place the panels of `panel_grid`, and make the figure taller by what its text needs. `note` goes on top."""
    figure.set_layout_engine(None)  # with "none", each saving would still draw twice
    panels = [panel for panel in figure.axes if panel.get_subplotspec()]
    bars = [bar for bar in figure.axes if bar not in panels]
    ticks = [text for panel in panels for text in panel.get_yticklabels()]
    entries = [text for legend in figure.legends for text in legend.get_texts()]
    for text in [*ticks, *entries, *(text for panel in panels for text in (panel.title, panel.xaxis.label))]:
        if others := further_fonts(text.get_text()):
            text.set_fontfamily([*text.get_fontfamily(), *others])
    grid = panels[0].get_gridspec()
    assert grid is not None
    renderer, (rows, columns), (width, height) = (
        RendererAgg(1, 1, figure.dpi),
        grid.get_geometry(),
        figure.get_size_inches(),
    )
    legend = sum(legend.get_window_extent(renderer).height for legend in figure.legends) / figure.dpi
    title = max(len(panel.get_title().splitlines()) for panel in panels) * _LINE + _PAD
    tick_width = max(text.get_window_extent(renderer).width for text in ticks) / figure.dpi + _PAD
    has_inner_ticks = columns > 1 and bool(panels[1].get_yticklabels())

    left, right = tick_width + _LABEL * bool(panels[0].get_ylabel()) + _PAD / 2, _COLOUR_BAR if bars else 1.5 * _PAD
    top, bottom = title + (_LINE + _PAD) * bool(note), _TICKS + _LABEL + legend + _PAD * bool(legend)
    across = 2.5 * _PAD + tick_width * has_inner_ticks
    down = title + _TICKS + _PAD / 2 + _LABEL * bool(len(panels) % columns)
    panel_width = (width - left - right - across * (columns - 1)) / columns
    panel_height = (height - 0.5) / rows - 0.5
    height = top + bottom + rows * panel_height + (rows - 1) * down
    figure.set_size_inches(width, height)
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        x, y = left + column * (panel_width + across), bottom + (rows - 1 - row) * (panel_height + down)
        panel.set_position((x / width, y / height, panel_width / width, panel_height / height))
        # Fixed places spare Matplotlib from measuring every tick label at each drawing.
        panel.xaxis.set_label_coords(0.5, -_TICKS / panel_height)
        panel.yaxis.set_label_coords(-tick_width / panel_width, 0.5)
    for bar in bars:
        y = height - top - panel_height
        bar.set_position((1 - (right - _PAD) / width, y / height, _PAD / width, panel_height / height))
    if note:
        figure.text(0.5, 1 - _PAD / 2 / height, note, fontsize=FONT_SIZE - 1, color="0.35", ha="center", va="top")
