"""The clocks that the benchmarks share, and how they show a ratio beside its goal."""

import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event
from threadpoolctl import threadpool_limits

from calib.reporting import markdown_table

Clock = Callable[[], float]
Run = Callable[[int], object]  # takes how often to do its work: trials, resamples or calls

CALIB = Path(sys.executable).with_name("calib")
LEVEL = 1.0  # the ratio of a path that takes as long as its peer


@contextmanager
def one_core() -> Iterator[None]:
    """Enter once the peers are imported, so that the limit reaches their libraries."""
    np.empty(4_000_000)  # once it has freed a large array, glibc stops mapping NumPy's temporaries afresh
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        yield


def seconds(run: Run, count: int, clock: Clock = time.process_time) -> float:
    """The time of one call, made again if Numba had to load or compile a kernel."""
    with event.install_recorder("numba:compiler_lock") as loading:
        start = clock()
        run(count)
        taken = clock() - start
    return seconds(run, count, clock) if loading.buffer else taken


def long_enough(
    run: Run, enough: float, count: int = 1, most: float = np.inf, clock: Clock = time.process_time
) -> tuple[float, int]:
    """The time for each piece of work in the first call that lasts `enough` seconds, and that call's count."""
    while (taken := seconds(run, count, clock)) < enough and count < most:
        count = int(min(most, max(2 * count, 1.3 * count * enough / max(taken, 1e-6))))
    return taken / count, count


def in_turns(*calls: Callable[[], object], most: float = 1.0) -> list[float]:
    """The least time of each call, over 5 turns or as many as start within `most` seconds."""
    least, spent = np.full(len(calls), np.inf), 0.0
    for _ in range(5):
        taken = [seconds(lambda _, call=call: call(), 1) for call in calls]
        least, spent = np.minimum(least, taken), spent + sum(taken)
        if spent > most:
            break
    return least.tolist()


def command_seconds(*arguments: object, **options: Any) -> tuple[float, float]:
    """The wall time and the CPU time of a process."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([str(argument) for argument in arguments], capture_output=True, text=True, **options)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(f"{done.args} failed:\n{done.stderr}")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def duration(taken: float) -> str:
    unit, size = ("s", 1.0) if taken >= 1 else ("ms", 1e-3) if taken >= 1e-3 else ("us", 1e-6)
    return f"{taken / size:.{1 if taken < 100 * size else 0}f} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:.2g}x" if ratio < 0.1 else f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}x"


def mark(ratio: float, goal: float) -> str:
    return f"{times(ratio):>12}{' ' if ratio >= goal else '!'}"


class Race(NamedTuple):
    """Our time and a peer's for the same work. The goal is the least ratio of theirs to ours."""

    title: str
    ours: float
    peer: str
    theirs: float
    goal: float
    how: str = ""  # the times were taken, unless both are of the whole work

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def margin(self) -> float:
        return self.ratio / self.goal if self.goal else np.inf

    def __str__(self) -> str:
        both = f"{duration(self.ours):>9}{duration(self.theirs):>10}"
        return f"{mark(self.ratio, self.goal)}{times(self.goal):>7} {both}  {self.peer:30}{self.title}"


def show(heading: str, races: Sequence[Race]) -> bool:
    """Print the races in Markdown, the worst first, and say whether every goal is met."""
    rows = [
        {
            "Case": race.title,
            "Ours": duration(race.ours),
            "Peer": race.peer,
            "Peer's time": duration(race.theirs),
            "Times faster": times(race.ratio),
            "Goal": times(race.goal) + (" MISSED" if race.margin < 1 else ""),
        }
        | ({"How it was timed": race.how or "whole"} if any(one.how for one in races) else {})
        for race in sorted(races, key=lambda race: race.margin)
    ]
    if rows:
        print(f"\n## {heading}\n\n{markdown_table(rows)}", flush=True)
    return all(race.margin >= 1 for race in races)


def within_limits(measured: Iterable[tuple[str, float, float]]) -> bool:
    """Print each label, value and upper limit as it comes, and say whether every limit is kept."""
    kept = True
    for label, value, most in measured:
        kept &= value <= most
        print(f"- {label}: {value:.2f}{'' if value <= most else ' !'} (at most {most:g})", flush=True)
    return kept
