import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from monte_carlo import assert_mean, assert_uniform

from calib._base.errors import InputError
from calib._base.seeds import Trials
from calib.splitting.partitions import Folds, FoldsInHalves, InnerFolds, OrthogonalHalves
from calib.splitting.related import split_sample
from calib.splitting.sample import Sample
from calib.splitting.subsets import RandomSplits, Reseeded, SplitsInHalves
from calib_kernels.arrays import Datasets


def seeds(count):
    return Trials(0, 0, count).seeds()


def sets(splits, trial=0):
    """Each split's training and test rows."""
    pairs = []
    for test, n_test, held, n_held in zip(*(array[trial] for array in splits[:4]), strict=True):
        assert len(set(held[:n_held])) == n_held
        pairs.append((set(range(splits.pool)) - set(held[:n_held]), set(test[:n_test])))
    return pairs


def every_kind(n, **keys):
    keys["n"] = n
    return [
        RandomSplits(count=3, n_train=n - 5, n_test=5, **keys),
        RandomSplits(count=3, n_train=n // 2, n_test=3, **keys),
        Reseeded(count=2, n_train=n - 5, n_test=5, **keys),
        SplitsInHalves(count=2, halving=0, n_test=3, **keys),
        Folds(count=2, parts=4, **keys),
        InnerFolds(count=2, parts=3, **keys),
        FoldsInHalves(count=2, parts=6, **keys),
        OrthogonalHalves(parts=4, halvings=3, **keys),
    ]


def sample(y, **related):
    return Sample(Datasets(np.zeros((*y.shape, 1)), y.astype(float), int(y.max()) + 1), **related)


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_two_successive_test_sets_are_uniform_and_independent(size):
    test = RandomSplits(n=7, count=2, n_train=7 - size, n_test=size).draw(seeds(40_000), None).test
    assert_uniform(np.sum(1 << test, axis=2), math.comb(7, size) ** 2)


def test_two_successive_dealings_into_folds_are_uniform_and_independent():
    test = Folds(n=4, count=2, parts=4).draw(seeds(20_000), None).test
    assert_uniform(test[..., 0], 24**2)


def test_splits_in_halves_are_uniform():
    splits = SplitsInHalves(n=5, halving=0, n_test=1).draw(seeds(10_000), None)
    assert_uniform(np.c_[splits.test[..., 0], np.sum(1 << splits.held, axis=2)], 120)


@given(st.integers(12, 60), st.booleans())
def test_splits_have_the_stated_sizes_and_never_train_on_a_test_row(n, stratify):
    y = np.random.default_rng(n).integers(0, 3, (2, n))
    for splitter in every_kind(n, stratify=stratify):
        pairs = sets(split_sample(splitter, sample(y), seeds(2)), trial=1)
        assert not any(train & test for train, test in pairs)
        stated = {size: times * splitter.count for size, times in splitter.sizes.items()}
        assert Counter((len(train), len(test)) for train, test in pairs) == stated


@given(st.integers(12, 60), st.integers(2, 6))
def test_stratified_splits_give_each_class_its_share(n, k):
    y = np.random.default_rng(n).choice(3, (1, n), p=[0.6, 0.3, 0.1])
    totals = np.bincount(y[0], minlength=3)
    splitters = {
        1 / k: Folds(n=n, parts=k, stratify=True),
        k / n: RandomSplits(n=n, count=5, n_train=n - k, n_test=k, stratify=True),
    }
    for share, splitter in splitters.items():
        for _, test in sets(split_sample(splitter, sample(y), seeds(1))):
            assert np.all(np.abs(np.bincount(y[0, list(test)], minlength=3) - share * totals) < 1)


def test_stratified_splits_test_every_row_equally_often():
    strata = np.tile(np.array([0, 0, 0, 0, 1, 1, 2], np.int32), (20_000, 1))
    test = RandomSplits(n=7, n_train=4, n_test=3).draw(seeds(20_000), strata).test
    assert_mean((test == np.arange(7)[:, None]).any(axis=2), 3 / 7)


def test_inner_folds_cross_validate_each_outer_training_set():
    outer, inner = (sets(kind(n=23, count=2, parts=4).draw(seeds(1), None)) for kind in (Folds, InnerFolds))
    for number, (outer_train, _) in enumerate(outer):
        own = inner[3 * number : 3 * number + 3]
        assert all(train | test == outer_train for train, test in own)
        assert set().union(*(test for _, test in own)) == outer_train


def test_halves_are_disjoint_and_stay_the_same_within_a_halving():
    for splitter, sides in [
        (SplitsInHalves(n=21, count=3, halving=0, n_test=3), [0, 1] * 3),
        (FoldsInHalves(n=21, parts=6), [0, 0, 0, 1, 1, 1]),
    ]:
        used = [frozenset(train | test) for train, test in sets(splitter.draw(seeds(1), None))]
        assert [used.index(rows) > 0 for rows in used] == sides
        first, second = set(used)
        assert not first & second


@pytest.mark.parametrize(("blocks", "halvings"), [(4, 3), (8, 7), (8, 5)])
def test_orthogonal_training_sets_share_a_quarter_of_the_rows(blocks, halvings):
    pairs = sets(OrthogonalHalves(n=40, parts=blocks, halvings=halvings).draw(seeds(1), None))
    for first, second in itertools.combinations(range(2 * halvings), 2):
        assert len(pairs[first][0] & pairs[second][0]) == (0 if first // 2 == second // 2 else 10)


@given(st.integers(0, 1000), st.booleans())
def test_groups_stay_whole_whatever_else_is_in_the_batch(seed, stratify):
    rng = np.random.default_rng(seed)
    groups = np.array(
        [rng.permutation(np.r_[:count, rng.integers(0, count, 40 - count)]) for count in (9, 7, 9, 8)], np.int32
    )
    y = rng.integers(0, 2, groups.shape)
    for splitter in every_kind(40, stratify=stratify):
        together = split_sample(splitter, sample(y, groups=groups), seeds(4))
        for trial, own in enumerate(groups):
            alone = split_sample(splitter, sample(y[[trial]], groups=groups[[trial]]), seeds(4)[[trial]])
            assert sets(together, trial) == sets(alone)
            for rows in itertools.chain(*sets(alone)):
                assert rows
                assert rows == set(np.flatnonzero(np.isin(own, own[list(rows)])))


def test_fewer_groups_than_folds_are_refused():
    groups = np.arange(20, dtype=np.int32)[None] % 3
    with pytest.raises(InputError, match="3 groups, fewer than the 5 folds"):
        split_sample(Folds(n=20, parts=5), sample(groups, groups=groups), seeds(1))
