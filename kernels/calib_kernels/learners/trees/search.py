"""The search of a node's features for the best cut."""

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Floats
from calib_kernels.jit import inline
from calib_kernels.learners.trees.column_order import ONE, ZERO, Indices
from calib_kernels.learners.trees.columns import BACKWARDS, FORWARDS, Ranking, sort_column, span_of_equals
from calib_kernels.learners.trees.cuts import Scan, Tables, prepare_scans, scan_column
from calib_kernels.learners.trees.labels import ROUNDING, Labels, Summary, copies_of
from calib_kernels.learners.trees.nodes import Stretch, row_at
from calib_kernels.learners.trees.sampling import varies

Running = tuple[float, uint64, float]  # the sum of the steps, the rows on the left, and the best score

_FEWEST_ROWS = 8  # in fewer, one of the first features mostly reaches the ceiling


@inline
def _advance(running: Running, row: int, labels: Labels, tables: Tables) -> Running:
    total, n_left, peak = running
    total, n_left = total + tables.rough_steps[row], n_left + copies_of(labels.copies, row)
    score = total * total * tables.weights[n_left]
    return total, n_left, peak if peak > score else score


@inline
def _find_peaks(columns: Indices, at: Stretch, n_listed: uint64, labels: Labels, tables: Tables) -> float:
    """Fill `peaks` with about the best score by squares of each listed feature, and return the highest.

    Four features share a pass, which stays in floating point, never branches, and lets cuts part equal values.
    """
    listed, peaks, last, highest = tables.listed, tables.peaks, n_listed - ONE, 0.0
    for place in range(at.size):
        row = row_at(columns, at, ZERO, place)
        tables.rough_steps[row] = tables.steps[row]
    for first in range(ZERO, n_listed, uint64(4)):
        f, g = listed[first], listed[min(first + ONE, last)]
        h, k = listed[min(first + uint64(2), last)], listed[min(first + uint64(3), last)]
        a = b = c = d = (0.0, ZERO, 0.0)
        for place in range(at.size - ONE):
            a = _advance(a, row_at(columns, at, uint64(f), place), labels, tables)
            b = _advance(b, row_at(columns, at, uint64(g), place), labels, tables)
            c = _advance(c, row_at(columns, at, uint64(h), place), labels, tables)
            d = _advance(d, row_at(columns, at, uint64(k), place), labels, tables)
        peaks[f], peaks[g], peaks[h], peaks[k] = a[2], b[2], c[2], d[2]
        highest = max(max(highest, max(a[2], b[2])), max(c[2], d[2]))
    return highest


@inline
def best_cut(
    X: Floats,
    columns: Indices,
    at: Stretch,
    summary: Summary,
    tried: Indices,
    n_sorted: uint64,
    ranking: Ranking,
    min_leaf: uint64,
    labels: Labels,
    tables: Tables,
) -> tuple[uint64, uint64]:
    """The best feature among those flagged in `tried`, and its cut; the cut is 0 if none is allowed.

    Columns from `n_sorted` on are sorted first. The search ends early at the ceiling, the score of a cut that leaves
    both sides pure. If it knows the peaks it starts just below the highest, and again from the bottom if no cut up
    there is allowed.
    """
    ceiling, slack, by_squares = prepare_scans(columns, at, summary, min_leaf, labels, tables, tables.xlogx)
    n_listed, n_lumpy = ZERO, ZERO
    for column in range(len(tried)):  # a list spares branches that could not be foreseen
        tables.listed[n_listed] = column
        n_listed, n_lumpy = n_listed + tried[column], n_lumpy + (tried[column] & tables.lumpy[column])
    floor = bottom = -ceiling - slack
    error = 4 * slack + ROUNDING * ceiling * summary.total * np.sqrt(summary.total)  # of a peak
    peaked = by_squares and at.size >= uint64(_FEWEST_ROWS) and n_listed > ONE and not n_lumpy
    if peaked:
        for index in range(n_listed):
            sort_column(X, columns, uint64(tables.listed[index]), at, n_sorted, ranking, ranking.sorter)
        floor, n_sorted = _find_peaks(columns, at, n_listed, labels, tables) - error, uint64(len(tried))
    best = (ZERO, ZERO)
    while True:
        for index in range(n_listed):
            feature = uint64(tables.listed[index])
            if floor >= ceiling or (peaked and tables.peaks[feature] + error <= floor):
                continue
            if tables.lumpy[feature] and feature >= n_sorted and not varies(X, columns, at, feature):
                continue
            sort_column(X, columns, feature, at, n_sorted, ranking, ranking.sorter)
            left = right = min_leaf
            if tables.lumpy[feature]:
                left = max(left, span_of_equals(X, columns, feature, at, FORWARDS))
                right = max(right, span_of_equals(X, columns, feature, at, BACKWARDS))
            scan = Scan(at, feature, left, at.size - right, floor, slack, summary.total, summary.n_present)
            floor, cut = scan_column(X, columns, scan, labels, tables, tables.xlogx)
            if cut:
                best = (feature, cut)
        if best[1] or floor == bottom:
            return best
        floor = bottom
