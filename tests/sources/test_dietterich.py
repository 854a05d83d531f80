import numpy as np
import pytest
from monte_carlo import assert_mean, assert_within_error
from scipy import stats
from studies import DIETTERICH, only_row, run

import calib
from calib._base.seeds import Trials
from calib.sources.count_tables import CountTables
from calib.study.simulated_pair import SimulatedPair
from calib_kernels.sources.dietterich import look_up


def scores(problem, resampling, trials=20_000):
    blocks = list(calib.simulate(problem, resampling, trials=trials))
    parts = ([block.extra.get(f"halves_{role}", getattr(block, role)) for block in blocks] for role in "ab")
    return [np.concatenate(part).reshape(trials, -1) for part in parts]


def assert_drawn_from(drawn, distribution):
    edges = np.unique(distribution.ppf(np.linspace(0.002, 0.998, 30)))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * len(drawn)
    counts = np.bincount(np.searchsorted(edges, drawn), minlength=len(expected))
    assert stats.chisquare(counts, expected).pvalue > 1e-4


@pytest.mark.parametrize(("rows", "given"), [(30, 11), (300, 160), (20_000, 9_900)])
def test_tables_draw_from_scipys_distributions(rows, given):
    seeds, counts = Trials(0, 0, 100).seeds(), np.full((100, 1000), given, np.int32)
    tables = CountTables()
    assert_drawn_from(look_up(seeds, 0, counts, tables.binomial(rows, rows, 0.3), 1).ravel(), stats.binom(given, 0.3))
    drawn = look_up(seeds, 1, counts, tables.hypergeometric(rows, rows // 3), 1).ravel()
    assert_drawn_from(drawn, stats.hypergeom(rows, given, rows // 3))


@pytest.mark.parametrize(
    "resampling",
    [
        {"name": "random_splits", "k": 3},
        {"name": "random_splits", "k": 2, "train_fraction": 0.2},
        {"name": "kfold", "k": 3, "repeats": 2},
        {"name": "blocked_halves", "repeats": 2},
        {"name": "halved_kfold", "k": 2, "repeats": 3},
        {"name": "halved_splits", "k": 2, "halvings": 1},
    ],
)
def test_counts_match_the_row_by_row_simulation(resampling, monkeypatch):
    problem = {"source": "dietterich", "n": 51, "error_rate": 0.5, "advantage": 0.1}
    by_counts = scores(problem, resampling)
    monkeypatch.setattr(SimulatedPair, "has_shortcut", lambda self, splitter: False)
    by_rows = scores(problem, resampling)

    def moments(a, b):
        values = np.c_[a - 0.5, b - 0.6]
        return np.c_[values, (values[:, :, None] * values[:, None]).reshape(len(a), -1)]

    assert_mean(moments(*by_counts) - moments(*by_rows), 0)
    # Both see the same data sets, so their differences correlate.
    gaps = [(a - b).mean(axis=1) for a, b in (by_counts, by_rows)]
    assert stats.pearsonr(*gaps, alternative="greater").pvalue < 1e-4


def test_single_split_tests_have_their_exact_sizes():
    problem = DIETTERICH | {"error_rate": [0.1, 0.2, 0.3, 0.4]}
    test = {"name": ["mcnemar", "two_proportions"], "method": "continuity", "test_fraction": 1 / 3}
    result = run(problem, test, trials=40_000)
    exact = {"mcnemar": [0.0257, 0.0320, 0.0345, 0.0368], "two_proportions": [0.0552, 0.0586, 0.0637, 0.0712]}
    for name, sizes in exact.items():
        for row, size in zip(result.rows(test=name), sizes, strict=True):
            assert_within_error(row["type1"], size, row["type1_se"])


def test_jitter_moves_both_learners_in_folds_only():
    problem = DIETTERICH | {"error_rate": 0.4, "fold_jitter": 0.2}
    a, b = scores(problem, "kfold", 2000)
    shared_by_kind = -((0.4 / 2) ** 2) / 30
    assert_mean(((a - 0.4) * (b - 0.4)).mean(axis=1), 0.2**2 / 3 + shared_by_kind)
    assert np.array_equal(scores(problem, "5x2cv", 50), scores(problem | {"fold_jitter": 0}, "5x2cv", 50))


@pytest.mark.parametrize("metric", ["error", "accuracy"])
def test_advantage_is_the_truth_whatever_the_metric(metric):
    row = only_row(DIETTERICH | {"advantage": 0.05, "metric": metric}, "corrected_t", trials=2000)
    assert (row["truth"], row["truth_se"], row["tied"]) == (pytest.approx(0.05), 0, False)
    assert_within_error(row["estimate_mean"], 0.05, row["estimate_sd"] / np.sqrt(2000))
