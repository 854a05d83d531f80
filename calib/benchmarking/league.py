"""Scoring designs over a suite. The worst of hundreds of noisy rates misleads, so the share that fails comes first."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Any, Self

from calib._base.rates import Rate, rate
from calib.benchmarking.classic import REAL_ADVANTAGE
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.records import STRICTER
from calib.procedures.builtin import display_name
from calib.storage.summary_view import Row, group_by

LEEWAY = 1.2  # times alpha
FINDABLE = (1.5, 4.5)  # standard deviations of the yardstick's estimate
YARDSTICK = ("corrected_kfold_t", {"k": 5, "repeats": 10})


def design_label(test: str, keys: dict[str, Any]) -> str:
    return ", ".join([display_name(test), *(f"{key}={value}" for key, value in keys.items())])


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One line of a `Benchmark`'s ranking: a *design*, which is a test with its splits.

    Each name that ends in ``_se`` is a standard error. It is over the problems, but for `worst_type1_se`, which is over
    trials.

    Attributes
    ----------
    test, keys, label
        The test's name, its settings, and both in one text.
    fits
        How often it trains each learner.
    problems
        The number of problems on which it has a Type I error.
    fail_share, fail_share_se
        The share of them on which it fails: the lower end of that error's 95% interval is above 1.2 alpha.
    worst_type1, worst_type1_se, worst_problem
        Its largest Type I error, and the name of that problem.
    power, power_se
        Its mean power over the problems whose advantage is neither hopeless nor obvious; on the suite "classic", over
        all whose learners differ.
    width, width_se
        The mean width of its confidence interval, in standard deviations of the estimate on 10 repeats of 5 folds.
    safe_alpha, safe_power, safe_power_se
        The largest threshold for p at which it fails no more often than the safest design, and its power there.
    is_yours
        Whether this is the test that you gave.
    on_subset
        Whether it ran on under half of the problems, so that its figures cannot be compared with the others'.

    Examples
    --------
    >>> import calib
    >>> safest = calib.benchmark("kfold_t", k=3, trials=2, workers=1).designs[0]  # far too few trials to judge by
    >>> 0 <= safest.fail_share <= 1, safest.label.startswith(safest.test)
    (True, True)
    """

    test: str
    keys: dict[str, Any]
    fits: int
    problems: int
    fail_share: float
    fail_share_se: float
    worst_type1: float
    worst_type1_se: float
    worst_problem: str
    power: float | None
    power_se: float | None
    width: float | None
    width_se: float | None
    safe_alpha: float | None = None
    safe_power: float | None = None
    safe_power_se: float | None = None
    is_yours: bool = False
    on_subset: bool = False

    @property
    def label(self) -> str:
        return design_label(self.test, self.keys)


def type1_of(row: Row, step: int = 0, trials: int | None = None) -> Rate:
    """At one of the stricter thresholds. Its limits allow for the truth's error, and are those of at most `trials`."""
    share, plain = (row["false_alarms"][place] / row["trials"] for place in (step, 0))
    # The truth's error widens the limits as fewer trials would.
    worth = min(1, plain * (1 - plain) / row["trials"] / row["type1_se"] ** 2) if 0 < plain < 1 else 1
    counted = worth * min(row["trials"], trials or row["trials"])
    return rate(share * counted, counted)


def share_error(share: Rate) -> float:
    """A share of none, or of all, has no spread, so its limits stand in."""
    return share.se or (share.high - share.low) / 4


def mean_and_error(values: Iterable[float]) -> tuple[float | None, float | None]:
    known = list(values)
    return fmean(known) if known else None, stdev(known) / math.sqrt(len(known)) if known[1:] else None


