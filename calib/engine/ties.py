"""The search for the value of a key at which two learners tie, or differ by a set advantage.

Every value is tried on the same draws, so the curve is smooth. A few draws find the place, and many settle it.
"""

import math
from dataclasses import replace
from typing import NoReturn

import numpy as np

from calib._base.errors import InputError
from calib._base.seeds import Trials
from calib.engine.fitting import fit_trials
from calib.engine.sharing import TIE_SEARCH
from calib.engine.truth import Sampler, exact_truth
from calib.engine.workers import Workers
from calib.splitting.scores import Need, Quantity
from calib.splitting.subsets import RandomSplits
from calib.study.problem import Problem
from calib.study.study import Job, Study
from calib_kernels.arrays import Floats

TOLERANCE = 1 / 20  # of the estimate's standard deviation
_ROUGH_DRAWS = 200
_MOST_DRAWS = 200_000
_SCAN_POINTS = 9


def split_advantages(study: Study, job: Job, quantity: Quantity, request: Need, trials: Trials) -> Floats:
    problem = study.problem_of(job)
    return fit_trials(problem, [request], trials)[request].of(quantity).advantage(problem.metric.lower_is_better)


def _steering_quantity(problem: Problem) -> Quantity:
    return "difference" if "difference" in problem.quantities else problem.quantities[0]


def searched_quantity(problem: Problem) -> Quantity | None:
    """The quantity that the problem's tie search goes by, if it has one."""
    return _steering_quantity(problem) if problem.tie else None


