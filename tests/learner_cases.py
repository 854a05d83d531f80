"""Seeded data sets and splits that are awkward for a learner, and the loops that check one against an oracle."""

from typing import NamedTuple

import numpy as np

from calib_kernels.arrays import Datasets, Splits

QUIRKS = (
    "plain",
    "constant_column",
    "collinear",
    "duplicate_rows",
    "few_values",
    "rare_class",
    "wide",
    "constant_in_training",
    "badly_scaled",
    "far_from_zero",
    "held_outlier",
    "separable",
)
LAYOUTS = ("random", "ragged", "extra_held", "past_pool", "nothing_held", "leave_one_out")


class Case(NamedTuple):
    """The arguments of `Learner.predict`."""

    data: Datasets
    splits: Splits
    seeds: np.ndarray


def pack_splits(tests, helds, pool):
    """`Splits` from nested lists of rows, indexed by trial and split."""

    def pack(lists):
        counts = np.array([[len(rows) for rows in trial] for trial in lists], np.int32)
        padded = np.zeros((*counts.shape, counts.max()), np.int32)
        for trial, split in np.ndindex(counts.shape):
            padded[trial, split, : counts[trial, split]] = lists[trial][split]
        return padded, counts

    return Splits(*pack(tests), *pack(helds), pool)


def make_splits(rng, layout, trials, n_splits, n):
    """Splits of `n` rows, laid out in one of the `LAYOUTS`."""
    pool = n - n // 3 if layout in ("past_pool", "nothing_held") else n

    def one():
        size = {"random": max(1, pool // 5), "nothing_held": 0, "leave_one_out": 1}.get(layout)
        held = rng.permutation(pool)[: rng.integers(1, pool * 2 // 3 + 1) if size is None else size]
        if layout == "extra_held":
            return rng.choice(held, len(held) // 2 + 1), held
        return np.concatenate([held[::2], np.arange(pool, n)]) if pool < n else held, held

    pairs = [[one() for _ in range(1 if layout == "nothing_held" else n_splits)] for _ in range(trials)]
    return pack_splits(*([[pair[side] for pair in trial] for trial in pairs] for side in (0, 1)), pool)


def make_case(seed, n_classes, quirk="plain", layout="random", *, n=60, n_features=4, trials=2, n_splits=3):
    """Data sets with one of the `QUIRKS`; those that concern held rows apply to each trial's first split."""
    rng = np.random.default_rng(seed)
    n, n_features = (12, 15) if quirk == "wide" else (n, n_features)
    splits = make_splits(rng, layout, trials, n_splits, n)
    X = rng.standard_normal((trials, n, n_features))
    if quirk == "few_values":
        X = rng.integers(0, 3, X.shape).astype(float)
    signal = X @ rng.standard_normal((trials, n_features, max(n_classes, 1)))
    signal += rng.standard_normal(signal.shape) * (quirk != "separable")
    y = signal.argmax(2).astype(float) if n_classes else signal[..., 0].copy()
    for trial in range(trials):
        first_test = splits.test[trial, 0, : splits.n_test[trial, 0]]
        _add_quirk(rng, quirk, X[trial], y[trial], n_classes, first_test)
    return Case(Datasets(X, y, n_classes), splits, rng.integers(0, 2**64, trials, np.uint64))


def _add_quirk(rng, quirk, X, y, n_classes, unseen):
    if quirk == "constant_column":
        X[:, 0] = 0.1
    elif quirk == "collinear":
        X[:, -1] = 2 * X[:, 0] - X[:, X.shape[1] // 2] + 1
    elif quirk == "duplicate_rows":
        X[:] = X[rng.integers(0, len(X) // 2, len(X))]
    elif quirk == "rare_class" and n_classes:
        y[y == 0] = 1
        y[unseen[0]] = 0
    elif quirk == "constant_in_training":
        X[np.setdiff1d(np.arange(len(X)), unseen), 0] = 0.7
    elif quirk == "badly_scaled":
        X *= np.logspace(-2, 2.5, X.shape[1])
    elif quirk == "far_from_zero":
        X += 1e6
        y += 0 if n_classes else 1e6
    elif quirk == "held_outlier":
        X[unseen[0], 0] = 1e9
        y[unseen[0]] += 0 if n_classes else 1e12


def each_split(case):
    """Yield `(where, X_train, y_train, X_test)`; `predictions[where]` are that split's, without padding."""
    data, splits, _ = case
    for trial, split in np.ndindex(splits.n_test.shape):
        train = np.setdiff1d(np.arange(splits.pool), splits.held[trial, split, : splits.n_held[trial, split]])
        where = trial, split, slice(splits.n_test[trial, split])
        yield where, data.X[trial, train], data.y[trial, train], data.X[trial, splits.test[where]]


def one_trial(case, trial):
    """The case that holds only this trial, with no more padding than it needs."""
    data, splits, seeds = case
    test, n_test, held, n_held = (array[trial : trial + 1] for array in splits[:4])
    alone = Splits(test[..., : n_test.max()].copy(), n_test, held[..., : n_held.max()].copy(), n_held, splits.pool)
    return Case(Datasets(data.X[[trial]], data.y[[trial]], data.n_classes), alone, seeds[[trial]])
