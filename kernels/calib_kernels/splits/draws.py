"""Random subsets and partitions of rows. Draw `j` of a trial depends on the draws before it, never on those after."""

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Rows, Seeds
from calib_kernels.jit import inline, kernel
from calib_kernels.random.streams import State, below, start, two_below


@inline
def _swap(deck: Rows, here: uint64, ahead: uint64) -> np.int32:
    """Returns the row that is now `here`."""
    row = deck[here + ahead]
    deck[here + ahead], deck[here] = deck[here], row
    return row


@inline
def _shuffle_front(state: State, deck: Rows, front: Rows) -> State:
    """Move a uniform ordered sample to the deck's front and copy it out: Fisher-Yates, two steps a random word."""
    size, count, one = uint64(len(deck)), uint64(len(front)), uint64(1)
    for pair in range(count >> one):
        here = pair + pair
        state, first, second = two_below(state, size - here, size - here - one)
        front[here] = _swap(deck, here, first)
        front[here + one] = _swap(deck, here + one, second)
    if count & one:
        state, first, _ = two_below(state, size - count + one, max(size - count, one))
        front[count - one] = _swap(deck, count - one, first)
    return state


@kernel
def _line_up(state: State, deck: Rows, strata: Rows, line: Rows) -> State:
    """Shuffle the deck into `line`, stratum by stratum, starting from a random stratum."""
    state = _shuffle_front(state, deck, line)
    n_strata = 1
    for row in deck:
        n_strata = max(n_strata, strata[row] + 1)
    state, first = below(state, n_strata)
    place = np.zeros(n_strata, np.int64)
    for row in deck:
        place[strata[row]] += 1
    filled = 0
    for step in range(n_strata):
        stratum = (np.int64(first) + step) % n_strata
        place[stratum], filled = filled, filled + place[stratum]
    for row in deck:
        line[place[strata[row]]] = row
        place[strata[row]] += 1
    return state


@kernel
def subsets(seeds: Seeds, decks: Rows, chosen: Rows) -> None:
    """Fill `chosen` (trials, count, size) with uniform subsets of each trial's deck (trials, rows).

    The deck is never put back in order, since a shuffle of any order is uniform: a subset costs O(size).
    """
    deck = np.empty(decks.shape[1], np.int32)
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for place in range(len(deck)):
            deck[place] = decks[trial, place]
        for draw in range(chosen.shape[1]):
            state = _shuffle_front(state, deck, chosen[trial, draw])


@kernel
def stratified_subsets(seeds: Seeds, decks: Rows, count: int, size: int, strata: Rows) -> Rows:
    """As `subsets`, by systematic sampling: every row is equally likely, and a stratum gets its share, rounded."""
    n = decks.shape[1]
    chosen, line = np.empty((len(seeds), count, size), np.int32), np.empty(n, np.int32)
    for trial in range(len(seeds)):
        state, deck = start(seeds[trial]), decks[trial].copy()
        for draw in range(count):
            state = _line_up(state, deck, strata[trial], line)
            state, offset = below(state, n)
            for step in range(size):
                chosen[trial, draw, step] = line[(np.int64(offset) + step * n) // size]
    return chosen


@kernel
def stratified_orders(seeds: Seeds, decks: Rows, count: int, strata: Rows) -> Rows:
    """`count` orders of each deck that, dealt out in turn, give every part its share of every stratum."""
    orders = np.empty((len(seeds), count, decks.shape[1]), np.int32)
    for trial in range(len(seeds)):
        state, deck = start(seeds[trial]), decks[trial].copy()
        for draw in range(count):
            state = _line_up(state, deck, strata[trial], orders[trial, draw])
    return orders