class TieSearch:
    """The search at the one training size of a job."""

    def __init__(self, study: Study, job: Job, workers: Workers) -> None:
        self.study, self.job, self.workers = study, job, workers
        self.problem, self.target = study.problems[job.problem], job.cells[0].target
        assert self.problem.tie is not None
        self.tie = self.problem.tie
        self.quantity = _steering_quantity(self.problem)
        self.is_whole = self._takes_whole_numbers()
        self.samplers: dict[float, Sampler] = {}

    def _takes_whole_numbers(self) -> bool:
        low, high = self.tie.between
        if not (isinstance(low, int) and isinstance(high, int)):
            return False
        try:
            self.problem.with_key(self.tie.key, low + 0.5)
        except InputError:
            return True
        return False

    def solve(self) -> float:
        low, high = self.tie.between
        is_exact = exact_truth(self.study.problem_of(self._at(low)), self.target, self.quantity) is not None
        value, bracket = self._rough_value(low, high)
        if is_exact and abs(self.gap(value, 0)[0]) <= 1e-9 * max(abs(self.gap(end, 0)[0]) for end in (low, high)):
            return value
        tolerance, draws = TOLERANCE * self.estimate_sd(value), _ROUGH_DRAWS
        # Three standard errors fit in the tolerance. The place is settled on an eighth of the draws first.
        while (se := self.gap(value, draws)[1]) > tolerance / 3 and draws < _MOST_DRAWS:
            needed = math.ceil(1.1 * draws * (3 * se / tolerance) ** 2) if tolerance else _MOST_DRAWS
            draws = min(needed // 8 if needed > 20 * draws else needed, _MOST_DRAWS)
            value = self._refine(value, bracket, draws)
        gap, se = self.gap(value, draws)
        if abs(gap) > max(tolerance, se):
            self._give_up(value, draws)
        return value

    def _at(self, value: float) -> Job:
        return replace(self.job, tie_value=value if self.is_whole else float(value))

    def gap(self, value: float, draws: int) -> tuple[float, float]:
        """How far the truth at this value lies from the one wanted, with its standard error."""
        if value not in self.samplers:
            self.samplers[value] = Sampler(self.study, self._at(value), self.workers, TIE_SEARCH)
        truth, se = self.samplers[value].measure(self.target, self.quantity, draws)
        return truth - self.tie.advantage, se

    def _rough_value(self, low: float, high: float) -> tuple[float, tuple[float, float]]:
        """A first answer, and two values around it whose gaps differ in sign, or else the whole range."""
        grid = np.linspace(low, high, _SCAN_POINTS)
        points = sorted(set(np.rint(grid).astype(int).tolist())) if self.is_whole else grid.tolist()
        for candidates in [low, high], points:
            gaps = [self.gap(point, _ROUGH_DRAWS)[0] for point in candidates]
            for place in range(len(candidates) - 1):
                if gaps[place] * gaps[place + 1] <= 0:
                    bracket = candidates[place], candidates[place + 1]
                    # Sampling error can move the answer a little past a scanned point.
                    wider = candidates[max(place - 1, 0)], candidates[min(place + 2, len(candidates) - 1)]
                    return self._refine(bracket[0], bracket, _ROUGH_DRAWS), wider
        nearest = points[int(np.argmin(np.abs(gaps)))]
        gap, se = self.gap(nearest, _ROUGH_DRAWS)
        if abs(gap) > 4 * se + TOLERANCE * self.estimate_sd(nearest):
            self._give_up(nearest, _ROUGH_DRAWS)
        return nearest, (low, high)

    def _refine(self, value: float, bracket: tuple[float, float], draws: int) -> float:
        """Newton steps, whose slope comes from the few draws, kept inside a shrinking bracket."""
        low, high = bracket
        rises = self.gap(high, _ROUGH_DRAWS)[0] > self.gap(low, _ROUGH_DRAWS)[0]
        scale = abs(self.gap(high, _ROUGH_DRAWS)[0] - self.gap(low, _ROUGH_DRAWS)[0])
        tried: dict[float, float] = {}
        while value not in tried and len(tried) < 60:
            gap, se = self.gap(value, draws)
            is_slow = bool(tried) and abs(gap) > min(tried.values()) / 2
            tried[value] = abs(gap)
            if abs(gap) <= max(se / 4, 1e-14 * scale) or high - low <= 1e-9 * (bracket[1] - bracket[0]):
                break
            low, high = (low, value) if (gap > 0) == rises else (value, high)
            slope = self._slope(value, bracket, se)
            value = value - gap / slope if slope and not is_slow else math.inf
            value = value if low < value < high else (low + high) / 2
            if self.is_whole:
                value = min((end for end in (math.floor(value), math.ceil(value))), key=lambda end: end in tried)
        return min(tried, key=tried.__getitem__)

    def _slope(self, value: float, bracket: tuple[float, float], se: float) -> float:
        """From the nearest value tried whose gap differs by more than noise."""
        here, rough_se = self.gap(value, _ROUGH_DRAWS)
        for other in sorted(self.samplers, key=lambda other: abs(other - value)):
            rise = self.gap(other, _ROUGH_DRAWS)[0] - here
            if abs(rise) > 2 * max(rough_se, se) and bracket[0] <= other <= bracket[1]:
                return rise / (other - value)
        return 0.0

    def estimate_sd(self, value: float) -> float:
        """The spread of an estimate from endless splits, which no test at this training size can undercut."""
        n, n_train = self.problem.n, min(self.target[0][0].n_train, self.problem.n - 1)
        count = min(max(10, 2 * n // (n - n_train)), 100)
        request = Need(RandomSplits(n=n, count=count, n_train=n_train, n_test=n - n_train))
        pieces = Trials(self.study.seed, 0, _ROUGH_DRAWS, f"{TIE_SEARCH}'s pilot").pieces(25)
        tasks = [(self._at(value), self.quantity, request, piece) for piece in pieces]
        splits = np.concatenate(self.workers.map(split_advantages, tasks))
        between, within = splits.mean(axis=1).var(ddof=1), splits.var(axis=1, ddof=1).mean()
        return math.sqrt(max(between - within / count, within / max(50, 4 * n / (n - n_train))))

    def _give_up(self, nearest: float, draws: int) -> NoReturn:
        low, high = self.tie.between
        first, last, best = (
            self.gap(value, count)[0] + self.tie.advantage
            for value, count in ((low, _ROUGH_DRAWS), (high, _ROUGH_DRAWS), (nearest, draws))
        )
        raise InputError(
            f"tie: between {low} and {high} there is no {'whole ' * self.is_whole}{self.tie.key} that gives "
            f"{self.problem.name!r} an advantage of {self.tie.advantage:g} at {self.target[0][0].n_train} training "
            f"rows; it is {first:.3g} and {last:.3g} at the ends, and nearest at {nearest:.4g} ({best:.3g}); "
            "use another range or key"
        )
