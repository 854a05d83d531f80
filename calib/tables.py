"""The one reader of people's tables, for `calib test` and the `table` source."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, takewhile
from os import PathLike
from pathlib import Path
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from calib.cells import MISSING, decimal_marks, tidy, with_types
from calib.errors import InputError, unknown

HEAD_ROWS = 60  # the header is looked for among these
UNNAMED = "Unnamed: "  # the start of the name of a column without one, as in pandas
_SUMMARY = re.compile(r"(grand )?total|sum|(mean|average|avg)( rank)?|median|std|sd|stdev", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?%?", re.IGNORECASE)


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


def plain_name(name: str) -> str:
    """A name without case, spaces, hyphens and underscores, which differ from one export to the next."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).casefold()


def find_name(wanted: str, names: Sequence[str], key: str) -> str:
    """The one of `names` that the user means by `key` = `wanted`: itself, or else its only other spelling."""
    matches = [wanted] if wanted in names else [name for name in names if plain_name(name) == plain_name(wanted)]
    if len(matches) != 1:
        raise unknown(key, wanted, map(repr, names))
    return matches[0]


def _read_parquet(content: bytes) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(content)).read(use_threads=False)
    names = ["" if name.startswith("__index_level_") else name.strip() for name in table.column_names]
    return _named([tidy(column) for column in table.columns], names)


def _decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # With more candidates, the few accents in a file of numbers are taken for other alphabets.
    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=float("inf")).best()
    if match is None or "\0" in str(match):
        raise InputError("this is not Parquet, or text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    return unicodedata.normalize("NFC", str(match))


def _read_text(text: str) -> pa.Table:
    from clevercsv import Detector

    sample = "".join(islice(io.StringIO(text[:200_000], newline=None), 25))
    dialect = Detector().detect(sample, delimiters=",;\t|") if sample.strip() else None
    delimiter = (dialect and dialect.delimiter) or ","
    quote, escape = ("'", "\\") if dialect and dialect.quotechar == "'" else ('"', None)  # Weka's, or the usual
    if f"{delimiter} {quote}" in text:  # PyArrow sees a quote only at the very start of a cell
        text = text.replace(f"{delimiter} {quote}", delimiter + quote)

    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, escapechar=escape)
    head = [([cell.strip() for cell in row], lines.tell(), reader.line_num) for row in islice(reader, HEAD_ROWS)]
    head = [entry for entry in head if any(entry[0]) and not _is_remark(delimiter.join(entry[0]), delimiter)]
    if not head:
        raise InputError("the file is empty")
    rows = [row for row, _, _ in head]
    top = _header_row(rows)
    names, start, line = head[top]
    if top + 1 == len(rows) and not text[start:].strip():
        return pa.table({})
    width = mode(len(row) for row in rows[top + 1 :] or [names])
    if any(names[width:]):
        width = len(names)
    names = (names + [""] * width)[:width]

    def parse(as_text: bool) -> list[pa.ChunkedArray]:
        return _parse(text[start:].encode(), width, line, (delimiter, quote, escape), as_text)

    columns = parse(as_text=False)
    if any(decimal_marks(column) == {","} for column in columns):  # then 1.234 may not be what it seemed
        columns = parse(as_text=True)
    return with_types(_without_filler(_named(columns, names)), semicolons=delimiter == ";")


def _is_remark(line: str, delimiter: str) -> bool:
    """Whether a line is blank, a code fence, or Excel's note of the separator."""
    return not line.strip(f' \t"{delimiter}') or line.startswith(("```", "sep="))


def _header_row(rows: list[list[str]]) -> int:
    """The row that names the columns. Titles are too short for it, or have a better row of names below them."""
    width = max(map(len, rows))
    used = [i for i in range(width) if 2 * sum(i < len(row) and row[i] != "" for row in rows[-20:]) > len(rows[-20:])]
    # The first column may be an index without a name.
    full = [n for n, row in enumerate(rows) if all(i < len(row) and row[i] for i in used[1:])] or [0]
    wordy = list(takewhile(lambda n: not any(_NUMBER.fullmatch(c) or (c and c in MISSING) for c in rows[n]), full))
    if 0 < len(wordy) <= 3 and len(wordy) < len(full):
        return max(reversed(wordy), key=lambda n: len(set(rows[n]) - {""}))
    names = rows[full[0]]
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if len(numbers) == len(names) and names != [str(i) for i in range(len(names))]:
        raise InputError(
            f"the first row holds only numbers ({', '.join(names[:3])}); add a header that names the columns"
        )
    return full[0]


def _parse(
    body: bytes, width: int, header_line: int, dialect: tuple[str, str, str | None], as_text: bool
) -> list[pa.ChunkedArray]:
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


def _without_filler(table: pa.Table) -> pa.Table:
    """Drop the empty rows, and the closing rows that a word such as Total or Mean marks as summaries."""
    if table.num_columns and all(column.null_count for column in table.columns):
        filled = pc.is_valid(table.column(0))
        for column in table.columns[1:]:
            filled = pc.or_(filled, pc.is_valid(column))
        table = table.filter(filled)
    while table.num_rows > 1:
        column = next(column for column in table.columns if column[-1].is_valid)
        word = column[-1]
        if not (_SUMMARY.fullmatch(str(word).rstrip(":.")) and pc.sum(pc.equal(column, word)).as_py() == 1):
            break
        table = table.slice(0, table.num_rows - 1)
    return table
