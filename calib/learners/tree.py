"""The decision tree."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt

from calib.errors import InputError
from calib.learners.learner import Learner
from calib.settings import Task
from calib_kernels import trees
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits


class Tree(Learner):
    """A decision tree (CART) for classes or a response."""

    name: ClassVar[str] = "tree"

    criterion: Literal["gini", "entropy", "log_loss", "squared_error"] | None = None
    max_depth: PositiveInt | None = None
    min_samples_leaf: PositiveInt = 1
    min_samples_split: int = Field(2, ge=2)
    min_deviance: float = Field(0.0, ge=0, le=1)

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        super().check(task, n_train, probabilities)
        if task.n_classes == 0 and self.criterion not in (None, "squared_error"):
            raise InputError(f"criterion = {self.criterion!r} needs classes; for a regression use squared_error")
        if task.n_classes > 2 and self.criterion == "squared_error":
            raise InputError(
                f"criterion = 'squared_error' needs a response or two classes, not {task.n_classes}; "
                "use gini, entropy or log_loss"
            )

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        criterion = trees.ENTROPY if self.criterion in ("entropy", "log_loss") else trees.GINI
        rules = trees.Rules(
            criterion, self.max_depth or splits.pool, self.min_samples_leaf, self.min_samples_split, self.min_deviance
        )
        order = np.argsort(data.X[:, : splits.pool].transpose(0, 2, 1), kind="stable").astype(np.int32, order="C")
        means = trees.leaf_means(data, order, splits, rules)
        if data.n_classes == 0:
            return means[..., 0]
        return means if probabilities else means.argmax(-1).astype(float)
