"""The decision tree."""

from typing import ClassVar, Literal

from pydantic import Field, PositiveInt

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners.learner import Learner
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.trees.fit import leaf_sums
from calib_kernels.learners.trees.nodes import Rules


class Tree(Learner):
    """A decision tree (CART), for classes or a response.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "squared_error"}, optional
        By default ``gini`` for classes and ``squared_error`` for a response. ``log_loss`` is ``entropy``. For two
        classes, ``squared_error`` is the regression tree of the 0/1 label cut at 0.5, which is the Gini tree.
    max_depth : int, optional
        The most splits between the root and a leaf. By default there is no limit.
    min_samples_leaf : int
        The fewest training rows in a leaf.
    min_samples_split : int
        The fewest training rows in a node that is split.
    min_deviance : float
        A node is split only if its deviance (its rows times their impurity) is at least this share of the root's.

    Notes
    -----
    Thresholds lie midway between training values, and a row at a threshold goes left. Equal splits go to the lowest
    feature, then the lowest threshold, where scikit-learn picks at random. Equal votes go to the lowest class.
    Features keep double precision, where scikit-learn rounds them to single.

    Examples
    --------
    >>> Tree(criterion="entropy", min_samples_leaf=5).label()
    "tree(criterion='entropy', min_samples_leaf=5)"
    """

    name: ClassVar[str] = "tree"
    gains_from_halves = True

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

    def _rules(self, pool: int, n_features: int) -> Rules:
        """The rules of a single tree. Counts past the pool act alike, and are clipped to fit machine integers."""
        min_leaf = min(self.min_samples_leaf, pool)
        return Rules(
            entropy=self.criterion in ("entropy", "log_loss"),
            max_depth=min(self.max_depth or pool, pool),
            min_leaf=min_leaf,
            min_split=max(min(self.min_samples_split, pool + 1), 2 * min_leaf),
            min_deviance=float(self.min_deviance),
            n_trees=1,
            max_features=n_features,
            bootstrap=False,
        )

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        leaves = leaf_sums(data, splits, seeds, self._rules(splits.pool, data.X.shape[2]), probabilities)
        return leaves if probabilities else leaves[..., 0]
