"""The chosen models' scores, paired by their keys."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib.cells import first_non_number, refuse_respelt
from calib.errors import InputError
from calib.score_files.columns import as_arrow, as_numpy, distinct
from calib.score_files.layouts import ScoreFile
from calib.score_files.names import natural_order
from calib.score_files.roles import KEY_ROLES


@dataclass(frozen=True)
class PairedScores:
    """Scores or predictions, with one row per split, example or data set, in the order of the keys."""

    values: dict[str, NDArray[Any]]  # by model
    rows: pa.Table  # the first model's other columns, in the same order
    file: ScoreFile

    def __len__(self) -> int:
        return self.rows.num_rows

    def codes(self, *roles: str) -> NDArray[np.intp]:
        """Each row's number, from 0, among the combinations of the keys with these roles."""
        return _key_codes(self.rows, self.file.columns(*roles))

    def count(self, *roles: str) -> int:
        """The number of those combinations."""
        return int(self.codes(*roles).max()) + 1

    def column(self, name: str) -> NDArray[Any]:
        """A column that must have no gaps."""
        return _filled(self.rows[name], f"column {name!r}", self.rows, self.file.columns(*KEY_ROLES))


def pair(file: ScoreFile, models: list[str], per_example: bool) -> PairedScores:
    """Line up the scores of `models`."""
    keys = file.columns(*KEY_ROLES)
    if not keys and not file.row_order_pairs:
        raise InputError(
            "no column says which split or example a row belongs to, and rows are never paired by their order; "
            "name that column fold, repeat, example or dataset, or give it with --key"
        )
    found = {model: file.rows(model) for model in models}
    first, _ = found[models[0]]
    if file.row_order_pairs:
        order = _shared_order(file, first, keys, per_example)
        orders = dict.fromkeys(models, order)
    else:
        orders = _orders_by_key({model: rows for model, (rows, _) in found.items()}, keys)
    predictions = bool(file.columns("truth"))
    values = {}
    for model, (rows, scores) in found.items():
        stray = first_non_number(scores)
        if stray is None and scores.type == pa.string() and not predictions:
            stray = 0, scores[0].as_py()
        if stray:
            raise InputError(f"{model!r} has {stray[1]!r} at {_place(rows, keys, stray[0])}; it should be a number")
        values[model] = _filled(scores, f"the score of {model!r}", rows, keys)[orders[model]]
    rows = first.select(list(file.roles)).take(as_arrow(orders[models[0]])) if file.roles else first
    for model, (own, _) in found.items():
        for name in file.columns("truth", "group", "n_train", "n_test"):
            _filled(own[name], f"column {name!r}", own, keys)
            if not own[name].take(as_arrow(orders[model])).equals(rows[name]):
                raise InputError(
                    f"column {name!r} differs between {models[0]!r} and {model!r}; they need the same rows"
                )
    if predictions:
        refuse_respelt([*(rows[name] for name in file.columns("truth")), *(scores for _, scores in found.values())])
    return PairedScores(values, rows, file)


def _place(rows: pa.Table, keys: list[str], row: int) -> str:
    return ", ".join(f"{key} = {rows[key][row].as_py()!r}" for key in keys) or f"row {row + 1}"


def _filled(column: pa.ChunkedArray, what: str, rows: pa.Table, keys: list[str]) -> NDArray[Any]:
    bad = pc.or_kleene(column.is_null(), pc.is_inf(column)) if pa.types.is_floating(column.type) else column.is_null()
    if len(places := pc.indices_nonzero(bad)):
        row = places[0].as_py()
        fault = "infinite" if column[row].is_valid else "missing"
        raise InputError(
            f"{what} is {fault} at {_place(rows, keys, row)}; fill it in, or drop that row for every model"
        )
    return as_numpy(column)


def _key_codes(rows: pa.Table, keys: list[str]) -> NDArray[np.intp]:
    codes = np.zeros(rows.num_rows, np.intp)
    for key in keys:
        column = rows[key]
        if column.null_count:
            raise InputError(f"the key {key!r} is empty in {column.null_count} of the rows; every row needs it")
        if column.type == pa.string():
            values, positions = distinct(column)
            ranks = np.argsort(sorted(range(len(values)), key=lambda i: (natural_order(values[i]), values[i])))[
                positions
            ]
        else:
            ranks = np.unique(as_numpy(column), return_inverse=True)[1]
        codes = np.unique(codes * len(ranks) + ranks, return_inverse=True)[1]
    return codes


def _refuse_doubled(codes: NDArray[np.intp], rows: pa.Table, keys: list[str], whose: str) -> None:
    doubled = np.bincount(codes)[codes] > 1
    if doubled.any():
        raise InputError(
            f"the key {_place(rows, keys, int(doubled.argmax()))} is doubled{whose}; remove the copy, or give --key "
            "with the column that tells the rows apart"
        )


def _shared_order(file: ScoreFile, rows: pa.Table, keys: list[str], per_example: bool) -> NDArray[np.intp]:
    """The order of rows that hold every model's score. It matters only where it gives the repeats."""
    as_written = np.arange(rows.num_rows)
    if not keys or (per_example and not file.columns("example", "id")):
        return as_written
    codes = _key_codes(rows, keys)
    cycle = codes.max() + 1
    if keys == file.columns("fold") and cycle > 1 and len(codes) % cycle == 0 and (codes == as_written % cycle).all():
        return as_written  # the folds count from the start again in each repeat
    _refuse_doubled(codes, rows, keys, "")
    return np.argsort(codes) if file.columns("dataset", "repeat", "fold", "example") else as_written


def _orders_by_key(tables: dict[str, pa.Table], keys: list[str]) -> dict[str, NDArray[np.intp]]:
    together = pa.concat_tables(rows.select(keys) for rows in tables.values())
    codes = _key_codes(together, keys)
    ends = np.cumsum([rows.num_rows for rows in tables.values()])
    own_codes = dict(zip(tables, np.split(codes, ends[:-1]), strict=True))
    for model, own in own_codes.items():
        _refuse_doubled(own, tables[model], keys, f" for {model!r}")
    for model, own in own_codes.items():
        if len(own) <= codes.max():
            lacking = int(np.argmin(np.isin(codes, own)))
            raise InputError(
                f"the score of {model!r} is missing at {_place(together, keys, lacking)}; each needs the same keys"
            )
    return {model: np.argsort(own) for model, own in own_codes.items()}
