"""The one reader of people's tables, for `calib test` and the `table` source."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from calib._base.errors import InputError
from calib._base.spelling import find_name
from calib.tabular.cell_values import tidy, with_types
from calib.tabular.delimited import UNNAMED, Dialect, decode, detect_dialect, named, read_cells
from calib.tabular.edges import closing_labels

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Sheet:
    """A table, with what its numbers no longer show."""

    table: pa.Table
    written: pa.Table  # the same cells as the file spells them: 1.10 and not 1.1
    index: tuple[str, ...] = ()  # the columns that hold a pandas index or R's row names
    left_out: tuple[str, ...] = ()  # the labels of the closing rows that summed up the others


def read_table(path: str | PathLike[str]) -> pa.Table:
    """Read a CSV, TSV, Excel, JSON, Parquet or Feather file, however a spreadsheet saved it.

    Parameters
    ----------
    path
        The file, which may be compressed. ``book.xlsx#Name`` is one sheet of a workbook, and "-" is standard input.

    Returns
    -------
    pyarrow.Table
        Numeric columns hold numbers, empty cells are null, and text has no spaces around it. Titles above the header,
        empty rows and a row of totals at the end are left out.

    Examples
    --------
    >>> import calib
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "scores.csv")
    ...     _ = file.write_text("Results\\n\\nfold;tree\\n1;0,84\\n2;0,80\\n")
    ...     calib.read_table(file).to_pydict()
    {'fold': [1, 2], 'tree': [0.84, 0.8]}
    """
    return read_sheet(path).table


def read_sheet(path: str | PathLike[str]) -> Sheet:
    """Read a file, or standard input for "-". `book.xlsx#Name` is one sheet of a workbook."""
    file, tab = re.fullmatch(r"(?is)(.*?\.(?:xls.?|ods)(?=#)|.*)#?(.*)", str(path)).groups()  # type: ignore[union-attr]
    try:
        sheet = _parsed(sys.stdin.buffer.read() if file == "-" else _unpacked(Path(file)), file, tab)
    except MemoryError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}".splitlines()[0]) from None
    if sheet.table.num_rows == 0:
        raise InputError(f"{path}: there are no rows below the header")
    return sheet


def typed_sheet(table: pa.Table) -> Sheet:
    """Of a table that has types already, and perhaps pandas' notes on its index and categories."""
    notes = table.schema.pandas_metadata or {}
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    categories = {one.get("field_name") for one in notes.get("columns", []) if one["pandas_type"] == "categorical"}
    columns = [
        tidy(table[i].cast(pa.string()) if name in categories else table[i])
        for i, name in enumerate(table.column_names)
    ]
    table = named(columns, ["" if name.startswith("__index_level_") else name.strip() for name in table.column_names])
    index = [name for name in table.column_names if name.startswith(UNNAMED) or name in notes.get("index_columns", [])]
    return Sheet(table, table, tuple(index))


def _unpacked(path: Path) -> bytes:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with import_module("zipfile").ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
            if len(names) != 1:
                raise InputError(f"this archive holds {len(names)} files; unpack it, and name those to read")
            return archive.read(names[0])
    content = pa.input_stream(path).read() if suffix in (".zst", ".lz4") else path.read_bytes()
    return import_module(_COMPRESSIONS[suffix]).decompress(content) if suffix in _COMPRESSIONS else content


def _parsed(content: bytes, file: str, tab: str) -> Sheet:
    if content.startswith(b"PAR1"):
        return typed_sheet(import_module("pyarrow.parquet").ParquetFile(pa.BufferReader(content)).read())
    if content.startswith(b"ARROW1"):
        return typed_sheet(pa.ipc.open_file(content).read_all())
    dialect = Dialect(",")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        written = read_cells(_workbook_as_csv(content, file, tab), dialect)
    elif re.match(r'\s*(\[\s*)?\{\s*"', text := decode(content)):
        written = _json_cells(text)
    elif re.search(r"(?im)^@relation\s", text[:100_000]):
        raise InputError("this is an ARFF file, which is not read; have Weka save it as CSV")
    else:
        written = read_cells(text, dialect := detect_dialect(text))
    table = with_types(written, dialect.delimiter == ";")
    if left_out := closing_labels(written, table):
        table = with_types(written := written[: -len(left_out)], dialect.delimiter == ";")
    index = [name for i, name in enumerate(table.column_names) if name.startswith(UNNAMED + "0" * (i > 0))]
    return Sheet(table, written, tuple(index), tuple(left_out))


def _workbook_as_csv(content: bytes, file: str, tab: str) -> str:
    book = import_module("python_calamine").load_workbook(io.BytesIO(content))
    filled = {
        name: rows
        for name in book.sheet_names
        if (rows := book.get_sheet_by_name(name, load_merged_cells=False).to_python())
    }
    if len(filled) > 1 and not tab:
        raise InputError(f"it has several sheets; give one of: {', '.join(repr(f'{file}#{name}') for name in filled)}")
    rows = filled[find_name(tab, list(filled), "the sheet")] if tab else next(iter(filled.values()), [])
    csv.writer(text := io.StringIO()).writerows(
        [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _json_cells(text: str) -> pa.Table:
    """Of records, one to a line or in a list; or of columns, as lists or by row label. Numbers keep their spelling."""
    decoder, end, items = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str), 0, []
    while start := _VISIBLE.search(text, end):
        item, end = decoder.raw_decode(text, start.start())
        items += item if isinstance(item, list) else [item]
    if len(items) == 1:
        lists = {name: cells for name, cells in _fields(items[0]) if isinstance(cells, list)}
        if len(lists) > 1 and len({len(cells) for cells in lists.values()}) == 1:
            items = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
        elif tables := [cells for name, cells in lists.items() if name == "data" or len(lists) == 1]:
            items = (
                [dict(zip(lists["columns"], row, strict=True)) for row in tables[0]]
                if "columns" in lists
                else tables[0]
            )
        elif all(isinstance(cells, dict) for cells in items[0].values()):
            labels = dict.fromkeys(label for cells in items[0].values() for label in cells)
            items = [{"": label} | {name: cells.get(label) for name, cells in items[0].items()} for label in labels]
    if not all(isinstance(item, dict) for item in items):
        raise InputError("this JSON is not a table; it should hold an object for each row, or a list for each column")
    if not set(map(type, chain.from_iterable(map(dict.values, items)))) <= {str, type(None)}:
        items = [{name: _text(cell) for name, cell in _fields(item)} for item in items]
    rows = [item for item in items if any(item.values())]
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    return named([tidy(pa.chunked_array([[row.get(name) for row in rows]], pa.string())) for name in names], names)


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield from _fields(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _text(cell: Any) -> str | None:
    if isinstance(cell, list) and len(cell) == 1:
        return _text(cell[0])
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell)
