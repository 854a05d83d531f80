"""What the labels in a tree's node add up to: its class counts or mean response, and its deviance."""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats
from calib_kernels.column_order import ZERO, Indices
from calib_kernels.jit import inline
from calib_kernels.tree_columns import Stretch, row_at


class Classes(NamedTuple):
    """The class of each row, and the classes of the node at hand. A regression has none."""

    labels: Indices  # (pool,)
    counts: Indices  # (classes,)
    present: Indices  # (classes,): those with a count come first, in rising order


class Summary(NamedTuple):
    """A node's labels. Its mean response is `origin + shift`: measured from one of its rows, an offset is harmless."""

    n_present: uint64  # classes
    origin: float
    shift: float
    spread: float  # the response's largest distance from the origin


def new_classes(pool: int, n_classes: int) -> Classes:
    return Classes(np.empty(pool, uint32), np.empty(n_classes, uint32), np.empty(n_classes, uint32))


@inline
def count_classes(columns: Indices, at: Stretch, classes: Classes) -> Summary:
    """Fill the counts and the list of the classes present."""
    labels, counts, present = classes
    if len(counts) == 2:
        ones = ZERO
        for place in range(at.size):
            ones += labels[row_at(columns, at, ZERO, place)]
        counts[0], counts[1] = at.size - ones, ones
    else:
        for label in range(len(counts)):
            counts[label] = 0
        for place in range(at.size):
            counts[labels[row_at(columns, at, ZERO, place)]] += 1
    n_present = ZERO
    for label in range(len(counts)):
        present[n_present] = label
        n_present += uint64(counts[label] > 0)
    return Summary(n_present, 0.0, 0.0, 0.0)


@inline
def measure_response(columns: Indices, at: Stretch, y: Floats) -> Summary:
    origin, total, spread = y[row_at(columns, at, ZERO, ZERO)], 0.0, 0.0
    for place in range(at.size):
        distance = y[row_at(columns, at, ZERO, place)] - origin
        total, spread = total + distance, max(spread, abs(distance))
    return Summary(ZERO, origin, total / at.size, spread)


@inline
def leaf_value(counts: Indices, summary: Summary) -> float:
    """The mean response, or the lowest of the commonest classes."""
    value, most = summary.origin + summary.shift, uint32(0)
    for label in range(len(counts)):
        if counts[label] > most:
            value, most = float(label), counts[label]
    return value


@inline
def deviance_of(
    columns: Indices, at: Stretch, y: Floats, counts: Indices, summary: Summary, entropy: bool, unit: float
) -> float:
    """The number of rows times their impurity. A response is measured in this `unit`, lest its squares overflow."""
    deviance = 0.0
    for label in range(len(counts)):
        if counts[label]:
            share = counts[label] / at.size
            deviance += counts[label] * (-np.log(share) if entropy else 1 - share)
    for place in range(ZERO if len(counts) else at.size):
        residual = (y[row_at(columns, at, ZERO, place)] - summary.origin - summary.shift) / unit
        deviance += residual * residual
    return deviance
