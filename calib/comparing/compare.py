"""`calib.compare`: resample the user's data as a test prescribes, fit both learners and apply the test."""

from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from calib._base.errors import InputError, exhaustion_explained
from calib._base.types import Label, LearnerLike, Rng, TableLike
from calib.comparing.cv import Splitting
from calib.comparing.fitting import fit_models
from calib.comparing.naming import short_name
from calib.comparing.result import Comparison
from calib.learners import make_learner
from calib.learners.learner import Learner
from calib.significance.result import default_null


@exhaustion_explained()
def compare(
    a: LearnerLike,
    b: LearnerLike | None,
    X: ArrayLike | TableLike,
    y: ArrayLike,
    *,
    test: str | Callable[..., Any] | None = None,
    cv: Splitting | None = None,
    metric: str | None = None,
    scoring: str | Callable[..., float] | None = None,
    pos_label: Label | None = None,
    groups: ArrayLike | None = None,
    params: dict[str, Any] | None = None,
    null: float | None = None,
    names: Sequence[str] | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    rng: Rng = None,
    **keys: object,
) -> Comparison:
    """Test whether one learner is better than another on your data.

    It splits the data as the test requires, trains and scores both learners on the same splits, and applies the test.
    The result is about the *advantage* of `a`: the difference in score, positive where `a` is better.

    Parameters
    ----------
    a, b
        The learners: any scikit-learn estimator or pipeline, or a built-in learner's name or dict, as in a study. With
        `b` None, the result is about the score of `a`.
    X, y
        The features and the labels: arrays, lists, DataFrames or a sparse X. Estimators get their rows as they are;
        built-in learners need numbers. pandas objects, here and in `groups` and `params`, pair by their index. Or give
        a table or its path, and the name of the label's column. `groups` then names a column too, and the keys `ignore`
        and `keep` list columns. Pipelines get the table's raw rows, and other learners get them coded as numbers.
    test
        A test's name, or your own function. By default "rowwise_cv" on repeated folds, or "corrected_kfold_t" for a
        scorer that no built-in metric matches. With `cv` or `keys`, the best test that fits those splits: `k` without
        `repeats`, or a `test_fraction`, means random splits and "corrected_t".
    cv
        Your own splits, of the rows in their order: a scikit-learn splitter, a function, a list of splits, or a number
        of folds.
    metric
        A built-in metric's name: by default "error" for classes and "mse" otherwise.
    scoring
        A scikit-learn scorer or its name, in place of `metric`.
    pos_label
        The positive class for F1. It is needed unless the labels are 0 and 1, or -1 and 1.
    groups
        Each row's group, such as its patient. A group is never split between training and test rows, and is resampled
        whole. An estimator's own splitter, such as `GroupKFold`, gets the groups of the training rows.
    params
        Arguments of each estimator's `fit`, as in `cross_validate`; or ``{"a": {...}, "b": {...}}``.
    null
        The advantage of `a` under the null hypothesis, by default 0. Without `b`, give it to get a p-value.
    names
        What the sentence, the figure and the table call the learners.
    n_jobs
        Processes for the estimators' fits, or -1 for all cores. The result is the same for any number.
    progress
        Whether to show a count of the fits. By default only in a terminal or a notebook, after a second.
    rng
        A seed, or anything else that `numpy.random.default_rng` takes. It fixes the splits and every `random_state`
        left unset.
    **keys
        The test's settings, as ``calib list`` shows them: `k`, `test_fraction`, `repeats`, `stratify`, `alternative`
        and so on. `stratify` is true by default for a metric that needs every class in each test set, such as F1 or
        AUC.

    Returns
    -------
    Comparison
        Print it for the verdict. Its `methods` names the test's sources.

    Raises
    ------
    UserCodeError
        If a fit fails or a score is not finite. No split is ever dropped.

    Examples
    --------
    >>> import calib
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> result = calib.compare(GaussianNB(), KNeighborsClassifier(), *load_wine(return_X_y=True), rng=0)
    >>> print(result.estimate > 0, result.pvalue < 0.05, result.test, result.names)
    True True rowwise_cv ('GaussianNB', 'KNeighborsClassifier')
    """
    null = default_null(null, b)
    learners = {"a": make_learner(a, "a.")} | ({} if b is None else {"b": make_learner(b, "b.")})
    names = _names(names, learners)
    contest = fit_models(
        learners,
        names,
        X,
        y,
        keys,
        test=test,
        cv=cv,
        metric=metric,
        scoring=scoring,
        pos_label=pos_label,
        groups=groups,
        params=params,
        null=null,
        n_jobs=n_jobs,
        progress=progress,
        rng=rng,
    )
    return contest.tested(tuple(names), null)


def _names(given: Any, learners: dict[str, Learner]) -> list[str]:
    if given is None:
        names = [short_name(learner) for learner in learners.values()]
        return names if len(set(names)) == len(names) else [f"{names[0]} ({role})" for role in learners]
    names = [*map(str, given)] if isinstance(given, list | tuple) else [str(given)]
    if not len(names) == len(set(names)) == len(learners):
        raise InputError(f"names = {given!r}: should give each learner a name of its own, as in ['new', 'old']")
    return names
