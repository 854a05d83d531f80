"""What the atlas does not measure of rowwise_cv: `python benchmarks/rowwise.py worst|settings|time`."""

import argparse
from functools import partial
from statistics import fmean

import numpy as np
from timing import duration, in_turns, one_core

import calib
from calib.benchmarking.league import LEEWAY, League
from calib.benchmarking.records import stored_rivals
from calib.benchmarking.suites import problems_of
from calib.reporting import format_rate, markdown_table
from calib.storage.summary_view import Row, group_by

OURS = {"name": "rowwise_cv"}
FRESH_SEED = 1  # the constants were fitted on the data sets of seed 0
SETTINGS = [
    OURS | {"repeats": [2, 4, 16]},
    OURS | {"alternative": ["greater", "less"]},
    OURS | {"k": 2, "repeats": 25},
    OURS | {"k": 5, "repeats": [2, 10]},
    OURS | {"k": 10, "repeats": [2, 5]},
    {"name": "corrected_kfold_t", "k": 5, "repeats": 10},
]


def worst() -> None:
    """The five problems of `classic` with the largest Type I error in the atlas, on 10,000 new data sets each."""
    rows = [row for row in stored_rivals("classic", 0.05) if row["test"] == OURS["name"]]
    names = [row["problem"] for row in sorted(rows, key=lambda row: -row["false_alarms"][0])[:5]]
    problems = [one.keys for one in problems_of("classic") if one.name in names]
    result = calib.run({"problem": problems, "test": OURS, "alpha": [0.01, 0.05, 0.1]}, trials=10_000, seed=FRESH_SEED)
    lines = [
        {"problem": name} | {f"alpha = {row['alpha']}": format_rate(row["type1"], row["type1_se"]) for row in own}
        for (name,), own in group_by(result.rows(), ["problem"]).items()
    ]
    print(markdown_table(lines))


def settings() -> None:
    """Other folds and repeats, one side, one learner's score and strata, on new data sets of the suite `quick`."""
    quick = problems_of("quick")
    findable = League.of(stored_rivals("quick", 0.05), quick).findable
    with_classes = [one.keys for one in quick if one.metric.for_classes]
    studies = [
        ([one.keys for one in quick], SETTINGS),
        ([one.keys | {"quantity": "a"} for one in quick], [OURS, SETTINGS[-1]]),
        (with_classes, [OURS | {"stratify": [False, True]}]),
    ]
    shown, lines = ["test", "k", "repeats", "alternative", "stratify", "quantity"], []
    for problems, tests in studies:
        rows = calib.run({"problem": problems, "test": tests}, trials=1000, seed=FRESH_SEED).rows()
        lines += (
            dict(zip(shown, key, strict=True)) | _scores(own, findable) for key, own in group_by(rows, shown).items()
        )
    print(markdown_table(lines))


def _scores(rows: list[Row], findable: frozenset[str]) -> Row:
    highest = max(rows, key=lambda row: row["type1"])
    powers = [row["power"] for row in rows if row["problem"] in findable and row["power"] is not None]
    return {
        "fails on": f"{sum(row['type1_low'] > LEEWAY * row['alpha'] for row in rows)} of {len(rows)}",
        "worst": format_rate(highest["type1"], highest["type1_se"]),
        "power": f"{fmean(powers):.2f} ({np.std(powers, ddof=1) / len(powers) ** 0.5:.2f})" if powers else None,
    }


def timings() -> None:
    """A whole study against one with the corrected t on the same fits."""
    with one_core():
        for other, metric in ("tree", "error"), ("least_squares", "error"), ("tree", "auc"):
            problem = {"source": "gaussians", "n": 200, "a": "tree", "b": {"learner": other, "features": [0]}}
            run = partial(calib.run, trials=1000, workers=1)
            tests = OURS, {"name": "corrected_kfold_t", "k": 3, "repeats": 16}
            ours, plain = in_turns(
                *(partial(run, {"problem": problem | {"metric": metric}, "test": one}) for one in tests), most=30
            )
            both = f"{duration(ours)} against {duration(plain)}, {ours / plain - 1:+.0%}"
            print(f"tree against {other}, {metric}, n = 200: {both}")


if __name__ == "__main__":
    parts = {"worst": worst, "settings": settings, "time": timings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
