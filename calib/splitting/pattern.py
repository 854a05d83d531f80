"""What kind of resampling a user's splits amount to, so that a test can tell whether its formula fits them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from calib._base.spelling import folds_in_words
from calib_kernels.arrays import Rows

_MOST_UNEVEN = 1.5  # the largest training set over the smallest, which whole groups can bring about


@dataclass(frozen=True)
class Pattern:
    count: int
    folds: int | None  # if each run of this many splits tests every row once, and trains on all the others
    is_even: bool  # the splits could change places: they differ, have like sizes, and do not move through the rows
    is_disjoint: bool  # no row is tested twice

    @classmethod
    def of(cls, splits: Sequence[tuple[Rows, Rows]], n: int) -> Self:
        """Of one data set's training and test rows."""
        trains, tests = zip(*splits, strict=True)
        n_train, n_test = np.array([*map(len, trains)]), np.array([*map(len, tests)])
        are_copies = 2 * len({np.sort(test).tobytes() for test in tests}) <= len(tests)
        k = int(np.searchsorted(np.cumsum(n_test), n)) + 1
        runs = (np.sort(np.concatenate(tests[start : start + k])) for start in range(0, len(tests), k))
        are_folds = (n_train + n_test == n).all() and all(np.array_equal(run, np.arange(n)) for run in runs)
        looks_ahead = all(train.max() < test.min() for train, test in splits)
        is_even = not (are_copies or looks_ahead) and (are_folds or n_train.max() <= _MOST_UNEVEN * n_train.min())
        is_disjoint = len(np.unique(np.concatenate(tests))) == n_test.sum()
        return cls(len(splits), k if are_folds and not are_copies else None, bool(is_even), bool(is_disjoint))

    @classmethod
    def common(cls, patterns: set[Self]) -> Self:
        """Of several data sets. A few random splits of few rows can look like folds, or like copies, by chance."""
        count, folds = next(iter(patterns)).count, {one.folds for one in patterns}
        is_even, is_disjoint = any(one.is_even for one in patterns), all(one.is_disjoint for one in patterns)
        return cls(count, folds.pop() if len(folds) == 1 else None, is_even, is_disjoint)

    def __str__(self) -> str:
        if self.folds:
            return folds_in_words(self.folds, self.count // self.folds)
        kind = "splits of about one size" if self.is_even else "splits that grow, repeat or move through the rows"
        return "one split" if self.count == 1 else f"{self.count} {kind}"
