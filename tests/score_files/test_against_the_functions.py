"""`calib test` gives the known answers, and those of the Python functions, in every layout."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from known_scores import (
    A2,
    B2,
    FROM_MOMENTS,
    HALVES,
    IRIS,
    MCNEMAR_9_2,
    SHIFTED,
    A,
    B,
    calib_json,
    calib_test,
    flags,
    with_moments,
)
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier

import calib

KEYS = {"repeat": np.repeat([1, 2], 5), "fold": np.tile([1, 2, 3, 4, 5], 2)}
WIDE = pd.DataFrame(KEYS | {"tree": A2, "knn": B2})
PAIR = "--a tree --b knn"


def long_form(wide, keys=("repeat", "fold"), value="score"):
    return wide.melt(list(keys), var_name="model", value_name=value).sample(frac=1, random_state=0)


LONG = long_form(WIDE)
CV_RESULTS = pd.DataFrame(
    {"params": ["{'kind': 'tree'}", "{'kind': 'knn'}"], "mean_test_score": [0.83, 0.808]}
    | {
        f"split{i}_{part}_score": [A2[i], B2[i]] if part == "test" else [1, 1]
        for i in range(10)
        for part in ("test", "train")
    }
)
WEKA = pd.DataFrame(
    {
        "Key_Dataset": name,
        "Key_Run": row.repeat,
        "Key_Fold": row.fold,
        "Key_Scheme": f"weka.classifiers.trees.{row.model}",
        "Key_Scheme_options": "'-C 0.25 -M 2'",
        "Number_of_training_instances": 81 - (row.fold == 1),
        "Number_of_testing_instances": 20 + (row.fold == 1),
        "Percent_correct": 100 * row.score if name == "iris" else 50,
        "Summary": "?",
    }
    for name in ("iris", "wine")
    for row in LONG.itertuples()
)


@pytest.fixture
def save(tmp_path):
    def save(table, **options):
        path = tmp_path / "scores.csv"
        pd.DataFrame(table).to_csv(path, **{"index": False} | options)
        return path

    return save


def assert_reports(record, **expected):
    assert {key: record[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def assert_equals_result(record, result):
    low, high = result.confidence_interval()
    assert_reports(
        record, statistic=result.statistic, pvalue=result.pvalue, estimate=result.estimate, low=low, high=high
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "corrected_kfold_t --k 5",
            {"statistic": 1.835326, "df": 4, "pvalue": 0.140357, "low": -0.012307, "high": 0.060307},
        ),
        ("kfold_t", {"statistic": 2.752989}),
        ("resampled_t", {"statistic": 2.752989}),
        ("corrected_kfold_t --k 5 --alternative greater", {"pvalue": 0.070179, "high": None}),
        ("corrected_t --n-train 80 --n-test 20 --alternative less", {"pvalue": 0.929821, "low": None}),
        ("corrected_t --n-train 70 --n-test 30", {"statistic": 1.552895, "pvalue": 0.195406}),
        ("bayesian_t --n-train 80 --n-test 20", {"prob_b_better": 0.070179}),
    ],
)
def test_five_folds(save, options, expected):
    assert_reports(calib_json(save({"tree": A, "knn": B}), options), **expected)


LAYOUTS = {
    "no keys": (WIDE[["tree", "knn"]], "--k 5"),
    "percent": (WIDE[["tree", "knn"]] * 100, "--k 5"),
    "folds that start again": (WIDE.drop(columns="repeat"), ""),
    "wide, shuffled": (WIDE.sample(frac=1, random_state=0), ""),
    "losses": (WIDE.assign(tree=1 - WIDE.tree, knn=1 - WIDE.knn), "--lower-is-better"),
    "named losses": (pd.DataFrame(KEYS | {"tree_RMSE": 1 - WIDE.tree, "knn_RMSE": 1 - WIDE.knn}), ""),
    "tidymodels": (
        WIDE.assign(fold="Fold" + WIDE.fold.astype(str)).rename(columns={"repeat": "id", "fold": "id2"}),
        "",
    ),
    "caret": (WIDE[["tree", "knn"]].assign(Resample=[f"Fold{i % 5}.Rep{i // 5}" for i in range(10)]), ""),
    "iterations": (LONG.rename(columns={"repeat": "iteration"}), ""),
    "folds by another name": (WIDE.drop(columns="repeat").rename(columns={"fold": "Fold no."}), ""),
    "losses in camel case": (LONG.assign(score=1 - LONG.score).rename(columns={"score": "testErrors"}), ""),
    "mlr3's error": (LONG.assign(score=1 - LONG.score).rename(columns={"score": "classif.ce"}), ""),
    "long": (LONG, ""),
    "long with row numbers": (LONG.reset_index(), ""),
    "long with a key of its own": (LONG.rename(columns={"repeat": "outer"}), "--column outer=repeat"),
    "a column per metric": (LONG.assign(seconds=1.5), "--metric score"),
    "a row per metric": (pd.concat([LONG.assign(metric="acc"), LONG.assign(metric="f1", score=0.5)]), "--metric acc"),
    "a gap in another model": (pd.concat([LONG, LONG[LONG.model == "knn"].assign(model="svm", score=None)]), ""),
    "cv_results_": (CV_RESULTS, "--k 5"),
    "Weka": (WEKA, "--dataset iris --metric Percent_correct"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", [{}, {"index": True, "sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_two_repeats_in_every_layout(save, layout, saved):
    table, options = LAYOUTS[layout]
    record = calib_json(save(table, **saved), f"corrected_kfold_t {PAIR} {options}")
    assert_reports(record, statistic=2.050520, df=9, pvalue=0.070554)


def test_a_column_that_counts_the_rows_is_no_model(save):
    record = calib_json(save({"CV": range(1, 6), "tree": A, "knn": B}), "corrected_kfold_t --k 5")
    assert_reports(record, a="tree", b="knn", statistic=1.835326)


def test_parquet(tmp_path):
    LONG.to_parquet(tmp_path / "scores.parquet")
    assert_reports(calib_json(tmp_path / "scores.parquet", f"corrected_kfold_t {PAIR}"), statistic=2.050520)


def test_weka_gives_the_sizes(save):
    record = calib_json(save(WEKA), f"corrected_t {PAIR} --dataset iris --metric percent_correct")
    assert_reports(record, statistic=2.050520, n_train=80.8)


def test_a_real_grid_search(save):
    folds = RepeatedKFold(n_splits=4, n_repeats=3, random_state=0)
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [9, 1]}, scoring=["f1", "neg_brier_score"], refit=False, cv=folds
    )
    results = search.fit(*make_classification(80, random_state=0)).cv_results_
    scores = np.transpose([results[f"split{i}_test_neg_brier_score"] for i in range(12)])
    record = calib_json(save(results, index=True), "corrected_kfold_t --k 4 --metric neg_brier_score --a 1 --b 9")
    assert_equals_result(record, calib.corrected_kfold_t(scores[1], scores[0], k=4))


@pytest.mark.parametrize(("count", "mean", "variance", "n_train", "n_test", "statistic"), FROM_MOMENTS)
def test_from_moments(save, count, mean, variance, n_train, n_test, statistic):
    path = save({"a": with_moments(count, mean, variance), "b": 0})
    record = calib_json(path, f"corrected_t --n-train {n_train} --n-test {n_test}")
    assert record["statistic"] == pytest.approx(statistic, rel=3e-4)


def in_halvings(a, b):
    keys = {"repeat": [f"Rep{5 * (i // 2)}" for i in range(np.size(a))], "fold": np.arange(np.size(a)) % 2}
    return long_form(pd.DataFrame(keys | {"tree": np.ravel(a), "knn": np.ravel(b)}))


def test_halvings(save):
    path = save(in_halvings(*IRIS))
    assert_reports(calib_json(path, f"t_5x2cv {PAIR}"), statistic=-1.538968, pvalue=0.184431)
    assert_reports(calib_json(path, f"f_5x2cv {PAIR}"), statistic=1.052632, pvalue=0.509484)
    assert_equals_result(calib_json(path, f"blocked_t {PAIR}"), calib.blocked_t(*IRIS))
    assert_equals_result(calib_json(path, f"pseudo_bootstrap {PAIR}"), calib.pseudo_bootstrap(*IRIS))
    corrected = calib.corrected_pseudo_bootstrap(*IRIS, n_train=9, n_test=1)
    assert_equals_result(calib_json(path, f"corrected_pseudo_bootstrap {PAIR} --n-train 9 --n-test 1"), corrected)
    record = calib_json(save(in_halvings(HALVES, 0 * HALVES)), f"sharp {PAIR}")
    assert (record["statistic"], record["pvalue"]) == pytest.approx((1.5360, 0.1245), abs=5e-5)


def test_no_spread(save):
    assert_reports(calib_json(save({"a": A, "b": A}), "kfold_t"), pvalue=1, statistic=0, degenerate=True)
    record = calib_json(save(dict(zip("ab", SHIFTED, strict=True))), "corrected_kfold_t --k 5")
    assert_reports(record, statistic=None, pvalue=2 / 32, degenerate=True)
    assert "degenerate" in record["verdict"]


@pytest.mark.parametrize(("method", "pvalue"), MCNEMAR_9_2.items())
def test_mcnemar(save, method, pvalue):
    for counts, expected in [((9, 2), pvalue), ((3, 3), 1), ((0, 0), 1)]:
        a, b = flags(*counts)
        label = np.arange(len(a)) % 2
        for table in (
            {"a": a == 1, "b": b == 1},
            {"label": label, "a_correct": a, "b_correct": b},
            {"class": label, "a_correct": a, "b_correct": b},
            {"label": label, "a": label ^ 1 ^ a, "b": label ^ 1 ^ b},
            {"y_test": label, "a": label ^ 1 ^ a, "b": label ^ 1 ^ b},
        ):
            assert_reports(calib_json(save(table), f"mcnemar --method {method}"), pvalue=expected)


@pytest.fixture
def predictions():
    rng = np.random.default_rng(0)
    truth = rng.choice(["cat", "dog"], 60)
    guesses = {name: np.where(rng.random(60) < skill, truth, "cat") for name, skill in [("tree", 0.8), ("knn", 0.4)]}
    return pd.DataFrame({"example": range(60), "patient": np.arange(60) // 3, "y_true": truth} | guesses)


def test_predictions(save, predictions):
    a, b, truth = predictions.tree, predictions.knn, predictions.y_true
    resampling = {
        "y_true": truth,
        "metric": "f1",
        "pos_label": "dog",
        "groups": predictions.patient,
        "n_resamples": 499,
    }
    for table in (predictions, long_form(predictions, ["example", "patient", "y_true"], "prediction")):
        path = save(table)
        record = calib_json(path, f"two_proportions {PAIR} --column patient=ignore")
        assert_equals_result(record, calib.two_proportions(a, b, y_true=truth))
        for test in ("holdout_z", "wald_cv"):
            assert_equals_result(
                calib_json(path, f"{test} {PAIR} --metric error"),
                getattr(calib, test)(a == truth, b == truth, groups=predictions.patient),
            )
        for test in ("paired_bootstrap", "permutation"):
            record = calib_json(path, f"{test} {PAIR} --metric f1 --pos-label dog --groups patient --n-resamples 499")
            assert_equals_result(record, getattr(calib, test)(a, b, rng=0, **resampling))
    assert_equals_result(
        calib_json(path, f"mcnemar {PAIR}"), calib.mcnemar(a, b, y_true=truth, groups=predictions.patient)
    )


def test_bootstrap_with_seeds_and_swapped_models(save):
    a, b = np.random.default_rng(0).normal(size=(2, 3, 20))
    keys = {"seed": np.repeat(range(3), 20), "example": np.tile(range(20), 3)}
    path = save(long_form(pd.DataFrame(keys | {"tree": a.ravel(), "knn": b.ravel()}), keys))
    record = calib_json(path, f"paired_bootstrap {PAIR} --seed 7")
    assert_equals_result(record, calib.paired_bootstrap(a, b, seeds=True, rng=7))
    for ours, theirs in [("greater", "less"), ("two-sided", "two-sided")]:
        swapped = calib_json(path, f"paired_bootstrap --a knn --b tree --alternative {theirs}")
        assert calib_json(path, f"paired_bootstrap {PAIR} --alternative {ours}")["pvalue"] == swapped["pvalue"]


def test_several_models(save):
    path = save(WIDE.assign(svm=A2[::-1]))
    pairs = calib_json(path, "corrected_kfold_t")["comparisons"]
    assert [(pair["a"], pair["b"]) for pair in pairs] == [("tree", "knn"), ("tree", "svm"), ("knn", "svm")]
    assert [pair["adjusted_pvalue"] for pair in pairs] == list(calib.holm([pair["pvalue"] for pair in pairs]))
    pairs = calib_json(path, "corrected_kfold_t --baseline knn --correction bonferroni")["comparisons"]
    assert_reports(pairs[0], a="tree", b="knn", adjusted_pvalue=2 * 0.070554)
    assert_reports(calib_json(path, "corrected_kfold_t --a tree"), estimate=0.83, b=None)


def test_several_data_sets(save):
    folds = np.random.default_rng(0).random((3, 8, 2))
    keys = {"dataset": np.repeat(list("abcdefgh"), 2), "fold": [1, 2] * 8}
    path = save(
        long_form(pd.DataFrame(keys | dict(zip(["tree", "knn", "svm"], folds.reshape(3, 16), strict=True))), keys)
    )
    means = folds.mean(axis=2)
    assert_equals_result(calib_json(path, f"wilcoxon {PAIR}"), calib.wilcoxon(means[0], means[1]))
    record, result = calib_json(path, "friedman"), calib.friedman(means.T)
    assert_reports(record, statistic=result.statistic, pvalue=result.pvalue, df=2)
    assert record["mean_ranks"]["svm"] == result.mean_ranks[2]


def test_the_verdict(save):
    path = save({"knn": B, "tree": A})
    text = calib_test(path, "corrected_t --n-train 400 --n-test 100")
    assert "'tree' leads 'knn' by 0.024 (95% interval -0.01231 to 0.06031); p = 0.14, not significant" in text
    assert "trained on 400 rows" in text
    assert "trained on 80% of the rows" in calib_test(path, "corrected_t --n-train 0.8 --n-test 0.2")
    for test in ("resampled_t", "kfold_t"):
        assert f"{test} (uncorrected)" in calib_test(path, test)


@pytest.mark.parametrize("name", ["$x_1$", "a|b", "<b>bold</b>", "=1+1", "[red]x[/red]", "{0} %s", "a, b"])
def test_names_stay_text(save, name):
    path = save({name: A, "knn": B})
    assert f"'{name}' leads" in calib_test(path, "kfold_t --b knn", f"--a={name}")
    assert calib_json(path, "kfold_t")["a"] == name


REFUSALS = [
    ({"a": A * 10, "b": B * 10}, "corrected_kfold_t --k 5", "repeats are identical"),
    ({"a": A * 10, "b": B * 10}, "corrected_t --n-train 8 --n-test 2", "repeats are identical"),
    ({"a": A, "b": [*B[:4], None]}, "kfold_t", "'b' is missing at row 5"),
    ({"a": A, "b": [*B[:4], np.inf]}, "kfold_t", "'b' is 'inf', not a finite number, at row 5"),
    ({"a": A, "b": [*B[:4], "failed"]}, "kfold_t", "'b' is 'failed', not a finite number, at row 5"),
    ({"a": A}, "kfold_t", "only model"),
    ({"a": A2, "b": B2}, "corrected_kfold_t", "give --k"),
    ({"fold": range(10), "a": A2, "b": B2}, "corrected_kfold_t", "give --k"),
    ({"a": A, "b": B}, "corrected_t", "give --n-train and --n-test"),
    ({"a": A, "b": B}, "corrected_t --k 5", "give --n-train and --n-test"),
    ({"a": A, "b": B}, "corrected_kfold_t --k 5 --n-train 70 --n-test 30", "not 5-fold"),
    ({"a": A, "b": B}, "kfold_t --rope 0.1", "--rope does not apply"),
    ({"a": A, "b": B}, "t_5x2cv", "5 repeats of 2"),
    ({"a": A, "b": B}, "ttest", "use one of: .*corrected_t"),
    ({"a": A, "b": B}, "nested_cv", "from Python"),
    ({"a": A, "b": B}, "kfold_t --a c --b a", "= 'c' is unknown"),
    ({"svm_rbf": A, "svm_poly": B}, "kfold_t --a svm", "fits several"),
    (pd.concat([LONG, LONG[:1]]), "corrected_kfold_t", "is doubled for"),
    (pd.concat([WIDE, WIDE[:1]]), "corrected_kfold_t", "repeat = 1, fold = 1 is doubled"),
    (LONG.drop(index=3), "corrected_kfold_t", "'tree' is missing at repeat = 1, fold = 4"),
    (WIDE.drop(index=3), "corrected_kfold_t", "a fold is missing: repeat 1"),
    (WIDE, "corrected_kfold_t --k 10", "5 rows in each repeat"),
    (LONG[["model", "score"]], "kfold_t", "--in-order"),
    (LONG.assign(seconds=1.5), "kfold_t", "--metric seconds"),
    (WEKA, "corrected_t --metric Percent_correct", "give --dataset"),
    (WEKA, "corrected_t --metric Percent_correct --dataset iris --n-train 50", "the file says 80.8"),
    (WIDE, "wilcoxon", "2 or more data sets"),
    (WIDE, "paired_bootstrap", "a row per split"),
    ({"y_true": A, "a": A, "b": B}, "kfold_t", "a row per example"),
    ({"y_true": [0, 1, 1, 0, 1], "a": A, "b": B}, "paired_bootstrap", "give --metric"),
    ({"y_true": A, "a": A, "b": B}, "holdout_z --metric rmse", "use one of"),
    ({"y_true": list("xyxy"), "a": list("xyxx"), "b": list("xxxy")}, "permutation --metric f1", "give --pos-label"),
    (
        {"y_true": list("xyxy"), "a": list("xyxx"), "b": list("xxxy")},
        "holdout_z --metric mse",
        "'x', not a finite number",
    ),
    ({"y_true": list("Xyxy"), "a": list("xyxx"), "b": list("xxxy")}, "mcnemar", "another spelling"),
    ({"y_true": list("xy" * 5), "a": list("XY" * 5), "b": "x", "c": "y"}, "mcnemar", "'a' predicts 'X', 'Y'"),
    (
        {"y_true": [0, 1] * 5, "a": [-1, 1] * 5, "b": 1},
        "holdout_z --metric error",
        "'a' does not hold the true classes",
    ),
    ({"class": [0, 1] * 5, "a": [0, 1] * 5, "b": 1}, "mcnemar --a a --b b", "--y-true class"),
    ({"fold": [1, 2, 3, 4, "Moyenne"], "a": A, "b": B}, "kfold_t", "--skip-row Moyenne"),
    ({"": ["F1", "F2", "F3", "F4", None], "a": A, "b": B}, "kfold_t", "--skip-row ''"),
]


@pytest.mark.parametrize(("table", "options", "cause"), REFUSALS, ids=[cause for *_, cause in REFUSALS])
def test_refusals(save, table, options, cause):
    with pytest.raises(calib.InputError, match=cause):
        calib_test(save(table), options)


def test_the_process_stays_light_and_exits_with_2(save):
    command = [sys.executable, "-X", "importtime", "-m", "calib", "test", save(LONG), "--test", "corrected_kfold_t"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "scipy.stats._stats_py", "pandas", "matplotlib"}
    refused = subprocess.run([*command, "--k", "3"], capture_output=True, text=True)
    assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)
