"""A grid of panels at a journal's sizes, its legend, and its files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from calib._base.errors import InputError
from calib.figures.text import plain_text

FONT_SIZE = 8
PAGE_WIDTH = 7.0  # inches, across both columns of a page
_CHARACTERS_PER_INCH = 15
# Many journals refuse the default, Type 3. Without the second key, a minus sign embeds the font a second time.
_FONTS: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42}


def panel_grid(
    count: int,
    columns: int | None = None,
    *,
    titles: list[str] | None = None,
    xlabel: str = "",
    ylabel: str = "",
    panel_size: tuple[float, float] | None = None,
    sharex: bool = False,
    sharey: bool = True,
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels, row by row, and 8-point type.

    Parameters
    ----------
    count : int
    columns : int, optional
        By default up to three.
    titles : list of str, optional
        One for each panel, drawn as plain text and wrapped to fit.
    xlabel, ylabel : str
        For the bottom and the left panels.
    panel_size : (float, float), optional
        Width and height in inches. By default the panels fill the width of a page, or one panel that of a column.
    sharex, sharey : bool
        Whether the panels have the same limits.

    Examples
    --------
    >>> figure, panels = panel_grid(4, titles=["a", "b", "c", "d"], xlabel="k", ylabel="Type I error")
    >>> len(panels)
    4
    """
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    width, height = panel_size or (PAGE_WIDTH / max(columns, 2), 2.3)
    figure = Figure(figsize=(columns * width, rows * height + 0.5), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    panels: list[Axes] = []
    for place in range(count):
        first = panels[0] if panels else None
        panel = figure.add_subplot(grid[place], sharex=first if sharex else None, sharey=first if sharey else None)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=FONT_SIZE, length=2.5, labelleft=not (sharey and place % columns))
        panel.set_xlabel(xlabel if place + columns >= count else "", fontsize=FONT_SIZE)
        panel.set_ylabel("" if place % columns else ylabel, fontsize=FONT_SIZE)
        title = plain_text(titles[place], int((width - 0.4) * _CHARACTERS_PER_INCH)) if titles else ""
        panel.set_title(title, fontsize=FONT_SIZE, y=1)
        panels.append(panel)
    return figure, panels


def add_legend(figure: Figure, columns: int | None = None) -> Legend:
    """Put one legend below the panels, with each label once and the nominal line last.

    Examples
    --------
    >>> figure, (panel,) = panel_grid(1)
    >>> lines = panel.plot([0, 1], label="published")
    >>> len(add_legend(figure).get_texts())
    1
    """
    found = [pair for panel in figure.axes for pair in zip(*panel.get_legend_handles_labels(), strict=True)]
    found.sort(key=lambda pair: getattr(pair[0], "get_gid", str)() == "nominal")
    entries = {label: handle for handle, label in found}
    widest = max((len(line) for label in entries for line in label.split("\n")), default=0) / _CHARACTERS_PER_INCH
    return figure.legend(
        entries.values(),
        entries.keys(),
        loc="outside lower center",
        ncols=columns or max(1, int(figure.get_figwidth() / (widest + 0.55))),
        fontsize=FONT_SIZE,
        frameon=False,
        handlelength=2.6,
        columnspacing=1.2,
    )


def save_as(figure: Figure, path: str) -> None:
    """Write the one file that a command's --plot names."""
    if not path.lower().endswith((".png", ".pdf", ".svg")):
        raise InputError(f"--plot = {path!r}: should end in .png, .pdf or .svg")
    with matplotlib.rc_context(_FONTS):
        figure.savefig(path, dpi=200)


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Place the panels once. With its layout engine on, a figure is placed again and drawn twice for each file."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    try:
        yield
    finally:
        if engine:
            figure.set_layout_engine(engine)


def save_figure(figure: Figure, path: str | PathLike[str]) -> list[Path]:
    """Write `path`.png and `path`.pdf, and return their paths. The same figure gives the same bytes.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [file.name for file in save_figure(panel_grid(1)[0], f"{folder}/figures/type1")]
    ['type1.png', 'type1.pdf']
    """
    files = [Path(f"{path}.png"), Path(f"{path}.pdf")]
    files[0].parent.mkdir(parents=True, exist_ok=True)
    png, pdf = BytesIO(), BytesIO()
    with _laid_out(figure), matplotlib.rc_context(_FONTS):
        figure.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 3})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    for file, content in zip(files, (png, pdf), strict=True):
        file.write_bytes(content.getvalue())
    return files
