"""A range of trials, and the random streams that belong to it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from calib.errors import UserCodeError
from calib_kernels.arrays import Seeds
from calib_kernels.streams import child_seeds


@lru_cache(maxsize=1024)
def _stream_seed(*name: object) -> Seeds:
    return np.array([int.from_bytes(hashlib.sha256(repr(name).encode()).digest()[:8])], np.uint64)


@dataclass(frozen=True)
class Trials:
    """Trials `start .. stop - 1`. Each has seeds of its own, so no result depends on how trials are batched."""

    seed: int
    start: int
    stop: int
    purpose: str = "trials"  # the truth and the tie search draw from streams of their own
    rerun: int = 0  # moves every stream but the data's

    def __len__(self) -> int:
        return self.stop - self.start

    def pieces(self, size: int) -> Iterator[Self]:
        for start in range(self.start, self.stop, size):
            yield replace(self, start=start, stop=min(start + size, self.stop))

    def take(self, run: slice) -> Self:
        return replace(self, start=self.start + run.start, stop=self.start + run.stop)

    def seeds(self, *labels: object) -> Seeds:
        """One seed per trial, in the stream that the labels name."""
        return child_seeds(_stream_seed(self.seed, self.purpose, *labels), self.start, self.stop)[0]

    @contextmanager
    def blame(self, position: int, culprit: str) -> Iterator[None]:
        """Turn an exception in a user's code into one that says how to replay it."""
        try:
            yield
        except Exception as error:
            trial = self.start + position
            replay = f"calib.simulate(problem, test, seed={self.seed}, first_trial={trial}, trials=1)"
            if self.purpose != "trials":
                replay = f"the same study (the trial belongs to the {self.purpose})"
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise UserCodeError(
                f"{culprit} failed in trial {trial} with seed {self.seed} ({cause}); to replay it, run {replay}"
            ) from error
