"""Trees and forests equal a twin that grows every node and scores every cut exactly, ties included."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_cases import LAYOUTS, QUIRKS, Case, each_split, make_case, pack_splits
from scipy.special import entr
from slow_trees import SlowTree

from calib.learners.forest import Forest
from calib.learners.tree import Tree
from calib_kernels.arrays import Datasets
from calib_kernels.learners.trees import fit
from calib_kernels.learners.trees import grow as trees
from calib_kernels.learners.trees.column_order import column_order
from calib_kernels.learners.trees.few_values import ENTROPY_ERROR, ENTROPY_OFFSET, entropy_terms, rough_entropy

TASKS = [(0, None), (2, None), (2, "squared_error"), (2, "entropy"), (5, "gini"), (5, "log_loss")]
SEEDS = st.integers(0, 2**32)
STOPS = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 5),
        "min_samples_leaf": st.integers(1, 5),
        "min_samples_split": st.integers(2, 12),
        "min_deviance": st.sampled_from([0.01, 0.1, 0.25, 0.5, 1.0]),
    },
)


def by_each_grower(learner, case):
    """Predictions and shares: by counts, then by the scan for two classes, wherever they apply; then by the rest."""

    def answers():
        predictions = learner.predict(*case)
        return predictions, learner.predict(*case, probabilities=True) if case.data.n_classes else predictions[
            ..., None
        ]

    found = [answers()]
    with patch.object(fit, "few_thresholds", return_value=None):
        found.append(answers())
        with patch.object(fit, "MOST_VALUES", 0):
            return [*found, answers()]


def assert_equals_twin(learner, case, twin_values):
    answers = by_each_grower(learner, case)
    for where, X, y, new in each_split(case):
        expected = twin_values(where, X, y, new)
        for predictions, shares in answers:
            np.testing.assert_allclose(shares[where], expected, rtol=1e-12, atol=1e-12)
            if case.data.n_classes:
                np.testing.assert_array_equal(predictions[where], expected.round(9).argmax(1))


def assert_tree_equals_twin(case, **keys):
    def twin(where, X, y, new):
        return SlowTree(X, y, case.data.n_classes, **keys).leaves(new, np.arange(len(y)))

    assert_equals_twin(Tree(**keys), case, twin)


def fitted_once(X, y, new, n_classes):
    """The case that trains on all of `X` and predicts `new`."""
    data = Datasets(np.vstack([X, new])[None].astype(float), np.r_[y, np.zeros(len(new))][None], n_classes)
    return Case(data, pack_splits([[len(y) + np.arange(len(new))]], [[[]]], len(y)), np.ones(1, np.uint64))


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@given(seed=SEEDS, quirk=st.sampled_from(QUIRKS), layout=st.sampled_from(LAYOUTS), stops=STOPS)
def test_tree(n_classes, criterion, seed, quirk, layout, stops):
    case = make_case(seed, n_classes, quirk, layout, n=30, n_features=3, trials=1, n_splits=2)
    assert_tree_equals_twin(case, criterion=criterion, **stops)


@pytest.mark.parametrize(("n_classes", "criterion"), TASKS)
@given(seed=SEEDS, stops=STOPS, n_values=st.integers(2, 4), unit=st.sampled_from([1, 0.1, 1e-200, 1e200]))
def test_tree_where_most_cuts_tie(n_classes, criterion, seed, stops, n_values, unit):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, n_values, (40, 4))
    y = rng.integers(0, n_classes, 40) if n_classes else rng.integers(-1, 2, 40) * unit
    new = rng.integers(0, 7, (60, 8)) / 2  # many lie on a threshold
    case = fitted_once(np.c_[X, 3 - X], y, new, n_classes)
    if n_classes:
        assert_tree_equals_twin(case, criterion=criterion, **stops)
    else:
        expected = SlowTree(case.data.X[0, :40], y, 0, **stops).leaves(new, np.arange(40))
        np.testing.assert_allclose(Tree(**stops).predict(*case)[0, 0] / unit, expected[:, 0] / unit, atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("n_features", [2, 5, 9])
@pytest.mark.parametrize("min_samples_leaf", [1, 3])
def test_tree_where_the_highest_peak_may_part_equal_values(n_classes, n_features, min_samples_leaf):
    rng = np.random.default_rng(n_features)
    X = rng.permuted(np.tile(np.arange(48) // 6, (n_features, 1)), axis=1).T
    y = np.sort(rng.integers(0, n_classes or 9, 48))  # so that equal values stand in order of their labels
    case = fitted_once(X, y, rng.uniform(0, 8, (60, n_features)), n_classes)
    assert_tree_equals_twin(case, min_samples_leaf=min_samples_leaf)


@pytest.mark.parametrize(("n_classes", "criterion"), [(0, None), (2, None), (4, "gini"), (4, "entropy")])
@given(
    seed=SEEDS,
    quirk=st.sampled_from(["plain", "constant_column", "duplicate_rows", "few_values", "rare_class"]),
    layout=st.sampled_from(LAYOUTS),
    stops=STOPS,
    n_drawn=st.sampled_from([1, 2, 4, 6]),
    bootstrap=st.booleans(),
)
def test_forest(n_classes, criterion, seed, quirk, layout, stops, n_drawn, bootstrap):
    case = make_case(seed, n_classes, quirk, layout, n=24, n_features=6, trials=1, n_splits=2)

    def twin(where, X, y, new):
        tree = SlowTree(X, y, n_classes, criterion=criterion, n_drawn=n_drawn, **stops)
        return tree.forest_means(new, case.seeds[where[0]], where[1], 2, bootstrap)

    forest = Forest(criterion=criterion, n_estimators=2, max_features=n_drawn, bootstrap=bootstrap, **stops)
    assert_equals_twin(forest, case, twin)


@pytest.mark.parametrize(("n_classes", "criterion"), [(0, None), (2, None), (4, "entropy")])
@pytest.mark.parametrize("quirk", ["plain", "few_values", "duplicate_rows"])
def test_a_few_trees_on_wide_data_need_no_ranks(monkeypatch, n_classes, criterion, quirk):
    case, sorted_shapes = make_case(3, n_classes, quirk, n=60, n_features=200, trials=2, n_splits=1), []
    monkeypatch.setattr(trees, "column_order", lambda X, pool: sorted_shapes.append(X.shape) or column_order(X, pool))

    def twin(where, X, y, new):
        tree = SlowTree(X, y, n_classes, criterion=criterion, n_drawn=5)
        return tree.forest_means(new, case.seeds[where[0]], where[1], 2, True)

    assert_equals_twin(Forest(criterion=criterion, n_estimators=2, max_features=5), case, twin)
    assert set(sorted_shapes) == {(2, 60, 1)}


@pytest.mark.parametrize(("n", "n_classes", "n_values"), [(300, 26, 12), (300, 2, 2), (9000, 7, 16), (9000, 2, 5)])
@pytest.mark.parametrize("min_samples_leaf", [1, 5])
@pytest.mark.parametrize("criterion", ["entropy", "gini"])
def test_the_growers_agree_on_large_data(n, n_classes, n_values, min_samples_leaf, criterion):
    case = make_case(n + n_values, n_classes, n=n, n_features=8, trials=2, n_splits=1)
    np.clip(np.round(case.data.X * n_values / 4), 0, n_values - 1, out=case.data.X)
    assert fit.few_thresholds(case.data, n, min_samples_leaf)
    *quick, plain = by_each_grower(Tree(criterion=criterion, min_samples_leaf=min_samples_leaf), case)
    np.testing.assert_equal(quick, [plain, plain])


@pytest.mark.parametrize("share_of_ones", [0.002, 0.5, 0.998])
def test_the_growers_agree_where_the_labels_are_noise(share_of_ones):
    case = make_case(1, 2, n=20_000, n_features=2, trials=1, n_splits=1)
    case.data.y[:] = np.random.default_rng(1).random(20_000) < share_of_ones
    _, quick, plain = by_each_grower(Tree(max_depth=12), case)
    np.testing.assert_equal(quick, plain)


def test_the_growers_agree_on_many_splits():
    case = make_case(4, 2, layout="ragged", trials=2, n_splits=70)
    _, quick, plain = by_each_grower(Tree(min_samples_leaf=3), case)
    np.testing.assert_equal(quick, plain)


@pytest.mark.parametrize("n", [33, 257, 512, 513])
@pytest.mark.parametrize("quirk", ["plain", "duplicate_rows"])
def test_the_growers_agree_where_a_pool_fits_in_registers(n, quirk):
    _, quick, plain = by_each_grower(Tree(), make_case(n, 2, quirk, n=n, n_features=9))
    np.testing.assert_equal(quick, plain)


@pytest.mark.parametrize("crowded", [np.s_[1, :, 0], np.s_[1, :60]])
def test_a_later_data_set_may_have_too_many_values_for_counts(crowded):
    case = make_case(2, 3, "few_values", n=120, n_features=3, trials=2, n_splits=1)
    case.data.X[crowded] += np.random.default_rng(2).random(case.data.X[crowded].shape)
    assert fit.few_thresholds(case.data, 120, 1) is None
    assert_tree_equals_twin(case, max_depth=3)


def test_zeros_of_both_signs_are_one_value():
    X = np.array([[-0.0], [0.0], [-0.0], [0.0], [1.0]])
    assert_tree_equals_twin(fitted_once(X, [0, 1, 0, 1, 1], X, 2))


@pytest.mark.parametrize("n", [2, 7, 255, 2**16 - 1])
def test_the_rough_entropy_is_within_its_stated_error(n):
    right = np.arange(n + 1)
    per_row = rough_entropy.__wrapped__(np.float32(right), n, entropy_terms(n)) / n + ENTROPY_OFFSET
    assert np.abs(per_row - entr(right / n) - entr(1 - right / n)).max() < ENTROPY_ERROR - 256 * 2**-22


@pytest.mark.parametrize("pool", [1, 2, 25, 3000])
def test_column_order_is_a_stable_argsort(pool):
    rng = np.random.default_rng(pool)
    z, largest = rng.standard_normal((2, pool + 3)), np.finfo(float).max
    columns = [z, 0 * z, z.round(), np.exp(30 * z), np.tanh(z) * largest, (9 * z).round() * 5e-324, np.sort(-z)]
    X = np.stack(columns, -1)
    order, ranks = column_order(X, pool)
    np.testing.assert_array_equal(order, np.argsort(X[:, :pool].transpose(0, 2, 1), kind="stable"))
    np.testing.assert_array_equal(ranks, np.argsort(order))


@pytest.mark.parametrize("low", [1.0, 1 + 2**-52, 5e-324, 1.7e308, -1.7e308])
def test_neighbouring_floats_are_told_apart(low):
    X = np.array([[low], [np.nextafter(low, np.inf)]])
    assert Tree().predict(*fitted_once(X, [0, 1], X, 2)).tolist() == [[[0, 1]]]


@pytest.mark.parametrize("n_classes", [0, 2])
def test_a_tree_may_be_as_deep_as_it_has_rows(n_classes):
    X, y = np.arange(4000)[:, None], np.arange(4000) % 2  # each cut peels off one row
    np.testing.assert_array_equal(Tree().predict(*fitted_once(X, y, X, n_classes))[0, 0], y)


@pytest.mark.parametrize("key", ["min_samples_leaf", "min_samples_split"])
def test_a_count_past_the_rows_leaves_the_root(key):
    X = np.arange(4)[:, None] * np.ones(8)
    tree = Tree(criterion="entropy", max_depth=10**30, **{key: 10**30})
    assert tree.predict(*fitted_once(X, [2, 1, 2, 1], X, 3)).tolist() == [[[1, 1, 1, 1]]]
