"""Figures read from the atlas's summary, at alpha = 0.05."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from calib.advice.atlas import APART, Row, extract_of, judged, mean_with_error, real_advantages
from calib.advice.candidate import DESIGN_KEYS, LEEWAY
from calib.reporting import format_rate

ALPHA = 0.05
BUDGETS = (10, 20, 50, 100)
NEAR_BEST = 0.05


class Reading(NamedTuple):
    value: float
    se: float

    def minus(self, other: "Reading") -> "Reading":
        """The error treats the two as independent. Shared data sets make the real one smaller."""
        return Reading(self.value - other.value, math.hypot(self.se, other.se))

    def __str__(self) -> str:
        return format_rate(self.value, self.se, 3)


@dataclass(frozen=True)
class Record:
    """One design on every problem."""

    rows: list[Row]

    @property
    def mean(self) -> Reading:
        return Reading(*mean_with_error(judged(self.rows), "type1"))

    @property
    def worst_row(self) -> Row:
        return max(judged(self.rows), key=lambda row: row["type1"])

    @property
    def worst(self) -> Reading:
        return Reading(self.worst_row["type1"], self.worst_row["type1_se"])

    @property
    def least(self) -> Reading:
        return min(Reading(row["type1"], row["type1_se"]) for row in judged(self.rows))

    @property
    def worst_problem(self) -> str:
        return self.worst_row["problem"]

    @property
    def failures(self) -> str:
        counted = judged(self.rows)
        return f"{sum(row['type1_low'] > LEEWAY * ALPHA for row in counted)} of {len(counted)}"

    @property
    def power(self) -> Reading:
        return Reading(*mean_with_error(real_advantages(self.rows, None), "power"))

    @property
    def adjusted(self) -> Reading:
        return Reading(*mean_with_error(real_advantages(self.rows, None), "adjusted_power"))


class Atlas:
    def __init__(self, summary: pa.Table) -> None:
        at_alpha = summary.filter(pc.field("alpha") == ALPHA)
        self.rows: list[Row] = at_alpha.to_pylist()
        self.advisable: list[Row] = extract_of(at_alpha).to_pylist()

    def of(self, test: str, **keys: Any) -> Record:
        wanted = {"test": test} | keys
        return Record([row for row in self.rows if all(row[key] == value for key, value in wanted.items())])

    def corrected_t(self, k: int, test_fraction: float) -> Record:
        return self.of("corrected_t", k=k, test_fraction=test_fraction)

    def picks_near_best(self, target: str, loss: Callable[[Row, Row], float]) -> Reading:
        """How often the design of least `loss` is within 5 points of the best real power in the column `target`.

        Each problem and budget is a case. As in advice, the choice is among the designs that hold their level on
        it. `loss` gets a design's row on that problem, and its row where the pair has a real advantage.
        """
        pairs: dict[str, dict[bool, dict[tuple[Any, ...], Row]]] = {}
        for row in self.advisable:
            version = pairs.setdefault(row["problem"].rpartition(" (")[0], {}).setdefault(APART in row["problem"], {})
            version[tuple(row[key] for key in ("test", *DESIGN_KEYS))] = row
        shares = []
        for versions in pairs.values():
            near = []
            for version in versions.values():
                for budget in BUDGETS:
                    holding = [
                        (row, versions[True][design])
                        for design, row in version.items()
                        if row["fits"] <= budget and row["type1"] <= LEEWAY * ALPHA
                    ]
                    if holding:
                        best = max(real[target] or 0 for _, real in holding)
                        picked = min(holding, key=lambda rows: loss(*rows))[1]
                        near.append((picked[target] or 0) >= best - NEAR_BEST)
            shares.append(fmean(near))
        return Reading(fmean(shares), stdev(shares) / math.sqrt(len(shares)))
