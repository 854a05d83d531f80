"""From a file's test rows to each split's scores, and on to the test, by the path that `calib.compare` takes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError
from calib._base.metrics import METRICS, Metric
from calib._base.seeds import Trials
from calib._base.spelling import folds_in_words
from calib.comparing.data import OneDataSet
from calib.comparing.result import Comparison, apply_design
from calib.comparing.scoring import side_by_side
from calib.engine.fitting import score_splits
from calib.procedures.design import Design
from calib.score_files.arrangements import Arrangement
from calib.score_files.flags import Flags
from calib.score_files.predictions import prediction_metric, read_predictions
from calib.score_files.split_designs import Splitting
from calib.score_files.split_lines import Lines
from calib.significance.bootstrap.predictions import class_codes, class_scores
from calib.significance.result import default_null
from calib.splitting.sample import Sample
from calib.splitting.scores import Need, Scores
from calib.study.problem import Problem
from calib_kernels.arrays import Datasets, Floats, Splits
from calib_kernels.metrics.losses import split_means


def split_test(
    splitting: Splitting, flags: Flags, lower_is_better: bool
) -> tuple[Arrangement, Callable[..., Comparison]]:
    """What the verdict says of the design, and its test as a function of one or two models' names."""
    design, lines, n = splitting.design(flags), splitting.lines, splitting.n
    metric, values, y, n_classes = _line_values(lines, flags, lower_is_better)
    design.check(metric, one_learner=len(values) == 1)
    groups = None if lines.group is None else _by_row(lines, lines.group.astype(np.int32), n)
    sample = Sample(Datasets(np.empty((1, n, 0)), _by_row(lines, y, n), n_classes), groups)
    problem = Problem("file", OneDataSet(sample=sample), n, {}, metric, ("difference",))
    parts, first = list[tuple[Splits, dict[str, Scores]]](), 0
    for need in design.requests(problem):
        parts.append(_scored(problem, sample, splitting, values, need, first))
        first += need.splitter.n_splits
    draws = splitting.stamp.draws if splitting.stamp else 0
    trials = Trials(draws if flags.seed is None else flags.seed, 0, 1)

    name = metric.name if lines.paired.rows.named("truth") else lines.paired.metric or "score"

    def test(*names: str) -> Comparison:
        scores = [side_by_side(*map(scored.__getitem__, names)) for _, scored in parts]
        null, order = default_null(flags.null, names[1:] or None), np.arange(n, dtype=np.int32)
        return apply_design(
            design,
            scores,
            problem,
            metric,
            trials,
            null,
            names=names,
            splits=parts[0][0],
            order=order,
            metric_name=name,
        )

    return _described(splitting, design, parts[0][1]), test


def _line_values(lines: Lines, flags: Flags, lower_is_better: bool) -> tuple[Metric, dict[str, Floats], Floats, int]:
    """The metric; each model's predictions as the engine holds them, or its scores; the labels; and their classes."""
    paired, n_classes = lines.paired, 0
    if not paired.rows.named("truth"):
        scores = paired.numbers()
        are_flags = all(column.is_flags for column in paired.scores.values())
        # To a test, any mean over the rows is like a built-in one.
        metric = replace(METRICS["accuracy" if are_flags else "mae"], lower_is_better=lower_is_better)
        return metric, scores, np.zeros(len(paired)), 0
    metric, (given, y, positive) = prediction_metric(flags), read_predictions(paired, flags)
    values = list(given.values())
    if metric.needs_probabilities:
        values, y = class_scores(given, y, metric, positive)
        values, n_classes = [np.stack([1 - own, own], axis=-1) for own in values], 2
    elif metric.for_classes:
        values, y, n_classes = class_codes(given, y, metric, positive)
    return (
        metric,
        {model: own.astype(float) for model, own in zip(given, values, strict=True)},
        y.astype(float),
        n_classes,
    )


def _by_row(lines: Lines, values: NDArray[Any], n: int) -> NDArray[Any]:
    """As a batch of one data set. A row that no split tests is never read."""
    np.put(placed := np.zeros((1, n), values.dtype), lines.row, values)
    return placed


def _scored(
    problem: Problem, sample: Sample, splitting: Splitting, values: dict[str, Floats], need: Need, first: int
) -> tuple[Splits, dict[str, Scores]]:
    """One splitter's splits, which start at the file's split `first`, and each model's scores on them."""
    lines, metric = splitting.lines, problem.metric
    own = slice(*np.searchsorted(lines.split, [first, first + need.splitter.n_splits]))
    sizes = np.bincount(lines.split[own] - first).astype(np.int32)[None]

    def padded(by_line: NDArray[Any]) -> NDArray[Any]:
        table = np.zeros((*sizes.shape, sizes.max(), *by_line.shape[1:]), by_line.dtype)
        table[np.arange(sizes.max()) < sizes[..., None]] = by_line[own]
        return table

    rows = padded(lines.row.astype(np.int32))
    splits = Splits(
        rows, sizes, rows, sizes, max(map(sum, need.splitter.sizes))
    )  # only the count of training rows is right
    n_groups = None if splitting.n_groups is None else np.full_like(sizes, splitting.n_groups)
    scored = {}
    for model, table in zip(values, map(padded, values.values()), strict=True):
        if lines.paired.rows.named("truth"):
            scores = score_splits(problem, sample, splits, [table], need.detail == "examples")
        else:
            groups = None if sample.groups is None else sample.groups[0][rows]
            scores = Scores(split_means(table, sizes), None, examples_a=table, rows=rows, groups=groups, n_test=sizes)
        if metric.name == "auc" and scores.undefined is not None and scores.undefined.any():
            line = np.argmax(lines.split == first + scores.undefined.argmax())
            raise InputError(
                f"the test rows at {lines.where(line)} hold one class, so they have no AUC; use --metric log_loss or "
                "brier, or stratify the splits"
            )
        scored[model] = replace(scores, n_groups=n_groups)
    return splits, scored


def _described(splitting: Splitting, design: Design, scored: dict[str, Scores]) -> Arrangement:
    resampling, n, file = design.resampling, splitting.n, splitting.lines.paired.rows
    n_train = resampling.nominal_size(n, next(iter(scored.values()))).n_train
    count, folds = len(splitting.lines.sizes), splitting.pattern and splitting.pattern.folds
    splits = folds_in_words(folds, count // folds) if folds else f"{count} split{'s' * (count > 1)}"
    given = "".join(f"predictions of {name!r}" for name in file.named("truth")) or "each row's score"
    basis = f"{given} in {splits} of {n:,} rows"
    basis += f" from {splitting.n_groups:,} groups" if splitting.n_groups else ""
    scope = f"learners trained on {n_train:,} rows"
    if resampling.name == "holdout":
        scope = f"models trained on these {n_train:,} rows, not to models trained again on other rows"
    scores = {model: own.a.reshape(resampling.shape) for model, own in scored.items()}
    return Arrangement(scores, basis, scope, {}, n_train, n, splitting.n_groups, design=design)
