"""The tests that no installed library has, against their formulas written out as loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import calib
from calib.significance.inversion import invert_pvalue

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators)
def test_conservative_z(rng):
    (a, b), (halves_a, halves_b) = rng.normal(size=(2, 4)), rng.normal(size=(2, 3, 2, 4))
    variance = np.mean([(one.mean() - other.mean()) ** 2 / 2 for one, other in halves_a - halves_b])
    z = (np.mean(a - b) - 0.2) / np.sqrt(variance)
    result = calib.conservative_z(a, b, halves_a=halves_a, halves_b=halves_b, null=0.2)
    assert (result.statistic, result.pvalue) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@given(generators)
def test_pseudo_bootstraps(rng):
    a, b = rng.normal(size=(2, 6, 4))
    first, *further = (a - b).mean(axis=1)
    t = first / np.std(further, ddof=1)
    plain, corrected = calib.pseudo_bootstrap(a, b), calib.corrected_pseudo_bootstrap(a, b, n_train=90, n_test=10)
    assert (plain.statistic, plain.df) == pytest.approx((t, 4))
    assert (corrected.statistic, corrected.df) == pytest.approx((t / np.sqrt(1 + 4 / 9), 4))


@given(generators)
def test_halvings(rng):
    d = rng.normal(size=(5, 2))
    blocked = calib.blocked_t(d[:3], null=0.2)
    assert (blocked.statistic, blocked.df) == pytest.approx(((d[:3].mean() - 0.2) / d[:3].std(), 5))
    v = [np.sum((pair - pair.mean()) ** 2) for pair in d]
    assert calib.t_5x2cv(d, null=0.2).statistic == pytest.approx((d[0, 0] - 0.2) / np.sqrt(np.mean(v)))
    assert calib.f_5x2cv(d, null=0.2).pvalue == pytest.approx(stats.f.sf(np.sum((d - 0.2) ** 2) / (2 * sum(v)), 10, 5))


@given(generators, st.integers(3, 5), st.sampled_from([0, 0.45, 3]))
def test_nested_cv(rng, k, drift):
    repeats, n = 3, 23
    folds = np.array([rng.permutation(n) % k for _ in range(repeats)])
    outer = rng.normal(size=(repeats, n))
    inner = rng.normal(size=(repeats, k, n)) + drift
    excess, inner_losses = [], []
    for r in range(repeats):
        for j in range(k):
            held, rest = outer[r, folds[r] == j], inner[r, j, folds[r] != j]
            excess.append((rest.mean() - held.mean()) ** 2 - held.var(ddof=1) / len(held))
            inner_losses.extend(rest)
            inner[r, j, folds[r] == j] = np.nan
    floor = np.std(inner_losses, ddof=1) / np.sqrt(n)
    error = np.clip(np.sqrt(max(0, (k - 1) / k * np.mean(excess))), floor, np.sqrt(k) * floor)
    centre = np.mean(inner_losses) - (1 + (k - 2) / k) * (np.mean(inner_losses) - outer.mean())
    result = calib.nested_cv(2 * outer, outer, inner_a=2 * inner, inner_b=inner, folds=folds)
    assert (result.estimate, result.standard_error) == pytest.approx((centre, error))
    for ignored in (np.nan, 0.0, 1e50):
        given = np.where(np.isnan(inner), ignored, inner)
        alone = calib.nested_cv(outer, inner_a=given, folds=folds)
        assert (alone.estimate, alone.standard_error) == pytest.approx((centre, error))
        np.testing.assert_array_equal(given, np.where(np.isnan(inner), ignored, inner))


def sharp_by_search(halves, null):
    repeats, sums, gaps = len(halves), halves.sum(axis=1), halves[:, 0] - halves[:, 1]

    def q(r):
        between = np.sum((sums - sums.mean()) ** 2) / (2 * (1 - 2 * r))
        return 2 * repeats * (halves.mean() - null) ** 2 / (1 + 2 * (repeats - 1) * r) + between + np.sum(gaps**2) / 2

    def objective(r):
        return 2 * repeats * np.log(q(r)) + np.log(1 + 2 * (repeats - 1) * r) + (repeats - 1) * np.log(1 - 2 * r)

    grid = np.linspace(0, 0.499, 5000)
    best = np.argmin(objective(grid))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    r = optimize.minimize_scalar(objective, bounds=bounds, options={"xatol": 1e-12}).x
    return (halves.mean() - null) / np.sqrt(q(r) / (2 * repeats) * (1 / (2 * repeats) + (repeats - 1) * r / repeats))


@pytest.mark.parametrize("repeats", [3, 8, 30, 200])
def test_sharp_finds_the_better_minimum(repeats):
    rng = np.random.default_rng(repeats)
    halves = rng.normal(size=(60, repeats, 2))
    halves -= rng.uniform(-1, 1, (60, 1, 1)) * halves.mean(axis=2, keepdims=True)
    halves[0, :, 1], halves[1, :, 1] = halves[0, :, 0], -halves[1, :, 0]  # no spread within repeats; none between
    nulls = 10 ** rng.uniform(-2, 2, 60)
    expected = [sharp_by_search(*case) for case in zip(halves, nulls, strict=True)]
    assert calib.sharp(halves, null=nulls).statistic == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("repeats", [3, 8, 30, 200])
@pytest.mark.parametrize("level", [0.7, 0.95, 0.999])
def test_sharp_interval_is_the_inverted_test(repeats, level):
    rng = np.random.default_rng(repeats)
    halves = rng.normal(size=(60, repeats, 2)) + np.linspace(0, 3, 60)[:, None, None] * rng.normal(
        size=(60, repeats, 1)
    )
    halves[::2, :, 1] *= -1
    result = calib.sharp(halves)
    expected = invert_pvalue(result.pvalue_at, result.estimate, result.spread, 1 - level)
    np.testing.assert_allclose(result.confidence_interval(level), expected, rtol=1e-7, atol=1e-9)


def test_sharp_with_three_repeats_has_no_99_percent_interval():
    assert calib.sharp([[1, 2], [3, 1], [2, 2]]).confidence_interval(0.99) == (-np.inf, np.inf)  # |z| < sqrt(6)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_inversion_recovers_the_t_interval(alternative):
    result = calib.from_standard_error([0.0, 1.0, -5.0], [1e-3, 1.0, 50.0], 4, alternative=alternative)
    found = invert_pvalue(result.pvalue_at, result.estimate, 1.0, 0.05)
    np.testing.assert_allclose(found, result.confidence_interval(0.95), rtol=1e-8)


@pytest.mark.parametrize("shares", [(0.02, 0.02), (0.15, 0.05), (0.08, 0.0)])
def test_mcnemar_interval_covers(shares):
    trials = 4000
    draws = np.random.default_rng(1).random((trials, 60))
    low, high = calib.mcnemar(draws < shares[0], draws > 1 - shares[1]).confidence_interval()
    truth = shares[0] - shares[1]
    assert np.mean((low <= truth) & (truth <= high)) > 0.95 - 3 * np.sqrt(0.05 * 0.95 / trials)
