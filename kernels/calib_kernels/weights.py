"""Resamples, told by a weight for each unit.

A unit is a group, a row, or many equal rows. `copies` says how many rows each unit stands for; those with more than
one come first. Resample number `r` has a stream of its own, so it is the same however the work is divided.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from calib_kernels.arrays import Floats, Rows
from calib_kernels.binomial import binomial
from calib_kernels.jit import inline, kernel, vector_kernel
from calib_kernels.streams import State, derive, next_word, start

Target = NDArray[Any]  # each unit's count, or its value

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
def _take(target: Target, unit: uint64, times: int, summing: bool) -> float:
    """Draw a unit: hand back its value to be summed, or else count it."""
    if summing:
        return times * target[unit]
    target[unit] += times
    return 0.0


@inline
def _draw_bits(state: State, target: Target, bits: int, draws: int, summing: bool) -> tuple[State, float]:
    """Draw uniformly from the first 2**bits units, with `bits` at most 10: a word holds six indices."""
    mask, total = uint64((1 << bits) - 1), 0.0
    for _ in range(draws // 6):
        state, word = next_word(state)
        part = _take(target, word & mask, 1, summing)  # a sum apart from the total, so that words overlap in time
        for i in range(1, 6):
            part += _take(target, (word >> uint64(10 * i)) & mask, 1, summing)
        total += part
    state, word = next_word(state)
    for i in range(5):
        total += _take(target, (word >> uint64(10 * i)) & mask, i < draws % 6, summing)
    return state, total


@inline
def _draw_digits(state: State, target: Target, draws: int, summing: bool) -> tuple[State, float]:
    """Draw uniformly from 256 units at most: the first six digits of a random fraction, in that base.

    Lemire's rejection rule, applied to the six digits as one number, makes them exactly uniform.
    """
    base, total = uint64(len(target)), 0.0
    span = (base * base * base) * (base * base * base)
    while draws > 0:
        state, word = next_word(state)
        rest = (word * span) & _FRACTION
        if rest < span and rest < (_FRACTION + uint64(1)) % span:
            continue
        part = -0.0
        for i in range(6):
            word = (word & _FRACTION) * base
            part += _take(target, word >> _FRACTION_BITS, 1, summing)
            if i + 1 == draws:
                break
        total += part
        draws -= 6
    return state, total


@inline
def _draw(state: State, copies: Rows, merged: int, rows: int, target: Target, summing: bool) -> float:
    """One bootstrap resample, counted into `target` or else summed from it.

    The multinomial is drawn as a chain of binomials: one for each merged unit, and one for each block of single
    units. A block's draws then stay in the fastest cache and take a few random bits each.
    """
    draws, total = rows, 0.0
    for unit in range(merged):
        state, taken = binomial(state, draws, copies[unit] / rows)
        total += _take(target, uint64(unit), taken, summing)
        draws, rows = draws - taken, rows - copies[unit]
    while rows >= 256:
        bits = 8 + (rows >= 512) + (rows >= 1024)
        state, taken = binomial(state, draws, (1 << bits) / rows)
        state, part = _draw_bits(state, target[len(copies) - rows :], bits, taken, summing)
        draws, rows, total = draws - taken, rows - (1 << bits), total + part
    return total + _draw_digits(state, target[len(copies) - rows :], draws, summing)[1]


@kernel
def draw_counts(seed: uint64, first: int, stop: int, copies: Rows) -> Rows:
    """How often each unit occurs in the bootstrap resamples `first .. stop - 1`; shape (resamples, units)."""
    counts = np.zeros((stop - first, len(copies)), np.int32)
    merged, rows = _count_merged(copies)
    for resample in range(stop - first):
        _draw(start(derive(seed, first + resample)), copies, merged, rows, counts[resample], False)
    return counts


@kernel
def draw_totals(seed: uint64, first: int, stop: int, copies: Rows, values: Floats) -> Floats:
    """`draw_counts(...) @ values`, summed as the draws are made, so that no count is stored."""
    totals = np.empty(stop - first)
    merged, rows = _count_merged(copies)
    for resample in range(stop - first):
        totals[resample] = _draw(start(derive(seed, first + resample)), copies, merged, rows, values, True)
    return totals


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
