"""A score for each row from predictions, so that a metric such as the AUC becomes a mean over rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.metrics import METRICS, Metric, dense
from calib.significance.bootstrap.comparison import Comparison, comparison, losses_by_row
from calib.significance.differences import count_flags
from calib_kernels.arrays import Floats, Rows


class RowScores(NamedTuple):
    learners: list[Floats]  # each (*batch, repeats, n)
    class_step: Any  # how far one row can move n times the metric, as the labels alone tell
    lower_is_better: bool


def from_predictions(
    a: ArrayLike, b: ArrayLike | None, y_true: ArrayLike, name: str, pos_label: Any, folds: Rows | None, is_loss: bool
) -> RowScores:
    if not isinstance(name, str):
        raise InputError(f"metric = {name!r} has no value for each row; use one of: {', '.join(METRICS)}")
    if name in METRICS and METRICS[name].is_mean:
        return RowScores(losses_by_row(a, b, y_true, name, pos_label, is_loss), 0.0, METRICS[name].lower_is_better)
    both, metric = comparison(a, b, y_true, name, pos_label, None, True, is_loss), METRICS[name]
    shape = *both.batch, both.n_seeds[0], both.models.shape[-1]
    if len(set(both.n_seeds)) > 1:
        raise InputError(f"a has {both.n_seeds[0]} repeats and b has {both.n_seeds[1]}; they need the same splits")
    if folds is None or folds.shape != shape:
        raise InputError(f"{name} is computed fold by fold; give folds, each row's fold in each repeat, shape {shape}")
    folds = folds.reshape(-1, *shape[-2:])
    parts = np.split(both.models, len(both.n_seeds), axis=1)
    sizes = np.stack([count_flags(folds == fold) for fold in range(folds.max() + 1)], axis=-1)
    tables = (dense(part.astype(np.float64, copy=False)) for part in parts)
    learners = [_pseudo_values(values, both, folds, sizes, metric).reshape(shape) for values in tables]
    if not metric.binary_only:
        return RowScores(learners, 0.0, metric.lower_is_better)
    assert both.labels is not None
    positives = np.count_nonzero(both.labels, axis=-1).reshape(both.batch)
    deciding = np.minimum(positives, shape[-1] - positives) if name == "auc" else positives
    return RowScores(learners, shape[-1] / np.maximum(deciding, 1), False)


def _pseudo_values(values: Floats, data: Comparison, folds: Rows, sizes: Any, metric: Metric) -> Floats:
    """Tukey's jackknife inside each fold. Their mean is the mean of the folds' scores, whatever the folds' sizes."""
    from calib_kernels.metrics.row_moments import group_totals, rescale_by_fold

    n, k = values.shape[2], sizes.shape[2]

    def totals(by_row: Floats) -> Floats:
        sums = np.zeros(sizes.shape)
        group_totals(by_row.reshape(-1, 1, n), folds.reshape(-1, n), np.zeros(sums.size // k), sums.reshape(-1, 1, k))
        return sums

    if metric.loss is not None:
        sums, without = totals(values), values.copy()
        rescale_by_fold(without, folds, sums, -np.ones(sizes.shape))
        rescale_by_fold(without, folds, np.zeros(sizes.shape), 1 / np.maximum(sizes - 1, 1))
        whole, without = metric.from_mean_loss(sums / sizes), metric.from_mean_loss(np.maximum(without, 0, out=without))
    else:
        from calib_kernels.metrics.auc import fold_auc_without_each
        from calib_kernels.metrics.f1 import fold_f1_without_each

        whole, without = np.empty(sizes.shape), np.empty(values.shape)
        labels = np.array(data.labels, np.float64, order="C")
        if metric.name == "auc":
            fold_auc_without_each(np.argsort(values), values, labels, folds, whole, without)
        else:
            fold_f1_without_each(values, labels, folds, data.n_classes, not metric.binary_only, whole, without)
    mean, weight = whole.mean(axis=-1, keepdims=True), n / (k * sizes)
    slope = weight * (sizes - 1)
    offset = mean + weight * (whole - mean) + slope * totals(without) / sizes
    rescale_by_fold(without, folds, offset, -slope)
    return without
