"""Compiling on every core. Numba compiles one kernel at a time, so other processes fill its cache alongside.

Each of them fits every learner of the study on one trial, and throws the scores away. The cache's locks see to it
that a kernel is compiled by whichever process needs it first, and loaded by the others.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from numba.core import event

from calib._base.seeds import Trials
from calib.engine.evidence import job_requests
from calib.engine.fitting import fit_trials
from calib.engine.workers import ONE_THREAD, all_cores
from calib.sources.custom import Custom
from calib.splitting.own import OwnSplitter
from calib.splitting.scores import Need
from calib.study.problem import Problem
from calib.study.study import Study

Rehearsal = tuple[Problem, list[Need]]  # a problem with one learner, and what to fit
_MOST_HELPERS = 7


@contextmanager
def compiling_alongside(study: Study, workers: int) -> Iterator[None]:
    """Starts processes only once a kernel is missing from the cache, and ends them with the block."""
    helpers = _Helpers(study, min(workers - 1, _MOST_HELPERS))
    try:
        with event.install_listener("numba:compile", helpers):
            yield
    finally:
        helpers.end()


class _Helpers(event.Listener):
    def __init__(self, study: Study, most: int) -> None:
        self.study, self.most, self.lock = study, most, threading.Lock()
        self.processes: list[subprocess.Popen[bytes]] = []

    def on_start(self, compiling: event.Event) -> None:
        dispatcher = compiling.data["dispatcher"]
        # Where no cache can be written, another process could not hand its work over.
        if self.most and dispatcher.py_func.__module__.startswith("calib_kernels.") and dispatcher.stats.cache_path:
            with self.lock, suppress(Exception):  # a table that cannot be pickled, say: the run then compiles alone
                most, self.most = self.most, 0
                rehearsals = _rehearsals(self.study)
                count = min(most, all_cores() - 1, len(rehearsals) - 1)
                self.processes.extend(_start(rehearsals, threads=count + 1) for _ in range(count))

    def on_end(self, compiled: event.Event) -> None:
        pass

    def end(self) -> None:
        with self.lock:
            self.most = 0
        for process in self.processes:
            process.kill()  # a file enters the cache whole or not at all
            process.wait()


def _rehearsals(study: Study) -> list[Rehearsal]:
    """One for each learner on each kind of data, last first: the run itself starts with the first.

    Users' code is left out. It has no kernels, and should run only where they expect it.
    """
    found: dict[object, Rehearsal] = {}
    for job in study.jobs:
        problem = study.problems[job.problem]
        for role, learner in problem.learners.items():
            kind = (learner.name, problem.source.name, problem.metric.name)
            if kind in found or learner.holds_gil or isinstance(problem.source, Custom):
                continue
            if built_in := [one for one in job_requests(study, job) if not isinstance(one.splitter, OwnSplitter)]:
                found[kind] = replace(problem, learners={role: learner}, shelves={}, _tried={}), built_in[:1]
    return [*reversed(found.values())]


def _start(rehearsals: list[Rehearsal], threads: int) -> subprocess.Popen[bytes]:
    """Silent, also on Ctrl-C: whatever goes wrong there, the run meets and reports itself."""
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with tempfile.TemporaryFile() as parcel:  # a pipe would hold the run up until the process has started
        pickle.dump((rehearsals, threads), parcel)
        parcel.seek(0)
        silent = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", __name__]
        return subprocess.Popen(command, stdin=parcel, stdout=silent, stderr=silent, env=environment)


def _rehearse(rehearsals: list[Rehearsal], threads: int) -> None:
    """With a thread for each process, one is free to compile while the rest wait for kernels taken elsewhere."""
    with ThreadPoolExecutor(threads) as pool:
        for problem, requests in rehearsals:
            pool.submit(fit_trials, problem, requests, Trials(0, 0, 1))


if __name__ == "__main__":
    _rehearse(*pickle.load(sys.stdin.buffer))
    os._exit(0)  # taking the compiler's objects apart would keep the core from the run
