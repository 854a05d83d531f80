"""What the advice rests on. Its words and its figure are made from this."""

from dataclasses import dataclass
from typing import Literal

from calib.advice.candidate import Candidate

_RUNNERS_UP = 3


@dataclass(frozen=True, kw_only=True)
class Findings:
    """`Advice` describes the fields."""

    basis: Literal["atlas", "pilot", "table"]
    candidates: list[Candidate]
    n: int
    n_groups: int | None = None
    budget: int
    alpha: float
    a: str | None = None
    b: str | None = None
    metric: str | None = None
    difference: float | None = None
    seconds: float | None = None
    usual_type1: float
    metric_fail_share: float | None
    metric_fail_share_se: float | None
    enough: Candidate
    most: Candidate
    beyond_budget: Candidate | None
    call: str
    notes: list[str]

    @property
    def recommended(self) -> Candidate:
        return self.candidates[0]

    @property
    def runners_up(self) -> list[Candidate]:
        """The best design of each of the next few kinds."""
        first: dict[str, Candidate] = {}
        for one in self.candidates:
            first.setdefault(one.family, one)
        return list(first.values())[1 : 1 + _RUNNERS_UP]
