"""What a study would take, from a short timed sample of its trials."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

import psutil

from calib._base.seeds import Trials
from calib.engine.evidence import fitted_request, job_requests, run_block
from calib.engine.fitting import CHUNK_BYTES, count_fits, working_bytes
from calib.engine.jobs import BLOCK_BYTES, row_bytes
from calib.engine.truth import Truth, draw_scores, exact_truth
from calib.engine.workers import all_cores, open_workers
from calib.study.study import Job, Study

_SAMPLE_SECONDS = 2.0
_MOST_JOBS_TIMED = 24
# Typical counts; how many are really needed shows only as they are drawn.
_TRUTH_DRAWS_PER_TRIAL = 0.7
_TIE_SEARCH_DRAWS = 20_000
_SUMMARY_SECONDS_PER_ROW = 1.5e-7
_SUMMARY_BYTES_PER_TRIAL = 24


@dataclass(frozen=True)
class Forecast:
    """The size of a study and what running it is expected to take, as `forecast` returns it. It prints as a list.

    Attributes
    ----------
    cells
        The number of combinations of a problem and a test, each with its settings.
    trials
        The simulated data sets for each cell.
    fits
        How often a learner is trained in all the trials. A fit that several tests share counts once.
    workers
        The cores that `seconds` is for.
    seconds, memory_bytes, disk_bytes
        The expected time, memory and disk space.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> calib.forecast({"problem": problem, "test": {"name": "t_5x2cv"}, "trials": 100}).fits
    2000
    """

    cells: int
    trials: int
    fits: int  # of both learners in all trials, each shared fit once
    workers: int
    seconds: float
    memory_bytes: int
    disk_bytes: int

    def __str__(self) -> str:
        unit, length = next(pair for pair in (("h", 3600), ("min", 60), ("s", 0)) if self.seconds >= 1.5 * pair[1])
        return "\n".join(
            [
                f"cells   {self.cells:,} (one test on one problem), of {self.trials:,} trials each",
                f"fits    {self.fits:,}, besides those that measure the true advantage",
                f"time    about {self.seconds / max(length, 1):,.1f} {unit} on {self.workers} worker(s)",
                f"memory  about {self.memory_bytes / 1e6:,.0f} MB",
                f"disk    about {self.disk_bytes / 1e6:,.1f} MB",
            ]
        )


def forecast(study: str | PathLike[str] | dict[str, Any] | Study, workers: int | None = None) -> Forecast:
    """Estimate the time, memory and disk that a study needs, by timing a few of its trials. Nothing is written.

    Parameters
    ----------
    study
        The path of a TOML file, a dict with the same keys, or a `Study`.
    workers
        How many cores the run would use, by default all.

    Returns
    -------
    Forecast
        Print it to read it.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "linear", "n": 100, "a": "constant", "b": "least_squares"}
    >>> expected = calib.forecast({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}, "trials": 100})
    >>> expected.cells, expected.fits
    (2, 3000)
    """
    study = Study.read(study)
    timed = study.jobs[:: math.ceil(len(study.jobs) / _MOST_JOBS_TIMED)]
    with open_workers(study, workers, None, holds_gil=False) as pool:
        costs = [pool.map(_time_job, [(job, _SAMPLE_SECONDS / len(timed))])[0] for job in timed]
    seconds, disk = (sum(cost) * len(study.jobs) / len(timed) for cost in zip(*costs, strict=True))
    seconds += _SUMMARY_SECONDS_PER_ROW * study.n_cells * study.trials * len(study.alphas)
    loaded = psutil.Process().memory_info().rss  # the libraries and the tables
    working = max(working_bytes(study.problems[job.problem], job_requests(study, job)) for job in timed)
    per_worker = 2 * max(working, CHUNK_BYTES) + min(
        3 * BLOCK_BYTES, 10 * study.n_cells * study.trials * row_bytes(study)
    )
    if any(problem.holds_gil for problem in study.problems) and pool.count > 1:
        per_worker += loaded
    memory = loaded + pool.count * per_worker + _SUMMARY_BYTES_PER_TRIAL * study.trials
    fits = study.trials * sum(
        len(study.problems[job.problem].roles) * count_fits(job_requests(study, job)) for job in study.jobs
    )
    seconds /= min(pool.count, all_cores())
    return Forecast(study.n_cells, study.trials, fits, pool.count, seconds, memory, int(disk))


def _time_job(study: Study, job: Job, budget: float) -> tuple[float, float]:
    """The job's expected seconds on one worker, and its bytes on disk."""
    problem = study.problems[job.problem]
    if problem.tie:
        low, high = problem.tie.between
        job = replace(job, tie_value=low if isinstance(low, int) and isinstance(high, int) else (low + high) / 2)
    # Any truth but zero costs a second p-value, as a simulated one will.
    exact = [exact_truth(study.problem_of(job), cell.target, cell.quantity) for cell in job.cells]
    truths = [
        None
        if fitted_request(problem, study.designs[cell.design])
        else Truth(1e-9 if value is None else value, 0, 0, 0)
        for cell, value in zip(job.cells, exact, strict=True)
    ]
    sizes = {}

    def block(trials: Trials) -> None:
        sizes[len(trials)] = len(run_block(study, job, truths, trials).parquet)

    seconds = study.trials * _seconds_per_trial(block, study, budget * 2 / 3)
    simulated = {cell.target for cell, value in zip(job.cells, exact, strict=True) if value is None}
    for size in {target[0][0] for target in simulated}:
        per_draw = _seconds_per_trial(partial(draw_scores, study, job, size), study, budget / 3 / len(simulated))
        seconds += per_draw * (_TRUTH_DRAWS_PER_TRIAL * study.trials + bool(problem.tie) * _TIE_SEARCH_DRAWS)
    largest = max(sizes)
    per_trial = (sizes[largest] - sizes[1]) / (largest - 1) if largest > 1 else len(job.cells) * row_bytes(study)
    return seconds, sizes[1] + per_trial * study.trials


def _seconds_per_trial(work: Callable[[Trials], object], study: Study, budget: float) -> float:
    """Time ever larger batches, after a first that compiles."""
    work(Trials(study.seed, 0, 1))
    count = 1
    while True:
        started = time.perf_counter()
        work(Trials(study.seed, 0, count))
        seconds = time.perf_counter() - started
        if 5 * seconds > budget or count >= min(study.trials, 4096):
            return seconds / count
        count = min(4 * count, study.trials)
