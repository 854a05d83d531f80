"""Predictions that take several columns for a model: a probability for each class, or a class beside a probability."""

import re
from dataclasses import replace

import numpy as np

from calib._base.errors import InputError
from calib._base.metrics import METRICS
from calib._base.spelling import find_name
from calib.score_files.columns import Column
from calib.score_files.flags import Doubt, Question, one_of
from calib.score_files.names import listed
from calib.score_files.roles import Reading, roles_by_name

_MOST_CLASSES = 1000


def settle_class_columns(reading: Reading) -> None:
    """Leave each model with the one column that the metric reads."""
    named = roles_by_name(reading.file, reading.flags)
    truths = named.named("truth", "label")
    if not truths or not 1 < (truth := reading.columns[truths[0]]).count <= _MOST_CLASSES or truth.is_fractional:
        return
    by_class, metric = _by_class(reading, truth.labels), METRICS.get(reading.flags.metric or "")
    soft = [
        name for name in reading.numeric() if re.search("(?i)prob|score", name) and reading.columns[name].is_fractional
    ]
    hard = [name for name in reading.free() if "pred" in name.lower() and not reading.columns[name].is_fractional]
    if by_class and reading.flags.metric is None:
        answers = one_of("metric", ["log_loss", "accuracy", *["auc"] * (truth.count == 2)])
        raise Question(Doubt("the file holds each class's probability; give --metric", answers))
    if metric is None or not (by_class or len(soft) == len(hard) > 0):
        return
    reading.roles |= dict.fromkeys(hard if by_class or metric.needs_probabilities else soft, "ignore")
    for model, names in by_class.items():
        table = np.column_stack([reading.columns[name].numbers for name in names])
        reading.roles |= dict.fromkeys(names, "ignore")
        if not metric.needs_probabilities:
            likeliest = truth.firsts[table.argmax(axis=1)]
            reading.columns[model] = truth.take(np.where(np.isnan(table).any(axis=1), -1, likeliest))
        elif truth.count == 2:
            positive = find_name(reading.flags.pos_label or truth.labels[1], truth.labels, "--pos-label")
            reading.columns[model] = reading.columns[names[truth.labels.index(positive)]]
            reading.flags = replace(reading.flags, pos_label=positive)
        elif metric.binary_only:
            raise InputError(f"{metric.name} takes two classes, and {truths[0]!r} has {listed(truth.labels, 5)}")
        else:
            from calib.significance.bootstrap.predictions import row_losses

            (losses,) = row_losses({model: np.nan_to_num(table, nan=1 / truth.count)}, truth.codes, metric, None)
            losses[np.isnan(table).any(axis=1) | truth.blanks] = np.nan
            name = metric.name if named.count("model") > 1 else f"{model} {metric.name}"
            reading.columns[name] = Column(reading.columns[names[0]].written, losses)
            reading.roles[truths[0]] = "ignore"


def _by_class(reading: Reading, classes: list[str]) -> dict[str, list[str]]:
    """Columns such as tree_cat, tree_dog and tree_owl that sum to 1, by what they begin with."""
    numeric, found = set(reading.numeric()), {}
    for stem in (name.removesuffix(classes[0]) for name in reading.numeric() if name.endswith(classes[0])):
        if (model := stem.strip(" _.:-") or "probability") not in reading.columns:
            names = [stem + label for label in classes]
            totals = sum(reading.columns[name].numbers for name in names) if set(names) <= numeric else 0
            if np.nanmax(np.abs(totals - 1)) <= 0.005 * len(names) + 1e-6:  # as rounded to two decimals
                found[model] = names
    return found
