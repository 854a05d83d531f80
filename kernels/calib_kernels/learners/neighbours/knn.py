"""Nearest-neighbour predictions from one list of neighbours per test row, which all splits share."""

import numpy as np
from numpy import int64, uint32, uint64

from calib_kernels.arrays import Datasets, Floats, Rows, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.learners.neighbours.search import make_screen, nearest
from calib_kernels.splits.training_rows import first_rows, training_rows

UNLISTED = -2  # the first entry of a list that is yet to be found
_VOTE = 1 << 32


@kernel
def unlisted_rows(test: Rows, n_test: Rows, lists: Rows) -> Rows:
    """The rows that some split of one trial tests and that have no list yet, in order."""
    rows, count = np.empty(len(lists), np.int32), 0
    for row in range(len(lists)):
        rows[row] = 0
    for split in range(len(test)):
        for position in range(uint64(n_test[split])):
            rows[uint32(test[split, position])] = 1
    for row in range(len(lists)):
        is_wanted = rows[row] & (lists[row, 0] == UNLISTED)
        rows[uint32(count)] = row
        count += is_wanted
    return rows[:count]


@inline
def _answer(y: Floats, rows: Rows, k: uint64, votes: Rows, probabilities: bool, out: Floats, position: uint64) -> None:
    """Store the mean or the vote of `rows[:k]`, and spoil them. `votes` has a zero for each class, and is left so."""
    if not len(votes):
        total = 0.0
        for place in range(k):
            total += y[uint32(rows[place])]
        out[position, 0] = total / k
        return
    best = int64(0)  # more votes first, then the lower class
    for place in range(k):
        label = uint32(int64(y[uint32(rows[place])]))
        rows[place] = label
        votes[label] += 1
        best = max(best, int64(int64(votes[label]) * _VOTE - int64(label)))
    for place in range(k):
        label = uint32(rows[place])
        if probabilities:
            out[position, label] += votes[label] / k
        votes[label] = 0
    if not probabilities:
        out[position, 0] = -best & (_VOTE - 1)


@inline
def _answer_from_lists(
    y: Floats,
    lists: Rows,
    tested: Rows,
    trains: np.ndarray,
    k: uint64,
    rows: Rows,
    votes: Rows,
    probabilities: bool,
    out: Floats,
    short: Rows,
) -> int:
    """Answer one split. The positions whose lists have fewer than `k` training rows go to `short`, and are counted."""
    n_short, depth = 0, uint64(lists.shape[1])
    is_one_label = k == 1 and depth >= 4 and not probabilities
    for position in range(uint64(len(tested))):
        query, count = uint32(tested[position]), uint64(0)
        if is_one_label:  # nearly always among the first four, and found without a branch to mispredict
            row = np.int32(-1)
            for back in range(uint64(4)):
                other = lists[query, uint64(3) - back]
                row = other if trains[uint32(other + 1)] else row
            if row >= 0:
                out[position, 0] = y[uint32(row)]
                continue
        for place in range(depth):
            rows[count] = lists[query, place]
            count += trains[uint32(lists[query, place] + 1)]
            if count == k:
                _answer(y, rows, k, votes, probabilities, out, position)
                break
        else:
            short[n_short] = position
            n_short += 1
    return n_short


@kernel
def predict_knn(
    data: Datasets, splits: Splits, weights: Floats, n_neighbors: int, lists: Rows, probabilities: bool, out: Floats
) -> None:
    """Fill the zeroed `out` (trials, splits, test rows, width) with responses, classes or probabilities.

    `lists` (trials, rows, depth) are each row's neighbours in the pool; those of test rows that are `UNLISTED` are
    filled in. A split takes the first rows of a list that it trains on, and searches anew if they are too few.
    """
    test, n_test, held, n_held, pool = splits
    trains, rows, votes = np.empty(pool + 1, np.uint8), np.empty(n_neighbors, np.int32), first_rows(data.n_classes)
    for row in range(pool + 1):
        trains[row] = row > 0  # one place on, since -1 ends a list
    for label in range(len(votes)):
        votes[label] = 0
    short, short_rows = np.empty(test.shape[2], np.int32), np.empty(test.shape[2], np.int32)
    screen, screened = make_screen(data.X[0], weights, pool), 0
    for trial in range(len(test)):
        y, near = data.y[trial], lists[trial]
        queries = unlisted_rows(test[trial], n_test[trial], near) if near.shape[1] else short[:0]
        if len(queries):
            if screened < trial:
                screen, screened = make_screen(data.X[trial], weights, pool), trial
            found = nearest(screen, queries, first_rows(pool), near.shape[1])
            for slot in range(len(queries)):
                for place in range(near.shape[1]):
                    near[uint32(queries[slot]), place] = found[slot, place]
        for split in range(test.shape[1]):
            barred, tested = held[trial, split][: n_held[trial, split]], test[trial, split][: n_test[trial, split]]
            k, answers = min(n_neighbors, pool - len(barred)), out[trial, split]
            for row in barred:
                trains[uint32(row + 1)] = 0
            n_short = _answer_from_lists(y, near, tested, trains, uint64(k), rows, votes, probabilities, answers, short)
            if len(barred) > pool // 32:  # a byte costs far less in a sweep than on its own
                for row in range(1, pool + 1):
                    trains[uint64(row)] = 1
            else:
                for row in barred:
                    trains[uint32(row + 1)] = 1
            if not n_short:
                continue
            if screened < trial:
                screen, screened = make_screen(data.X[trial], weights, pool), trial
            for slot in range(n_short):
                short_rows[slot] = tested[short[slot]]
            found = nearest(screen, short_rows[:n_short], training_rows(barred, n_held[trial, split], pool), k)
            for slot in range(n_short):
                _answer(y, found[slot], uint64(k), votes, probabilities, answers, uint64(short[slot]))
