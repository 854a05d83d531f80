"""`calib.rowwise_cv`: its arguments, checked."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib._base.types import Label
from calib.significance.aligning import aligned_scores
from calib.significance.basis import Basis
from calib.significance.clusters import group_codes
from calib.significance.differences import as_scores, differences
from calib.significance.result import default_null
from calib.significance.right_or_wrong import as_labels
from calib.significance.rowwise import FEWEST_REPEATS, MOST_FOLDS
from calib.significance.rowwise.influence import from_predictions
from calib.significance.rowwise.moments import measure
from calib.significance.rowwise.result import RowwiseResult
from calib_kernels.arrays import Rows

_USUAL_FOLDS = 5


def rowwise_cv(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    k: int | None = None,
    folds: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    metric: str | None = None,
    y_true: ArrayLike | None = None,
    pos_label: Label | None = None,
    alternative: str = "two-sided",
    null: ArrayLike | None = None,
    lower_is_better: bool = False,
    resolution: float = 0.0,
) -> RowwiseResult:
    """Test two learners on each row's score in repeated k-fold cross-validation. It is cvcalib's own test.

    Other tests see one mean for each fold. The single rows also show how unstable the learners are, and how skewed the
    scores are. This test's constants were fitted by simulation, so its Type I error is measured, and not proved.

    Parameters
    ----------
    a, b
        Shape (repeats, n): each row's score in each repeat, from the model that did not train on it. Each repeat must
        have shuffled the rows anew, and both learners must have had the same folds. With `b` left out, the test is
        about the score of `a`.
    k
        The folds of a repeat, 2 to 10. By default what `folds` shows, or else 5. Stating too high a `k` costs power,
        and too low a one rejects too often.
    folds
        Shape (repeats, n): each row's fold. It is needed for "auc", "f1", "macro_f1" and "rmse".
    groups
        Each row's group, which the folds kept whole. The groups then count as the independent units.
    metric, y_true, pos_label
        With a built-in metric's name and the true values, `a` and `b` are predictions, as in `paired_bootstrap`.
    alternative
        "two-sided", or "greater" or "less" for the one-sided claim that the advantage of `a` is above or below `null`.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    lower_is_better
        Whether the scores are losses, such as errors. A positive estimate always means that `a` is better.
    resolution
        For rounded scores, the unit of the last digit, such as 0.01. Differences within it count as equal.

    Returns
    -------
    TestResult
        About learners trained on (k - 1) / k of the rows. Its interval is not symmetric.

    References
    ----------
    - The cvcalib developers. cvcalib: Type I error and power of tests that compare learning algorithms. Python package.

    Examples
    --------
    Two learners that agree on all of 300 rows may still differ on 3 in 300.

    >>> import calib
    >>> import numpy as np
    >>> right = np.tile(np.arange(300) % 5 > 0, (10, 1))
    >>> print(np.round(calib.rowwise_cv(right, right).confidence_interval(0.95), 3))
    [-0.01  0.01]
    """
    if (metric is None) != (y_true is None):
        raise InputError("metric and y_true go together: give both for predictions, or neither for scores")
    a, b, y_true, groups, folds = aligned_scores({"a": a, "b": b}, y_true=y_true, groups=groups, folds=folds)
    codes, class_step = None if folds is None else _fold_codes(folds), 0.0
    if metric is not None:
        (a, *other), class_step, lower_is_better = from_predictions(
            a, b, y_true, metric, pos_label, codes, lower_is_better
        )
        b = other[0] if other else None
    wanted = f"shape (repeats, n), with {FEWEST_REPEATS} or more repeats; for one repeat, use corrected_kfold_t"
    paired = differences(a, b, lower_is_better, (-FEWEST_REPEATS, -2), wanted, resolution=resolution)
    *batch, repeats, n = paired.values.shape
    labels = None if groups is None else as_labels(groups, "groups")
    units = None if labels is None else _units(labels, (*batch, n))
    if codes is not None:
        k = _checked_folds(codes, paired.values.shape, k, units)
    k = whole_number("k", _USUAL_FOLDS if k is None else k, 2)
    if k > MOST_FOLDS:
        raise InputError(f"k = {k}: rowwise_cv was measured on 2 to {MOST_FOLDS} folds; use corrected_kfold_t")
    if units is None and n < k:
        raise InputError(
            f"a has {repeats} repeats of {n} rows, too few for {k} folds; its shape should be (repeats, n)"
        )
    estimate, degenerate, moments = measure(paired, k, units, np.broadcast_to(class_step, batch))
    return RowwiseResult(
        estimate=estimate,
        mean_difference=estimate,
        degenerate=degenerate,
        df=n - 1 if units is None else moments.n - 1,
        moments=moments,
        tilts=b is not None,
        alternative=alternative,
        null=default_null(null, b),
        basis=Basis("rowwise_cv", paired.values, labels, k, codes),
    )


def _units(groups: Any, shape: tuple[int, ...]) -> Rows:
    units = np.array(np.broadcast_to(group_codes(groups, shape), shape).reshape(-1, shape[-1]), np.int32, order="C")
    if not units.max(axis=1).all():
        raise InputError("groups: all the rows are of one group; a test needs 2 or more groups")
    return units


def _fold_codes(folds: ArrayLike) -> Rows:
    """Counted from 0, whether the user's are from 0 or from 1."""
    given = as_scores(folds, "folds")
    if given.ndim < 2 or not given.size or (given.dtype.kind == "f" and not (given == np.floor(given)).all()):
        raise InputError("folds should hold whole numbers, in the shape (repeats, n)")
    if (span := float(given.max()) - float(given.min())) >= MOST_FOLDS:
        raise InputError(
            f"folds runs from {given.min()} to {given.max()}, and rowwise_cv was measured on 2 to {MOST_FOLDS} folds; "
            "number each repeat's folds 0, 1, 2, ..., or use corrected_kfold_t"
        )
    codes = np.subtract(given, given.min(), dtype=np.int32, casting="unsafe", order="C")
    if not all((codes == fold).any(axis=-1).all() for fold in range(int(span) + 1)):
        raise InputError(f"folds: a repeat lacks one of {int(span) + 1} folds; number each repeat's folds 0, 1, 2, ...")
    return codes


def _checked_folds(codes: Rows, shape: tuple[int, ...], k: int | None, units: Rows | None) -> int:
    """The number of folds, once they are seen to be shuffled anew in each repeat and to keep the groups whole."""
    if codes.shape != shape:
        raise InputError(f"folds has shape {codes.shape}; it should have that of a, {shape}")
    if k not in (None, found := int(codes.max()) + 1):
        raise InputError(f"k = {k!r}, but folds holds {found}; leave k out")
    codes = codes.reshape(-1, *shape[-2:])
    if units is not None:
        member = np.zeros((len(units), units.max() + 1), np.intp)
        np.put_along_axis(member, units, np.arange(shape[-1]), axis=1)
        leaders = np.take_along_axis(member, units, axis=1)[:, None]
        if (np.take_along_axis(codes, leaders, axis=2) != codes).any():
            raise InputError("folds: rows of one group are in different folds; split whole groups, as GroupKFold does")
    if (codes == codes[:, :1]).all():
        raise InputError("folds: every repeat has the same folds, so it adds nothing; shuffle the rows anew in each")
    return found
