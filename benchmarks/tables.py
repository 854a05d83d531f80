"""Checks of how data sets are drawn from a table. By default each is as large as its table: the hardest case.

python benchmarks/tables.py truth        a table's truth against plain splits of the same table
python benchmarks/tables.py population   the rates on one table against those on the population that it came from
"""

from typing import Any

import numpy as np
import typer
from sklearn.datasets import load_digits

import calib
from calib._base.seeds import Trials
from calib.benchmarking.clustered import clustered
from calib.reporting import format_rate, markdown_table

Keys = dict[str, Any]
NEAREST = {"learner": "knn", "n_neighbors": 1}
LETTER = {"source": "letter", "replace": False}
PATIENTS = {"source": clustered, "coef": np.full(8, 0.5), "correlation": 0.7, "group_size": 3, "cut": 0.0}
PAIRS = {
    "1-NN, least squares": (NEAREST, "least_squares"),
    "tree, least squares": ("tree", "least_squares"),
    "5-NN, naive Bayes": ("knn", "naive_bayes"),
}
LARGEST_GAP = 0.015

ROWS, TABLES = 300, 20
TESTS = [{"name": "corrected_t"}, {"name": "t_5x2cv"}, {"name": ["corrected_kfold_t", "wald_cv"], "k": 10}]
POPULATIONS = {
    "gaussians: tree, least squares": {"source": "gaussians", "variance": 0.5, "a": "tree", "b": "least_squares"},
    "Letter: 1-NN, least squares": LETTER | {"a": NEAREST, "b": "least_squares"},
    "magic: 5-NN, naive Bayes": {"source": "magic", "replace": False, "a": "knn", "b": "naive_bayes"},
    "power_grid: least squares, 5-NN": {"source": "power_grid", "replace": False, "a": "least_squares", "b": "knn"},
    "patients: 1-NN, least squares": PATIENTS | {"a": NEAREST, "b": "least_squares"},
}

app = typer.Typer(add_completion=False, help=__doc__)


def as_problem(X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, has_classes: bool = True) -> Keys:
    features = {f"x{place}": column for place, column in enumerate(X.T)}
    keys = {"source": "table", "label": "y", "n": len(y), "keep": list(features)}
    keys |= {"kind": "classification" if has_classes else "regression"}
    if groups is None:
        return keys | {"path": features | {"y": y}}
    return keys | {"path": features | {"y": y, "patient": groups}, "groups": "patient"}


def drawn_tables(source: Keys, rows: int, count: int) -> list[Keys]:
    problem = calib.Study({"a": "constant"} | source | {"n": rows}, TESTS[0]).problems[0]
    sample = problem.source.draw(Trials(0, 0, count, "tables"), rows)
    groups = [None] * count if sample.groups is None else sample.groups
    return [as_problem(*one, bool(sample.data.n_classes)) for one in zip(*sample.data[:2], groups, strict=True)]


def with_error(values: Any) -> str:
    return format_rate(np.mean(values), np.std(values, ddof=1) / len(values) ** 0.5, 3)


@app.command()
def truth(trials: int = 3000, workers: int | None = None) -> None:
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    tables = [("digits", as_problem(X[order[:n]], y[order[:n]], None)) for n in (100, 200, 600)]
    tables += [("Letter", *drawn_tables(LETTER, n, 1)) for n in (150, 300, 1000)]
    tables += [("patients", *drawn_tables(PATIENTS, n, 1)) for n in (150, 600)]
    lines, gaps = [], []
    for name, table in tables:
        for pair, (a, b) in PAIRS.items():
            problem, test = table | {"a": a, "b": b}, {"name": "corrected_t", "k": 3}
            (row,) = calib.run({"problem": problem, "test": test}, trials=trials, workers=workers).rows()
            plain = calib.simulate(problem | {"replace": False}, test, trials=trials // 2, workers=workers)
            advantages = np.concatenate([(block.b - block.a).mean(axis=1) for block in plain])
            gaps.append(row["truth"] - advantages.mean())
            lines.append(
                {
                    "table": name,
                    "rows": table["n"],
                    "pair": pair,
                    "plain splits": with_error(advantages),
                    "truth": format_rate(row["truth"], row["truth_se"], 3),
                    "gap": f"{gaps[-1]:z.3f}",
                }
            )
    print(markdown_table(lines))
    raise typer.Exit(int(np.abs(gaps).max() > LARGEST_GAP))


@app.command()
def population(
    table_rows: int = ROWS, trials: int = 200, population_trials: int = 3000, workers: int | None = None
) -> None:
    """Each cell has the population's figure, and then the mean over the tables."""
    lines = []
    for name, keys in POPULATIONS.items():
        whole = calib.run({"problem": keys | {"n": ROWS}, "test": TESTS}, trials=population_trials, workers=workers)
        pair = {key: keys[key] for key in "ab"} | {"n": ROWS}
        samples = [
            calib.run({"problem": table | pair, "test": TESTS}, trials=trials, seed=seed, workers=workers).rows()
            for seed, table in enumerate(drawn_tables(keys, table_rows, TABLES))
        ]
        for target, *rows in zip(whole.rows(), *samples, strict=True):
            found = {key: [row[key] for row in rows] for key in ("type1", "detectable_shift")}
            lines.append(
                {
                    "problem": name,
                    "test": target["test"],
                    "Type I error": f"{format_rate(target['type1'], target['type1_se'], 3)} / "
                    + with_error(found["type1"]),
                    "detectable shift, over the population's": with_error(
                        np.array(found["detectable_shift"]) / target["detectable_shift"]
                    ),
                }
            )
    print(markdown_table(lines))


if __name__ == "__main__":
    app()
