"""A table as the numbers that learners take. Features are coded and filled once, without the label."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib._base.errors import InputError, unknown
from calib._base.spelling import find_name
from calib.tabular.cell_values import first_non_number, refuse_respelt, respellings
from calib.tabular.delimited import UNNAMED
from calib.tabular.groups import Codes, group_codes, likely_groups
from calib.tabular.leaks import is_named_as_identifier, leak
from calib.tabular.reader import Sheet, typed_sheet

TASKS = ("classification", "regression")
MOST_LEVELS = 50  # of one text column; rarer values get no feature of their own
MOST_CLASSES = 1000
MOST_CELLS = 250_000_000  # 2 GB of float64
_NO_LABEL = ["NA", "?", "N/A", "n/a", "#N/A", "NaN", "nan"]  # "None" and "-" are often classes
FEW_VALUES = 5  # a label with no more whole numbers than this holds classes


@dataclass(frozen=True, eq=False)
class CodedTable:
    """The rows of a table, ready for a learner."""

    X: NDArray[np.float64]  # (rows, features), C order
    y: NDArray[np.float64]  # values, or class codes in the sorted order of `classes`
    n_classes: int  # 0 for regression
    classes: tuple[Any, ...]
    feature_names: tuple[str, ...]
    notes: tuple[str, ...]  # what was coded, filled, dropped or assumed, as sentences for a report
    leaks: dict[str, str]  # by column, why it may give the label away
    has_label: NDArray[np.bool_]  # for each row of the table; the others were left out
    label: str
    raw_columns: tuple[str, ...]  # what a pipeline sees: all but the label, groups, identifiers and what is ignored
    group_column: str | None
    groups: Codes | None  # from 0 without gaps
    likely_groups: dict[str, str]  # by column that the user has not explained, why it looks like groups

    @property
    def rows(self) -> NDArray[np.intp]:
        """Each row's number in the table."""
        return np.flatnonzero(self.has_label)

    @property
    def labels(self) -> NDArray[Any]:
        """`y` with the classes in place of their codes."""
        return np.array(self.classes)[self.y.astype(int)] if self.n_classes else self.y


