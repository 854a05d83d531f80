"""Text with separators, however a spreadsheet saved it, as a table of cells."""

import csv
import io
import re
import unicodedata
from functools import reduce
from itertools import islice
from statistics import mode
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from calib._base.errors import InputError
from calib.tabular.cell_values import tidy
from calib.tabular.edges import HEAD_ROWS, header_row

UNNAMED = "Unnamed: "  # the start of the name of a column without one, as in pandas
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None


def decode(content: bytes) -> str:
    from chardet import detect

    # With more candidates, the few accents in a file of numbers are taken for other alphabets.
    candidates = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
    encoding = detect(content, max_bytes=len(content) + 1, include_encodings=candidates)["encoding"]
    try:
        return unicodedata.normalize("NFC", content.decode(encoding or "binary").replace("\0", ""))
    except (UnicodeError, LookupError):
        raise InputError("this file's format or encoding is not known; save it as UTF-8 CSV") from None


def detect_dialect(text: str) -> Dialect:
    import clevercsv

    sample = "".join(islice(io.StringIO(text[:200_000], newline=None), 25))
    try:
        found = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample.strip() else None
    except clevercsv.Error as error:
        raise InputError(f"this cannot be read as CSV: {error}") from None
    delimiter = (found and found.delimiter) or ","
    is_wekas = found and found.quotechar == "'"
    return Dialect(delimiter, "'", "\\") if is_wekas else Dialect(delimiter)


def read_cells(text: str, dialect: Dialect) -> pa.Table:
    """The cells below the header, as text, without the empty rows."""
    delimiter, quote, escape = dialect
    if quote in text and f"{delimiter} {quote}" in text:  # PyArrow sees a quote only at the very start of a cell
        text = text.replace(f"{delimiter} {quote}", delimiter + quote)

    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)), delimiter=delimiter, quotechar=quote, escapechar=escape
    )
    head = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, HEAD_ROWS)]
    head = [entry for entry in head if any(entry[0]) and not _is_remark(delimiter.join(entry[0]), delimiter)]
    if not head:
        raise InputError("the file is empty")
    rows = [row for row, _ in head]
    top = header_row(rows, [line for _, line in head])
    names, line = head[top]
    start = next(islice(_LINE.finditer(text), line - 1, None)).end()
    if top + 1 == len(rows) and not text[start:].strip():
        return pa.table({})
    width = mode(len(row) for row in rows[top + 1 :] or [names])
    if any(names[width:]):
        width = len(names)
    if len(names) == width - 1 and text.startswith(quote, start) and rows[-1][-1]:
        names = ["", *names]  # R's write.table gives the row names no heading
    columns = _parse(pa.py_buffer(text.encode())[len(text[:start].encode()) :], width, line, dialect)
    if any(column.null_count < len(column) for column in columns[len(names) :]):
        raise InputError(
            f"the header has {len(names)} cells and the rows have {width}; name every column, and put quotes around "
            f"a cell that holds {delimiter!r}"
        )
    table = named(columns[: len(names)], names[:width])
    has_gaps = table.num_columns and all(column.null_count for column in table.columns)
    return table.filter(reduce(pc.or_, map(pc.is_valid, table.columns))) if has_gaps else table


def _is_remark(line: str, delimiter: str) -> bool:
    """Whether a line is blank, a code fence, or Excel's note of the separator."""
    return not line.strip(f' \t"{delimiter}') or line.startswith(("```", "sep="))


def _parse(body: pa.Buffer, width: int, header_line: int, dialect: Dialect) -> list[pa.ChunkedArray]:
    delimiter, quote, escape = dialect
    ragged = []

    def skip_remarks(row: pyarrow.csv.InvalidRow) -> str:
        if _is_remark(row.text, delimiter) or row.text.startswith("#"):
            return "skip"
        ragged.append(row)
        return "error"

    keys = [str(i) for i in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 26),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quote,
                escape_char=escape or False,
                newlines_in_values=True,
                invalid_row_handler=skip_remarks,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row, content = ragged[0], body.to_pybytes()
        line = header_line + len(content[: content.find(row.text.encode()) + 1].splitlines())
        raise InputError(
            f"line {line} has {row.actual_columns} cells where the header has {width} ({row.text[:40]!r}); "
            f"give it {width}, and put quotes around a cell that holds {delimiter!r}"
        ) from None
    return [tidy(column) for column in table.columns]


def named(columns: list[pa.ChunkedArray], names: list[str]) -> pa.Table:
    """A table in which every column has a name of its own. Those with neither a name nor cells are left out."""
    kept: dict[str, pa.ChunkedArray] = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if name in kept:
            raise InputError(f"two columns are named {name!r}; give each column a name of its own in one header row")
        if name or column.null_count < len(column):
            kept[name or f"{UNNAMED}{position}"] = column
    return pa.Table.from_arrays(list(kept.values()), names=list(kept))
