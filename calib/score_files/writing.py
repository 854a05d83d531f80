"""`calib splits`: a design's splits as a table, for models that are trained elsewhere."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calib._base import limits
from calib._base.errors import GroupQuestion, InputError
from calib._base.numbers import whole_number
from calib._base.spelling import find_name, folds_in_words
from calib.comparing.drawing import Drawing, draw_splits
from calib.comparing.measures import checked_metric
from calib.procedures.builtin import display_name
from calib.score_files.stamp import Stamp, numbering
from calib.splitting.resamplings import PLAIN_FOLDS, HalvedKFold
from calib.tabular.features import code_label
from calib.tabular.groups import likely_groups
from calib.tabular.reader import read_sheet

MOST_LINES = 100_000_000
_USUAL_FITS = 50
_FORMATS = (".csv", ".tsv", ".parquet")


@dataclass(frozen=True)
class Units:
    """What is split: the number of rows, and what a table says of them."""

    n: int
    y: pa.ChunkedArray | None = None
    groups: pa.ChunkedArray | None = None
    group_names: pa.ChunkedArray | None = None  # as the table spells them


def read_units(path: str, label: str | None, groups: str | None, ignore: Sequence[str]) -> Units:
    sheet = read_sheet(path)
    table, names = sheet.table, sheet.table.column_names
    label, groups = (name and find_name(name, names, key) for name, key in ((label, "--label"), (groups, "--groups")))
    for name in filter(None, (label, groups)):
        if table[name].null_count:
            row = pc.index(table[name].is_null(), True).as_py()
            raise InputError(f"{name!r} is empty in row {row + 1}; fill it in, or remove the row from the table")
    y = table[label] if label else None
    if groups:
        is_exact = pc.count_distinct(table[groups]) == pc.count_distinct(sheet.written[groups])  # 1.1 is not 1.10
        return Units(table.num_rows, y, (table if is_exact else sheet.written)[groups], sheet.written[groups])
    settled = [*(find_name(name, names, "--ignore") for name in ignore), *sheet.index]
    for name, why in likely_groups(table, label or "", settled).items():
        raise GroupQuestion.about(name, why, [f"--groups {shlex.quote(name)}.", f"--ignore {shlex.quote(name)}"])
    return Units(table.num_rows, y)


def write_splits(
    path: Path, units: Units, test: str | None, keys: dict[str, Any], metric: str | None, pos_label: Any, seed: int
) -> str:
    """Write what `compare` draws, but that a column of classes is there to stratify by. It returns the instructions."""
    known = checked_metric(metric)
    if own := keys.keys() & {"n", "y", "groups", "metric", "pos_label", "test", "name", "function", "rng"}:
        raise InputError(f"--set {min(own)}: this is not a key of a test")
    if any(":" in str(name) for name in (test, keys.get("resampling"))):
        raise InputError("a file of splits holds a built-in test and resampling; run your own with calib.compare")
    needs_classes = bool(known and known.for_classes and not known.is_mean)  # then `compare` stratifies of itself
    if units.y is None and keys.get("stratify", needs_classes):
        raise InputError("stratified splits need each row's class; give --data and --label")
    if units.y is not None and "stratify" not in keys and not needs_classes:
        is_classes = known.for_classes if known else code_label(units.y, "--label", None, [])[1]
        keys = keys | ({"stratify": True} if is_classes else {})
    if units.y is not None and pos_label is not None:
        classes = {str(one): one for one in pc.unique(units.y).to_pylist()}
        pos_label = classes[find_name(pos_label, list(classes), "--pos-label")]
    if test is None and keys.keys() - {"stratify"} == {"k"}:  # to `compare`, k alone is a number of random splits
        keys = keys | {"repeats": max(1, _USUAL_FITS // whole_number("k", keys["k"], 2))}
    call: dict[str, Any] = {"metric": metric, "pos_label": pos_label, "rng": seed}
    drawing = draw_splits(units.n, y=units.y, groups=units.groups, test=test, **call, **keys)
    table = _as_table(drawing, units, metric, seed)
    _write(table, path)
    return _instructions(drawing, table, path, {key: keys[key] for key in keys.keys() & {"stratify"}} | call)


def _shown_keys(drawing: Drawing) -> dict[str, Any]:
    """Those that fix the splits, and any other that is not at its default."""
    design = drawing.design
    changed = design.resampling.changed_keys() | design.test.changed_keys()
    shown = {"resampling", "k", "repeats", "test_fraction", *changed}
    return {key: value for key, value in drawing.test_keys.items() if key in shown}


def _as_table(drawing: Drawing, units: Units, metric: str | None, seed: int) -> pa.Table:
    """A line for each test row; and for each training row too, unless the test lines tell those."""
    design, n = drawing.design, units.n
    places, splitters = np.array(numbering(design.resampling, n)), design.resampling.splitters(n)
    in_halves = isinstance(design.resampling, HalvedKFold)
    lists_training = not in_halves and any(one.redraws or max(map(sum, one.sizes)) < n for one in splitters)
    limits.enforce("the number of lines", len(places) * n if lists_training else (places[-1, 0] + 1) * n, MOST_LINES)
    sides = []
    for part, (splits, _) in enumerate(drawing.parts):
        if lists_training:
            sides += [rows for pair in drawing.pairs(part) for rows in pair]
        else:
            tested = zip(splits.test[0], splits.n_test[0], strict=True)
            sides += [rows for test, count in tested for rows in (drawing.order[:0], drawing.order[test[:count]])]
    side = np.repeat(np.arange(len(sides)), [*map(len, sides)])
    order = np.lexsort((np.concatenate(sides), side))
    row, split, is_test = np.concatenate(sides)[order], side // 2, side % 2 == 1
    group = None if drawing.sample.groups is None else drawing.sample.groups[0][np.argsort(drawing.order)][row]

    columns: dict[str, Any] = {"repeat": places[split, 0], "fold": places[split, 1], "row": row}
    if units.group_names is not None:
        columns["group"] = units.group_names.take(row)
    if in_halves:
        columns["half"] = columns["fold"] // design.resampling.shape[-1]
    if lists_training:
        columns["role"] = pa.array(["train", "test"]).take(side % 2)
    if any(one.redraws for one in splitters):
        columns["copy"] = np.arange(len(row)) - np.searchsorted(side * n + row, side * n + row)
    n_groups = None if drawing.sample.groups is None else int(drawing.sample.groups.max()) + 1
    stamp = Stamp(design.test.name, _shown_keys(drawing), n, n_groups, metric, seed)
    if design.test.takes("rng"):  # the order in which it resamples the rows, or their groups
        columns["order"], stamp = order if group is None else group, stamp._replace(draws=drawing.trials.seed)
    stamp = stamp._replace(
        train=stamp.checksum(split[~is_test], row[~is_test]) if lists_training else None,
        check=stamp.checksum(split[is_test], row[is_test], None if group is None else group[is_test]),
    )
    return pa.table(columns | {"design": pa.DictionaryArray.from_arrays(np.zeros(len(row), np.int8), [str(stamp)])})


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"--out = {str(path)!r}: should end in one of: {', '.join(_FORMATS)}")


def _write(table: pa.Table, path: Path) -> None:
    """An older file stays as it is, since it may hold predictions by now."""
    sink, suffix = pa.BufferOutputStream(), path.suffix.lower()
    if suffix == ".parquet":
        import_module("pyarrow.parquet").write_table(table, sink)
    else:
        if "group" in table.column_names and table["group"].type == pa.string():
            inert = pc.replace_substring_regex(table["group"], r"^([=@'].*|[-+].*[^\d.,].*)", r"'\1")  # no formula
            table = table.set_column(table.column_names.index("group"), "group", inert)
        csv = import_module("pyarrow.csv")
        csv.write_csv(table, sink, csv.WriteOptions(delimiter="\t" if suffix == ".tsv" else ","))
    content = sink.getvalue().to_pybytes()
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path} exists and holds something else; remove it, or give another --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _instructions(drawing: Drawing, table: pa.Table, path: Path, call: dict[str, Any]) -> str:
    """What was written and what to do with it. `call` has the further arguments that give `compare` these splits."""
    design, groups = drawing.design, drawing.sample.groups
    rows = f"{len(drawing.order):,} rows" + ("" if groups is None else f" in {groups.max() + 1:,} groups")
    steps = "predict its rows with a model trained on all the others"
    if "half" in table.column_names:
        steps = "predict its rows with a model trained on the other rows of the same repeat and half"
    if "role" in table.column_names:
        steps = (
            "train on the rows whose role is train (a row that is listed twice counts twice), and predict the others"
        )
    call = {"test": design.test.name} | _shown_keys(drawing) | call
    arguments = "".join(f", {key}={value!r}" for key, value in call.items() if value is not None)
    count = design.fits(drawing.problem)
    splits = f"{count:,} {'stratified ' * design.resampling.stratify}split{'s' * (count > 1)}"
    if design.resampling.name in PLAIN_FOLDS:
        keys = design.resampling.keys()
        splits += f" ({folds_in_words(keys['k'], keys['repeats'])})"
    return (
        f"Wrote {path}: {splits} of {rows}, for {display_name(design.test.name)}. Rows count from 0.\n"
        f"For each repeat and fold, {steps}.\n"
        f"Add y_true and a column of predictions for each model, then run: calib test {shlex.quote(str(path))}\n"
        f"The same splits in Python: calib.compare(a, b, X, y{', groups=groups' * (groups is not None)}{arguments})"
    )
