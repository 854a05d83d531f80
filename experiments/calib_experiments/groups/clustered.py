"""Rows that come in groups, such as the visits of one patient."""

import numpy as np


def clustered(rng: np.random.Generator, n: int, correlation: float, group_size: int) -> tuple[np.ndarray, ...]:
    """Four features and the label's noise are standard normal, each with this correlation inside a group.

    The label says whether the first feature plus the noise is positive. A single row's distribution is the same
    whatever the correlation.
    """
    groups = np.arange(n) // group_size
    shared, own = rng.standard_normal((groups[-1] + 1, 5))[groups], rng.standard_normal((n, 5))
    values = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    return values[:, 1:], values[:, 1] + values[:, 0] > 0, groups
