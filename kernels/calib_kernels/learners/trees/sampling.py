"""Which rows a tree trains on, and which features each of its nodes may try."""

from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.learners.trees.nodes import Stretch, row_at
from calib_kernels.random.streams import below, start


@inline
def draw_rows(training: Rows, bootstrap: bool, seed: uint64, copies: Indices) -> None:
    """Count in `copies` how often each row of the pool is used."""
    for row in range(len(copies)):
        copies[row] = 0
    state = start(seed)
    for draw in range(uint64(len(training))):
        pick = draw
        if bootstrap:
            state, pick = below(state, len(training))
        copies[uint32(training[pick])] += 1


@inline
def varies(X: Floats, columns: Indices, at: Stretch, feature: uint64) -> bool:
    value, place = X[row_at(columns, at, ZERO, ZERO), feature], ONE
    while place < at.size and X[row_at(columns, at, ZERO, place), feature] == value:
        place += ONE
    return bool(place < at.size)


@inline
def draw_features(X: Floats, columns: Indices, at: Stretch, count: int, seed: uint64, tried: Indices) -> None:
    """Flag `count` features in `tried`; as in scikit-learn, more while all of them are constant in the node."""
    for feature in range(uint64(len(tried))):
        tried[feature] = 0
    state, n_drawn, any_varies = start(seed), 0, False
    while n_drawn < (count if any_varies else len(tried)):
        state, feature = below(state, len(tried))
        if not tried[feature]:
            tried[feature], n_drawn = 1, n_drawn + 1
            any_varies = any_varies or varies(X, columns, at, feature)
