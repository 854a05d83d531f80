"""Training sets without copies, for data sets that were drawn from a table with replacement."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Rows, Splits
from calib_kernels.jit import inline, kernel

_END = -1
_HELD, _TESTED, _STARTS = 1, 2, 4  # the marks of a row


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


@kernel
def held_places(splits: Splits, places: Rows, test: Rows, held: Rows, n_held: Rows) -> None:
    """`held_units` where every unit is one row, which `places` finds among the training rows. It fills `test` too."""
    pool = splits.pool
    marks, own = np.zeros(places.shape[1], np.uint8), np.empty(held.shape[2] + splits.held.shape[2] + 1, np.int32)
    for trial in range(len(test)):
        for split in range(test.shape[1]):
            n_test, wanted, count = uint64(splits.n_test[trial, split]), uint64(splits.n_held[trial, split]), uint64(0)
            for position in range(test.shape[2]):
                test[trial, split, position] = places[trial, uint32(splits.test[trial, split, position])]
            for step in range(n_test):
                row = uint32(test[trial, split, step])
                own[count] = row
                count += uint64((marks[row] & _HELD == 0) & (row < pool))
                marks[row] |= _HELD
                marks[uint32(splits.test[trial, split, step])] |= _TESTED
            size = max(count, wanted)
            for mark in range(0, 2 * _TESTED, _TESTED):
                for step in range(wanted if count < size else uint64(0)):
                    own[count] = splits.held[trial, split, step]
                    count += uint64(marks[uint32(splits.held[trial, split, step])] == mark)
            for step in range(n_test):
                marks[uint32(test[trial, split, step])] = marks[uint32(splits.test[trial, split, step])] = 0
            for step in range(size):
                held[trial, split, step] = own[step]
            n_held[trial, split] = size


@inline
def _hold(row: uint32, is_wanted: bool, following: Rows, marks: Rows, held: Rows, count: int, most: int) -> int:
    """Hold the unit that starts at `row` if it is wanted and free, as far as there is room.

    Whether it is, is a coin toss, so its first row is held without a branch. Most units have no other.
    """
    is_taken = is_wanted & (marks[row] & _HELD == 0)
    held[uint32(count)] = row
    marks[row] |= _HELD * is_taken
    count, more = count + is_taken, following[row]
    while (more != _END) & is_taken & (count < most):
        marks[uint32(more)] |= _HELD
        held[uint32(count)], count, more = more, count + 1, following[uint32(more)]
    return count


@kernel
def held_units(splits: Splits, tested: Rows, trained: Rows, n_units: int) -> tuple[Rows, Rows]:
    """The rows to hold when splits test one data set and train on another, whose units `tested` and `trained` name.

    The units of the test rows are held. Further units make up the split's number of held rows: those that start at a
    place which it holds and does not test, then at one that it tests, then at any.
    """
    trials, n_splits, pool = *splits.n_held.shape, splits.pool
    held, n_held = np.zeros((trials, n_splits, pool), np.int32), np.empty_like(splits.n_held)
    absent = tested.shape[1]  # where a unit starts that is not in the pool; it counts as held
    first, following = np.full(n_units, absent, np.int32), np.full(absent + 1, _END, np.int32)
    marks, blank = np.zeros(absent + 1, np.int32), np.zeros(absent + 1, np.int32)
    own, start_of = np.empty(pool + 1, np.int32), np.empty(absent, np.int32)
    for trial in range(trials):
        for row in range(pool - 1, -1, -1):
            unit = uint32(trained[trial, row])
            following[row], first[unit] = _END if first[unit] == absent else first[unit], row
        for row in range(absent):
            start_of[row] = first[uint32(tested[trial, row])]
            blank[row] = _STARTS * (row < pool and first[uint32(trained[trial, row])] == row)
        blank[absent] = _HELD
        for row in range(absent + 1):
            marks[row] = blank[row]
        for split in range(n_splits):
            n_test, wanted, count = splits.n_test[trial, split], np.int64(splits.n_held[trial, split]), np.int64(0)
            for position in range(n_test):
                at = uint32(splits.test[trial, split, position])
                marks[at] |= _TESTED
                count = _hold(uint32(start_of[at]), np.True_, following, marks, own, count, pool)
            for turn in range(3):
                for step in range(wanted if turn < 2 else pool):
                    if count >= wanted:
                        break
                    at = uint32(
                        splits.held[trial, split, step] if turn < 2 else (splits.test[trial, split, 0] + step) % pool
                    )
                    suits = marks[at] & (_STARTS | _TESTED * (turn < 2)) == _STARTS | _TESTED * (turn == 1)
                    count = _hold(at, suits, following, marks, own, count, wanted)
            for position in range(n_test):
                at = uint32(splits.test[trial, split, position])
                marks[at] = blank[at]
            for place in range(count):
                held[trial, split, place], marks[uint32(own[place])] = own[place], blank[uint32(own[place])]
            n_held[trial, split] = count
        for row in range(pool):
            first[uint32(trained[trial, row])] = absent
    return held, n_held
