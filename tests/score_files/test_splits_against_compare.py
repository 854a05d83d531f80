"""Splits that are written, fitted outside and read back give what `compare` gives, or are refused as not whole."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from known_scores import calib_output
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, ShuffleSplit

import calib
from calib._base.metrics import METRICS
from calib.procedures.builtin import TESTS

N, RNG = 72, np.random.default_rng(0)
PATIENT = RNG.permutation(np.repeat(np.arange(1, 25), [2, 3, 4] * 8))
X = RNG.normal(size=(N, 2))
Y = np.where(X.sum(axis=1) + RNG.normal(size=N) > 0.4, "well", "ill")


class Centroids(ClassifierMixin, BaseEstimator):
    """Quick to fit, and changed by every training row and by every copy of one."""

    def __init__(self, features=2):
        self.features = features

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.centres_ = np.array([X[y == one, : self.features].mean(axis=0) for one in self.classes_])
        return self

    def predict_proba(self, X):
        weights = np.exp(-np.square(X[:, None, : self.features] - self.centres_).sum(axis=2) / 2)
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


MODELS = {"both": Centroids(2), "first": Centroids(1)}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": X[:, 0], "y": Y, "patient": PATIENT}).to_csv("data.csv", index=False)


def run(command):
    return calib_output(*command.split())


def fitted(lines, probabilities=False):
    """The three rules of the manual for a split's training rows."""
    row, role, half = (lines[name].to_numpy() if name in lines else None for name in ("row", "role", "half"))
    repeat, columns = lines.repeat.to_numpy(), {name: np.full(len(lines), None) for name in MODELS}
    for own in lines.groupby(["repeat", "fold"]).indices.values():
        if role is not None:
            train, own = row[own[role[own] == "train"]], own[role[own] == "test"]
        else:
            pool = range(N) if half is None else row[(repeat == repeat[own[0]]) & (half == half[own[0]])]
            train = np.setdiff1d(pool, row[own])
        for name, model in MODELS.items():
            model.fit(X[train], Y[train])
            columns[name][own] = model.predict_proba(X[row[own]])[:, 1] if probabilities else model.predict(X[row[own]])
    return lines.assign(y_true=Y[row], **columns)


@cache
def written(options, probabilities=False):
    Path("splits.csv").unlink(missing_ok=True)
    run(f"splits {options} --seed 5 --out splits.csv")
    return fitted(pd.read_csv("splits.csv"), probabilities)


def read_back(lines, options=""):
    lines.to_csv("fitted.csv", index=False)
    return json.loads(run(f"test fitted.csv --json {options}"))


def compared(**keys):
    return calib.compare(*MODELS.values(), X, Y, rng=5, **keys)


def assert_same(record, result):
    sign = 1 if record["a"] == "both" else -1
    ends = sorted(sign * end for end in result.confidence_interval())
    found = [np.inf * side if record[key] is None else record[key] for key, side in [("low", -1), ("high", 1)]]
    expected = [result.pvalue, sign * result.estimate, *ends]
    assert [record["pvalue"], record["estimate"], *found] == pytest.approx(expected, rel=1e-9)
    assert (record["test"], record["n_train"]) == (result.test, result.n_train)


SMALL = {"k": 3, "repeats": 3, "halvings": 2, "bootstraps": 3, "bootstrap_splits": 2, "n_resamples": 199}
DESIGNS = [
    (name, {key: value for key, value in SMALL.items() if key in test.keys_on(test.resamplings[0])})
    for name, test in TESTS.items()
]
DESIGNS += [
    (None, {}),
    ("corrected_t", {"k": 4, "test_fraction": 0.25, "train_fraction": 0.5, "alternative": "greater"}),
    ("paired_bootstrap", {"seeds": 2, "n_resamples": 199, "interval": "bca", "train_fraction": 0.6}),
    ("bayesian_t", {"resampling": "kfold", "k": 3, "rope": 0.01}),
]


