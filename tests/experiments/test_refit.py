"""The fit of rowwise_cv's constants, on a few trials."""

import numpy as np
import pytest

import calib
from calib.benchmarking.suites import SEED, problems_of
from calib.significance.result import critical_value
from calib.significance.rowwise.moments import Moments
from calib.significance.rowwise.result import Constants, RowwiseResult
from calib_experiments.refit import Evidence
from calib_experiments.refit_trials import fixed_rule_trials, suite_trials


def result_of(table):
    return RowwiseResult(
        estimate=table[0], mean_difference=table[0], degenerate=None, df=table[1] - 1, moments=Moments(*table[1:])
    )


def test_it_sees_the_benchmarks_trials(tmp_path):
    problem = next(one for one in problems_of("quick") if "groups" in one.kinds)
    result = result_of(suite_trials(problem, 30, tmp_path / "trials.npy"))
    (row,) = calib.run({"problem": problem.keys, "test": {"name": "rowwise_cv"}}, trials=30, seed=SEED).rows()
    low, high = result.confidence_interval()
    assert (result.estimate.mean(), np.mean(high - low)) == pytest.approx((row["estimate_mean"], row["width"]))


def test_its_loss_punishes_a_narrow_and_a_wide_interval():
    tables, truths = zip(*fixed_rule_trials(200), strict=True)
    result, count = result_of(np.stack(tables, axis=1)), len(truths)
    critical = {alpha: critical_value(alpha / 2, result.df) for alpha in (0.01, 0.05, 0.1)}
    widths = 1 / result.estimate.std(axis=1) / count
    evidence = Evidence(result, critical, np.array(truths), np.arange(count) % 2 == 0, np.zeros(count), widths)
    assert evidence.loss(Constants()) < min(evidence.loss(Constants(rows=rows)) for rows in (0.5, 5))
