"""What a paper says beside what we measure, and the one rule that says whether they agree."""

import math
from dataclasses import asdict, dataclass

import pyarrow as pa

MARGIN = 1.96  # standard errors
RULE = (
    f"A row agrees if our value, give or take {MARGIN} of its Monte Carlo standard errors, reaches the published "
    'range. "Within error" marks a row that agrees only by that allowance. A claim in words is given the range that '
    "its words mean; a claim that does not hold stays in the table."
)
_SCHEMA = pa.schema(
    {
        "quantity": pa.string(),
        **dict.fromkeys(["published_low", "published_high", "ours", "ours_se"], pa.float64()),
        "agrees": pa.bool_(),
        "inside": pa.bool_(),
        "topic": pa.string(),
    }
)


@dataclass(frozen=True)
class Claim:
    """One published figure or claim: the range that it allows, and our value with its Monte Carlo error.

    Rows with one `topic` share a table in the report. Where all trials were alike, the error is 0 though the value is
    not exact, and `unseen` is how far off it may still be.

    Examples
    --------
    >>> claim = Claim("Type I error of 5x2cv is at most 0.05", 0, 0.05, 0.054, 0.007)
    >>> claim.inside, claim.agrees
    (False, True)
    """

    quantity: str
    published_low: float
    published_high: float
    ours: float
    ours_se: float
    topic: str = ""
    unseen: float = 0.0

    @property
    def miss(self) -> float:
        """How far our value lies outside the range."""
        if math.isnan(self.ours):
            return math.inf
        return max(self.published_low - self.ours, self.ours - self.published_high, 0.0)

    @property
    def inside(self) -> bool:
        return bool(self.miss == 0)

    @property
    def agrees(self) -> bool:
        return bool(self.miss <= max(MARGIN * self.ours_se, self.unseen))


def comparison_table(claims: list[Claim]) -> pa.Table:
    rows = [asdict(claim) | {"agrees": claim.agrees, "inside": claim.inside} for claim in claims]
    return pa.Table.from_pylist(rows, _SCHEMA)
