"""The four studies of the usual advice run end to end, and their own pieces match plain versions."""

import re

import numpy as np
import pyarrow.parquet as pq
import pytest
from concluding import assert_concludes
from monte_carlo import assert_mean, assert_within_error

import calib
from calib_experiments.advice import change, finding
from calib_experiments.catalogue import shipped
from calib_experiments.coverage.one_learner import STORED, STORED_TRIALS
from calib_experiments.coverage.soft_threshold import NOISE_SD, losses_and_truths
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Run
from calib_experiments.groups.clustered import clustered
from calib_experiments.multiplicity.tied_models import errors
from calib_experiments.reproduction import reproduce


@pytest.mark.parametrize("name", ["randomness", "groups", "multiplicity", "coverage"])
def test_a_tiny_run_reports_every_claim_and_figure(name, tmp_path):
    _, findings = reproduce(name, tmp_path, trials=4, workers=1)
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    ours = pq.read_table(tmp_path / "comparison.parquet")["ours"].to_numpy()
    assert len(ours) == len(findings.claims) > 0
    assert_concludes(findings, tmp_path)
    assert np.isfinite(ours).all()
    figures = re.findall(r"\]\((figures/.+?)\)", report)
    assert figures
    assert all((tmp_path / figure).is_file() for figure in figures)


def test_coverage_and_width_match_the_stored_results():
    result = calib.run(shipped()["coverage"] / "one-learner.toml", trials=400, workers=1)
    for row, trials in result.each_trials(result.rows(estimand="full")):
        covered, width = STORED[row["test"]]
        spreads = np.sqrt(covered * (1 - covered)), np.std(trials["high_0"] - trials["low_0"])
        for ours, stored, sd in zip((1 - row["type1"], row["width"]), (covered, width), spreads, strict=True):
            assert_within_error(ours, stored, sd / np.sqrt(400), sd / np.sqrt(STORED_TRIALS))


def test_soft_thresholds_match_a_fit_per_fold():
    rng = np.random.default_rng(0)
    X, noise, coef = rng.normal(size=(4, 25, 3)), rng.normal(0, NOISE_SD, (4, 25)), np.array([3.0, 0, -1])
    losses, truths = losses_and_truths(X, noise, coef)
    y, new = X @ coef + noise, rng.normal(size=(200_000, 3))
    new_y = new @ coef + rng.normal(0, NOISE_SD, len(new))
    for learner in range(2):
        new_losses = []
        for fold in range(4):
            plain = np.linalg.lstsq(np.delete(X, fold, 0).reshape(75, 3), np.delete(y, fold, 0).ravel())[0]
            threshold = (np.sqrt(75) + learner) / 75
            fitted = plain - np.clip(plain, -threshold, threshold)
            np.testing.assert_allclose(losses[learner].reshape(4, 25)[fold], (y[fold] - X[fold] @ fitted) ** 2)
            new_losses.append((new_y - new @ fitted) ** 2)
        assert_mean(np.mean(new_losses, axis=0), truths[learner])


def test_rows_of_a_group_have_the_stated_correlation():
    X, _, groups = clustered(np.random.default_rng(0), 40_000, 0.6, 2)
    assert (groups[::2] == groups[1::2]).all()
    assert_mean(X[::2] * X[1::2], 0.6)
    assert_mean(X[::2] ** 2, 1)


def test_the_many_models_tie_on_shared_splits(tmp_path):
    run = Run(tmp_path, tmp_path, trials=500, seed=0, workers=1)
    problem = {"source": "gaussians", "n": 50, "n_features": 3, "a": {"learner": "naive_bayes"}}
    scores = errors(run, problem, 3, "kfold", range(500))
    assert_mean((scores[:, 1:] - scores[:, :1]).mean(axis=2), 0)
    first_and_last = {role: {"learner": "naive_bayes", "features": [column]} for role, column in (("a", 0), ("b", 2))}
    block = next(run.simulate(problem | first_and_last, "kfold"))
    np.testing.assert_array_equal(scores[block.trials, 2], block.b)
    assert not np.array_equal(scores, errors(run, problem, 3, "kfold", range(500), stream=1))


def test_findings_follow_the_numbers():
    low, level, high = (Estimate.of(np.arange(1000) < hits) for hits in (10, 55, 200))
    assert finding("It", {1: low, 2: level, 3: high, 4: high}, "k = {}") == (
        "- It is below 0.05 with k = 1, and too close to 0.05 to call with k = 2, and above 0.05 with k = 3 and 4."
    )
    assert "rises by 0.190" in change("It", high - low, "here")
    assert "falls by 0.190" in change("It", low - high, "here")
    assert "does not clearly change" in change("It", low - low, "here")