def code_table(
    data: Sheet | pa.Table,
    label: str,
    task: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    groups: str | None = None,
) -> CodedTable:
    """Split an Arrow table into numeric features and a label.

    Empty numeric cells take the column's median. A text column becomes one 0/1 feature per value, or a single one
    if it has two values. Identifiers, and text that is different in most rows, are left out.

    Parameters
    ----------
    data, label
        The table, and the name of the column to predict.
    task
        "classification", "regression", or None to tell from the label.
    ignore, keep
        Columns to leave out; columns that are features, however much they look like an identifier or the label.
    groups
        The column that says which rows belong together. It is no feature, unless it is in `keep`.

    Examples
    --------
    >>> coded = code_table(pa.table({"age": [30, None, 50], "sex": ["f", "m", "f"], "ill": ["no", "yes", "no"]}), "ill")
    >>> coded.X.tolist(), coded.y.tolist(), coded.feature_names
    ([[30.0, 0.0], [40.0, 1.0], [50.0, 0.0]], [0.0, 1.0, 0.0], ('age', 'sex=m'))
    """
    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    sheet = data if isinstance(data, Sheet) else typed_sheet(data)
    names = sheet.table.column_names
    label = find_name(label, names, "label")
    ignore, keep = (
        [find_name(name, names, key) for name in given] for key, given in (("ignore", ignore), ("keep", keep))
    )
    if clash := set(ignore) & {label, *keep}:
        raise InputError(f"ignore names {min(clash)!r}, which is the label or is in keep too")
    groups = None if groups is None else find_name(groups, names, "groups")
    if groups == label:
        raise InputError(f"groups = {groups!r} is the label; name the column that says which rows belong together")
    index = [name for name in sheet.index if name not in (label, groups, *ignore, *keep)]
    said = {"Closing rows that sum up the others were left out": [*sheet.left_out], "An index was left out": index}
    table = sheet.table.drop_columns([*{*ignore, *index, groups} - {None, *keep}])
    for name in table.column_names:
        _check_cells(name, table[name])
    if task != "regression" and _has_two_spellings(table[label], sheet.written[label], task):
        table = table.drop_columns(label).append_column(label, sheet.written[label])
    notes: list[str] = []
    has_label = ~_is_missing(table[label])
    if len(rows := np.flatnonzero(has_label)) < len(has_label):
        notes.append(f"Rows with no label were left out: {len(has_label) - len(rows):,} of {len(has_label):,}.")
    table = table.take(rows)
    refuse_respelt([table[label]])
    y, classes = code_label(table[label], label, task, notes)

    features: list[tuple[str, NDArray[Any]]] = []
    leaks, raw_columns = {}, []
    for name in table.drop_columns(label).column_names:
        coded, remark = _code_feature(name, table[name], name in keep)
        if coded and name not in keep and (why := leak(name, table[name], _levels(table[name])[1], y, bool(classes))):
            leaks[name] = why
        features += coded
        raw_columns += [name] * (name in keep or not _identifies_rows(name, table[name]))
        said.setdefault(remark or "", []).append(name)
        if len(features) * len(y) > MOST_CELLS:
            raise InputError(f"the coded table has over {MOST_CELLS:,} cells, which is the limit; drop rows or columns")
    if not features:
        raise InputError(f"label = {label!r}: the table has no other column to learn from")
    notes += [f"{remark}: {', '.join(map(repr, names))}." for remark, names in said.items() if remark and names]
    X = np.ascontiguousarray(np.array([values for _, values in features], dtype=np.float64).T)
    if copies := len(y) - len({(row.tobytes(), value) for row, value in zip(X, y.tolist(), strict=True)}):
        notes.append(
            f"{copies:,} of the {len(y):,} rows duplicate an earlier row. Each counts as a case of its own; if they "
            "are copies of one record, remove them, since they flatter a learner that memorises."
        )
    unnamed = [name for name in index if name.startswith(UNNAMED)]
    likely = likely_groups(
        sheet.table.drop_columns(unnamed).take(rows), label, [*ignore, *keep, *filter(None, [groups])]
    )
    codes = None if groups is None else _code_groups(sheet, groups, rows, notes)
    if groups is not None:  # the question has been answered
        notes += [f"{name!r} looks like a column of groups too, and was not read as one." for name in likely]
    return CodedTable(
        X=X,
        y=y,
        n_classes=len(classes),
        classes=classes,
        feature_names=tuple(name for name, _ in features),
        notes=tuple(notes),
        leaks=leaks,
        has_label=has_label,
        label=label,
        raw_columns=tuple(raw_columns),
        group_column=groups,
        groups=codes,
        likely_groups=likely if groups is None else {},
    )


def _code_groups(sheet: Sheet, name: str, rows: NDArray[np.intp], notes: list[str]) -> Codes:
    column = sheet.table[name].take(rows)
    if pa.types.is_nested(column.type):
        _check_cells(name, column)
    if (missing := rows[_is_missing(column)]).size:
        raise InputError(f"groups = {name!r}: row {missing[0] + 1} has no group; give it one, or remove the row")
    if column.type == pa.string():
        spellings: dict[str, str] = {}
        for text in pc.unique(column).to_pylist():
            if (
                first := spellings.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
            ) != text:
                raise InputError(
                    f"groups = {name!r}: {first!r} and {text!r} may be one group; spell them alike, or apart"
                )
    # As floats, 1.1 and 1.10 would be one group, and so would numbers that differ only after 16 digits.
    codes = group_codes(sheet.written[name].take(rows) if pa.types.is_floating(column.type) else column)
    if (count := codes.max() + 1) < 2:
        raise InputError(f"groups = {name!r} has one value in all rows; it needs 2 or more different ones")
    notes.append(f"The {len(rows):,} rows are in {count:,} groups by {name!r}, which were drawn and split whole.")
    return codes


def _has_two_spellings(numbers: pa.ChunkedArray, written: pa.ChunkedArray, task: str | None) -> bool:
    """Whether classes such as 250.1 and 250.10 would be merged."""
    count = len(pc.unique(written.filter(numbers.is_valid())))
    return pc.count_distinct(numbers).as_py() < count and (task is not None or count <= FEW_VALUES)


def _check_cells(name: str, column: pa.ChunkedArray) -> None:
    if pa.types.is_nested(column.type):
        raise InputError(f"column {name!r} has type {column.type}; it should hold numbers or text")
    stray = first_non_number(column)
    if pa.types.is_floating(column.type) and (row := pc.index(pc.is_inf(column), True).as_py()) >= 0:
        stray = row, column[row].as_py()
    if stray:
        raise _not_a_number(name, *stray)


