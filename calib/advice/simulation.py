"""Fits on the user's table, against the clock: a pilot on the rows as they are, and then trials if time allows."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from numba.core import event

from calib._base.errors import InputError, UserCodeError
from calib._base.seeds import Trials
from calib.advice.candidate import Candidate
from calib.advice.options import Options
from calib.advice.table import design_of
from calib.advice.tally import Tally, run_trials
from calib.engine.fitting import kept_bytes
from calib.engine.jobs import BLOCK_BYTES
from calib.engine.workers import Stopped, Workers, open_workers
from calib.learners.estimator import Estimator
from calib.reporting.progress import Counter
from calib.study.problem import Problem

FEWEST_TRIALS, MOST_TRIALS = 20, 2000
_LOADING_SECONDS = 5.0  # a first pilot as short as this may have been mostly imports
_TASK_SECONDS = 0.5


class Pilot(NamedTuple):
    design: Candidate
    tally: Tally  # of one trial
    seconds_per_fit: float  # of both learners


def _timed(problem: Problem, designs: list[Candidate], trials: Trials, alpha: float) -> tuple[list[Tally], float]:
    started = time.perf_counter()
    tallies = run_trials(problem, [*map(design_of, designs)], trials, alpha)
    return tallies, (time.perf_counter() - started) / len(trials)


def run_pilot(problem: Problem, design: Candidate, request: Options) -> tuple[Pilot, list[str]]:
    """Also the form in which each estimator got the table. Settling that takes a fit, which must not be timed."""
    forms = [learner.table_note() for learner in problem.learners.values() if isinstance(learner, Estimator)]
    as_it_is = replace(problem, source=problem.source.model_copy(update={"replace": False}))
    with event.install_timer("numba:compiler_lock", (compiling := list[float]()).append):
        (tally,), seconds = _timed(as_it_is, [design], Trials(request.seed, 0, 1, "pilot"), request.alpha)
    seconds -= sum(compiling)  # the user's own comparison will find the kernels compiled
    return Pilot(design, tally, seconds / design.fits), [*filter(None, forms)]


@dataclass
class Simulation:
    """What is known so far. It is kept as it arrives, so that a hard stop loses nothing."""

    problem: Problem
    designs: list[Candidate]  # the best first; the others share its fits
    smallest: Candidate  # for the first pilot
    request: Options
    pilot: Pilot | None = None
    notes: list[str] = field(default_factory=list)
    failure: str | None = None  # why a trial could not be run, though the pilot could
    _parts: dict[int, list[Tally]] = field(default_factory=dict)  # by first trial

    def run(self, deadline: float) -> None:
        """The work runs in processes, since a fit or a compilation that overruns can only be ended with its process."""
        with suppress(Stopped), open_workers(self.problem, self.request.workers, None, True, killable=True) as workers:
            timer = threading.Timer(deadline - time.monotonic(), workers.stop.set)
            timer.start()
            try:
                self._use_time(workers, deadline)
            finally:
                timer.cancel()

    def tallies(self) -> list[Tally]:
        """One for each design; none if there are too few trials."""
        by_design = zip(*(self._parts[start] for start in sorted(self._parts)), strict=True)
        return [tally for parts in by_design if (tally := Tally.join([*parts])).trials >= FEWEST_TRIALS]

    def _use_time(self, workers: Workers, deadline: float) -> None:
        if (seconds := self._take_pilot(workers, self.smallest)) * self.smallest.fits < _LOADING_SECONDS:
            seconds = self._take_pilot(workers, self.smallest)
        fits = (deadline - time.monotonic()) / seconds
        if workers.count * (fits // self.designs[0].fits) >= FEWEST_TRIALS:
            try:
                self._run_trials(workers, seconds * self.designs[0].fits, deadline)
            except (InputError, UserCodeError) as failure:  # a drawn data set may lack a category, or enough groups
                self._parts, self.failure = {}, str(failure)
        if not self.tallies():
            fits = 0.8 * (deadline - time.monotonic()) / seconds
            if larger := [one for one in self.designs if self.smallest.fits < one.fits <= fits]:
                self._take_pilot(workers, larger[0])

    def _take_pilot(self, workers: Workers, design: Candidate) -> float:
        ((self.pilot, self.notes),) = workers.map(run_pilot, [(design, self.request)])
        return self.pilot.seconds_per_fit

    def _run_trials(self, workers: Workers, seconds: float, deadline: float) -> None:
        """`seconds` is what one trial is thought to take."""
        requests = [need for one in self.designs for need in design_of(one).requests(self.problem)]
        largest, starts = BLOCK_BYTES // kept_bytes(self.problem, requests), [0]

        def tasks() -> Iterator[tuple[Any, ...]]:
            while (missing := MOST_TRIALS - starts[-1]) > 0:
                room = deadline - time.monotonic()
                if len(starts) > workers.count:
                    room /= 2  # it queues behind a running task
                if room < seconds:
                    return
                fitting = int(min(room, _TASK_SECONDS) / seconds)
                starts.append(starts[-1] + max(1, min(fitting, largest, math.ceil(missing / workers.count))))
                yield self.designs, Trials(self.request.seed, starts[-2], starts[-1], "advice"), self.request.alpha

        with Counter(MOST_TRIALS, "simulated data sets") as counter:
            counter.doing = f"The limit is {self.request.time_limit:g} s."
            for number, (tallies, taken) in workers.as_completed(_timed, tasks()):
                seconds = min(taken, 2 * seconds)  # one slow task, such as one that compiles, must not end the trials
                self._parts[starts[number]] = tallies
                counter.advance(tallies[0].trials)
