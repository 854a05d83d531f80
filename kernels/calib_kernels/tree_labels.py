"""What the labels in a tree's node add up to: its class counts or mean response, and its deviance."""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats
from calib_kernels.column_order import ZERO, Indices
from calib_kernels.jit import inline
from calib_kernels.tree_columns import Stretch, row_at


class Labels(NamedTuple):
    """The label of each row, and the classes of the node at hand. A regression has no classes."""

    y: Floats  # (pool,)
    codes: Indices  # (pool,): `y` as integers
    counts: Indices  # (classes,)
    present: Indices  # (classes,): those with a count come first, in rising order


class Summary(NamedTuple):
    """A node's labels. Its mean response is `origin + shift`: measured from one of its rows, an offset is harmless."""

    n_present: uint64  # classes
    origin: float
    shift: float
    spread: float  # the response's largest distance from the origin


def new_labels(pool: int, n_classes: int) -> Labels:
    return Labels(np.empty(pool), np.empty(pool, uint32), np.empty(n_classes, uint32), np.empty(n_classes, uint32))


@inline
def fill_labels(labels: Labels, y: Floats) -> None:
    for row in range(len(labels.y)):
        labels.y[row], labels.codes[row] = y[row], uint32(y[row] if len(labels.counts) else 0.0)


@inline
def measure_response(columns: Indices, at: Stretch, y: Floats) -> Summary:
    origin, total, spread = float(y[row_at(columns, at, ZERO, ZERO)]), 0.0, 0.0
    for place in range(at.size):
        distance = float(y[row_at(columns, at, ZERO, place)]) - origin
        total, spread = total + distance, max(spread, abs(distance))
    return Summary(ZERO, origin, total / at.size, spread)


@inline
def count_two_classes(columns: Indices, at: Stretch, codes: Indices, counts: Indices) -> None:
    ones = 0
    for place in range(at.size):
        ones += int(codes[row_at(columns, at, ZERO, place)])
    counts[0], counts[1] = np.int64(at.size) - ones, ones


@inline
def count_classes(columns: Indices, at: Stretch, codes: Indices, counts: Indices) -> None:
    for label in range(len(counts)):
        counts[label] = 0
    for place in range(at.size):
        counts[codes[row_at(columns, at, ZERO, place)]] += 1


@inline
def list_present(counts: Indices, present: Indices) -> Summary:
    n_present = ZERO
    for label in range(len(counts)):
        present[n_present] = label
        n_present += uint64(counts[label] > 0)
    return Summary(n_present, 0.0, 0.0, 0.0)


@inline
def leaf_value(counts: Indices, summary: Summary) -> float:
    """The mean response, or the lowest of the commonest classes."""
    value, most = summary.origin + summary.shift, uint32(0)
    for label in range(len(counts)):
        if counts[label] > most:
            value, most = float(label), counts[label]
    return value


@inline
def deviance_of(columns: Indices, at: Stretch, labels: Labels, summary: Summary, entropy: bool, unit: float) -> float:
    """The number of rows times their impurity. A response is measured in this `unit`, lest its squares overflow."""
    deviance = 0.0
    for index in range(summary.n_present):
        share = labels.counts[labels.present[index]] / at.size
        deviance += at.size * share * (-np.log(share) if entropy else 1 - share)
    for place in range(ZERO if summary.n_present else at.size):
        residual = (float(labels.y[row_at(columns, at, ZERO, place)]) - summary.origin - summary.shift) / unit
        deviance += residual * residual
    return deviance
