"""The engine against a slow, obvious simulation in NumPy, and its summary against the definitions."""

import numpy as np
import pytest
from monte_carlo import assert_within_error
from scipy import stats
from studies import CLASSES, DIETTERICH, REGRESSION, only_row, run

import calib
from calib._base.rates import AcceptedNulls, calibrated_thresholds
from calib.storage import blocks


def plain_differences(rng, trials, k, n=60, n_test=12):
    x = rng.standard_normal((trials, 1, n))
    y = x + np.sqrt(20) * rng.standard_normal((trials, 1, n))
    order = rng.random((trials, k, n)).argsort()
    x, y = (np.take_along_axis(values, order, axis=2) for values in (x, y))
    x, y = (values - values[..., n_test:].mean(axis=2, keepdims=True) for values in (x, y))
    slope = np.sum((x * y)[..., n_test:], axis=2, keepdims=True) / np.sum(x[..., n_test:] ** 2, axis=2, keepdims=True)
    return ((y - slope * x) ** 2 - y**2)[..., :n_test].mean(axis=2)


def test_rates_match_an_independent_simulation():
    row = only_row(REGRESSION, {"name": "corrected_t", "k": 5}, trials=20_000)
    d = plain_differences(np.random.default_rng(0), 20_000, 5)
    margin = stats.t.isf(0.025, 4) * np.sqrt((1 / 5 + 12 / 48) * d.var(axis=1, ddof=1))
    assert_within_error(row["truth"], d.mean(), stats.sem(d.mean(axis=1)))
    for name, null in ("type1", row["truth"]), ("power", 0):
        assert_within_error(row[name], np.mean(abs(d.mean(axis=1) - null) > margin), np.sqrt(2) * row[f"{name}_se"])


