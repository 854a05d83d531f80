"""Nearest neighbours."""

import math
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners.learner import Learner, with_width
from calib.learners.refit import blank_predictions
from calib_kernels.arrays import Datasets, Floats, Rows, Seeds, Splits
from calib_kernels.learners.neighbours.kd_tree import list_from_tree
from calib_kernels.learners.neighbours.knn import UNLISTED, predict_knn, unlisted_rows
from calib_kernels.splits.training_rows import training_rows

# A k-d tree beats the matrix product from this many rows on, times 2 for each feature.
_TREE_ROWS = 500
_MOST_LISTED = 2**25  # entries in one trial's lists
_LISTED_AT_ONCE = 2**22


class Knn(Learner):
    """The vote, or the mean, of the nearest training rows.

    Equal distances go to the lowest row, and equal votes to the lowest class. The probabilities are shares of the
    vote. A split that is left with fewer than `n_neighbors` training rows uses them all.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote.
    feature_weights : list of float, optional
        What each squared difference is multiplied by; one for each column that the learner sees.
    weight_power : float
        An exponent on the weights: 0 is the plain distance.

    Examples
    --------
    >>> Knn(n_neighbors=1, feature_weights=[4, 1]).label()
    'knn(n_neighbors=1, feature_weights=[4.0, 1.0])'
    """

    name = "knn"

    n_neighbors: PositiveInt = 5
    feature_weights: list[NonNegativeFloat] | None = Field(None, min_length=1)
    weight_power: float = 1.0
    _calls: int = 1
    _lists: dict[int, Rows] | None = None  # by the size of the pool

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.feature_weights and not 0 < self._weights(0).max() < 1e100:
            raise ValueError(
                f"feature_weights = {self.feature_weights} with weight_power = {self.weight_power}: "
                "once raised to the power, use weights below 1e100 that are not all 0"
            )
        return self

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        super().check(task, n_train, probabilities)
        n_columns = self.n_columns(task)
        if self.n_neighbors > n_train:
            raise InputError(f"n_neighbors = {self.n_neighbors}: use at most the {n_train} training rows")
        if self.feature_weights and len(self.feature_weights) != n_columns:
            raise InputError(f"feature_weights = {self.feature_weights}: use {n_columns} weights, one for each column")
        if self.weight_power != 1 and not self.feature_weights:
            raise InputError(f"weight_power = {self.weight_power} has no effect alone; give feature_weights too")

    def _weights(self, n_columns: int) -> Floats:
        # The last bit of `np.power` depends on the processor, and it decides between rows that are equally far.
        with np.errstate(divide="ignore", over="ignore"):
            return np.float_power(self.feature_weights or np.ones(n_columns), self.weight_power)

    def for_one_batch(self, calls: int) -> Self:
        keeping = self.model_copy()
        keeping._calls, keeping._lists = calls, {}
        return keeping

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions, weights = blank_predictions(data, splits, probabilities), self._weights(data.X.shape[2])
        (n_trials, n_rows), n_splits, out = data.y.shape, splits.n_test.shape[1], with_width(predictions)
        tree_rows = _TREE_ROWS * 2 ** int(np.count_nonzero(weights))

        def fill(part: tuple[slice, slice], lists: Rows, tree_holds: Rows | None) -> None:
            """With `tree_holds`, the lists come from a tree on those rows."""
            test, n_test, held, n_held = (array[part] for array in splits[:4])
            own_data = Datasets(data.X[part[0]], data.y[part[0]], data.n_classes)
            own = Splits(test, n_test, held, n_held, splits.pool)
            if tree_holds is not None:
                for trial, X in enumerate(own_data.X):
                    if len(queries := unlisted_rows(test[trial], n_test[trial], lists[trial])):
                        list_from_tree(X, weights, tree_holds, queries, lists[trial])
            predict_knn(own_data, own, weights, self.n_neighbors, lists, probabilities, out[part])

        kept = self._lists.get(splits.pool) if self._lists else None
        if n_splits > 2 or kept is not None:  # few splits share too little to pay for the spare neighbours in a list
            depth, whole_pool = _list_depth(self.n_neighbors, splits, n_rows, self._calls), None
            if splits.pool >= tree_rows:
                whole_pool = np.arange(splits.pool, dtype=np.int32)
            # Lists that are a little short cost a few searches, and new ones would cost them all.
            if kept is not None and kept.shape[2] >= 0.75 * depth:
                fill(np.s_[:, :], kept, whole_pool)
                return predictions
            step = max(1, _LISTED_AT_ONCE // (n_rows * depth))
            for first in range(0, n_trials, step):
                lists = np.full((min(step, n_trials - first), n_rows, depth), UNLISTED, np.int32)
                fill(np.s_[first : first + step, :], lists, whole_pool)
            if self._lists is not None and step >= n_trials:
                self._lists[splits.pool] = lists
        elif splits.pool - splits.n_held.mean() < tree_rows or n_rows * self.n_neighbors > _MOST_LISTED:
            fill(np.s_[:, :], np.empty((n_trials, n_rows, 0), np.int32), None)
        else:
            for trial, split in np.ndindex(n_trials, n_splits):
                rows = training_rows(splits.held[trial, split], splits.n_held[trial, split], splits.pool)
                lists = np.full((1, n_rows, self.n_neighbors), UNLISTED, np.int32)
                fill(np.s_[trial : trial + 1, split : split + 1], lists, rows)
        return predictions


def _list_depth(k: int, splits: Splits, n_rows: int, calls: int) -> int:
    """How many neighbours to list so that `k` of them nearly always train. It changes only the speed."""
    held = splits.n_held.mean() / splits.pool
    uses = max(1, calls * splits.n_test.sum() / len(splits.n_test) / n_rows)
    # The held rows met before the k-th training row are negative binomial; a row used often can afford a longer list.
    spare = (k * held + (3 + math.log(uses)) * math.sqrt(k * held)) / (1 - held)
    return max(1, min(k + math.ceil(spare), splits.pool, _MOST_LISTED // n_rows))