@pytest.mark.parametrize(("test", "keys"), DESIGNS, ids=[str(test) for test, _ in DESIGNS])
@pytest.mark.parametrize("related", [False, True], ids=["rows", "groups and strata"])
def test_every_design(test, keys, related):
    options = " ".join(f"--set {key}={value}" for key, value in keys.items()) + f" --test {test}" * bool(test)
    options += " --data data.csv --label y --groups patient" if related else f" --n {N}"
    declared = TESTS[test or "corrected_t"]()
    metric = next(name for name in (["auc"] * related + ["brier", "error"]) if declared.can_read(METRICS[name]))
    if related and not (declared.holds_on_groups and (declared.needs == "splits" or declared.takes("groups"))):
        with pytest.raises(calib.InputError, match="groups: "):
            written(options)
        return
    result = compared(test=test, metric=metric, **keys, **{"groups": PATIENT, "stratify": True} if related else {})
    lines = written(options, probabilities=metric != "error").sample(frac=1, random_state=0)
    assert_same(read_back(lines, f"--metric {metric}" + " --pos-label well" * (metric != "error")), result)


@pytest.mark.parametrize(("metric", "positive"), [("f1", "ill"), ("f1", "well"), ("macro_f1", None), ("auc", "well")])
def test_metrics_that_stratify_of_themselves(metric, positive):
    flag = f"--pos-label {positive}" * bool(positive)
    lines = written(f"--data data.csv --label y --groups patient --metric {metric} {flag}", metric == "auc")
    assert_same(read_back(lines, flag), compared(metric=metric, pos_label=positive, groups=PATIENT))


GROUPED = "--data data.csv --label y --groups patient --test corrected_kfold_t --k 4 --repeats 3"
KEYS = ["repeat", "fold", "row", "group", "design"]


def as_scores(lines):
    return lines.assign(both=lines.both == lines.y_true, first=lines["first"] == lines.y_true).drop(columns="y_true")


HANDLED = {
    "sorted": lambda lines: lines.sort_values(["y_true", "row"]),
    "with an index": lambda lines: lines.sort_values("row").reset_index().reset_index(names=""),
    "long form": lambda lines: lines.melt([*KEYS, "y_true"], var_name="model", value_name="prediction"),
    "as pandas melts": lambda lines: lines.melt([*KEYS, "y_true"]),
    "counted from 1": lambda lines: lines.assign(repeat=lines.repeat + 1, fold=lines.fold + 1, row=lines.row + 1),
    "named folds and groups": lambda lines: lines.assign(fold="Fold" + lines.fold.astype(str), group=lines.group * 7),
    "right or wrong": lambda lines: as_scores(lines).replace(
        {name: {True: "correct", False: "incorrect"} for name in MODELS}
    ),
    "scores in long form": lambda lines: as_scores(lines).melt(KEYS, var_name="model", value_name="correct"),
    "with the table's ids": lambda lines: lines.assign(patient_id=lines.group, id=lines.row + 500),
    "without the design": lambda lines: lines.drop(columns="design").sample(frac=1, random_state=0).reset_index(),
    "without the rows": lambda lines: lines.drop(columns=["design", "row"]),
    "splits numbered through": lambda lines: lines.assign(fold=4 * lines.repeat + lines.fold).drop(
        columns=["design", "repeat"]
    ),
}


@pytest.fixture(scope="module")
def on_groups():
    return compared(test="corrected_kfold_t", k=4, repeats=3, groups=PATIENT, stratify=True)


@pytest.mark.parametrize("kind", HANDLED)
def test_what_people_do_to_the_file(kind, on_groups):
    assert_same(read_back(HANDLED[kind](written(GROUPED)), "--test corrected_kfold_t"), on_groups)


def test_probabilities_give_the_likelier_class_and_a_file_may_hold_one_model():
    lines, result = written(GROUPED, probabilities=True), read_back(written(GROUPED))
    assert read_back(lines, "--metric accuracy --pos-label well")["pvalue"] == result["pvalue"]
    for name in MODELS:
        written(GROUPED)[[*KEYS, "y_true", name]].to_parquet(f"{name}.parquet")
    assert json.loads(run("test both.parquet first.parquet --json"))["pvalue"] == result["pvalue"]
    assert read_back(written(GROUPED), "--a both")["estimate"] == pytest.approx(
        as_scores(written(GROUPED)).groupby(["repeat", "fold"]).both.mean().mean()
    )


