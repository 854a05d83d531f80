"""Reading files, `rowwise_cv`, `compare_many`, `plan` and `benchmark`, small and large, in Python and as commands.

Times are CPU times of whole calls, on one worker; a command's include its imports. Where a peer does the same work, the
goal is to be level. Where it does only a part, which the line says, we may take three times as long. A call without a
peer has a limit in seconds, of two to five times what it took when the limit was set.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peer_scores import t_rejections
from populations import clusters
from sklearn import metrics, model_selection, naive_bayes, neighbors, tree
from timing import CALIB, LEVEL, Race, command_seconds, in_turns

import calib
from calib.tabular.reader import read_table

Wanted = Callable[[str], bool]
REPEATS, FOLDS = 16, 3  # the defaults of rowwise_cv
PARTIAL = 1 / 3
# How pandas writes and reads each format, and the rows of a large file.
FORMATS: dict[str, tuple[str, dict[str, Any], Callable[[Path], Any], int]] = {
    "csv": ("to_csv", {"index": False}, pd.read_csv, 200_000),
    "tsv": ("to_csv", {"index": False, "sep": "\t"}, pd.read_table, 200_000),
    "csv.gz": ("to_csv", {"index": False}, pd.read_csv, 100_000),
    "parquet": ("to_parquet", {}, pd.read_parquet, 1_000_000),
    "feather": ("to_feather", {}, pd.read_feather, 1_000_000),
    "json": ("to_json", {"orient": "records"}, pd.read_json, 100_000),
    "jsonl": ("to_json", {"orient": "records", "lines": True}, partial(pd.read_json, lines=True), 100_000),
    "xlsx": ("to_excel", {"index": False}, partial(pd.read_excel, engine="calamine"), 10_000),
}
SCRIPT = "import sys, pandas, scipy.stats; t = pandas.read_csv(sys.argv[1]); "
T_TEST = SCRIPT + "print(scipy.stats.ttest_rel(t.tree, t.knn))"
T_TEST_ON_FOLDS = SCRIPT + (
    "t = t[['tree', 'knn']].eq(t.y_true, axis=0).groupby([t['repeat'], t.fold]).mean(); "
    "print(scipy.stats.ttest_rel(t.tree, t.knn))"
)


def _scores(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    scores = {name: rng.random(rows).round(6) for name in ("tree", "knn")}
    return pd.DataFrame({"id": np.arange(rows), "topic": rng.choice(["law", "maths", "art"], rows), **scores})


def _flags(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame({"id": np.arange(rows), **{name: 1 * (rng.random(rows) < 0.8) for name in ("tree", "knn")}})


def _command(title: str, ours: list[Any], script: str, path: Path, lacks: str) -> Race:
    taken = (command_seconds(*words)[1] for words in ([CALIB, *ours], [sys.executable, "-c", script, path]))
    return Race(title, next(taken), "a script of pandas and SciPy", next(taken), PARTIAL, f"whole; the peer {lacks}")


def files(rng: np.random.Generator, folder: Path, wanted: Wanted) -> Iterator[Race]:
    for suffix, (writer, keys, reader, large) in FORMATS.items():
        for rows in 100, large:
            if wanted(title := f"file format={suffix} rows={rows} python"):
                getattr(_scores(rng, rows), writer)(path := folder / f"scores.{suffix}", **keys)
                ours, theirs = in_turns(partial(read_table, path), partial(reader, path))
                part = () if suffix in ("parquet", "feather") else (PARTIAL, "whole; the peer keeps no cell's spelling")
                yield Race(title, ours, "pandas", theirs, *part or [LEVEL])
    for rows in 100, 1_000_000:
        if wanted(title := f"file of right and wrong answers, rows={rows}, command calib test"):
            _flags(rng, rows).to_csv(path := folder / "answers.csv", index=False)
            if rows == 100:
                command_seconds(CALIB, "test", path, "--y-true", "none")  # compiles
            yield _command(
                title, ["test", path, "--y-true", "none"], T_TEST, path, "makes a t test, and we a bootstrap"
            )
    for rows in 300, 100_000:
        if wanted(title := f"file of splits with predictions, rows={rows}, command calib test"):
            command_seconds(CALIB, "splits", "--n", rows, "--out", path := folder / f"splits{rows}.csv")
            lines = pd.read_csv(path)
            lines["y_true"] = lines["row"] % 2
            predictions = {name: lines["y_true"] ^ (rng.random(len(lines)) < 0.2) for name in ("tree", "knn")}
            lines.assign(**predictions).to_csv(path, index=False)
            if rows == 300:
                command_seconds(CALIB, "test", path)  # compiles
            yield _command(title, ["test", path], T_TEST_ON_FOLDS, path, "checks no split, and makes a t test")


def _numpy_moments(a: Any, b: Any, groups: Any = None) -> list[float]:
    """The sums that the test rests on, without its checks and its p-value."""
    found = []
    for values in a - b, a, b:
        if groups is not None:
            values = np.array([np.bincount(groups, repeat) for repeat in values])
        values = values - values.mean()
        found += [np.vdot(values, values), np.vdot(values * values, values), values.mean(0).var(), values.mean(1).var()]
    return found


def _auc_loop(a: Any, b: Any, y: Any, folds: Any) -> list[float]:
    """Each fold's AUC, and nothing of what each row adds to it."""
    tested = [(repeat, folds[repeat] == fold) for repeat in range(len(folds)) for fold in range(FOLDS)]
    return [metrics.roc_auc_score(y[rows], one[repeat, rows]) for repeat, rows in tested for one in (a, b)]