@dataclass(frozen=True)
class League:
    """The records of some designs at one alpha, on some of a suite's problems."""

    rows: list[Row]
    yardstick: dict[str, Row]  # by problem
    findable: frozenset[str]  # the problems that count for power
    trials: int  # the fewest of any design, so that none gains from noisier rates

    @classmethod
    def of(cls, rows: list[Row], problems: Sequence[SuiteProblem]) -> Self:
        """A row with `is_yours` belongs to the entrant."""
        names = {problem.name for problem in problems}
        rows = [row for row in rows if row["problem"] in names]
        stored = (row for row in rows if not row.get("is_yours"))
        yardstick = {row["problem"]: row for row in stored if (row["test"], json.loads(row["keys"])) == YARDSTICK}
        real = {problem.name for problem in problems if REAL_ADVANTAGE in problem.kinds}
        low, high = FINDABLE
        found = {
            name
            for name, row in yardstick.items()
            if 0 < low * row["estimate_sd"] <= abs(row["truth"]) <= high * row["estimate_sd"]
        }
        return cls(rows, yardstick, frozenset(real or found), min(row["trials"] for row in rows))

    def on(self, problems: Iterable[str]) -> Self:
        names = set(problems)
        return replace(self, rows=[row for row in self.rows if row["problem"] in names])

    def scales(self) -> dict[str, float]:
        """The unit of width, by problem. Where the learners hardly ever disagree, there is no spread to give one."""
        usable = ((name, row) for name, row in self.yardstick.items() if row["degenerate"] <= 0.5)
        return {name: row["estimate_sd"] for name, row in usable if row["estimate_sd"]}

    def fails(self, row: Row, step: int = 0) -> bool:
        limit = LEEWAY * row["alpha"]
        return row["false_alarms"][step] > limit * row["trials"] and type1_of(row, step, self.trials).low > limit

    def designs(self) -> list[list[Row]]:
        return list(group_by(self.rows, ["is_yours", "test", "keys"]).values())

    def rows_of(self, standing: Standing) -> list[Row]:
        design = standing.is_yours, standing.test, json.dumps(standing.keys)
        return [row for row in self.rows if (bool(row.get("is_yours")), row["test"], row["keys"]) == design]

    def standings(self, safe_share: float | None = None) -> list[Standing]:
        """The safest first. A test of zero alone has a Type I error only where the learners tie, so with such an
        entrant every design's is judged only there. Safe means `safe_share` of failures, by default the least."""
        untied = {row["problem"] for row in self.rows if row["false_alarms"] is None}
        judged = [(rows, [row for row in rows if row["problem"] not in untied]) for rows in self.designs()]
        judged = [(rows, counted) for rows, counted in judged if counted]
        most = max((len(counted) for _, counted in judged), default=0)
        plain = [self._standing(rows, counted, 2 * len(counted) < most) for rows, counted in judged]
        safest = min((one.fail_share for one in plain if not one.on_subset), default=0)
        safest = safest if safe_share is None else safe_share
        inflated = [self._inflated(one, *own, safest) for one, own in zip(plain, judged, strict=True)]
        return sorted(inflated, key=lambda one: (one.on_subset, one.fail_share, -(one.power or 0)))

    def power(self, rows: list[Row], step: int = 0) -> tuple[float | None, float | None]:
        return mean_and_error(
            row["detections"][step] / row["trials"] for row in rows if row["problem"] in self.findable
        )

    def _standing(self, rows: list[Row], counted: list[Row], on_subset: bool) -> Standing:
        failing = rate(sum(map(self.fails, counted)), len(counted))
        worst = max(counted, key=lambda row: row["false_alarms"][0] / row["trials"])
        scales = self.scales()
        widths = (row["width"] / sd for row in rows if row["width"] is not None and (sd := scales.get(row["problem"])))
        (power, power_se), (width, width_se) = self.power(rows), mean_and_error(widths)
        return Standing(
            test=worst["test"],
            keys=json.loads(worst["keys"]),
            fits=max(row["fits"] for row in rows),
            problems=len(counted),
            fail_share=failing.value,
            fail_share_se=share_error(failing),
            worst_type1=worst["false_alarms"][0] / worst["trials"],
            worst_type1_se=worst["type1_se"],
            worst_problem=worst["problem"],
            power=power,
            power_se=power_se,
            width=width,
            width_se=width_se,
            is_yours=bool(worst.get("is_yours")),
            on_subset=on_subset,
        )

    def _inflated(self, standing: Standing, rows: list[Row], counted: list[Row], safest: float) -> Standing:
        for step, share in enumerate(STRICTER):
            if sum(self.fails(row, step) for row in counted) / len(counted) <= safest:
                power, error = self.power(rows, step)
                threshold = float(f"{rows[0]['alpha'] * share:.3g}")
                return replace(standing, safe_alpha=threshold, safe_power=power, safe_power_se=error)
        return standing


def standings_by_kind(league: League, problems: list[SuiteProblem]) -> dict[str, list[Standing]]:
    kinds = sorted({kind for problem in problems for kind in problem.kinds}, key=str.casefold)
    return {kind: league.on(one.name for one in problems if kind in one.kinds).standings() for kind in kinds}
