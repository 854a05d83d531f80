"""Friedman's test of several models over several data sets, and its figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from calib._base.errors import InputError
from calib._base.numbers import sign_of_a
from calib.significance.aligning import aligned
from calib.significance.differences import differences
from calib.significance.multiple import adjust, model_pairs
from calib.significance.ranks import snapped
from calib.significance.result import Batch, rejects

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RankComparison(NamedTuple):
    """Two models' mean ranks compared. `estimate` is the number of ranks by which `a` leads."""

    a: Any
    b: Any
    estimate: Batch
    statistic: Batch
    pvalue: Batch
    adjusted_pvalue: Batch


@dataclass(frozen=True, eq=False)
class FriedmanResult:
    """What `friedman` returns.

    Attributes
    ----------
    statistic, df, pvalue
        The chi-squared statistic, corrected for tied ranks; its degrees of freedom; and the p-value for the null
        hypothesis that all the models are alike.
    uncorrected_statistic
        The statistic without that correction.
    degenerate
        Whether all the models tie on every data set.
    models, mean_ranks
        The models' names, and their mean ranks. Rank 1 is the best.
    comparisons
        For each pair: `a`, `b`, the `estimate` (the ranks by which `a` leads), `statistic`, `pvalue` and
        `adjusted_pvalue`.
    n_data_sets, baseline, correction
        The number of data sets, and those two arguments as given.

    Examples
    --------
    >>> import calib
    >>> result = calib.friedman({"svm": [0.9, 0.8, 0.7], "tree": [0.8, 0.7, 0.6], "knn": [0.7, 0.6, 0.65]})
    >>> result.comparisons[0][:2], round(result.critical_difference(), 2)
    (('svm', 'tree'), 1.95)
    """

    statistic: Batch  # chi-squared, corrected for ties
    pvalue: Batch
    df: int
    uncorrected_statistic: Batch
    degenerate: Batch  # all the models tie on every data set
    models: tuple[Any, ...]
    mean_ranks: NDArray[np.float64]  # 1 is the best
    comparisons: tuple[RankComparison, ...]
    n_data_sets: int
    baseline: Any
    correction: str

    def critical_difference(self, level: float = 0.95) -> float:
        """The smallest gap in mean rank at which a pair of `comparisons` is significant, once adjusted.

        Holm's method lowers the bar with each pair that passes it, so this is the bar at which it stopped.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        float
            The gap, in ranks.
        """
        from calib.reporting.verdicts import alpha_of

        if self.mean_ranks.ndim > 1:
            raise InputError("this result is of a batch; call friedman on one table of data sets x models")
        alpha, pairs, count = alpha_of(level), len(self.comparisons), len(self.models)
        if self.correction == "holm":
            pairs = max(1, sum(not rejects(pair.adjusted_pvalue, alpha) for pair in self.comparisons))
        return float(-special.ndtri(alpha / (2 * pairs)) * np.sqrt(count * (count + 1) / (6 * self.n_data_sets)))

    def plot(self, *, level: float = 0.95, first: str = "the best") -> "Figure":
        """Draw the critical-difference diagram.

        A bar joins models that `comparisons` cannot tell apart; with a baseline, those that they cannot tell from it.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.
        first
            What the axis says of rank 1.

        Returns
        -------
        matplotlib.figure.Figure
            Its label (`get_label`) is a caption. Save it with `savefig`.

        References
        ----------
        - Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. Journal of Machine Learning
          Research, 7, 1-30.

        Examples
        --------
        >>> import calib
        >>> result = calib.friedman({"svm": [0.9, 0.8, 0.7], "tree": [0.8, 0.7, 0.6], "knn": [0.7, 0.6, 0.65]})
        >>> result.plot().get_label()[:52]
        "Mean ranks. Friedman's test on 3 data sets: p = 0.09"
        """
        from calib.figures.ranks import rank_figure

        gap, ranks = self.critical_difference(level), np.sort(self.mean_ranks)
        if self.baseline is None:
            lasts = np.searchsorted(ranks, ranks + gap) - 1
            spans = [(start, last) for start, last in enumerate(lasts) if not start or last > lasts[start - 1]]
            joined = "each other"
        else:
            near = np.flatnonzero(np.abs(ranks - self.mean_ranks[self.models.index(self.baseline)]) < gap)
            spans, joined = [(near[0], near[-1])], f"the baseline {self.baseline!r}"
        note = (
            f"Friedman's test on {self.n_data_sets:,} data sets: p = {self.pvalue:.2g}. A bar joins models that cannot "
            f"be told from {joined} at {1 - level:.3g}, with {self.correction.title()}'s adjustment."
        )
        bars = [(ranks[low], ranks[high]) for low, high in spans if high > low]
        return rank_figure(self.models, self.mean_ranks.tolist(), bars, gap, first, note)


