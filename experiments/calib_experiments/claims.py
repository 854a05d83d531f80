"""What a paper says beside what we measure, and the one rule that says whether they agree."""

import math
from dataclasses import asdict, dataclass

import pyarrow as pa

from calib._base.errors import InputError

MARGIN = 1.96  # standard errors
RULE = (
    f"Each claim is turned into a range of values. Our value has a margin of about {MARGIN} standard errors on "
    'each side, and more if the trials are few. "Yes" means that the whole margin lies in the range, and "NO" that '
    'none of it does. "Within error" means that a part does: the run neither confirms nor refutes the claim.'
)
_SCHEMA = pa.schema(
    {
        "quantity": pa.string(),
        **dict.fromkeys(["published_low", "published_high", "ours", "ours_se", "margin"], pa.float64()),
        **dict.fromkeys(["agrees", "inside", "confirmed"], pa.bool_()),
        "topic": pa.string(),
    }
)


@dataclass(frozen=True)
class Claim:
    """One published figure or claim: the range that it allows, and our value with its Monte Carlo error.

    An open end is infinite. Claims with one `topic` share a table in the report. With few trials a standard error is
    itself unsure, and may be 0 though the value is not exact; `least_margin` is how far off the value may still be.

    Examples
    --------
    >>> claim = Claim("5x2cv keeps its level", -math.inf, 0.05, 0.054, 0.007)
    >>> claim.range_in_words, claim.inside, claim.agrees, claim.confirmed
    ('at most 0.05', False, True, False)
    """

    quantity: str
    published_low: float
    published_high: float
    ours: float
    ours_se: float
    topic: str = ""
    least_margin: float = 0.0

    def __post_init__(self) -> None:
        if (self.published_low, self.published_high) in ((0, 1), (-1, 1), (-math.inf, math.inf)):
            raise InputError(
                f"the claim {self.quantity!r} cannot fail, since its range holds every rate; give a narrower one, or "
                "for a difference use at_least(words, 0)"
            )

    @property
    def _is_open(self) -> tuple[bool, bool]:
        return math.isinf(self.published_low), math.isinf(self.published_high)

    @property
    def range_in_words(self) -> str:
        low, high = (f"{end:z.5g}" for end in (self.published_low, self.published_high))
        one_sided = {(True, False): f"at most {high}", (False, True): f"at least {low}"}
        return one_sided.get(self._is_open, low if low == high else f"{low} to {high}")

    @property
    def margin(self) -> float:
        return max(self.least_margin, MARGIN * self.ours_se)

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
        return bool(self.miss <= self.margin)

    @property
    def confirmed(self) -> bool:
        """Whether our value lies in the range with its whole margin."""
        return bool(self.published_low + self.margin <= self.ours <= self.published_high - self.margin)


def comparison_table(claims: list[Claim]) -> pa.Table:
    derived = "margin", "agrees", "inside", "confirmed"
    rows = [asdict(claim) | {name: getattr(claim, name) for name in derived} for claim in claims]
    return pa.Table.from_pylist(rows, _SCHEMA)
