"""Examples that come in groups: the variance of their mean, and how much evidence the groups are worth."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calib._base.errors import InputError
from calib.significance.basis import Basis
from calib.significance.differences import Differences
from calib.significance.result import Batch, StandardErrorResult

Floats = NDArray[np.float64]


def clustered_t(
    paired: Differences, groups: NDArray[Any], null: ArrayLike | None, alternative: str, test: str = "holdout_z"
) -> StandardErrorResult:
    """The t-test of the mean over examples, with the groups as the independent units."""
    mean = np.add.reduce(paired.values, axis=-1) / paired.values.shape[-1]
    means, sizes = group_means(paired.values, groups)
    count = np.count_nonzero(sizes, axis=-1)
    variance = count * _variance(mean, means, sizes)  # on the scale of one group's, as the rounding is
    basis, df = Basis(test, paired.values, groups.copy()), clustered_df(sizes)
    return paired.result(mean, variance, 1 / count, means, null, df=df, basis=basis, alternative=alternative)


def group_codes(groups: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """The groups of scores of this shape, numbered from 0 without gaps along the last axis."""
    if groups.shape not in (shape, shape[-1:]):
        raise InputError(f"groups has shape {groups.shape}: unequal lengths; to match a, it should be {shape}")
    order = np.argsort(groups, axis=-1)
    ordered, codes = np.take_along_axis(groups, order, axis=-1), np.zeros(groups.shape, np.intp)
    np.put_along_axis(codes, order[..., 1:], np.cumsum(ordered[..., 1:] != ordered[..., :-1], axis=-1), axis=-1)
    return codes


def group_means(values: Floats, groups: NDArray[Any]) -> tuple[Floats, Floats]:
    """Each group's mean and size, over the last axis. Members of a batch with fewer groups end in NaN and 0."""
    codes = group_codes(groups, values.shape)
    batch, most = values.shape[:-1], codes.max(initial=0) + 1
    members = values.size // values.shape[-1]
    places = (codes + most * np.arange(members).reshape(*batch, 1)).ravel()
    sums, sizes = (np.bincount(places, one, members * most).reshape(*batch, most) for one in (values.ravel(), None))
    return sums / np.where(sizes, sizes, np.nan), sizes.astype(np.float64)


def _variance(mean: Batch, means: Floats, sizes: Floats) -> Batch:
    """The variance of the mean over all examples: the cluster-robust estimate with Bell and McCaffrey's correction."""
    shares = _shares(sizes)
    return _total(np.square(np.where(sizes, means - mean[..., None], 0.0) * shares) / (1 - shares))


def clustered_df(sizes: Floats) -> Batch:
    """Bell and McCaffrey's degrees of freedom: one less than the groups if they are of one size, and else fewer."""
    shares = _shares(sizes)
    terms = shares * shares / (1 - shares)
    # The pairs are summed directly: the square of the total less the squares would cancel beside one huge group.
    pairs = _total(terms[..., 1:] * np.cumsum(terms[..., :-1], axis=-1))
    return np.round(1 / (_total(shares * shares) + 2 * pairs), 6)


def df_on_groups(df: Any, n_groups: int) -> Any:
    """The degrees of freedom of a spread between splits, once it counts that half of these groups lie behind each.

    The published ones allow for the chance in the splits alone. The relative variances of the two chances add.
    """
    if isinstance(df, tuple):
        return tuple(df_on_groups(one, n_groups) for one in df)
    return 1 / (1 / df + 1 / max(n_groups / 2 - 1, 1))


def _shares(sizes: Floats) -> Floats:
    if (np.count_nonzero(sizes, axis=-1) < 2).any():
        raise InputError("groups: all the test examples are of one group; a test needs 2 or more groups")
    return sizes / sizes.sum(axis=-1, keepdims=True)


def _total(values: Floats) -> Batch:
    """Summed one by one, so that padding leaves the last digit alone."""
    return np.cumsum(values, axis=-1)[..., -1][()]
