"""A user's scores or predictions, checked and laid out as a batch of test sets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError, unknown
from calib._base.metrics import METRICS, Metric
from calib._base.numbers import sign_of_a
from calib.significance.aligning import aligned, aligned_scores, is_labelled
from calib.significance.bootstrap.function_scorer import FunctionScorer, MetricFunction
from calib.significance.bootstrap.metric_scorers import AucScorer, F1Scorer, MeanScorer
from calib.significance.bootstrap.predictions import Array, Learners, class_codes, class_scores, row_losses
from calib.significance.bootstrap.scorer import Scorer, model_shares
from calib.significance.clusters import group_means
from calib.significance.differences import as_scores, check_finite, check_same_shape, check_size, differences
from calib.significance.result import ROUNDING
from calib.significance.right_or_wrong import as_array, as_labels
from calib_kernels.arrays import Floats, Rows
from calib_kernels.bootstrap.units import merged_units

MOST_EXAMPLES = 10**9  # weights are 32-bit, and a tally can count each example twice


@dataclass(frozen=True)
class Comparison:
    """A batch of test sets, flattened to one axis of members. It shares no memory with the user's arrays."""

    batch: tuple[int, ...]
    models: Array  # (members, learners x seeds, examples, ...)
    labels: Array | None  # (members, examples)
    groups: Array | None  # (members, examples)
    signs: tuple[float, ...]
    n_seeds: tuple[int, ...]
    make_scorer: Callable[..., Scorer]
    least_copies: int | None  # equal rows are merged from this many on; a binomial draw costs as much as that many rows
    rounding: Floats | None = None  # (members,), where the scores per example tell it
    n_classes: int = 0  # where each is tallied
    resolution: float = 0.0  # the unit of the last written digit of the scores per example

    @property
    def calls_python(self) -> bool:
        return self.least_copies is None

    @property
    def width(self) -> int:
        """About how many numbers a scorer holds for each member."""
        return self.models.shape[1] * max(self.models.shape[2], self.n_classes)

    def scorer(self, run: slice) -> Scorer:
        """Some of the test sets, with their rows gathered into units."""
        models, labels = self.models[run], None if self.labels is None else self.labels[run]
        members, _, n = models.shape[:3]
        groups = None
        if self.groups is not None:
            groups, copies = _numbered(self.groups[run])
        elif self.least_copies is None or n < self.least_copies:
            copies = np.ones((members, n), np.int32)
        else:
            table = models if labels is None else np.hstack([models, labels[:, None]])
            rows, copies = merged_units(np.asarray(table, np.float64).view(np.uint64), self.least_copies)
            if (copies[:, 0] > 1).any():
                models = np.ascontiguousarray(np.take_along_axis(models, rows[:, None], axis=2))
                labels = None if labels is None else np.take_along_axis(labels, rows, axis=1)
        return self.make_scorer(models, labels, groups, np.ascontiguousarray(copies), n, self.signs, self.n_seeds)

    def tolerance(self, run: slice, scorer: Scorer) -> Floats:
        """Advantages that are this close count as tied."""
        return ROUNDING * np.abs(scorer.observed).max(axis=(1, 2)) if self.rounding is None else self.rounding[run]

    def has_spread(self, run: slice) -> Any:
        """False for scores that differ by no more than the rounding of their written digits."""
        if not self.resolution or self.rounding is None:
            return True
        return np.ptp(self.models[run], axis=(1, 2)) > self.resolution + 2 * self.rounding[run]

    def units(self, estimate: Floats, sample_size: Floats) -> Floats:
        """The advantage on each example or group. A metric that has none counts its estimate once for each."""
        if self.rounding is None:
            return np.where(np.arange(max(sample_size.max(), 1)) < sample_size[..., None], estimate[..., None], np.nan)
        values = model_shares(self.signs, self.n_seeds) @ self.models
        return (values if self.groups is None else group_means(values, self.groups)[0]).reshape(*self.batch, -1)


def _numbered(groups: Array) -> tuple[Rows, Rows]:
    """Each row's unit, and the units' copies."""
    units, counts = np.empty(groups.shape, np.int32), np.empty((len(groups), 1), np.int32)
    for member, own in enumerate(groups):
        names = np.unique(own)  # `return_inverse` would take several times the memory
        if len(names) < 2:
            raise InputError(f"groups holds {names.tolist()[0]!r} alone; resampling needs 2 or more groups")
        units[member], counts[member] = names.searchsorted(own), len(names)
    return units, (np.arange(counts.max()) < counts).astype(np.int32)


def _per_member(values: Array, batch: tuple[int, ...], n: int, key: str) -> Array:
    """Labels or groups with the batch's axes, given with them or shared by the whole batch."""
    if values.shape not in ((n,), (*batch, n)):
        raise InputError(f"{key} has shape {values.shape}: unequal lengths; to match a, it should be {(*batch, n)}")
    return np.broadcast_to(values, (*batch, n))


