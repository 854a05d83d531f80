"""Damage to predictions. The draws do not depend on the amount, so more damage only adds to less."""

import numpy as np
from numpy import uint32, uint64

from calib_kernels.arrays import Floats, Rows, Seeds
from calib_kernels.jit import inline, kernel
from calib_kernels.random.normal import normal
from calib_kernels.random.streams import State, below, derive, start, uniform

# A child of the trial's seed far beyond those that a learner numbers by split.
_DAMAGE_CHILD = 2**62


@inline
def _stream(seeds: Seeds, trial: int, split: int) -> State:
    return start(derive(derive(seeds[trial], _DAMAGE_CHILD), split))


@kernel
def add_noise(predictions: Floats, n_test: Rows, seeds: Seeds, sd: float) -> None:
    """Add normal noise to `predictions` (trials, splits, test rows), in place."""
    for trial in range(n_test.shape[0]):
        for split in range(n_test.shape[1]):
            state = _stream(seeds, trial, split)
            for position in range(n_test[trial, split]):
                state, draw = normal(state)
                predictions[trial, split, position] += sd * draw


@kernel
def flip_classes(predictions: Floats, n_test: Rows, seeds: Seeds, share: float, n_classes: int) -> None:
    """Move about `share` of `predictions` (trials, splits, test rows, width) to another class, in place.

    A width of 1 holds class codes. Otherwise the likeliest class trades its probability with the other class.
    """
    positions, steps = np.empty(predictions.shape[2], uint32), np.empty(predictions.shape[2], uint32)
    for trial in range(n_test.shape[0]):
        for split in range(n_test.shape[1]):
            state, count = _stream(seeds, trial, split), uint64(0)
            for position in range(n_test[trial, split]):  # listed first, since a branch on a draw is a coin toss
                state, draw = uniform(state)
                state, steps[count] = below(state, n_classes - 1)
                positions[count] = position
                count += uint64(draw < share)
            for listed in range(count):
                row, chosen = positions[listed], 0
                top = predictions[trial, split, row, 0]
                for code in range(1, predictions.shape[3]):
                    value = predictions[trial, split, row, uint64(code)]
                    chosen, top = code if value > top else chosen, max(top, value)
                other = (np.int64(top) if predictions.shape[3] == 1 else chosen) + 1 + np.int64(steps[listed])
                other -= n_classes * (other >= n_classes)
                if predictions.shape[3] == 1:
                    predictions[trial, split, row, 0] = other
                else:
                    predictions[trial, split, row, chosen] = predictions[trial, split, row, other]
                    predictions[trial, split, row, other] = top
