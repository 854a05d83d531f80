"""report.md, and the figures that it shows."""

from collections.abc import Collection
from pathlib import Path

from calib.reporting.formats import as_markdown
from calib.reporting.markdown import markdown_text
from calib.reporting.table import USUAL_COLUMNS, summary_table
from calib.results.result import Result

REPORT = "report.md"
FIGURES = "figures"
MOST_ROWS = 2000
_COLUMNS = ("n_train", "fits", *USUAL_COLUMNS, "adjusted_power", "width")
_TITLE = "# Type I error and power"
_MARK = "<!-- calib plot keeps what stands above this line, and writes the rest anew. -->"


def write_report(result: Result, top: str | None = None, *, figures: Collection[str] | None = None) -> Path:
    """Write report.md and figures/ in a result's folder: the rates, the figures, the methods and the references.

    Parameters
    ----------
    result
        What `run` or `load` returned.
    top
        Markdown to stand above the usual sections, title included. It can show figures of its own, saved under
        ``result.folder / "figures"``. By default the top of an existing report is kept.
    figures
        Draw only these of the figures that `Result.plot` names; by default all.

    Returns
    -------
    pathlib.Path
        The report's path.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": "mcnemar"}}, trials=200)
    >>> calib.write_report(result, "# My study", figures=[]).read_text(encoding="utf-8").splitlines()[0]
    '# My study'
    """
    path = result.folder / REPORT
    if top is None:
        kept, mark, _ = (path.read_text(encoding="utf-8") if path.exists() else "").partition(_MARK)
        top = kept if mark else _TITLE
    table = summary_table(result.grid(), _COLUMNS, MOST_ROWS)
    sections = {
        "Rates": as_markdown(table, table.n_leading),
        "Figures": "\n\n".join(_write_figures(result, figures)),
        "Notes on the data": "\n".join(f"- {markdown_text(note)}" for note in result.notes),
        "Methods": result.methods("markdown"),
        "References": result._methods[1].as_markdown(),
    }
    parts = [top.strip(), _MARK, *(f"## {title}\n\n{text}" for title, text in sections.items() if text)]
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return path


def _write_figures(result: Result, names: Collection[str] | None) -> list[str]:
    """Returns the Markdown that shows them. A figure that needs missing trials stays as it was."""
    from calib.figures.canvas import save_figure
    from calib.figures.choice import plots_of

    parts = []
    for plot in plots_of(result.stored, result.grid()):
        if names is not None and plot.name not in names:
            continue
        stem = f"{FIGURES}/{plot.name}"
        if result.has_trials or not plot.needs_trials:
            save_figure(plot.figure(), result.folder / stem)
        if (result.folder / f"{stem}.png").exists():
            parts += [f"![{plot.name}]({stem}.png)", f"{markdown_text(plot.caption)} [PDF]({stem}.pdf)"]
        else:
            parts.append(f"The figure {plot.name} needs trials/, which this folder lacks.")
    return parts
