"""Advice on a table, against the engine's own study of that table and against closed forms."""

import json
import math
import shlex
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numba.core.compiler_lock import global_compiler_lock
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from typer.testing import CliRunner

import calib
from calib._base.metrics import METRICS
from calib.advice import simulation
from calib.advice.call import learner_keys
from calib.advice.choice import attainable, in_table_order
from calib.advice.tally import Tally, levels_from, measured
from calib.cli import app

RNG = np.random.default_rng(3)
X = RNG.normal(size=(100, 1))
TABLE = {"x": X[:, 0], "y": 0.4 * X[:, 0] + RNG.normal(size=100)}
PROBLEM = {"source": "table", "path": TABLE, "label": "y", "n": 100, "a": "least_squares", "b": "constant"}
# The cap on trials ends a run long before this limit, which only allows for a first compilation.
UNHURRIED = {"time_limit": 600, "workers": 1}


def template(**figures):
    return replace(calib.advise(n=100).recommended, **figures)


@pytest.fixture(scope="module")
def advice():
    return calib.advise(TABLE, "y", "least_squares", "constant", budget=10, difference=0.4, **UNHURRIED)


@pytest.fixture(scope="module")
def row(advice):
    test = {"name": advice.recommended.test, **advice.recommended.keys}
    return calib.run({"problem": PROBLEM, "test": test}, trials=simulation.MOST_TRIALS, seed=1, workers=1).rows()[0]


def test_the_figures_are_the_engines(advice, row):
    best = advice.recommended
    for name in ("type1", "power", "truth"):
        assert abs(getattr(best, name) - row[name]) < 4 * math.hypot(getattr(best, f"{name}_se"), row[f"{name}_se"])
    # The engine's shift is the worse side's, and its truth has up to twice the error of the trials' mean.
    assert abs(row["truth"]) < best.detectable_shift < row["detectable_shift"] + 4 * 2 * best.detectable_shift_se
    assert (best.n_train, best.fits) == (row["n_train"], row["fits"])


def test_the_power_for_the_pairs_own_advantage_is_its_power(advice):
    best = advice.recommended
    again = calib.advise(TABLE, "y", "least_squares", "constant", budget=10, difference=best.truth, **UNHURRIED)
    assert again.recommended.real_power == best.power < 0.8


def test_the_answer_is_whole_and_its_call_runs(advice):
    best = advice.recommended
    assert best.label == calib.advise(n=100, budget=10).recommended.label
    assert all(part in str(advice) for part in (best.test, f"{best.n_train} of your 100", "one of 0.4", "leads"))
    assert json.loads(advice.to_json())["recommended"]["type1"] == best.type1
    assert len(advice.plot().axes) == 3
    result = eval(advice.call)
    assert (result.test, result.n_train) == (best.test, best.n_train)


def test_a_pilot_stands_in_for_slow_learners(advice, monkeypatch):
    simulated = advice.recommended
    monkeypatch.setattr(simulation, "FEWEST_TRIALS", 10**12)
    advice = calib.advise(TABLE, "y", "least_squares", "constant", budget=10, difference=0.4, **UNHURRIED)
    best = advice.recommended
    assert (advice.basis, best.type1) == ("pilot", best.atlas_type1)
    assert f"one real comparison of {best.fits} fits" in advice.notes[0]
    assert abs(best.detectable_shift - simulated.detectable_shift) < 3 * best.detectable_shift_se
    assert abs(best.truth - simulated.truth) < 2 * best.truth_se
    assert (best.real_power > 0.8) == (best.detectable_shift < 0.4)


