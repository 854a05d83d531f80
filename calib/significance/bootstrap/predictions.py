"""Check predictions against their labels, and turn both into the numbers that a built-in metric reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib.significance.differences import refuse_first
from calib.significance.right_or_wrong import hits_of, refuse_other_codes, some
from calib_kernels.arrays import Datasets, Splits

Array = NDArray[Any]
Learners = dict[str, Array]  # by argument name


def positive_label(classes: Array, pos_label: Any, metric: Metric) -> Any:
    if len(classes) > 2:
        advice = "macro_f1 takes more" if metric.name == "f1" else "one score per example can describe only two"
        raise InputError(
            f"metric = {metric.name!r} found the {len(classes)} classes {some(classes.tolist())}; {advice}"
        )
    known = classes.tolist()
    if pos_label is None:
        if set(known) <= {0, 1} or set(known) <= {-1, 1}:
            return 1
        raise InputError(
            f"pos_label is missing; {metric.name} needs the positive class: one of {some(classes.tolist())}"
        )
    if pos_label not in known and len(known) == 2:
        raise InputError(f"pos_label = {pos_label!r} is not a label; use one of: {some(classes.tolist())}")
    return pos_label


def _right_answers(learners: Learners, y: Array) -> list[Array]:
    return [hits_of(values, np.broadcast_to(y, values.shape), key) for key, values in learners.items()]


def _classes(columns: list[Array]) -> Array:
    """Those that occur. The labels come last, and mostly have them all; where they are 0, 1, ... that is soon seen."""
    classes = np.unique(columns[-1])
    if _are_codes(classes) and all(column.min() >= 0 and column.max() < len(classes) for column in columns[:-1]):
        return classes  # `hits_of` has refused fractions
    return np.unique(np.concatenate([classes, *map(np.unique, columns[:-1])]))


def _are_codes(classes: Array) -> bool:
    return classes.dtype.kind in "biuf" and np.array_equal(classes, np.arange(len(classes)))


def class_codes(learners: Learners, y: Array, metric: Metric, pos_label: Any) -> tuple[list[Array], Array, int]:
    """The predicted and the true classes as codes, and the number of classes."""
    _right_answers(learners, y)  # for its refusals
    columns = [*learners.values(), y]
    classes = _classes(columns)
    if metric.binary_only:
        positive = positive_label(classes, pos_label, metric)
        *codes, labels = (column == positive for column in columns)
        return codes, labels, 2
    *codes, labels = ((one if _are_codes(classes) else classes.searchsorted(one)).astype(np.int32) for one in columns)
    return codes, labels, len(classes)


def _column_codes(y: Array, n_columns: int) -> Array:
    classes = np.unique(y)
    if set(classes.tolist()) <= set(range(n_columns)):
        return y
    if len(classes) != n_columns:
        raise InputError(
            f"y_true has the classes {some(classes.tolist())} but the predictions have {n_columns} columns; "
            "give one column per class in sorted order, or each label as its column's number"
        )
    return np.searchsorted(classes, y)


def class_scores(learners: Learners, y: Array, metric: Metric, pos_label: Any) -> tuple[list[Array], Array]:
    """Each learner's checked probabilities, or for the AUC its score for class 1; and the labels as codes."""
    scores = list(learners.values())
    by_class = scores[0].ndim > y.ndim
    n_columns = scores[0].shape[-1] if by_class else 2
    if n_columns < 2 or (metric.binary_only and n_columns > 2):
        valid = "2" if metric.binary_only else "2 or more"
        raise InputError(f"a has {n_columns} columns; {metric.name} needs {valid}, or one flat score per example")
    labels = _column_codes(y, n_columns) if by_class else y == positive_label(np.unique(y), pos_label, metric)
    if metric.name == "auc":
        return [np.asarray(values[..., 1] if by_class else values, np.float64) for values in scores], labels
    for key, values in zip(learners, scores, strict=True):
        refuse_first(values, (values < 0) | (values > 1), key, "should be a probability, from 0 to 1")
        if by_class:
            sums = values.sum(axis=-1)
            # The allowance is for probabilities printed with two decimals.
            refuse_first(sums, np.abs(sums - 1) > 0.005 * n_columns + 1e-6, f"the sum of {key}", "should be 1")
    return scores, labels


def _for_kernel(values: Array) -> Array:
    return np.require(values, np.float64, ["C", "W"])  # any other kind of array would compile anew


def row_losses(learners: Learners, y: Array, metric: Metric, pos_label: Any) -> list[Array]:
    """Each learner's loss on each example. Where the predictions have an axis of seeds, `y` has one of length 1."""
    if metric.right_or_wrong:  # which needs no class codes
        answers = _right_answers(learners, y)
        for key, values in learners.items():
            refuse_other_codes(values, y, key)
        return [right != metric.lower_is_better for right in answers]
    if metric.needs_probabilities:
        predictions, labels = class_scores(learners, y, metric, pos_label)
    else:
        predictions, labels = list(learners.values()), y
    n = y.shape[-1]
    labels = _for_kernel(labels.reshape(-1, n))
    data = Datasets(np.empty((*labels.shape, 0)), labels, 0)

    def losses(values: Array) -> Array:
        # To the metric, a member of the batch is a trial, and a seed is a split that tests every row.
        shape = values.shape[: y.ndim]
        test = np.tile(np.arange(n, dtype=np.int32), (len(labels), 1 if shape == y.shape else shape[-2], 1))
        sizes = np.full(test.shape[:2], n, np.int32)
        if metric.needs_probabilities and values.ndim == y.ndim:
            values = np.stack([1.0 - values, values], axis=-1)
        values = _for_kernel(values.reshape(test.shape + values.shape[y.ndim :]))
        return metric.row_losses(values, data, Splits(test, sizes, test, sizes, n)).reshape(shape)

    return [losses(values) for values in predictions]
