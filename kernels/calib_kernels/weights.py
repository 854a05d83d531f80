"""Resamples, told by a weight for each unit.

A unit is a group, a row, or many equal rows. `copies` says how many rows each unit stands for; those with more than
one come first. Resample number `r` has a stream of its own, so it is the same however the work is divided.
"""

import numpy as np
from numpy import uint64

from calib_kernels.arrays import Floats, Rows
from calib_kernels.binomial import binomial
from calib_kernels.jit import inline, kernel, vector_kernel
from calib_kernels.streams import State, derive, next_word, start

_FRACTION_BITS = uint64(56)
_FRACTION = uint64(2**56 - 1)


@inline
def _count_merged(copies: Rows) -> tuple[int, int]:
    """How many units have several copies, and how many rows there are in all."""
    merged, total = 0, len(copies)
    while merged < len(copies) and copies[merged] > 1:
        total += copies[merged] - 1
        merged += 1
    return merged, total


@inline
def _scatter_bits(state: State, counts: Rows, bits: int, draws: int) -> State:
    """Spread draws uniformly over the first 2**bits counts, with `bits` at most 10: a word holds six indices."""
    mask = uint64((1 << bits) - 1)
    for _ in range(draws // 6):
        state, word = next_word(state)
        for i in range(6):
            counts[(word >> uint64(10 * i)) & mask] += 1
    state, word = next_word(state)
    for i in range(5):
        counts[(word >> uint64(10 * i)) & mask] += i < draws % 6
    return state


@inline
def _scatter_digits(state: State, counts: Rows, draws: int) -> State:
    """Spread draws uniformly over 256 counts at most: the first six digits of a random fraction, in that base.

    Lemire's rejection rule, applied to the six digits as one number, makes them exactly uniform.
    """
    base = uint64(len(counts))
    span = (base * base * base) * (base * base * base)
    while draws > 0:
        state, word = next_word(state)
        rest = (word * span) & _FRACTION
        if rest < span and rest < (_FRACTION + uint64(1)) % span:
            continue
        for i in range(6):
            word = (word & _FRACTION) * base
            counts[word >> _FRACTION_BITS] += 1
            if i + 1 == draws:
                break
        draws -= 6
    return state


@kernel
def draw_counts(seed: uint64, first: int, stop: int, copies: Rows) -> Rows:
    """How often each unit occurs in the bootstrap resamples `first .. stop - 1`; shape (resamples, units).

    The multinomial is drawn as a chain of binomials: one for each merged unit, and one for each block of single
    units. A block's draws then stay in the fastest cache and take a few random bits each.
    """
    counts = np.zeros((stop - first, len(copies)), np.int32)
    merged, total = _count_merged(copies)
    for resample in range(stop - first):
        state = start(derive(seed, first + resample))
        draws = rows = total
        for unit in range(merged):
            state, taken = binomial(state, draws, copies[unit] / rows)
            counts[resample, unit] = taken
            draws, rows = draws - taken, rows - copies[unit]
        for bits in range(10, 7, -1):
            while rows >= 1 << bits:
                state, taken = binomial(state, draws, (1 << bits) / rows)
                state = _scatter_bits(state, counts[resample, len(copies) - rows :], bits, taken)
                draws, rows = draws - taken, rows - (1 << bits)
        _scatter_digits(state, counts[resample, len(copies) - rows :], draws)
    return counts


@kernel
def draw_swaps(seed: uint64, first: int, stop: int, copies: Rows) -> Rows:
    """How many of each unit's copies change sides in the permutations `first .. stop - 1`: a fair bit for each."""
    swaps = np.empty((stop - first, len(copies)), np.int32)
    merged, _ = _count_merged(copies)
    for resample in range(stop - first):
        state = start(derive(seed, first + resample))
        for unit in range(merged):
            state, swaps[resample, unit] = binomial(state, np.int64(copies[unit]), 0.5)
        for offset in range(merged, len(copies), 64):
            state, word = next_word(state)
            block = swaps[resample, offset : offset + 64]
            for bit in range(uint64(len(block))):
                block[bit] = (word >> bit) & uint64(1)
    return swaps


@vector_kernel
def weighted_totals(columns: Floats, weights: Rows) -> Floats:
    """`weights @ columns.T`, without a floating-point copy of the weights or threads of its own."""
    totals = np.empty((len(weights), len(columns)))
    for resample in range(len(weights)):
        for column in range(len(columns)):
            total = 0.0
            for unit in range(uint64(weights.shape[1])):
                total += weights[resample, unit] * columns[column, unit]
            totals[resample, column] = total
    return totals
