"""Splits for scores such as F1 and AUC, which mean nothing, or something else, on test rows that lack a class."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from calib._base.errors import InputError
from calib.comparing.measures import Measure
from calib.procedures.design import Design
from calib.splitting.resamplings import HalvedKFold, KFold
from calib.splitting.sample import Sample
from calib_kernels.arrays import Rows, Splits


class Drawn(NamedTuple):
    splits: Splits
    rows: Rows | None = None  # of the data set that they split, if it was redrawn


Draw = Callable[[Design, Sample], list[Drawn]]


def splits_with_classes(
    draw: Draw, design: Design, sample: Sample, measure: Measure, k_is_given: bool
) -> tuple[Design, list[Drawn]]:
    """Splits whose test sets each hold enough classes, and the design that gives them: it may have fewer folds."""
    all_splits, labels = draw(design, sample), measure.labels
    if not measure.least_classes or (lack := _first_lack(all_splits, sample, measure)) is None:
        return design, all_splits
    rows = int(np.sum(labels.values == lack))
    cause = f"{measure.name} needs the class {labels.classes[lack]!r} in every test set"
    if not design.resampling.stratify:
        warnings.warn(
            f"{cause}, and some of these splits lack it, which biases their scores; stratify them", stacklevel=7
        )
        return design, all_splits
    for other in _with_fewer_folds(design, 0 if k_is_given else rows):
        for strata in [sample] if sample.groups is None else [sample, _by_rarest_class(sample)]:
            if _first_lack(all_splits := draw(other, strata), sample, measure) is None:
                return other, all_splits
    count, units = rows, "row"
    if sample.groups is not None:
        count, units = len(np.unique(sample.groups[sample.data.y == lack])), "group"
    raise InputError(
        f"{cause}, but it is in only {count} {units}{'s' * (count > 1)}; use {_remedy(design, count)}a mean over rows "
        "such as log_loss, or stratify=False to score test sets without it as scikit-learn does"
    )


def _first_lack(all_splits: list[Drawn], sample: Sample, measure: Measure) -> int | None:
    """The rarest class that is missing from the first test set with too few classes."""
    y = sample.data.y[0].astype(np.intp)
    sizes = np.bincount(y, minlength=len(measure.labels.classes))
    for splits, rows in all_splits:
        own = y if rows is None else y[rows[0]]
        for test, count in zip(splits.test[0], splits.n_test[0], strict=True):
            absent = np.flatnonzero(np.bincount(own[test[:count]], minlength=len(sizes)) == 0)
            if len(sizes) - len(absent) < measure.least_classes:
                return int(absent[sizes[absent].argmin()])
    return None


def _with_fewer_folds(design: Design, most: int) -> Iterator[Design]:
    yield design
    if isinstance(folds := design.resampling, KFold):
        for k in range(min(folds.k - 1, most), 2 if folds.name == "nested_kfold" else 1, -1):
            yield replace(design, resampling=folds.model_copy(update={"k": k}))


def _by_rarest_class(sample: Sample) -> Sample:
    """For splitting only. A splitter knows a group by one member's class, which would hide a rare one."""
    assert sample.groups is not None
    y, groups = sample.data.y[0].astype(np.intp), sample.groups[0]
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[y])
    return Sample(sample.data._replace(y=rarest[groups][None].astype(float)), sample.groups)


def _remedy(design: Design, count: int) -> str:
    if isinstance(design.resampling, KFold):
        k = count // 2 if isinstance(design.resampling, HalvedKFold) else count
        return f"k={k}, " if 2 <= k < design.resampling.k else ""
    fraction = math.ceil(100 / count) / 100
    return f"test_fraction={fraction}, " if getattr(design.resampling, "test_fraction", 1) < fraction < 1 else ""
