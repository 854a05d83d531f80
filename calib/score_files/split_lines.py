"""A file with a line for each test row of each split: which columns say so, and whether its splits are whole."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base import limits
from calib._base.errors import InputError
from calib._base.spelling import plain_name
from calib.score_files.columns import Column, row_codes
from calib.score_files.flags import Doubt, Flags, Question, one_of
from calib.score_files.layouts import REPEATS, SPLIT_KEYS, ScoreFile
from calib.score_files.names import is_id, metric_in
from calib.score_files.pairing import Paired, place
from calib.score_files.roles import roles_by_name
from calib.score_files.stamp import Stamp

Codes = NDArray[np.intp]
_LINE = "(line)"


def without_training(file: ScoreFile, flags: Flags) -> tuple[ScoreFile, ScoreFile | None]:
    """The test lines, with the column that names their rows; and the lines that a column marks as training rows."""
    training = None
    for name, column in file.columns.items():
        if column.text(0).casefold() in ("train", "test") and {*map(str.casefold, column.labels)} == {"train", "test"}:
            is_test = np.array([label.casefold() == "test" for label in column.labels])[column.codes]
            marked = replace(file, roles=file.roles | {name: "design"})
            file, training = marked.take(np.flatnonzero(is_test)), marked.take(np.flatnonzero(~is_test))
            break
    named = roles_by_name(file, flags)
    roles = {name: named.roles[name] for name in named.named("repeat", "fold")}  # however uneven, they are no scores
    splits = named.codes("dataset", "model", "metric", *SPLIT_KEYS)
    ids = [
        name for name in file.columns if (is_id(name) or name in file.index) and named.roles.get(name, "key") == "key"
    ]
    has_id = bool(named.named("example"))
    for name in sorted(ids, key=lambda name: name == "index" or name in file.index):
        column = file.columns[name]
        if column.is_fractional or len(np.unique(splits * len(file) + column.codes)) < 0.9 * len(file):
            continue
        # An index may count the lines of each split, of each model, or of the whole file.
        most = np.bincount(named.codes("model")).max() - (named.count("repeat") > 1)
        is_counter = not np.bincount(splits).max() < column.count <= most
        roles[name] = "ignore" if has_id or is_counter else "example"
        has_id |= not is_counter
    if file.named("design") and file.named("group"):
        roles |= {name: "ignore" for name in named.named("group") if name not in file.roles}
    file = replace(file, roles=roles | file.roles)
    if has_id or named.count("model") == 1:
        return file, training
    if not flags.in_order:
        reason = "no column names the rows; add one, or give --in-order if each fold's are in one order for all models"
        raise Question(Doubt(reason, one_of("in_order", [True])))
    return file.plus(
        _LINE, Column.of([*map(str, range(np.bincount(splits).max()))], _ranks(splits, splits)), "example"
    ), training


def _ranks(runs: Codes, by: Codes) -> Codes:
    """Each line's place in its run, once that is sorted."""
    return np.argsort(np.lexsort((by, runs))) - np.searchsorted(np.sort(runs), runs)


def row_ids(file: ScoreFile) -> list[str]:
    """The columns that name a row of the data, and do more than tell lines apart."""
    return [name for name in file.named("example") if name not in ("copy", _LINE)]


def with_written_metric(file: ScoreFile, flags: Flags) -> Flags:
    """The metric that `calib splits` was given, if the file has true values to compute it from."""
    has_scores = flags.y_true == "none" or flags.lower_is_better is not None or any(map(metric_in, file.columns))
    stamps = [file.columns[name].labels[-1] for name in file.named("design") if plain_name(name) == "design"]
    if flags.metric or not stamps or not roles_by_name(file, flags).named("truth", *["label"] * (not has_scores)):
        return flags
    return replace(flags, metric=Stamp.of(stamps[0]).metric)