def _checked_groups(groups: ArrayLike | None, batch: tuple[int, ...], n: int) -> Array | None:
    if n > MOST_EXAMPLES:
        raise InputError(f"a has {n} examples; the limit is {MOST_EXAMPLES}")
    return (
        None if groups is None else _per_member(as_labels(groups, "groups").copy(), batch, n, "groups").reshape(-1, n)
    )


def _wanted(seeds: bool) -> str:
    return "2 or more examples on the last axis" + (", and with seeds = True an axis of seeds before it" * seeds)


def _seed_counts(learners: Learners, axis: int | None) -> tuple[int, ...]:
    """How many seeds each learner has on that axis. The other axes must agree."""
    a, b = learners["a"], learners.get("b", learners["a"])
    if axis is None or a.ndim != b.ndim or not b.size or (np.delete(a.shape, axis) != np.delete(b.shape, axis)).any():
        check_same_shape(a, b)
    return tuple(1 if axis is None else one.shape[axis] for one in learners.values())


def _from_scores(
    a: ArrayLike,
    b: ArrayLike | None,
    groups: ArrayLike | None,
    seeds: bool,
    lower_is_better: bool,
    resolution: float = 0.0,
) -> Comparison:
    learners = {"a": as_scores(a, "a")} | ({} if b is None else {"b": as_scores(b, "b")})
    layout = (-1, -2) if seeds else (-2,)
    signs: tuple[float, ...] = (1.0,)
    if len(set(_seed_counts(learners, -2 if seeds and learners["a"].ndim > 1 else None))) == 1:
        parts = [differences(learners["a"], learners.get("b"), lower_is_better, layout, _wanted(seeds))]
    else:
        parts = [differences(one, None, False, layout, _wanted(seeds), (key, "")) for key, one in learners.items()]
        signs = sign_of_a(True, lower_is_better), -sign_of_a(True, lower_is_better)
    rounding = reduce(np.hypot, [part.rounding for part in parts])
    batch, n = np.shape(rounding), parts[0].values.shape[-1]
    tables = [part.values.reshape(-1, part.values.shape[-2] if seeds else 1, n) for part in parts]
    models = tables[0] if b is not None and len(tables) == 1 else np.hstack(tables)  # never the user's memory
    members, n_seeds = _checked_groups(groups, batch, n), tuple(table.shape[1] for table in tables)
    scorer = partial(MeanScorer, metric=None)
    return Comparison(batch, models, None, members, signs, n_seeds, scorer, 64, np.ravel(rounding), 0, resolution)


def _in_one_order(a: Any, b: Any, seeds: bool, **others: Any) -> list[Any]:
    """Pair pandas objects on every axis, but for that of seeds which differ in number."""
    if seeds and is_labelled(a) and is_labelled(b) and len(a) != len(b):
        return aligned({"a": a, "b": b} | others, -1)
    return aligned_scores({"a": a, "b": b}, **others)


def _by_index(a: Any, b: Any, y_true: Any, groups: Any, seeds: bool, metric: Metric | None) -> list[Any]:
    """Pair pandas objects. The examples are the rows of a table that has a column per class."""
    tables: list[Any] = [
        one[0] if seeds and isinstance(one, list | tuple) and one else None if seeds else one for one in (a, b)
    ]
    has_table = any(is_labelled(one) and np.ndim(one) == 2 for one in tables)
    if not (has_table and (metric is None or metric.needs_probabilities) and as_array(y_true, "y_true").ndim == 1):
        return _in_one_order(a, b, seeds, y_true=y_true, groups=groups)
    a, b, y_true, groups = aligned({"a": a, "b": b, "y_true": y_true, "groups": groups})
    if metric:
        classes = set(as_labels(y_true, "y_true").tolist())
        a, b = (one.sort_index(axis=1) if is_labelled(one) and classes <= set(one.axes[-1]) else one for one in (a, b))
    return [*aligned({"a": a, "b": b}, -1), y_true, groups]


def _read(a: ArrayLike, b: ArrayLike | None, y_true: ArrayLike, metric: Metric | None) -> tuple[Learners, Array]:
    """Predictions and labels as checked arrays. Those for a user's function are not checked: it may read anything."""

    def read(values: ArrayLike, key: str) -> Array:
        if metric and (not metric.for_classes or (metric.needs_probabilities and key != "y_true")):
            numbers = as_scores(values, key)
            check_finite(numbers, key)
            return numbers
        return as_labels(values, key) if metric else as_array(values, key)

    learners = {"a": read(a, "a")} if b is None else {"a": read(a, "a"), "b": read(b, "b")}
    return learners, read(y_true, "y_true")


