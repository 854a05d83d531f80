"""The one reader of people's tables, for `calib test` and the `table` source."""

import csv
import io
import unicodedata
from itertools import islice
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from calib.cells import decimal_marks, tidy, with_types
from calib.errors import InputError
from calib.table_edges import header_row, without_filler

HEAD_ROWS = 60  # the header is looked for among these
UNNAMED = "Unnamed: "  # the start of the name of a column without one, as in pandas


class _Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None


def read_table(path: str | PathLike[str]) -> pa.Table:
    """Read a CSV, TSV or Parquet file, however a spreadsheet saved it.

    Numeric columns come back numeric, empty cells null and text stripped. Titles above the header, empty rows and
    a row of totals at the end are left out.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "scores.csv").write_text("Results\\n\\nfold;tree\\n1;0,84\\n2;0,80\\n")
    ...     read_table(Path(folder, "scores.csv")).to_pydict()
    {'fold': [1, 2], 'tree': [0.84, 0.8]}
    """
    try:
        content = Path(path).read_bytes()
        table = _read_parquet(content) if content.startswith(b"PAR1") else _read_text(_decode(content))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}".splitlines()[0]) from None
    except (InputError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{path}: {error}".splitlines()[0]) from None
    if table.num_rows == 0:
        raise InputError(f"{path}: there are no rows below the header")
    return table


def _read_parquet(content: bytes) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    names = ["" if name.startswith("__index_level_") else name.strip() for name in table.column_names]
    return _named([tidy(column) for column in table.columns], names)


def _decode(content: bytes) -> str:
    from chardet import detect

    # With more candidates, the few accents in a file of numbers are taken for other alphabets.
    candidates = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
    encoding = detect(content, max_bytes=len(content) + 1, include_encodings=candidates)["encoding"]
    try:
        return unicodedata.normalize("NFC", content.decode(encoding or "binary").replace("\0", ""))
    except (UnicodeError, LookupError):
        raise InputError(
            "this is not Parquet, or text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 CSV"
        ) from None


def _dialect(text: str) -> _Dialect:
    import clevercsv

    sample = "".join(islice(io.StringIO(text[:200_000], newline=None), 25))
    try:
        found = clevercsv.Detector().detect(sample, delimiters=",;\t|") if sample.strip() else None
    except clevercsv.Error as error:
        raise InputError(f"this cannot be read as CSV: {error}") from None
    delimiter = (found and found.delimiter) or ","
    is_wekas = found and found.quotechar == "'"
    return _Dialect(delimiter, "'", "\\") if is_wekas else _Dialect(delimiter)


def _read_text(text: str) -> pa.Table:
    delimiter, quote, escape = dialect = _dialect(text)
    if f"{delimiter} {quote}" in text:  # PyArrow sees a quote only at the very start of a cell
        text = text.replace(f"{delimiter} {quote}", delimiter + quote)

    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, escapechar=escape)
    head = [([cell.strip() for cell in row], lines.tell(), reader.line_num) for row in islice(reader, HEAD_ROWS)]
    head = [entry for entry in head if any(entry[0]) and not _is_remark(delimiter.join(entry[0]), delimiter)]
    if not head:
        raise InputError("the file is empty")
    rows = [row for row, _, _ in head]
    top = header_row(rows, [line for _, _, line in head])
    names, start, line = head[top]
    if top + 1 == len(rows) and not text[start:].strip():
        return pa.table({})
    width = mode(len(row) for row in rows[top + 1 :] or [names])
    if any(names[width:]):
        width = len(names)
    if len(names) == width - 1 and text[start:].startswith(quote) and rows[-1][-1]:
        names = ["", *names]  # R's write.table gives the row names no heading

    def parse(as_text: bool) -> list[pa.ChunkedArray]:
        return _parse(text[start:].encode(), width, line, dialect, as_text)

    columns = parse(as_text=False)
    # With commas in numbers, 1.234 may not be what it seemed, and the decimal mark is settled over all the columns.
    if any(decimal_marks(column) and pc.any(pc.match_substring(column, ",")).as_py() for column in columns):
        columns = parse(as_text=True)
    if any(column.null_count < len(column) for column in columns[len(names) :]):
        raise InputError(
            f"the header has {len(names)} cells and the rows have {width}; name every column, and put quotes around "
            f"a cell that holds {delimiter!r}"
        )
    return with_types(without_filler(_named(columns[: len(names)], names[:width])), semicolons=delimiter == ";")


def _is_remark(line: str, delimiter: str) -> bool:
    """Whether a line is blank, a code fence, or Excel's note of the separator."""
    return not line.strip(f' \t"{delimiter}') or line.startswith(("```", "sep="))


def _parse(body: bytes, width: int, header_line: int, dialect: _Dialect, as_text: bool) -> list[pa.ChunkedArray]:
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
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()) if as_text else None,
                null_values=[""],
                true_values=[],
                false_values=[],
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        line = header_line + len(body[: body.find(row.text.encode()) + 1].splitlines())
        raise InputError(
            f"line {line} has {row.actual_columns} cells where the header has {width} ({row.text[:40]!r}); "
            f"give it {width}, and put quotes around a cell that holds {delimiter!r}"
        ) from None
    return [tidy(column) for column in table.columns]


def _named(columns: list[pa.ChunkedArray], names: list[str]) -> pa.Table:
    named: dict[str, pa.ChunkedArray] = {}
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if name in named:
            raise InputError(f"two columns are named {name!r}; give each column a name of its own in one header row")
        if name or column.null_count < len(column):
            named[name or f"{UNNAMED}{position}"] = column
    return pa.Table.from_arrays(list(named.values()), names=list(named))
