"""The trials that the constants of `rowwise_cv` are fitted on, each reduced to its estimate and moments."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

import calib
from calib._base.seeds import Trials
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.suites import SEED
from calib.engine.fitting import fit_trials
from calib.engine.ties import TieSearch
from calib.engine.workers import open_workers
from calib.significance.result import TestResult
from calib.significance.rowwise.result import RowwiseResult
from calib_kernels.arrays import Floats

_ROWS_AT_A_TIME = 20_000
# Of 300 rows, how many only the first, and only the second, of two fixed rules is expected to get wrong
_DISAGREEMENTS = [(3.2, 0), (6, 0), (1, 1), (2, 2), (3, 3), (5, 5), (10, 10), (30, 30), (4, 1), (8, 2), (20, 10)]


def as_table(result: TestResult) -> Floats:
    """The estimate and then each of the moments, with a column for each trial."""
    assert isinstance(result, RowwiseResult)
    return np.array([result.estimate, *result.moments], np.float64)


def suite_trials(entry: SuiteProblem, trials: int, file: Path) -> Floats:
    """On the data sets that the benchmark uses. They are kept in `file`, so that a stopped run goes on."""
    if file.exists():
        return np.load(file)
    study = calib.Study(entry.keys, {"name": "rowwise_cv"}, seed=SEED, trials=trials)
    job, design = study.jobs[0], study.designs[0]
    if study.problems[0].tie:
        with open_workers(study, 1, None, False) as workers:
            job = replace(job, tie_value=TieSearch(study, job, workers).solve())
    problem, tables = study.problem_of(job), list[Floats]()
    (request,) = design.requests(problem)
    for piece in Trials(SEED, 0, trials).pieces(max(1, _ROWS_AT_A_TIME // problem.n)):
        scores = [fit_trials(problem, [request], piece)[request]]
        tables += (as_table(result) for _, result in design.apply(scores, problem, problem.metric, piece))
    np.save(unfinished := file.with_suffix(".part.npy"), table := np.hstack(tables))
    unfinished.replace(file)
    return table


def fixed_rule_trials(trials: int) -> Iterator[tuple[Floats, float]]:
    """Learners that learn nothing, with their true advantage. The suites have none, and the fit would neglect them."""
    rng = np.random.default_rng(SEED)

    def tested(a: Floats, b: Floats) -> Floats:
        return as_table(calib.rowwise_cv(*(np.repeat(one[:, None], 2, axis=1) for one in (a, b))))

    for first, second in np.divide(_DISAGREEMENTS, 300):
        draws = rng.random((trials, 300))
        both_wrong = draws > 0.85
        wrong = both_wrong | (draws < first), both_wrong | ((first <= draws) & (draws < first + second))
        yield tested(*wrong), first - second
    scores = rng.standard_normal((2, 8000))
    a, b = scores - scores.mean(axis=1, keepdims=True)
    error = np.std(a - b) / np.sqrt(len(a))
    for lead in 0, 1, 2, 4:
        estimates = error * (lead + special.ndtri((np.arange(trials) + 0.5) / trials))
        yield tested(a + estimates[:, None], np.tile(b, (trials, 1))), lead * error