def _centred_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The ranks over the last axis less their mean, with that axis first."""
    by_model = np.moveaxis(values, -1, 0).copy()
    if len(by_model) <= 10:  # comparing every pair is then quicker than sorting
        return reduce(np.add, (np.sign(by_model - other) for other in by_model)) / 2
    from scipy.stats import rankdata

    return rankdata(by_model, axis=0) - (len(by_model) + 1) / 2


def friedman(
    scores: ArrayLike | Mapping[str, ArrayLike],
    *,
    lower_is_better: bool = False,
    baseline: str | int | None = None,
    correction: str = "holm",
) -> FriedmanResult:
    """Friedman's test: do several models differ, over several data sets?

    It ranks the models on each data set. It then compares the mean ranks of every two, to show which differ.

    Parameters
    ----------
    scores
        Shape (data sets, models). A dict, DataFrame or Arrow table gives the models their names; otherwise they are
        numbered from 0.
    lower_is_better
        Whether the scores are losses, such as errors.
    baseline
        The model to compare each of the others with. By default, all pairs are compared.
    correction
        How the pairs' p-values are adjusted for their number: "holm" or "bonferroni".

    Returns
    -------
    FriedmanResult
        With the overall `pvalue`, the `mean_ranks` and the pairs' `comparisons`. Its `plot` draws them.

    References
    ----------
    - Friedman, M. (1937). The use of ranks to avoid the assumption of normality implicit in the analysis of variance.
      Journal of the American Statistical Association, 32(200), 675-701. https://doi.org/10.1080/01621459.1937.10503522
    - Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. Journal of Machine Learning
      Research, 7, 1-30.

    Examples
    --------
    >>> import calib
    >>> scores = {"svm": [0.9, 0.8, 0.7, 0.9], "tree": [0.8, 0.7, 0.6, 0.7], "knn": [0.7, 0.6, 0.65, 0.6]}
    >>> result = calib.friedman(scores)
    >>> print(result.mean_ranks, round(result.pvalue, 3))
    [1.   2.25 2.75] 0.039
    """
    names = list(scores.keys()) if hasattr(scores, "keys") else getattr(scores, "column_names", None)
    if names is not None:
        model_pairs(names, baseline)  # for its refusals
        columns = aligned({repr(name): scores[name] for name in names})  # type: ignore[index]
        if len(lengths := set(map(len, columns))) > 1:
            raise InputError(f"scores: the models have unequal lengths {sorted(lengths)}; each needs every data set")
        scores = np.transpose([np.asarray(column) for column in columns])
    else:
        (scores,) = aligned({"scores": scores}, -1)  # a list with a Series for each data set
    wanted = "shape (data sets, models), with 2 or more of each"
    checked = differences(scores, None, False, (-2, -2), wanted, ("scores", ""))
    sets, count = checked.values.shape[-2:]
    models = tuple(names or range(count))
    pairs = model_pairs(models, baseline)

    # Data sets can differ in their units, so each is rounded on its own scale.
    by_row = differences(checked.a, None, False, (-2,), wanted)
    values = snapped(by_row.values, by_row.rounding[..., None])
    ranks = _centred_ranks(-sign_of_a(True, lower_is_better) * values)
    rank_sums = np.einsum("m...s->m...", ranks)  # of halves, so these sums are exact in any order
    spread = np.einsum("m...,m...->...", rank_sums, rank_sums) / sets
    variance = np.einsum("m...s,m...s->...", ranks, ranks) / (sets * (count - 1))
    statistic = spread / np.where(variance == 0, 1.0, variance)
    untied_variance = count * (count + 1) / 12

    rank_of = dict(zip(models, rank_sums, strict=True))
    leads = np.stack([rank_of[b] - rank_of[a] for a, b in pairs], axis=-1) / sets
    z = leads / np.sqrt(2 * untied_variance / sets)
    pvalues = 2 * special.ndtr(-np.abs(z))
    columns = [np.moveaxis(column, -1, 0) for column in (leads, z, pvalues, adjust(pvalues, correction))]
    return FriedmanResult(
        statistic=statistic,
        pvalue=special.chdtrc(count - 1, statistic),
        df=count - 1,
        uncorrected_statistic=spread / untied_variance,
        degenerate=variance == 0,
        models=models,
        mean_ranks=np.moveaxis(rank_sums + sets * (count + 1) / 2, 0, -1) / sets,
        comparisons=tuple(RankComparison(*pair, *numbers) for pair, *numbers in zip(pairs, *columns, strict=True)),
        n_data_sets=sets,
        baseline=baseline,
        correction=correction,
    )
