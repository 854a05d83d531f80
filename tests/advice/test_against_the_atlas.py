"""Advice without data, against the committed atlas read in the plainest way."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import calib
from calib.benchmarking.league import League
from calib.benchmarking.records import stored_rivals
from calib.benchmarking.suites import ALPHAS, problems_of
from calib.cli import app
from calib_experiments.atlas.page import choosing_page
from calib_experiments.atlas.rowwise_page import rowwise_page
from calib_experiments.atlas.studies import PROBLEMS

ROOT = Path(__file__).parents[2]
TITLES = ["Run", "Cost", "Type I error", "Detects", "More fits"]


@pytest.fixture(scope="module")
def summary():
    return calib.load(ROOT / "results" / "atlas").summary.to_pandas()


def test_the_page_of_advice_is_that_of_the_shipped_rivals():
    page = choosing_page(League.of(stored_rivals("wide", 0.05), problems_of("wide")), problems_of("wide"))
    assert (ROOT / "docs" / "choosing.md").read_text(encoding="utf-8") == page


def test_the_page_on_rowwise_cv_is_that_of_the_shipped_rivals():
    leagues = {(s, alpha): League.of(stored_rivals(s, alpha), PROBLEMS[s]) for s in PROBLEMS for alpha in ALPHAS}
    assert (ROOT / "docs" / "rowwise-cv.md").read_text(encoding="utf-8") == rowwise_page(leagues, PROBLEMS)


def test_the_classic_problems_are_tied_and_apart_as_they_are_named(summary):
    rows = summary[summary.part == "classic-means"].query("test == 'corrected_t' and k == 15 and alpha == 0.05")
    apart = rows.problem.str.endswith("(apart)")
    assert apart.sum() == (~apart).sum() == 75
    assert (rows[apart].truth > rows[apart].estimate_sd / 2).all()
    assert (rows[~apart].truth.abs() <= rows[~apart].estimate_sd / 10 + 4 * rows[~apart].truth_se).all()


@pytest.mark.parametrize(("n", "budget", "alpha"), [(800, 50, 0.05), (60, 10, 0.1), (300, 1, 0.05)])
def test_figures_and_choice_are_those_of_the_committed_summary(summary, n, budget, alpha):
    advice = calib.advise(n=n, budget=budget, alpha=alpha)
    rows = summary[summary.part.isin(["wide-means", "wide-other-metrics", "wide-rowwise"]) & (summary.alpha == alpha)]
    yardstick = rows.query("test == 'corrected_kfold_t' and k == 5 and repeats == 10")
    findable = yardstick[(yardstick.truth.abs() / yardstick.estimate_sd).between(1.5, 4.5)].problem
    merits = []
    for one in advice.candidates:
        own = rows[rows.test == one.test]
        for key, value in one.keys.items():
            own = own[own[key] == value]
        failing, power = (own.type1_low > 1.2 * alpha).mean(), own[own.problem.isin(findable)].power.mean()
        assert one.fits == own.fits.max() <= budget
        assert (one.type1, one.atlas_fail_share, one.power) == pytest.approx((own.type1.max(), failing, power))
        merits.append(power - failing)
    assert merits[0] == max(merits)


@pytest.mark.parametrize("metric", ["error", "auc", "mse"])
def test_no_design_in_the_answer_beats_the_recommended_one(metric):
    for budget in (2, 5, 6, 10, 15, 25, 50):
        best, *others = calib.advise(n=500, budget=budget, metric=metric).candidates
        assert not [one for one in others if one.atlas_fail_share <= best.atlas_fail_share and one.power > best.power]
        assert best.power > 0.15 or budget < 5


@pytest.mark.parametrize(("budget", "metric"), [(1, None), (2, "f1"), (5, "rmse"), (20, "log_loss"), (100, "auc")])
def test_five_plain_lines_and_a_call_that_runs_the_design(budget, metric):
    advice, X = calib.advise(n=200, budget=budget, metric=metric), np.random.default_rng(0).normal(size=(200, 2))
    answer, call = str(advice).split("\n\n")
    assert [line.partition(":")[0] for line in answer.splitlines()] == TITLES
    assert not re.search(r"adjusted|undecided|apart|None|\bnan\b", answer)
    a, y = ("least_squares" if metric == "rmse" else "naive_bayes"), (X.sum(axis=1) > 0).astype(int)
    result, best = eval(call, {"calib": calib, "a": a, "b": "constant", "X": X[:, :1], "y": y}), advice.recommended
    assert (result.test, result.n_train, result.scores_a.size) == (best.test, best.n_train, best.fits)
    assert result.metric == (metric or "error")
    assert (advice.beyond_budget is None) == (budget == 100)


def test_the_metric_decides_what_can_run_and_what_it_detects(summary):
    with pytest.raises(calib.InputError, match=r"budget = 1.*2 fits"):
        calib.advise(n=200, budget=1, metric="auc")
    assert calib.advise(n=200, metric="mse").recommended.detectable_shift is None
    rows = summary.query("part == 'wide-other-metrics' and alpha == 0.05 and metric == 'auc'")
    rows = rows.query("test == 'corrected_kfold_t' and k == 5 and repeats == 10")
    candidates = {one.label: one for one in calib.advise(n=200, metric="auc").candidates}
    expected = (rows.detectable_shift.fillna(np.inf) * np.sqrt(rows.n / 200)).median()
    # A real advantage is found a little sooner than a shift to the worse side.
    assert 0.8 * expected < candidates["corrected_kfold_t, k=5, repeats=10"].detectable_shift <= expected
    assert "wald_cv, k=5" not in candidates


def test_json_comes_without_numba_or_matplotlib(tmp_path):
    code = (
        "import sys; from calib.cli import app; app(['advise', '--n', '800', '--json'], standalone_mode=False);"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    answer = json.loads(subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, stdout=-1).stdout)
    assert {"test", "k", "repeats", "test_fraction", "fits", "type1", "detectable_shift"} <= set(answer["recommended"])
    assert answer["candidates"][0] == answer["recommended"]
    assert not list(tmp_path.iterdir())


def test_the_command_prints_the_answer_and_draws(tmp_path):
    printed = CliRunner().invoke(app, ["advise", "--n", "800", "--out", str(tmp_path)], catch_exceptions=False).stdout
    assert printed == f"{calib.advise(n=800)}\n"
    assert (tmp_path / "advice.png").stat().st_size > 10_000
