"""A count of finished work on standard error, for a person who waits."""

import sys
from time import monotonic
from typing import Self

from calib._base.errors import InputError

_QUIET_SECONDS, _REDRAW_SECONDS, _LOG_SECONDS = 1.0, 0.2, 10.0
_WIDTH = 79  # a line that wraps cannot be drawn over


class Counter:
    """In a terminal or a notebook, one line that is drawn over and at last wiped. In a log, a line now and then.

    With `shown` None it writes nothing to a log, and nothing about work that takes under a second.
    """

    def __init__(self, total: int, unit: str, shown: bool | None = None) -> None:
        if shown is not None and not isinstance(shown, bool):
            raise InputError(f"progress = {shown!r}: should be True, False or None")
        self.doing, self._total, self._unit, self._done, self._drawn = "", total, unit, 0, 0
        self._is_watched = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__
        )
        self._is_shown = self._is_watched if shown is None else shown and sys.stderr is not None
        self._start = monotonic()
        self._next = self._start + (0 if shown else _QUIET_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._drawn:
            self._write(f"\r{' ' * self._drawn}\r")

    def advance(self, count: int) -> None:
        self._done += count
        now, left = monotonic(), self._total - self._done
        if not self._is_shown or (now < self._next and (left or self._is_watched)):
            return
        self._next = now + (_REDRAW_SECONDS if self._is_watched else _LOG_SECONDS)
        line = f"{self._done:,} of {self._total:,} {self._unit} done in {now - self._start:.0f} s. {self.doing}"
        if self._is_watched:
            self._write(f"\r{line[:_WIDTH]:{self._drawn or 1}}")
            self._drawn = max(self._drawn, len(line[:_WIDTH]))
        else:
            self._write(f"{line}\n")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
