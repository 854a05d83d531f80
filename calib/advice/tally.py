"""Trials of some designs on a table, and the figures that they give.

On a table the truth is the mean estimate, so the trials supply it themselves. Each trial is judged against the mean
of the others: its own estimate would pull the truth towards it, and hide rejections where trials are few.
"""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from calib._base.rates import DETECTED, Rate, rate
from calib._base.seeds import Trials
from calib.advice.candidate import Candidate, verdict_of
from calib.engine.evidence import estimate_scores
from calib.engine.fitting import fit_trials
from calib.engine.summary import is_tied
from calib.procedures.design import Design
from calib.study.problem import Problem
from calib_kernels.arrays import Flags, Floats

_THRESHOLDS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)  # times alpha
_RESAMPLES = 40


class Tally(NamedTuple):
    """One design's trials. `low` and `high` are (trials, levels): the nulls that are accepted at each level."""

    estimate: Floats
    p_zero: Floats
    degenerate: Flags
    low: Floats
    high: Floats

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def trials(self) -> int:
        return len(self.estimate)

    @property
    def sd(self) -> float:
        return float(self.estimate.std(ddof=1))

    @property
    def truth_se(self) -> float:
        return self.sd / math.sqrt(self.trials)

    def rejections(self, place: int, level: float, moved: float = 0.0) -> int:
        """Trials that reject the truth at the level in this place, if the truth is `moved`."""
        truth = (self.estimate.sum() - self.estimate) / (self.trials - 1) + moved
        rejects = (truth < self.low[:, place]) | (truth > self.high[:, place])
        if is_tied(float(self.estimate.mean()), self.truth_se, self.sd):
            rejects = np.where(self.degenerate, self.p_zero <= level, rejects)
        return int(np.count_nonzero(rejects))

    def type1(self, alpha: float) -> Rate:
        hits, *moved = (self.rejections(0, alpha, step * self.truth_se) for step in (0, -1, 1))
        return _rate(hits, self.trials, _spread(hits, moved) / self.trials)

    def at(self, place: int) -> Self:
        """With the level in this place as the only one."""
        return self._replace(low=self.low[:, place, None], high=self.high[:, place, None])

    def power(self, alpha: float) -> Rate:
        return _rate(int(np.count_nonzero(self.p_zero <= alpha)), self.trials, 0.0)

    def power_at(self, difference: float) -> Rate:
        """How often a value this far from the truth, on the side of zero, is rejected."""
        reaches = self._reaches(np.arange(self.trials))
        hits, *moved = (int(np.count_nonzero(reaches < difference + step * self.truth_se)) for step in (0, -1, 1))
        return _rate(hits, self.trials, _spread(hits, moved) / self.trials)

    def detectable_shift(self) -> tuple[float | None, float | None]:
        """With a bootstrap error, since it is a quantile about an estimated truth."""

        def shift(rows: np.ndarray) -> float:
            return float(np.quantile(self._reaches(rows), DETECTED, method="inverted_cdf"))

        if not 0 < (value := shift(np.arange(self.trials))) < math.inf:
            return None, None
        resampled = map(shift, np.random.default_rng(0).integers(self.trials, size=(_RESAMPLES, self.trials)))
        return value, float(np.std([one if one < math.inf else value for one in resampled], ddof=1))

    def _reaches(self, rows: np.ndarray) -> Floats:
        """How far each trial's accepted nulls reach from the truth towards zero. Only that end decides a verdict."""
        truth = self.estimate[rows].mean()
        return truth - self.low[rows, 0] if truth >= 0 else self.high[rows, 0] - truth

    def threshold(self, levels: list[float]) -> float | None:
        """The first of these falling levels whose Type I error is at most alpha, the first of all."""
        fitting = (one for place, one in enumerate(levels) if self.rejections(place, one) <= levels[0] * self.trials)
        return next(fitting, None)


def _spread(hits: int, moved: list[int]) -> float:
    """The error in a count that comes from the truth's, given the counts a standard error to each side."""
    return math.sqrt(np.mean((np.array(moved) - hits) ** 2))


def _rate(hits: int, trials: int, other_error: float) -> Rate:
    """Its standard error comes from the Wilson limits, so that no hits in a few trials do not read as certainty."""
    found = rate(hits, trials, other_error)
    return found._replace(se=(found.high - found.low) / (2 * NormalDist().inv_cdf(0.975)))


def levels_from(alpha: float) -> list[float]:
    return [float(f"{alpha * share:.3g}") for share in _THRESHOLDS]


def run_trials(problem: Problem, designs: list[Design], trials: Trials, alpha: float) -> list[Tally]:
    """A tally for each design. Fits that they share are made once."""
    fits = fit_trials(problem, [request for design in designs for request in design.requests(problem)], trials)
    tallies = []
    for design in designs:
        splits = estimate_scores(problem, design, "difference", fits).advantage(problem.metric.lower_is_better)
        scores, runs = [fits[request] for request in design.requests(problem)], []
        for run, result in design.apply(scores, problem, problem.metric, trials):
            low, high = np.stack([result.accepted_nulls(level) for level in levels_from(alpha)], axis=-1)
            runs.append(Tally(splits[run].mean(axis=1), result.pvalue, result.degenerate, low, high))
        tallies.append(Tally.join(runs))
    return tallies


def measured(candidate: Candidate, tally: Tally, alpha: float, difference: float | None = None) -> Candidate:
    """The candidate with the table's figures in place of the atlas's."""
    type1, levels = tally.type1(alpha), levels_from(alpha)
    verdict, threshold = verdict_of(type1.low, type1.high, alpha), tally.threshold(levels)
    # Power that comes from rejecting too often is none that the user can have.
    level = threshold if verdict == "fails" and threshold else alpha
    as_run = tally.at(levels.index(level))
    power, (shift, shift_se) = as_run.power(level), as_run.detectable_shift()
    real = None if difference is None else as_run.power_at(difference)
    return replace(
        candidate,
        verdict=verdict,
        type1=type1.value,
        type1_se=type1.se,
        type1_low=type1.low,
        type1_high=type1.high,
        trials=tally.trials,
        calibrated_alpha=threshold,
        detectable_shift=shift,
        detectable_shift_se=shift_se,
        power=power.value,
        power_se=power.se,
        real_power=real and real.value,
        real_power_se=real and real.se,
        truth=float(tally.estimate.mean()),
        truth_se=tally.truth_se,
        degenerate=float(tally.degenerate.mean()),
    )
