"""A user's own population: a function of a NumPy Generator and n."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from calib._base.errors import InputError
from calib._base.seeds import Trials
from calib._base.settings import Task
from calib._base.user_code import fingerprint, function_name
from calib.sources.source import Source
from calib.splitting.sample import Sample
from calib.tabular.features import FEW_VALUES
from calib_kernels.arrays import Datasets, Floats, Rows

Work = Callable[[int, int], object]  # from a seed and n
_PROBE_DATA_SETS = 20
_PROBE_ROWS = 100_000  # fewer large data sets show the classes as well


class _Draw(NamedTuple):
    X: Floats
    y: np.ndarray
    groups: Rows | None


class _Layout(NamedTuple):
    """What the first data sets show, and all the others must keep to."""

    n_features: int
    classes: np.ndarray
    has_groups: bool
    is_fixed: bool


class Custom(Source):
    """Your function `(rng, n) -> X, y` or `X, y, groups`. Its other arguments are keys, and can be swept."""

    name: ClassVar[str] = "custom"
    function: Callable[..., Any]
    arguments: dict[str, Any] = Field({})
    n_classes: int | None = Field(None, ge=2)
    kind: Literal["classification", "regression"] | None = None
    probe: tuple[int, int]  # the study's seed and n: its first data sets show what the rows look like

    @cached_property
    def _first_draws(self) -> _Layout:
        seed, n = self.probe
        trials, draws = Trials(seed, 0, max(2, min(_PROBE_DATA_SETS, _PROBE_ROWS // n))), []
        for position in (0, *range(len(trials))):
            with self._blame(trials, n, position, self._probe):
                draws.append(self._probe(self.seeds(trials, n)[position].item(), n))
        again, first, second = draws[:3]
        if not (np.array_equal(first.X, again.X) and np.array_equal(first.y, again.y)):
            raise InputError(
                f"source: {self.title()} gave two different data sets for one seed; take all randomness from its "
                "first argument, the Generator"
            )
        seen = np.unique(np.concatenate([draw.y for draw in draws]))
        is_fixed = all(
            np.array_equal(np.sort(one, 0), np.sort(other, 0))
            for one, other in [(first.y, second.y), (first.X, second.X)]
        )
        return _Layout(first.X.shape[1], self._classes(seen, n), first.groups is not None, is_fixed)

    def _classes(self, seen: np.ndarray, n: int) -> np.ndarray:
        """The labels that are coded 0, 1, ...; none for a regression."""
        if seen.dtype.kind == "U":
            if self.kind == "regression":
                raise InputError(
                    f"source: {self.title()} returns text, such as {str(seen[0])!r}; a regression needs numbers"
                )
            return seen
        looks_like_classes = seen.dtype.kind in "biu" or np.isin(seen, (-1, 0, 1)).all()
        if not (self.n_classes or (self.kind == "classification" if self.kind else looks_like_classes)):
            return seen[:0]
        if len(seen) > FEW_VALUES and not (self.kind or self.n_classes):
            raise InputError(
                f"source: {self.title()} returns {len(seen):,} whole-number values of y, which could be classes or a "
                "quantity; set kind = 'classification' or kind = 'regression'"
            )
        are_codes = bool(np.all((seen >= 0) & (seen % 1 == 0))) and (self.n_classes or seen[0] == 0 or len(seen) == 1)
        classes = np.arange(self.n_classes or max(2, int(seen[-1]) + 1)) if are_codes else seen
        if len(classes) > n and not self.n_classes:
            raise InputError(
                f"source: {self.title()} has {len(classes):,} classes for n = {n} rows; "
                "if its y is a quantity, set kind = 'regression'"
            )
        return classes

    @property
    def task(self) -> Task:
        return Task(self._first_draws.n_features, len(self._first_draws.classes))

    def _blame(self, trials: Trials, n: int, position: int, work: Work) -> AbstractContextManager[None]:
        culprit, seed = f"the source {self.title()}, at n = {n},", self.seeds(trials, n)[position].item()
        return trials.blame(position, culprit, partial(work, seed, n))

    def _call(self, seed: int, n: int, out: Floats | None = None) -> _Draw:
        rng = np.random.default_rng(seed)
        answer = self.function(rng, n, **self.arguments)
        if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
            raise ValueError(f"it returned {type(answer).__name__}; it should return (X, y) or (X, y, groups)")
        X, y, groups = np.asarray(answer[0], np.float64), np.asarray(answer[1]), (*answer, None)[2]
        X, y = X[:, None] if X.ndim == 1 else X, np.array(y.tolist()) if y.dtype.kind in "OT" else y
        if X.ndim != 2 or len(X) != n or y.shape != (n,) or not (groups is None or np.shape(groups) == (n,)):
            shapes = ", ".join(str(np.shape(part)) for part in answer)
            raise ValueError(f"it should return {n} rows of X, y and any groups, for any n; the shapes are {shapes}")
        if out is not None and X.shape != out.shape:
            raise ValueError(f"it returned {X.shape[1]} features, and {out.shape[1]} before")
        # Splitters take the first rows or groups for a random sample, and a function may return them sorted.
        order = rng.permutation(n)
        groups = None if groups is None else shuffled_codes(rng, np.asarray(groups)[order])
        return _Draw(X.take(order, 0, out, "clip"), y[order], groups)

    def _probe(self, seed: int, n: int) -> _Draw:
        draw = self._call(seed, n)
        _check_values(draw.X, draw.y)
        return draw

    def _sample(self, X: Floats, draws: list[_Draw]) -> Sample:
        """The draws, which must look like the first ones, with their classes as codes. `X` holds their features."""
        _, classes, has_groups, _ = self._first_draws
        if any((draw.groups is not None) != has_groups for draw in draws):
            raise ValueError("it should return groups always or never")
        y = np.array([draw.y for draw in draws])
        _check_values(X, y)
        data = Datasets(X, (_codes(y, classes) if len(classes) else y).astype(float), len(classes))
        return Sample(data, np.array([draw.groups for draw in draws]) if has_groups else None)

    def _sample_of_one(self, seed: int, n: int) -> Sample:
        X = np.empty((1, n, self.task.n_features))
        return self._sample(X, [self._call(seed, n, X[0])])

    def draw(self, trials: Trials, n: int) -> Sample:
        """The values are checked all at once, which costs far less. Only a failure is traced to its trial."""
        X, draws = np.empty((len(trials), n, self.task.n_features)), []
        try:
            for seed, out in zip(self.seeds(trials, n).tolist(), X, strict=True):
                draws.append(self._call(seed, n, out))
        except Exception:
            with self._blame(trials, n, len(draws), self._sample_of_one):
                raise
        try:
            return self._sample(X, draws)
        except (TypeError, ValueError):
            for position, draw in enumerate(draws):
                with self._blame(trials, n, position, self._sample_of_one):
                    self._sample(draw.X[None], [draw])
            raise

    def notes(self) -> list[str]:
        notes, count = [], self.task.n_classes
        if count > 2 and not (self.kind or self.n_classes):
            notes.append(
                f'The label of {self.title()} was read as {count} classes; metric = "mse" reads it as a quantity.'
            )
        if self._first_draws.is_fixed:
            notes.append(
                f"{self.title()} gave the same rows in two trials, so the rates leave out the chance in the data."
            )
        return notes

    def findings(self) -> dict[str, Any]:
        return {"groups": True} if self._first_draws.has_groups else {}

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


def _check_values(X: Floats, y: np.ndarray) -> None:
    if not np.isfinite(X).all() or not (y.dtype.kind == "U" or (y.dtype.kind in "biuf" and np.isfinite(y).all())):
        raise ValueError("X should be finite numbers, and y finite numbers or text, with none missing")


def _codes(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    are_codes = y.dtype.kind in "biu" and np.array_equal(classes, np.arange(len(classes)))
    codes = y.astype(np.intp, copy=False) if are_codes else np.searchsorted(classes, y)
    if (is_new := classes.take(codes, mode="clip") != y).any():
        raise ValueError(
            f"it returned the new class {y[is_new][0]}; code classes 0, 1, ... and set n_classes, "
            "or set kind = 'regression'"
        )
    return codes


def shuffled_codes(rng: np.random.Generator, labels: np.ndarray) -> Rows:
    """Number the distinct labels from 0, in random order."""
    names, codes = np.unique(labels, return_inverse=True)
    return rng.permutation(len(names)).astype(np.int32)[codes]
