"""`calib.compare_many`: several models, each fitted once on the same splits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from calib._base.errors import InputError, exhaustion_explained
from calib._base.types import Label, LearnerLike, Rng, TableLike
from calib.comparing.cv import Splitting
from calib.comparing.fitting import fit_models
from calib.comparing.naming import short_name
from calib.comparing.standings import Comparisons as Comparisons
from calib.learners import make_learner
from calib.significance.multiple import model_pairs


@exhaustion_explained()
def compare_many(
    models: Mapping[str, LearnerLike] | Sequence[LearnerLike],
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
    n_jobs: int | None = None,
    progress: bool | None = None,
    rng: Rng = None,
    **keys: object,
) -> Comparisons:
    """Rank several learners on your data, and test every pair. Each is trained once on each split.

    Parameters
    ----------
    models
        Two or more learners in a dict by name, each as `compare` takes it. Those of a list are named after their
        classes.
    X, y, groups
        The features, the labels and each row's group, as in `compare`.
    test, cv, rng
        The test, your own splits and the random seed, as in `compare`, which draws the same splits.
    metric, scoring, pos_label
        How the models are scored, as in `compare`.
    params
        Arguments of every estimator's `fit`; or such a dict for some of the models, under their names.
    null
        The advantage of each pair's earlier model under the null hypothesis, by default 0.
    n_jobs, progress
        The number of processes, and whether to show a count of the fits, as in `compare`.
    **keys
        The test's settings, as in `compare`. `alternative` is about each pair's earlier model.

    Returns
    -------
    Comparisons
        The ranking, and every pair's p-value with Holm's correction. Print it for the verdict.

    References
    ----------
    - Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics,
      6(2), 65-70.

    Examples
    --------
    >>> import calib
    >>> from sklearn.datasets import load_wine
    >>> models = {"base": "constant", "near": "knn", "bayes": "naive_bayes"}
    >>> many = calib.compare_many(models, *load_wine(return_X_y=True), rng=0)
    >>> many.ranking, many.contenders()
    (['bayes', 'near', 'base'], ['bayes'])
    """
    if isinstance(models, Mapping):
        names = list(map(str, models))
        learners = [make_learner(model, f"{name}.") for name, model in models.items()]
    elif isinstance(models, list | tuple):
        learners = [make_learner(model, f"models[{place}].") for place, model in enumerate(models)]
        names = list(map(short_name, learners))
    else:
        raise InputError(f"models is of type {type(models).__name__}; it should be a dict, as in {{'line': line, ...}}")
    model_pairs(names, None)
    null = 0.0 if null is None else null
    contest = fit_models(
        dict(zip(names, learners, strict=True)),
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
    return Comparisons(contest, null)
