"""Each standard error against the spread of many repeats, and the rule for agreement against cases worked by hand."""

import math

import numpy as np
import pytest
from scipy import stats

import calib
from calib_experiments.claims import Claim
from calib_experiments.estimates import Estimate, correlation, highest_on_new_trials, mean, rates
from calib_experiments.nadeau_bengio.verdicts import shifted_power
from calib_experiments.replicability import measures

REPEATS = 400


def assert_calibrated(estimates, truth):
    values, errors = np.array([(one.value, one.se) for one in estimates]).T
    assert abs(values.mean() - truth) < 4 * values.std() / math.sqrt(REPEATS)
    assert abs(errors.mean() / values.std() - 1) < 4 / math.sqrt(2 * REPEATS)


@pytest.mark.parametrize(
    ("ours", "se", "inside", "agrees"),
    [
        (1, 0, True, True),
        (2.19, 0.1, False, True),
        (2.2, 0.1, False, False),
        (0.9, 0, False, False),
        (math.nan, 1, False, False),
    ],
)
def test_the_rule_for_agreement(ours, se, inside, agrees):
    claim = Claim("x", 1, 2, ours, se)
    assert (claim.inside, claim.agrees) == (inside, agrees)


def test_no_rejection_in_a_few_trials_refutes_nothing():
    few, many = (Estimate.of(np.zeros(trials)).at_least("exceeds 0.05", 0.05) for trials in (20, 200))
    assert (few.agrees, many.agrees) == (True, False)  # the chances of no rejection at 0.05 are 0.36 and 0.00004


def test_a_claim_that_cannot_fail_is_refused():
    size, other = Estimate.of(np.arange(50) < 9), Estimate.of(np.arange(50) < 4)
    for claim in (
        lambda: size.claim("x", 0, 1),
        lambda: size.at_least("x", 0),
        lambda: mean([size, other] * 7).at_most("x", 1),
        lambda: (size - other).at_least("x", -1),
        lambda: Claim("x", 0, 1, 0.2, 0.1),
    ):
        with pytest.raises(calib.InputError, match="cannot fail"):
            claim()
    assert (size - other).claim("x", 0, 1).range_in_words == "at least 0"


@pytest.mark.parametrize("trials", [2, 4, 20, 100, 1000])
@pytest.mark.parametrize("level", [0.05, 0.1])
def test_a_rate_at_the_level_is_seldom_called_above_or_below_it(trials, level):
    hits = np.arange(trials + 1)
    sides = np.array([Estimate.of(np.arange(trials) < count).side(level) for count in hits])
    # A 95% interval, with the steps of a count: the exact chance of a wrong word.
    assert stats.binom.pmf(hits, trials, level)[sides != 0].sum() < 0.065
    assert sides[-1] == 1


def test_sums_of_rates_on_shared_trials():
    draws = np.random.default_rng(0).random((REPEATS, 500))
    found = [mean([Estimate.of(u < 0.3), Estimate.of(u < 0.4)]) - Estimate.of(u < 0.25) for u in draws]
    assert_calibrated(found, 0.1)


def test_picking_the_highest_adds_no_bias():
    draws = np.random.default_rng(0).random((REPEATS, 20, 200))
    assert_calibrated([highest_on_new_trials(map(Estimate.of, u < 0.2)) for u in draws], 0.2)


def test_power_at_like_size_undoes_a_narrow_interval():
    draws = np.random.default_rng(0).normal(5, 1, (REPEATS, 2000))
    critical = stats.norm.ppf(0.95)
    power = stats.norm.sf(critical - 2) + stats.norm.sf(critical + 2)
    assert_calibrated([shifted_power(x - 0.5, x + 0.5, 5, 2, like_size=True) for x in draws], power)


def test_replicability_of_coins_with_uniform_chances():
    rng = np.random.default_rng(0)
    found = [measures(rng.binomial(4, rng.random(500)), 4) for _ in range(REPEATS)]
    for name in "agree", "again":
        assert_calibrated([one[name] for one in found], 2 / 3)


def test_correlation_of_equally_correlated_splits():
    class Stored:
        def __init__(self, splits):
            self.trials = {"split_mean": splits.mean(axis=1), "split_variance": splits.var(axis=1, ddof=1)}

        def each_trials(self, rows):
            yield rows[0], self.trials

    rng, found = np.random.default_rng(0), []
    for _ in range(REPEATS):
        splits = rng.normal(0, 1, (1000, 1)) + rng.normal(0, 2, (1000, 10))
        rho = 1 - splits.var(axis=1, ddof=1).mean() / splits.var()
        found.append(correlation(Stored(splits), {"rho": rho, "k": 10}))
    assert_calibrated(found, 0.2)


@pytest.mark.parametrize("measure", ["type1", "power"])
def test_rates_are_those_of_the_summary(measure):
    problem = {"source": "gaussians", "n": 60, "a": "least_squares", "b": "tree"}
    result = calib.run({"problem": problem, "test": {"name": ["resampled_t", "t_5x2cv"]}}, trials=100)
    rows = result.rows()[::-1]
    for row, found in zip(rows, rates(result, measure, rows), strict=True):
        assert (found.value, found.se) == pytest.approx((row[measure], row[f"{measure}_se"]))
