"""A pilot of a test on single examples."""

from typing import Any

import numpy as np

from calib.comparing.result import only
from calib.planning.bootstraps import bootstrap_pilot
from calib.planning.fixed_models import Disagreements, Examples
from calib.planning.pilot import Pilot, grown_df, kurtosis_of
from calib.planning.refitting import Refitted
from calib.significance.bootstrap.results import PermutationResult
from calib.significance.clusters import group_means
from calib.significance.result import critical_value
from calib.significance.right_or_wrong import McNemarResult

_CORRECTIONS = {"exact": 1.0, "continuity": 1.0, "midp": 0.0, "plain": 0.0}


def examples_pilot(own: Any, tail: float) -> tuple[Pilot, int | None]:
    """The pilot, and its rows if they are in groups."""
    if isinstance(own, McNemarResult):
        count = int(only(own.count_a + own.count_b))
        return Disagreements(n=own.n_examples, tail=tail, count=count, correction=_CORRECTIONS[own.method]), None
    is_tie = own.null is not None and only(own.null) == 0
    if own.basis.scorer is None:
        rows = None if own.basis.groups is None else np.size(own.basis.groups)
        return _of_scores(own, tail, is_tie), rows
    scorer = own.basis.scorer(slice(0, 1))
    bootstrap, correction = (own._bootstrap, 1.0) if isinstance(own, PermutationResult) else (own, 0.5)
    error, df = only(bootstrap.standard_error), only(bootstrap.df)
    pilot = bootstrap_pilot(scorer, error, df, tail, correction if is_tie else None)
    return pilot, None if scorer.groups is None else scorer.n_examples


def _of_scores(own: Any, tail: float, is_tie: bool) -> Pilot:
    """A z or t test on one score per example."""
    values = influence = np.ravel(own.basis.advantages)
    if own.basis.groups is not None:
        means, sizes = group_means(values, np.ravel(own.basis.groups))
        influence = (means - values.mean()) * sizes
    n, variance, df = len(influence), only(own.standard_error) ** 2, only(own.df)
    if own.basis.test == "wald_cv":

        def margin(size: Any, ratio: Any, difference: float) -> Any:
            return critical_value(tail, grown_df(df, size / n)) * np.sqrt(variance * ratio * n / size)

        noise = max(kurtosis_of(influence) - 1, 2.0) / n
        return Refitted(n=n, tail=tail, margin=margin, variance=variance, rows_noise=noise, repeats=1)
    if own.basis.groups is None and is_tie and np.isin(values, (-1, 0, 1)).all():
        return Disagreements(n=n, tail=tail, count=int(np.count_nonzero(values)), correction=0.0)
    return Examples(n=n, tail=tail, variance=variance, kurtosis=kurtosis_of(influence), df=df)
