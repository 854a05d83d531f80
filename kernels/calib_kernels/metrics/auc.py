"""The area under the ROC curve, from rows that are sorted once and may then be weighted in any way.

A ranking has four lines, each with room for every row. The first two are the negatives and the positives by rising
score, each told by the unit whose weight it takes. The others say for each positive how many negatives score lower, and
how many score lower or the same.
"""

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Flags, Floats, Rows
from calib_kernels.jit import inline, kernel

Order = NDArray[np.intp]


@inline
def _rank(ranking: Rows, order: Order, scores: Floats, positive: Flags, units: Rows) -> tuple[int, int]:
    """Rank the first `len(units)` rows, and count the negatives and positives. `order` sorts all of `scores`."""
    size = len(units)
    negatives, positives, beaten, reached = ranking[0], ranking[1], ranking[2], ranking[3]
    n_negative = n_positive = lower = 0
    last = np.nan
    for row in order:
        if row < size:
            if scores[row] != last:
                last, lower = scores[row], n_negative
            # Writing to both lists and advancing one costs less than a branch on the class.
            negatives[n_negative] = positives[n_positive] = units[row]
            beaten[n_positive] = lower
            n_positive += positive[row]
            n_negative += not positive[row]
    # A tie's negatives may follow its positives. Going down, each positive learns where its tie ends.
    lower, at, upper = n_negative, n_positive, n_negative
    last = np.nan
    for place in range(len(order) - 1, -1, -1):
        row = order[place]
        if row < size:
            if scores[row] != last:
                last, upper = scores[row], lower
            if at > 0:
                reached[at - 1] = upper
            at -= positive[row]
            lower -= not positive[row]
    return n_negative, n_positive


@kernel
def rank_rows(order: Order, scores: Floats, positive: Flags, units: Rows) -> tuple[Rows, Rows]:
    """The rankings of `scores`, shape (members, models, rows); and each member's numbers of negatives and positives."""
    members, models, rows = scores.shape
    rankings, sizes = np.empty((members, models, 4, rows), np.int32), np.empty((members, 2), np.int32)
    for member in range(members):
        for model in range(models):
            sizes[member, 0], sizes[member, 1] = _rank(
                rankings[member, model], order[member, model], scores[member, model], positive[member], units[member]
            )
    return rankings, sizes


@inline
def _area(twice_won: float, n_positive: int, n_negative: int) -> float:
    pairs = n_positive * n_negative
    return twice_won / (2 * pairs) if pairs else 0.5


@inline
def _count_pairs(ranking: Rows, sizes: Rows, weights: Rows, running: Rows) -> tuple[int, int, int]:
    """Twice the weight of the pairs in the right order, a tie counting half; and the weight of each class."""
    negatives, positives, beaten, reached = ranking[0, : sizes[0]], ranking[1, : sizes[1]], ranking[2], ranking[3]
    n_negative = n_positive = twice_won = 0
    running[0] = 0
    for i in range(uint64(len(negatives))):
        n_negative += weights[uint32(negatives[i])]
        running[i + uint64(1)] = n_negative
    for i in range(uint64(len(positives))):
        weight = weights[uint32(positives[i])]
        n_positive += weight
        twice_won += weight * (running[uint32(beaten[i])] + running[uint32(reached[i])])
    return twice_won, n_positive, n_negative


@inline
def _areas(areas: Floats, ranking: Rows, sizes: Rows, weights: Rows, running: Rows) -> None:
    for resample in range(len(weights)):
        twice_won, n_positive, n_negative = _count_pairs(ranking, sizes, weights[resample], running)
        areas[resample] = _area(twice_won, n_positive, n_negative)


@kernel
def weighted_auc(rankings: Rows, sizes: Rows, weights: Rows) -> Floats:
    """The areas, shape (members, models, resamples), under `weights`, shape (members, resamples, units)."""
    members, models, _, rows = rankings.shape
    areas, running = np.empty((members, models, weights.shape[1])), np.empty(rows + 1, np.int32)
    for member in range(members):
        for model in range(models):
            _areas(areas[member, model], rankings[member, model], sizes[member], weights[member], running)
    return areas


