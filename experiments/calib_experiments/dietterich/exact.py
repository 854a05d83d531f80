"""Type I errors on the simulated pair, by formula: exact for the tests on one split, and near for the resampled t."""

import numpy as np
from scipy import special


def exact_sizes(error_rate: float, n_test: int = 100, alpha: float = 0.05) -> dict[str, float]:
    """How often McNemar's test, with continuity correction, and the test of two proportions reject.

    Examples
    --------
    >>> {test: round(size, 4) for test, size in exact_sizes(0.1).items()}
    {'mcnemar': 0.0257, 'two_proportions': 0.0552}
    """
    tables = np.indices((n_test + 1,) * 3).reshape(3, -1)
    only_a, only_b, both = tables = tables[:, tables.sum(axis=0) <= n_test]
    counts = np.vstack([tables, n_test - tables.sum(axis=0)])
    together = 0.75 * error_rate**2  # e/2 times 3e/2, on either kind of row
    chances = np.array([error_rate - together, error_rate - together, together, 1 - 2 * error_rate + together])
    weights = np.exp(special.gammaln(n_test + 1) + np.log(chances) @ counts - special.gammaln(counts + 1).sum(axis=0))

    critical, gap = special.chdtri(1, alpha), np.abs(only_a - only_b)
    pooled = (only_a + only_b + 2 * both) / (2 * n_test)
    rejects = {
        "mcnemar": np.maximum(gap - 1, 0) ** 2 > critical * (only_a + only_b),
        "two_proportions": gap**2 > critical * 2 * pooled * (1 - pooled) * n_test,
    }
    return {test: float(weights[where].sum()) for test, where in rejects.items()}


def resampled_t_size(error_rate: float, k: int, test_fraction: float, alpha: float = 0.05) -> float:
    """About how often the resampled t rejects, if differences of error rates were normal.

    A data set's mix of the two kinds of row favours one learner, by a gap of variance e^2 / n that all its splits
    share. The test sees only how the splits vary around that gap, so its statistic is too wide by a known factor.

    Examples
    --------
    >>> round(resampled_t_size(0.4, 30, 1 / 3), 2), round(resampled_t_size(0.4, 15, 0.2), 2)
    (0.32, 0.14)
    """
    unseen_over_seen = k * test_fraction * error_rate / (2 - (1.5 + test_fraction) * error_rate)
    critical = special.stdtrit(k - 1, 1 - alpha / 2)
    return float(2 * special.stdtr(k - 1, -critical / np.sqrt(1 + unseen_over_seen)))
