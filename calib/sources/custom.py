"""A user's own population: a function of a NumPy Generator and n."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from calib.errors import InputError
from calib.settings import Task
from calib.sources.source import Sample, Source
from calib.trials import Trials
from calib.user_code import fingerprint, function_name
from calib_kernels.arrays import Datasets, Floats, Rows

_PROBE_DATA_SETS = 20


class Custom(Source):
    """Your function `(rng, n) -> X, y` or `X, y, groups`. Its other arguments are keys, and can be swept."""

    name: ClassVar[str] = "custom"
    function: Callable[..., Any]
    arguments: dict[str, Any] = {}
    n_classes: int | None = Field(None, ge=2)
    kind: Literal["classification", "regression"] | None = None
    probe: tuple[int, int]  # the study's seed and n: its first data sets show what the rows look like

    @cached_property
    def task(self) -> Task:
        seed, n = self.probe
        trials = Trials(seed, 0, _PROBE_DATA_SETS)
        labels = []
        for position, trial_seed in enumerate(self.seeds(trials, n)):
            with trials.blame(position, f"the source {self.title()}"):
                X, y, _ = self._call(np.random.default_rng(trial_seed), n)
            labels.append(y)
        seen = np.concatenate(labels)
        looks_like_codes = seen.dtype.kind in "biu" or np.isin(seen, (0, 1)).all()
        if self.n_classes or (self.kind == "classification" if self.kind else looks_like_codes):
            return Task(X.shape[1], self.n_classes or max(2, int(seen.max()) + 1))
        return Task(X.shape[1], 0)

    def _call(self, rng: np.random.Generator, n: int) -> tuple[Floats, np.ndarray, Rows | None]:
        X, y, *rest = self.function(rng, n, **self.arguments)
        X, y = np.asarray(X, np.float64), np.asarray(y)
        X = X[:, None] if X.ndim == 1 else X
        if X.ndim != 2 or len(X) != n or y.shape != (n,) or any(np.shape(groups) != (n,) for groups in rest):
            raise ValueError(f"it should return {n} rows of X, y and any groups; got X {X.shape} and y {y.shape}")
        if y.dtype.kind not in "biuf" or not (np.isfinite(X).all() and np.isfinite(y).all()):
            raise ValueError("X and y should be finite numbers, with classes coded 0, 1, 2, ...")
        # Splitters take the first rows or groups for a random sample, and a function may return them sorted.
        order = rng.permutation(n)
        return X[order], y[order], shuffled_codes(rng, np.asarray(rest[0])[order]) if rest else None

    def draw(self, trials: Trials, n: int) -> Sample:
        task = self.task
        X, y = np.empty((len(trials), n, task.n_features)), np.empty((len(trials), n))
        groups = []
        for position, seed in enumerate(self.seeds(trials, n)):
            with trials.blame(position, f"the source {self.title()}"):
                features, labels, members = self._call(np.random.default_rng(seed), n)
                if features.shape[1] != task.n_features:
                    raise ValueError(f"it returned {features.shape[1]} features, and {task.n_features} before")
                if task.n_classes and not ((labels >= 0) & (labels < task.n_classes) & (labels % 1 == 0)).all():
                    raise ValueError(f"classes should be coded 0 to {task.n_classes - 1}; n_classes sets their number")
                X[position], y[position] = features, labels
                groups.append(members)
        return Sample(Datasets(X, y, task.n_classes), None if groups[0] is None else np.array(groups))

    def has_unrelated_rows(self, n: int) -> bool:
        return False

    def identity(self) -> dict[str, Any]:
        code = fingerprint((self.function, self.arguments))
        return {"source": self.title(), "code": code, "n_classes": self.n_classes, "kind": self.kind}

    def settings(self) -> dict[str, Any]:
        return self.arguments

    def with_key(self, key: str, value: float) -> Source:
        if key not in list(inspect.signature(self.function).parameters)[2:]:
            raise InputError(f"{key} = {value}: {self.title()} has no such argument")
        return self.model_copy(update={"arguments": self.arguments | {key: value}})

    def title(self) -> str:
        return function_name(self.function)


def shuffled_codes(rng: np.random.Generator, labels: np.ndarray) -> Rows:
    """Number the distinct labels from 0, in random order."""
    names, codes = np.unique(labels, return_inverse=True)
    return rng.permutation(len(names)).astype(np.int32)[codes]
