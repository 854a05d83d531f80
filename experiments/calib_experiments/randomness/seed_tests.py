"""Two common ways to test models that were trained from several seeds and scored on one test set."""

import numpy as np

import calib


def bootstrap_of_examples(a: np.ndarray, b: np.ndarray, null: np.ndarray, seed: np.ndarray) -> calib.TestResult:
    """Average each example over the seeds, and resample the examples alone."""
    return calib.paired_bootstrap(a.mean(axis=1), b.mean(axis=1), null=null, n_resamples=1000, rng=seed, workers=1)


def t_over_seeds(a: np.ndarray, b: np.ndarray, null: np.ndarray) -> calib.TestResult:
    """The plain paired t test on one score per seed."""
    return calib.resampled_t(a, b, null=null)
