"""Two one-sided tests against statsmodels, against each test's own one-sided forms, and against its interval."""

import math

import numpy as np
import pytest
from statsmodels.stats.weightstats import ttost_paired

import calib

RNG = np.random.default_rng(0)
A, B = RNG.exponential(size=(2, 4, 30))  # skewed, so that the bootstrap's intervals are lopsided
RIGHT_A, RIGHT_B = RNG.random((2, 4, 60)) < 0.8
TESTS = {
    "corrected_t": lambda **keys: calib.corrected_t(A, B, n_train=90, n_test=10, **keys),
    "no spread": lambda **keys: calib.kfold_t(np.ones((4, 9)) * [[0], [0.1], [0.5], [-2]], np.zeros((4, 9)), **keys),
    "bca": lambda **keys: calib.paired_bootstrap(A, B, interval="bca", n_resamples=400, rng=0, **keys),
    "sharp": lambda **keys: calib.sharp(A.reshape(4, 15, 2), B.reshape(4, 15, 2), **keys),
    "wilcoxon": lambda **keys: calib.wilcoxon(A[:2, :9], B[:2, :9], **keys),
    "mcnemar": lambda **keys: calib.mcnemar(RIGHT_A, RIGHT_B, **keys),
    "permutation": lambda **keys: calib.permutation(A, B, n_resamples=400, rng=0, **keys),
    "rope": lambda **keys: calib.bayesian_t(A, B, k=10, rope=0.3, **keys),
}


@pytest.mark.parametrize("margin", [0.5, (-0.2, 0.9)])
def test_the_p_value_is_statsmodels(margin):
    low, high = margin if isinstance(margin, tuple) else (-margin, margin)
    expected = [ttost_paired(a, b, low, high)[0] for a, b in zip(A, B, strict=True)]
    assert calib.resampled_t(A, B).equivalence(margin).pvalue == pytest.approx(expected)
    assert calib.resampled_t(A[1], B[1], null=0.3).equivalence(margin).pvalue == pytest.approx(expected[1])


@pytest.mark.parametrize("name", TESTS)
def test_the_verdict_turns_where_the_margin_meets_the_interval(name):
    result = TESTS[name]()
    low, high = result.confidence_interval(0.8)
    for margin in np.maximum(-low, high)[:2, None] + [-1e-4, 1e-4]:
        for one in margin[margin > 0]:
            found = result.equivalence(one, alpha=0.1)
            np.testing.assert_array_equal(found.equivalent, (-one < low) & (high < one))
            np.testing.assert_allclose([found.low, found.high], [low, high], atol=1e-12)


@pytest.mark.parametrize("name", ["corrected_t", "no spread", "bca", "sharp", "wilcoxon"])
def test_any_alternative_gives_the_larger_of_the_one_sided_p_values(name):
    above, below = TESTS[name](alternative="greater", null=-0.4), TESTS[name](alternative="less", null=0.7)
    for result in above, below:
        assert result.equivalence((-0.4, 0.7)).pvalue == pytest.approx(np.maximum(above.pvalue, below.pvalue))
    assert below.equivalence((-0.4, math.inf)).pvalue == pytest.approx(above.pvalue)


def test_the_sentence_and_the_truth_value_follow_the_verdict():
    result = calib.from_standard_error(0, 1)
    assert (bool(result.equivalence(2)), bool(result.equivalence(1))) == (True, False)
    assert "within 1 is not shown (90% interval -1.645 to 1.645); p = 0.159" in str(result.equivalence(1))
    assert "shown for 1 of 2" in str(calib.from_standard_error([0, 5], 1).equivalence(2))


@pytest.mark.parametrize("margin", [0, -0.1, math.nan, math.inf, "0.1", None, True, (0.2, 0.1), (0, 1, 2), [[1], 2]])
def test_a_bad_margin_is_refused(margin):
    with pytest.raises(calib.InputError, match="margin = "):
        calib.from_standard_error(0, 1).equivalence(margin)


def test_a_level_for_alpha_and_a_test_without_an_interval_are_refused():
    with pytest.raises(calib.InputError, match=r"alpha = 0\.95"):
        calib.from_standard_error(0, 1).equivalence(1, 0.95)
    with pytest.raises(calib.InputError, match="needs a test with an interval"):
        calib.f_5x2cv(A[0, :10].reshape(5, 2), B[0, :10].reshape(5, 2)).equivalence(1)
