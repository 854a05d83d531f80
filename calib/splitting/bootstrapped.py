"""Random splits of a bootstrap sample. `Splits` cannot train on a row twice, so the learners get a redrawn data set."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calib.splitting.sample import Sample, at_rows
from calib.splitting.splitter import Size, Splitter, choose, in_order
from calib.splitting.subsets import RandomSplits
from calib_kernels.arrays import Flags, Rows, Seeds, Splits

_TRIES_FOR_CLASSES = 20


@dataclass(frozen=True, kw_only=True)
class Bootstrapped(Splitter):
    """One bootstrap sample of the units, which are rows or groups. A draw splits the units, and their copies follow.

    The sizes count the data set's own rows. Those past `n_train + n_test` take no part.
    """

    stream_tag, redraws = "Bootstrapped", True
    bootstrap: int
    n_train: int
    n_test: int

    @property
    def stream(self) -> tuple[str | int, ...]:
        return "bootstrap", self.bootstrap, self.n_train, self.n_test

    @property
    def sizes(self) -> Counter[Size]:
        return Counter([Size(self.n_train, self.n_test)])

    def redraw(self, sample: Sample, seeds: Seeds) -> tuple[Rows, Splits]:
        from calib_kernels.random.streams import child_seeds
        from calib_kernels.splits.redrawn_rows import rows_of_units, subset_totals
        from calib_kernels.splits.related_rows import rings

        trials, plain = len(seeds), RandomSplits(n=self.n, n_train=self.n_train, n_test=self.n_test)
        each = np.arange(trials)[:, None]
        unit_of = members = in_order(trials, self.n)
        if sample.groups is not None and self.split_groups:
            unit_of, plain = sample.groups, plain.on_groups(int(sample.groups.max()) + 1)
            members = np.zeros_like(unit_of)
            members[each, unit_of] = np.arange(self.n)
        pool = plain.n_train + plain.n_test
        classes = sample.data.y.astype(np.int32) if self.stratify else np.zeros_like(unit_of)
        holds = np.zeros((trials, self.n, classes.max() + 1), np.bool_)
        holds[each, unit_of, classes] = True
        strata = classes[each, members] if self.stratify else None
        weight_seeds, split_seeds = child_seeds(seeds, 0, 2).T.copy()

        weights = np.zeros((trials, self.n), np.intp)
        weights[:, :pool] = _weights(weight_seeds, holds[:, :pool])
        tested = _test_units(
            split_seeds, (holds & (weights > 0)[..., None])[:, :pool], self.count, plain.n_test, strata
        )

        copies = at_rows(weights, unit_of)
        rows = np.repeat(in_order(trials, self.n), copies.ravel()).reshape(trials, -1)
        roots = at_rows(np.where(copies, np.cumsum(copies, axis=1) - copies, -1).astype(np.int32), members[:, :pool])
        following, ring_sizes = rings(at_rows(unit_of, rows), self.n)
        n_test = subset_totals(at_rows(ring_sizes, np.maximum(roots, 0)) * (roots >= 0), tested)
        test = rows_of_units(tested, roots, following, int(n_test.max()))
        return rows, Splits(test, n_test, test, n_test, rows.shape[1])


def _weights(seeds: Seeds, holds: Flags) -> np.ndarray:
    """How often each unit is drawn. `holds` (trials, units, classes) says which classes each has."""
    from calib_kernels.random.streams import child_seeds

    trials, units = holds.shape[:2]
    wanted = np.minimum(holds.sum(axis=1), 2)

    def draw(own: Seeds, by_class: bool) -> tuple[np.ndarray, Flags]:
        drawn = (child_seeds(own, 0, units) % np.uint64(units)).astype(np.intp) + units * np.arange(trials)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=trials * units).reshape(trials, units)
        has_classes = ((holds & (weights > 0)[..., None]).sum(axis=1) >= wanted).all(axis=1)
        return weights, (np.count_nonzero(weights, axis=1) > 1) & (has_classes | (not by_class))

    return _first_usable(draw, seeds)


def _test_units(seeds: Seeds, holds: Flags, splits: int, size: int, strata: Rows | None) -> Rows:
    """Each split's test units, drawn or not. `holds` is false for those that were not drawn."""
    from calib_kernels.splits.redrawn_rows import subset_totals

    trials, units = holds.shape[:2]
    is_drawn, in_all = holds.any(axis=2).astype(np.int32), holds.sum(axis=1)[:, None]

    def draw(own: Seeds, by_class: bool) -> tuple[np.ndarray, Flags]:
        tested = choose(own, in_order(trials, units), splits, size, strata if by_class else None)
        n_drawn = subset_totals(is_drawn, tested)
        has_rows = (n_drawn > 0) & (n_drawn < is_drawn.sum(axis=1)[:, None])
        if strata is None or not by_class:
            return tested, has_rows
        in_test = at_rows(holds, tested).sum(axis=2)
        return tested, has_rows & (((in_test > 0) & (in_test < in_all)) | (in_all < 2)).all(axis=2)

    return _first_usable(draw, seeds)


def _first_usable(draw: Callable[[Seeds, bool], tuple[np.ndarray, Flags]], seeds: Seeds) -> np.ndarray:
    """Draw again whatever leaves a side without rows; and, for some tries, whatever leaves it without a class."""
    from calib_kernels.random.streams import child_seeds

    def attempt(number: int) -> tuple[np.ndarray, Flags]:
        return draw(child_seeds(seeds, number, number + 1).ravel(), number < _TRIES_FOR_CLASSES)

    (kept, is_usable), tries = attempt(0), 1
    while not is_usable.all():
        drawn, will_do = attempt(tries)
        kept[~is_usable] = drawn[~is_usable]
        is_usable |= will_do
        tries += 1
    return kept
