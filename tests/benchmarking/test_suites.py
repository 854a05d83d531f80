"""The suites have what the manual promises, and the shipped records are those of today's code."""

from collections import Counter

import pytest

import calib
from calib._base.metrics import METRICS
from calib.benchmarking.league import League
from calib.benchmarking.records import RIVALS_FOLDER, records_of, rows_at, stored_rivals
from calib.benchmarking.suites import ALPHAS, SEED, SUITES, TABLES, TRIALS, problems_of
from calib.learners import LEARNERS
from calib_experiments.atlas.studies import OURS, RIVALS

WIDE = problems_of("wide")


def test_wide_covers_every_kind():
    kinds = Counter(kind for problem in WIDE for kind in problem.kinds)
    assert 2 * kinds["table"] == len(WIDE) >= 300
    assert min(kinds[kind] for kind in ("boosting", "AUC or F1", "groups", "rare class")) >= 30
    assert kinds["near-identical"] >= 50
    assert {name for problem in WIDE for name in problem.learners} == set(LEARNERS)
    assert {problem.metric.name for problem in WIDE} == set(METRICS)
    assert (min(problem.keys["n"] for problem in WIDE), max(problem.keys["n"] for problem in WIDE)) == (50, 2000)
    assert len(League.of(stored_rivals("wide", 0.05), WIDE).findable) >= 80


@pytest.mark.parametrize("suite", TABLES)
def test_tables_are_as_declared_and_never_drawn_thin(suite):
    for table in TABLES[suite]:
        coded = calib.Study(table.keys | {"n": 50, "a": "knn"}, {"name": "kfold_t"}).problems[0].source.coded
        assert (*coded.X.shape, coded.n_classes) == (table.rows, table.features, table.classes)
        assert table.classes != 2 or min(coded.y.mean(), 1 - coded.y.mean()) == pytest.approx(table.rarest, abs=1e-3)
        drawn = [one.keys for one in problems_of(suite) if one.keys["source"] == table.keys["source"]]
        assert 0 < 10 * max(keys["n"] for keys in drawn) <= table.rows
        assert not any(keys["replace"] for keys in drawn)


def test_confirmation_shares_no_table_with_wide():
    wide, confirmation = (
        {one.keys["source"] for one in problems_of(suite) if "table" in one.kinds} for suite in TABLES
    )
    assert wide.isdisjoint(confirmation)


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("alpha", ALPHAS)
def test_every_problem_has_its_rivals(suite, alpha):
    rows = stored_rivals(suite, alpha)
    for test in (
        "rowwise_cv",
        "corrected_t",
        "corrected_kfold_t",
        "t_5x2cv",
        "f_5x2cv",
        "sharp",
        "wald_cv",
        "holdout_z",
    ):
        wanted = {one.name for one in problems_of(suite) if one.metric.is_mean or test not in ("wald_cv", "holdout_z")}
        assert {row["problem"] for row in rows if row["test"] == test} == wanted
    assert {row["trials"] for row in rows} == {TRIALS}
    assert sum(file.stat().st_size for file in RIVALS_FOLDER.iterdir()) < 3_000_000


@pytest.mark.parametrize(
    ("suite", "kind"), [("wide", "groups"), ("wide", "boosting"), ("confirmation", "table"), ("classic", "stable")]
)
def test_a_rerun_gives_the_stored_records(suite, kind):
    problems = (one for one in problems_of(suite) if kind in one.kinds and "tie" not in one.keys)
    problem = min(problems, key=lambda one: one.keys["n"])
    result = calib.run({"problem": problem.keys, "test": [RIVALS[3], *OURS]}, trials=TRIALS, seed=SEED, workers=1)
    stored = {(row["problem"], row["test"], row["keys"]): row for row in stored_rivals(suite, 0.05)}
    for row in rows_at(records_of([result]), 0.05):
        kept = stored[row["problem"], row["test"], row["keys"]]
        assert row["truth"] == pytest.approx(kept["truth"], rel=1e-4)
        for counts in ("false_alarms", "detections"):  # another processor may round a p-value across a threshold
            assert row[counts] == pytest.approx(kept[counts], abs=2)
