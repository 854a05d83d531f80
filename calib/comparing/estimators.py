"""Fits scikit-learn estimators on the user's own X and y, which are only ever indexed by row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import parallel_config
from sklearn import get_config
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params
from threadpoolctl import threadpool_limits

from calib._base.errors import InputError
from calib._base.user_code import explained
from calib.comparing.data import UserData
from calib.comparing.drawing import split_rows
from calib.comparing.scorers import find_scorer
from calib.learners.estimator_fit import Template, asks_for_groups, fill_class_scores
from calib_kernels.arrays import Floats, Rows, Seeds, Splits
from calib_kernels.random.streams import child_seeds

Assess = Callable[..., Any]
"""What to keep of a fitted model, given the test rows of X and y, and of what is routed to the scorer."""


@dataclass(frozen=True)
class Fitter:
    """One estimator on the user's data."""

    role: str
    estimator: Any
    data: UserData
    n_jobs: int | None
    fit_params: dict[str, Any]
    score_params: dict[str, Any]

    @classmethod
    def of(cls, role: str, estimator: Any, data: UserData, n_jobs: int | None, scoring: Any) -> Self:
        return cls(role, estimator, data, n_jobs, *_routed(role, estimator, data, scoring))

    def each_split(
        self, splits: Splits, order: Rows, seeds: Seeds, assess: Assess, advance: Callable[[int], None]
    ) -> list[Any]:
        """One BLAS thread a fit and one seed a split make the answers the same for any number of jobs."""
        X, y = indexable(self.data.X, self.data.y)
        groups = None if self.data.groups is None else np.ravel(self.data.groups)
        template = Template(self.estimator, groups is not None)
        work = _Work(self.role, template, X, y, groups, self.fit_params, self.score_params, assess)
        fits = (
            delayed(work)(split, seed, *split_rows(splits, split, order))
            for split, seed in enumerate(child_seeds(seeds, 0, splits.test.shape[1])[0].tolist())
        )
        kept = []
        with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
            for fit in Parallel(self.n_jobs or 1, return_as="generator")(fits):
                kept.append(fit)
                advance(1)
        return kept


def _routed(role: str, estimator: Any, data: UserData, scoring: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments of `fit` and of the scorer, as `cross_validate` shares them out."""
    params = data.params.get(role, {})
    if not get_config()["enable_metadata_routing"]:
        return params, {}
    # Also where its twin does the scoring, so that weights which the scorer might want are refused, not dropped.
    scorer = None if scoring is None else find_scorer(scoring)
    if data.groups is not None and asks_for_groups(scorer, "score"):
        params = {"groups": np.ravel(data.groups)} | params
    if not params:
        return {}, {}
    router = MetadataRouter(owner="compare")
    router.add(estimator=estimator, method_mapping=MethodMapping().add(caller="fit", callee="fit"))
    router.add(scorer=scorer, method_mapping=MethodMapping().add(caller="fit", callee="score"))
    try:
        routed = process_routing(router, "fit", **params)
    except (TypeError, ValueError) as error:
        raise InputError(f"params cannot be routed to {role}: {' '.join(str(error).split())}") from None
    return dict(routed.estimator.fit), dict(routed.scorer.score)


@dataclass(frozen=True)
class _Work:
    """All that one split's fit needs, in whichever process."""

    role: str
    template: Template
    X: Any
    y: Any
    groups: np.ndarray | None
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    assess: Assess

    def __call__(self, split: int, seed: int, train: Rows, test: Rows) -> Any:
        estimator, parts = self.template.estimator, [_safe_indexing(self.X, rows) for rows in (train, test)]
        if hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise:
            parts = [_safe_indexing(part, train, axis=1) for part in parts]
        groups = None if self.groups is None else self.groups[train]
        states = np.random.SeedSequence(seed).generate_state(self.template.n_states) >> 1
        which = f"{self.role}, on split {split},"
        advice = f"; to give each learner its own params, use {{{self.role!r}: {{...}}, ...}}" * bool(self.fit_params)
        with explained(f"{which} could not be fitted", advice):
            params = _check_method_params(self.X, self.fit_params, train)
            model = self.template.fitted(states, parts[0], _safe_indexing(self.y, train), groups, params)
        with explained(f"{which} could not be scored"):
            params = _check_method_params(self.X, self.score_params, test)
            return self.assess(model, parts[1], _safe_indexing(self.y, test), **params)


@dataclass(frozen=True)
class Predict:
    """A model's predictions as the built-in metrics read them: numbers, class codes or a column per class."""

    classes: tuple[Any, ...]
    probabilities: bool
    ranks: bool

    def __call__(self, model: Any, X: Any, y: Any) -> Floats:
        if not self.probabilities:
            predicted = np.reshape(model.predict(X), len(y))
            return self._codes(predicted) if self.classes else _finite(predicted)
        columns = np.zeros((len(y), len(self.classes)))
        fill_class_scores(columns, model, X, self._codes(np.asarray(model.classes_)), self.ranks)
        return _finite(columns)

    def _codes(self, labels: np.ndarray) -> np.ndarray:
        code_of = {label: code for code, label in enumerate(self.classes)}
        try:
            return np.array([code_of[label] for label in labels.tolist()])
        except KeyError as error:
            raise ValueError(f"it predicted {error}, which is not a class of y") from None


def _finite(predictions: Any) -> Floats:
    numbers = np.asarray(predictions, np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError(f"it predicted {numbers[~np.isfinite(numbers)][0]}, which is not a finite number")
    return numbers
