"""F1 from two tallies per class: its right answers, and the mistakes in which it is the label or the prediction."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Flags, Floats, Rows
from calib_kernels.jit import inline, kernel


@inline
def _class_f1(right: float, mistakes: float) -> float:
    return 2 * right / (2 * right + mistakes) if right else 0.0


@inline
def _f1(tallies: Rows, macro: bool) -> tuple[float, bool]:
    """The F1 of class 1, or the mean over the classes that occur; and whether a class's F1 was 0/0."""
    first = 0 if macro else 1
    total, present = 0.0, 0
    for code in range(first, len(tallies)):
        total += _class_f1(tallies[code, 0], tallies[code, 1])
        present += tallies[code, 0] + tallies[code, 1] > 0
    return total / max(present, 1), present < len(tallies) - first


@inline
def _add_class(totals: Floats, present: Rows, right: Rows, mistakes: Rows) -> None:
    ever_right = 0
    for r in range(uint64(len(totals))):
        present[r] += (right[r] | mistakes[r]) != 0
        ever_right |= right[r]
    for r in range(uint64(len(totals) if ever_right else 0)):
        totals[r] += _class_f1(float(right[r]), float(mistakes[r]))


@kernel
def f1_of_tallies(tallies: Rows) -> Floats:
    """The mean F1 of the classes that occur. `tallies` has shape (tables, classes, 2, resamples).

    The result has shape (tables, resamples), and vector instructions run along the resamples.
    """
    tables, n_classes, _, resamples = tallies.shape
    scores, present = np.zeros((tables, resamples)), np.zeros((tables, resamples), np.int32)
    for table in range(tables):
        for code in range(n_classes):
            _add_class(scores[table], present[table], tallies[table, code, 0], tallies[table, code, 1])
        for r in range(uint64(resamples if n_classes > 1 else 0)):
            scores[table, r] /= max(present[table, r], 1)
    return scores


@inline
def _add_unit(totals: Rows, tallies: Rows, amounts: Rows, weight: Rows) -> None:
    if len(weight) == 1:  # as with very many units, where setting up the vector loop would take most of the time
        for entry in range(uint64(len(tallies))):
            totals[uint32(tallies[entry]), 0] += amounts[entry] * weight[0]
        return
    for entry in range(uint64(len(tallies))):
        tally, amount = uint32(tallies[entry]), amounts[entry]
        for r in range(uint64(len(weight))):
            totals[tally, r] += amount * weight[r]


@kernel
def weighted_tallies(base: Rows, starts: Rows, tallies: Rows, amounts: Rows, weights: Rows) -> Rows:
    """`base`, shape (members, tallies), plus what the units add under `weights`; shape (members, tallies, resamples).

    The three arrays between are a sparse matrix in compressed columns, with a column for each unit of each member.
    """
    members, resamples, units = weights.shape
    totals, weight = np.empty((members, base.shape[1], resamples), np.int32), np.empty(resamples, np.int32)
    for member in range(members):
        own = totals[member]
        for tally in range(base.shape[1]):
            initial = base[member, tally]
            for r in range(uint64(resamples)):
                own[tally, r] = initial
        for unit in range(units):
            first, stop = starts[member * units + unit], starts[member * units + unit + 1]
            for r in range(uint64(resamples if stop > first else 0)):
                weight[r] = weights[member, r, unit]
            _add_unit(own, tallies[first:stop], amounts[first:stop], weight)
    return totals


@inline
def _count(tallies: Rows, label: float, predicted: float) -> None:
    """In whole numbers: on floats, adding 0 or 1 turns into a branch, which is a coin toss."""
    own, guess = uint32(np.int32(label)), uint32(np.int32(predicted))
    tallies[own, uint32(own != guess)] += 1
    tallies[guess, 1] += own != guess


