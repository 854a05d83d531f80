"""The user's data set, checked, and in the form that the engine's splitters and metrics take."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from scipy import sparse

from calib.bootstrap.predictions import positive_label
from calib.coding import code_label
from calib.errors import InputError
from calib.metrics import Metric
from calib.settings import Task
from calib.sources.custom import shuffled_codes
from calib.sources.source import Sample, Source
from calib.trials import Trials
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


def count_rows(X: Any, y: Any, groups: Any) -> int:
    """The number of rows, on which all three must agree."""
    lengths = {}
    for key, given in {"X": X, "y": y}.items() if groups is None else {"X": X, "y": y, "groups": groups}.items():
        if not (getattr(given, "shape", None) or isinstance(given, list | tuple | range | pa.Array | pa.ChunkedArray)):
            raise InputError(f"{key} is of type {type(given).__name__}; it should be an array with one entry per row")
        lengths[key] = given.shape[0] if hasattr(given, "shape") else len(given)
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


def read_labels(y: Any, kind: str | None) -> Labels:
    """Classes or a response, told apart as a study does for a table."""
    return Labels(*code_label(_column(y, "y"), "y", kind, notes=[]))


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


def shuffled(features: Floats, labels: Labels, groups: Any, rng: np.random.Generator) -> tuple[OneDataSet, Rows]:
    """The rows in random order, as splitters expect them, and that order."""
    order = rng.permutation(len(features)).astype(np.int32)
    codes = None if groups is None else shuffled_codes(rng, _column(groups, "groups").to_numpy()[order])[None]
    data = Datasets(np.ascontiguousarray(features[order][None]), labels.values[order][None], len(labels.classes))
    return OneDataSet(sample=Sample(data, codes)), order
