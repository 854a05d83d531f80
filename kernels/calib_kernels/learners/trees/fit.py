"""Trees and forests, grown only where a test row goes, by the quickest of three growers that all agree."""

import numpy as np

from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.trees.few_values import grow_by_counts
from calib_kernels.learners.trees.grow import grow_any
from calib_kernels.learners.trees.nodes import Rules
from calib_kernels.learners.trees.thresholds import few_thresholds
from calib_kernels.learners.trees.two_classes import MOST_VALUES, grow_two_classes


def leaf_sums(data: Datasets, splits: Splits, seeds: Seeds, rules: Rules, shares: bool) -> Floats:
    """Sum over each split's trees the leaf that a test row reaches; shape (trials, splits, most test rows, width).

    With `shares` a leaf is the share of each class. Else it is one number: the mean response or the commonest class.
    """
    sums = np.zeros((*splits.test.shape, data.n_classes if shares else 1))
    one_classifier = data.n_classes and (rules.n_trees, rules.max_features, rules.bootstrap) == (
        1,
        data.X.shape[2],
        False,
    )
    if one_classifier and (thresholds := few_thresholds(data, splits.pool, rules.min_leaf)):
        grow_by_counts(data, thresholds, splits, rules, shares, sums)
    elif one_classifier and data.n_classes == 2 and not rules.entropy and splits.pool * data.X.shape[2] <= MOST_VALUES:
        grow_two_classes(data, splits, rules, shares, sums)
    else:
        grow_any(data, splits, seeds, rules, shares, sums)
    return sums
