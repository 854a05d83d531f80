"""Several models at once: the pairs to compare, and p-values adjusted for their number."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calib._base.errors import InputError, unknown
from calib.significance.aligning import aligned
from calib.significance.differences import as_scores, refuse_first
from calib.significance.result import Batch, TestResult

MOST_PAIRS = 20_000
Name = TypeVar("Name")


def _checked(pvalues: ArrayLike) -> NDArray[np.float64]:
    values = as_scores(pvalues, "pvalues").astype(np.float64)
    refuse_first(values, ~((values >= 0) & (values <= 1)), "pvalues", "should be between 0 and 1")
    return values


def bonferroni(pvalues: ArrayLike) -> NDArray[np.float64]:
    """Bonferroni's correction for several tests: multiply each p-value by their number.

    Rejecting where an adjusted p-value is at most 0.05 keeps the chance of *any* false rejection (the family-wise error
    rate) at or below 0.05. `holm` does the same, and rejects at least as much.

    Parameters
    ----------
    pvalues
        One p-value for each test, on the last axis.

    Returns
    -------
    ndarray
        The adjusted p-values, in the order given, and at most 1.

    References
    ----------
    - Dunn, O. J. (1961). Multiple comparisons among means. Journal of the American Statistical Association, 56(293),
      52-64. https://doi.org/10.1080/01621459.1961.10482090

    Examples
    --------
    >>> import calib
    >>> calib.bonferroni([0.04, 0.01, 0.03])
    array([0.12, 0.03, 0.09])
    """
    values = _checked(pvalues)
    return np.minimum(values * values.shape[-1], 1.0)


def holm(pvalues: ArrayLike) -> NDArray[np.float64]:
    """Holm's correction for several tests. Its adjusted p-values are never above Bonferroni's.

    Rejecting where an adjusted p-value is at most 0.05 keeps the chance of *any* false rejection (the family-wise error
    rate) at or below 0.05.

    Parameters
    ----------
    pvalues
        One p-value for each test, on the last axis.

    Returns
    -------
    ndarray
        The adjusted p-values, in the order given.

    References
    ----------
    - Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
      6(2), 65-70.

    Examples
    --------
    >>> import calib
    >>> calib.holm([0.04, 0.01, 0.03])
    array([0.06, 0.03, 0.06])
    """
    values = _checked(pvalues)
    order = np.argsort(values, axis=-1)
    scaled = np.take_along_axis(values, order, axis=-1) * np.arange(values.shape[-1], 0, -1)
    np.put_along_axis(values, order, np.maximum.accumulate(scaled, axis=-1), axis=-1)
    return np.minimum(values, 1.0)


CORRECTIONS = {"holm": holm, "bonferroni": bonferroni}


def adjust(pvalues: ArrayLike, correction: str) -> NDArray[np.float64]:
    """Apply the correction of that name."""
    if correction not in CORRECTIONS:
        raise unknown("correction", correction, CORRECTIONS)
    return CORRECTIONS[correction](pvalues)


def model_pairs(names: Sequence[Name], baseline: Name | None) -> list[tuple[Name, Name]]:
    """All pairs of models, or each of the others with the baseline second."""
    if len(names) < 2:
        raise InputError(f"the models are {list(names)}; a comparison needs 2 or more")
    if len(set(names)) < len(names):
        raise InputError(f"the model {Counter(names).most_common(1)[0][0]!r} is named twice; give each its own name")
    if baseline is not None:
        if baseline not in names:
            raise unknown("baseline", baseline, map(repr, names))
        return [(name, baseline) for name in names if name != baseline]
    if len(names) * (len(names) - 1) // 2 > MOST_PAIRS:
        raise InputError(f"{len(names)} models make over {MOST_PAIRS:,} pairs, which is the limit; name a baseline")
    return list(combinations(names, 2))


class PairResult(NamedTuple):
    """One comparison among several. The interval of `result` is not adjusted."""

    a: str
    b: str
    result: TestResult
    adjusted_pvalue: Batch


def pairwise(
    scores: Mapping[str, ArrayLike],
    test: Callable[..., TestResult],
    *,
    baseline: str | None = None,
    correction: str = "holm",
    **options: object,
) -> list[PairResult]:
    """Compare several models in pairs, with p-values adjusted for the number of pairs.

    Parameters
    ----------
    scores
        Each model's scores by name: a dict, a DataFrame or an Arrow table.
    test
        A test function, such as `calib.corrected_kfold_t`.
    baseline
        The model to test each of the others against. By default, all pairs are tested.
    correction
        "holm" or "bonferroni".
    **options
        Passed to `test`.

    Returns
    -------
    list of PairResult
        For each pair: the names `a` and `b`, the test's own `result`, and the `adjusted_pvalue`. The interval of
        `result` is not adjusted.

    References
    ----------
    - Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
      6(2), 65-70.
    - Dunn, O. J. (1961). Multiple comparisons among means. Journal of the American Statistical Association, 56(293),
      52-64. https://doi.org/10.1080/01621459.1961.10482090

    Examples
    --------
    >>> import calib
    >>> scores = {"old": [0.81, 0.79, 0.81, 0.82], "new": [0.84, 0.80, 0.86, 0.82], "big": [0.9, 0.89, 0.92, 0.9]}
    >>> for pair in calib.pairwise(scores, calib.corrected_kfold_t, baseline="old", k=4):
    ...     print(pair.a, pair.b, round(pair.adjusted_pvalue, 3))
    new old 0.276
    big old 0.005
    """
    adjust([], correction)  # a misspelt name should stop the work before it starts
    names = getattr(scores, "column_names", None) or list(scores)
    pairs = model_pairs(names, baseline)
    # All at once: a list beside two Series in different orders has two readings, which no single pair shows.
    columns = {repr(name): scores[name] for name in names}
    shared = {key: options[key] for key in ("y_true", "groups") if key in options}
    if all(getattr(one, "ndim", 1) == 1 for one in columns.values()):
        in_order = aligned(columns | shared, -1)
        scores = dict(zip(names, in_order, strict=False))
        options |= zip(shared, in_order[len(names) :], strict=True)
    results = []
    for a, b in pairs:
        try:
            results.append(test(scores[a], scores[b], **options))
        except InputError as error:
            raise InputError(f"{a!r} against {b!r}: {error}") from None
    adjusted = adjust(np.stack([result.pvalue for result in results], axis=-1), correction)
    return [PairResult(*pairs[i], result, adjusted[..., i][()]) for i, result in enumerate(results)]
