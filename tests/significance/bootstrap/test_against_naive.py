"""Every shortcut against the plain method: the same resamples, written out row by row and scored by scikit-learn."""

import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn_metrics import SKLEARN, class_counts, random_labels, random_predictions

import calib
from calib._base.metrics import METRICS
from calib.significance.bootstrap.comparison import comparison
from calib_kernels.bootstrap.copies import merge_copies
from calib_kernels.bootstrap.swaps import draw_swaps, swapped_totals
from calib_kernels.bootstrap.weights import draw_counts, draw_totals
from calib_kernels.random.streams import child_seeds

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")
SEED = np.uint64(7)
STREAMS = child_seeds(np.array([SEED]), 0, 4).T.copy()
RESAMPLES = 5


def drawn(draw, stream, copies):
    return draw(STREAMS[stream], 0, RESAMPLES, copies[None])[0]


class Case:
    """A test set, and its units: for each, the rows that one copy stands for."""

    def __init__(self, name, layout, n_seeds=1, seeds_of_b=None):
        self.metric = metric = METRICS[name]
        rng, n_classes = np.random.default_rng(1), class_counts(metric)[-1]
        n = 9 if layout != "groups" else 24
        self.y = random_labels(rng, n_classes, n)
        self.a, self.b = random_predictions(rng, metric, n_classes, (2, n_seeds, n))
        self.b = self.b[:seeds_of_b]
        self.groups = rng.permutation(np.arange(n) ** 2 % 11) if layout == "groups" else None
        if layout == "copies":
            rows = np.r_[[0] * 140, 1:n]
            self.y, self.a, self.b = self.y[rows], self.a[:, rows], self.b[:, rows]
        self.scorer = comparison(self.a, self.b, self.y, name, None, self.groups, True, False).scorer(slice(1))
        self.copies = self.scorer.copies[0]
        if layout == "groups":
            self.units = [np.flatnonzero(self.groups == group) for group in np.unique(self.groups)]
        else:
            self.units = [[row] for row in self._unit_rows()]
        assert (self.copies[0] >= 140) == (layout == "copies")

    def _unit_rows(self):
        """Row 0 first if it was merged. The rows merged with it are those that the scorer cannot tell from it."""
        if self.copies[0] == 1:
            return range(len(self.y))
        whole = comparison(self.a, self.b, self.y, self.metric.name, None, None, True, False)
        table = whole.models[0] if whole.labels is None else np.vstack([whole.models[0], whole.labels])
        return [0, *np.flatnonzero((table != table[:, :1]).any(axis=0))]

    def resamples(self):
        """The weights as drawn, with one more unit for each class that a metric of classes would lack."""
        plain = drawn(draw_counts, 0, self.copies)
        if self.metric.name not in ("auc", "f1", "macro_f1"):
            return plain
        completed = self.scorer.holders.complete(plain[None].copy(), STREAMS[0], 0)[0]
        for before, after in zip(plain, completed, strict=True):
            assert (after >= before).all()
            assert (after - before).sum() <= len(set(self.y) - set(self.y[self.rows(before)]))
            assert set(self.y[self.rows(after)]) == set(self.y)
        return completed

    def rank_for_swaps(self):
        if self.metric.name == "auc":
            self.a, self.b = (rankdata(one[..., 1], axis=1) for one in (self.a, self.b))
            self.a, self.b = (np.stack([-one, one], axis=-1) for one in (self.a, self.b))

    def rows(self, weights):
        return np.array(
            [row for unit, count in zip(self.units, weights, strict=True) for row in list(unit) * count], int
        )

    def advantage(self, y, a, b):
        score = SKLEARN[self.metric.name]
        lead = np.array([score(y, first) - score(y, second) for first, second in zip(a, b, strict=True)])
        return -lead if self.metric.lower_is_better else lead

    def advantage_on(self, weights):
        rows = self.rows(weights)
        return self.advantage(self.y[rows], self.a[:, rows], self.b[:, rows])

    def options(self):
        return {"y_true": self.y, "metric": self.metric.name, "groups": self.groups, "n_resamples": RESAMPLES}


each_metric = pytest.mark.parametrize("name", METRICS)
each_layout = pytest.mark.parametrize("layout", ["rows", "copies", "groups"])


@each_metric
@each_layout
def test_bootstrap_over_seeds_and_examples(name, layout):
    case = Case(name, layout, n_seeds=2)
    result = calib.paired_bootstrap(case.a, case.b, seeds=True, rng=SEED, **case.options())
    seeds = drawn(draw_counts, 1, np.ones(2, np.int32))
    weights = case.resamples()
    expected = [np.repeat(case.advantage_on(row), counts).mean() for row, counts in zip(weights, seeds, strict=True)]
    np.testing.assert_allclose(result.replicates, np.sort(expected), atol=1e-12)
    assert result.estimate == pytest.approx(case.advantage(case.y, case.a, case.b).mean(), abs=1e-12)


