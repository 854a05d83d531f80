"""The bins of one split's training rows, with the thresholds of scikit-learn's histogram boosting."""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices

BIN_BITS = 8  # of a bin within its feature
GROUP = uint64(4)  # features whose histograms are filled together, and stay in the nearest cache


class Bins(NamedTuple):
    """The bins of all features, numbered in one sequence. A training row is known by its place among them."""

    codes: NDArray[uint8]  # (groups, places, features of a group): each value's bin within its feature
    starts: Indices  # (features + 1,): each feature's first bin
    features: Indices  # by bin
    thresholds: Floats  # by bin: the highest value that it takes. A feature's last bin has none
    ranked: Indices  # (3, features, places): by value, each place above its bin within the feature; then room


def new_bins(pool: int, n_features: int, max_bins: int) -> Bins:
    most = n_features * min(max_bins, pool)
    codes = np.zeros((-(-n_features // int(GROUP)), pool, int(GROUP)), uint8)
    ranked = np.empty((3, n_features, pool), uint32)
    return Bins(codes, np.empty(n_features + 1, uint32), np.empty(most, uint32), np.empty(most), ranked)


@kernel
def fill_bins(X: Floats, order: Indices, rows: Rows, max_bins: int, min_leaf: int, bins: Bins) -> None:
    """Bin `X[rows]`, given the `order` (features, pool) of the pool's rows.

    A threshold that no tree can choose is left out: one that leaves fewer than `min_leaf` rows on a side, or that
    parts the rows as a lower one does. On small data sets that is most of them.
    """
    pool, n_rows, n_bins = order.shape[1], uint64(len(rows)), ZERO
    place_of, places, values = np.empty(pool, uint32), np.empty(pool + 1, uint32), np.empty(pool + 1)
    for row in range(pool):
        place_of[row] = n_rows
    for place in range(n_rows):
        place_of[uint32(rows[place])] = place
    for feature in range(uint64(len(order))):
        count, n_distinct = ZERO, 1
        for rank in range(uint64(pool)):
            row = order[feature, rank]
            places[count], values[count] = place_of[row], X[row, feature]
            count += uint64(place_of[row] < n_rows)
        for rank in range(ONE, n_rows):
            n_distinct += values[rank] != values[rank - ONE]
        values[n_rows], bins.starts[feature], count, binned = np.inf, n_bins, ZERO, ZERO
        for step in range(ONE, n_rows if n_distinct <= max_bins else uint64(max_bins)):
            if n_distinct > max_bins:
                threshold = _percentile(values, len(rows), step * (100 / max_bins))
            elif values[step] != values[step - ONE]:
                threshold = values[step - ONE] / 2 + values[step] / 2
            else:
                continue
            while values[count] <= threshold:
                _put(bins, feature, count, places[count], n_bins)
                count += ONE
            if count > binned and count >= uint64(min_leaf) and count + uint64(min_leaf) <= n_rows:
                bins.features[n_bins], bins.thresholds[n_bins], binned = feature, threshold, count
                n_bins += ONE
        for rank in range(count, n_rows):
            _put(bins, feature, rank, places[rank], n_bins)
        n_bins += ONE
    bins.starts[len(order)] = n_bins


@inline
def _put(bins: Bins, feature: uint64, rank: uint64, place: uint32, code: uint64) -> None:
    own = code - bins.starts[feature]
    bins.codes[feature // GROUP, place, feature % GROUP] = own
    bins.ranked[0, feature, rank] = (uint64(place) << uint64(BIN_BITS)) + own


@inline
def _percentile(values: Floats, count: int, percent: float) -> float:
    """NumPy's `averaged_inverted_cdf` of the first sorted `values`, rounded as it rounds."""
    position = count * (percent / 100) - 1
    below = uint64(np.int64(position))
    low, high = values[below], values[below + ONE]
    return high - (high / 2 - low / 2) if position == np.floor(position) else high
