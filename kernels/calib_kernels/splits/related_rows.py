"""Splits of rows that belong together: members of a group, and copies in a bootstrap sample.

`following` (trials, rows) links each set of related rows into a ring.
"""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Rows
from calib_kernels.jit import kernel

_LISTED, _WALKED = 1, 2


@kernel
def rings(labels: Rows, n_labels: int) -> tuple[Rows, Rows]:
    """For labels (trials, rows): the next row with the same label, and the number of rows in each row's ring."""
    following, sizes = np.empty_like(labels), np.empty_like(labels)
    first, count = np.zeros(n_labels, np.int32), np.zeros(n_labels, np.int32)
    for trial in range(len(labels)):
        for row, label in enumerate(labels[trial]):
            if count[label] == 0:
                first[label] = following[trial, row] = row
            else:
                following[trial, row] = following[trial, first[label]]
                following[trial, first[label]] = row
            count[label] += 1
        for row, label in enumerate(labels[trial]):
            sizes[trial, row] = count[label]
        for label in labels[trial]:
            count[label] = 0
    return following, sizes


@kernel
def with_relatives(
    rows: Rows, n_rows: Rows, roots: Rows, n_roots: Rows, following: Rows, width: int
) -> tuple[Rows, Rows]:
    """Each split's `rows`, then every other row in the ring of one of its `roots`; at most `width` in all."""
    trials, splits = n_rows.shape
    joined, n_joined = np.zeros((trials, splits, width), np.int32), np.empty_like(n_rows)
    state, found = np.zeros(following.shape[1], np.uint8), np.empty(following.shape[1] + 1, np.int32)
    for trial in range(trials):
        for split in range(splits):
            count, n_found = uint64(n_rows[trial, split]), uint64(0)
            for place in range(count):
                joined[trial, split, place] = rows[trial, split, place]
                state[uint32(rows[trial, split, place])] = _LISTED
            for place in range(uint64(n_roots[trial, split])):
                row = uint32(roots[trial, split, place])
                while state[row] != _WALKED:
                    found[n_found] = row
                    n_found += uint64(state[row] != _LISTED)
                    state[row], row = _WALKED, uint32(following[trial, row])
            for place in range(n_found):
                joined[trial, split, count + place] = found[place]
            for place in range(count + n_found):
                state[uint32(joined[trial, split, place])] = 0
            n_joined[trial, split] = count + n_found
    return joined, n_joined


@kernel
def unseen_rows(origins: Rows, pool: int, held: Rows, n_held: Rows, first: int, n_labels: int) -> tuple[Rows, Rows]:
    """For one data set: per split, the rows from `first` on that are no copy of one of its training rows."""
    unseen, n_unseen = np.zeros((len(held), len(origins) - first), np.int32), np.zeros_like(n_held)
    in_training = np.zeros(n_labels, np.int32)
    for row in range(pool):
        in_training[origins[row]] += 1
    for split in range(len(held)):
        for place in range(n_held[split]):
            in_training[origins[held[split, place]]] -= 1
        for row in range(first, len(origins)):
            if in_training[origins[row]] == 0:
                unseen[split, n_unseen[split]] = row
                n_unseen[split] += 1
        for place in range(n_held[split]):
            in_training[origins[held[split, place]]] += 1
    return unseen, n_unseen
