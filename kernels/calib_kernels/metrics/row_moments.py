"""What the row-wise test needs of the scores, in two passes over them."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel, vector_kernel


@vector_kernel
def central_moments(values: Floats, counts: Rows) -> Floats:
    """The mean, variance, third moment, variance of the units' means and of the repeats' means, as (5, members).

    `values` is (members, repeats, units), of which a member uses the first `counts` units.
    """
    members, repeats, most = values.shape
    moments, by_unit, by_repeat = np.empty((5, members)), np.empty(most), np.empty(repeats)
    for member in range(members):
        n, mean = uint64(counts[member]), 0.0
        for repeat in range(repeats):
            total = 0.0
            for unit in range(n):
                total += values[member, repeat, unit]
            by_repeat[repeat] = total / n
            mean += total
        mean /= repeats * np.float64(n)
        squares = cubes = of_units = of_repeats = 0.0
        for unit in range(n):
            by_unit[unit] = 0.0
        for repeat in range(repeats):
            of_repeats += (by_repeat[repeat] - mean) ** 2
            for unit in range(n):
                deviation = values[member, repeat, unit] - mean
                by_unit[unit] += deviation
                squares += deviation * deviation
                cubes += deviation * deviation * deviation
        for unit in range(n):
            of_units += by_unit[unit] * by_unit[unit]
        size = repeats * np.float64(n)
        moments[0, member], moments[1, member], moments[2, member] = mean, squares / size, cubes / size
        moments[3, member], moments[4, member] = of_units / (repeats * size), of_repeats / (repeats - 1)
    return moments


@kernel
def group_totals(values: Floats, groups: Rows, centres: Floats, totals: Floats) -> None:
    """Add `values` (members, repeats, rows), less their member's centre, to `totals` (members, repeats, groups).

    `groups` is (members, rows).
    """
    for member in range(len(values)):
        for repeat in range(values.shape[1]):
            for row in range(uint64(values.shape[2])):
                totals[member, repeat, uint32(groups[member, row])] += values[member, repeat, row] - centres[member]


@kernel
def rescale_by_fold(values: Floats, folds: Rows, offsets: Floats, slopes: Floats) -> None:
    """In place, `values` (members, repeats, rows) times their fold's slope, plus its offset."""
    for member in range(len(values)):
        for repeat in range(values.shape[1]):
            for row in range(uint64(values.shape[2])):
                at = member, repeat, uint32(folds[member, repeat, row])
                values[member, repeat, row] = offsets[at] + slopes[at] * values[member, repeat, row]
