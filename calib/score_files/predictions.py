"""A file of predictions: the metric that scores them, and the arguments that a test then takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError, unknown
from calib._base.metrics import METRICS, Metric
from calib._base.spelling import find_name
from calib.procedures.builtin import TESTS
from calib.score_files.columns import Column
from calib.score_files.flags import Flags
from calib.score_files.pairing import Paired
from calib.significance.right_or_wrong import refuse_other_codes
from calib.tabular.cell_values import refuse_respelt


def valid_metrics(flags: Flags) -> list[str]:
    return [name for name, metric in METRICS.items() if not flags.test or TESTS[flags.test]().can_read(metric)]


def prediction_metric(flags: Flags) -> Metric:
    name, valid = str(flags.metric), valid_metrics(flags)
    if name not in valid:
        raise unknown(f"for {flags.test}, " * bool(flags.test) + "--metric", name, valid)
    if flags.lower_is_better not in (None, METRICS[name].lower_is_better):
        raise InputError(f"--metric = {name!r} has its own direction; leave out the flag that gives one")
    return METRICS[name]


def _classes(columns: list[Column]) -> list[NDArray[Any]]:
    """Numbers if all are. Two spellings of one number are two classes only where one column holds both."""
    refuse_respelt([column.written for column in columns])
    values = [column.numbers[column.firsts] for column in columns]
    twice = {
        number for own in values for number, count in zip(*np.unique(own, return_counts=True), strict=True) if count > 1
    }
    if not twice and all(np.isfinite(own).all() and (np.abs(own) < 2**53).all() for own in values):
        return [one.numbers if one.is_fractional else one.numbers.astype(np.int64) for one in columns]
    spelling: dict[float, str] = {}
    return [
        np.array(
            [
                text if number in twice or not abs(number) < 2**53 else spelling.setdefault(number, text)
                for text, number in zip(column.labels, own, strict=True)
            ]
        )[column.codes]
        for column, own in zip(columns, values, strict=True)
    ]


def are_probabilities(column: Column, truth: Column) -> bool:
    """Of the positive class among two."""
    return truth.count == 2 and column.is_fractional and column.is_within(0, 1) and not truth.is_fractional


def read_predictions(paired: Paired, flags: Flags) -> tuple[dict[str, NDArray[Any]], NDArray[Any], Any]:
    """Each model's predictions, the true values, and the positive class if there is one."""
    metric, name = prediction_metric(flags), paired.rows.named("truth")[0]
    truth = paired.filled(f"column {name!r}", paired.rows.columns[name], with_numbers=not metric.for_classes)
    if not metric.for_classes:
        if flags.pos_label is not None:
            raise InputError(f"--pos-label does not apply to {metric.name}, which has no classes")
        return paired.numbers(), truth.numbers, None
    soft = [
        model for model, one in paired.scores.items() if metric.needs_probabilities or are_probabilities(one, truth)
    ]
    columns = {
        model: paired.filled(f"the prediction of {model!r}", one, with_numbers=model in soft)
        for model, one in paired.scores.items()
    }
    y, *classes = _classes([truth, *(one for model, one in columns.items() if model not in soft)])
    predictions: dict[str, Any] = {
        model: one.numbers if model in soft else classes.pop(0) for model, one in columns.items()
    }
    positive = _positive(truth, y, flags) if metric.binary_only or soft else None
    if positive is None and flags.pos_label is not None:
        raise InputError(f"--pos-label does not apply to {metric.name}, which treats all classes alike")
    if not metric.needs_probabilities:
        for model in soft:  # the likelier class
            predictions[model] = np.where(predictions[model] > 0.5, positive, y[y != positive][0])
        for model, values in predictions.items():
            refuse_other_codes(values, y, repr(model))
    return predictions, y, positive if metric.binary_only or metric.needs_probabilities else None


def _positive(truth: Column, y: NDArray[Any], flags: Flags) -> Any:
    labels = dict(zip(truth.labels, y[truth.firsts].tolist(), strict=True))
    if flags.pos_label is not None:
        labels |= {str(label): label for label in labels.values() if str(label).casefold() not in labels}
        return labels[find_name(flags.pos_label, list(labels), "--pos-label")]
    if len(labels) <= 2 and not ({*labels.values()} <= {0, 1} or {*labels.values()} <= {-1, 1}):
        raise InputError(f"{flags.metric} needs the positive class here; give --pos-label with one of: {[*labels]}")
    return 1


def scored(paired: Paired, flags: Flags) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Each model's predictions with the options that score them; or its losses, for a test that takes only those."""
    metric, (predictions, y, positive) = prediction_metric(flags), read_predictions(paired, flags)
    if TESTS[flags.test].needs == "right or wrong":
        return predictions, {"y_true": y}
    if TESTS[flags.test].needs == "predictions":
        return predictions, {"y_true": y, "metric": metric.name, "pos_label": positive}
    from calib.significance.bootstrap.predictions import row_losses

    if not metric.is_mean:
        raise InputError(f"for {metric.name}, {flags.test} needs to know the folds; add a column `fold`")
    losses = row_losses(predictions, y, metric, positive)
    return dict(zip(predictions, losses, strict=True)), {"lower_is_better": metric.lower_is_better}
