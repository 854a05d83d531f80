"""Scores that one learner has earned on some trials, kept for the other problems that have the same learner."""

import threading
import uuid
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MOST_BYTES = 200_000_000
_MOST_BYTES_IN_A_PROCESS = 50_000_000
_BYTES_PER_ENTRY = 10_000  # of Python's own objects


class Entry(NamedTuple):
    """One learner's scores on the trials `start .. stop - 1`, which some thread may still be fitting."""

    start: int
    stop: int
    scores: Future[Any]


@dataclass
class _Series:
    entries: list[Entry] = field(default_factory=list)  # in order, without overlap
    size: int = 0


class Store:
    """The entries of one run. When it is full the series that was used longest ago goes, and is fitted again if needed.

    A copy in another process starts empty, and serves the tasks that reach that process.
    """

    def __init__(self, room: int, run: str | None = None) -> None:
        self._room, self._run = room, run or uuid.uuid4().hex
        self._series: OrderedDict[Hashable, _Series] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # A process keeps a study for as long as its bytes are the same, and must not keep scores for the next run.
        return Store, (min(self._room, _MOST_BYTES_IN_A_PROCESS), self._run)

    def claim(
        self, keys: Mapping[str, Hashable], start: int, stop: int, bytes_per_trial: int
    ) -> tuple[int, dict[str, Entry], dict[str, Entry]]:
        """The first of these trials for which each key has one entry or none: their end, and the entries by role.

        The entries that were there come first. The caller must settle the new ones before it waits for any other.
        """
        with self._lock:
            found, places = {}, {}
            for role, key in keys.items():
                entries = self._series.setdefault(key, _Series()).entries
                self._series.move_to_end(key)
                place = bisect_right(entries, start, key=lambda entry: entry.stop)
                if place < len(entries) and entries[place].start <= start:
                    found[role], stop = entries[place], min(stop, entries[place].stop)
                else:
                    places[role], stop = place, min([stop, *(entry.start for entry in entries[place : place + 1])])
            new = {role: Entry(start, stop, Future()) for role in places}
            size = (stop - start) * bytes_per_trial + _BYTES_PER_ENTRY
            for role, entry in new.items():
                while self._room < size and len(self._series) > len(keys):
                    self._room += self._series.popitem(last=False)[1].size
                if self._room >= size:
                    series = self._series[keys[role]]
                    series.entries.insert(places[role], entry)
                    series.size, self._room = series.size + size, self._room - size
            return stop, found, new


class Shelf(NamedTuple):
    """Where a learner's scores are kept."""

    store: Store
    number: int  # equal for learners whose scores on equal draws are equal
    problems: int  # how many have this learner; if one, only its tie search meets the same draws twice
