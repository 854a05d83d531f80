"""The user's data set, checked, and in the form that the engine's splitters and metrics take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from scipy import sparse

from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib._base.seeds import Trials
from calib._base.settings import Task
from calib.significance.aligning import aligned
from calib.significance.bootstrap.predictions import positive_label
from calib.sources.custom import shuffled_codes
from calib.sources.source import Source
from calib.splitting.sample import Sample
from calib.tabular.features import code_label
from calib_kernels.arrays import Datasets, Floats, Rows


class OneDataSet(Source):
    """A source with a single draw."""

    name: ClassVar[str] = "your data"
    sample: Any

    @property
    def task(self) -> Task:
        return Task(self.sample.data.X.shape[2], self.sample.data.n_classes)

    def draw(self, trials: Trials, n: int) -> Sample:
        return self.sample


@dataclass(frozen=True)
class Labels:
    values: Floats  # the response, or each row's place in `classes`
    classes: tuple[Any, ...] = ()


@dataclass(frozen=True)
class UserData:
    """What the user gave, with the rows of all of it in the order of X."""

    X: Any
    y: Any
    groups: Any
    params: dict[str, dict[str, Any]]  # the arguments of `fit`, by role
    n: int


def user_data(X: Any, y: Any, groups: Any, params: Any, roles: list[str]) -> UserData:
    by_role = _params_by_role(params, roles)
    for key in (key for own in by_role.values() for key in own):
        if groups is None and key.rpartition("__")[2] == "groups":
            raise InputError(f"params[{key!r}] would not keep groups whole in the test's own splits; give groups=")
    n = _count_rows(X, y, groups)
    places = [(own, key) for own in by_role.values() for key in own if _length(own[key]) == n]
    whose = {id(own): f" of {role}" * bool(place) for place, (role, own) in enumerate(by_role.items())}
    names = [f"params[{key!r}]{whose[id(own)]}" for own, key in places]
    by_row = {name: own[key] for name, (own, key) in zip(names, places, strict=True)}
    X, y, groups, *in_order = aligned({"X": X, "y": y, "groups": groups} | by_row)
    for (own, key), values in zip(places, in_order, strict=True):
        own[key] = values
    return UserData(X, y, groups, by_role, n)


def _params_by_role(params: Any, roles: list[str]) -> dict[str, dict[str, Any]]:
    if params is None:
        return {}
    if not (isinstance(params, Mapping) and all(isinstance(key, str) for key in params)):
        raise InputError("params should be a dict of arguments for fit, such as {'sample_weight': weights}")
    if params.keys() <= set(roles) and all(isinstance(own, Mapping) for own in params.values()):
        return {role: dict(own) for role, own in params.items() if own}
    return {role: dict(params) for role in roles}


def _length(values: Any) -> int | None:
    if getattr(values, "shape", None):
        return values.shape[0]
    return len(values) if isinstance(values, list | tuple | range | pa.Array | pa.ChunkedArray) else None


def _count_rows(X: Any, y: Any, groups: Any) -> int:
    """The number of rows, on which all three must agree."""
    given = {"X": X, "y": y} | ({} if groups is None else {"groups": groups})
    lengths = {}
    for key, values in given.items():
        if (length := _length(values)) is None:
            hint = ", unless y is the name of a column of X" * isinstance(values, str)
            kind = type(values).__name__
            raise InputError(f"{key} is of type {kind}; it should be an array with one entry per row{hint}")
        lengths[key] = length
    if len(set(lengths.values())) > 1 or lengths["X"] < 2:
        found = ", ".join(f"{key} has {length}" for key, length in lengths.items())
        raise InputError(f"{found} rows; they should have equally many, 2 or more")
    return lengths["X"]


def _column(values: Any, key: str) -> pa.ChunkedArray:
    array = np.asarray(values)
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{key} has shape {array.shape}; it should have one value per row")
    try:
        column = pa.chunked_array([pa.array(array.ravel(), from_pandas=True)])
    except pa.ArrowException as error:
        raise InputError(f"{key} should hold only numbers or only text ({error})") from None
    is_bad = np.isinf(array.ravel()) if array.dtype.kind == "f" else False
    if (bad := np.flatnonzero(column.is_null().to_numpy() | is_bad)).size:
        raise InputError(f"{key}[{bad[0]}] = {array.ravel()[bad[0]]}: a value is missing or infinite; drop that row")
    return column


def count_units(data: UserData) -> int:
    """The groups, or without them the rows."""
    return data.n if data.groups is None else len(_column(data.groups, "groups").unique())


def read_labels(y: Any, kind: str | None) -> Labels:
    """Classes or a response, told apart as a study does for a table. Categories are classes, unless `kind` says."""
    if kind is None and _is_categorical(y):
        kind = "classification"
    return Labels(*code_label(_column(y, "y"), "y", kind, notes=[]))


def _is_categorical(y: Any) -> bool:
    if isinstance(y, pa.Array | pa.ChunkedArray):
        return pa.types.is_dictionary(y.type)
    dtypes = list(y.dtypes) if hasattr(y, "columns") else [getattr(y, "dtype", None)]
    return any(str(dtype).lower().startswith("categor") for dtype in dtypes)


def with_positive_last(labels: Labels, metric: Metric, pos_label: Any) -> Labels:
    """The metrics take class 1 as the positive one. Only F1 changes with that choice, so only F1 asks for it."""
    if positive_label(np.array(labels.classes), pos_label, metric) == labels.classes[1]:
        return labels
    return Labels(1 - labels.values, labels.classes[::-1])


def numeric_features(X: Any, learner: str) -> Floats:
    advice = f"{learner} needs a table of finite numbers, so code X first or use a scikit-learn pipeline"
    try:
        features = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X is not numeric ({error}); {advice}") from None
    if features.ndim != 2 or not features.shape[1]:
        raise InputError(f"X has shape {features.shape}; {advice}")
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        raise InputError(f"X[{row}, {column}] = {features[row, column]}; {advice}")
    return features


def shuffled(labels: Labels, groups: Any, rng: np.random.Generator, keeps_order: bool) -> tuple[OneDataSet, Rows]:
    """The rows in random order, as built-in splitters expect them, and that order."""
    n = len(labels.values)
    order = (np.arange(n) if keeps_order else rng.permutation(n)).astype(np.int32)
    codes = None if groups is None else shuffled_codes(rng, _column(groups, "groups").to_numpy()[order])[None]
    data = Datasets(np.empty((1, n, 0)), labels.values[order][None], len(labels.classes))
    return OneDataSet(sample=Sample(data, codes)), order
