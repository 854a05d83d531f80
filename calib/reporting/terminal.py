"""A table as plain text. What does not fit moves into headings; nothing is cut off."""

from collections.abc import Sequence

from rich.cells import cell_len

from calib._base.spelling import one_line, wrapped
from calib.reporting.numbers import is_numeric
from calib.reporting.table import GAP, Table, column_width, header_lines


def as_text(table: Table, width: int) -> str:
    """The table on lines of `width` characters, unless its measured columns alone need more."""
    n_keys = table.keys_in_headings(width)
    columns = table.columns(n_keys)
    layout = [(column_width(header, cells), is_numeric(cells)) for header, cells in columns.items()]

    def aligned(cells: Sequence[str]) -> str:
        spaces = (" " * (size - cell_len(cell)) for cell, (size, _) in zip(cells, layout, strict=True))
        parts = zip(cells, spaces, layout, strict=True)
        return (" " * GAP).join(space + cell if right else cell + space for cell, space, (_, right) in parts).rstrip()

    headers = zip(*(header_lines(one_line(header)) for header in columns), strict=True)
    lines = [
        *(wrapped(text, width) for text in table.above),
        *[""] * bool(table.above),
        *filter(None, map(aligned, headers)),
    ]
    lines.append(aligned(["-" * size for size, _ in layout]))
    for number, (heading, rows) in enumerate(table.sections(n_keys)):
        lines += [""] * bool(number) + [wrapped(f"{heading}:", width)] * bool(heading) + list(map(aligned, rows))
    return "\n".join([*lines, "", *(wrapped(text, width) for text in table.below)])
