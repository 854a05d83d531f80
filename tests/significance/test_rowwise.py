"""rowwise_cv against its formula written out plainly, and what a whole test must keep."""

import numpy as np
import pandas as pd
import pytest
from monte_carlo import Z
from scipy import stats
from sklearn import metrics

import calib
from calib import InputError
from calib.significance.rowwise.result import Constants

C = Constants()


def scores(seed, kind, repeats=6, n=40):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((2, 1, n)) + 0.5 * rng.standard_normal((2, repeats, n)) + [[[0.5]], [[0]]]
    if kind == "sparse":
        return values[0] > 0, (values[0] > 0) ^ (values[1] > 1.8)
    return tuple(values > 0 if kind == "binary" else values**2)


def dealt(seed, repeats, n, k):
    return np.random.default_rng(seed).permuted(np.tile(np.arange(n) % k, (repeats, 1)), axis=1)


def two_point_gap(learners):
    second, third = (np.mean([stats.moment(one.ravel(), order) for one in learners]) for order in (2, 3))
    return np.sqrt(4 * second + (third / second) ** 2)


def slow_statistic(a, b, k, null, groups=None, class_share=None):
    """The manual's formula, line by line."""
    rows = [np.asarray(one, float) for one in (a, b) if one is not None]
    raw, units = rows[0] - rows[1] if b is not None else rows[0], rows
    if groups is not None:
        member = np.equal.outer(groups, np.unique(groups)).astype(float)
        units = [one.mean() + (one - one.mean()) @ member * member.shape[1] / len(member) for one in rows]
        raw = raw @ member
    d = units[0] - units[1] if b is not None else units[0]
    n, m = d.shape[1], d.mean()
    of_rows, of_repeats = d.mean(axis=0).std() / np.sqrt(n), np.sqrt(k - 1) * d.mean(axis=1).std(ddof=1)
    error = C.rows * of_rows + C.repeats * of_repeats
    lean = C.skew * np.clip(stats.skew(d.ravel()) / np.sqrt(n), -1, 1)
    if b is not None:
        lean += C.tilt * np.sqrt(of_repeats / (of_rows + of_repeats)) * m / error / (1 + (m / error / C.reach) ** 2)
    rare = n / rows[0].shape[1] / class_share if class_share else 0
    step, share = max(two_point_gap(units), rare), np.mean(np.abs(raw) > 1e-12) if b is not None else 1
    unseen = 3 / 1.96**2 * (1 - share) / (1 + C.fade * n * share) * max(step, two_point_gap(rows))
    tail = C.tail * step * np.sqrt(d.var() / (d.var() + sum(one.var() for one in units)))
    slope = (unseen + tail + C.rare * rare) / n
    return (m - null) / np.sqrt((error * np.exp(lean * np.sign(null - m))) ** 2 + slope * abs(m - null))


@pytest.mark.parametrize("kind", ["binary", "sparse", "skewed"])
@pytest.mark.parametrize("is_pair", [True, False])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_equals_the_plain_formula(kind, is_pair, is_grouped):
    for seed in range(3):
        (a, b), k = scores(seed, kind), 3 + seed
        b, groups = b if is_pair else None, np.random.default_rng(seed).integers(15, size=40) if is_grouped else None
        result, df = calib.rowwise_cv(a, b, k=k, groups=groups, null=0.1), len(set(groups)) - 1 if is_grouped else 39
        assert result.statistic == pytest.approx(slow_statistic(a, b, k, 0.1, groups))
        assert result.pvalue == pytest.approx(2 * stats.t.sf(abs(result.statistic), df))
        at_ends = [slow_statistic(a, b, k, end, groups) for end in result.confidence_interval(0.9)]
        assert at_ends == pytest.approx(stats.t.isf([0.05, 0.95], df))


ORACLES = {
    "auc": lambda y, p: metrics.roc_auc_score(y, p) if len(set(y)) == 2 else 0.5,
    "f1": lambda y, p: metrics.f1_score(y, p, zero_division=0),
    "macro_f1": lambda y, p: metrics.f1_score(y, p, average="macro"),
    "rmse": lambda y, p: np.sqrt(metrics.mean_squared_error(y, p)),
}


