"""The squared error of a mean or a line, which follows from the sums that fit it: no row's prediction is needed."""

import numpy as np

from calib._base.metrics import Metric
from calib._base.settings import Task
from calib.learners.constant import Constant
from calib.learners.learner import Learner
from calib.learners.least_squares import LeastSquares
from calib_kernels.arrays import Datasets, Floats, Splits
from calib_kernels.learners.linear.line import fit_lines


def sums_suffice(learner: Learner, task: Task, metric: Metric) -> bool:
    is_line = isinstance(learner, Constant) or (isinstance(learner, LeastSquares) and learner.n_columns(task) == 1)
    return is_line and metric.name == "mse" and not learner.prediction_noise


def squared_errors(learner: Learner, data: Datasets, splits: Splits) -> Floats:
    """Each split's mean, for a learner whose `sums_suffice`."""
    x, ridge, errors = np.empty((len(data.y), 0)), 0.0, np.empty(splits.n_test.shape)
    if isinstance(learner, LeastSquares):
        x, ridge = np.ascontiguousarray(data.X[..., learner.features[0] if learner.features else 0]), learner.ridge
    tests_held = splits.test is splits.held and splits.n_test is splits.n_held
    fit_lines(x, data.y, splits, ridge, True, tests_held, errors[..., None])
    return errors