@inline
def _tally(tallies: Rows, predictions: Floats, y: Floats, rows: Rows, size: uint64) -> None:
    for code in range(len(tallies)):
        tallies[code, 0] = tallies[code, 1] = 0
    for i in range(size):
        _count(tallies, y[uint32(rows[i])], predictions[i])


@inline
def _tally_two_classes(tallies: Rows, predictions: Floats, y: Floats, rows: Rows, size: uint64) -> None:
    """The same from two sums that stay in registers, where adding to four cells in turn would wait on memory."""
    ones = both = np.int64(0)
    for i in range(size):
        label, guess = np.int64(y[uint32(rows[i])]), np.int64(predictions[i])
        ones += label + guess
        both += label & guess
    tallies[0, 0], tallies[1, 0] = np.int64(size) - ones + both, both
    tallies[0, 1] = tallies[1, 1] = ones - 2 * both


@kernel
def split_f1(
    predictions: Floats, y: Floats, test: Rows, n_test: Rows, n_classes: int, macro: bool
) -> tuple[Floats, Flags]:
    """Each split's score and whether it met 0/0, from class codes in the shape of `test`."""
    scores, undefined = np.empty(n_test.shape), np.empty(n_test.shape, np.bool_)
    tallies = np.empty((n_classes, 2), np.int32)
    for trial in range(len(test)):
        for split in range(test.shape[1]):
            size = uint64(n_test[trial, split])
            if n_classes == 2:
                _tally_two_classes(tallies, predictions[trial, split], y[trial], test[trial, split], size)
            else:
                _tally(tallies, predictions[trial, split], y[trial], test[trial, split], size)
            scores[trial, split], undefined[trial, split] = _f1(tallies, macro)
    return scores, undefined


@kernel
def fold_f1_without_each(
    predictions: Floats, y: Floats, folds: Rows, n_classes: int, macro: bool, whole: Floats, without: Floats
) -> None:
    """As `fold_auc_without_each`, from class codes. A row changes two classes at most, by amounts that are tabled."""
    k, first = whole.shape[2], 0 if macro else 1
    # What leaving out a row adds to the sum of F1 and to the classes present, by fold, class and the class's part: the
    # label of a right row, the label or the prediction of a wrong one, or none.
    changes, totals = np.zeros((k, n_classes, 3, 2)), np.empty((k, 2))
    for member in range(len(predictions)):
        for repeat in range(predictions.shape[1]):
            tallies = np.zeros((k, n_classes, 2), np.int32)
            labels, predicted, fold_of = y[member], predictions[member, repeat], folds[member, repeat]
            for row in range(uint64(len(labels))):
                _count(tallies[uint32(fold_of[row])], labels[row], predicted[row])
            for fold in range(k):
                totals[fold, 0] = totals[fold, 1] = 0.0
                for code in range(first, n_classes):
                    right, mistakes = tallies[fold, code, 0], tallies[fold, code, 1]
                    score = _class_f1(right, mistakes)
                    totals[fold, 0] += score
                    totals[fold, 1] += right + mistakes > 0
                    changes[fold, code, 0, 0] = _class_f1(right - 1, mistakes) - score
                    changes[fold, code, 1, 0] = _class_f1(right, mistakes - 1) - score
                    changes[fold, code, 0, 1] = changes[fold, code, 1, 1] = -1.0 * (right + mistakes == 1)
                whole[member, repeat, fold] = totals[fold, 0] / max(totals[fold, 1], 1.0)
            for row in range(uint64(len(labels))):
                own, label, guess = (
                    uint32(fold_of[row]),
                    uint32(np.int32(labels[row])),
                    uint32(np.int32(predicted[row])),
                )
                wrong, other = uint32(label != guess), uint32(1 + (label == guess))
                total = totals[own, 0] + changes[own, label, wrong, 0] + changes[own, guess, other, 0]
                present = totals[own, 1] + changes[own, label, wrong, 1] + changes[own, guess, other, 1]
                without[member, repeat, row] = total / max(present, 1.0)
