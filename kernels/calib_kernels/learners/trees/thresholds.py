"""Every place where a data set's features can be cut, if they take few values."""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Datasets, Floats
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.vectors import LANES

MOST_CLASSES = 255
LARGEST_POOL = 2**16 - 1

_MOST_THRESHOLDS = 24  # per feature, on average; with more, sorted columns are quicker
_SCRAMBLE = uint64(0x9E3779B97F4A7C15)


class Thresholds(NamedTuple):
    """The gaps between neighbouring values, by feature and then by value. The first axis runs over data sets."""

    counts: Indices  # how many there are
    features: Indices
    lows: Floats
    highs: Floats


def few_thresholds(data: Datasets, pool: int, min_leaf: int) -> Thresholds | None:
    """Those that have `min_leaf` of the pool's rows on both sides, unless some data set has too many."""
    trials, _, n_features = data.X.shape
    room = min(_MOST_THRESHOLDS, pool) * n_features
    if data.n_classes > MOST_CLASSES or pool > LARGEST_POOL:
        return None
    if len(np.unique(data.X[0, : min(2 * _MOST_THRESHOLDS, pool)])) > room:  # spares continuous data a compilation
        return None
    shape = trials, room + LANES
    found = Thresholds(np.empty(trials, uint32), np.zeros(shape, uint32), *np.zeros((2, *shape)))
    slots = 2 ** (4 * min(room, pool)).bit_length()
    fits = _find_thresholds(
        data.X, pool, min_leaf, found, np.empty(slots), np.zeros(slots, uint32), np.empty(room + 1, uint32)
    )
    return found if fits else None


@inline
def _tally(X: Floats, pool: int, feature: int, values: Floats, tallies: Indices, used: Indices) -> uint64:
    """Count a feature's values in a hash table, and list its slots in `used`, by value.

    Returns their number, or 0 if `used` cannot hold them.
    """
    n_used, last = ZERO, uint64(len(values) - 1)
    for row in range(pool):
        value = np.float64(X[row, feature] + 0.0)  # which makes -0 into 0
        word = value.view(uint64)
        slot = ((word ^ (word >> uint64(32))) * _SCRAMBLE >> uint64(32)) & last
        while tallies[slot] and values[slot] != value:
            slot = (slot + ONE) & last
        if not tallies[slot]:
            if n_used == uint64(len(used)):
                return ZERO
            place, n_used = n_used, n_used + ONE
            while place and values[used[place - ONE]] > value:
                used[place], place = used[place - ONE], place - ONE
            used[place], values[slot] = slot, value
        tallies[slot] += 1
    return n_used


@kernel
def _find_thresholds(
    X: Floats, pool: int, min_leaf: int, found: Thresholds, values: Floats, tallies: Indices, used: Indices
) -> bool:
    for trial in range(len(X)):
        count = 0
        for feature in range(X.shape[2]):
            n_used, n_left = _tally(X[trial], pool, feature, values, tallies, used), 0
            if not n_used:
                return False
            for place in range(n_used):
                slot = used[place]
                n_left, tallies[slot] = n_left + int(tallies[slot]), 0
                if min_leaf <= n_left <= pool - min_leaf:
                    if count + LANES == found.lows.shape[1]:
                        return False
                    found.features[trial, count], found.lows[trial, count] = feature, values[slot]
                    found.highs[trial, count], count = values[used[place + ONE]], count + 1
        found.counts[trial] = count
    return True
