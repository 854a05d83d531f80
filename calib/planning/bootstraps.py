"""A bootstrap's pilot, for any metric: the tails of its units and the parts of its variance."""

from typing import Any

import numpy as np

from calib.planning.fixed_models import Disagreements, Examples, Seeds
from calib.planning.pilot import Pilot, kurtosis_of
from calib.significance.bootstrap.function_scorer import FunctionScorer
from calib.significance.bootstrap.metric_scorers import MeanScorer
from calib.significance.bootstrap.scorer import CHUNK, Scorer
from calib.significance.clusters import clustered_df
from calib_kernels.arrays import Floats

_RESAMPLES = 2000
_MOST_LEFT_OUT = 1000  # one at a time, where each costs a call of the user's metric


def bootstrap_pilot(scorer: Scorer, error: float, df: float | None, tail: float, correction: float | None) -> Pilot:
    """`correction` is that of `Disagreements`, if the test is about a tie between two learners."""
    n = int(scorer.copies.sum())
    if max(scorer.n_seeds) > 1:
        return _with_seeds(scorer, n, tail)
    is_plain = isinstance(scorer, MeanScorer) and scorer.metric is None and scorer.groups is None
    if is_plain and correction is not None and np.isin(scorer.models, (-1, 0, 1)).all():
        count = int(scorer.copies[0] @ np.abs(scorer.models[0, 0]))
        return Disagreements(n=n, tail=tail, count=count, correction=correction)
    return Examples(n=n, tail=tail, variance=error**2, kurtosis=_kurtosis(scorer), df=df)


def _kurtosis(scorer: Scorer) -> float:
    units = scorer.copies.shape[1]
    if not isinstance(scorer, FunctionScorer) or units <= _MOST_LEFT_OUT:
        return kurtosis_of(scorer.jackknife()[0], scorer.copies[0])
    chosen = np.random.default_rng(0).choice(units, _MOST_LEFT_OUT, replace=False)
    weights = ((np.arange(units) != unit).astype(np.int32)[None, None] for unit in chosen)
    return kurtosis_of(np.ravel([scorer.mean_advantage(scorer.scores(one)) for one in weights]))


def _resampled(scorer: Scorer) -> Floats:
    """Each model's score on the same resamples of the examples."""
    stream, step = np.zeros(1, np.uint64), max(CHUNK // scorer.width(False), 1)
    runs = ((first, min(first + step, _RESAMPLES)) for first in range(0, _RESAMPLES, step))
    return np.concatenate([scorer.resampled_scores(stream, *run) for run in runs], axis=-1)


def _with_seeds(scorer: Scorer, n: int, tail: float) -> Seeds:
    """A two-way analysis of variance of the table of seeds and resamples."""
    df: Any = max(int(scorer.sample_size[0]) - 1, 1)
    if scorer.groups is not None:
        df = min(df, clustered_df(np.bincount(scorer.groups[0]).astype(np.float64)))
    scores, unbiased = _resampled(scorer), (df + 1) / df
    items, both, between, counts = scorer.mean_advantage(scores).var(ddof=1) * unbiased, 0.0, 0.0, []
    for (table,), (observed,) in zip(scorer.terms(scores), scorer.terms(scorer.observed), strict=True):
        if (seeds := len(table)) > 1:
            own = (table - table.mean(axis=0)).var(axis=1, ddof=1).sum() / (seeds - 1) * unbiased
            items, both, between = items - own / seeds, both + own, between + observed.var(ddof=1)
            counts.append(seeds)
    return Seeds(
        n=n,
        tail=tail,
        items=max(items, 0.0),
        both=both,
        between_seeds=between,
        kurtosis=_kurtosis(scorer),
        df=df,
        seeds=min(counts),
        planned=max(counts),
    )