def slow_pseudo_values(oracle, y, predictions, folds):
    values = np.empty(predictions.shape)
    for own, predicted, fold_of in zip(values, predictions, folds, strict=True):
        parts = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
        wholes = [oracle(y[rows], predicted[rows]) for rows in parts]
        for rows, whole in zip(parts, wholes, strict=True):
            without = np.array([oracle(y[rows[rows != row]], predicted[rows[rows != row]]) for row in rows])
            pseudo = whole + (len(rows) - 1) * (without.mean() - without)
            own[rows] = np.mean(wholes) + (pseudo - np.mean(wholes)) * len(y) / len(parts) / len(rows)
    return values


@pytest.mark.parametrize("metric", ORACLES)
def test_a_metric_goes_through_the_jackknife_of_each_fold(metric):
    rng, folds = np.random.default_rng(0), dealt(0, 2, 23, 3)
    y = rng.permutation(np.arange(23) % 3 if metric == "macro_f1" else np.arange(23) < 5).astype(int)
    noisy = y + rng.normal(0, 0.6, (2, 2, 23))
    a, b = np.clip(noisy.round(), 0, y.max()) if "f1" in metric else noisy.round(1)
    result = calib.rowwise_cv(a, b, metric=metric, y_true=y, folds=folds, null=0.05)
    first, second = (slow_pseudo_values(ORACLES[metric], y, one, folds) for one in (a, b))
    first, second = (second, first) if metric == "rmse" else (first, second)
    share = 5 / 23 if metric in ("auc", "f1") else None
    assert result.estimate == pytest.approx(np.mean(first - second))
    assert result.statistic == pytest.approx(slow_statistic(first, second, 3, 0.05, class_share=share))


def test_predictions_of_a_mean_metric_equal_their_scores():
    rng = np.random.default_rng(0)
    y, (a, b) = rng.choice(["cat", "dog"], 30), rng.choice(["cat", "dog"], (2, 4, 30))
    by_predictions = calib.rowwise_cv(a, b, metric="error", y_true=y)
    assert by_predictions.confidence_interval() == pytest.approx(calib.rowwise_cv(a == y, b == y).confidence_interval())


@pytest.mark.parametrize("kind", ["binary", "sparse", "skewed"])
def test_mirrors_rescales_and_ignores_a_common_shift(kind):
    a, b = (np.asarray(one, float) for one in scores(1, kind))
    low, high = calib.rowwise_cv(a, b).confidence_interval()
    assert calib.rowwise_cv(b, a).confidence_interval() == pytest.approx((-high, -low))
    assert calib.rowwise_cv(7 - a, 7 - b, lower_is_better=True).confidence_interval() == pytest.approx((low, high))
    for scale in 1e-60, 1e60:
        ends = calib.rowwise_cv(scale * a, scale * b).confidence_interval()
        assert np.divide(ends, scale) == pytest.approx((low, high))


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("level", [0.3, 0.5, 0.95, 0.999])
def test_the_pvalue_at_an_end_is_the_level(alternative, level):
    result = calib.rowwise_cv(*scores(2, "skewed"), alternative=alternative)
    ends = [end for end in result.confidence_interval(level) if np.isfinite(end)]
    assert result.pvalue_at(np.array(ends)) == pytest.approx([1 - level] * (1 + (alternative == "two-sided")))


def test_a_batch_equals_its_members_whatever_their_groups():
    a, b = np.stack([scores(seed, "skewed") for seed in range(3)], axis=1)
    groups = np.arange(40) // np.array([[2], [4], [7]])
    each = [calib.rowwise_cv(*own[:2], groups=own[2]).pvalue for own in zip(a, b, groups, strict=True)]
    assert calib.rowwise_cv(a, b, groups=groups).pvalue == pytest.approx(each)


def test_tables_pair_by_their_labels():
    a, b = (pd.DataFrame(one) for one in scores(0, "skewed"))
    assert calib.rowwise_cv(a, b.iloc[::-1, ::-1]).pvalue == pytest.approx(calib.rowwise_cv(a.values, b.values).pvalue)