def test_a_raw_table_and_a_pipeline_that_drawn_data_sets_can_break():
    rows = pd.DataFrame(TABLE).assign(ward=[*"ab" * 50], visits=np.arange(100) // 2)
    rows.loc[::9, "x"] = np.nan

    class Fussy(LinearRegression):
        def predict(self, X):
            if len(np.unique(X[X[:, 0] != -9], axis=0)) < np.sum(X[:, 0] != -9):
                raise ValueError("a row came twice")
            return super().predict(X)

    filled = SimpleImputer(strategy="constant", fill_value=-9)
    pipeline = make_pipeline(make_column_transformer((filled, ["x"]), (OneHotEncoder(), ["ward"])), Fussy())
    advice = calib.advise(rows, "y", pipeline, "least_squares", groups="visits", budget=5, **UNHURRIED)
    assert (advice.basis, advice.n_groups) == ("pilot", 50)
    assert "a row came twice" in advice.notes[0]
    assert any("Empty cells were filled" in note for note in advice.notes)
    assert advice.call.startswith("calib.compare(pipeline, 'least_squares', rows, 'y', groups='visits'")
    assert eval(advice.call).n_groups == 50


def test_repeated_patients_stop_it_and_their_groups_give_the_true_sign(tmp_path, monkeypatch):
    """A tree can look up a patient's label by the number, which is of no use for a new patient."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(simulation, "MOST_TRIALS", 40)
    rng, patient = np.random.default_rng(0), np.arange(600) // 3
    x, noise = rng.normal(size=(2, 200))[:, patient]
    pd.DataFrame({"patient_id": patient, "x": x, "ill": x + noise > 0}).to_csv("my rows.csv", index=False)

    def run(command):
        return CliRunner().invoke(app, shlex.split(command)[1:])

    keys = "--label ill --a tree --b least_squares --budget 5 --time-limit 600 --workers 1 --json"
    question = run(f"calib advise --data 'my rows.csv' {keys}").exception
    assert isinstance(question, calib.InputError)
    grouped, ignored, kept = (line for line in str(question).splitlines() if line.startswith("  calib advise"))
    assert "--ignore patient_id" in ignored
    with_groups, without = (json.loads(run(command).stdout) for command in (grouped, kept))
    assert with_groups["recommended"]["truth"] < 0 < without["recommended"]["truth"]
    assert eval(with_groups["call"]).estimate < 0


def test_the_time_limit_ends_a_fit_that_would_not():
    class Sleeper(DummyRegressor):
        def fit(self, X, y):
            time.sleep(600)

    started = time.monotonic()
    advice = calib.advise(TABLE, "y", Sleeper(), "constant", time_limit=2, workers=1)
    assert time.monotonic() - started < 60  # one fit would take ten times that
    assert advice.basis == "atlas"
    assert "time limit" in advice.notes[0]
    assert advice.call.startswith("calib.compare(a, 'constant', TABLE, 'y'")


def normal_tally(trials, understated, levels, seed=0):
    """A z test whose standard error is too small by a known factor."""
    estimate = np.random.default_rng(seed).normal(3, 1, trials)
    result = calib.from_standard_error(estimate, 1 / understated)
    low, high = np.stack([result.accepted_nulls(level) for level in levels], axis=-1)
    return Tally(estimate, result.pvalue, result.degenerate, low, high)


def test_a_liberal_z_test_has_its_known_figures_at_the_threshold_that_mends_it():
    found = measured(template(), normal_tally(20_000, 1.5, levels_from(0.05)), 0.05, difference=2.0)
    assert found.verdict == "fails"
    assert abs(found.type1 - math.erfc(1.96 / 1.5 / math.sqrt(2))) < 4 * found.type1_se
    assert found.calibrated_alpha == 0.0025  # its size is 0.044 there, and 0.061 at 0.005
    margin = 3.0233 / 1.5
    assert abs(found.detectable_shift - (margin + 0.8416)) < 4 * found.detectable_shift_se
    assert abs(found.real_power - math.erfc((margin - 2) / math.sqrt(2)) / 2) < 4 * found.real_power_se


def test_few_trials_do_not_hide_rejections_or_claim_certainty():
    rates = [normal_tally(10, 1, [0.05], seed).type1(0.05) for seed in range(2000)]
    assert np.mean([one.value for one in rates]) > 0.05  # their own mean as the truth would give 0.039
    assert min(one.se for one in rates) > 0.05


@pytest.mark.parametrize(
    ("own_verdict", "verdict", "shift", "fail_share", "order"),
    [
        ("undecided", "holds", 5.0, 0.05, ["first", "rival"]),  # a few safe trials are no reason for a blind design
        ("holds", "holds", 0.98, 0.05, ["first", "rival"]),
        ("holds", "holds", 0.8, 0.05, ["rival", "first"]),
        ("holds", "undecided", 0.8, 0.05, ["first", "rival"]),
        ("holds", "holds", 0.5, 0.3, ["first"]),
        ("fails", "holds", 0.98, 0.3, ["rival", "first"]),
        ("fails", "holds", 1.5, 0.05, ["first", "rival"]),
    ],
)
def test_only_clear_evidence_overrules_the_atlas(own_verdict, verdict, shift, fail_share, order):
    shared = {"detectable_shift_se": 0.02, "calibrated_alpha": 0.02}
    first = template(test="first", verdict=own_verdict, detectable_shift=1.0, atlas_fail_share=0.1, **shared)
    rival = template(test="rival", verdict=verdict, detectable_shift=shift, atlas_fail_share=fail_share, **shared)
    assert [one.test for one in in_table_order([first, rival])] == order


def test_a_learner_may_be_spelt_as_a_call():
    assert learner_keys("sklearn.svm.SVC(C=2, kernel='linear')", "a") == {
        "learner": "sklearn.svm.SVC",
        "C": 2,
        "kernel": "linear",
    }


ON_TABLE = {"data": TABLE, "label": "y", "a": "tree", "b": "constant"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "either n"),
        ({"n": 100, "data": TABLE}, "either n"),
        ({"n": 5}, "n = 5.*20"),
        ({"n": 100, "budget": 0}, "budget = 0"),
        ({"n": 100, "alpha": 0.2}, "alpha = 0.2.*0.01, 0.05, 0.1"),
        ({"n": 100, "difference": 0.1}, "needs a table"),
        ({"n": 100, "groups": "x"}, "needs a table"),
        ({"n": 100, "metric": "aux"}, "metric = 'aux' is unknown"),
        (ON_TABLE | {"groups": "z"}, "groups = 'z'"),
        ({"data": TABLE}, "label is missing"),
        (ON_TABLE | {"label": "z"}, "label = 'z'"),
        (ON_TABLE | {"b": None}, "b is missing"),
        (ON_TABLE | {"a": "tree(3)"}, "a = 'tree.3.'"),
        (ON_TABLE | {"a": "tree(max_depth=depth)"}, "should be a name"),
        (ON_TABLE | {"a": "tree(max_depth=[1, 2])"}, "max_depth"),
        (ON_TABLE | {"a": "knn(n_neighbors=500)"}, "n_neighbors = 500"),
        (ON_TABLE | {"time_limit": math.nan}, "time_limit = nan"),
        (ON_TABLE | {"difference": -1}, "difference = -1"),
        (ON_TABLE | {"data": {"x": X[:, 0], "y": X[:, 0] > 0}, "difference": 2}, "error is a share"),
        (ON_TABLE | {"data": {"x": X[:9, 0], "y": X[:9, 0]}}, "9 rows"),
    ],
)
def test_bad_input_is_refused(keys, message):
    with pytest.raises(calib.InputError, match=message):
        calib.advise(**keys)


def test_learners_that_nearly_agree_are_promised_no_more_than_a_sign_test_can_give():
    quiet = template(detectable_shift=0.01, real_power=1.0)
    assert attainable(quiet, METRICS["brier"], 100, 0.05, 0.05) == quiet
    best = attainable(quiet, METRICS["error"], 100, 0.05, 0.05)
    # Six disagreements, all one way, are the fewest that give p <= 0.05.
    assert stats.poisson.sf(5, 100 * best.detectable_shift) == pytest.approx(0.8)
    assert best.real_power == pytest.approx(stats.poisson.sf(5, 5))


def test_a_rare_class_gets_a_design_that_compare_can_run(monkeypatch):
    monkeypatch.setattr(simulation, "MOST_TRIALS", 40)
    rows = {"x": X[:, 0], "y": np.where(np.arange(100) < 3, "yes", "no")}
    advice = calib.advise(rows, "y", "naive_bayes", "constant", metric="f1", budget=10, **UNHURRIED)
    assert advice.recommended.stratify
    assert eval(advice.call).scores_a.size == advice.recommended.fits


def test_a_pilots_time_leaves_out_compiling(monkeypatch):
    def compiling_first(*arguments):
        with global_compiler_lock:
            time.sleep(0.6)
        return ["a tally"]

    monkeypatch.setattr(simulation, "run_trials", compiling_first)
    problem = calib.Study(PROBLEM, {"name": "kfold_t"}).problems[0]
    pilot, _ = simulation.run_pilot(problem, template(), SimpleNamespace(seed=0, alpha=0.05))
    assert pilot.seconds_per_fit * pilot.design.fits < 0.3
