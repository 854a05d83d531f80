"""Dietterich's simulated pair, row by row, and the table look-ups that simulate it count by count."""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats, Rows, Seeds, Splits
from calib_kernels.jit import inline, kernel
from calib_kernels.random.streams import State, derive, next_word, start, uniform


class CountTable(NamedTuple):
    """The distributions of a count, one line for each likely value of a given count."""

    first_given: int
    aliases: NDArray[np.uint32]  # (lines, outcomes, 2), from `fill_aliases`
    lowest: Rows  # each line's first outcome


@kernel
def kinds(seeds: Seeds, n: int) -> Floats:
    """Each row's kind, 0 or 1, from one random bit; shape (trials, n, 1)."""
    drawn = np.empty((len(seeds), n, 1))
    for trial in range(len(seeds)):
        for row in range(n):
            drawn[trial, row, 0] = (derive(seeds[trial], row // 64) >> uint64(row % 64)) & uint64(1)
    return drawn


@inline
def _count_bits(word: uint64) -> int:
    count = 0
    while word:  # LLVM turns this loop into one instruction
        word &= word - uint64(1)
        count += 1
    return count


@kernel
def kind_counts(seeds: Seeds, n: int) -> Rows:
    """How many of `kinds(seeds, n)` are 1; shape (trials, 1)."""
    counts = np.zeros((len(seeds), 1), np.int32)
    for trial in range(len(seeds)):
        for row in range(0, n, 64):
            counts[trial, 0] += _count_bits(derive(seeds[trial], row // 64) << uint64(max(row + 64 - n, 0)))
    return counts


@kernel
def mistakes(seeds: Seeds, X: Floats, splits: Splits, rates: Floats, jitter: float) -> Floats:
    """1 where a learner errs, with the chance `rates[learner, kind]`; shape (2, trials, splits, test rows)."""
    trials, n_splits, width = splits.test.shape
    wrong = np.zeros((2, trials, n_splits, width))
    for trial in range(trials):
        for split in range(n_splits):
            state, u = uniform(start(derive(seeds[trial], split)))
            shift = jitter * (2 * u - 1)
            for place in range(splits.n_test[trial, split]):
                kind = int(X[trial, splits.test[trial, split, place], 0])
                for learner in range(2):
                    state, u = uniform(state)
                    wrong[learner, trial, split, place] = u < rates[learner, kind] + shift
    return wrong


@kernel
def fill_aliases(chances: Floats, table: NDArray[np.uint32]) -> None:
    """Walker's alias `table` (rows, outcomes, 2) for each row of chances: a 32-bit threshold and the other outcome."""
    rows, outcomes = chances.shape
    share, poor, rich = np.empty(outcomes), np.empty(outcomes, np.int64), np.empty(outcomes, np.int64)
    for row in range(rows):
        n_poor = n_rich = 0
        for outcome in range(outcomes):
            share[outcome] = chances[row, outcome] * outcomes
            table[row, outcome, 0], table[row, outcome, 1] = 0, outcome
            poor[n_poor] = rich[n_rich] = outcome
            n_poor += share[outcome] < 1
            n_rich += share[outcome] >= 1
        while n_poor and n_rich:
            n_poor -= 1
            taker, giver = poor[n_poor], rich[n_rich - 1]
            table[row, taker, 0], table[row, taker, 1] = share[taker] * 2.0**32, giver
            share[giver] = max(share[giver] - (1 - share[taker]), 0.0)
            if share[giver] < 1:
                poor[n_poor] = giver
                n_poor, n_rich = n_poor + 1, n_rich - 1


@inline
def _look_up(state: State, table: CountTable, given: int) -> tuple[State, int]:
    """One count from the table's line for `given`, at one random word."""
    first_given, aliases, lowest = table
    line = min(uint64(max(given - first_given, 0)), uint64(len(lowest) - 1))
    state, word = next_word(state)
    # 48 bits pick the outcome, and what the product leaves over is the coin.
    product = (word >> uint64(16)) * uint64(aliases.shape[1])
    outcome, coin = product >> uint64(48), uint32(product >> uint64(16))
    other = uint64(aliases[line, outcome, 1])
    keep = uint64(0) - uint64(coin < aliases[line, outcome, 0])
    return state, lowest[line] + np.int64(other ^ ((outcome ^ other) & keep))


@kernel
def look_up(seeds: Seeds, step: int, given: Rows, table: CountTable, repeats: int) -> Rows:
    """Counts for the entries of `given` (trials, entries), all of them `repeats` times over."""
    drawn = np.empty((len(given), repeats * given.shape[1]), np.int32)
    for trial in range(uint64(len(given))):
        state, entry = start(derive(seeds[trial], step)), uint64(0)
        for draw in range(uint64(drawn.shape[1])):
            state, drawn[trial, draw] = _look_up(state, table, given[trial, entry])
            entry = entry + uint64(1) if entry + uint64(1) < uint64(given.shape[1]) else uint64(0)
    return drawn


@kernel
def counted_scores(
    seeds: Seeds,
    step: int,
    second_kind: Rows,
    n_test: Rows,
    tables: tuple[CountTable, CountTable],
    accuracy: bool,
    out: Floats,
) -> None:
    """One learner's error or `accuracy` (trials, splits), from each split's test rows of the second kind."""
    of_first, of_second = tables
    for trial in range(uint64(len(out))):
        state = start(derive(seeds[trial], step))
        for split in range(uint64(out.shape[1])):
            state, out[trial, split] = _look_up(state, of_first, n_test[split] - second_kind[trial, split])
        state = start(derive(seeds[trial], step + 1))
        for split in range(uint64(out.shape[1])):
            state, count = _look_up(state, of_second, second_kind[trial, split])
            wrong = out[trial, split] + count
            out[trial, split] = (n_test[split] - wrong if accuracy else wrong) / n_test[split]
