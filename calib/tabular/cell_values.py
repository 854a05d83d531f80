"""What the cells of a table mean: which are missing, and which columns of text are numbers or flags."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib._base.errors import InputError

# What R, pandas, Weka, databases and spreadsheets write for a missing number. In a column of text they are text.
MISSING = ["", *"NA N/A n/a NaN nan NULL null None ? - #N/A #DIV/0! #VALUE! #NUM!".split()]  # noqa: SIM905
_MISSING = "^(" + "|".join(rf"\Q{word}\E" for word in MISSING) + ")$"
_FLAG = f"(?i:^(true|false)$)|{_MISSING}"
_THOUSANDS = {".": "[, ]", ",": "[. ]"}  # by decimal mark
_SPREAD = r"(\d%?) *(?:(?:±|\+/?-|\$?\\pm\$?) *[\d.,]+|\((?:± *)?[\d.,]+%?\))(%?)$"  # as in 0.84 ± 0.02 and 0.84 (0.02)


def _number(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+)"
    return rf"(?i)^[-+]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity)$"


def _null_where(column: pa.ChunkedArray, mask: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, pa.nulls(1, column.type)[0], column) if pc.any(mask).as_py() else column


def _all_match(column: pa.ChunkedArray, pattern: str) -> bool:
    parts = column[:100], column[100:]  # most columns that fail do so in their first rows
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts if len(part))


def _has_codes(cells: pa.ChunkedArray) -> bool:
    """Whether some cell is a whole number with a leading zero, as 007 is."""
    is_padded = pc.and_(pc.starts_with(cells, "0"), pc.ascii_is_decimal(cells))
    return (pc.max(pc.binary_length(cells).filter(is_padded)).as_py() or 0) > 1


def _any_match(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _currencies(text: pa.ChunkedArray) -> set[str]:
    return set(pc.unique(pc.replace_substring_regex(text, r"\P{Sc}", "")).to_pylist()) - {"", None}


def _plain_digits(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without a spread or a unit that all share, in ASCII digits and signs; null for a missing number."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    text = pc.replace_substring_regex(_null_where(text, pc.match_substring_regex(text, _MISSING)), _SPREAD, r"\1\2")
    if _all_match(text, "%$"):
        text = pc.utf8_rtrim(text, "% ")
    if _any_match(text, r"\p{Sc}") and len(_currencies(text)) == 1:
        text = pc.replace_substring_regex(text, r" *\p{Sc} *", "")
    return pc.replace_substring_regex(text, r"^(?:\((\d[\d., ]*)\)|(\d[\d., ]*)-)$", r"-\1\2")  # accountants' negatives


def tidy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as numbers, flags or stripped text, with null for NaN and for empty text. Categories become text."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        return column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        numbers = column if kind == pa.float32() else column.cast(pa.float64())
        return _null_where(numbers, pc.is_nan(numbers))
    text = column.cast(pa.string())
    # As signed bytes, blanks and all that is not ASCII come first. To look at those is far quicker than to trim.
    if any(np.frombuffer(chunk.buffers()[2] or b"", np.int8).min(initial=127) <= ord(" ") for chunk in text.chunks):
        text = pc.utf8_trim_whitespace(text)
    return _null_where(text, pc.invert(pc.binary_length(text).cast(pa.bool_())))


def numbers_in(column: pa.ChunkedArray) -> NDArray[np.float64]:
    """Each cell's number, or NaN where it has none. PyArrow's own conversion would import pandas."""
    if column.type == pa.string():
        if 2 * len(distinct := pc.unique(column)) < len(column):  # each text is then read once
            places = np.from_dlpack(pc.index_in(column, distinct).combine_chunks()).astype(np.intp)
            return numbers_in(pa.chunked_array([distinct]))[places]
        cells = _plain_digits(column)
        readings = [(_null_where(cells, pc.invert(pc.match_substring_regex(cells, _number(m)))), m) for m in _THOUSANDS]
        column = _as_numbers(*min(readings, key=lambda reading: reading[0].null_count))
    if len(column) and not column.null_count:
        return np.array(np.from_dlpack(column.cast(pa.float64(), safe=False).combine_chunks()))
    numbers = np.full(len(column), np.nan)
    if column.null_count < len(column):
        filled = np.from_dlpack(column.is_valid().cast(pa.uint8()).combine_chunks()).view(np.bool_)
        numbers[filled] = np.from_dlpack(column.drop_null().cast(pa.float64(), safe=False).combine_chunks())
    return numbers


def last_digit(written: pa.ChunkedArray) -> float:
    """The unit to which a column was rounded: 0.01 for 0.84. Whole numbers are exact, unless they are percentages."""
    text = written[:1000].cast(pa.string()).drop_null()
    decimals = [len(re.sub(r"^[^.,±(]*(?:[.,](\d*))?.*", r"\1", cell)) for cell in text.to_pylist()]
    return 10.0 ** -max(decimals, default=0) if any(decimals) or _all_match(text, "%") else 0.0


def _decimal_marks(column: pa.ChunkedArray) -> set[str]:
    """The decimal marks, "." and ",", under which every cell of a text column is a number or missing."""
    samples = (_plain_digits(cells) for cells in (column[:100], column))  # most text shows in its first rows
    fitting = set(_THOUSANDS)
    while fitting and (cells := next(samples, None)) is not None:
        fitting = {mark for mark in fitting if _all_match(cells, _number(mark))}
    return fitting


def first_non_number(column: pa.ChunkedArray) -> tuple[int, str] | None:
    """The row, from 0, and the text of the first stray cell in a text column that is nearly all numbers."""
    if column.type != pa.string():
        return None
    cells = _plain_digits(column)
    strays = pc.indices_nonzero(pc.invert(pc.match_substring_regex(cells, f"{_number('.')}|{_number(',')}")))
    filled = len(cells) - cells.null_count
    if not 0 < len(strays) <= max(filled / 20, min(2, filled / 3)):
        return None
    row = strays[0].as_py()
    return row, column[row].as_py()


def respellings(columns: list[pa.ChunkedArray]) -> dict[str, str]:
    """Each text that occurs once or twice and differs from a common one only in case, width or a full stop."""
    counts: Counter[str] = Counter()
    for column in columns:
        if column.type == pa.string():
            counts.update(
                {entry["values"]: entry["counts"] for entry in pc.value_counts(column.drop_null()).to_pylist()}
            )
    usual: dict[str, str] = {}
    strays = {}
    for text, count in counts.most_common():
        common = usual.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if count <= 2 and counts[common] > 2 * count:
            strays[text] = common
    return strays


def refuse_respelt(columns: list[pa.ChunkedArray]) -> None:
    """Refuse such a text among classes, where a guess would change what counts as right."""
    for text, common in respellings(columns).items():
        raise InputError(f"the class {text!r} looks like another spelling of {common!r}; spell them alike")


def with_types(table: pa.Table, semicolons: bool) -> pa.Table:
    """Turn the columns of a table of text that hold only numbers, or only true and false, into such.

    A column such as 1,234 or 1.234 takes the decimal mark that the file's other columns settle. 007 is a code.
    """
    columns = dict(zip(table.column_names, table.columns, strict=True))
    numeric = {name: cells for name, cells in columns.items() if not _has_codes(cells)}
    plain = {name: numbers for name, cells in numeric.items() if (numbers := _cast(cells)) is not None}
    marks = {name: _decimal_marks(cells) for name, cells in numeric.items() if name not in plain}
    if any(fitting and _any_match(columns[name], ",") for name, fitting in marks.items()):
        marks |= {name: _decimal_marks(columns[name]) for name in plain}  # 1.234 may not be what it seemed
    settled = {mark for fitting in marks.values() if len(fitting) == 1 for mark in fitting}
    for name, fitting in marks.items():
        if len(fitting) == 2:
            fitting = settled if len(settled) == 1 else {_lone_mark(name, columns[name], semicolons)}
        if fitting:
            plain[name] = _as_numbers(_plain_digits(columns[name]), *fitting)
        elif _all_match(columns[name][:100], _FLAG):
            distinct = pa.chunked_array([pc.unique(columns[name])])
            if _all_match(distinct, _FLAG):
                plain[name] = _plain_digits(distinct).cast(pa.bool_()).take(pc.index_in(columns[name], distinct))
    return pa.Table.from_arrays(list((columns | plain).values()), names=table.column_names)


def _cast(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(kind)  # a cast that fails goes on to the end
            return tidy(cells.cast(kind))
    return None


def _lone_mark(name: str, column: pa.ChunkedArray, semicolons: bool) -> str:
    with_comma = column.filter(pc.match_substring(column, ","))
    if len(with_comma) and not semicolons:
        raise InputError(
            f"column {name!r} has {with_comma[0].as_py()!r}, where the comma could mark decimals or thousands; "
            "save it with a decimal point and no thousands separator"
        )
    return "," if len(with_comma) else "."


def _as_numbers(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    digits = pc.replace_substring(pc.replace_substring_regex(column, _THOUSANDS[mark], ""), mark, ".")
    return digits.cast(pa.int64() if _all_match(digits, r"^-?\d{1,18}$") else pa.float64())
