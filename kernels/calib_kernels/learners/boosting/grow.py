"""One tree of a boosted model, grown at the leaf that gains most. It is never stored: rows are routed as it grows."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.boosting.bins import GROUP, Bins, new_bins
from calib_kernels.learners.boosting.histograms import (
    LEAST_CURVATURE,
    Units,
    best_cut,
    count_of,
    curvature_of,
    fill_histogram,
    fill_words,
    subtract,
)
from calib_kernels.learners.boosting.pairs import Integers
from calib_kernels.learners.boosting.ranked import Listing, list_sums, new_listing, ranks_are_cheaper, share_out
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.random.streams import below, derive, start

_ROUNDING = 1e-15  # a smaller share of a node's own score is no gain
_LONGEST_RUN = 4096  # features, whose bins `best_cut` can number


class Rules(NamedTuple):
    """How to grow a tree. Every count is at most the pool."""

    learning_rate: float
    max_leaves: int
    max_depth: int
    min_leaf: int
    ridge: float
    max_features: int


class Leaf(NamedTuple):
    """A stretch of the training places and one of the new places, with the sums of the training rows' words."""

    first: int
    new_first: int
    new_end: int
    gradient: int
    weight: int
    depth: int


class Cut(NamedTuple):
    """The bin to cut after, and the sums of the words up to it."""

    code: int
    gradient: int
    weight: int


class Room(NamedTuple):
    """The work space of one tree. The leaves that are worth cutting wait in the first lines of the last three."""

    bins: Bins
    listing: Listing
    words: Integers
    places: Indices  # one line for training rows, one for new rows and one to spare
    histograms: Integers
    slots: Indices  # each leaf's histogram, followed by those that are free
    leaves: Integers  # the fields of a `Leaf`, then those of its `Cut`
    gains: Floats


_TRAINING, _NEW, _SPARE = range(3)
_CUT = len(Leaf._fields)


