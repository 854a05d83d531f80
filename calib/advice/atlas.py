"""What the benchmark's suite `wide` says about each design. Reading it needs no Numba."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import median, quantiles
from typing import NamedTuple, Self

from calib._base.metrics import METRICS, Metric
from calib._base.rates import Rate, rate
from calib.advice.candidate import DESIGN_KEYS, Candidate, verdict_of
from calib.benchmarking.league import League, Standing, mean_and_error, type1_of
from calib.benchmarking.records import stored_rivals
from calib.benchmarking.suites import MOST_FITS, problems_of
from calib.procedures.builtin import TESTS
from calib.storage.summary_view import Row

_TWINS = {"accuracy": "error"}
_FEWEST_PROBLEMS = 15  # with one metric, to quote their share of failures
_FEWEST_NEAR = 5
_NEAR_DETECTED = (0.65, 0.9)  # powers equally far from 0.8, in standard deviations


class PerWidth(NamedTuple):
    """Medians over the problems, in widths of a pilot's interval."""

    shift: float  # what a design detects
    spread: float  # of that between problems, relative to it
    sd: float  # of the pilot's estimate


@dataclass(frozen=True)
class Atlas:
    league: League
    standings: list[Standing]
    rows: dict[str, list[Row]]  # by a design's label

    @classmethod
    @cache
    def read(cls, alpha: float) -> Self:
        rows = [row for row in stored_rivals("wide", alpha) if row["fits"] <= MOST_FITS]
        league = League.of([row for row in rows if not TESTS[row["test"]].use_instead], problems_of("wide"))
        standings = league.standings()
        return cls(league, standings, {one.label: league.rows_of(one) for one in standings})

    @property
    def sizes(self) -> tuple[int, int]:
        sizes = [row["n"] for row in self.league.yardstick.values()]
        return min(sizes), max(sizes)

    def survey(self, n: int, metric: Metric | None) -> list[Candidate]:
        """Each design that can read the metric, as it would serve for `n` rows; the best first."""
        metric = metric or METRICS["error"]
        alike = _with(metric, [*self.league.yardstick.values()])
        shifts = [_shift(row) * math.sqrt(row["n"] / n) for row in alike]
        usual = median(shifts) if metric.for_classes else None  # a response has units of its own
        stratify = metric.for_classes and not metric.is_mean
        able = (one for one in self.standings if TESTS[one.test].from_keys({}).can_read(metric))
        return sorted((self._candidate(one, n, usual, stratify) for one in able), key=lambda one: -one.merit)

    def failures(self, design: Candidate, metric: Metric | None) -> Rate | None:
        """On the problems with this metric, if there are enough."""
        rows = _with(metric, self.rows[design.label]) if metric else []
        return rate(sum(map(self.league.fails, rows)), len(rows)) if len(rows) >= _FEWEST_PROBLEMS else None

    def usual_type1(self, design: Candidate) -> float:
        return median(type1_of(row).value for row in self.rows[design.label])

    def per_width(self, design: Candidate, pilot: Candidate) -> PerWidth | None:
        """None for a pilot whose test has no interval."""
        shifts = {row["problem"]: row["detectable_shift"] for row in self.rows[design.label]}
        rows = [row for row in self.rows[pilot.label] if row["width"] and shifts.get(row["problem"])]
        if not rows:
            return None
        low, middle, high = quantiles(shifts[row["problem"]] / row["width"] for row in rows)
        spread = (high - low) / 1.35 / middle  # a normal's quartiles are 1.35 deviations apart
        sd = median(row["estimate_sd"] / row["width"] for row in rows)
        return PerWidth(_towards_zero(self.rows[design.label]) * middle, spread, sd)

    def _candidate(self, standing: Standing, n: int, usual: float | None, stratify: bool) -> Candidate:
        rows, yardstick = self.rows[standing.label], self.league.yardstick
        findable = [row for row in rows if row["problem"] in self.league.findable]
        worst = next(row for row in rows if row["problem"] == standing.worst_problem)
        type1, largest = type1_of(worst), max(rows, key=lambda row: row["n"])
        ratios = (_shift(row) / unit for row in rows if (unit := yardstick[row["problem"]]["detectable_shift"]))
        shift = _towards_zero(rows) * median(ratios)
        # Where no threshold holds the level, size-adjusted power counts as 0.
        adjusted = mean_and_error(row["adjusted_power"] or 0.0 for row in findable)
        keys: Row = dict.fromkeys(DESIGN_KEYS) | standing.keys
        return Candidate(
            test=standing.test,
            **keys,
            stratify=stratify,
            fits=standing.fits,
            trials=worst["trials"],
            type1=type1.value,
            type1_se=standing.worst_type1_se,
            type1_low=type1.low,
            type1_high=type1.high,
            n_train=round(largest["n_train"] / largest["n"] * n),
            verdict=verdict_of(type1.low, type1.high, worst["alpha"]),
            calibrated_alpha=standing.safe_alpha,
            detectable_shift=usual and usual * shift,
            power=standing.power or 0.0,
            power_se=standing.power_se or 0.0,
            atlas_fail_share=standing.fail_share,
            atlas_fail_share_se=standing.fail_share_se,
            atlas_type1=type1.value,
            atlas_type1_se=standing.worst_type1_se,
            atlas_problem=standing.worst_problem,
            atlas_adjusted_power=adjusted[0] or 0.0,
            atlas_adjusted_power_se=adjusted[1] or 0.0,
            atlas_power=standing.power or 0.0,
            atlas_power_se=standing.power_se or 0.0,
            atlas_shift=shift,
        )


def _shift(row: Row) -> float:
    return math.inf if row["detectable_shift"] is None else float(row["detectable_shift"])


def _towards_zero(rows: list[Row]) -> float:
    """The real advantage that a design finds 80% of the time, over its `detectable_shift`.

    The shift is that of an interval's worse end, while only the end nearer to zero decides a verdict.
    """
    low, high = _NEAR_DETECTED
    found = [
        abs(row["truth"]) / _shift(row)
        for row in rows
        if low <= row["detections"][0] / row["trials"] <= high and 0 < _shift(row) < math.inf
    ]
    return median(found) if len(found) >= _FEWEST_NEAR else 1.0


def _with(metric: Metric, rows: list[Row]) -> list[Row]:
    return [row for row in rows if _TWINS.get(row["metric"], row["metric"]) == _TWINS.get(metric.name, metric.name)]
