"""F1 from two tallies per class: its right answers, and the mistakes in which it is the label or the prediction."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows
from calib_kernels.jit import inline, kernel


@inline
def _f1(tallies: Floats, macro: bool) -> tuple[float, bool]:
    """The F1 of class 1, or the mean over the classes that occur; and whether a class's F1 was 0/0."""
    first = 0 if macro else 1
    total, present = 0.0, 0
    for code in range(first, len(tallies)):
        twice_right, mistakes = 2 * tallies[code, 0], tallies[code, 1]
        total += twice_right / max(twice_right + mistakes, 1.0)
        present += twice_right + mistakes > 0
    return total / max(present, 1), present < len(tallies) - first


@kernel
def f1_of_tallies(tallies: Floats, macro: bool) -> Floats:
    """One score for each table of `tallies`, shape (tables, classes, 2)."""
    scores = np.empty(len(tallies))
    for table in range(len(tallies)):
        scores[table] = _f1(tallies[table], macro)[0]
    return scores


@inline
def _tally(tallies: Floats, predictions: Floats, y: Floats, rows: Rows, size: uint64) -> None:
    for code in range(len(tallies)):
        tallies[code, 0] = tallies[code, 1] = 0.0
    for i in range(size):
        label, predicted = uint32(y[uint32(rows[i])]), uint32(predictions[i])
        wrong = label != predicted
        tallies[label, uint32(wrong)] += 1.0
        tallies[predicted, 1] += wrong


@inline
def _tally_two_classes(tallies: Floats, predictions: Floats, y: Floats, rows: Rows, size: uint64) -> None:
    """The same from two sums that stay in registers, where adding to four cells in turn would wait on memory."""
    ones = both = 0.0
    for i in range(size):
        label = y[uint32(rows[i])]
        ones += label + predictions[i]
        both += label * predictions[i]
    tallies[0, 0], tallies[1, 0] = size - ones + both, both
    tallies[0, 1] = tallies[1, 1] = ones - 2 * both


@kernel
def split_f1(
    predictions: Floats, y: Floats, test: Rows, n_test: Rows, n_classes: int, macro: bool
) -> tuple[Floats, Flags]:
    """Each split's score and whether it met 0/0, from class codes in the shape of `test`."""
    scores, undefined = np.empty(n_test.shape), np.empty(n_test.shape, np.bool_)
    tallies = np.empty((n_classes, 2))
    for trial in range(len(test)):
        for split in range(test.shape[1]):
            size = uint64(n_test[trial, split])
            if n_classes == 2:
                _tally_two_classes(tallies, predictions[trial, split], y[trial], test[trial, split], size)
            else:
                _tally(tallies, predictions[trial, split], y[trial], test[trial, split], size)
            scores[trial, split], undefined[trial, split] = _f1(tallies, macro)
    return scores, undefined
