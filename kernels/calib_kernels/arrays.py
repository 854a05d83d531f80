"""The arrays that the stages of a simulation exchange. Every array is C-contiguous and writable."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.int32]
Flags = NDArray[np.bool_]
Seeds = NDArray[np.uint64]


class Datasets(NamedTuple):
    """One data set per trial."""

    X: Floats  # (trials, rows, features), finite
    y: Floats  # (trials, rows): the response, or class codes 0 .. n_classes - 1
    n_classes: int  # 0 for regression


class Splits(NamedTuple):
    """Train/test splits of each data set, told by what they leave out.

    Split `s` of trial `t` trains on the rows `0 .. pool - 1` that are not among `held[t, s, :n_held[t, s]]`,
    and predicts the rows `test[t, s, :n_test[t, s]]`. Held rows are distinct and below `pool`. A test row is either
    held or at or past `pool`, and may repeat. Mostly `test` and `held` are one array. Entries past the counts are
    padding: valid row numbers that mean nothing. Every split has at least one training row and one test row.
    """

    test: Rows  # (trials, splits, most test rows)
    n_test: Rows  # (trials, splits)
    held: Rows  # (trials, splits, most held rows)
    n_held: Rows  # (trials, splits)
    pool: int
