"""Evaluation logs: a line for each model and item, with many fields beside the score."""

import re
from functools import partial

import numpy as np

from calib._base.errors import InputError
from calib.score_files.flags import as_role
from calib.score_files.grades import is_graded, named_as_scores
from calib.score_files.layouts import SPLIT_KEYS, ScoreFile
from calib.score_files.names import is_id, is_prediction, metric_in, words
from calib.score_files.roles import FEWEST, Reading, roles_by_name

_RUNS = ("model", "metric", *SPLIT_KEYS)
_NO_GROUP = re.compile(r"(?i)target|answer|gold|label|reference|solution|choice|option|tokens|length|^arguments\.")


def settle_log(reading: Reading) -> None:
    """Find what names the items. A field that varies between the models is then of no use; any other may be a group.

    It leaves alone a file that is not in long form, or in which no name says where the scores are.
    """
    file, columns = roles_by_name(reading.file, reading.flags), reading.columns
    if file.count("model") < 2 or not (scores := _named_scores(reading, file)):
        return
    per_model = len(file) / file.count("model")
    for name in reading.free():
        if name == "filter":  # lm-evaluation-harness scores each item once for each of its filters
            reading.roles[name] = file.roles[name] = "dataset" if columns[name].count > 1 else "ignore"
        elif file.roles.get(name) in (*_RUNS, "dataset") and columns[name].count > 0.75 * per_model:
            file.roles.pop(name)  # as a task_id, or a seed for each request
        elif file.roles.get(name) == "fold" and columns[name].count == 1:
            reading.roles[name] = "ignore"  # as a benchmark's split
    keys = file.named(*_RUNS, "dataset")
    fields = [name for name in reading.free() if name not in (*scores, *keys, *file.index)]
    if not (ids := _item_key(reading, file, keys, fields)):
        return
    data_sets, has_groups = file.named("dataset"), bool(reading.file.named("group"))
    items = file.distinct(*data_sets, *ids)
    is_measured = any(metric_in(name) or is_graded(columns[name]) for name in scores) or file.named("truth", "label")
    for name in (name for name in fields if name not in reading.roles):
        column = columns[name]
        is_of_item = file.distinct(*data_sets, *ids, name) == items
        if not is_of_item and (name == "doc_hash" or _is_text_key(file, name, keys)):
            raise InputError(f"{ids[0]!r} does not pair the files' items: they differ in {name!r}")
        role = file.roles.get(name)
        if role in ("truth", "label", "class", "n_train", "n_test") or (role == "group" and not has_groups):
            continue
        if is_of_item and not is_measured and name not in ids and column.is_binary:
            continue  # the true values, perhaps
        repeats = file.distinct(*data_sets, name) <= 0.9 * items
        could_join = is_of_item and repeats and column.count >= FEWEST and not column.is_fractional
        if could_join and not (file.named("group", "design") or _NO_GROUP.search(name)):
            answers = as_role([name], "group", "example" if name in ids else "ignore")
            reading.doubt([name], "could be groups of related examples", answers)
        else:
            reading.roles[name] = "example" if name in ids else "ignore"
    for name in ids:
        if reading.roles.get(name) != "example":  # a group, within which the items are numbered
            columns[f"({name})"], reading.roles[f"({name})"] = columns[name], "example"


def _named_scores(reading: Reading, file: ScoreFile) -> list[str]:
    """The columns that a flag or a name marks as scores or predictions."""
    metric, numeric = reading.flags.metric, reading.numeric()
    asked = [name for name in numeric if metric and words(metric) <= words(name)]
    measured = named_as_scores({name: reading.columns[name] for name in numeric})
    predicted = [name for name in reading.free() if is_prediction(name) and file.named("truth", "label")]
    return file.named("score") or asked or measured or predicted


def _is_text_key(file: ScoreFile, name: str, keys: list[str]) -> bool:
    """Whether every model has the same texts in this column, each once, as with the questions."""
    column = file.columns[name]
    is_unique = file.distinct(*keys, name) == len(file)
    is_shared = np.bincount(column.codes).min() >= file.count("model")
    return bool(not column.is_numeric and column.count >= 4 * FEWEST and is_unique and is_shared)


def _item_key(reading: Reading, file: ScoreFile, keys: list[str], fields: list[str]) -> list[str]:
    """The column that names the items, with a second one if it needs that."""
    columns, lines = reading.columns, partial(file.distinct, *keys)
    # The models share the values of a key, but not those of a request's id.
    shared = [name for name in fields if 2 * reading.per_model(name) > 3 * columns[name].count > 3]
    shared = [name for name in shared if not columns[name].is_fractional]
    named = sorted(filter(is_id, shared), key=lambda name: -lines(name))
    ids = reading.file.named("example", "key") or named[:1]
    ids = ids or [name for name in shared if _is_text_key(file, name, keys)][:1]
    if not ids or 4 * lines(*ids) > 3 * len(file):  # the rest are doubled lines, which are refused later
        return ids
    others = [name for name in (*reading.file.named("group"), *named, *shared) if lines(*ids, name) == len(file)]
    if not others:
        return ids
    if is_id(others[0]) or file.roles.get(others[0]) == "group":
        return [*ids, others[0]]
    second = min(others, key=lambda name: columns[name].count)
    reading.ask_role(second, "tells an item's lines apart", "seed", "dataset")
    return ids
