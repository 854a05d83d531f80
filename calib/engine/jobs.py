"""One job from start to end: the tie search, the truth, the blocks that are still missing, and its summary rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calib._base.seeds import Trials
from calib.engine.evidence import Block, estimate_scores, fitted_request, job_requests, run_block
from calib.engine.fitting import Fits, fit_trials, kept_bytes
from calib.engine.growth import Earlier
from calib.engine.plan import Plan, series_of
from calib.engine.ties import TieSearch, searched_quantity
from calib.engine.truth import Sampler, Truth, allowed_error, exact_truth, find_truth
from calib.engine.workers import Workers
from calib.procedures.own_test import OwnTest
from calib.storage.blocks import BYTES_PER_ALPHA, BYTES_PER_ROW, gaps
from calib.storage.folder import Folder
from calib.storage.provenance import Versions
from calib.study.study import Cell, Job, Study
from calib_kernels.arrays import Floats

BLOCK_BYTES = 28_000_000
_PILOT_BYTES = 200_000_000


def pilot_size(trials: int) -> int:
    return min(trials, max(100, min(trials // 4, 1000)))


def run_pilot(study: Study, job: Job, trials: Trials, keep: bool) -> tuple[list[Floats], Fits | None]:
    """Each cell's estimates in some of the first trials, and their fits for the first block to use."""
    problem = study.problem_of(job)
    fits = fit_trials(problem, job_requests(study, job), trials)
    scores = (estimate_scores(problem, study.designs[cell.design], cell.quantity, fits) for cell in job.cells)
    return [one.advantage(problem.metric.lower_is_better).mean(axis=1) for one in scores], fits if keep else None


def row_bytes(study: Study) -> int:
    return BYTES_PER_ROW + BYTES_PER_ALPHA * (len(study.alphas) - 1)


