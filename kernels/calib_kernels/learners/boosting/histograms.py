"""A node's sums of gradients up to each bin, and the best cut that they show.

The sums are integers, so they are exact: a node's less one child's are the other child's, and cuts that part the rows
alike tie exactly. A row has two words. One is its gradient. The other, its weight, holds its second derivative below a
1 that counts it. A histogram has the two sums for each bin, and runs through all features in one loop.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline, kernel, vector_kernel
from calib_kernels.learners.boosting.bins import GROUP, Bins
from calib_kernels.learners.boosting.pairs import Integers, Pair, add_pair, pair_at
from calib_kernels.learners.trees.column_order import ONE, Indices

LEAST_CURVATURE = 1e-3  # of a leaf, as in scikit-learn
# Near this float the last bit is worth 1, so an addition converts to and from integers. Unlike a cast it vectorises.
_PIVOT = 1.5 * 2.0**52
_PIVOT_BITS = int(np.float64(_PIVOT).view(int64))
_BITS = 50  # of a sum


class Units(NamedTuple):
    """How one tree's words are to be read."""

    gradient: float  # what a gradient of 1 has become
    curvature: float  # and a second derivative of 1
    count_shift: int


@inline
def _to_float(word: int, less: float) -> float:
    """`word - less`, to the nearest integer."""
    return float(int64(word + _PIVOT_BITS).view(np.float64)) - (_PIVOT + less)


@inline
def _to_word(value: float) -> int:
    """Rounded to single precision first, in which scikit-learn keeps its gradients."""
    return int(np.float64(np.float64(float32(value)) + _PIVOT).view(int64)) - _PIVOT_BITS


@inline
def count_of(weight: int, units: Units) -> int:
    return weight >> units.count_shift


@inline
def curvature_of(weight: int, units: Units) -> float:
    return _to_float(weight & ((1 << units.count_shift) - 1), 0.0)


@inline
def _curvature(gradient: float, classifies: bool) -> float:
    return abs(gradient) * (1 - abs(gradient)) if classifies else 1.0


@vector_kernel
def _sizes(gradients: Floats, classifies: bool) -> tuple[float, float]:
    size = curvature = 0.0
    for place in range(len(gradients)):
        size += abs(gradients[place])
        curvature += _curvature(gradients[place], classifies)
    return size, curvature


@kernel
def fill_words(gradients: Floats, classifies: bool, words: Integers) -> tuple[Units, Pair]:
    """Fill `words`, a pair for each row, in the finest units that their sums allow. Returns those and the sums."""
    size, curvature = _sizes(gradients, classifies)
    count_shift = 62 - math.frexp(float(len(gradients)))[1]
    units = Units(
        math.ldexp(1.0, _BITS - math.frexp(max(size, 1e-250))[1]),
        math.ldexp(1.0, min(_BITS, count_shift - 1) - math.frexp(max(curvature, LEAST_CURVATURE))[1]),
        count_shift,
    )
    all_gradients = all_weights = 0
    for place in range(uint64(len(gradients))):
        gradient = _to_word(gradients[place] * units.gradient)
        weight = _to_word(_curvature(gradients[place], classifies) * units.curvature) + (1 << count_shift)
        words[place + place], words[place + place + ONE] = gradient, weight
        all_gradients, all_weights = all_gradients + gradient, all_weights + weight
    return units, (all_gradients, all_weights)


@inline
def _start(starts: Indices, feature: uint64) -> uint64:
    """A feature's first bin. One that only pads its group gets a spare bin past the end."""
    last = uint64(len(starts) - 1)
    return uint64(starts[feature]) if feature < last else starts[last] + (feature - last)


@inline
def fill_histogram(bins: Bins, places: Indices, words: Integers, total: Pair, sums: Integers) -> None:
    """Fill `sums` from the rows at `places`, whose words add up to `total`."""
    codes, starts = bins.codes, bins.starts
    n_features, n_bins = uint64(len(starts) - 1), uint64(starts[-1])
    for index in range((n_bins + GROUP) << ONE):
        sums[index] = 0
    for group in range(uint64(len(codes))):
        first = group * GROUP
        a, b, c, d = (
            _start(starts, first),
            _start(starts, first + ONE),
            _start(starts, first + uint64(2)),
            _start(starts, first + uint64(3)),
        )
        for place in places:
            own = pair_at(words, uint64(place))
            add_pair(sums, a + codes[group, place, 0], own)
            add_pair(sums, b + codes[group, place, 1], own)
            add_pair(sums, c + codes[group, place, 2], own)
            add_pair(sums, d + codes[group, place, 3], own)
    # The running sums return to 0 in each feature's last bin, ready for the next feature.
    for feature in range(n_features):
        add_pair(sums, starts[feature + ONE] - ONE, (-total[0], -total[1]))
    running = 0, 0
    for code in range(n_bins):
        running = add_pair(sums, uint64(code), running)


@inline
def subtract(sums: Integers, part: Integers, n_bins: uint64) -> None:
    for index in range(n_bins + n_bins):
        sums[index] -= part[index]


@inline
def best_cut(
    sums: Integers, start: uint64, stop: uint64, total: Pair, units: Units, ridge: float, min_leaf: int
) -> tuple[float, int]:
    """Of the bins `start .. stop - 1`, the one to cut after, and what that gains over one value with twice the `ridge`.

    The gain is 0 if no cut is allowed. The bin's number takes the place of the gain's last bits, so that one maximum,
    which vectorises, finds both, and ties go to the lowest bin.
    """
    curvature, least, low_bits = curvature_of(total[1], units), LEAST_CURVATURE * units.curvature, (1 << 20) - 1
    mean, best, rank = total[0] / (curvature + 2 * ridge), 0, 0
    lightest = min_leaf << units.count_shift
    span = uint64((count_of(total[1], units) - 2 * min_leaf + 1) << units.count_shift)
    for code in range(start, stop):
        gradient, weight = pair_at(sums, code)
        left = curvature_of(weight, units)
        excess, balance = _to_float(gradient, mean * ridge) - mean * left, left * (curvature - left)
        allowed = (uint64(weight - lightest) < span) & (balance >= least * (curvature - least))
        ratio = np.float64(np.float64(excess * excess) / (balance + ridge * (curvature + ridge)))
        best, rank = max(best, ((int(ratio.view(int64)) | low_bits) - rank) & -int(allowed)), rank + 1
    return int64(best & ~low_bits).view(np.float64) * (curvature + 2 * ridge), int(int64(start)) + (~best & low_bits)
