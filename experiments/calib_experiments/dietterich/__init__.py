"""Dietterich (1998): five tests on a simulated pair, and on a tree against 1-NN. Give --data for Pima."""

from pathlib import Path
from typing import Any

import calib
from calib_experiments.frame import Findings, Run

from . import defaults, learners, simulated

RESULTS_TRIALS = 10_000
DATA = "a copy of Pima Indians Diabetes: a header, 768 rows, 8 features and the class last"
PAPERS_KEYS = {"epsilon": "error_rate"}
TERMS = (
    "The Type I error is how often a test finds a difference between two equally good learners; it should be at most "
    "0.05. Dietterich's epsilon (our error_rate) is the error rate of both simulated learners."
)
LEAD = (
    "We follow the preprint (December 1997) of Dietterich (1998). Data sets have 300 rows, and tests are two-sided at "
    "0.05. The paper plots its rates and prints none, so we check what it says about them. "
    "**Our tree is not C4.5**: it splits by entropy, has leaves of five rows or more and is not pruned. "
    "**The six-class problem is a stand-in of ours** for EXP6, whose formula is not published; nor are the feature "
    "weights. The paper draws Letter's data sets from one half of the table and its errors from the other; we draw "
    "both from all 20,000 rows, and never score a model on its own training rows."
)
ON_PIMA = (
    " On Pima the paper scores on the 468 rows not drawn; we score on 300 rows outside the training set, which has the "
    "same expectation. Pima Indians Diabetes is from the US National Institute of Diabetes and Digestive and Kidney "
    "Diseases."
)


def reproduce(run: Run) -> Findings:
    problems = run.keys("tied")["problem"]
    pima = _pima(run.data, problems[0]["a"]) if run.data else None
    if pima:
        calib.Study(pima, run.keys("tied")["test"])  # refuses a bad cell now, and not after the other parts
    null, splits, tied = run.part("null"), run.part("splits"), run.part("tied")
    pairs = [learners.measure(run, problem, tied) for problem in problems]
    if pima:
        pairs.append(learners.measure(run, pima, run.part("tied-pima", problem=pima, test=run.keys("tied")["test"])))
    return Findings(
        "Dietterich (1998), reproduced",
        simulated.claims(null, splits) + learners.claims(pairs),
        [simulated.section(null, splits), defaults.section(run), *learners.sections(pairs)],
        LEAD + ON_PIMA * bool(pima),
        skipped=[] if pima else ["Pima is skipped: it is not shipped, so name a copy with --data FILE."],
        conclusions=simulated.conclusions(null, splits) + learners.conclusions(pairs),
        terms=TERMS,
        next_step="To change one of his settings and keep the rest: calib reproduce dietterich --set epsilon=0.25",
        cites=["dietterich1998", *["smith1988"] * bool(pima)],
    )


def _pima(path: Path, tree: dict[str, Any]) -> dict[str, Any]:
    table = calib.read_table(path)
    if table.num_columns == 10 and table.column_names[0] == "Unnamed: 0":  # R and pandas write row numbers
        table = table.remove_column(0)
    if table.shape != (768, 9):
        raise calib.InputError(f"--data {path} has {table.num_rows} rows and {table.num_columns} columns; name {DATA}")
    if (count := len(table.column(8).unique())) != 2:
        raise calib.InputError(f"--data {path} has {count} different values in its last column, not 2; name {DATA}")
    return {
        "name": "Pima",
        "source": "table",
        "path": table,
        "label": table.column_names[-1],
        "replace": False,
        "n": 300,
        "a": tree,
        "b": {"learner": "knn", "n_neighbors": 1},
        "tie": {"key": "a.flip", "between": [0, 0.5]},
    }
