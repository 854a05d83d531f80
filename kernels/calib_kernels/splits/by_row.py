"""Between the order in which splits list their rows and the order of the data set."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Rows
from calib_kernels.jit import kernel


@kernel
def place_by_row(values: np.ndarray, rows: Rows, counts: Rows, lines: np.ndarray) -> None:
    """Copy the first `counts` of `values` (lines, splits, test rows) to their `rows` in `lines` (lines, rows)."""
    for line in range(len(lines)):
        for split in range(counts.shape[1]):
            for position in range(uint64(counts[line, split])):
                lines[line, uint32(rows[line, split, position])] = values[line, split, position]


@kernel
def deal(orders: Rows, places: Rows, dealt: Rows) -> None:
    """Fill `dealt` (lines, places) with each line of `orders` at these `places`; quicker than NumPy's `take`."""
    for line in range(len(orders)):
        for position in range(uint64(len(places))):
            dealt[line, position] = orders[line, uint32(places[position])]
