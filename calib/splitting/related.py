"""Splits of a sample whose rows may be related: groups stay whole, and a test row's copies never train."""

import numpy as np

from calib._base.errors import InputError
from calib._base.padding import stack_padded
from calib.splitting.sample import Sample, at_rows
from calib.splitting.splitter import Splitter
from calib_kernels.arrays import Rows, Seeds, Splits
from calib_kernels.splits.distinct_rows import held_places, held_units
from calib_kernels.splits.related_rows import rings, with_relatives


def split_sample(splitter: Splitter, sample: Sample, seeds: Seeds) -> Splits:
    strata = sample.data.y.astype(np.int32) if splitter.stratify else None
    if sample.groups is not None and splitter.split_groups:
        return _split_groups(splitter, sample.groups, seeds, strata)
    return splitter.draw(seeds, strata)


def redraw_sample(splitter: Splitter, sample: Sample, seeds: Seeds) -> tuple[Rows, Sample, Splits]:
    """For a splitter that `redraws`: the rows that it drew, the sample that they make, and its splits."""
    rows, splits = splitter.redraw(sample, seeds)
    return rows, sample.at(rows), splits


def for_training(sample: Sample, splits: Splits, whole_groups: bool) -> tuple[Sample, Splits]:
    """What a learner gets: the same test rows, and as many training rows, none a copy of a test row or of another."""
    training = sample.training
    if training is None:
        return sample, splits
    n = sample.data.y.shape[1]
    if sample.table_groups is None and sample.places is not None:
        width = min(splits.pool, splits.held.shape[2] + splits.test.shape[2])
        test, n_held = np.empty_like(splits.test), np.empty_like(splits.n_held)
        held_places(splits, sample.places, test, held := np.zeros((*n_held.shape, width), np.int32), n_held)
    else:
        tested, trained = sample.units(whole_groups), training.units(whole_groups)
        held, n_held = held_units(splits, tested, trained, int(max(tested.max(), trained.max())) + 1)
        if sample.places is None:
            training, test = training.followed_by(sample), splits.test + np.int32(n)
        else:
            test = at_rows(sample.places, splits.test)
    if n_held.max() == splits.pool:
        raise InputError(
            f"n = {n}: a split kept no training row once the copies of its test rows had left; use a "
            "larger n, a smaller test_fraction, or replace = false"
        )
    return training, Splits(test, splits.n_test, np.ascontiguousarray(held[..., : n_held.max()]), n_held, splits.pool)


def _split_groups(splitter: Splitter, groups: Rows, seeds: Seeds, strata: Rows | None) -> Splits:
    """Split one member of each group as if it were a row; the rest of the group follows it."""
    n_groups = groups.max(axis=1) + 1
    if n_groups.min() < splitter.least_units:
        raise InputError(
            f"groups: a data set has {n_groups.min()} groups, fewer than the {splitter.least_units} folds or parts "
            "that this test cuts it into; use a smaller k, or more groups"
        )
    following, group_sizes = rings(groups, int(n_groups.max()))
    pieces = []
    for count in np.unique(n_groups).tolist():
        alike = np.flatnonzero(n_groups == count)
        members = np.zeros((len(alike), count), np.int32)
        np.put_along_axis(members, groups[alike], np.arange(splitter.n, dtype=np.int32), axis=1)
        member_strata = None if strata is None else np.take_along_axis(strata[alike], members, axis=1)
        units = splitter.on_groups(count).draw(seeds[alike], member_strata)
        dropped = np.tile(np.arange(units.pool, count, dtype=np.int32), (*units.n_held.shape, 1))
        held, n_held = np.concatenate([dropped, units.held], axis=2), units.n_held + np.int32(dropped.shape[2])
        arrays = []
        for chosen, n_chosen in (units.test, units.n_test), (held, n_held):
            roots = np.ascontiguousarray(np.take_along_axis(members[:, None], chosen, axis=2))
            width = min(splitter.n, chosen.shape[2] * int(group_sizes[alike].max()))
            rows, n_rows = with_relatives(roots, n_chosen, roots, n_chosen, following[alike], width)
            arrays += [rows[..., : n_rows.max()], n_rows]
        pieces.append(arrays)
    back_in_order = np.argsort(np.argsort(n_groups, kind="stable"))
    test, n_test, held, n_held = (stack_padded(list(arrays))[back_in_order] for arrays in zip(*pieces, strict=True))
    return Splits(test, n_test, held, n_held, splitter.n)
