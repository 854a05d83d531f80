"""Splits of rows that belong together: members of a group, and copies of a table's row.

`following` (trials, rows) links each set of related rows into a ring.
"""

import numpy as np

from calib_kernels.arrays import Rows
from calib_kernels.jit import kernel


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
    listed, walked = np.zeros(following.shape[1], np.int64), np.zeros(following.shape[1], np.int64)
    for trial in range(trials):
        for split in range(splits):
            stamp, count = trial * splits + split + 1, n_rows[trial, split]
            for place in range(count):
                joined[trial, split, place] = rows[trial, split, place]
                listed[rows[trial, split, place]] = stamp
            for place in range(n_roots[trial, split]):
                row = roots[trial, split, place]
                while walked[row] != stamp:
                    walked[row] = stamp
                    if listed[row] != stamp:
                        joined[trial, split, count] = row
                        count += 1
                    row = following[trial, row]
            n_joined[trial, split] = count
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
