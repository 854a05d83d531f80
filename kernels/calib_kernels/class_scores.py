"""From scores per class to predictions."""

import math

import numpy as np

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel

# Scores this close are equal. Otherwise rounding, which the held rows take part in, would settle an exact tie.
TIE = 1e-9


@kernel
def present_classes(counts: Floats) -> Rows:
    """The classes whose count is not 0."""
    classes, n_present = np.empty(len(counts), np.int32), 0
    for code in range(len(counts)):
        classes[n_present] = code
        n_present += counts[code] > 0
    return classes[:n_present]


@kernel
def store_classes(scores: Floats, classes: Rows, probabilities: bool, out: Floats) -> None:
    """From `scores` (classes, rows), put each row's best class in `out[:, 0]` or its softmax in `out[:, classes]`.

    Equal scores go to the lowest class.
    """
    for row in range(scores.shape[1]):
        best, top = 0, scores[0, row]
        for slot in range(1, len(classes)):
            better = scores[slot, row] > top + TIE
            best, top = slot if better else best, scores[slot, row] if better else top
        if not probabilities:
            out[row, 0] = classes[best]
            continue
        total = 0.0
        for slot in range(len(classes)):
            out[row, classes[slot]] = math.exp(scores[slot, row] - top)
            total += out[row, classes[slot]]
        for code in classes:
            out[row, code] /= total
