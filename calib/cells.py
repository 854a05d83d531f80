"""What the cells of a table mean: which are missing, and which columns of text are numbers or flags."""

import unicodedata
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from calib.errors import InputError

# What R, pandas, Weka, databases and spreadsheets write for a missing number. In a column of text they are text.
MISSING = [
    "",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NULL",
    "null",
    "None",
    "?",
    "-",
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#NUM!",
]
_MISSING = "^(" + "|".join(rf"\Q{word}\E" for word in MISSING) + ")$"
_THOUSANDS = {".": "[, ]", ",": "[. ]"}  # by decimal mark


def _number(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+)"
    return rf"(?i)^[-+]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity)$"


def _null_where(column: pa.ChunkedArray, mask: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, pa.nulls(1, column.type)[0], column)


def _all_match(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(column, pattern), min_count=0).as_py())


def _plain_digits(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without a percent sign and with ASCII digits and signs; null where a number is missing."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\N{MINUS SIGN}", "-")
    if _all_match(text, "%$"):
        text = pc.utf8_rtrim(text, "% ")
    text = pc.replace_substring_regex(text, r"^(?:\((\d[\d., ]*)\)|(\d[\d., ]*)-)$", r"-\1\2")  # accountants' negatives
    return _null_where(text, pc.match_substring_regex(text, _MISSING))


def tidy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as numbers, flags or stripped text, with null for NaN and for empty text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return tidy(column.cast(kind.value_type))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_nested(kind):
        return column
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        numbers = column if kind == pa.float32() else column.cast(pa.float64())
        return _null_where(numbers, pc.is_nan(numbers))
    text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return _null_where(text, pc.invert(pc.binary_length(text).cast(pa.bool_())))


def decimal_marks(column: pa.ChunkedArray) -> set[str]:
    """The decimal marks, "." and ",", under which every cell of a text column is a number or missing."""
    if column.type != pa.string():
        return set()
    cells = _plain_digits(pc.unique(column))
    return {mark for mark in _THOUSANDS if _all_match(cells, _number(mark))}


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
    """Turn the text columns that hold only numbers, or only true and false, into such.

    A column such as 1,234 or 1.234 takes the decimal mark that the file's other columns settle.
    """
    marks = [decimal_marks(column) for column in table.columns]
    settled = {mark for fitting in marks if len(fitting) == 1 for mark in fitting}
    columns = []
    for name, column, fitting in zip(table.column_names, table.columns, marks, strict=True):
        if len(fitting) == 2:
            fitting = settled if len(settled) == 1 else {_lone_mark(name, column, semicolons)}
        if fitting:
            column = _as_numbers(column, *fitting)
        elif column.type == pa.string() and _all_match(pc.unique(column), f"(?i)^(true|false)$|{_MISSING}"):
            column = _plain_digits(column).cast(pa.bool_())
        columns.append(column)
    return pa.Table.from_arrays(columns, names=table.column_names)


def _lone_mark(name: str, column: pa.ChunkedArray, semicolons: bool) -> str:
    with_comma = column.filter(pc.match_substring(column, ","))
    if len(with_comma) and not semicolons:
        raise InputError(
            f"column {name!r} has {with_comma[0].as_py()!r}, where the comma could mark decimals or thousands; "
            "save it with a decimal point and no thousands separator"
        )
    return "," if len(with_comma) else "."


def _as_numbers(column: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    digits = pc.replace_substring(pc.replace_substring_regex(_plain_digits(column), _THOUSANDS[mark], ""), mark, ".")
    return digits.cast(pa.int64() if _all_match(digits, r"^-?\d{1,18}$") else pa.float64())
