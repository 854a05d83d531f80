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


def squared_errors(learners: dict[str, Learner], data: Datasets, splits: Splits) -> dict[str, Floats]:
    """Each split's mean, for learners whose `sums_suffice`. Those on one feature share the sums, and so do means."""
    lines = {role: one for role, one in learners.items() if isinstance(one, LeastSquares)}
    features = {role: (one.features or [0])[0] for role, one in lines.items()}
    first = next(iter(features.values()), None)
    tests_held = splits.test is splits.held and splits.n_test is splits.n_held
    errors: dict[str, Floats] = {}
    for feature in {features.get(role, first) for role in learners}:
        roles = [role for role in learners if features.get(role, first) == feature]
        ridges = np.array([lines[role].ridge if role in lines else np.inf for role in roles], float)
        x = data.y if feature is None else np.ascontiguousarray(data.X[..., feature])
        found = np.empty((len(roles), *splits.n_test.shape))
        fit_lines(x, data.y, splits, ridges, True, tests_held, found[..., None])
        errors |= zip(roles, found, strict=True)
    return errors
