"""Training sets without copies, for data sets that were drawn from a table with replacement."""

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Flags, Rows, Splits
from calib_kernels.jit import inline, kernel

_END = -1


@kernel
def without_copies(drawn: Rows, spare: Rows, table_size: int) -> tuple[Rows, Rows]:
    """`drawn` (trials, rows) with a row of `spare` in place of each copy, and the place of each drawn row in that.

    `spare` has the same shape and no copies, so enough of its rows were not drawn.
    """
    distinct, places = drawn.copy(), np.empty_like(drawn)
    first = np.full(table_size, _END, np.int32)
    for trial in range(len(drawn)):
        for place, row in enumerate(drawn[trial]):
            if first[row] == _END:
                first[row] = place
            places[trial, place] = first[row]
        used = 0
        for place in range(drawn.shape[1]):
            if places[trial, place] != place:
                while first[spare[trial, used]] != _END:
                    used += 1
                distinct[trial, place] = spare[trial, used]
                used += 1
        for row in drawn[trial]:
            first[row] = _END
    return distinct, places


@inline
def _hold(row: int, following: Rows, is_held: Flags, held: Rows, count: int, most: int) -> int:
    """Hold the unit that starts at `row`, as far as there is room."""
    while row != _END and count < most and not is_held[uint32(row)]:
        is_held[uint32(row)], held[uint32(count)] = True, row
        row, count = following[uint32(row)], count + 1
    return count


@kernel
def held_units(splits: Splits, tested: Rows, trained: Rows, n_units: int, width: int) -> tuple[Rows, Rows]:
    """The rows to hold when splits test one data set and train on another, whose units `tested` and `trained` name.

    The units of the test rows are held. Further units make up the split's number of held rows: those that start at a
    place which it holds and does not test, then at one that it tests, then at any. `width` must have room for all.
    """
    trials, n_splits, pool = *splits.n_held.shape, splits.pool
    held, n_held = np.zeros((trials, n_splits, width), np.int32), np.empty_like(splits.n_held)
    first, following = np.full(n_units, _END, np.int32), np.empty(pool, np.int32)
    is_held, starts = np.zeros(pool, np.bool_), np.zeros(tested.shape[1], np.bool_)
    is_tested = np.zeros(tested.shape[1], np.bool_)
    for trial in range(trials):
        for row in range(pool - 1, -1, -1):
            following[row], first[trained[trial, row]] = first[trained[trial, row]], row
        for row in range(pool):
            starts[row] = first[trained[trial, row]] == row
        for split in range(n_splits):
            test, wanted = splits.test[trial, split, : splits.n_test[trial, split]], splits.n_held[trial, split]
            own, count = held[trial, split], 0
            for row in test:
                is_tested[uint32(row)] = True
                count = _hold(first[uint32(tested[trial, uint32(row)])], following, is_held, own, count, width)
            for tests in (False, True):
                for row in splits.held[trial, split, : wanted if count < wanted else 0]:
                    if starts[uint32(row)] and is_tested[uint32(row)] == tests:
                        count = _hold(row, following, is_held, own, count, wanted)
            for step in range(pool if count < wanted else 0):
                row = (test[0] + step) % pool
                if starts[row]:
                    count = _hold(row, following, is_held, own, count, wanted)
            for row in test:
                is_tested[uint32(row)] = False
            for row in own[:count]:
                is_held[uint32(row)] = False
            n_held[trial, split] = count
        for row in range(pool):
            first[trained[trial, row]] = _END
    return held, n_held
