"""The t-test that bounds a bootstrap of few independent units, whose resamples alone are too much alike."""

import numpy as np

from calib.significance.bootstrap.scorer import Scorer
from calib.significance.clusters import clustered_df
from calib_kernels.arrays import Flags, Floats
from calib_kernels.bootstrap.units import scaled_moments

# On normal scores a percentile bootstrap of n rejects as a t beyond 1.96 sqrt(1 - 1/n) does: 6.4% of the time at 30.
ENOUGH_EXAMPLES = 30


def error_and_df(scorer: Scorer, advantages: Floats) -> tuple[Floats, Floats]:
    """Each member's corrected standard error and degrees of freedom; 0 and infinity if it has examples enough."""
    has_seeds = max(scorer.n_seeds) > 1
    has_long_tail = _has_long_tail(scorer)
    is_bounded = has_long_tail | (scorer.sample_size < ENOUGH_EXAMPLES) | (scorer.groups is not None or has_seeds)
    if not is_bounded.any():
        return np.zeros(len(advantages)), np.full(len(advantages), np.inf)
    df = np.maximum(scorer.sample_size - 1.0, 1.0)
    if scorer.groups is not None:
        sizes = np.stack([np.bincount(own, minlength=scorer.copies.shape[1]) for own in scorer.groups])
        df = np.minimum(df, clustered_df(sizes.astype(np.float64)))
    variance = advantages.var(axis=1, ddof=1) * (df + 1) / df
    if has_long_tail.any():
        # Resamples that all keep a class's one or two examples hide their luck. Leaving out each in turn shows it.
        spans, squares, _ = scaled_moments(scorer.jackknife(), scorer.copies)
        variance = np.maximum(variance, has_long_tail * squares * spans * spans)
    if has_seeds:
        terms = [np.ascontiguousarray(term[..., 0]) for term in scorer.terms(scorer.observed) if term.shape[1] > 1]
        seeds = np.array([[term.shape[1]] for term in terms])
        of_seeds = np.stack([term.var(axis=1, ddof=1) for term in terms]) / seeds
        variance += (of_seeds / seeds).sum(axis=0)  # resampling finds only (seeds - 1) / seeds of it
        share = np.minimum(of_seeds.sum(axis=0) / np.maximum(variance, np.finfo(np.float64).tiny), 1.0)
        # Satterthwaite's. The fewer seeds count for both learners: two that agree by chance would hide their variance.
        df = 1 / (np.square(1 - share) / df + np.square(share) / (seeds.min() - 1))
    return np.sqrt(variance) * is_bounded, np.where(is_bounded, df, np.inf)


def _has_long_tail(scorer: Scorer) -> Flags:
    """Which members have three or more classes that count, some of them rare."""
    if scorer.holders is None:
        return np.zeros(len(scorer.copies), bool)
    counts = scorer.holders.counts
    return (np.count_nonzero(counts, axis=1) > 2) & ((counts > 0) & (counts < ENOUGH_EXAMPLES)).any(axis=1)
