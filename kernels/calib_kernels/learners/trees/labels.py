"""What the labels in a tree's node add up to: its class counts or mean response, and its deviance."""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.learners.trees.nodes import STEP, Node, Stretch, add_to_tests, row_at
from calib_kernels.vectors import LANES, bits, load, splat, store, store_flagged

Integers = NDArray[int64]

ROUNDING = 2.0**-49  # a few units in the last place
_LARGEST_XLOGX = 2**48  # so that entropy's scores are exact as floats too
_LANE_NUMBERS = np.arange(LANES, dtype=uint32)


class Labels(NamedTuple):
    """The label of each row, and the classes of the node at hand. A regression has no classes."""

    y: Floats  # (pool,)
    codes: Indices  # (pool,): `y` as integers
    n_classes: int
    counts: Indices  # by class, in whole vectors
    present: Indices  # the classes with a count come first
    copies: Indices | None  # (pool,): how often each row counts; None, for once, compiles to faster loops


class Summary(NamedTuple):
    """A node's labels. Its mean response is `origin + shift`: measured from one of its rows, an offset is harmless."""

    total: uint64  # rows, with their copies
    n_present: uint64  # classes
    origin: float
    shift: float
    spread: float  # the response's largest distance from the origin


def new_labels(pool: int, n_classes: int, copies: Indices | None) -> Labels:
    counts, present = np.empty((2, -(-n_classes // LANES) * LANES), uint32)
    return Labels(np.empty(pool), np.empty(pool, uint32), n_classes, counts, present, copies)


def xlogx_table(pool: int) -> Integers:
    """`x log x` up to the pool, in fixed point, so that sums of its differences gather no rounding error."""
    counts = np.maximum(np.arange(pool + 1.0), 1)
    return np.rint(counts * np.log(counts) * (_LARGEST_XLOGX / (pool * np.log(pool + 1)))).astype(int64)


@inline
def entropy_slack(n_present: uint64) -> float:
    """How far the rounding of `xlogx_table` can part the scores of two equal cuts."""
    return 4.0 * n_present + 4


@inline
def copies_of(copies: Indices | None, row: int) -> uint64:
    if copies is None:
        return ONE
    return uint64(copies[row])


@inline
def fill_labels(labels: Labels, y: Floats) -> None:
    for row in range(len(labels.y)):
        labels.y[row], labels.codes[row] = y[row], uint32(y[row] if labels.n_classes else 0.0)


@inline
def measure_response(columns: Indices, at: Stretch, labels: Labels) -> Summary:
    origin, total, distances, spread = float(labels.y[row_at(columns, at, ZERO, ZERO)]), ZERO, 0.0, 0.0
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        distance, copies = float(labels.y[row]) - origin, copies_of(labels.copies, row)
        total, distances, spread = total + copies, distances + copies * distance, max(spread, abs(distance))
    return Summary(total, ZERO, origin, distances / total, spread)


@inline
def count_classes(columns: Indices, at: Stretch, labels: Labels) -> Summary:
    """Fill the `counts` of `labels`, and list the classes that are `present`."""
    counts, total, ones, n_present = labels.counts, ZERO, ZERO, ZERO
    for first in range(ZERO, uint64(len(counts)), STEP):
        store(counts, first, splat(uint32(0), LANES))
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        label, copies = labels.codes[row], copies_of(labels.copies, row)
        total += copies
        if labels.n_classes == 2:  # in a register, no addition waits for a store
            ones += copies * label
        else:
            counts[label] += copies
    if labels.n_classes == 2:
        counts[0], counts[1] = total - ones, ones
    for first in range(ZERO, uint64(len(counts)), STEP):
        mask = bits(load(counts, first, LANES) != 0)
        n_present += store_flagged(labels.present, n_present, load(_LANE_NUMBERS, ZERO, LANES) + first, mask)
    return Summary(total, n_present, 0.0, 0.0, 0.0)


@inline
def class_deviance(labels: Labels, summary: Summary, xlogx: Integers | None) -> float:
    """The number of rows times their impurity: entropy in the unit of `xlogx` if there is one, or else Gini's."""
    total, terms = summary.total, ZERO
    for index in range(summary.n_present):
        count = uint64(labels.counts[labels.present[index]])
        terms += count * (total - count) if xlogx is None else uint64(xlogx[count])
    return terms / total if xlogx is None else float(xlogx[total] - int64(terms))


@inline
def response_deviance(columns: Indices, at: Stretch, labels: Labels, summary: Summary, unit: float) -> float:
    """The sum of the squared residuals. They are measured in this `unit`, lest their squares overflow."""
    deviance = 0.0
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        residual = (float(labels.y[row]) - summary.origin - summary.shift) / unit
        deviance += copies_of(labels.copies, row) * residual * residual
    return deviance


@inline
def add_leaf(sums: Floats, shares: bool, tests: Indices, node: Node, labels: Labels, summary: Summary) -> None:
    """Add for each of a leaf's tests the class shares, or else the mean response or the lowest commonest class."""
    commonest, most = uint32(0), uint32(0)
    for index in range(summary.n_present):
        label = labels.present[index]
        count = labels.counts[label]
        commonest, most = label if count > most else commonest, count if count > most else most
        if shares:
            add_to_tests(sums, tests, node, uint64(label), count / summary.total)
    if not shares:
        add_to_tests(sums, tests, node, ZERO, float(commonest) if most else summary.origin + summary.shift)
