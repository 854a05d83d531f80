"""Checks of `calib advise`.

python benchmarks/advice.py tables    the advice on tables, against every design on the tables' population
python benchmarks/advice.py atlas     the atlas's choice, against the best safe design on each stored problem
python benchmarks/advice.py patients  a forest's lead on 600 rows from 200 patients, by what patient_id is said to be
"""

import json
from collections import Counter
from typing import Any

import numpy as np
import typer

import calib
from calib._base.metrics import METRICS
from calib._base.seeds import Trials
from calib.advice.atlas import Atlas
from calib.advice.choice import PILOT_FITS
from calib.advice.options import Options
from calib.advice.pilot import piloted
from calib.advice.simulation import run_pilot
from calib.advice.table import TableProblem
from calib.benchmarking.league import LEEWAY, League, design_label
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.records import STRICTER, records_of, rows_at, stored_rivals
from calib.benchmarking.suites import problems_of
from calib.reporting import format_rate, markdown_table
from calib.storage.summary_view import Row

ALPHA, BUDGET, LEAST_SHARE = 0.05, 50, 0.8
KINDS = [{"simulated", "classes"}, {"groups"}, {"table"}, {"response"}]
QUICK_LEARNERS, MOST_ROWS = {"constant", "least_squares", "lasso", "naive_bayes", "knn", "tree"}, 400

app = typer.Typer(add_completion=False, help=__doc__)


def confirming() -> League:
    """The advice rests on the suite `wide`, so these problems are new to it."""
    return League.of(stored_rivals("confirmation", ALPHA), problems_of("confirmation"))


def populations() -> list[SuiteProblem]:
    """Of each kind, the first problem that is quick to fit and whose advantage is neither hopeless nor plain."""
    findable = confirming().findable
    quick = [
        one for one in problems_of("confirmation") if one.learners <= QUICK_LEARNERS and one.keys["n"] <= MOST_ROWS
    ]
    return [next(one for one in quick if one.name in findable and kind <= set(one.kinds)) for kind in KINDS]


def draw_tables(population: SuiteProblem, count: int) -> list[tuple[dict[str, np.ndarray], dict[str, Any]]]:
    """Each table, and the keys that say what its columns are."""
    problem = calib.Study(population.keys, {"name": "t_5x2cv"}).problems[0]
    sample, tables = problem.source.draw(Trials(0, 0, count, "tables"), problem.n), []
    for number, (X, y) in enumerate(zip(sample.data.X, sample.data.y, strict=True)):
        features = {f"x{place}": column for place, column in enumerate(X.T)}
        groups = {} if sample.groups is None else {"group": sample.groups[number]}
        keys = {"label": "y", "groups": "group" if groups else None, "keep": [*features], "seed": number}
        tables.append((features | groups | {"y": y}, keys | {"metric": population.metric.name}))
    return tables


def label_of(row: Row) -> str:
    return design_label(row["test"], json.loads(row["keys"]))


def rate_of(row: Row, counts: str) -> float:
    return float(row[counts][0] / row["trials"])


def shown(row: Row, counts: str) -> str:
    return format_rate(*calib.rate(row[counts][0], row["trials"])[:2])


def best_safe(rows: list[Row]) -> Row | None:
    safe = [row for row in rows if rate_of(row, "false_alarms") <= LEEWAY * ALPHA]
    return max(safe, key=lambda row: rate_of(row, "detections"), default=None)


def power_from_pilot(table: Any, keys: dict[str, Any], learners: dict[str, Any], advice: calib.Advice) -> float | None:
    """What the advice would say if there were time for the smallest pilot alone."""
    unused = {"n": None, "ignore": [], "time_limit": 1.0, "workers": 1}
    request, atlas = Options.from_keys(keys | unused | {"budget": BUDGET, "alpha": ALPHA}), Atlas.read(ALPHA)
    problem = TableProblem.read(table, learners, METRICS[keys["metric"]], request).problem
    smallest = calib.advise(n=problem.n, budget=PILOT_FITS, metric=keys["metric"]).recommended
    found = piloted(advice.recommended, run_pilot(problem, smallest, request)[0], atlas, request)
    return found.real_power if found else None


def quartiles(powers: list[float | None]) -> str:
    return "{1:.2f} ({0:.2f} to {2:.2f})".format(*np.nanquantile(np.array(powers, float), [0.25, 0.5, 0.75]))