@pytest.mark.parametrize("wrong", [0, 1, 150])
def test_learners_that_never_disagree_get_the_rule_of_three(wrong):
    right = np.tile(np.arange(600) >= wrong, (5, 1))
    for scores_of_both in right, ~right:
        result = calib.rowwise_cv(scores_of_both, scores_of_both)
        assert result.degenerate
        assert result.pvalue == 1
        assert result.confidence_interval() == pytest.approx((-3 / 600, 3 / 600), rel=0.01)
    high = calib.rowwise_cv(right, right, groups=np.arange(600) // 3).confidence_interval().high
    assert high == pytest.approx(3 / 200, rel=0.02)


def test_scores_that_show_no_scale_give_no_bound():
    result = calib.rowwise_cv(np.full((3, 50), 0.7), np.full((3, 50), 0.4))
    assert result.degenerate
    assert result.pvalue == 1
    assert result.confidence_interval() == (-np.inf, np.inf)


def test_three_positives_prove_little():
    y = np.arange(300) < 3
    perfect, blind = np.tile(y, (16, 1)).astype(float), np.zeros((16, 300))
    folds = np.hstack([dealt(0, 16, 3, 3), dealt(1, 16, 297, 3)])
    assert calib.rowwise_cv(perfect, blind, metric="auc", y_true=y, folds=folds).pvalue > 0.05


@pytest.mark.parametrize("disagreements", [(2, 2), (7, 7), (3.5, 0), (12, 4), (60, 60)])
def test_holds_its_level_on_fixed_rules(disagreements):
    """The data say that nothing varies between repeats, so the test has only the rows to go by."""
    first, second = np.divide(disagreements, 200)
    draws = np.random.default_rng(0).random((4000, 1, 200)).repeat(2, axis=1)
    a, b = (draws < first) | (draws > 0.9), ((first <= draws) & (draws < first + second)) | (draws > 0.9)
    rate = np.mean(calib.rowwise_cv(a, b, null=first - second).pvalue <= 0.05)
    assert rate <= 0.05 + Z * np.sqrt(0.05 * 0.95 / 4000)


FOLDS = dealt(0, 6, 40, 4)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"a": np.ones((1, 40)), "b": None}, "2 or more repeats"),
        ({"a": np.ones(40), "b": None}, r"shape \(repeats, n\)"),
        ({"a": np.ones((40, 3)), "b": None}, "40 repeats of 3 rows"),
        ({"b": np.full((6, 40), np.nan)}, r"b\[0, 0\] = nan"),
        ({"k": 11}, "measured on 2 to 10 folds"),
        ({"k": 5, "folds": FOLDS}, "folds holds 4"),
        ({"folds": np.tile(FOLDS[0], (6, 1))}, "the same folds"),
        ({"folds": FOLDS + 4 * np.arange(6)[:, None]}, "runs from 0 to 23"),
        ({"folds": 2 * FOLDS}, "a repeat lacks"),
        ({"folds": FOLDS, "groups": np.arange(40) // 2}, "one group are in different folds"),
        ({"groups": np.zeros(40)}, "2 or more groups"),
        ({"groups": np.arange(39)}, "unequal lengths"),
        ({"metric": "auc"}, "go together"),
        ({"metric": "rmse", "y_true": np.zeros(40)}, "give folds"),
        ({"metric": len, "y_true": np.zeros(40)}, "no value for each row"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        calib.rowwise_cv(**dict(zip("ab", scores(0, "skewed"), strict=True)) | keys)


@pytest.mark.parametrize("metric", ["error", "auc"])
@pytest.mark.parametrize("stratify", [False, True])
def test_a_study_gives_it_the_corrected_ts_estimate(metric, stratify):
    problem = {"source": "gaussians", "n": 60, "a": "naive_bayes", "b": "knn", "metric": metric}
    tests = {"name": ["rowwise_cv", "corrected_kfold_t"], "k": 3, "repeats": 4, "stratify": stratify}
    ours, theirs = calib.run({"problem": problem, "test": tests}, trials=20, workers=1).rows()
    assert (ours["fits"], ours["estimate_mean"]) == (12, pytest.approx(theirs["estimate_mean"]))


@pytest.mark.parametrize("keys", [{"k": 11}, {"repeats": 1}])
def test_a_study_refuses_what_was_not_measured(keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        calib.Study({"source": "gaussians", "n": 60, "a": "knn", "b": "tree"}, {"name": "rowwise_cv"} | keys)
