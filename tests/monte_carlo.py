"""Bounds for statistical tests. A right answer passes each of them more than 9,999 times in 10,000."""

import numpy as np
from scipy import stats

Z = 4.5


def assert_within_error(ours, expected, *errors):
    allowed = Z * np.sqrt(sum(np.square(error) for error in errors))
    assert np.all(np.abs(np.asarray(ours) - expected) <= allowed), f"{ours} is not {expected} +- {allowed}"


def assert_mean(values, expected):
    values = np.asarray(values, float)
    assert_within_error(values.mean(axis=0), expected, stats.sem(values, axis=0))


def assert_uniform(outcomes, n_possible):
    _, counts = np.unique(outcomes, axis=0, return_counts=True)
    assert len(counts) == n_possible
    assert stats.chisquare(counts).pvalue > 1e-4
