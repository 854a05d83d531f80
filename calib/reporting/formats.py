"""A table in the format that was asked for."""

import shutil
from typing import Literal, get_args

from calib._base.errors import unknown
from calib.reporting.latex import as_latex
from calib.reporting.markdown import markdown_table, markdown_text
from calib.reporting.table import Table
from calib.reporting.terminal import as_text

Format = Literal["text", "markdown", "latex"]
_PIPE_WIDTH = 120


def render_table(table: Table, format: Format, width: int | None = None) -> str:
    if format not in get_args(Format):
        raise unknown("format", format, get_args(Format))
    if format == "text":
        return as_text(table, width or shutil.get_terminal_size((_PIPE_WIDTH, 0)).columns)
    return as_latex(table) if format == "latex" else as_markdown(table)


def as_markdown(table: Table, n_keys: int = 0) -> str:
    """One table; or one for each combination of the first `n_keys` keys, under a heading."""
    parts, header = [markdown_text(" ".join(table.above))], list(table.columns(n_keys))
    for heading, rows in table.sections(n_keys):
        parts += [f"### {markdown_text(heading)}"] * bool(heading) + [markdown_table(rows, header)]
    return "\n\n".join(filter(None, [*parts, markdown_text(" ".join(table.below))]))
