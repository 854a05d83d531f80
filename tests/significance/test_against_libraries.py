import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_scores import A2, B2, flags
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportions_ztest
from statsmodels.stats.weightstats import ztest

import calib

generators = st.integers(0, 2**32).map(np.random.default_rng)
alternatives = st.sampled_from(["two-sided", "greater", "less"])
IN_STATSMODELS = {"two-sided": "two-sided", "greater": "larger", "less": "smaller"}


@given(generators, st.integers(2, 40), alternatives)
def test_uncorrected_t_and_z(rng, count, alternative):
    a, b = rng.normal(size=(2, count))
    ours = calib.resampled_t(a, b, null=0.1, alternative=alternative)
    theirs = stats.ttest_1samp(a - b, 0.1, alternative=alternative)
    assert (ours.statistic, ours.pvalue) == pytest.approx(tuple(theirs))
    assert ours.confidence_interval(0.9) == pytest.approx(tuple(theirs.confidence_interval(0.9)))
    for test in (calib.holdout_z, calib.wald_cv):
        ours = test(a, b, null=0.1, alternative=alternative)
        expected = ztest(a - b, value=0.1, alternative=IN_STATSMODELS[alternative])
        assert (ours.statistic, ours.pvalue) == pytest.approx(expected)


@given(generators, st.floats(0, 1))
def test_bayesian_probabilities(rng, rope):
    a, b = rng.normal(size=(2, 20))
    posterior = stats.t(19, np.mean(a - b), np.sqrt(np.var(a - b, ddof=1) * (1 / 20 + 1 / 9)))
    ours = calib.bayesian_t(a, b, k=10, rope=rope)
    within = posterior.cdf(rope) - posterior.cdf(-rope)
    expected = posterior.sf(rope), within, posterior.cdf(-rope)
    assert (ours.prob_a_better, ours.prob_equivalent, ours.prob_b_better) == pytest.approx(expected, abs=1e-12)
    assert ours.pvalue == pytest.approx(min(1, 2 * (1 - max(expected[0], expected[2]))))


@given(st.integers(0, 60), st.integers(1, 60), alternatives)
def test_counts(only_a, only_b, alternative):
    a, b = flags(only_a, only_b)
    exact = stats.binomtest(only_a, only_a + only_b, alternative=alternative)
    assert calib.mcnemar(a, b, alternative=alternative).pvalue == pytest.approx(exact.pvalue)
    for method in ["plain", "continuity"] if only_a != only_b else ["plain"]:
        ours = calib.mcnemar(a, b, method=method)
        theirs = mcnemar([[30, only_a], [only_b, 4]], exact=False, correction=method == "continuity")
        assert (ours.statistic, ours.pvalue) == pytest.approx((theirs.statistic, theirs.pvalue))
    ours = calib.two_proportions(a, b, alternative=alternative)
    expected = proportions_ztest([a.sum(), b.sum()], [len(a)] * 2, alternative=IN_STATSMODELS[alternative])
    assert (ours.statistic, ours.pvalue) == pytest.approx(expected)


def test_corrections():
    pvalues = np.random.default_rng(0).integers(0, 30, (3, 8)) / 100
    for name in ("holm", "bonferroni"):
        expected = [multipletests(row, method=name)[1] for row in pvalues]
        np.testing.assert_allclose(getattr(calib, name)(pvalues), expected)


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pa.table])
def test_several_models(container):
    scores = {"a": A2, "b": B2, "c": A2[::-1]}
    pairs = calib.pairwise(container(scores), calib.kfold_t, correction="bonferroni")
    assert [pair[:2] for pair in pairs] == [("a", "b"), ("a", "c"), ("b", "c")]
    for a, b, _, adjusted in pairs:
        assert adjusted == pytest.approx(min(1, 3 * stats.ttest_rel(scores[a], scores[b]).pvalue))
    against_b = calib.pairwise(container(scores), calib.kfold_t, baseline="b")
    assert [pair[:2] for pair in against_b] == [("a", "b"), ("c", "b")]
    assert calib.friedman(container(scores)).models == ("a", "b", "c")


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(
    ("count", "levels"), [(7, 5), (9, 10**6), (14, 8), (30, 10**6), (50, 10**6), (51, 10**6), (60, 40)]
)
def test_wilcoxon_sees_the_ties_that_rounding_hides(count, levels, alternative):
    a, b = np.random.default_rng(count).integers(0, levels, (2, 3, count))
    ours = calib.wilcoxon(a / 10 + 0.7, b / 10 + 0.7, alternative=alternative)
    theirs = np.transpose([stats.wilcoxon(row, alternative=alternative) for row in a - b])
    np.testing.assert_allclose([ours.statistic, ours.pvalue], theirs)


def test_wilcoxon_interval_is_the_tabled_one():
    values = np.random.default_rng(0).normal(size=10)
    means = sorted((values[i] + values[j]) / 2 for i in range(10) for j in range(i + 1))
    result = calib.wilcoxon(values)
    # For 10 pairs, the two-sided 5% critical rank sum is 8.
    assert (result.estimate, *result.confidence_interval()) == pytest.approx((means[27], means[8], means[-9]))


@given(generators, st.integers(3, 14))
def test_friedman(rng, models):
    scores = rng.integers(0, 5, (12, models))
    ours = calib.friedman(scores * 0.1, baseline=0)
    assert (ours.statistic, ours.pvalue) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    assert ours.mean_ranks == pytest.approx(ranks)
    assert calib.friedman(-scores, lower_is_better=True).mean_ranks == pytest.approx(ranks)
    plain = 12 * 12 / (models * (models + 1)) * (np.sum(ranks**2) - models * (models + 1) ** 2 / 4)
    assert ours.uncorrected_statistic == pytest.approx(plain, abs=1e-9)
    z = (ranks[0] - ranks[1:]) / np.sqrt(models * (models + 1) / (6 * 12))
    assert [pair.statistic for pair in ours.comparisons] == pytest.approx(z)
    assert [pair.adjusted_pvalue for pair in ours.comparisons] == pytest.approx(calib.holm(2 * stats.norm.sf(abs(z))))
    assert calib.friedman([scores, scores[::-1], scores * 0]).pvalue == pytest.approx([ours.pvalue, ours.pvalue, 1])
