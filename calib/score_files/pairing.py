"""From columns with roles to the chosen models' scores, paired by their keys."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError
from calib._base.spelling import find_name
from calib.score_files.columns import Column
from calib.score_files.flags import Doubt, Flags, Question, as_role, one_of
from calib.score_files.layouts import KEYS, REPEATS, ScoreFile, split_headings
from calib.score_files.names import find_model, is_plain, listed, shared_metric
from calib.tabular.cell_values import MISSING


@dataclass(frozen=True)
class Paired:
    """Scores or predictions, with one row per split, example or data set."""

    scores: dict[str, Column]  # by model
    rows: ScoreFile  # the other columns, in the same order
    metric: str | None  # the name of the scores, if the file gives one
    baseline: str | None
    seeds: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # which of the file's each model has

    def __len__(self) -> int:
        return len(next(iter(self.scores.values())))

    def take(self, rows: NDArray[np.intp]) -> "Paired":
        return replace(
            self, scores={name: one.take(rows) for name, one in self.scores.items()}, rows=self.rows.take(rows)
        )

    def numbers(self) -> dict[str, NDArray[np.float64]]:
        return {model: self.filled(f"the score of {model!r}", one, True).numbers for model, one in self.scores.items()}

    def mean_size(self, role: str) -> float | None:
        """Of the splits' training or test rows, if a column has that role."""
        for name in self.rows.named(role):
            return float(self.filled(f"column {name!r}", self.rows.columns[name], True).numbers.mean())
        return None

    def filled(self, what: str, column: Column, with_numbers: bool = False) -> Column:
        """The column, if it has no gaps."""
        gaps = ~np.isfinite(column.numbers) if with_numbers else column.blanks
        if gaps.any():
            row = int(gaps.argmax())
            fault = "missing" if column.text(row) in MISSING else f"{column.text(row)!r}, not a finite number,"
            raise InputError(f"{what} is {fault} at {place(self.rows, row)}; mend it, or drop that row for every model")
        return column


def place(file: ScoreFile, row: int, roles: tuple[str, ...] = KEYS) -> str:
    return ", ".join(f"{key} = {file.columns[key].text(row)}" for key in file.named(*roles)) or f"row {row + 1}"


def pair(file: ScoreFile, flags: Flags, unit: str, has_seeds: bool) -> Paired:
    """Line up the scores of the models that the flags ask for. With `has_seeds`, a model may lack whole seeds."""
    if not file.named("score"):
        raise InputError(f"none of {listed(file.columns)} holds scores; mark them with --column NAME=score")
    if flags.dataset is not None or (unit != "data set" and file.named("dataset")):
        file, _ = _chosen_rows(file, "dataset", flags.dataset)
    file, metric = _chosen_rows(file, "metric", flags.metric) if file.named("metric") else (file, None)
    names = file.named("score")
    if not file.named("model"):
        models, baseline = _chosen_models(dict.fromkeys(names, ()), flags)
        metric = metric or (None if file.named("truth") else shared_metric(models))
        return Paired({model: file.columns[model] for model in models}, file, metric or flags.metric, baseline)
    if len(names) > 1:
        file, metric = _melted(file, unit), metric or split_headings(names).get(names[0]) or shared_metric(names)
    scores = file.named("score")[0]
    labels, codes = _names(file, "model")
    models, baseline = _chosen_models({name: file.aliases.get(name, ()) for name in labels}, flags)
    own = {model: np.flatnonzero(codes == labels.index(model)) for model in models}
    firsts, rows = _rows_by_key(file, own, flags, file.codes(*REPEATS) * has_seeds)
    for name in file.named("truth", "group", "n_train", "n_test"):
        column = file.columns[name]
        for model, its in rows.items():
            differs = (column.codes[its] != column.codes[firsts]) & (column.numbers[its] != column.numbers[firsts])
            if (differs := differs & (its >= 0)).any():
                raise InputError(
                    f"column {name!r} differs between {models[0]!r} and {model!r} at "
                    f"{place(file, its[differs.argmax()])}; they need the same rows"
                )
    paired = {model: file.columns[scores].take(its) for model, its in rows.items()}
    is_unnamed = is_plain(scores) and not flags.metric
    return Paired(paired, file.take(firsts), metric or (None if is_unnamed else scores), baseline)


def _names(file: ScoreFile, role: str) -> tuple[list[str], NDArray[Any]]:
    """The models, data sets or metrics in order of appearance, and each row's place among them."""
    columns = [file.columns[name] for name in file.named(role)]
    _, firsts, codes = np.unique(file.codes(role), return_index=True, return_inverse=True)
    columns = [column for column in columns if column.count == len(firsts)][:1] or columns
    labels = [", ".join(column.text(row) for column in columns) for row in np.sort(firsts)]
    if "" in labels:
        raise InputError(f"{listed(file.named(role))} is empty in row {np.sort(firsts)[labels.index('')] + 1}")
    return labels, np.argsort(np.argsort(firsts))[codes]


def _chosen_rows(file: ScoreFile, role: str, wanted: str | None) -> tuple[ScoreFile, str]:
    """The rows of one data set or metric, and its name. If there are several, the flag must say which."""
    if not file.named(role):
        raise InputError(f"--{role} = {wanted!r}, but no column names the {role}; mark one with --column NAME={role}")
    labels, codes = _names(file, role)
    if wanted is None and len(labels) > 1:
        answers = as_role(file.named(role), "group") * bool(role == "dataset" and file.named("example"))
        reason = f"{listed(file.named(role))} has {listed(labels)}; give --{role}"
        raise Question(Doubt(reason, answers + one_of(role, labels)))
    label = labels[0] if wanted is None else find_name(wanted, labels, f"--{role}")
    return file.take(np.flatnonzero(codes == labels.index(label))), label