@pytest.mark.parametrize("metric", ["log_loss", "macro_f1"])
def test_a_probability_for_each_of_three_classes(metric):
    y, lines = np.array(["cat", "dog", "owl"])[PATIENT % 3], written(RANDOM).drop(columns=[*MODELS])
    for _, own in lines.groupby("repeat").row:
        train = np.setdiff1d(range(N), own)
        for name, model in MODELS.items():
            columns = [f"{name}_{one}" for one in np.unique(y)]
            lines.loc[own.index, columns] = model.fit(X[train], y[train]).predict_proba(X[own])
    result = calib.compare(*MODELS.values(), X, y, test="corrected_t", k=4, metric=metric, stratify=False, rng=5)
    record = read_back(lines.assign(y_true=y[lines.row]), f"--metric {metric}")
    assert [record["estimate"], record["pvalue"]] == pytest.approx([result.estimate, result.pvalue])


def changed(lines, line, **cells):
    lines = lines.copy()
    for name, value in cells.items():
        lines.loc[line, name] = value
    return lines


def group_moved(lines):
    is_moved = (lines.repeat == 0) & (lines.group == lines.group[0])
    return changed(lines, is_moved, fold=1)


RANDOM, PART = f"--n {N} --test corrected_t --k 4", f"--n {N} --test corrected_t --k 4 --train-fraction 0.5"
BROKEN = [
    (GROUPED, lambda lines: lines.drop(index=100), r"row = \d+ is missing from the folds from repeat = 1"),
    (GROUPED, lambda lines: pd.concat([lines, lines[:1]]).reset_index(), "repeat = 0, fold = 0, row = .* is doubled"),
    (GROUPED, lambda lines: lines[lines.repeat < 2], "has 8 splits.*repeat = 2, fold = 0 is missing"),
    (GROUPED, lambda lines: lines[lines.group != 3], "a row is missing"),
    (GROUPED, lambda lines: changed(lines, 0, fold=1), r"group = \d+ on both sides"),
    (GROUPED, lambda lines: changed(lines, 0, row=999), "none of the rows 0 to 71"),
    (GROUPED, lambda lines: changed(lines, 0, row=lines.row[N - 1]), "is tested at .* and again at"),
    (GROUPED, group_moved, "was changed"),
    (GROUPED, lambda lines: changed(lines, 0, y_true={"ill": "well", "well": "ill"}[lines.y_true[0]]), "has y_true"),
    (GROUPED, lambda lines: changed(lines, 5, both=None), "'both' is missing at repeat = 0, fold = 0"),
    (GROUPED, lambda lines: lines.drop(columns="group"), "keep the column `group`"),
    (GROUPED, lambda lines: lines.assign(design=lines.design.str.replace("n=72", "n=73")), "was changed"),
    (GROUPED, lambda lines: lines.drop(columns="design", index=100), "is missing from"),
    (GROUPED, lambda lines: changed(lines, 0, fold=1).drop(columns="design"), "on both sides"),
    (GROUPED, lambda lines: lines.query("repeat + fold > 0").drop(columns="design"), "repeat = 0 lacks a fold"),
    (
        GROUPED,
        lambda lines: pd.concat([lines[:N], lines[:N].assign(repeat=1)]).drop(columns="design"),
        "seed is reused",
    ),
    (GROUPED, lambda lines: lines.assign(design="n=x check=1"), "not as `calib splits` wrote it"),
    (RANDOM, lambda lines: lines.drop(index=20), "has 13 test rows, and should have 14"),
    (RANDOM, lambda lines: changed(lines, 0, row=min({*range(N)} - {*lines.row})), "was changed"),
    (RANDOM, lambda lines: lines.drop(columns="design"), "give --n-train"),
    (RANDOM, lambda lines: lines.assign(patient=PATIENT[lines.row]), "on both sides"),
    (PART, lambda lines: changed(lines, 0, row=lines.row[lines.role == "test"].iloc[0]), r"row = \d+ on both sides"),
    (PART, lambda lines: lines.drop(index=0), "a row is missing"),
]


