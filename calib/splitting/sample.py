"""What is split: data sets, and which of their rows are related."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calib_kernels.arrays import Datasets, Rows


def at_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each trial's `values` (trials, rows, ...) at its `rows` (trials, ...). Several times faster than indexing."""
    trials, n = values.shape[:2]
    starts = np.arange(0, trials * n, n).reshape(-1, *(1,) * (rows.ndim - 1))
    return values.reshape(trials * n, *values.shape[2:]).take(rows + starts, axis=0)


@dataclass(frozen=True)
class Sample:
    """One data set per trial, its rows in random order, and which of them are related. Arrays are (trials, rows)."""

    data: Datasets
    groups: Rows | None = None  # numbered from 0 without gaps, in random order
    origins: Rows | None = None  # each row's number in its table
    table_groups: Rows | None = None  # its group there; a group that was drawn twice is two of `groups`
    training: "Sample | None" = None  # if rows can be copies: the same with other rows in their places, to train on
    places: Rows | None = None  # of each row in `training`

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sample":
        arrays: dict[str, Any] = {key: change(one) for key, one in vars(self).items() if isinstance(one, np.ndarray)}
        data = self.data._replace(X=change(self.data.X), y=change(self.data.y))
        return Sample(data, **arrays, training=self.training and self.training.map(change))

    def at(self, rows: Rows) -> "Sample":
        """Data sets made of these rows (trials, any number) of each. The groups keep their numbers."""
        return replace(self.map(lambda array: at_rows(array, rows)), places=None)

    def followed_by(self, other: "Sample") -> "Sample":
        """Each data set with the other's rows after its own, for a learner to predict."""

        def joined(own: Any, more: Any) -> Any:
            return None if own is None or more is None else np.concatenate([own, more], axis=1)

        data = self.data._replace(X=joined(self.data.X, other.data.X), y=joined(self.data.y, other.data.y))
        names = "groups", "origins", "table_groups"
        return Sample(data, *(joined(getattr(self, name), getattr(other, name)) for name in names))

    def units(self, whole_groups: bool = True) -> Rows:
        """Numbers that are equal for rows of a table that may not be on both sides of a split."""
        assert self.origins is not None
        return self.table_groups if whole_groups and self.table_groups is not None else self.origins
