"""The four studies: their protocols at a few trials, and published figures at enough trials to miss them."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from concluding import assert_concludes
from monte_carlo import assert_within_error

import calib
from calib_experiments import report
from calib_experiments.alpaydin import verdicts_by_numerator
from calib_experiments.catalogue import shipped
from calib_experiments.dietterich.defaults import NAMED
from calib_experiments.dietterich.exact import exact_sizes, resampled_t_size
from calib_experiments.nadeau_bengio import intervals
from calib_experiments.reproduction import reproduce

EXACT = {0.1: (0.0257, 0.0552), 0.2: (0.0320, 0.0586), 0.3: (0.0345, 0.0637), 0.4: (0.0368, 0.0712)}


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """A tie search to full precision, and the figures' files, cost the same however few the trials.

    No check here rests on the precision of a simulated truth.
    """
    monkeypatch.setattr("calib.engine.truth._MOST_DRAWS_PER_TRIAL", 0)
    monkeypatch.setattr("calib.engine.truth._FEWEST_DRAWS", 8)
    monkeypatch.setattr("calib.engine.ties.TOLERANCE", 2)
    monkeypatch.setattr("calib.engine.ties._ROUGH_DRAWS", 25)
    monkeypatch.setattr(report, "save_figure", lambda figure, path: None)


def test_the_simulated_null_has_the_exact_sizes():
    result = calib.run(shipped()["dietterich"] / "null.toml", trials=20_000)
    for e, sizes in EXACT.items():
        assert tuple(exact_sizes(e).values()) == pytest.approx(sizes, abs=5e-5)
        for test, size in zip(("mcnemar", "two_proportions"), sizes, strict=True):
            (row,) = result.rows(test=test, error_rate=e)
            assert (row["n_train"], row["n_test"]) == (200, 100)
            assert abs(row["type1"] - size) < 4 * row["type1_se"]


def test_the_formula_explains_his_settings_and_our_defaults():
    problem = {"source": "dietterich", "n": 300, "error_rate": 0.4}
    tests = [{"name": "resampled_t"}, {"name": "resampled_t", "k": 30, "test_fraction": 0.3333}]
    rows = calib.run({"problem": problem, "test": tests}, trials=20_000).rows()
    assert [(row["k"], row["test_fraction"]) for row in rows] == list(NAMED)
    for row in rows:
        assert_within_error(row["type1"], resampled_t_size(0.4, row["k"], row["test_fraction"]), row["type1_se"])


def test_dietterich_ties_each_size_and_adds_pima_to_a_finished_run(tmp_path):
    out = tmp_path / "out"
    result, findings = reproduce("dietterich", out, trials=4)
    assert_concludes(findings, out)
    assert "epsilon (our error_rate)" in findings.terms
    assert "@article{dietterich1998" in result.methods("bibtex")
    assert len(findings.skipped) == 1
    assert not any("Pima" in claim.quantity for claim in findings.claims)
    ties = {row["n_train"]: row["b.weight_power"] for row in result.rows(problem="Letter")}
    assert sorted(ties) == [150, 200, 270]
    assert len(set(ties.values())) == 3
    for size, tie in ties.items():
        undone = result.rows(part=f"power-letter-{size}")
        assert {row["n_train"] for row in undone} == {size}
        assert max(row["b.weight_power"] for row in undone) == pytest.approx(0.8 * tie)

    features = np.random.default_rng(0).random((768, 8))
    table = np.column_stack([features, features[:, 0] > 0.5])
    np.savetxt(tmp_path / "copy.csv", table, "%g", ",", header=",".join("abcdefghy"), comments="")
    result, findings = reproduce("dietterich", out, trials=4, data=tmp_path / "copy.csv")
    assert not findings.skipped
    assert [row["a.flip"] > 0 for row in result.rows(problem="Pima")] == [True] * 4
    assert "copy.csv" not in str(result.summary.schema.metadata) + (out / "report.md").read_text(encoding="utf-8")


def test_nadeau_bengio_has_the_papers_grid(tmp_path):
    result, findings = reproduce("nadeau-bengio", tmp_path, trials=2)
    assert_concludes(findings, tmp_path)
    assert [len(set(result.summary[key].to_pylist())) for key in ("problem", "quantity", "test")] == [14, 3, 7]
    rows = result.rows(problem="Regression 1", quantity="a", test="conservative_z", k=15, halvings=10)
    assert [(row["n_train"], row["n_test"], row["half_test_fraction"], row["alpha"]) for row in rows] == [
        (*sizes, 0.1, 0.1) for sizes in ((100, 100), (100, 20), (180, 20))
    ]
    published = [
        row for row in pq.read_table(tmp_path / "comparison.parquet").to_pylist() if "intervals" in row["topic"]
    ]
    assert len({row["quantity"] for row in published}) == 185


def test_nadeau_and_bengios_errors_and_correlations_are_the_published_ones():
    study, tables, published = (
        tomllib.loads((shipped()["nadeau-bengio"] / f"{name}.toml").read_text(encoding="utf-8"))
        for name in ("study", "tables", "published")
    )
    claims = intervals.claims(calib.run(tables | {"problem": study["problem"]}, trials=1000), published)
    assert len(claims) == 185
    allowed = []
    for claim in claims:
        low, high = claim.published_low, claim.published_high
        allowed.append((high - low + 4 * claim.ours_se) / (high - low))
        assert abs(claim.ours - (low + high) / 2) <= high - low + 4 * claim.ours_se, claim
    assert np.median(allowed) < 2.5  # widths of the published interval: our own noise must not excuse a miss


def test_each_numerator_is_the_t_test_by_hand():
    a, b = np.random.default_rng(0).normal([[[[1.5]]], [[[0]]]], 1, (2, 200, 5, 2))
    variance = np.mean(np.diff(a - b)[..., 0] ** 2 / 2, axis=1)
    by_hand = np.abs(a - b).reshape(-1, 10) > 2.570582 * np.sqrt(variance)[:, None]
    assert 0 < by_hand.mean() < 1
    assert np.array_equal(verdicts_by_numerator(a, b), by_hand)


def test_alpaydins_numerators_bracket_the_t_test_of_the_study(tmp_path):
    result, findings = reproduce("alpaydin", tmp_path, trials=20)
    assert_concludes(findings, tmp_path)
    numerators = pq.read_table(tmp_path / "numerators.parquet").to_pylist()
    for row, own in zip(result.rows(test="t_5x2cv"), numerators, strict=True):
        assert own["all"] <= row["power"] <= own["some"]
        assert own["disagree"] == pytest.approx(own["some"] - own["all"])


def test_replicability_covers_every_test(tmp_path):
    from calib.procedures.builtin import TESTS

    result, findings = reproduce("replicability", tmp_path, trials=4)
    assert_concludes(findings, tmp_path)
    counts = pq.read_table(tmp_path / "rejections.parquet").to_pylist()
    assert {row["test"] for row in counts} == set(TESTS)
    for row, own in zip(result.rows(), counts, strict=True):
        # The first shuffle is the study's own.
        assert np.count_nonzero(own["rejections"]) >= row["power"] * 4
    assert any(0 < hits < 4 for row in counts for hits in row["rejections"])
    problem = result.study["problem"][-1]
    (block,) = calib.simulate(problem, "t_5x2cv", trials=4, reruns=4, workers=1)
    (own,) = (row for row in counts if (row["problem"], row["test"]) == (problem["name"], "t_5x2cv"))
    assert own["rejections"] == (block.pvalue <= 0.05).sum(axis=1).tolist()


@pytest.mark.parametrize("page", ["reproductions.md", "advice-studies.md"])
def test_the_manual_quotes_the_stored_reports(page):
    root = Path(__file__).parents[2]
    for section in (root / "docs" / page).read_text(encoding="utf-8").split("\n## ")[1:]:
        reports = re.findall(r"\.\./(results/[\w-]+/report.md)", section)
        stored = "".join((root / report).read_text(encoding="utf-8") for report in reports)
        assert [rate for rate in re.findall(r"\d\.\d+ \(0\.\d+\)", section) if rate not in stored] == []
