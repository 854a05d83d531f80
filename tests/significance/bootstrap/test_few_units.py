"""Rare classes, few examples and few seeds: no resample lacks a class, and the test keeps its level."""

import numpy as np
import pytest
from monte_carlo import Z
from scipy import stats

import calib


def rare(positives, n=40):
    y = np.arange(n) < positives
    noise = np.random.default_rng(0).random(n)
    return y, y + noise / 2, np.where(y, noise / 3, noise)


@pytest.mark.parametrize("interval", ["percentile", "bca"])
@pytest.mark.parametrize("layout", ["rows", "groups", "seeds"])
def test_three_positives_can_show_a_large_lead(layout, interval):
    y, sharp, blunt = rare(3)
    options = {"groups": np.arange(40) % 20} if layout == "groups" else {}
    if layout == "seeds":
        sharp, blunt, options = [sharp] * 3, [blunt, blunt**2, blunt * 2], {"seeds": True}
    result = calib.paired_bootstrap(sharp, blunt, y_true=y, metric="auc", interval=interval, rng=0, **options)
    assert result.replicates.min() > 0.4
    assert result.pvalue < 0.05


@pytest.mark.parametrize("metric", ["auc", "f1", "macro_f1"])
@pytest.mark.parametrize("groups", [None, np.arange(400) % 50])
def test_a_perfect_model_is_perfect_on_every_resample(metric, groups):
    y = np.arange(400) < 2
    result = calib.paired_bootstrap(y, y_true=y, metric=metric, groups=groups, null=0.5, rng=0)
    assert (result.replicates == 1).all()
    assert (result.degenerate, result.pvalue) == (True, 0.5)


@pytest.mark.parametrize("y", [np.arange(30) < 1, np.array(["ill"] * 2 + ["well"] * 28, object)])
def test_a_function_sees_every_class(y):
    seen = set()

    def metric(labels, scores):
        seen.add(len(set(labels)))
        return scores.mean()

    calib.paired_bootstrap(np.arange(30), y_true=y, metric=metric, interval="bca", n_resamples=200, rng=0)
    assert seen == {len(set(y))}


def test_a_response_is_not_taken_for_classes():
    y = np.arange(30) % 15
    result = calib.paired_bootstrap(y * 0, y_true=y, metric=lambda y, _: len(set(y)), n_resamples=50, rng=0)
    assert result.replicates.min() < 15


def assert_size(pvalues):
    assert np.mean(pvalues <= 0.05) <= 0.07 + 2 * np.sqrt(0.07 * 0.93 / len(pvalues))


@pytest.mark.parametrize("positives", [1, 2, 3, 8])
def test_size_of_auc_on_few_positives(positives):
    y = np.tile(np.arange(40) < positives, (2000, 1))
    a, b = np.random.default_rng(0).normal(size=(2, 2000, 40)) + y / 2
    assert_size(calib.paired_bootstrap(a, b, y_true=y, metric="auc", n_resamples=399, rng=0).pvalue)


@pytest.mark.parametrize(("classes", "n", "decay"), [(5, 60, 2), (50, 200, 1.2)])
def test_size_of_macro_f1_on_a_long_tail_of_classes(classes, n, decay):
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, classes + 1) ** decay
    y, *guesses = rng.choice(classes, (3, 600, n), p=shares / shares.sum())
    a, b = np.where(rng.random((2, 600, n)) < 0.7, y, guesses)
    assert_size(calib.paired_bootstrap(a, b, y_true=y, metric="macro_f1", n_resamples=199, rng=0).pvalue)


def test_size_on_few_examples_and_on_few_seeds():
    rng = np.random.default_rng(0)
    assert_size(calib.paired_bootstrap(*rng.normal(size=(2, 2000, 6)), n_resamples=399, rng=0).pvalue)
    a, b = rng.normal(size=(2, 2000, 3, 1)) + rng.normal(size=(2, 2000, 3, 50))
    assert_size(calib.paired_bootstrap(a, b, seeds=True, n_resamples=399, rng=0).pvalue)


@pytest.mark.parametrize(("seeds_of_a", "seeds_of_b", "noise"), [(2, 10, 0.8), (2, 1, 0.8), (2, 2, 0.8), (3, 3, 0.6)])
def test_size_where_the_learner_with_few_seeds_is_the_noisy_one(seeds_of_a, seeds_of_b, noise):
    """Satterthwaite's degrees of freedom are at their worst here."""
    rng, trials = np.random.default_rng(0), 3000
    a = rng.normal(size=(trials, 1, 30)) + rng.normal(size=(trials, seeds_of_a, 1)) * noise
    b = np.zeros((trials, seeds_of_b, 30))
    pvalues = calib.paired_bootstrap(a, b, seeds=True, n_resamples=199, rng=0, workers=1).pvalue
    for alpha in (0.05, 0.01):
        assert np.mean(pvalues <= alpha) <= alpha + Z * np.sqrt(alpha * (1 - alpha) / trials)


@pytest.mark.parametrize("level", [0.8, 0.95, 0.99])
def test_each_part_of_the_variance_has_its_own_critical_value(level):
    rng, tail = np.random.default_rng(0), (1 - level) / 2
    examples, of_a, of_b = rng.normal(size=50), np.array([0.1, 0.25]), np.array([0.0, 0.3, -0.2, 0.1])
    result = calib.paired_bootstrap(examples + of_a[:, None], np.zeros(50) + of_b[:, None], seeds=True, rng=0)
    margin = np.linalg.norm([stats.sem(one) * stats.t.isf(tail, len(one) - 1) for one in (examples, of_a, of_b)])
    low, high = result.confidence_interval(level)
    assert (high - low) / 2 == pytest.approx(margin, rel=0.02)  # the examples' part comes from the resamples
    assert result.pvalue_at([low, high]) == pytest.approx(2 * tail, rel=1e-8)
    assert result.estimate + stats.t.isf(0.025, result.df) * result.standard_error == pytest.approx(
        result.confidence_interval(0.95).high
    )


def test_a_permutation_of_auc_ignores_the_scales():
    y = np.arange(60) % 2
    a, b = np.random.default_rng(0).normal(size=(2, 60)) + y
    plain, scaled = (calib.permutation(a, one, y_true=y, metric="auc", rng=0) for one in (b, 100 * np.exp(b)))
    assert plain.pvalue == scaled.pvalue
