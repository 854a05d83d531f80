"""Fitting a scikit-learn estimator and reading its scores, for studies and for `calib.compare` alike."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.utils.metadata_routing import get_routing_for_object

from calib._base.user_code import is_frozen
from calib_kernels.arrays import Floats


class Template:
    """An estimator that is fitted many times, each time as a fresh clone with seeds of its own."""

    def __init__(self, estimator: Any, has_groups: bool = False) -> None:
        self.estimator = clone(estimator)
        parts = list(nested_parts(self.estimator))
        self._unseeded = [part for part in parts if getattr(part, "random_state", 0) is None]
        self._is_plain = _is_plain(self.estimator)
        self._group_keys, self._turns_on_routing = list[str](), False
        splitters = sum(map(_splits_groups, parts)) if has_groups else 0
        if has_groups and get_config()["enable_metadata_routing"]:
            self._group_keys = ["groups"] if splitters or asks_for_groups(self.estimator, "fit") else []
        elif splitters:
            self._group_keys = list(_plain_group_keys(self.estimator))
            if len(self._group_keys) < splitters:
                self._group_keys, self._turns_on_routing = ["groups"], True

    @property
    def n_states(self) -> int:
        """How many `random_state`s were left unset. Each fit takes a value for each."""
        return len(self._unseeded)

    def on_finite_rows(self) -> AbstractContextManager[None]:
        """Spares a plain estimator checks that we have made: of its arguments, and that no value is missing."""
        return config_context(assume_finite=True, skip_parameter_validation=True) if self._is_plain else nullcontext()

    def fitted(self, states: np.ndarray, X: Any, y: Any, groups: Any = None, params: Any = None) -> Any:
        """A model of these training rows. `groups` reach the parts that ask for them, and `params` its `fit`."""
        # Seeding the template, whose clones inherit the seeds, spares each fit a slow `set_params`.
        for part, state in zip(self._unseeded, states.tolist(), strict=True):
            part.random_state = state
        model = copy(self.estimator) if self._is_plain else clone(self.estimator)
        with config_context(enable_metadata_routing=True) if self._turns_on_routing else nullcontext():
            model.fit(X, y, **dict.fromkeys(self._group_keys, groups) | (params or {}))
        return model


def _is_plain(estimator: Any) -> bool:
    """Whether it is scikit-learn's and holds nothing that a fit could change. A copy is then a clone, and quicker."""
    is_known = type(estimator).__module__.startswith("sklearn.")
    return is_known and all(isinstance(value, bool | int | float | str | None) for value in vars(estimator).values())


def nested_parts(value: Any) -> Iterator[Any]:
    """An estimator and everything nested in its arguments: steps, splitters, grids of candidates. Nothing frozen."""
    if isinstance(value, type) or is_frozen(value):
        return
    yield value
    inner = value.get_params(deep=False) if hasattr(value, "get_params") else value
    if isinstance(inner, dict | list | tuple):
        for each in inner.values() if isinstance(inner, dict) else inner:
            yield from nested_parts(each)


def asks_for_groups(part: Any, method: str) -> bool:
    """Whether it, or something inside it, requests groups, as `GroupKFold` does from the start."""
    try:
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    except NotImplementedError:  # AdaBoost routes nothing
        return False


def _splits_groups(part: Any) -> bool:
    return hasattr(part, "get_n_splits") and asks_for_groups(part, "split")


def _plain_group_keys(estimator: Any) -> Iterator[str]:
    """The keys of `fit` that take groups to a splitter without metadata routing. Few estimators have any."""
    from sklearn.feature_selection import RFECV
    from sklearn.model_selection._search import BaseSearchCV
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        yield from (f"{name}__{key}" for name, step in estimator.steps for key in _plain_group_keys(step))
    if isinstance(estimator, BaseSearchCV | RFECV) and _splits_groups(estimator.cv):
        yield "groups"
    if isinstance(estimator, BaseSearchCV):  # it keeps `groups` for itself, and hands on the rest
        yield from (key for key in _plain_group_keys(estimator.estimator) if key != "groups")


def fill_class_scores(out: Floats, model: Any, X: Any, codes: np.ndarray, ranks: bool) -> None:
    """Put the model's probabilities in the columns `codes` of `out`, which holds zeros.

    If only their order counts, decision scores come first, as in scikit-learn: probabilities round to ties at 0 and 1.
    """
    if ranks and hasattr(model, "decision_function"):
        scores = np.reshape(model.decision_function(X), (len(out), -1))
        out[:] = np.finfo(float).min
        out[:, codes] = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
        return
    probabilities = np.asarray(model.predict_proba(X))
    if probabilities.dtype == np.float32 and not ranks:  # scikit-learn's log loss clips at the type's own precision
        probabilities = probabilities.clip(np.finfo(np.float32).eps, 1 - np.finfo(np.float32).eps)
    out[:, codes] = probabilities