@kernel
def auc_without_each(ranking: Rows, sizes: Rows, copies: Rows) -> Floats:
    """One ranking's area with one copy of each unit left out: all the pairs less that unit's own, in linear time."""
    negatives, positives, beaten, reached = ranking[0, : sizes[0]], ranking[1, : sizes[1]], ranking[2], ranking[3]
    twice_won, n_positive, n_negative = _count_pairs(ranking, sizes, copies, np.empty(len(negatives) + 1, np.int32))
    lost = np.zeros(len(copies))
    own_negative, own_positive = np.zeros(len(copies), np.int32), np.zeros(len(copies), np.int32)
    for edges in (beaten, reached):
        passed = below = 0
        above = n_positive
        for i in range(len(positives)):
            while passed < edges[i]:
                unit = negatives[passed]
                lost[unit] += above
                own_negative[unit] += 1
                below += copies[unit]
                passed += 1
            unit = positives[i]
            lost[unit] += below - own_negative[unit]  # a pair within the unit is counted once, at its negative
            above -= copies[unit]
        for i in range(passed):
            own_negative[negatives[i]] = 0
    for unit in negatives:
        own_negative[unit] += 1
    for unit in positives:
        own_positive[unit] += 1
    for unit in range(len(copies)):
        lost[unit] = _area(twice_won - lost[unit], n_positive - own_positive[unit], n_negative - own_negative[unit])
    return lost


@kernel
def split_auc(order: Order, scores: Floats, y: Floats, test: Rows, n_test: Rows) -> tuple[Floats, Flags]:
    """Each split's area and whether it had one class. `order` sorts `scores`, which has the shape of `test`."""
    areas, undefined = np.empty(n_test.shape), np.empty(n_test.shape, np.bool_)
    most = test.shape[2]
    positive, running = np.empty(most, np.bool_), np.empty(most + 1, np.int32)
    ranking, sizes = np.empty((4, most), np.int32), np.empty(2, np.int32)
    one_unit, weights = np.zeros(most, np.int32), np.ones(1, np.int32)
    for trial in range(len(test)):
        for split in range(test.shape[1]):
            size = n_test[trial, split]
            for i in range(uint64(size)):
                positive[i] = y[trial, uint32(test[trial, split, i])] == 1
            sizes[0], sizes[1] = _rank(ranking, order[trial, split], scores[trial, split], positive, one_unit[:size])
            twice_won, n_positive, n_negative = _count_pairs(ranking, sizes, weights, running)
            areas[trial, split] = _area(twice_won, n_positive, n_negative)
            undefined[trial, split] = n_positive == 0 or n_negative == 0
    return areas, undefined


@inline
def _twice_below(below: Floats, seen: Rows, scores: Floats, cells: Rows) -> None:
    """For each row, twice the rows of the other class that score lower in its fold, a tie counting half.

    The rows are sorted. A row's cell is twice its fold plus its class. `seen` starts at 0, and ends as their sizes.
    """
    start, n, one = uint64(0), uint64(len(scores)), uint64(1)
    while start < n:
        stop = start + one
        while stop < n and scores[stop] == scores[start]:
            stop += one
        if stop == start + one:
            below[start] = 2 * seen[uint32(cells[start] ^ 1)]
            seen[uint32(cells[start])] += 1
        else:
            for place in range(start, stop):
                below[place] = seen[uint32(cells[place] ^ 1)]
            for place in range(start, stop):
                seen[uint32(cells[place])] += 1
            for place in range(start, stop):
                below[place] += seen[uint32(cells[place] ^ 1)]
        start = stop


@kernel
def fold_auc_without_each(order: Order, scores: Floats, y: Floats, folds: Rows, whole: Floats, without: Floats) -> None:
    """Put in `whole` (members, repeats, folds) each fold's area, and in `without` its area with each row left out.

    `y` is (members, rows), and the other arrays (members, repeats, rows). `order` sorts `scores`, so one pass serves
    all the folds.
    """
    n, k = uint64(scores.shape[2]), whole.shape[2]
    by_row, cells, ranked, below = np.empty(n, np.int8), np.empty(n, np.int32), np.empty(n), np.empty(n)
    sizes, sums = np.empty(2 * k, np.int32), np.empty(2 * k)
    for member in range(len(scores)):
        for repeat in range(scores.shape[1]):
            for cell in range(2 * k):
                sizes[cell] = sums[cell] = 0
            for row in range(n):
                by_row[row] = 2 * folds[member, repeat, row] + (y[member, row] == 1)
            for place in range(n):  # a loop that only fetches can wait for many misses of the cache at once
                fetched = uint32(order[member, repeat, place])
                ranked[place], cells[place] = scores[member, repeat, fetched], by_row[fetched]
            _twice_below(below, sizes, ranked, cells)
            for place in range(n):
                sums[uint32(cells[place])] += below[place]
            for fold in range(k):
                whole[member, repeat, fold] = _area(sums[2 * fold + 1], sizes[2 * fold + 1], sizes[2 * fold])
            for place in range(n):
                is_positive, positives = cells[place] & 1, uint32(cells[place] | 1)
                n_positive, n_negative = sizes[positives], sizes[uint32(cells[place] & ~1)]
                won = (2 * is_positive - 1) * below[place] + (1 - is_positive) * 2 * n_positive
                below[place] = _area(sums[positives] - won, n_positive - is_positive, n_negative - 1 + is_positive)
            for place in range(n):
                without[member, repeat, uint32(order[member, repeat, place])] = below[place]
