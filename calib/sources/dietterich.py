"""Dietterich's simulated pair: two kinds of row, and two learners that err at set rates and are never trained."""

from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from calib._base.seeds import Trials
from calib._base.settings import Task
from calib.sources.count_tables import CountTables
from calib.sources.source import Source
from calib.splitting.sample import Sample
from calib_kernels.arrays import Datasets, Floats
from calib_kernels.sources import dietterich


class Dietterich(Source):
    """Dietterich's (1998) two simulated learners, which err at `error_rate` (his epsilon); `b` by `advantage` more."""

    name: ClassVar[str] = "dietterich"
    error_rate: float = Field(ge=0, le=2 / 3)
    fold_jitter: float = Field(0.0, ge=0)
    advantage: float = 0.0

    @model_validator(mode="after")
    def _gives_probabilities(self) -> Self:
        low, high = self.error_rate / 2, 1.5 * self.error_rate
        if self.rates.min() < -1e-12 or self.rates.max() > 1 + 1e-12:
            raise ValueError(
                f"advantage = {self.advantage} puts an error rate outside [0, 1]; use {-low:g} to {1 - high:g}"
            )
        room = max(0, min(self.rates.min(), 1 - self.rates.max()))
        if self.fold_jitter > room + 1e-12:
            raise ValueError(
                f"fold_jitter = {self.fold_jitter} puts an error rate outside [0, 1]; use at most {room:g}"
            )
        return self

    @cached_property
    def rates(self) -> Floats:
        """The chance of an error, by learner and kind of row."""
        return self.error_rate * np.array([[0.5, 1.5], [1.5, 0.5]]) + [[0], [self.advantage]]

    @property
    def task(self) -> Task:
        return Task(1, 2)

    @cached_property
    def tables(self) -> CountTables:
        return CountTables()

    def draw(self, trials: Trials, n: int) -> Sample:
        # The one feature is the kind. Every label is 0, so that predicting 1 is an error.
        return Sample(Datasets(dietterich.kinds(self.seeds(trials, n), n), np.zeros((len(trials), n)), 2))