def rowwise(rng: np.random.Generator, wanted: Wanted) -> Iterator[Race]:
    for n in 300, 1_000_000:
        titles = {kind: f"rowwise_cv on {kind}, rows={n} python" for kind in ("scores", "groups", "mse", "auc")}
        if not any(map(wanted, titles.values())):
            continue
        (a, b), y, groups = rng.random((2, REPEATS, n)), rng.random(n) < 0.3, np.arange(n) // 5
        folds = rng.permuted(np.tile(np.arange(n) % FOLDS, (REPEATS, 1)), axis=1)
        share = REPEATS if n > 10_000 else 1  # the slowest peer is timed on one repeat
        cases = {
            "scores": ({}, "NumPy", partial(_numpy_moments, a, b)),
            "groups": ({"groups": groups}, "NumPy", partial(_numpy_moments, a, b, groups)),
            "mse": (
                {"metric": "mse", "y_true": y},
                "NumPy",
                lambda a=a, b=b, y=y: _numpy_moments((a - y) ** 2, (b - y) ** 2),
            ),
            "auc": (
                {"metric": "auc", "y_true": y, "folds": folds},
                "scikit-learn roc_auc_score",
                partial(_auc_loop, a, b, y, folds[: REPEATS // share]),
            ),
        }
        for kind, (keys, peer, call) in cases.items():
            if wanted(titles[kind]):
                ours, theirs = in_turns(partial(calib.rowwise_cv, a, b, k=FOLDS, **keys), call)
                if kind == "auc":
                    how = "peer's: scaled from 1 repeat" * (share > 1)
                    yield Race(titles[kind], ours, peer, share * theirs, LEVEL, how)
                elif n > 10_000:
                    yield Race(titles[kind], ours, peer, theirs, LEVEL)
                else:  # where checks and the p-value are most of the work
                    yield Race(titles[kind], ours, peer, theirs, PARTIAL, "whole; the peer finds no p-value")


def _plain_loop(models: list[Any], X: Any, y: Any) -> Any:
    """Every model on the same splits, and the cheapest test of every pair."""
    cv = model_selection.RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=0)
    scores = np.array([model_selection.cross_val_score(model, X, y, cv=cv) for model in models])
    first, second = np.triu_indices(len(models), 1)
    return t_rejections(scores[first] - scores[second])


def many_models(rng: np.random.Generator, wanted: Wanted) -> Iterator[Race]:
    estimators = [naive_bayes.GaussianNB(), neighbors.KNeighborsClassifier(), tree.DecisionTreeClassifier(max_depth=5)]
    kinds = {"estimators": estimators, "built-in learners": ["naive_bayes", "knn", {"learner": "tree", "max_depth": 5}]}
    for n in 150, 5_000:
        X, y = clusters(rng, n, 5, 2)
        for kind, models in kinds.items():
            if wanted(title := f"compare_many of 3 {kind}, rows={n} python"):
                ours = partial(calib.compare_many, models, X, y, rng=0, progress=False)
                taken, theirs = in_turns(lambda ours=ours: ours().contenders(), partial(_plain_loop, estimators, X, y))
                yield Race(title, taken, "scikit-learn cross_val_score", theirs, LEVEL)


def races(rng: np.random.Generator, folder: Path, wanted: Wanted) -> list[Race]:
    return [*files(rng, folder, wanted), *rowwise(rng, wanted), *many_models(rng, wanted)]


def limited(rng: np.random.Generator, folder: Path, wanted: Wanted) -> Iterator[tuple[str, float, float]]:
    """Each label, its seconds and the most that they may be."""
    for n, most in (200, 0.03), (20_000, 0.07):
        if wanted(label := f"plan from a comparison, rows={n} python, s"):
            pilot = calib.compare("naive_bayes", {"learner": "tree", "max_depth": 5}, *clusters(rng, n, 5, 2), rng=0)
            yield label, in_turns(partial(calib.plan, pilot, 0.01))[0], most
    for rows, most in (100, 4), (1_000_000, 6):
        if wanted(label := f"plan from a file, rows={rows} command, s"):
            _flags(rng, rows).to_csv(path := folder / "pilot.csv", index=False)
            yield label, command_seconds(CALIB, "plan", path, "--y-true", "none", "--difference", 0.01)[1], most
    if wanted(label := "benchmark of kfold_t, trials=50 python, s"):
        yield label, in_turns(partial(calib.benchmark, "kfold_t", trials=50, workers=1))[0], 5
    if wanted(label := "benchmark of kfold_t, trials=1000 command, s"):
        yield label, command_seconds(CALIB, "benchmark", "kfold_t", "--workers", 1, cwd=folder)[1], 60
