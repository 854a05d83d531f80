"""Advice without data, against the committed atlas read in the plainest way."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import calib
from calib.advice.atlas import EXTRACT, extract_of, read_extract, shortlist, survey
from calib.cli import app
from calib_experiments import atlas
from calib_experiments.atlas.page import choosing_page
from calib_experiments.atlas.problems import PAIRS, SMALL
from calib_experiments.atlas.readings import Atlas
from calib_experiments.atlas.studies import study_of

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results" / "atlas"


@pytest.fixture(scope="module")
def summary():
    return calib.load(RESULTS).summary


def test_the_extract_is_that_of_the_committed_atlas(summary):
    assert pq.read_table(EXTRACT).equals(extract_of(summary))


def test_the_page_of_advice_is_that_of_the_committed_atlas(summary):
    assert (ROOT / "docs" / "choosing.md").read_text(encoding="utf-8") == choosing_page(Atlas(summary))


def test_the_committed_atlas_is_that_of_the_shipped_study(summary):
    studies = [calib.Study(**study_of(pair)) for pair in PAIRS.values()]
    assert set(summary["cell"].to_pylist()) == {cell.id for one in studies for job in one.jobs for cell in job.cells}
    assert set(summary["trials"].to_pylist()) == {atlas.RESULTS_TRIALS}
    assert (len(PAIRS) >= 24, len(SMALL)) == (True, 6)
    assert sum(file.stat().st_size for file in [EXTRACT, *RESULTS.rglob("*")]) < 10_000_000


def test_the_problems_are_tied_and_apart_as_they_are_named(summary):
    rows = summary.to_pandas().query("test == 'corrected_t' and k == 15 and alpha == 0.05")
    apart = rows.problem.str.endswith("(apart)")
    assert (rows[apart].truth > rows[apart].estimate_sd / 2).all()
    assert (rows[~apart].truth.abs() <= rows[~apart].estimate_sd / 10 + 4 * rows[~apart].truth_se).all()


@pytest.mark.parametrize(("n", "budget", "alpha"), [(800, 50, 0.05), (60, 10, 0.1), (2000, 100, 0.01), (300, 1, 0.05)])
def test_figures_are_the_worst_case_and_the_nearby_mean(summary, n, budget, alpha):
    advice, rows = calib.advise(n=n, budget=budget, alpha=alpha), summary.to_pandas()
    for one in advice.candidates:
        own = rows[(rows.test == one.test) & (rows.alpha == alpha)]
        for key, value in one.keys.items():
            own = own[own[key] == value]
        near = own[own.problem.str.endswith("(apart)") & own.n.between(n / 4, 4 * n)]
        assert len(own) == 2 * len(PAIRS)
        assert one.fits == own.fits.max() <= budget
        assert one.type1 == own[own.degenerate <= 0.5].type1.max()
        assert one.atlas_adjusted_power == pytest.approx(near.adjusted_power.fillna(0).mean())
    safe = [one for one in advice.candidates if one.type1 <= 1.2 * alpha]
    if safe:
        nearly_best = [one for one in safe if one.atlas_power >= max(other.atlas_power for other in safe) - 0.03]
        assert advice.recommended in nearly_best
        assert advice.recommended.fits == min(one.fits for one in nearly_best)
    else:
        assert advice.recommended.type1 == min(one.type1 for one in advice.candidates)


def test_a_mostly_degenerate_problem_stays_out_of_the_worst_case():
    rows = [row for row in read_extract(0.05) if row["test"] == "t_5x2cv"]
    worst = [survey([*rows, rows[0] | {"type1": 0.9, "degenerate": share}], 800)[0].type1 for share in (0.6, 0.4)]
    assert worst == [survey(rows, 800)[0].type1, 0.9]


def test_where_nothing_holds_it_says_so_and_gives_a_threshold():
    advice = calib.advise(n=800, budget=3)
    text = " ".join(str(advice).split())
    assert "hold its level on every problem" in text.replace("holds", "hold")
    assert f"p <= {advice.recommended.calibrated_alpha:.2g}" in text
    assert advice.recommended.calibrated_alpha < 0.05


def test_it_says_if_no_threshold_would_do():
    # On one small test set, more than alpha of the trials can have no spread, and so p = 0.
    text = " ".join(str(calib.advise(n=800, budget=1)).split())
    assert "No design holds its level on every problem of the atlas. No p-value threshold" in text


def test_the_shortlist_has_the_safest_design_and_more_powerful_ones():
    ordered = calib.advise(n=800).candidates
    listed = shortlist(ordered, 0.05)
    assert listed[0] == ordered[0]
    assert listed[1].atlas_power > listed[0].atlas_power
    assert len(listed) < len(ordered)


@pytest.mark.parametrize("budget", [1, 5, 20, 50, 100])
def test_the_printed_call_runs_the_recommended_design(budget):
    advice, rng = calib.advise(n=200, budget=budget), np.random.default_rng(0)
    names = {"a": "least_squares", "b": "constant", "X": rng.normal(size=(200, 1)), "y": rng.normal(size=200)}
    (printed,) = (line for line in str(advice).splitlines() if line.startswith("calib.compare("))
    result = eval(printed, {"calib": calib} | names)
    assert (result.test, result.n_train) == (advice.recommended.test, advice.recommended.n_train)


def test_json_comes_without_numba_or_matplotlib(tmp_path):
    code = (
        "import sys; from calib.cli import app; app(['advise', '--n', '800', '--json'], standalone_mode=False);"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    answer = json.loads(subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, stdout=-1).stdout)
    assert {"test", "k", "repeats", "test_fraction", "fits", "type1", "detectable_shift"} <= set(answer["recommended"])
    assert answer["candidates"][0] == answer["recommended"]
    assert not list(tmp_path.iterdir())


def test_the_command_names_its_basis_and_draws(tmp_path):
    printed = CliRunner().invoke(app, ["advise", "--n", "800", "--out", str(tmp_path)], catch_exceptions=False).stdout
    assert printed.startswith("From the atlas alone")
    assert (tmp_path / "advice.png").stat().st_size > 10_000


def test_the_ranking_figure_counts_a_known_case(summary):
    read = Atlas(summary)
    assert read.picks_near_best("power", lambda _, real: -real["power"]).value == 1
    assert read.picks_near_best("power", lambda _, real: real["power"]).value < 0.1
