"""A leaf's sums from its rows in each feature's order. A leaf of few rows then pays for those, not for every bin.

The sums are those of a histogram, less the bins that are empty or leave too few rows on a side.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.jit import inline
from calib_kernels.learners.boosting.bins import BIN_BITS, Bins
from calib_kernels.learners.boosting.pairs import Integers
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices

_ROW_COST = 1.3  # of a ranked row at each level of a tree, in passes over a bin


class Listing(NamedTuple):
    """Which bins the latest leaf's sums stand for."""

    starts: Indices  # (features + 1,): each feature's first sum
    codes: Indices  # by sum
    goes_left: Indices  # room, by place


def new_listing(bins: Bins) -> Listing:
    return Listing(np.empty_like(bins.starts), np.empty_like(bins.features), np.empty(bins.ranked.shape[2], uint32))


@inline
def ranks_are_cheaper(bins: Bins, n_rows: int, n_leaves: float) -> bool:
    """Whether a tree of about `n_leaves` has fewer rows to pass over than bins."""
    by_rows = _ROW_COST * n_rows * bins.ranked.shape[1] * math.log2(n_leaves)
    return by_rows < bins.starts[-1] * n_leaves and n_rows < 1 << (32 - BIN_BITS)


@inline
def _layer(depth: int) -> uint64:
    """The root's order serves every tree. Below it two layers take turns."""
    return uint64(1 + (depth & 1) if depth else 0)


@inline
def list_sums(
    bins: Bins, depth: int, first: int, count: int, min_leaf: int, words: Integers, sums: Integers, listing: Listing
) -> None:
    """Fill `sums` and the `listing` for the `count` rows of a leaf."""
    ranked, layer, n_sums, shift = bins.ranked, _layer(depth), ZERO, uint64(BIN_BITS)
    earliest, mask = uint64(first + min_leaf - 1), (ONE << shift) - ONE
    for feature in range(uint64(ranked.shape[1])):
        listing.starts[feature], lowest, gradient, weight = n_sums, bins.starts[feature], 0, 0
        for rank in range(uint64(first), earliest):
            word = (ranked[layer, feature, rank] >> shift) << ONE
            gradient, weight = gradient + words[word], weight + words[word + ONE]
        entry = uint64(ranked[layer, feature, earliest])
        for rank in range(earliest + ONE, uint64(first + count - min_leaf + 1)):
            word, code, entry = (entry >> shift) << ONE, entry & mask, uint64(ranked[layer, feature, rank])
            gradient, weight = gradient + words[word], weight + words[word + ONE]
            sums[n_sums + n_sums], sums[n_sums + n_sums + ONE], listing.codes[n_sums] = gradient, weight, lowest + code
            n_sums += uint64(entry & mask != code)
    listing.starts[ranked.shape[1]] = n_sums


@inline
def share_out(bins: Bins, depth: int, places: Indices, first: int, middle: int, end: int, listing: Listing) -> None:
    """Rank the rows of the two children at `depth`, which are `places[first:middle]` and `places[middle:end]`."""
    ranked, goes_left, source, target = bins.ranked, listing.goes_left, _layer(depth - 1), _layer(depth)
    for index in range(uint64(first), uint64(end)):
        goes_left[places[index]] = index < uint64(middle)
    for feature in range(uint64(ranked.shape[1])):
        left, right = uint64(first), uint64(middle)
        for rank in range(uint64(first), uint64(end)):
            entry = ranked[source, feature, rank]
            is_left = uint64(goes_left[entry >> uint64(BIN_BITS)])
            ranked[target, feature, left if is_left else right] = entry
            left, right = left + is_left, right + (ONE - is_left)
