"""`calib.run`: a study goes in, a results folder comes out."""

import json
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from calib._base.errors import InputError, exhaustion_explained
from calib._base.types import Where
from calib.engine.growth import EarlierRuns
from calib.engine.jobs import JobRun, row_bytes
from calib.engine.memory import release_freed_memory
from calib.engine.plan import series_of
from calib.engine.precision import checked_precision, next_trials
from calib.engine.sharing import sharing_fits
from calib.engine.summary import Row, summarise_cell, summary_table
from calib.engine.warm_up import compiling_alongside
from calib.engine.workers import Stopped, Workers, all_cores, open_workers
from calib.results.result import Result
from calib.storage.blocks import WHOLE_TRIALS, BlockReader
from calib.storage.folder import Folder, claim, finished_trials
from calib.storage.provenance import Versions, other_versions, other_versions_note, provenance
from calib.study.study import Study

Progress = Callable[[str, int, int], None]
_MOST_JOBS_AT_ONCE = 32


def run(
    study: str | PathLike[str] | dict[str, Any] | Study,
    out: str | PathLike[str] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    *,
    precision: float | None = None,
    executor: Where = None,
    progress: Progress | None = None,
) -> Result:
    """Run a study: measure the Type I error and power of every test on every problem, by simulation.

    Each *trial* draws a data set, splits it, scores the learners and applies the test. The *Type I error* is the share
    of trials in which the test rejects the true advantage of one learner over the other. The *power* is the share in
    which it rejects an advantage of zero, where the learners really differ.

    Parameters
    ----------
    study
        The path of a TOML file, a dict with the same keys, or a `Study`.
    out
        The results folder. An unfinished run of this study in it is continued, and one with fewer trials, tests,
        problems or alphas is extended. By default a temporary folder, which lives as long as the result.
    trials, seed
        The number of trials and the random seed, in place of the study's own.
    workers
        How many cores to use, by default all. The numbers do not depend on it.
    precision
        Add trials until the standard error of every Type I error and power is below this. The run starts with the
        study's trials, or the folder's if it has more, and equals a fresh run of as many as it ends with.
    executor
        Where the work runs: a `concurrent.futures.Executor`, a Dask client, or the address of a Dask scheduler.
    progress
        A function to call with the name of the stage, the trials done and the trials in all.

    Returns
    -------
    Result
        Its `summary` has the rates, and `table` and `plot` show them.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": ["resampled_t", "t_5x2cv"]}}, trials=2000)
    >>> plain, five_by_two = result.summary["type1"].to_pylist()
    >>> plain > 0.05 > five_by_two
    True
    """
    study = Study.read(study, trials=trials, seed=seed)
    scratch = None if out is not None else tempfile.TemporaryDirectory(prefix="calib-")
    path = Path(scratch.name if scratch else out or "")
    work = partial(_fill, path=path, is_kept=not scratch, workers=workers, executor=executor, progress=progress)
    if precision is None:
        work(study)
        return Result(path, scratch)
    goal = checked_precision(precision)
    count: int | None = max(study.trials, finished_trials(path))
    while count:
        work(Study.read(study, trials=count))
        try:
            count = next_trials(Result(path).rows(), goal)
        except InputError as error:
            raise InputError(f"{error}{'' if scratch else f'. The results so far are in {path}'}") from None
    return Result(path, scratch)


def _fill(
    study: Study, path: Path, is_kept: bool, workers: int | None, executor: Where, progress: Progress | None
) -> None:
    """Bring a folder up to the study."""
    study = sharing_fits(study)
    holds_gil = any(problem.holds_gil for problem in study.problems)
    series = {series_of(study, job) for job in study.jobs}
    with (
        open_workers(study, workers, executor, holds_gil) as pool,
        compiling_alongside(study, pool.count if executor is None else 1),
        claim(path, study.identity, study.n_cells * study.trials * row_bytes(study), series) as folder,
        exhaustion_explained(f". The finished blocks are kept in {path}; run it again to go on" if is_kept else ""),
    ):
        report = _Reporter(progress, len(study.jobs) * study.trials)
        earlier = EarlierRuns(study, folder)
        runs = [JobRun(study, job, pool, folder, earlier.of(job), report) for job in study.jobs]
        _in_threads([job_run.run for job_run in runs], min(pool.count, _MOST_JOBS_AT_ONCE), pool.stop)
        report("summary", 0)
        if study.trials > WHOLE_TRIALS:
            release_freed_memory()
        readers = [BlockReader(folder.blocks[job_run.series], len(job_run.job.cells)) for job_run in runs]
        used = [job_run.libraries for job_run in runs] + [reader.libraries for reader in readers]
        others = other_versions(one for libraries in used for one in libraries)
        _write_summary(study, _summary_rows(study, runs, readers, pool), others, folder)
        folder.tidy(series, earlier.superseded())


class _Reporter:
    def __init__(self, progress: Progress | None, total: int) -> None:
        self.progress, self.done, self.total, self.lock = progress, 0, total, threading.Lock()

    def __call__(self, stage: str, more: int) -> None:
        with self.lock:
            self.done += more
            if self.progress:
                self.progress(stage, self.done, self.total)


def _in_threads(calls: Sequence[Callable[[], Any]], count: int, stop: threading.Event) -> list[Any]:
    """Run the calls here, while this thread stays free to hear Ctrl-C. The first failure stops the rest."""
    with ThreadPoolExecutor(count) as threads:
        try:
            futures = [threads.submit(call) for call in calls]
            for future in as_completed(futures):
                future.result()
        except BaseException:
            stop.set()
            threads.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


def _summary_rows(study: Study, runs: list[JobRun], readers: list[BlockReader], pool: Workers) -> list[Row]:
    def summarise(job_run: JobRun, reader: BlockReader, group: range) -> list[Row]:
        rows = []
        for number, trials in zip(group, reader.cells(group), strict=True):
            if pool.stop.is_set():
                raise Stopped
            rows += summarise_cell(study, job_run.job, job_run.job.cells[number], job_run.truths[number], trials)
        return rows

    calls = []
    for job_run, reader in zip(runs, readers, strict=True):
        calls += [partial(summarise, job_run, reader, group) for group in reader.groups]
    # A cell read whole takes about the memory that a worker took for its blocks; read by columns, a third as much.
    cores = min(pool.count, all_cores())
    threads = max(1, min(cores, 3 * WHOLE_TRIALS * cores // study.trials))
    rows = [row for group in _in_threads(calls, threads, pool.stop) for row in group]
    # A tie search sorts a problem's cells into jobs by training size; the summary keeps the study's order.
    order = {cell.id: (job.problem, cell.design) for job in study.jobs for cell in job.cells}
    return sorted(rows, key=lambda row: order[row["cell"]])


def _write_summary(study: Study, rows: list[Row], others: list[Versions], folder: Folder) -> None:
    notes = list(dict.fromkeys(note for problem in study.problems for note in problem.notes()))
    problems = [
        keys | one.source.findings() for keys, one in zip(study.identity["problem"], study.problems, strict=True)
    ]
    metadata = provenance(study.text) | {
        "resolved": json.dumps(study.identity | {"problem": problems}),
        "notes": json.dumps([*notes, other_versions_note(others)] if others else notes),
        "other_versions": json.dumps(others),
        "jobs": json.dumps({series_of(study, job): [cell.id for cell in job.cells] for job in study.jobs}),
    }
    folder.add_summary(summary_table(study, rows), metadata)