@pytest.mark.parametrize("problem", [REGRESSION, CLASSES])
def test_every_column_follows_its_definition(problem):
    test = {"name": "corrected_t", "k": 6}
    result = run(problem, test, trials=1000, alpha=[0.05, 0.2])
    simulated = list(calib.simulate(problem, test, trials=1000))
    a, b = (np.concatenate([getattr(block, role) for block in simulated]) for role in "ab")
    tested = calib.corrected_t(a, b, n_train=48, n_test=12, lower_is_better=True)
    for row in result.rows():
        alpha, truth, d = row["alpha"], row["truth"], b - a
        at_truth = np.where(tested.degenerate & row["tied"], tested.pvalue, tested.pvalue_at(truth))
        low, high = tested.confidence_interval(1 - alpha)
        threshold = max(p for p in at_truth if np.mean(at_truth <= p) <= alpha)
        wilson = stats.binomtest(int(np.sum(tested.pvalue <= alpha)), 1000).proportion_ci(method="wilson")
        undetected = [end for end in np.r_[low, high] if np.mean((low > end) | (high < end)) < 0.8]
        expected = {
            "type1": np.mean(at_truth <= alpha),
            "power": np.mean(tested.pvalue <= alpha),
            "power_low": wilson.low,
            "power_high": wilson.high,
            "calibrated_alpha": threshold,
            "adjusted_power": np.mean(tested.pvalue <= threshold),
            "width": np.mean(high - low),
            "detectable_shift": max(max(undetected) - truth, truth - min(undetected)),
            "estimate_sd": d.mean(axis=1).std(ddof=1),
            "degenerate": tested.degenerate.mean(),
            "n_train": 48,
            "n_test": 12,
            "fits": 6,
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert row["rho"] == pytest.approx(1 - d.var(axis=1, ddof=1).mean() / d.var(ddof=1), abs=1e-3)
        curve = result.rejection_rate(null=[truth + 0.1], rows=[row])
        assert curve["rate"].to_pylist() == [np.mean(tested.pvalue_at(truth + 0.1) <= alpha)]


def test_a_simulated_truth_widens_the_error_of_type1():
    row = only_row(CLASSES, {"name": "corrected_t", "alternative": "greater"}, trials=2000)
    assert row["type1_se"] > 1.05 * np.sqrt(row["type1"] * (1 - row["type1"]) / 2000)
    assert row["width"] is None
    assert row["detectable_shift"] > 0


def test_detectable_shift_counts_ranges_that_lie_past_the_null():
    centres = np.arange(10.0)
    assert AcceptedNulls(centres - 1.25, centres + 1.25).detectable_shift(4.0) == 4.25
    assert AcceptedNulls(centres - 0.1, centres + 0.1).detectable_shift(4.0) == 0


def test_there_is_no_threshold_where_the_smallest_p_value_is_too_common():
    assert calibrated_thresholds(np.array([0.0] * 10 + [0.5] * 90), [0.05, 0.1]) == [None, 0.0]
    assert calibrated_thresholds(np.array([0.01] * 3 + [0.02] * 4 + [1.0] * 93), [0.05]) == [0.01]


def test_a_threshold_never_parts_p_values_that_are_equal_but_for_rounding():
    problem = {"source": "noise", "n": 100, "a": "tree", "b": "naive_bayes"}
    test, alphas = {"name": "resampled_t", "k": 3, "test_fraction": 0.1}, [0.05, 0.1, 0.15, 0.2, 0.3]
    pvalues = np.concatenate([block.pvalue for block in calib.simulate(problem, test, trials=2000)])
    exact = pvalues.round(10)
    assert len(set(exact)) < len(set(pvalues))

    def size_at(level):
        return max(size for p in set(exact) if (size := np.mean(exact <= p)) <= level)

    for row, alpha in zip(run(problem, test, trials=2000, alpha=alphas).rows(), alphas, strict=True):
        size, step = size_at(alpha), np.sqrt(alpha * (1 - alpha) / 2000)
        moved = (size_at(alpha + step) - size_at(alpha - step)) / 2
        assert np.mean(exact <= row["calibrated_alpha"] + 1e-10) == row["adjusted_power"] == size
        assert row["adjusted_power_se"] == pytest.approx(np.sqrt(size * (1 - size) / 2000 + moved**2))


def test_identical_learners_are_degenerate_and_never_rejected():
    names = ["corrected_t", "f_5x2cv", "mcnemar", "paired_bootstrap", "holdout_z", "sharp"]
    for row in run(CLASSES | {"b": "tree"}, {"name": names}, trials=20).rows():
        assert (row["truth"], row["truth_se"], row["type1"], row["power"], row["degenerate"]) == (0, 0, 0, 0, 1)


def test_a_test_of_zero_alone_has_a_type1_only_where_tied():
    tied, apart = run(DIETTERICH | {"advantage": [0, 0.1]}, "mcnemar").rows()
    assert tied["type1"] == tied["power"]
    assert apart["type1"] is None
    assert apart["power"] > 0


def test_one_learner_has_its_raw_score_and_no_power():
    a, b, difference = run(REGRESSION | {"quantity": ["a", "b", "difference"]}, "corrected_t").rows()
    assert (a["truth"], b["truth"]) == pytest.approx((49 / 48 * 21, 49 / 48 * 46 / 45 * 20))
    assert difference["estimate_mean"] == pytest.approx(b["estimate_mean"] - a["estimate_mean"])
    alone = only_row({key: REGRESSION[key] for key in REGRESSION if key != "b"}, "corrected_t")
    assert (alone["quantity"], alone["type1"], alone["power"]) == ("a", a["type1"], None)


def test_reading_a_column_at_a_time_gives_the_same_summary(monkeypatch):
    whole = run(CLASSES, {"name": ["corrected_t", "mcnemar"]}).summary
    monkeypatch.setattr(blocks, "GROUP_ROWS", 10)
    monkeypatch.setattr(blocks, "WHOLE_TRIALS", 10)
    assert run(CLASSES, {"name": ["corrected_t", "mcnemar"]}).summary.equals(whole)
