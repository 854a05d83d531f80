"""Checks of `calib.plan`: pilots from a population, a plan from each, and a study at the median planned size.

python benchmarks/plan.py design         the populations on which the rules were chosen
python benchmarks/plan.py confirmation   others, which had no say in them
"""

from typing import Any

import numpy as np
import typer
from plan_populations import SUITES, Population
from scipy import special

import calib
from calib._base.seeds import Trials
from calib.reporting import format_rate, markdown_table

POWER, ALLOWED = 0.8, 0.08

app = typer.Typer(add_completion=False, help=__doc__)


def problem_of(population: Population, rows: int) -> dict[str, Any]:
    return population.source | {"n": rows, "a": population.a, "b": population.b, "metric": population.metric}


def run_pilots(population: Population, count: int) -> list[calib.Comparison]:
    source = calib.Study(problem_of(population, population.rows), population.test).problems[0].source
    keys, pilots = {"test" if key == "name" else key: value for key, value in population.test.items()}, []
    for number in range(count):
        sample = source.draw(Trials(1, number, number + 1, "pilots"), population.rows)
        X, y = sample.data.X[0], sample.data.y[0].astype(int if sample.data.n_classes else float)
        given = {"metric": population.metric, "groups": None if sample.groups is None else sample.groups[0]}
        pilots.append(calib.compare(population.a, population.b, X, y, rng=number, progress=False, **given, **keys))
    return pilots


def plans_for(pilots: list[calib.Comparison], difference: float, **keys: Any) -> list[calib.Plan]:
    return [calib.plan(pilot, difference, POWER, **keys) for pilot in pilots if not pilot.degenerate]


def true_advantage(population: Population, pilot: calib.Comparison, rows: int, trials: int) -> tuple[float, float]:
    """With its standard error; at the test's training size, from fewer splits than it makes."""
    count = 2 if pilot.resampling == "holdout" else 6
    splits = {"name": "random_splits", "k": count, "test_fraction": 1 - pilot.n_train / pilot.n}
    blocks = calib.simulate(problem_of(population, rows), splits, trials=trials, seed=2, workers=1)
    estimates = np.concatenate([block.a - block.b for block in blocks]).mean(axis=1)
    return abs(float(estimates.mean())), float(estimates.std() / np.sqrt(trials))


def check(population: Population, n_pilots: int, trials: int, refit: bool, study: bool) -> dict[str, Any]:
    pilots = run_pilots(population, n_pilots)
    per_unit = population.rows / np.mean([pilot.n_groups or pilot.n for pilot in pilots])
    rows = 3 * population.rows
    for draws in [trials // 5] * 2 + [trials] * 6:  # the advantage changes with n, and n with it
        difference, error = true_advantage(population, pilots[0], rows, draws)
        plans = plans_for(pilots, difference, refit=refit)
        n, seeds = (round(np.median([getattr(plan, key) for plan in plans])) for key in ("n", "seeds"))
        rows, before = round(n * per_unit), rows
        if rows > 20 * population.rows or (draws == trials and abs(rows / before - 1) < 0.05):
            break
    line = {
        "population": population.name,
        "test": population.test["name"],
        "pilot": f"{round(population.rows / per_unit)} {plans[0].unit}",
        "median plan": f"{n:,}" + f", {seeds} seeds" * (seeds > 1),
        "difference": format_rate(difference, error, 4),
    }
    if not study:
        return line
    test = population.test | ({"seeds": seeds} if seeds > 1 else {})
    (row,) = calib.run({"problem": problem_of(population, rows), "test": test}, None, trials, 3, 1).rows()
    # A range covers if it holds n when planned for the difference that n finds with exactly the power asked for.
    found = difference * (1.96 + special.ndtri(POWER)) / (1.96 + special.ndtri(np.clip(row["power"], 0.05, 0.999)))
    ranges = plans_for(pilots, found, refit=refit, seeds=seeds)
    covered = np.mean([(plan.low or np.inf) <= n <= (plan.high or np.inf) for plan in ranges])
    return line | {
        "study's truth": format_rate(abs(row["truth"]), row["truth_se"], 4),
        "power": format_rate(row["power"], row["power_se"], 3),
        "range covers": format_rate(covered, np.sqrt(covered * (1 - covered) / len(ranges)), 2),
        "within": "yes" if abs(row["power"] - POWER) <= ALLOWED else "NO",
    }


@app.command()
def main(
    suite: str, pilots: int = 200, trials: int = 1000, only: str = "", refit: bool = True, study: bool = True
) -> None:
    """`--only` takes part of a name or a test. `--no-study` stops at the plans."""
    chosen = [one for one in SUITES[suite] if only in f"{one.name} {one.test['name']}"]
    lines = [check(one, pilots, trials, refit, study) for one in chosen]
    print(markdown_table(lines))
    raise typer.Exit(any(line.get("within") == "NO" for line in lines))


if __name__ == "__main__":
    app()
