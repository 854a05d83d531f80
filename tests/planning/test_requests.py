"""What a plan takes, asks and refuses, in Python and on the command line."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from known_scores import A2, B2
from typer.testing import CliRunner

import calib
from calib.cli import app

RNG = np.random.default_rng(0)
RIGHT = RNG.random((2, 200)) < 0.8
ITEMS = calib.mcnemar(*RIGHT)
FOLDS = calib.corrected_kfold_t(A2, B2, k=5)
SCORES = RNG.normal(size=(2, 50))


@pytest.mark.parametrize(
    ("result", "keys", "message"),
    [
        (ITEMS, {"difference": 0}, "difference = 0"),
        (ITEMS, {"difference": float("nan")}, "difference = nan"),
        (ITEMS, {"difference": "0.02"}, "difference = '0.02'"),
        (ITEMS, {"difference": 2}, "cannot differ by"),
        (ITEMS, {"difference": 1e-9}, "over 1,000,000,000 items"),
        (ITEMS, {"power": 80}, "power = 80"),
        (ITEMS, {"alpha": 0.95}, "alpha = 0.95"),
        (ITEMS, {"seeds": 5}, "one seed"),
        (ITEMS, {"pilot_size": 100}, "has 200 items"),
        (FOLDS, {}, "give pilot_size"),
        (calib.corrected_t(A2, B2, n_train=0.8, n_test=0.2), {}, "give pilot_size"),
        (calib.bayesian_t(A2, B2, k=5, rope=0.05), {"pilot_size": 100}, "rope"),
        (calib.mcnemar(RIGHT[0], RIGHT[0]), {}, "never disagree"),
        (calib.mcnemar(RIGHT, RIGHT[::-1]), {}, "batch"),
        (calib.two_proportions(*RIGHT), {}, "use mcnemar"),
        (calib.resampled_t(A2, B2), {}, "use corrected_t"),
        (calib.wilcoxon(A2, B2), {}, "data sets"),
        (0.03, {}, "type float"),
    ],
)
def test_refusals(result, keys, message):
    with pytest.raises(calib.InputError, match=message):
        calib.plan(result, **{"difference": 0.02} | keys)


@pytest.mark.parametrize("test", [calib.holdout_z, calib.wald_cv, calib.permutation, calib.kfold_t])
def test_neither_the_order_nor_the_scale_of_the_scores_matters(test):
    keys = {"rng": 0, "n_resamples": 200} if test is calib.permutation else {}
    sizes = [
        calib.plan(test(*scores, **keys), difference, pilot_size=50).n
        for scores, difference in [(SCORES, 0.3), (SCORES[::-1], 0.3), (1e-6 * SCORES, 3e-7)]
    ]
    assert len(set(sizes)) == 1


def test_a_comparison_counts_all_its_rows():
    X = RNG.normal(size=(200, 2))
    y = X[:, 0] + RNG.normal(size=200)
    folds = calib.compare("least_squares", "knn", X, y, test="corrected_kfold_t", rng=0)
    on_arrays = calib.corrected_kfold_t(folds.scores_a, folds.scores_b, k=10, lower_is_better=True)
    assert calib.plan(folds, 0.2).pilot_size == 200
    assert calib.plan(folds, 0.2, refit=False).n == calib.plan(on_arrays, 0.2, pilot_size=200).n
    held_out = calib.compare("least_squares", "knn", X, y, test="holdout_z", test_fraction=0.25, rng=0)
    assert calib.plan(held_out, 0.2).n == pytest.approx(4 * 7.85 * 50 * (held_out.standard_error / 0.2) ** 2, rel=0.15)


def test_a_far_extrapolation_is_called_a_first_guess():
    assert "first guess" in calib.plan(FOLDS, 0.002, pilot_size=100).notes[-1]
    assert "first guess" not in str(calib.plan(FOLDS, 0.02, pilot_size=100))


def calib_plan(*words):
    return CliRunner().invoke(app, ["plan", *map(str, words)], catch_exceptions=False).output


def test_the_command_gives_the_plan_of_the_function(tmp_path):
    path, passage = tmp_path / "items.csv", np.arange(200) // 4
    pd.DataFrame({"example": range(200), "passage": passage, "new": 1 * RIGHT[0], "old": 1 * RIGHT[1]}).to_csv(
        path, index=False
    )
    options = "--test holdout_z --groups passage --difference 0.05 --power 0.9 --level 0.99 --json --plot"
    record = json.loads(calib_plan(path, *options.split(), tmp_path / "power.svg"))
    plan = calib.plan(calib.holdout_z(*RIGHT, groups=passage), 0.05, 0.9, alpha=0.01)
    assert record.pop("reading")["passage"] == "group"
    assert record == plan.to_dict()
    assert "<svg" in (tmp_path / "power.svg").read_text()


def test_the_command_asks_for_the_pair_and_the_size(tmp_path):
    path = tmp_path / "folds.csv"
    keys = {"repeat": np.repeat([1, 2], 5), "fold": np.tile(range(5), 2)}
    pd.DataFrame(keys | {"tree": A2, "knn": B2, "line": A2[::-1]}).to_csv(path, index=False)
    with pytest.raises(calib.InputError, match="one pair") as question:
        calib_plan(path, "--difference", 0.02)
    offered = shlex.split(str(question.value).splitlines()[2])[2:]
    with pytest.raises(calib.InputError, match="give --pilot-size"):
        calib_plan(*offered)
    assert str(calib.plan(FOLDS, 0.02, pilot_size=300)) in calib_plan(*offered, "--pilot-size", 300)