def _aligned(y: Array, given: tuple[int, ...], seeds: bool, metric: Metric | None) -> Array:
    """The labels with the axes of predictions of shape `given`, less any axis of classes."""
    has_columns = (metric is None or metric.needs_probabilities) and len(given) == y.ndim + seeds + 1
    shape = given[:-1] if has_columns else given
    if len(shape) < 1 + seeds or shape[-1] < 2 or (seeds and shape[-2] < 1):
        raise InputError(f"a has shape {given}; the test needs {_wanted(seeds)}")
    y = _per_member(y, shape[: -1 - seeds], shape[-1], "y_true")
    return y[..., None, :] if seeds else y


def _built_in(name: Any, lower_is_better: bool) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        raise unknown("metric", name, [*METRICS, "or a function (y_true, predictions)"])
    if lower_is_better and not METRICS[name].lower_is_better:
        raise InputError(f"lower_is_better = True, but a higher {name} is better; leave it out")
    return METRICS[name]


def _predictions(
    a: Any, b: Any, y_true: Any, groups: Any, seeds: bool, metric: Metric | None
) -> tuple[Learners, Array, Any, tuple[int, ...]]:
    """The predictions, labels and groups, checked and in one order; and each learner's number of seeds."""
    a, b, y_true, groups = _by_index(a, b, y_true, groups, seeds, metric)
    learners, y = _read(a, b, y_true, metric)
    y = _aligned(y, learners["a"].shape, seeds, metric)
    return learners, y, groups, _seed_counts(learners, y.ndim - 2 if seeds else None)


def losses_by_row(a: Any, b: Any, y_true: Any, name: str, pos_label: Any, lower_is_better: bool) -> list[Array]:
    """Each learner's score per row under a metric that is their mean, from predictions with an axis of repeats."""
    metric = _built_in(name, lower_is_better)
    learners, y, _, _ = _predictions(a, b, y_true, None, True, metric)
    return row_losses(learners, y, metric, pos_label)


def comparison(
    a: ArrayLike,
    b: ArrayLike | None,
    y_true: ArrayLike | None,
    metric: str | MetricFunction | None,
    pos_label: Any,
    groups: ArrayLike | None,
    seeds: bool,
    lower_is_better: bool,
    resolution: float = 0.0,
) -> Comparison:
    """Check the arguments of `paired_bootstrap` that describe the data."""
    if not isinstance(seeds, bool):
        raise InputError(f"seeds = {seeds!r}: should be True or False; the resampling is seeded by rng")
    check_size("resolution", resolution)
    if y_true is None:
        if metric is not None:
            raise InputError(f"metric = {metric!r} needs y_true; leave it out if a and b are scores per example")
        a, b, groups = _in_one_order(a, b, seeds, groups=groups)
        return _from_scores(a, b, groups, seeds, lower_is_better, resolution)
    if metric is None:
        raise InputError(f"metric is missing; with y_true, use a function or one of: {', '.join(METRICS)}")
    known = None if callable(metric) else _built_in(metric, lower_is_better)
    learners, y, groups, n_seeds = _predictions(a, b, y_true, groups, seeds, known)
    lower_is_better = known.lower_is_better if known else lower_is_better
    scorer: Callable[..., Scorer]
    labels: Array | None
    n_classes = 0
    if known is None:
        assert callable(metric)
        models, labels = list(learners.values()), y
        scorer, least_copies = partial(FunctionScorer, function=metric), None
    elif known.loss is not None:
        models, labels = row_losses(learners, y, known, pos_label), None
        if known.is_mean:
            return _from_scores(models[0], None if b is None else models[1], groups, seeds, lower_is_better)
        scorer, least_copies = partial(MeanScorer, metric=known), 64
    elif known.needs_probabilities:
        models, labels = class_scores(learners, y, known, pos_label)
        scorer, least_copies = AucScorer, 32
    else:
        models, labels, n_classes = class_codes(learners, y, known, pos_label)
        scorer, least_copies = partial(F1Scorer, classes=range(known.binary_only, n_classes)), 16

    batch, n = y.shape[: y.ndim - 1 - seeds], y.shape[-1]
    members = _checked_groups(groups, batch, n)
    joined = np.concatenate(models, axis=len(batch)) if seeds else np.stack(models, axis=len(batch))
    stacked = joined.reshape(-1, sum(n_seeds), *models[0].shape[y.ndim - 1 :])
    sign = sign_of_a(b is not None, lower_is_better)
    signs = (sign,) if b is None else (sign, -sign)
    labels = None if labels is None else np.array(labels).reshape(-1, n)
    return Comparison(
        batch, np.ascontiguousarray(stacked), labels, members, signs, n_seeds, scorer, least_copies, None, n_classes
    )