def _chosen_models(aliases: dict[str, tuple[str, ...]], flags: Flags) -> tuple[list[str], str | None]:
    wanted = [("--a", flags.a), ("--b", flags.b), *(("--model", name) for name in flags.model)]
    models = [find_model(name, aliases, key) for key, name in wanted if name is not None] or list(aliases)
    if len(set(models)) < len(models):
        raise InputError(f"the model {max(models, key=models.count)!r} is named twice; name different ones")
    baseline = None if flags.baseline is None else find_model(flags.baseline, aliases, "--baseline")
    return [*models, baseline] if baseline is not None and baseline not in models else models, baseline


def _melted(file: ScoreFile, unit: str) -> ScoreFile:
    """Models as rows, in long form. The headings of the scores become a key."""
    names, size = file.named("score"), len(file)
    numbered = bool(split_headings(names))
    if not numbered and (unit == "split" or file.named(*KEYS)):
        raise InputError(
            f"with a row per model, {listed(names)} would be splits; if they are, head them fold1, fold2, ..."
        )
    role = "example" if unit == "example" else "fold" if numbered else "dataset"
    scores = Column.stacked([file.columns[name] for name in names])
    file = replace(file, roles=file.roles | dict.fromkeys(names, "ignore")).take(np.tile(np.arange(size), len(names)))
    return file.plus("(heading)", Column.of(names, np.repeat(range(len(names)), size)), role).plus(
        "score", scores, "score"
    )


def _rows_by_key(
    file: ScoreFile, rows: dict[str, NDArray[np.intp]], flags: Flags, seeds: NDArray[np.intp]
) -> tuple[NDArray[np.intp], dict[str, NDArray[np.intp]]]:
    """The first row with each key, and each model's rows in that order: -1 in a seed that it lacks."""
    codes = file.codes(*KEYS)
    if not file.named(*KEYS):
        if not flags.in_order:
            reason = "no column says which split or example a row belongs to; name it with --column, or give --in-order"
            raise Question(Doubt(reason + " if every model has its rows in the same order", one_of("in_order", [True])))
        for own in rows.values():
            codes[own] = np.arange(len(own))
    everyone, in_order = np.concatenate(list(rows.values())), {}
    firsts = everyone[np.sort(np.unique(codes[everyone], return_index=True)[1])]
    for model, own in rows.items():
        refuse_doubled(file, codes, own, f" for {model!r}")
        np.put(by_key := np.full(codes.max() + 1, -1), codes[own], own)
        in_order[model] = by_key[codes[firsts]]
        if len(lacking := firsts[(in_order[model] < 0) & np.isin(seeds[firsts], seeds[own])]):
            raise InputError(
                f"the score of {model!r} is missing at {place(file, lacking[0])}; all models need the same rows"
            )
    return firsts, in_order


def refuse_doubled(file: ScoreFile, codes: NDArray[np.intp], rows: NDArray[np.intp], whose: str = "") -> None:
    if len(doubled := rows[np.bincount(codes[rows])[codes[rows]] > 1]):
        raise InputError(
            f"the key {place(file, doubled[0])} is doubled{whose}; remove the copy, or give --column NAME=ROLE for "
            "the column that tells the rows apart, or NAME=group for one that joins related examples"
        )


def in_key_order(paired: Paired, unit: str) -> Paired:
    """Sorted, so that one repeat follows another."""
    file, as_written = paired.rows, np.arange(len(paired))
    if not file.named(*KEYS) or (unit == "example" and not file.named("example")):
        return paired
    for key in file.named(*KEYS):
        if not (unit == "example" and file.roles[key] == "seed"):  # a model without randomness has none
            paired.filled(f"the key {key!r}", file.columns[key])
    codes, cycle = file.codes(*KEYS), file.count(*KEYS)
    if file.count("fold") == cycle > 1 and len(codes) % cycle == 0 and (codes == as_written % cycle).all():
        return paired  # the folds count from the start again in each repeat
    refuse_doubled(file, codes, as_written)
    return paired if (codes == as_written).all() else paired.take(np.argsort(codes))


def with_own_seeds(paired: Paired) -> Paired:
    """Note which seeds each model has. Its first stands in for those that it lacks, so that no cell stays empty."""
    file, seeds = paired.rows, paired.rows.count(*REPEATS)
    if seeds == 1:
        return paired
    if not file.named("example"):
        raise InputError("with several seeds, each needs a row for every example, named in a column `example`")
    examples, runs = file.codes("fold", "example"), file.codes(*REPEATS)
    if len(rare := np.flatnonzero(np.bincount(examples)[examples] < seeds)):
        raise InputError(
            f"not every seed has the example at {place(file, rare[0])}; if these are random splits, give --n-train"
        )
    has, scores = {}, {}
    for model, column in paired.scores.items():
        has[model] = (np.bincount(runs, ~column.blanks) > 0) | column.is_empty
        rows = np.arange(len(paired)).reshape(seeds, -1)
        scores[model] = column.take(np.where(has[model][:, None], rows, rows[has[model].argmax()]).ravel())
    return replace(paired, scores=scores, seeds=has)
