"""The random forest."""

import math
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt, field_validator

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners.tree import Tree
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.trees.fit import leaf_sums

MaxFeatures = PositiveInt | Annotated[float, Field(gt=0, le=1)] | Literal["auto", "sqrt", "log2", "all"] | None

_ROUNDING = 1e-11  # mean votes this close are equal


class Forest(Tree):
    """A random forest: the mean of trees that each see a resample of the rows, and a few features at every node.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int, float, "sqrt", "log2", "all" or "auto"
        How many features a node draws: a count, a share, or a function of their number, rounded down. ``auto`` is
        scikit-learn's default: ``sqrt`` for classes and ``all`` for a response. 1.0 and None mean ``all``.
    bootstrap : bool
        Whether each tree draws its rows with replacement, or uses every training row once.

    Notes
    -----
    It takes the keys of `Tree` as well. As in scikit-learn, ``min_samples_leaf`` and ``min_samples_split`` count a row
    once however often it was drawn, a node draws more features while all those drawn are constant in it, and trees
    vote with the class shares of their leaves. Equal splits go to the lowest of the features drawn.

    Examples
    --------
    >>> Forest(n_estimators=50, max_features=1.0).label()
    "forest(n_estimators=50, max_features='all')"
    """

    name: ClassVar[str] = "forest"
    gains_from_halves = False

    n_estimators: int = Field(100, ge=1, le=100_000)
    max_features: MaxFeatures = "auto"
    bootstrap: bool = True

    @field_validator("max_features")
    @classmethod
    def _name_all(cls, value: MaxFeatures) -> MaxFeatures:
        # 1 == 1.0 in Python, so a forest that draws one feature would equal one that draws them all.
        return "all" if value is None or (isinstance(value, float) and value == 1) else value

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        super().check(task, n_train, probabilities)
        n_features = self.n_columns(task)
        if isinstance(self.max_features, int) and self.max_features > n_features:
            raise InputError(
                f"max_features = {self.max_features}: use a count up to the {n_features} features, "
                "a share up to 1.0, sqrt or log2"
            )

    def _n_drawn(self, n_features: int, n_classes: int) -> int:
        if isinstance(self.max_features, int):
            return self.max_features
        if isinstance(self.max_features, float):
            return max(1, int(self.max_features * n_features))
        if self.max_features == "log2":
            return max(1, int(math.log2(n_features)))
        if self.max_features == "sqrt" or (self.max_features == "auto" and n_classes):
            return math.isqrt(n_features)
        return n_features

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        n_features = data.X.shape[2]
        rules = self._rules(splits.pool, n_features)._replace(
            n_trees=self.n_estimators, max_features=self._n_drawn(n_features, data.n_classes), bootstrap=self.bootstrap
        )
        means = leaf_sums(data, splits, seeds, rules, data.n_classes > 0)
        means /= self.n_estimators
        if not data.n_classes:
            return means[..., 0]
        if probabilities:
            return means
        return (means >= means.max(-1, keepdims=True) - _ROUNDING).argmax(-1).astype(float)
