"""A plan's power is that of the test itself, on data drawn at the planned size."""

import pickle

import numpy as np
import pytest
from monte_carlo import assert_within_error
from scipy import stats

import calib


def answers(only_a, only_b, n):
    a, b = np.ones((2, n), int)
    a[:only_b], b[only_b : only_b + only_a] = 0, 0
    return a, b


def standard(rng, *shape):
    values = rng.normal(size=shape)
    return (values - values.mean()) / values.std(ddof=1)


def assert_rejects(result, power):
    rejected = (result.pvalue <= 0.05) & (result.estimate > 0)
    assert_within_error(rejected.mean(), power, np.sqrt(power * (1 - power) / rejected.size))


@pytest.mark.parametrize(("alternative", "sides"), [("two-sided", 2), ("greater", 1), ("less", 1)])
@pytest.mark.parametrize(("alpha", "power"), [(0.05, 0.8), (0.01, 0.95)])
def test_the_textbook_size(alternative, sides, alpha, power):
    scores = 0.3 * standard(np.random.default_rng(0), 5000)
    plan = calib.plan(calib.holdout_z(scores, 0 * scores, alternative=alternative), 0.02, power, alpha=alpha)
    assert plan.n == pytest.approx(((stats.norm.isf(alpha / sides) + stats.norm.ppf(power)) * 0.3 / 0.02) ** 2, abs=2)
    assert plan.power_at(plan.n - 1) < power <= plan.power_at(plan.n)


def test_the_range_is_the_interval_of_a_normal_variance():
    scores = stats.norm.ppf((np.arange(40) + 0.5) / 40)
    plan = calib.plan(calib.holdout_z(scores, 0 * scores), 0.05)
    per_variance = ((stats.norm.isf(0.025) + stats.norm.ppf(0.8)) / 0.05) ** 2
    expected = per_variance * scores.var(ddof=1) * 39 / stats.chi2.isf([0.05, 0.5, 0.95], 39)
    assert [plan.low, plan.n, plan.high] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("test", [calib.mcnemar, calib.holdout_z])
@pytest.mark.parametrize(("share", "difference"), [(0.2, 0.08), (0.06, 0.05), (0.05, 0.05)])
def test_right_and_wrong_answers(test, share, difference):
    plan = calib.plan(test(*answers(round(5000 * share), round(5000 * share), 10_000)), difference)
    chance = np.random.default_rng(1).random((4000, plan.n))
    only_a = chance < (share + difference) / 2
    assert_rejects(test(only_a, ~only_a & (chance < share)), plan.power_at(plan.n))


def test_groups_are_the_units():
    rng = np.random.default_rng(2)

    def study(batch, count, advantage):
        scores = advantage + rng.normal(size=(*batch, count, 1)) + rng.normal(size=(*batch, count, 4))
        scores = scores.reshape(*batch, -1)
        return calib.holdout_z(scores, 0 * scores, groups=np.arange(4 * count) // 4)

    plan = calib.plan(study((), 20_000, 0), 0.9)
    assert (plan.unit, plan.pilot_size) == ("groups", 20_000)
    assert_rejects(study((4000,), plan.n, 0.9), plan.power_at(plan.n))


def with_seeds(rng, batch, seeds, n, advantage=0.0):
    items, of_seeds, both = (rng.normal(size=(*batch, *shape)) for shape in [(1, n), (seeds, 1), (seeds, n)])
    return advantage + items + 0.2 * of_seeds + 2 * both


def test_seeds():
    rng = np.random.default_rng(3)
    pilot = with_seeds(rng, (), 200, 1000)
    plan = calib.plan(calib.paired_bootstrap(pilot, 0 * pilot, seeds=True, n_resamples=50, rng=0), 0.55, seeds=6)
    scores = with_seeds(rng, (1000,), 6, plan.n, 0.55)
    assert_rejects(calib.paired_bootstrap(scores, 0 * scores, seeds=True, n_resamples=200, rng=0, workers=1), 0.8)


@pytest.mark.parametrize("other_seeds", [8, 5])
def test_the_parts_of_the_variance_are_those_of_an_analysis_of_variance(other_seeds):
    a = with_seeds(np.random.default_rng(4), (), 8, 300)
    plan = calib.plan(calib.paired_bootstrap(a, np.zeros((other_seeds, 300)), seeds=True, n_resamples=50, rng=0), 0.1)
    residual = np.square(a - a.mean(0) - a.mean(1)[:, None] + a.mean()).sum() / (7 * 299)
    between = a.mean(1).var(ddof=1) * (other_seeds - 1) / stats.chi2.median(other_seeds - 1)
    items = (a.mean(0).var(ddof=1) - residual / 8) / 300
    parts = np.array([items, (between - residual / 300) / other_seeds, residual / 300 / other_seeds])
    assert list(plan.variance_shares.values()) == pytest.approx(parts / parts.sum(), abs=0.03)


def test_too_few_seeds_are_raised_unless_they_are_fixed():
    scores = with_seeds(np.random.default_rng(5), (), 4, 2000)
    pilot = calib.paired_bootstrap(scores, 0 * scores, seeds=True, n_resamples=50, rng=0)
    free, fixed = calib.plan(pilot, 0.1), calib.plan(pilot, 0.1, seeds=4)
    assert free.seeds > 4
    assert free.power_at(free.n) >= 0.8 > free.power_at(10**9, seeds=4)
    assert "It takes more seeds" in str(free)
    assert "More seeds help most" in str(calib.plan(pilot, 1.0))
    assert fixed.n is None
    assert "no number of items is enough" in str(fixed)
    assert {"4 seeds", "90% range"} <= {text.get_text() for text in fixed.plot().legends[0].get_texts()}


def test_a_metric_of_your_own_plans_as_its_built_in_twin():
    rng = np.random.default_rng(6)
    y, a, b = rng.normal(size=(3, 1200))
    keys = {"y_true": y, "lower_is_better": True, "n_resamples": 200, "rng": 0}
    own = calib.paired_bootstrap(a, b, metric=lambda y, guess: np.abs(y - guess).mean(), **keys)
    own, twin = calib.plan(pickle.loads(pickle.dumps(own)), 0.05), calib.paired_bootstrap(a, b, metric="mae", **keys)
    assert (own.n, own.high) == pytest.approx((calib.plan(twin, 0.05).n, calib.plan(twin, 0.05).high), rel=0.02)


def test_the_range_covers_nine_in_ten():
    needed = ((stats.norm.isf(0.025) + stats.norm.ppf(0.8)) / 0.1) ** 2
    pilots = np.random.default_rng(7).exponential(size=(400, 100))
    plans = [calib.plan(calib.holdout_z(scores, 0 * scores), 0.1) for scores in pilots]
    assert_within_error(np.mean([plan.low <= needed <= plan.high for plan in plans]), 0.9, np.sqrt(0.09 / 400))
