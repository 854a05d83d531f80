"""The flags of `calib test`, and the question that is asked where they leave a file with several readings."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from calib._base.errors import InputError
from calib._base.spelling import one_line

Answer = tuple[tuple[str, Any], ...]  # further flags, as fields of `Flags` with their values
TEST_KEYS = ("alternative", "rope", "method", "n_resamples", "interval")  # flags that go to the test as they are


@dataclass(frozen=True, kw_only=True)
class Flags:
    """What the user asked for. None stands for a flag that was not given, and a tuple for one that can be repeated."""

    files: tuple[str, ...]
    invoked: tuple[str, ...] = ("test",)  # the command, with the options that are its own
    test: str = ""  # the file then chooses
    a: str | None = None
    b: str | None = None
    model: tuple[str, ...] = ()
    baseline: str | None = None
    correction: str = "holm"
    metric: str | None = None
    dataset: str | None = None
    column: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    skip_row: tuple[str, ...] = ()
    keep_row: tuple[str, ...] = ()
    in_order: bool = False
    rows_are_datasets: bool = False
    lower_is_better: bool | None = None
    level: float = 0.95
    plot: str | None = None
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

    @property
    def named_models(self) -> list[str]:
        """Those that the comparison is limited to, if it is."""
        names = [name for name in (self.a, self.b, *self.model) if name is not None]
        return [*names, self.baseline] if names and self.baseline not in (None, *names) else names  # type: ignore[list-item]

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def answered(self, answer: Answer) -> "Flags":
        for field, value in answer:
            old = getattr(self, field)
            change: dict[str, Any] = {field: (*dict.fromkeys([*old, value]),) if isinstance(old, tuple) else value}
            self = replace(self, **change)
        return self

    def command(self) -> str:
        words = ["calib", self.invoked[0], *self.files, *self.invoked[1:]]
        for field in fields(self)[2:]:
            if (value := getattr(self, field.name)) != field.default:
                words += spelt("--higher-is-better" if value is False else flag(field.name), value)
        return shlex.join(words)


def spelt(option: str, value: Any) -> list[str]:
    """The words that give an option this value, or each of several."""
    values = value if isinstance(value, tuple | list) else [value]
    return [word for one in values for word in ([option] if isinstance(one, bool) else [option, str(one)])]


def flag(field: str) -> str:
    """The spelling of a field on the command line."""
    return "--" + field.replace("_", "-")


class Doubt(NamedTuple):
    reason: str
    answers: list[Answer]  # the likeliest first


class Question(InputError):
    """The file has several readings."""

    def __init__(self, *doubts: Doubt) -> None:
        super().__init__("; ".join(doubt.reason for doubt in doubts))
        self.doubts = doubts

    def with_commands(self, flags: Flags, tried: Sequence[Flags] = ()) -> InputError:
        """The message, above the commands that were tried or else those that differ in the first doubt's answer."""
        others = sum((doubt.answers[0] for doubt in self.doubts[1:]), ())
        readings = tried or [flags.answered(answer + others) for answer in self.doubts[0].answers[:5]]
        commands = "".join(f"\n  {one_line(reading.command())}" for reading in readings)
        return InputError(f"{self}.\nSay which reading is right, as in:{commands}")


def one_of(field: str, values: Iterable[Any]) -> list[Answer]:
    return [((field, value),) for value in values]


def as_role(names: Iterable[str], *roles: str) -> list[Answer]:
    """For each role, the answer that gives it to all these columns."""
    return [tuple(("column", f"{name}={role}") for name in names) for role in roles]
