"""What one trial of a study costs with us, in CPU time on one worker. The truth always counts.

Where enough trials fit in the budget, the time is that of a whole `calib.run` or `calib run`. Else it is composed, for
a run of the default 1,000 trials, from the same steps timed apart: opening the study, blocks of trials, the truth's
draws, and what any run costs. How many draws the truth takes is counted on a small copy of the study.
"""

import json
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from populations import Population, population
from timing import CALIB, Run, command_seconds, long_enough, seconds
from workloads import LEAVE_ONE_OUT, SIMULATED_PAIR, Case

import calib
from calib._base.seeds import Trials
from calib.engine.evidence import fitted_request, run_block
from calib.engine.jobs import pilot_size, run_pilot
from calib.engine.truth import Sampler, Truth, allowed_error, draw_scores, exact_truth, find_truth
from calib.engine.workers import open_workers

Keys = dict[str, Any]
TRIALS = 1000
FEWEST_TRIALS = 400  # of a whole run: with fewer, the truth's 50 first draws weigh more than in any real study
COMMAND_BUDGETS = 10  # a process spends seconds on its imports and figures
_SLOW_LEARNERS = ("forest", "boosting", "logistic")


class Timed(NamedTuple):
    each: float  # seconds a trial
    trials: int  # that share what is done once
    how: str
    draws: float = 0.0  # of the truth, for each trial; counted only where each calls a user's function


def study_of(case: Case, source: Population) -> Keys:
    problem = source.keys | {"n": case.n, "metric": case.metric}
    if case.learner != SIMULATED_PAIR:
        # Two equal learners would leave the test nothing to do.
        damage = {"flip" if case.classes else "prediction_noise": 0.1} if case.learner == "constant" else {}
        problem |= {"a": {"learner": case.learner, **case.learner_keys}, "b": {"learner": "constant", **damage}}
    test = {"name": "corrected_kfold_t", "k": case.n} if case.test == LEAVE_ONE_OUT else {"name": case.test}
    return {"problem": problem, "test": test}


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value)


def truth_draws(keys: Keys, seed: int, trials: int = TRIALS) -> int:
    """How many draws the truth of a study with one cell takes."""
    study = calib.Study.read(keys, trials=trials, seed=seed)
    (job,) = study.jobs
    (estimates,), _ = run_pilot(study, job, Trials(seed, 0, pilot_size(trials)), False)
    with open_workers(study, 1, None, False) as pool:
        sampler = Sampler(study, job, pool, "truth")
        find_truth(sampler, job.cells[0], allowed_error(estimates, trials))
    return sum(len(scores.a) for scores in sampler._drawn.values())


def _small_copy(case: Case, seed: int, folder: Path) -> Keys:
    """A full tree stands in for a slow learner. Its fits vary more, so its truth takes more draws."""
    learner = "tree" if case.learner in _SLOW_LEARNERS else "naive_bayes" if "." in case.learner else case.learner
    small = case._replace(learner=learner, n=min(case.n, 100), features=2)
    (folder / "small").mkdir(exist_ok=True)
    return study_of(small, population(small, np.random.default_rng(seed), folder / "small"))


@cache
def _any_run() -> float:
    """The folder, the summary and all else, in a run whose trials cost next to nothing."""
    study = {"problem": {"source": "dietterich", "n": 50, "error_rate": 0.2}, "test": {"name": "corrected_t"}}
    return min(seconds(lambda trials: calib.run(study, trials=trials, workers=1), TRIALS) for _ in range(2))


def _warm(run: Run, enough: float, most: float) -> tuple[float, int]:
    """`long_enough`, after a call that imports and fills caches. One that takes over `most` seconds counts."""
    first = seconds(run, 1)
    return (first, 1) if first > most else long_enough(run, enough)


def our_seconds(case: Case, source: Population, seed: int, budget: float, folder: Path) -> Timed:
    keys, start = study_of(case, source), time.process_time()
    study = calib.Study.read(keys, trials=TRIALS, seed=seed)
    opening, (job,) = time.process_time() - start, study.jobs
    problem, (cell,) = study.problem_of(job), job.cells
    is_fitted = fitted_request(problem, study.designs[cell.design])  # each trial then finds its own truth

    def call(function: Any, *arguments: Any) -> None:
        with open_workers(study, 1, None, False) as pool:
            pool.map(function, [(job, *arguments)])

    def block(trials: int) -> None:
        call(run_block, [None if is_fitted else Truth(0.01, 0, 0, 0)], Trials(seed, 0, trials))

    def draws(count: int) -> None:
        call(draw_scores, cell.target[0][0], Trials(seed, 0, count, "truth"))

    def run(trials: int) -> None:
        calib.run(keys, trials=trials, seed=seed, workers=1)

    each, timed = _warm(block, budget / 8, budget)
    if case.command_line:
        path, trials = folder / "study.toml", max(FEWEST_TRIALS, int(COMMAND_BUDGETS * budget / each / 2))
        path.write_text("".join(f"{key} = {_as_toml(part)}\n" for key, part in keys.items()))
        seconds(run, 2)  # compiles
        options = "--out", folder / f"out {time.time_ns()}", "--trials", trials, "--seed", seed, "--workers", 1
        taken = command_seconds(CALIB, "run", path, *options)[1]
        return Timed(taken / trials, trials, f"whole command, {trials:,} trials")
    if each * FEWEST_TRIALS <= 1.5 * budget:
        each, trials = long_enough(run, budget, max(FEWEST_TRIALS, int(budget / each)))
        needed = truth_draws(keys, seed, trials) if case.source == "own" and not is_fitted else 0
        return Timed(each, trials, f"whole run, {trials:,} trials", needed / trials)
    if each * timed < budget / 2:
        each, timed = long_enough(block, budget / 2, int(0.6 * budget / each) + 1)
    once, needed, how = opening + _any_run(), 0, f"composed, trials scaled from {timed:,} to {TRIALS:,}"
    if not is_fitted and any(exact_truth(problem, cell.target, role) is None for role in problem.roles):
        needed, (a_draw, timed) = truth_draws(_small_copy(case, seed, folder), seed), _warm(draws, budget / 6, budget)
        once, how = once + needed * a_draw, f"{how}, the truth's draws from {timed:,} to {needed:,}"
    return Timed(each + once / TRIALS, TRIALS, how, needed / TRIALS)
