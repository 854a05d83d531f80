"""Where a table starts and ends on a sheet that also has titles above it and totals below."""

import re
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from calib.cells import MISSING
from calib.errors import InputError

_SUMMARY = re.compile(
    r"(grand)?total|sum|overall|(mean|average|avg)(rank)?|median|(min|max)(imum)?|variance"
    r"|sd|std(dev|err)?|stdev|standard(deviation|error)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?%?", re.IGNORECASE)


def header_row(rows: list[list[str]], lines: list[int]) -> int:
    """The row that names the columns. Titles are too short for it, or have a better row of names below them.

    `lines` has the number of each row's line, which shows the blank lines between them.
    """
    width = max(map(len, rows))
    used = [i for i in range(width) if 2 * sum(i < len(row) and row[i] != "" for row in rows[-20:]) > len(rows[-20:])]

    def is_wordy(row: list[str]) -> bool:
        return not any(_NUMBER.fullmatch(cell) or (cell and cell in MISSING) for cell in row)

    def is_full(row: list[str]) -> bool:  # one column may be an index without a name
        gaps = [i for i in used if i >= len(row) or not row[i]]
        return gaps in ([], used[:1]) or (len(gaps) == 1 and len(used) > 2 and is_wordy(row))

    def merit(n: int) -> tuple[int, bool]:
        set_apart = rows[n][0].startswith("#") or lines[n + 1] > lines[n] + 1
        return len(set(rows[n]) - {""}), not set_apart

    full = [n for n, row in enumerate(rows) if is_full(row)] or [0]
    wordy = list(takewhile(lambda n: is_wordy(rows[n]), full))
    if 0 < len(wordy) <= 3 and len(wordy) < len(full):
        return max(wordy, key=merit)
    names = rows[full[0]]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if len(numbers) == len(names) and names != [str(i) for i in range(len(names))]:
        raise InputError(
            f"the first row holds only numbers ({', '.join(names[:3])}); add a header that names the columns"
        )
    return full[0]


def without_filler(table: pa.Table) -> pa.Table:
    """Drop the empty rows, and the closing rows that a word such as Total or Mean marks as summaries."""
    if table.num_columns and all(column.null_count for column in table.columns):
        filled = pc.is_valid(table.column(0))
        for column in table.columns[1:]:
            filled = pc.or_(filled, pc.is_valid(column))
        table = table.filter(filled)
    while table.num_rows > 1:
        column = next(column for column in table.columns if column[-1].is_valid)
        word = column[-1]
        if not (_SUMMARY.fullmatch(re.sub(r"[\s:._]", "", str(word))) and pc.sum(pc.equal(column, word)).as_py() == 1):
            break
        table = table.slice(0, table.num_rows - 1)
    return table