@pytest.mark.parametrize(("options", "damage", "cause"), BROKEN, ids=[cause for *_, cause in BROKEN])
def test_splits_that_are_not_whole(options, damage, cause):
    with pytest.raises(calib.InputError, match=cause):
        read_back(damage(written(options)))


@pytest.mark.parametrize("probabilities", [False, True])
def test_predictions_without_true_values_do_not_pass_for_scores(probabilities):
    lines = written(GROUPED, probabilities).drop(columns="y_true").replace({"ill": 1, "well": 0})
    for table in lines, lines.drop(columns="design"):
        with pytest.raises(calib.InputError, match="may hold predictions"):
            read_back(table, "--test corrected_kfold_t")


def test_to_name_the_test_on_rows_scores_says_what_the_columns_are():
    lines = written(GROUPED, False).replace({"ill": 1, "well": 0}).drop(columns="y_true")
    named, told = (read_back(lines.drop(columns="design"), flag) for flag in ("--test rowwise_cv", "--y-true none"))
    assert named == told
    with pytest.raises(calib.InputError, match="may hold predictions"):
        read_back(lines, "--test rowwise_cv")


def test_a_feature_that_was_joined_to_the_file_is_no_model():
    lines = written(GROUPED, probabilities=True)
    with pytest.raises(calib.InputError, match=r"'x' never changes(?s:.*)--column x=ignore"):
        read_back(lines.assign(x=X[lines.row, 0]), "--metric auc --pos-label well")


def test_carets_predictions_and_folds_without_rows():
    lines = written(f"--n {N} --test corrected_kfold_t --k 4 --repeats 3")
    wanted, long = (
        read_back(lines)["pvalue"],
        lines.melt(["repeat", "fold", "row", "y_true"], [*MODELS], "model", "pred"),
    )
    long["Resample"] = "Fold" + long.pop("fold").astype(str) + ".Rep" + long.pop("repeat").astype(str)
    caret = long.rename(columns={"y_true": "obs", "row": "rowIndex"})
    for table in caret, lines.drop(columns=["row", "design"]):
        assert read_back(table, "--test corrected_kfold_t")["pvalue"] == pytest.approx(wanted)


def test_a_file_for_each_model_without_rows_pairs_by_order(on_groups):
    for name in MODELS:
        written(GROUPED)[["repeat", "fold", "group", "y_true", name]].to_csv(f"{name}.csv")
    with pytest.raises(calib.InputError, match="--in-order"):
        run("test both.csv first.csv")
    assert_same(json.loads(run("test both.csv first.csv --in-order --json")), on_groups)


def test_another_test_must_fit_the_splits():
    lines, options = written(GROUPED), {"groups": PATIENT}
    pairs = [(np.setdiff1d(range(N), own), own.to_numpy()) for _, own in lines.groupby(["repeat", "fold"]).row]
    assert_same(read_back(lines, "--test corrected_t"), compared(test="corrected_t", cv=pairs, **options))
    for refused, cause in [("--test t_5x2cv", "does not fit"), ("--k 3", "have 4"), ("--rope 0.1", "does not apply")]:
        with pytest.raises(calib.InputError, match=cause):
            read_back(lines, refused)