@dataclass(frozen=True)
class Lines:
    """The test lines, one split after another."""

    paired: Paired
    split: Codes
    row: Codes  # the same in each line of a row
    group: Codes | None

    @classmethod
    def of(cls, paired: Paired, k: int | None) -> "Lines":
        """`k` is the folds in a repeat, if the user gave it."""
        for name in paired.rows.named(*SPLIT_KEYS, "group", "truth"):
            paired.filled(f"column {name!r}", paired.rows.columns[name])
        file = paired.rows
        split, ids = file.split_codes(), row_ids(file)
        if ids:
            row = row_codes([file.columns[name] for name in ids], len(file))
        else:  # numbered in each repeat so that, if those are whole, a number has one group and one true value
            repeat = split // (k or len(split)) if has_one_key(file) else file.codes(*REPEATS)
            row = _ranks(repeat, file.codes("group", "truth"))
        lines = cls(paired, split, row, file.codes("group") if file.named("group") else None)
        return lines.take(np.argsort(split, kind="stable"))

    def take(self, lines: Codes) -> "Lines":
        if np.array_equal(lines, np.arange(len(self.split))):
            return self
        group = None if self.group is None else self.group[lines]
        return Lines(self.paired.take(lines), self.split[lines], self.row[lines], group)

    @property
    def sizes(self) -> Codes:
        return np.bincount(self.split)

    def where(self, line: Any, *roles: str) -> str:
        """The line's split, or its cells with these roles."""
        file, roles = self.paired.rows, roles or SPLIT_KEYS
        return place(file, int(line), roles) if file.named(*roles) else "a row"

    def fault_as_folds(self, k: int) -> str:
        """Empty if each run of `k` splits tests every row once."""
        n, repeat = self.row.max() + 1, self.split // k
        limits.enforce("repeats x rows", (repeat.max() + 1) * n, limits.VALUES)
        times = np.bincount(repeat * n + self.row, minlength=(repeat.max() + 1) * n).reshape(-1, n)
        for run, row in np.argwhere(times > 1)[:1]:
            first, second, *_ = np.flatnonzero((repeat == run) & (self.row == row))
            return f"{self.where(first, 'example')} is tested at {self.where(first)} and again at {self.where(second)}"
        is_usual = 2 * times.sum(axis=0) >= len(times)
        for run, row in np.argwhere(times != is_usual)[:1]:
            start, end = map(self.where, np.flatnonzero(repeat == run)[[0, -1]])
            fault = "missing from" if is_usual[row] else "only in"
            return f"{self.where(np.argmax(self.row == row), 'example')} is {fault} the folds from {start} to {end}"
        return ""

    def check_sizes(self, size: int) -> None:
        for split in np.flatnonzero(self.sizes != size)[:1]:
            line = np.argmax(self.split == split)
            raise not_whole(
                f"the split at {self.where(line)} has {self.sizes[split]} test rows, and should have {size}"
            )

    def check_rows(self) -> None:
        """A row has one true value and one group, and a split tests all of a group or none."""
        file, firsts = self.paired.rows, np.zeros(self.row.max() + 1, np.intp)
        firsts[self.row[::-1]] = np.arange(len(self.row))[::-1]
        for name in file.named("truth", "group"):
            column, first = file.columns[name], firsts[self.row]
            differs = column.codes != column.codes[first]
            differs &= ~np.isclose(column.numbers, column.numbers[first], rtol=1e-6 * column.is_fractional, atol=0)
            for line in np.flatnonzero(differs)[:1]:
                raise not_whole(
                    f"{self.where(line, 'example')} has {name} = {column.text(first[line])} at "
                    f"{self.where(first[line])}, but {column.text(line)} at {self.where(line)}"
                )
        if self.group is not None:
            distinct = np.unique(self.split * len(firsts) + self.row, return_index=True)[1]
            members = np.bincount(self.group[firsts[np.unique(self.row)]])
            _, lines, counts = np.unique((self.split * len(members) + self.group)[distinct], True, return_counts=True)
            for line in distinct[lines[counts < members[self.group[distinct[lines]]]]][:1]:
                raise self._on_both_sides(line, "group")

    def _on_both_sides(self, line: int, role: str) -> InputError:
        advice = f"; if its rows are independent, give --column {self.paired.rows.named(role)[0]}=ignore"
        fault = f"the split at {self.where(line)} has {self.where(line, role)} on both sides"
        return not_whole(fault + f", or lacks one of its rows{advice}" * (role == "group"))

    def training_rows(self, training: ScoreFile) -> tuple[Codes, Column]:
        """The split and row of each different training line. Its split may test neither it nor its group."""
        file, size = self.paired.rows, len(self.split)
        if not row_ids(file):
            raise InputError("the file has training rows, but no column names the rows; give --column NAME=example")
        names = file.named("dataset", *SPLIT_KEYS, "example", "group")
        stacked = {name: Column.stacked([file.columns[name], training.columns[name]]) for name in names}
        both = replace(file, columns=stacked)
        for role in ("example", "group"):
            if file.named(role):
                codes = both.codes("dataset", *SPLIT_KEYS, role)
                for line in np.flatnonzero(np.isin(codes[:size], codes[size:]))[:1]:
                    raise self._on_both_sides(line, role)
        splits = both.codes("dataset", *SPLIT_KEYS)
        np.put(own := np.full(splits.max() + 1, -1), splits[:size], self.split)
        lines = np.unique(row_codes([both.columns[name] for name in names], len(both))[size:], return_index=True)[1]
        lines = lines[own[splits[size:][lines]] >= 0]
        return own[splits[size:][lines]], training.columns[row_ids(file)[0]].take(lines)


def has_one_key(file: ScoreFile) -> bool:
    """Whether one column numbers the splits, and so says nothing of how they form repeats."""
    return file.count(*REPEATS) in (1, file.count(*SPLIT_KEYS))


def not_whole(fault: str) -> InputError:
    return InputError(f"the splits are incomplete: {fault}")
