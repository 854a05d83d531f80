"""Splits of a bootstrap sample, in which a unit brings all its copies along."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Rows
from calib_kernels.jit import kernel

_AHEAD = 4  # copies that are written whether or not a unit has so many: a loop of random length would cost more


@kernel
def subset_totals(values: Rows, chosen: Rows) -> Rows:
    """The sum of `values` (trials, units) over each subset of `chosen` (trials, subsets, size)."""
    totals = np.empty(chosen.shape[:2], np.int32)
    for trial in range(len(chosen)):
        for subset in range(chosen.shape[1]):
            total = 0
            for place in range(chosen.shape[2]):
                total += values[trial, uint32(chosen[trial, subset, place])]
            totals[trial, subset] = total
    return totals


@kernel
def rows_of_units(chosen: Rows, roots: Rows, following: Rows, width: int) -> Rows:
    """The rows of each subset's units; shape (trials, subsets, width), padded with 0.

    A unit's rows are the ring of `following` (trials, rows) from its entry of `roots` (trials, units), which is -1 if
    it has none. The order, on which a seed's numbers rest, is that of `chosen`, but that the unit with the highest
    root moves up to the place of the first without rows.
    """
    rows, units = np.zeros((len(chosen), chosen.shape[1], width), np.int32), roots.shape[1]
    listed, starts = np.zeros(following.shape[1] + _AHEAD, np.int32), np.empty(units, uint32)
    sizes, line = np.empty(units, uint32), np.empty(width + _AHEAD, np.int32)
    for trial in range(len(chosen)):
        filled = 0
        for each in range(units):
            starts[each], row = filled, roots[trial, each]
            while row >= 0:
                listed[filled], filled, row = row, filled + 1, following[trial, uint32(row)]
                row = -1 if row == roots[trial, each] else row
            sizes[each] = filled - starts[each]
        for subset in range(chosen.shape[1]):
            highest, early = np.int64(-1), chosen.shape[2]
            for place in range(chosen.shape[2]):
                unit = uint32(chosen[trial, subset, place])
                highest = max(highest, (np.int64(roots[trial, unit]) << 32) + np.int64(unit))
            mover, count = uint32(highest & 0xFFFFFFFF), uint64(0)
            for place in range(chosen.shape[2]):
                if chosen[trial, subset, place] == mover or roots[trial, chosen[trial, subset, place]] < 0:
                    early = place
                    break
            for place in range(chosen.shape[2]):
                unit = mover if place == early else uint32(chosen[trial, subset, place])
                first, size = (
                    uint64(starts[unit]),
                    uint64(sizes[unit] if (unit != mover) | (place == early) else uint32(0)),
                )
                for copy in range(uint64(_AHEAD)):
                    line[count + copy] = listed[first + copy]
                for copy in range(uint64(_AHEAD), size):
                    line[count + copy] = listed[first + copy]
                count += size
            for place in range(count):
                rows[trial, subset, place] = line[place]
    return rows
