"""The lasso and the elastic net."""

import numpy as np
from pydantic import Field

from calib._base.errors import InputError
from calib._base.settings import Task
from calib.learners.learner import Learner, with_width
from calib.learners.refit import blank_predictions
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.linear.coordinate_descent import Descent
from calib_kernels.learners.linear.lasso import predict_from_rows, predict_from_sums
from calib_kernels.learners.linear.least_squares import NARROW

_ALWAYS_SUMMED = 64  # features
_PRODUCT_COST = 0.25  # of the product of two columns, in reads of one


class Lasso(Learner):
    """A linear fit whose penalty sets some slopes to 0; for two classes, the 0/1 label cut at 0.5.

    The objective is that of scikit-learn's ``Lasso`` and ``ElasticNet``. With more classes each has a 0/1 column, and
    the highest score wins. The scores are no probabilities: they serve `auc`, but not `log_loss` or `brier`.

    Parameters
    ----------
    alpha : float
        The size of the penalty. The intercept is free, and the features are not rescaled. For classes and features
        of variance 1, an `alpha` of 0.5 or more sets every slope to 0.
    l1_ratio : float
        The share of the penalty that is on the slopes' sizes. The rest is on half of their squares.
    max_iter : int
        The most sweeps through the features. As in scikit-learn, a fit that reaches it is used as it stands.
    tol : float
        The descent ends once the slopes move by less than this share of the largest, and the objective is provably
        within this share of the response's variance of its least value.

    Examples
    --------
    >>> Lasso(alpha=0.1, l1_ratio=0.5).label()
    'lasso(alpha=0.1, l1_ratio=0.5)'
    """

    name = "lasso"

    alpha: float = Field(1.0, gt=0, le=1e100)
    l1_ratio: float = Field(1.0, ge=0, le=1)
    max_iter: int = Field(1000, ge=1, le=10_000_000)
    tol: float = Field(1e-4, ge=0)

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        super().check(task, n_train, probabilities)
        if probabilities and not self._ranks:
            raise InputError("learner = 'lasso' gives no probabilities; use logistic, or a metric such as error")

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        predictions, n_features = blank_predictions(data, splits, probabilities), data.X.shape[2]
        rules = Descent(self.alpha * self.l1_ratio, self.alpha * (1 - self.l1_ratio), self.max_iter, self.tol)
        raw, out = probabilities or not data.n_classes, with_width(predictions)
        unsolved, rival = np.ones(splits.n_test.shape, bool), _cost_of_sums(splits.pool, n_features)
        if rival > n_features * max(data.n_classes - 1, 1):  # by rows, each target reads every column at least once
            room = np.empty(n_features * splits.pool)
            predict_from_rows(data, splits, rules, raw, rival, room, out, unsolved)
        if unsolved.any():
            predict_from_sums(data, splits, rules, raw, out, unsolved)
        return predictions


def _cost_of_sums(pool: int, n_features: int) -> float:
    """In reads of a column; 0 where the rows are not worth trying."""
    if n_features > max(NARROW, pool):  # the sums would be larger than the data
        return 1e30
    return _PRODUCT_COST * n_features**2 / 2 if n_features > _ALWAYS_SUMMED else 0.0