def _not_a_number(name: str, row: int, value: object) -> InputError:
    return InputError(f"column {name!r} is numeric, but row {row + 1} has {value!r}; give a finite number or nothing")


def _is_missing(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    missing = pc.is_null(column)
    if column.type == pa.string():
        missing = pc.or_(missing, pc.is_in(column, pa.array(_NO_LABEL)))
    return missing.to_numpy()


def _identifies_rows(name: str, column: pa.ChunkedArray) -> bool:
    return is_named_as_identifier(name) and pc.count_distinct(column).as_py() == len(column)


def _levels(column: pa.ChunkedArray) -> tuple[pa.Array, NDArray[Any]]:
    """The distinct values in sorted order, with null last, and each row's position among them."""
    levels = pc.unique(column).sort()
    return levels, pc.index_in(column, levels).to_numpy()


def code_label(
    column: pa.ChunkedArray, label: str, task: str | None, notes: list[str]
) -> tuple[NDArray[np.float64], tuple[Any, ...]]:
    """Each row's value and no classes; or its code, and the classes. What had to be assumed is added to `notes`."""
    levels, codes = _levels(column)
    count = len(levels)
    if count < 2:
        raise InputError(f"label = {label!r} has the values {levels.to_pylist()}; it needs 2 or more different ones")
    if column.type == pa.string():
        if task == "regression":
            raise InputError(f"label = {label!r} holds text, such as {levels[0].as_py()!r}; a regression needs numbers")
    elif task != "classification":
        values = levels.to_numpy(zero_copy_only=False).astype(np.float64)
        if task == "regression" or not _are_classes(values, len(column), label, notes):
            return values[codes], ()
    if count > min(MOST_CLASSES, max(2, len(column) / 2)):
        raise InputError(
            f"label = {label!r} has {count:,} different values in {len(column):,} rows; classification takes at most "
            f"{MOST_CLASSES:,} classes, with 2 rows a class on average"
        )
    return codes.astype(np.float64), tuple(levels.to_pylist())


def _are_classes(values: NDArray[np.float64], rows: int, label: str, notes: list[str]) -> bool:
    count = len(values)
    if count == 2 or (values != np.round(values)).any():
        return count == 2
    classes = count <= min(FEW_VALUES, rows / 2)
    if not classes and count <= min(MOST_CLASSES, rows / 2, max(100, rows / 5)):
        raise InputError(
            f"the label {label!r} has {count:,} whole-number values, from {values[0]:g} to {values[-1]:g}, which could "
            'be classes or a quantity; give metric = "error" for classes, or metric = "mse" for a quantity'
        )
    notes.append(
        f"The label {label!r} has {count:,} whole-number values, read as {'classes' if classes else 'a quantity'}."
    )
    return classes


def _code_feature(
    name: str, column: pa.ChunkedArray, is_kept: bool
) -> tuple[list[tuple[str, NDArray[Any]]], str | None]:
    """The features of one column, and what to say about it."""
    if column.null_count == len(column):
        return [], "Empty columns were left out"
    if not is_kept and _identifies_rows(name, column):
        return [], "Columns that identify rows were left out"
    if column.type != pa.string():
        values = column.cast(pa.float64(), safe=False).to_numpy()
        if not column.null_count:
            return [(name, values)], None
        filled = np.where(np.isnan(values), np.nanmedian(values), values)
        return [(name, filled)], "Empty cells were filled once with the column's median, without the label"

    if len(distinct := pc.unique(column)) > max(2, len(column) / 2) and not is_kept:
        if stray := first_non_number(pa.chunked_array([distinct])):  # numbers, and one word in many rows
            raise _not_a_number(name, pc.index(column, stray[1]).as_py(), stray[1])
        return [], "Columns that identify rows were left out"
    remark = "Text was coded once as 0/1 features, without the label"
    if strays := respellings([column]):
        column = pa.chunked_array([[strays.get(text, text) for text in column.to_pylist()]])
        remark += ", with stray spellings merged"
    levels, codes = _levels(column)
    kept = np.arange(1 if len(levels) == 2 else 0, len(levels))
    if len(levels) > MOST_LEVELS:
        kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS])
        remark += f", for the {MOST_LEVELS} most common values"
    return [(f"{name}={levels[level].as_py() or ''}", codes == level) for level in kept], remark
