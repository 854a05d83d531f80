"""The checked options of `calib.advise`."""

from typing import ClassVar

from pydantic import Field

from calib._base.settings import Moderate, Settings

FEWEST_ROWS = 20


class Options(Settings):
    name: ClassVar[str] = "advise"
    n: int | None = Field(ge=FEWEST_ROWS, le=10**12)
    label: str | None
    groups: str | None
    ignore: list[str]
    keep: list[str]
    metric: str | None
    budget: int = Field(ge=1)
    alpha: float
    difference: Moderate | None = Field(gt=0)
    time_limit: float = Field(gt=0, le=86_400)
    seed: int = Field(ge=0, lt=2**63)
    workers: int | None = Field(ge=1, le=4096)

    @property
    def columns(self) -> dict[str, str | list[str]]:
        """What was said about the table's columns, but for its label."""
        return {key: value for key in ("groups", "ignore", "keep") if (value := getattr(self, key)) not in (None, [])}
