"""The t-test that bounds a bootstrap of few independent units, whose resamples alone are too much alike."""

import numpy as np

from calib.significance.bootstrap.scorer import Scorer
from calib.significance.clusters import clustered_df
from calib_kernels.arrays import Flags, Floats
from calib_kernels.bootstrap.units import scaled_moments

# On normal scores a percentile bootstrap of n rejects as a t beyond 1.96 sqrt(1 - 1/n) does: 6.4% of the time at 30.
ENOUGH_EXAMPLES = 30


def variances_and_dfs(scorer: Scorer, advantages: Floats) -> tuple[Floats, Floats]:
    """Of the examples, and then of each set of seeds; shape (parts, members). 0 and infinity if there are enough."""
    has_seeds = max(scorer.n_seeds) > 1
    has_long_tail = _has_long_tail(scorer)
    is_bounded = has_long_tail | (scorer.sample_size < ENOUGH_EXAMPLES) | (scorer.groups is not None or has_seeds)
    if not is_bounded.any():
        return np.zeros((1, len(advantages))), np.full((1, len(advantages)), np.inf)
    df = np.maximum(scorer.sample_size - 1.0, 1.0)
    if scorer.groups is not None:
        sizes = np.stack([np.bincount(own, minlength=scorer.copies.shape[1]) for own in scorer.groups])
        df = np.minimum(df, clustered_df(sizes.astype(np.float64)))
    variance = advantages.var(axis=1, ddof=1) * (df + 1) / df
    if has_long_tail.any():
        # Resamples that all keep a class's one or two examples hide their luck. Leaving out each in turn shows it.
        spans, squares, _ = scaled_moments(scorer.jackknife(), scorer.copies)
        variance = np.maximum(variance, has_long_tail * squares * spans * spans)
    variances, dfs = [variance * is_bounded], [np.where(is_bounded, df, np.inf)]
    for term in scorer.terms(scorer.observed) if has_seeds else ():
        if (seeds := term.shape[1]) > 1:
            variances.append(np.ascontiguousarray(term[..., 0]).var(axis=1, ddof=1) / seeds)
            dfs.append(np.full(len(df), seeds - 1.0))
            in_resamples = variances[-1] * (seeds - 1) / seeds * (df + 1) / df
            variances[0] = np.maximum(variances[0] - in_resamples, 0.0)
    return np.stack(variances), np.stack(dfs)


def _has_long_tail(scorer: Scorer) -> Flags:
    """Which members have three or more classes that count, some of them rare."""
    if scorer.holders is None:
        return np.zeros(len(scorer.copies), bool)
    counts = scorer.holders.counts
    return (np.count_nonzero(counts, axis=1) > 2) & ((counts > 0) & (counts < ENOUGH_EXAMPLES)).any(axis=1)
