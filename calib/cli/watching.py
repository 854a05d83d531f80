"""What a person sees while a study runs: progress, a line if it compiles, and how to go on after Ctrl-C."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_LOG_SECONDS = 10


class _CompileNotice(event.Listener):
    def __init__(self, console: Console) -> None:
        self.console: Console | None = console

    def on_start(self, _: event.Event) -> None:
        console, self.console = self.console, None
        if console:
            console.print("Compiling the fast code; later runs load it from the cache.")

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def watching(out: Path | None) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a `progress` function for `calib.run`: a bar on a terminal, else a line every few seconds."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
    task, next_line = bar.add_task("starting", total=None), 0.0

    def show(stage: str, done: int, total: int) -> None:
        nonlocal next_line
        bar.update(task, description=stage, completed=done, total=total)
        if not console.is_terminal and time.monotonic() >= next_line:
            next_line = time.monotonic() + _LOG_SECONDS
            console.print(f"{stage}: {done:,} of {total:,} trials done")

    try:
        with (
            bar.live if console.is_terminal else nullcontext(),
            event.install_listener("numba:compile", _CompileNotice(console)),
        ):
            yield show
    except KeyboardInterrupt:
        console.print(
            f"Stopped. The finished trials are kept in {out}; run the same command to go on." if out else "Stopped."
        )
        sys.stdout.flush()
        os._exit(130)  # a plain exit would wait for the kernels that are still running
