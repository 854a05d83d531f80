"""A pilot of `rowwise_cv`, run again on halves: one size cannot show how a variance changes with the size."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from calib._base.errors import InputError, UserCodeError
from calib.comparing.result import Comparison, only

_REPEATS = 4  # only a row's variance is wanted, which more repeats hardly sharpen
_RATIOS: WeakKeyDictionary[Comparison, float | None] = WeakKeyDictionary()


def ratio_on_halves(result: Comparison) -> float | None:
    """A unit's variance in two disjoint halves over that in the whole; None if it cannot be run on them."""
    if result._rerun is None:
        return None
    if result not in _RATIOS:
        units, rng = np.arange(result.n) if result._groups is None else result._groups, np.random.default_rng(0)
        half = rng.permutation(units.max() + 1)[units] % 2
        repeats = min(result.test_keys["repeats"], _REPEATS)
        try:
            runs = [result._rerun(np.flatnonzero(half == side), rng, repeats=repeats) for side in (0, 1)]
        except (InputError, UserCodeError):  # too few rows for a learner, or for a rare class
            _RATIOS[result] = None
        else:
            _RATIOS[result] = float(np.mean([*map(_variance_of, runs)]) / _variance_of(result))
    return _RATIOS[result]


def _variance_of(run: Comparison) -> float:
    own: Any = run.test_result
    return float(only(own.moments.variance))
