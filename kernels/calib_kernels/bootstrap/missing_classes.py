"""Resamples that lack a class of the test set, on which AUC and F1 have no value of their own."""

from numpy import uint32, uint64

from calib_kernels.arrays import Rows, Seeds
from calib_kernels.jit import kernel
from calib_kernels.random.streams import below, derive, start


@kernel
def add_missing_classes(weights: Rows, seeds: Seeds, first: int, members: Rows, starts: Rows, holders: Rows) -> None:
    """Where a resample has no unit of a class, add one at random. `weights` are those from resample `first` on.

    Class `c` belongs to `members[c]`, and its units are `holders[starts[c] : starts[c + 1]]`. The first few are looked
    at together, since whether one alone was drawn is a coin toss that the processor cannot guess.
    """
    for code in range(len(members)):
        member, own = members[code], holders[starts[code] : starts[code + 1]]
        last = len(own) - 1
        a, b, c, d = uint32(own[0]), uint32(own[min(1, last)]), uint32(own[min(2, last)]), uint32(own[min(3, last)])
        drawn = weights[member]
        for resample in range(uint64(len(drawn))):
            if drawn[resample, a] | drawn[resample, b] | drawn[resample, c] | drawn[resample, d]:
                continue
            for place in range(4, len(own)):
                if drawn[resample, uint32(own[place])]:
                    break
            else:
                # The stream is named by the class's first unit, which does not depend on the rest of the batch.
                seed = derive(derive(seeds[member], uint64(first) + resample), 4 + own[0])
                drawn[resample, own[below(start(seed), len(own))[1]]] = 1
