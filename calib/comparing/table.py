"""A table with named columns in place of X and y, read as a study's `table` source reads it."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from calib._base.metrics import Metric
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.learners.raw_table import TableForm
from calib.sources.table import Table, TableShelf
from calib.study.problem_keys import label_kind


@dataclass(frozen=True)
class UserTable:
    """The rows that have a label. Each learner knows whether it gets them raw or coded."""

    source: Table
    learners: dict[str, Learner]
    _cells: pa.Table
    _forms: dict[str, TableForm]

    @classmethod
    def read(cls, data: Any, columns: dict[str, Any], learners: dict[str, Learner], metric: Metric | None) -> Self:
        """`columns` has the source's keys `label`, `groups`, `ignore` and `keep`."""
        named = {key: value for key, value in columns.items() if value is not None}
        source = Table.from_keys({"path": Path(data) if isinstance(data, PathLike) else data} | named)
        source.open(shelf := TableShelf(Path()), label_kind(metric, learners))
        coded = source.coded
        source.refuse_unclear_columns(learners.values())
        given = {role: source.given_to(learner, shelf) for role, learner in learners.items()}
        forms = {
            role: TableForm(shelf.raw(source.path, coded), learner.estimator)
            for role, learner in learners.items()
            if isinstance(learner, Estimator) and given[role] is not learner
        }
        return cls(source, given, shelf.sheet(source.path).table, forms)

    @property
    def y(self) -> np.ndarray:
        for form in self._forms.values():
            return form.table.y  # with the types of the user's own DataFrame
        return self.source.coded.labels

    @property
    def groups(self) -> np.ndarray | None:
        """As the table spells them, so that the splits are those of the same column given as an array."""
        coded = self.source.coded
        return None if coded.group_column is None else self._cells[coded.group_column].to_numpy()[coded.rows]

    def rows_for(self, role: str) -> Any:
        form = self._forms.get(role)
        return form.table.X if form and form.is_raw else self.source.coded.X

    def coding_for(self, role: str) -> str:
        """What a methods paragraph must add to a learner's description."""
        coded = self.source.coded
        columns = [self._cells[name] for name in coded.raw_columns]
        steps = ["text coded as 0/1 features"] * any(column.type == pa.string() for column in columns)
        steps += ["empty cells filled"] * any(column.null_count for column in columns)
        is_coded = steps and self.rows_for(role) is coded.X
        return f", with {' and '.join(steps)} once for the whole table, without the label" if is_coded else ""