@app.command()
def tables(count: int = 20, trials: int = 2000, time_limit: float = 60, workers: int | None = None) -> None:
    choices, promises = [], []
    for population in populations():
        learners = {role: population.keys[role] for role in "ab"}
        designs = calib.advise(n=population.keys["n"], budget=BUDGET, metric=population.metric.name).candidates
        study = {"problem": population.keys, "test": [{"name": one.test, **one.keys} for one in designs]}
        result = calib.run(study, trials=trials, seed=1, workers=workers)
        rows = {label_of(row): row for row in rows_at(records_of([result]), ALPHA)}
        best = best_safe([*rows.values()])
        assert best is not None
        name, usual = population.name.partition(": ")[2], rows[designs[0].label]
        advised, powers, promised, pilots = Counter[str](), [], [], []
        for table, keys in draw_tables(population, count):
            keys["difference"] = abs(usual["truth"])
            advice = calib.advise(table, **keys, **learners, budget=BUDGET, time_limit=time_limit, workers=workers)
            one, row = advice.recommended, rows[advice.recommended.label]
            level = one.calibrated_alpha if advice.basis == "table" and one.verdict == "fails" else None
            step = min(place for place, share in enumerate(STRICTER) if share * ALPHA <= 1.001 * (level or ALPHA))
            advised[one.label + " at a stricter threshold" * bool(step)] += 1
            powers.append(row["detections"][step] / row["trials"])
            promised.append(one.real_power)
            pilots.append(power_from_pilot(table, keys, learners, advice))
        choices.append(
            {
                "population": name,
                "advice": "; ".join(f"{label} ({times})" for label, times in advised.most_common()),
                "Type I": shown(usual, "false_alarms"),
                "power": shown(usual, "detections"),
                "best safe design": label_of(best),
                "its power": shown(best, "detections"),
                "least share": round(min(powers) / rate_of(best, "detections"), 2),
            }
        )
        said = {"simulated": quartiles(promised), "from the smallest pilot": quartiles(pilots)}
        promises.append({"population": name, "real": shown(usual, "detections")} | said)
    print(markdown_table(choices), "", "The power that it gives for the population's own advantage:", sep="\n")
    print(markdown_table(promises))
    raise typer.Exit(any(line["least share"] < LEAST_SHARE for line in choices))


@app.command()
def atlas() -> None:
    league, designs = confirming(), calib.advise(n=200, budget=BUDGET).candidates
    shares, winners = [], Counter[str]()
    for problem in league.findable:
        rows = {label_of(row): row for row in league.rows if row["problem"] == problem}
        if best := best_safe([rows[one.label] for one in designs if one.label in rows]):
            shares.append(rate_of(rows[designs[0].label], "detections") / rate_of(best, "detections"))
            winners[best["test"]] += shares[-1] < LEAST_SHARE
    enough = calib.rate(sum(share >= LEAST_SHARE for share in shares), len(shares))
    print(f"{designs[0].label} on {len(shares)} problems: a median share of {np.median(shares):.2f}")
    print(f"At least {LEAST_SHARE} on {format_rate(enough.value, enough.se)}; elsewhere the best is {dict(+winners)}")


def visits(rng: np.random.Generator, n: int) -> tuple[np.ndarray, ...]:
    """Three visits a patient, which are much alike in the features and in the label's noise."""
    patient = np.arange(n) // 3
    values = rng.normal(size=(n, 4))[patient] + 0.15 * rng.normal(size=(n, 4))
    return values[:, :3], values @ [1.0, 0.5, 0.25, 1.0] > 0, patient


@app.command()
def patients(time_limit: float = 60, workers: int | None = None) -> None:
    pair = {"a": {"learner": "forest", "n_estimators": 20}, "b": "logistic", "metric": "auc"}
    X, y, patient = visits(np.random.default_rng(0), 600)
    table = {"patient_id": patient, **{f"x{place}": column for place, column in enumerate(X.T)}, "y": y}
    for said in {}, {"keep": "patient_id"}, {"groups": "patient_id"}:
        try:
            advice = calib.advise(table, "y", **pair, **said, time_limit=time_limit, workers=workers)
        except calib.InputError as question:
            print(f"{said}: stops: {question}")
        else:
            print(f"{said}: a lead of {format_rate(advice.recommended.truth, advice.recommended.truth_se)}")
    test = {"name": "corrected_kfold_t", "k": advice.recommended.k}
    (row,) = calib.run({"problem": {"source": visits, "n": 600} | pair, "test": test}, None, 100, 0, workers).rows()
    print(f"On new patients: a lead of {format_rate(row['truth'], row['truth_se'])}")


if __name__ == "__main__":
    app()