def new_room(pool: int, most_new: int, n_features: int, max_bins: int, rules: Rules) -> Room:
    # Where leaves are not limited the smaller child goes first, so few wait.
    n_slots = 2 + max(rules.max_leaves if rules.max_leaves < pool // rules.min_leaf else 0, pool.bit_length())
    bins = new_bins(pool, n_features, max_bins)
    return Room(
        bins=bins,
        listing=new_listing(bins),
        words=np.empty(2 * pool, int64),
        places=np.empty((3, max(pool, most_new)), uint32),
        histograms=np.empty((n_slots, 2 * (len(bins.thresholds) + int(GROUP))), int64),
        slots=np.arange(n_slots, dtype=uint32),
        leaves=np.empty((n_slots, _CUT + len(Cut._fields)), int64),
        gains=np.empty(n_slots),
    )


@kernel
def add_tree(
    X: Floats,
    new: Rows,
    gradients: Floats,
    classifies: bool,
    rules: Rules,
    seed: uint64,
    room: Room,
    scores: Floats,
    new_scores: Floats,
) -> None:
    """Fit a tree to the binned rows' `gradients`; add its values to their `scores`, and to those of `X[new]`."""
    bins, listing, words, places, histograms, slots, leaves, gains = room
    units, (gradient, weight) = fill_words(gradients, classifies, words)
    for place in range(len(gradients)):
        places[_TRAINING, place] = place
    for place in range(len(new)):
        places[_NEW, place] = place
    n_bins, is_limited = uint64(bins.starts[-1]), rules.max_leaves < len(gradients) // rules.min_leaf
    likely_leaves = min(
        float(rules.max_leaves), 2.0 ** min(rules.max_depth, 62), 1 + 0.7 * len(gradients) / rules.min_leaf
    )
    by_rank = ranks_are_cheaper(bins, len(gradients), likely_leaves)
    small = large = Leaf(0, 0, len(new), gradient, weight, 0)
    n_leaves, n_waiting = 1, 0
    while True:
        # The latest cut's parent has left its histogram in the first free slot. The root is its own smaller child.
        is_root, grows = n_leaves == 1, n_leaves < rules.max_leaves and small.depth < rules.max_depth
        large_slot, small_slot = slots[n_waiting], slots[n_waiting + 1]
        if grows and count_of(large.weight, units) >= 2 * rules.min_leaf:
            if not by_rank:
                own = places[_TRAINING][small.first : small.first + count_of(small.weight, units)]
                fill_histogram(bins, own, words, (small.gradient, small.weight), histograms[small_slot])
                subtract(histograms[large_slot], histograms[small_slot], ZERO if is_root else n_bins)
            elif not is_root:
                first, middle = min(small.first, large.first), max(small.first, large.first)
                end = first + count_of(small.weight + large.weight, units)
                share_out(bins, small.depth, places[_TRAINING], first, middle, end, listing)
        first_free = n_waiting
        for side in range(int(is_root), 2):
            leaf, gain, cut = small if side else large, 0.0, Cut(0, 0, 0)
            count = count_of(leaf.weight, units)
            if grows and count >= 2 * rules.min_leaf:
                sums, starts = histograms[small_slot if side else large_slot], bins.starts
                if by_rank:
                    sums, starts = histograms[0], listing.starts
                    list_sums(bins, leaf.depth, leaf.first, count, rules.min_leaf, words, sums, listing)
                gain, at = _search(sums, starts, leaf, units, rules, derive(seed, 2 * n_leaves + side))
                code = int64(listing.codes[at]) if by_rank else int64(at)
                cut = Cut(int(code), sums[2 * at], sums[2 * at + 1])
            if gain > 0:
                _swap(slots, n_waiting, first_free + side)
                _store(leaves[n_waiting], leaf, cut)
                gains[n_waiting] = gain
                n_waiting += 1
            elif not is_root:  # as in scikit-learn, a tree without a cut adds nothing
                _add_leaf(leaf, units, rules, places, scores, new_scores)
        if n_leaves == rules.max_leaves or not n_waiting:
            break

        n_leaves, n_waiting = n_leaves + 1, n_waiting - 1
        best = n_waiting
        for other in range(n_waiting if is_limited else 0):
            best = other if gains[other] > gains[best] else best
        small, large = _children(X, new, _load(leaves[best]), _load_cut(leaves[best]), units, room)
        _swap(slots, best, n_waiting)
        _store(leaves[best], _load(leaves[n_waiting]), _load_cut(leaves[n_waiting]))
        gains[best] = gains[n_waiting]
    for waiting in range(n_waiting):
        _add_leaf(_load(leaves[waiting]), units, rules, places, scores, new_scores)


@inline
def _swap(values: Indices, i: int, j: int) -> None:
    values[i], values[j] = values[j], values[i]


@inline
def _store(line: Integers, leaf: Leaf, cut: Cut) -> None:
    line[0], line[1], line[2], line[3], line[4], line[5] = leaf
    line[_CUT], line[_CUT + 1], line[_CUT + 2] = cut


@inline
def _load(line: Integers) -> Leaf:
    return Leaf(line[0], line[1], line[2], line[3], line[4], line[5])


@inline
def _load_cut(line: Integers) -> Cut:
    return Cut(line[_CUT], line[_CUT + 1], line[_CUT + 2])


@inline
def _search(sums: Integers, starts: Indices, leaf: Leaf, units: Units, rules: Rules, seed: uint64) -> tuple[float, int]:
    """A leaf's best cut among the features that it draws: the gain, 0 if there is none, and its place in `sums`."""
    n_features = len(starts) - 1
    curvature, ridge = curvature_of(leaf.weight, units), rules.ridge * units.curvature
    if curvature < 2 * LEAST_CURVATURE * units.curvature:
        return 0.0, 0
    state, n_wanted, best, best_bin = start(seed), rules.max_features, 0.0, 0
    run = 1 if n_wanted < n_features else _LONGEST_RUN
    for feature in range(0, n_features, run):
        if n_wanted < n_features - feature:
            state, draw = below(state, n_features - feature)
            if int64(draw) >= n_wanted:
                continue
        n_wanted -= 1
        low, high = uint64(starts[feature]), uint64(starts[min(feature + run, n_features)])
        gain, cut = best_cut(sums, low, high, (leaf.gradient, leaf.weight), units, ridge, rules.min_leaf)
        best, best_bin = (gain, cut) if gain > best else (best, best_bin)
    if not best:
        return 0.0, 0
    # scikit-learn takes the root's value to be 0, so there any cut gains.
    own = float(leaf.gradient) ** 2 / (curvature + ridge) if leaf.depth else 0.0
    return best - own * (ridge / (curvature + 2 * ridge) + _ROUNDING), best_bin


@inline
def _children(X: Floats, new: Rows, leaf: Leaf, cut: Cut, units: Units, room: Room) -> tuple[Leaf, Leaf]:
    """Share out a leaf's rows, keeping their order. The child with fewer training rows comes first."""
    codes, feature, threshold = room.bins.codes, uint64(room.bins.features[cut.code]), room.bins.thresholds[cut.code]
    training, tested, spare = room.places[_TRAINING], room.places[_NEW], room.places[_SPARE]
    middle, n_right, highest = uint64(leaf.first), ZERO, uint64(cut.code) - room.bins.starts[feature]
    for index in range(middle, middle + uint64(count_of(leaf.weight, units))):
        place = training[middle] = spare[n_right] = training[index]
        goes_left = uint64(codes[feature // GROUP, place, feature % GROUP] <= highest)
        middle, n_right = middle + goes_left, n_right + (ONE - goes_left)
    _append(training, middle, spare, n_right)
    divide, n_right = uint64(leaf.new_first), ZERO
    for index in range(divide, uint64(leaf.new_end)):
        place = tested[divide] = spare[n_right] = tested[index]
        goes_left = uint64(X[uint32(new[place]), feature] <= threshold)
        divide, n_right = divide + goes_left, n_right + (ONE - goes_left)
    _append(tested, divide, spare, n_right)
    gradient, weight, depth = cut.gradient, cut.weight, leaf.depth + 1
    left = Leaf(leaf.first, leaf.new_first, int(int64(divide)), gradient, weight, depth)
    right = Leaf(
        int(int64(middle)), int(int64(divide)), leaf.new_end, leaf.gradient - gradient, leaf.weight - weight, depth
    )
    return (left, right) if count_of(left.weight, units) < count_of(right.weight, units) else (right, left)


@inline
def _append(places: Indices, end: uint64, more: Indices, count: uint64) -> None:
    for index in range(count):
        places[end + index] = more[index]


@inline
def _add_leaf(leaf: Leaf, units: Units, rules: Rules, places: Indices, scores: Floats, new_scores: Floats) -> None:
    curvature = curvature_of(leaf.weight, units) / units.curvature
    value = -leaf.gradient / units.gradient / (curvature + rules.ridge) * rules.learning_rate
    for index in range(uint64(leaf.first), uint64(leaf.first + count_of(leaf.weight, units))):
        scores[places[_TRAINING, index]] += value
    for index in range(uint64(leaf.new_first), uint64(leaf.new_end)):
        new_scores[places[_NEW, index]] += value
