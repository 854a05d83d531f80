"""The scores against a case worked by hand, and the command from end to end."""

import json

import numpy as np
import pytest
from scipy.stats import spearmanr
from studies import command

import calib
from calib.benchmarking.league import League
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.records import STRICTER, stored_rivals
from calib.benchmarking.suites import problems_of

PLAIN = """
def plain_t(a, b):
    d = a - b
    return d.mean(axis=-1), d.std(axis=-1, ddof=1) / d.shape[-1] ** 0.5, d.shape[-1] - 1
"""


def record(test, problem, alarms, truth, trials=1000, **keys):
    """Its rejections of the truth fall in step with the threshold, and those of zero by 10 a step."""
    share = alarms / trials
    return {
        "test": test, "keys": json.dumps(keys), "problem": problem, "alpha": 0.05, "fits": 50, "trials": trials,
        "truth": truth, "estimate_sd": 2.0, "degenerate": 0.0, "width": 8.0,
        "type1_se": (share * (1 - share) / trials) ** 0.5,
        "false_alarms": [round(alarms * step) for step in STRICTER],
        "detections": [round(trials * truth / 20) - 10 * place for place in range(len(STRICTER))],
    }  # fmt: skip


TRUTHS = {"nil": 0, "faint": 4, "clear": 8, "plain": 20}
YARDSTICK = [record("corrected_kfold_t", name, 74, truth, k=5, repeats=10) for name, truth in TRUTHS.items()]
PROBLEMS = [SuiteProblem({"name": name}, ()) for name in TRUTHS]


def test_a_league_worked_by_hand():
    # Of 1,000 trials, 74 have a lower Wilson limit of 0.0594, and 75 of 0.0603.
    bold = [
        record("bold", name, alarms, truth)
        for (name, truth), alarms in zip(TRUTHS.items(), (50, 75, 140, 74), strict=True)
    ]
    first, second = League.of(bold + YARDSTICK, PROBLEMS).standings()
    assert (first.test, first.fail_share, first.safe_alpha, first.safe_power) == (
        "corrected_kfold_t",
        0,
        0.05,
        pytest.approx(0.3),
    )
    assert (second.fail_share, second.fail_share_se, second.worst_type1, second.worst_problem) == (
        0.5,
        0.25,
        0.14,
        "clear",
    )
    assert (second.power, second.width, second.safe_alpha, second.safe_power) == pytest.approx((0.3, 4, 0.025, 0.25))


def test_few_trials_do_not_flatter_an_entrant():
    rival = [record("rival", name, 100, truth) for name, truth in TRUTHS.items()]
    entrant = [record("yours", name, 10, truth, trials=100) for name, truth in TRUTHS.items()]
    assert League.of(rival + YARDSTICK, PROBLEMS).standings()[-1].fail_share == 1
    assert {one.fail_share for one in League.of(rival + entrant + YARDSTICK, PROBLEMS).standings()} == {0}


def test_quick_ranks_the_designs_as_wide_does():
    quick, wide = (
        {
            one.label: one
            for one in League.of(stored_rivals(suite, 0.05), problems_of(suite)).standings()
            if one.fits <= 100
        }
        for suite in ("quick", "wide")
    )
    for score in ("fail_share", "power"):
        assert spearmanr([[getattr(one[label], score) for one in (quick, wide)] for label in wide]).statistic > 0.8


def test_the_command_on_a_plain_t_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plain.py").write_text(PLAIN)
    options = ["benchmark", "plain.py:plain_t", "--set", "vectorized=true", "--trials", "100", "--out", "o", "--json"]
    answer = json.loads(command(*options))
    (yours,) = (one for one in answer["designs"] if one["test"] == "plain_t")
    assert {"k", "fits", "fail_share", "worst_type1", "power", "width"} <= set(yours)
    assert yours["fail_share"] > 0.8
    assert len(answer["failures"]) == round(48 * yours["fail_share"]) == len(list(tmp_path.glob("o/failures/*.toml")))
    assert r"plain\_t" in (tmp_path / "o" / "league.tex").read_text(encoding="utf-8")
    assert (tmp_path / "o" / "figures" / "league.png").stat().st_size > 10_000
    again = calib.run(next(tmp_path.glob("o/failures/*.toml")), workers=1).rows()[0]
    assert {"problem": again["problem"], "type1": pytest.approx(again["type1"])} in [
        {key: one[key] for key in ("problem", "type1")} for one in answer["failures"]
    ]


def test_a_rival_entered_again_meets_the_same_data_sets():
    league = calib.benchmark("holdout_z", workers=1)
    (yours,), (stored,) = league.yours, [one for one in league.designs if one.test == "holdout_z" and not one.is_yours]
    assert (yours.worst_problem, yours.problems) == (stored.worst_problem, stored.problems)
    np.testing.assert_allclose([yours.worst_type1, yours.power], [stored.worst_type1, stored.power], atol=2e-3)
    assert {one.problems for one in league.designs if not one.on_subset} == {yours.problems}
    assert "cannot read their metrics" in league.notes[0]
    assert "holdout_z, test_fraction=0.2 (yours)" in str(league)


def test_a_test_of_zero_alone_is_judged_where_the_learners_tie():
    league = calib.benchmark(lambda a, b: 0.01, k=2, trials=20, workers=1)
    assert league.yours[0].fail_share == league.yours[0].power == 1
    assert 0 < league.yours[0].problems == league.designs[0].problems < 48
    assert "only zero" in league.notes[0]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"suite": "large"}, "use one of: quick"),
        ({"alpha": 0.2}, "other levels"),
        ({"alternative": "less"}, "two-sided"),
    ],
)
def test_refusals(keys, cause):
    with pytest.raises(calib.InputError, match=cause):
        calib.benchmark("corrected_t", **keys)