@dataclass
class JobRun:
    study: Study
    job: Job
    workers: Workers
    folder: Folder
    earlier: Earlier
    report: Callable[[str, int], None]  # the stage, and how many more trials are done

    def __post_init__(self) -> None:
        self.series = series_of(self.study, self.job)
        self.truths: list[Truth | None] = []
        self.libraries: list[Versions] = []  # those that may have had a part in the tie search and the truths
        self._pilot: tuple[Trials, Fits] | None = None
        self._kept_bytes = kept_bytes(self.study.problems[self.job.problem], job_requests(self.study, self.job))
        # By the number of cells that a block takes over, since such a block can be far quicker than a fresh one.
        self._seconds_per_trial: dict[int, float] = {}
        self._taken_over: dict[int, int] = {}  # that number, by the first trial of each block under way

    def run(self) -> None:
        if stored := self.folder.plans.get(self.series):
            plan = Plan.of(stored)
        else:
            plan = self._settle()
            self.folder.add_plan(self.series, plan.stored())
        self.job, self.truths, self.libraries = replace(self.job, tie_value=plan.tie_value), plan.truths, plan.libraries
        missing = gaps(self.folder.blocks.get(self.series, []), self.study.trials)
        self.report("trials", self.study.trials - sum(map(len, missing)))
        # A thread writes its own blocks: one writer for all would hold many cores back.
        work = (lambda *task: self._write(run_block(*task))) if self.workers.is_local else run_block
        for _, block in self.workers.as_completed(work, self._blocks(missing)):
            if not self.workers.is_local:
                self._write(block)
            if block.seconds:
                kind, seconds = self._taken_over.pop(block.trials.start), block.seconds / len(block.trials)
                # A block that had to compile says little about the next, so the estimate rises only slowly.
                self._seconds_per_trial[kind] = min(seconds, 2 * self._seconds_per_trial.get(kind, math.inf))
            self.report("trials", len(block.trials))
        self.earlier.forget()

    def _write(self, block: Block) -> Block:
        self.folder.add_block(self.series, block.trials.start, block.trials.stop, block.parquet)
        return block

    def _try_own_tests(self) -> None:
        """So that a mistake in a user's test shows before the long work."""
        own = tuple(cell for cell in self.job.cells if isinstance(self.study.designs[cell.design].test, OwnTest))
        if own:
            task = replace(self.job, cells=own), [Truth(0, 0, 0, 0)] * len(own), Trials(self.study.seed, 0, 1)
            self.workers.map(run_block, [task])

    def _settle(self) -> Plan:
        self._try_own_tests()
        study, searched = self.study, searched_quantity(self.study.problems[self.job.problem])
        if searched:
            self.report("tie search", 0)
            found = self.earlier.tie_value
            value = TieSearch(study, self.job, self.workers).solve() if found is None else found
            self.job = replace(self.job, tie_value=value)
        self.report("truth", 0)
        problem, truths = study.problem_of(self.job), self.earlier.truths
        wanted = [
            cell
            for cell in self.job.cells
            if cell.id not in truths and not fitted_request(problem, study.designs[cell.design])
        ]
        simulated = [cell for cell in wanted if exact_truth(problem, cell.target, cell.quantity) is None]
        errors = self._allowed_errors(simulated) if simulated else {}
        sampler = Sampler(study, self.job, self.workers, "truth")
        truths |= {cell.id: find_truth(sampler, cell, errors.get(cell.id, 0.0)) for cell in wanted}
        cells = [cell.id for cell in self.job.cells]
        libraries = list({str(one): one for one in (*self.workers.libraries, *self.earlier.libraries)}.values())
        return Plan(
            cells, study.trials, study.alphas, searched, self.job.tie_value, [*map(truths.get, cells)], libraries
        )

    def _allowed_errors(self, cells: list[Cell]) -> dict[int, float]:
        """The first trials show how precise each cell's truth must be."""
        estimates: dict[int, list[Floats]] = {cell.id: [] for cell in cells}
        for piece in self.earlier.pieces([range(pilot_size(self.study.trials))]):
            stored = self.earlier.stored(piece)
            found = {cell: one.columns["split_mean"] for cell, one in stored.items() if "split_mean" in one.columns}
            if missing := tuple(cell for cell in cells if cell.id not in found):
                # With nothing stored, the trials' first block needs these very fits.
                found |= self._fit_pilot(missing if stored else self.job.cells, piece, keep=not stored)
            for cell, parts in estimates.items():
                parts.append(found[cell])
        return {cell: allowed_error(np.concatenate(parts), self.study.trials) for cell, parts in estimates.items()}

    def _fit_pilot(self, cells: tuple[Cell, ...], piece: range, keep: bool) -> dict[int, Floats]:
        pilot, job = Trials(self.study.seed, piece.start, piece.stop), replace(self.job, cells=cells)
        keep = keep and len(pilot) * self._kept_bytes <= _PILOT_BYTES
        size = min(math.ceil(len(pilot) / (2 * self.workers.count)), self._largest_block())
        tasks = [(job, part, keep) for part in pilot.pieces(size)]
        estimates, fits = zip(*self.workers.map(run_pilot, tasks), strict=True)
        if keep:
            self._pilot = pilot, Fits.join(fits)
        return {cell.id: np.concatenate(parts) for cell, *parts in zip(cells, *estimates, strict=True)}

    def _largest_block(self) -> int:
        return max(1, BLOCK_BYTES // (self._kept_bytes + len(self.job.cells) * row_bytes(self.study)))

    def _blocks(self, missing: list[range]) -> Iterator[tuple[Any, ...]]:
        """Tasks for the missing trials. No value depends on where blocks are cut, so the clock can size them."""
        left, size, kind = sum(map(len, missing)), 0, 0
        for gap in self.earlier.pieces(missing):
            if self._pilot and gap.start == self._pilot[0].start and gap.stop >= self._pilot[0].stop:
                yield self.job, self.truths, *self._pilot
                gap, left, self._pilot = gap[len(self._pilot[0]) :], left - len(self._pilot[0]), None
            while gap:
                last, kind = kind, len(self.earlier.stored(gap))
                size = self._block_size(left, size if kind == last else 0, kind)
                block, gap = gap[:size], gap[size:]
                left -= len(block)
                self._taken_over[block.start] = kind
                trials = Trials(self.study.seed, block.start, block.stop)
                yield self.job, self.truths, trials, None, self.earlier.stored(block)
        self._pilot = None

    def _block_size(self, left: int, last: int, kind: int) -> int:
        """Long enough that files and tests cost little; short enough to lose little, and to finish together."""
        if kind == len(self.job.cells):
            return self._largest_block()  # it ends with the stored block, which was no quicker to make
        if (per_trial := self._seconds_per_trial.get(kind)) is None:
            return min(max(last, min(self.study.trials // 50, 100), 1), self._largest_block())
        shortest = 0.02 + 0.002 * len(self.job.cells)
        seconds = min(25 * shortest, 20.0)
        if self.workers.count > 1:
            seconds = min(seconds, max(shortest, left * per_trial / (self.workers.count + 1)))
        return min(math.ceil(seconds / per_trial), self._largest_block())
