"""Compiled vectors do what their NumPy bodies say."""

import numba
import numpy as np
import pytest

from calib_kernels import vectors
from calib_kernels.learners.trees import nodes
from calib_kernels.vectors import LANES, bits, convert, gather, largest, load, store, store_flagged


def use_vectors(places, table, words, kept, halves):
    looked_up = gather(places, 1, (table,))
    mask = bits(looked_up > 0)
    store(halves, (1, 2), vectors.zero_unless(looked_up >= -1, convert(load(places, 1, LANES), np.float32) / 2))
    count = store_flagged(kept, 3, load(places, 1, LANES), mask)
    marks = bits(vectors.bits_at(load(words, 0, 16), load(places, 1, LANES) * 53 >> 1))
    return mask, count, marks, largest(vectors.maximum(1 - looked_up * looked_up, 0.25))


@pytest.mark.parametrize("special_instruction", [True, False])
def test_every_mask(monkeypatch, special_instruction):
    if not special_instruction:
        monkeypatch.setattr(vectors, "_has_avx2", lambda _: False)
    compiled, rng = numba.njit(use_vectors), np.random.default_rng(0)
    for mask, flags in enumerate(vectors.FLAGS):
        places, table, found = rng.permutation(20).astype(np.uint32), np.zeros(20, np.float32), []
        table[places[1 : LANES + 1]] = (2 * flags - 1) * rng.integers(1, 9, LANES) / 4
        words = rng.integers(0, 2**32, 16, np.uint32)
        for function in compiled, use_vectors:
            kept, halves = np.zeros(3 + LANES, np.uint32), np.zeros((2, 12), np.float32)
            answers = function(places, table, words, kept, halves)
            found.append((answers, kept[: 3 + flags.sum()], halves))
        np.testing.assert_equal(*found)
        assert answers[:2] == (mask, flags.sum())


@pytest.mark.parametrize("packs", [True, False])
@pytest.mark.parametrize("size", [1, 7, 8, 9, 40])
def test_a_partition_keeps_the_order(monkeypatch, packs, size):
    monkeypatch.setattr(nodes, "packs_quickly", lambda: packs)
    rng, lists = np.random.default_rng(size), np.zeros((2, 1, 50), np.uint32)
    entries = lists[0, 0] = rng.permutation(50)
    rows, values = rng.permutation(50), rng.random(50)
    at, spare = nodes.Stretch(*np.uint64([0, 2, size])), nodes.Stretch(*np.uint64([1, 0, size]))
    n_right = nodes.partition.__wrapped__(lists, 0, at, at, spare, (rows, values), 0.5)
    own = entries[2 : 2 + size]
    np.testing.assert_array_equal(lists[1, 0, :n_right], own[values[rows[own]] > 0.5])
    np.testing.assert_array_equal(lists[0, 0, 2 : 2 + size - n_right], own[values[rows[own]] <= 0.5])


def test_a_bounds_check_covers_the_last_lane():
    last = numba.njit(lambda array, first: largest(load(array, first, LANES)), boundscheck=True)
    assert last(np.arange(10.0), 2) == 9
    with pytest.raises(IndexError):
        last(np.arange(10.0), 3)


def test_aligned_lines():
    lines = vectors.aligned((3, 17), np.float32)
    assert (lines.shape, lines.ctypes.data % 64, lines.any()) == ((3, 32), 0, False)