@pytest.mark.parametrize(
    ("cv", "groups", "options"),
    [
        (KFold(5), None, ""),
        (GroupKFold(5), PATIENT, ""),
        (RepeatedKFold(n_splits=5, n_repeats=10, random_state=0), None, ""),
        (RepeatedKFold(n_splits=2, n_repeats=5, random_state=0), None, "--test f_5x2cv"),
        (ShuffleSplit(6, test_size=18, random_state=0), None, "--n-train 54"),
    ],
)
def test_predictions_from_any_splitter(cv, groups, options):
    tests = [test for _, test in cv.split(X, Y, groups)]
    lines = pd.DataFrame(
        {"repeat": 0, "fold": np.repeat(range(len(tests)), [*map(len, tests)]), "row": np.hstack(tests)}
    )
    lines = fitted(lines).drop(columns="repeat").assign(**{} if groups is None else {"patient": groups[lines.row]})
    lines = lines.rename(columns={"fold": "split", "y_true": "label"}).assign(row=lines.row * 3 + 100)
    test = options[7:] if options.startswith("--test") else None
    assert_same(
        read_back(lines.rename(columns={"row": "image_id"}), options), compared(cv=cv, groups=groups, test=test)
    )


def test_rowwise_cv_on_scores_with_and_without_folds():
    lines = as_scores(written(GROUPED)).drop(columns="design").sort_values(["repeat", "row"])
    result = calib.rowwise_cv(*(lines[name].to_numpy().reshape(3, N) for name in MODELS), k=4, groups=PATIENT)
    for table, options in [(lines, ""), (lines.drop(columns="fold"), "--k 4")]:
        record = read_back(table, f"{options} --y-true none")
        assert (record["test"], record["pvalue"]) == ("rowwise_cv", pytest.approx(result.pvalue))
    assert read_back(lines[lines.repeat == 0], "--y-true none")["test"] == "corrected_kfold_t"
    for table in lines[lines.repeat == 0], lines.drop(columns="row"), lines.drop(columns="fold"):
        with pytest.raises(calib.InputError, match=r"does not fit|add a column `row`|or --k"):
            read_back(table, "--test rowwise_cv --higher-is-better")


def test_sharp_from_predictions_and_from_fold_scores():
    result, lines = compared(test="sharp", k=3, repeats=4), written(f"--n {N} --test sharp --k 3 --repeats 4")
    lines = lines.drop(columns="design")
    assert_same(read_back(lines), result)
    scores = as_scores(lines).groupby(["fold", "half", "repeat"], as_index=False)[[*MODELS]].mean()
    assert read_back(scores.assign(fold=scores.fold % 3))["pvalue"] == pytest.approx(result.pvalue)
    assert read_back(scores.drop(columns="half"), "--test sharp --k 3")["pvalue"] == pytest.approx(result.pvalue)
    for table, options in [(scores, "--test corrected_kfold_t"), (scores[1:], ""), (changed(scores, 0, half=1), "")]:
        with pytest.raises(calib.InputError, match=r"halves|is missing"):
            read_back(table, options)


def test_the_printed_call_gives_the_splits():
    call = run(f"splits {GROUPED} --out splits.tsv").splitlines()[-1].partition(": ")[2]
    result = eval(call, {"calib": calib, "a": MODELS["both"], "b": None, "X": X, "y": Y, "groups": PATIENT})
    rows = pd.read_csv("splits.tsv", sep="\t").row
    np.testing.assert_array_equal(rows, np.hstack([test for _, test in result.splits]))


def test_a_file_is_never_overwritten_and_names_stay_text():
    pd.DataFrame({"patient": [f"={patient}+1" for patient in PATIENT]}).to_csv("data.csv", index=False)
    for _ in range(2):
        run("splits --data data.csv --groups patient --out splits.csv")
    assert pd.read_csv("splits.csv").group.str.startswith("'=").all()
    with pytest.raises(calib.InputError, match="exists"):
        run("splits --n 50 --out splits.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "either --n"),
        ("--n 50 --groups patient", "give --data"),
        ("--n 50 --stratify", "give --data and --label"),
        ("--n 50 --test t_5x2cv --k 3", "not a key of t_5x2cv"),
        ("--n 50 --test friedman", "unknown"),
        ("--n 2000000", "limit"),
        ("--data data.csv", "'patient' looks like a column of groups"),
        ("--data data.csv --groups doctor", "unknown"),
    ],
)
def test_what_cannot_be_written(options, cause):
    with pytest.raises(calib.InputError, match=cause):
        run(f"splits {options} --out splits.csv")