@each_metric
@pytest.mark.parametrize(("layout", "seeds_of_b"), [("copies", 1), ("groups", 2)])
def test_bootstrap_with_different_numbers_of_seeds(name, layout, seeds_of_b):
    case = Case(name, layout, n_seeds=3, seeds_of_b=seeds_of_b)
    sign = -1 if case.metric.lower_is_better else 1

    def advantage(weights, of_a=None, of_b=None):
        rows = case.rows(weights)
        a, b = ([SKLEARN[name](case.y[rows], one[rows]) for one in model] for model in (case.a, case.b))
        return sign * (np.average(a, weights=of_a) - np.average(b, weights=of_b))

    result = calib.paired_bootstrap(case.a, case.b, seeds=True, interval="bca", rng=SEED, **case.options())
    seeds = (drawn(draw_counts, stream, np.ones(count, np.int32)) for stream, count in [(1, 3), (3, seeds_of_b)])
    np.testing.assert_allclose(result.advantages, [*map(advantage, case.resamples(), *seeds)], atol=1e-12)
    assert result.estimate == pytest.approx(advantage(case.copies), abs=1e-12)
    without_first = case.copies - (np.arange(len(case.copies)) == 0)
    assert case.scorer.jackknife()[0, 0] == pytest.approx(advantage(without_first), abs=1e-12)


@each_metric
@each_layout
def test_permutation(name, layout):
    case = Case(name, layout)
    result = calib.permutation(case.a[0], case.b[0], rng=SEED, **case.options())
    case.rank_for_swaps()
    expected = []
    for swaps in drawn(draw_swaps, 2, case.copies):
        kept, moved = case.rows(case.copies - swaps), case.rows(swaps)
        a, b = (
            np.concatenate([own[:, kept], other[:, moved]], 1) for own, other in [(case.a, case.b), (case.b, case.a)]
        )
        expected.append(case.advantage(case.y[np.r_[kept, moved]], a, b)[0])
    np.testing.assert_allclose(result.replicates, np.sort(expected), atol=1e-12)


@each_metric
@each_layout
def test_jackknife(name, layout):
    case = Case(name, layout, n_seeds=2)
    expected = [case.advantage_on(case.copies - one).mean() for one in np.eye(len(case.copies), dtype=int)]
    np.testing.assert_allclose(case.scorer.jackknife()[0], expected, atol=1e-12)


@pytest.mark.parametrize("name", ["f1", "auc", "rmse"])
@pytest.mark.parametrize("layout", ["rows", "groups"])
def test_a_function_gives_what_its_built_in_twin_gives(name, layout):
    case = Case(name, layout)
    case.rank_for_swaps()
    own = {"metric": SKLEARN[name], "lower_is_better": case.metric.lower_is_better}
    for test, options in [(calib.paired_bootstrap, {"interval": "bca"}), (calib.permutation, {})]:
        built_in = test(case.a[0], case.b[0], rng=0, **case.options(), **options)
        function = test(case.a[0], case.b[0], rng=0, **case.options() | own, **options)
        np.testing.assert_allclose(function.replicates, built_in.replicates, atol=1e-12)
        assert function.pvalue == pytest.approx(built_in.pvalue)
        assert getattr(function, "acceleration", 0) == pytest.approx(getattr(built_in, "acceleration", 0))


@each_metric
def test_one_learner_is_scored_raw(name):
    case = Case(name, "rows")
    result = calib.paired_bootstrap(case.a[0], rng=SEED, **case.options())
    resamples = [case.rows(weights) for weights in case.resamples()]
    expected = [SKLEARN[name](case.y[rows], case.a[0, rows]) for rows in resamples]
    np.testing.assert_allclose(result.replicates, np.sort(expected), atol=1e-12)


@pytest.mark.parametrize(("summing", "storing"), [(draw_totals, draw_counts), (swapped_totals, draw_swaps)])
@pytest.mark.parametrize("singles", [0, 5, 64, 77, 256, 1900])
def test_summing_while_drawing(summing, storing, singles):
    copies = np.array([[80, 70] + [1] * singles + [0] * 3], np.int32)
    values = np.random.default_rng(0).random(copies.shape[1])
    expected = storing(STREAMS[0], 0, 40, copies)[0, 3:] @ values
    np.testing.assert_allclose(summing(STREAMS[0], 3, 40, copies, values[None, None])[0, 0], expected)


@pytest.mark.parametrize(("n", "kinds"), [(1, 1), (300, 3), (3000, 12), (60_000, 400)])
def test_merging_keeps_every_row(n, kinds):
    table = np.random.default_rng(0).integers(kinds, size=(2, n), dtype=np.uint64)
    table[:, ::3] = 0
    rows, copies = merge_copies(table, 16)
    keys = table[0] * np.uint64(kinds) + table[1]
    np.testing.assert_array_equal(np.sort(np.repeat(keys[rows], copies)), np.sort(keys))
    merged = copies > 1
    assert merged.sum() == (np.unique(keys, return_counts=True)[1] >= 16).sum()
    assert merged[: merged.sum()].all()
