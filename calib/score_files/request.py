"""The flags of `calib test`."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. None stands for a flag that was not given."""

    test: str
    a: str | None = None
    b: str | None = None
    models: tuple[str, ...] = ()
    baseline: str | None = None
    correction: str = "holm"
    metric: str | None = None
    dataset: str | None = None
    keys: tuple[str, ...] = ()
    lower_is_better: bool | None = None
    level: float = 0.95
    # Each of the rest applies to some tests only.
    n_train: float | None = None
    n_test: float | None = None
    k: int | None = None
    alternative: str | None = None
    null: float | None = None
    rope: float | None = None
    method: str | None = None
    y_true: str | None = None
    pos_label: str | None = None
    groups: str | None = None
    n_resamples: int | None = None
    interval: str | None = None
    seed: int | None = None


def flag(field: str) -> str:
    """The spelling of a field on the command line."""
    return "--" + field.replace("_", "-")
