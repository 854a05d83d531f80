"""Exact nearest neighbours: a float32 matrix product bounds the distances, and float64 ones settle the close calls.

The order is by `distance`, then by row, whichever way the candidates were found.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline, kernel, vector_kernel
from calib_kernels.splits.training_rows import first_rows, origin_of

Singles = NDArray[np.float32]

# A key is a float32 bound read as an integer, whose last bits give way to the row's place in its block.
# An integer minimum, which vectorises, then finds a bound and its row at once.
_BLOCK = 512
_SPENT = 0x7F800000  # infinity
_UNKNOWN = -1.0


class Screen(NamedTuple):
    """One data set, and a copy of it that gives lower bounds on distances cheaply."""

    X: Floats
    weights: Floats
    points: Singles  # the rows, centred, weighted and scaled into [-1, 1]
    norms: Singles  # their squared lengths, less all that rounding could add to a distance
    slack: Singles  # each row's share of the most by which a distance can exceed its bound
    unit: float  # turns a distance in X into one between points


@vector_kernel
def make_screen(X: Floats, weights: Floats, pool: int) -> Screen:
    """Prepare one data set `X` (rows, features) for `nearest`."""
    n_rows, n_features = X.shape
    origin, reach, factors = origin_of(X, first_rows(pool)), np.empty(n_features), np.empty(n_features)
    for column in range(n_features):
        reach[column] = 0.0
    for row in range(n_rows):
        for column in range(n_features):
            offset = abs(X[row, column] - origin[column])
            reach[column] = offset if offset > reach[column] else reach[column]
    extent = 1e-100
    for column in range(n_features):
        extent = max(extent, reach[column] * math.sqrt(weights[column]))
    for column in range(n_features):
        factors[column] = math.sqrt(weights[column]) / extent
    points, norms, slack = np.empty(X.shape, float32), np.empty(n_rows, float32), np.empty(n_rows, float32)
    for row in range(n_rows):
        norm = 0.0
        for column in range(n_features):
            value = (X[row, column] - origin[column]) * factors[column]
            points[row, column] = value
            norm += value * value
        rounding = norm * (n_features + 12) * 2.0**-23 + 1e-30
        norms[row], slack[row] = norm - rounding, 2 * rounding
    return Screen(X, weights, points, norms, slack, 1 / (extent * extent))


@inline
def distance(X: Floats, weights: Floats, a: int, b: int) -> float:
    """The weighted sum of squared differences between two rows."""
    total = 0.0
    for column in range(len(weights)):
        difference = X[uint32(a), column] - X[uint32(b), column]
        total += weights[column] * (difference * difference)
    return total


@inline
def insert(rows: Rows, distances: Floats, count: int, row: int, apart: float) -> int:
    """Put a row in its place among the `count` best so far; the last slot is for the one that drops out."""
    place, one = uint64(count), uint64(1)
    while place and (apart < distances[place - one] or (apart == distances[place - one] and row < rows[place - one])):
        rows[place], distances[place] = rows[place - one], distances[place - one]
        place -= one
    rows[place], distances[place] = row, apart
    return min(count + 1, len(rows) - 1)


@inline
def _rank(X: Floats, weights: Floats, query: int, rows: Rows, distances: Floats, count: int, row: int) -> int:
    """As `insert`, in a list whose distances are `_UNKNOWN` until they are compared."""
    apart = distance(X, weights, query, row)
    for place in range(count - 1, -1, -1):
        if distances[place] == _UNKNOWN:
            distances[place] = distance(X, weights, query, rows[place])
        if distances[place] < apart:
            break
    return insert(rows, distances, count, row, apart)


@inline
def _least(keys: Rows, block: int, floor: int32) -> int32:
    """The block's least key from `floor` on. Smaller ones wrap around, so none need be struck out."""
    least = uint32(_SPENT - floor)
    for place in range(min(_BLOCK, len(keys) - block * _BLOCK)):
        least = min(least, uint32(keys[uint32(block * _BLOCK) + uint32(place)] - floor))
    return int32(least + floor)


@kernel
def _picked(points: Singles, rows: Rows) -> Singles:
    picked = np.empty((len(rows), points.shape[1]), float32)
    for place in range(len(rows)):
        for column in range(points.shape[1]):
            picked[place, column] = points[uint32(rows[place]), column]
    return picked


@kernel
def nearest(screen: Screen, queries: Rows, among: Rows, depth: int) -> Rows:
    """Each query's `depth` nearest rows `among` these, without itself; -1 where they run out.

    The rows rise, and are either the whole pool or none of the queries.
    """
    X, weights, points, norms, slack, unit = screen
    found = np.empty((len(queries), depth), int32)
    rows, distances = np.empty(depth + 1, int32), np.empty(depth + 1)
    pool = len(among)
    open_points = points[:pool] if among[pool - 1] == pool - 1 else _picked(points, among)
    open_norms = np.empty(pool, float32)
    places, keys = np.empty(pool, int32), np.empty((pool + 31) // 32 * 32, int32)
    minima = np.empty((pool + _BLOCK - 1) // _BLOCK, int32)
    for place in range(pool):
        open_norms[place], places[place] = norms[uint32(among[place])], place % _BLOCK
    for place in range(pool, len(keys)):
        keys[place] = _SPENT
    # Few enough queries at a time for the products to stay in cache, but enough to pay for reading the points.
    most = max(128, min(2**24 // pool, 2 * len(weights), 512))
    at_once = min(max(2**16 // pool, 4 * len(weights), 8), most, len(queries))
    room = np.empty((at_once, pool), float32)
    for first in range(0, len(queries), at_once):
        asking = _picked(points, queries[first : first + at_once])
        products = np.dot(asking, open_points.T, room[: len(asking)])
        for slot in range(len(asking)):
            query, count = queries[first + slot], np.int64(0)
            own, ceiling = norms[query], -math.inf  # no listed row is further than the ceiling
            for place in range(pool):
                bits = float32(float32(-2) * products[slot, place] + open_norms[place] + own).view(int32)
                keys[place] = max(bits, int32(0)) & -_BLOCK | places[place]
            if query < pool and among[query] == query:
                keys[query] = _SPENT
            for block in range(len(minima)):
                minima[block] = _least(keys, block, int32(0))
            for _ in range(depth + 16 + pool // 16):
                block = int(np.int64(0))  # a literal would compile `_least` a second time
                for other in range(1, len(minima)):
                    block = other if minima[other] & -_BLOCK < minima[block] & -_BLOCK else block
                key = minima[block]
                is_further = int32(key & -_BLOCK).view(float32) > ceiling
                # Rows whose bound is 0 come in order, so no later one beats a full list of exact copies.
                if key >= _SPENT or (count == depth and (is_further or distances[depth - 1] == 0)):
                    break
                row, minima[block] = among[block * _BLOCK + (key & (_BLOCK - 1))], _least(keys, block, int32(key + 1))
                if is_further:
                    rows[count], distances[count], count = row, _UNKNOWN, count + 1
                    ceiling = float(int32((key & -_BLOCK) + _BLOCK).view(float32)) + slack[query] + slack[row]
                else:
                    count = _rank(X, weights, query, rows, distances, count, row)
                    ceiling = distances[count - 1] * unit
            else:  # the bounds rule out too little
                for place in range(pool):
                    if minima[place // _BLOCK] <= keys[place] < _SPENT:
                        count = _rank(X, weights, query, rows, distances, count, among[place])
            for place in range(depth):
                found[first + slot, place] = rows[place] if place < count else -1
    return found
