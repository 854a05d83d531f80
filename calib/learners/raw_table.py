"""A table as its owner has it, for the estimators that do their own coding and filling."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from calib._base.user_code import fingerprint
from calib.tabular.features import CodedTable
from calib.tabular.reader import Sheet

_TRIED_ROWS, _TRIED_OF_A_CLASS = 300, 10


@dataclass(frozen=True, eq=False)
class RawTable:
    """The same rows as `coded`, untouched."""

    X: Any  # a DataFrame
    y: np.ndarray
    coded: CodedTable

    @classmethod
    def of(cls, frame: Any, sheet: Sheet, coded: CodedTable) -> Self:
        """From the user's own DataFrame if there is one, which keeps its types and its names."""
        import pandas as pd

        own = {} if frame is None else {str(name).strip(): name for name in frame.columns}

        def column(name: str) -> Any:
            return frame[own[name]].reset_index(drop=True) if name in own else _series(sheet.table[name])

        X = pd.DataFrame({own.get(name, name): column(name) for name in coded.raw_columns}).take(coded.rows)
        y = coded.labels
        if coded.n_classes and coded.label in own:
            labels = np.array(column(coded.label).take(coded.rows).tolist())
            _, firsts = np.unique(coded.y, return_index=True)
            y = labels[firsts][coded.y.astype(int)]  # one spelling for each class
        return cls(X, y, coded)

    @cached_property
    def digest(self) -> str:
        from pandas.util import hash_pandas_object

        cells = hash_pandas_object(self.X, index=False).to_numpy()
        return fingerprint([cells, [*map(str, self.X.dtypes.items())], np.unique(self.y).tolist()])

    def codes_of(self, labels: Any) -> np.ndarray:
        """Classes as the metrics take them."""
        try:
            return np.array([self._code_of[label] for label in np.ravel(labels).tolist()])
        except KeyError as error:
            raise ValueError(f"the estimator predicted {error}, which is not a class of the table") from None

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        return dict(zip(self.y.tolist(), self.coded.y.astype(int).tolist(), strict=True))

    @cached_property
    def is_plain(self) -> bool:
        """Whether coding changed nothing, but for the names of the columns."""
        return list(self.coded.feature_names) == list(self.coded.raw_columns) and not self.X.isna().any(axis=None)

    def tried_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """A small split, whose training rows have each class and an empty cell of each column that has any."""
        coded, rows = self.coded, np.random.default_rng(0).permutation(len(self.y))
        is_test = np.arange(len(rows)) == rows[0] if coded.groups is None else coded.groups == coded.groups[rows[0]]
        rows = rows[~is_test[rows]]
        is_empty = self.X.isna().to_numpy()[rows]
        of_classes = [rows[coded.y[rows] == code][:_TRIED_OF_A_CLASS] for code in range(coded.n_classes)]
        with_gaps = rows[is_empty.argmax(axis=0)]
        return np.unique(np.concatenate([rows[:_TRIED_ROWS], with_gaps, *of_classes])), np.flatnonzero(is_test)


def _series(column: pa.ChunkedArray) -> Any:
    """Empty cells are NaN, as pandas reads them from a file. An imputer would not see None."""
    series = column.to_pandas()
    return series.where(series.notna(), np.nan) if column.null_count else series


@dataclass(frozen=True, eq=False)
class TableForm:
    """Whether an estimator gets the raw table or the coded numbers. A small fit settles that when it is first asked."""

    table: RawTable
    estimator: Any

    @cached_property
    def is_raw(self) -> bool:
        """If neither form works, the study's own fits report why the preferred one does not."""
        preferred = self._prefers_raw()
        return preferred if self._works(preferred) or not self._works(not preferred) else not preferred

    def _prefers_raw(self) -> bool:
        """An estimator that knows nothing of empty cells may take them without a word, and predict nonsense."""
        from sklearn.pipeline import Pipeline
        from sklearn.utils import get_tags

        from calib.learners.estimator_fit import nested_parts

        if any(isinstance(part, Pipeline) for part in nested_parts(self.estimator)):
            return True
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        return not self.table.is_plain and has_tags and get_tags(self.estimator).input_tags.allow_nan

    def _works(self, raw: bool) -> bool:
        from calib.learners.estimator_fit import Template

        table, coded = self.table, self.table.coded
        train, test = table.tried_rows()
        template, groups = Template(self.estimator, coded.groups is not None), coded.groups
        states, groups = np.zeros(template.n_states, int), None if groups is None else groups[train]
        try:
            with warnings.catch_warnings(action="ignore"):
                if raw:  # no prediction: a category that only the test rows have is no reason to take the numbers
                    template.fitted(states, table.X.take(train), table.y[train], groups)
                else:
                    y = coded.y[train].astype(int if coded.n_classes else float)
                    template.fitted(states, coded.X[train], y, groups).predict(coded.X[test])
        except MemoryError:
            raise
        except Exception:  # a user's code can fail in any way
            return False
        return True
