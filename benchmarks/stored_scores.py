"""The public tests on stored scores, beside SciPy's and mlxtend's wherever those have the same test."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from peer_scores import PEER_BATCH, resampled_means
from scipy import stats
from timing import LEVEL, Race, long_enough

import calib
from calib.significance.ranks import MOST_DATA_SETS

Array = Any
Call = Callable[[], Any]
SHAPES = ((15,), (500,), (50_000,), (2_000, 15))


def _scipy_mcnemar(a: Array, b: Array) -> Array:
    only_a, only_b = (a & ~b).sum(-1), (b & ~a).sum(-1)
    return np.minimum(2 * stats.binom.cdf(np.minimum(only_a, only_b), only_a + only_b, 0.5), 1)


def _pvalue(test: Callable[..., Any], *data: Array, **options: Any) -> Call:
    return lambda: test(*data, **options).pvalue


def pairs(rng: np.random.Generator, shape: tuple[int, ...]) -> Iterator[tuple[str, Call, str, Call]]:
    """Our test's name and call, and a peer's."""
    a, b, c = scores = rng.normal(size=(3, *shape))
    for name in ("resampled_t", "kfold_t", "holdout_z", "wald_cv"):
        yield name, _pvalue(getattr(calib, name), a, b), "SciPy ttest_rel", _pvalue(stats.ttest_rel, a, b, axis=-1)
    if shape[-1] <= MOST_DATA_SETS:
        yield "wilcoxon", _pvalue(calib.wilcoxon, a, b), "SciPy wilcoxon", _pvalue(stats.wilcoxon, a, b, axis=-1)
        friedman = _pvalue(stats.friedmanchisquare, a, b, c, axis=-1)
        yield "friedman", _pvalue(calib.friedman, np.stack(scores, axis=-1)), "SciPy friedmanchisquare", friedman
    right = a > -1, b > -1
    yield "mcnemar", _pvalue(calib.mcnemar, *right), "SciPy binom", partial(_scipy_mcnemar, *right)
    if len(shape) > 1:
        return
    if find_spec("mlxtend"):
        from mlxtend import evaluate

        def mcnemar() -> float:
            return evaluate.mcnemar(evaluate.mcnemar_table(np.ones(shape, bool), *right), exact=True)[1]

        def proportions() -> float:
            return evaluate.proportion_difference(right[0].mean(), right[1].mean(), len(a))[1]

        yield "mcnemar", _pvalue(calib.mcnemar, *right), "mlxtend mcnemar", mcnemar
        yield "two_proportions", _pvalue(calib.two_proportions, *right), "mlxtend proportion_difference", proportions
    few = {"n_resamples": 200 if len(a) > 500 else 2000, "rng": rng}
    batch = max(PEER_BATCH // len(a), 1)
    bootstrap = partial(stats.bootstrap, (a - b,), np.mean, method="percentile", batch=batch, **few)
    yield "paired_bootstrap", _pvalue(calib.paired_bootstrap, a, b, workers=1, **few), "SciPy bootstrap", bootstrap
    # SciPy's permutation_test shuffles each pair in turn, and is far slower than this.
    swaps = partial(resampled_means(rng, a - b, swap=True), few["n_resamples"])
    yield "permutation", _pvalue(calib.permutation, a, b, workers=1, **few), "NumPy, random signs", swaps


def _each_call(call: Call, enough: float) -> float:
    call()
    return long_enough(lambda count: [call() for _ in range(count)], enough)[0]


def races(rng: np.random.Generator, enough: float, wanted: Callable[[str], bool]) -> Iterator[Race]:
    for shape in SHAPES:
        for name, ours, peer, theirs in pairs(rng, shape):
            if wanted(title := f"stored test={name} shape={'x'.join(map(str, shape))}"):
                yield Race(title, _each_call(ours, enough), peer, _each_call(theirs, enough), LEVEL)
