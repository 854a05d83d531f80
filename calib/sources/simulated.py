"""Populations given by a formula."""

import math
from abc import abstractmethod
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from calib._base import limits
from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib._base.seeds import Trials
from calib._base.settings import Moderate, Task
from calib.learners.constant import Constant
from calib.learners.learner import Learner
from calib.learners.least_squares import LeastSquares
from calib.sources.source import Source
from calib.splitting.sample import Sample
from calib_kernels.arrays import Datasets, Floats, Seeds
from calib_kernels.sources import populations as sources


class _Formula(Source):
    def draw(self, trials: Trials, n: int) -> Sample:
        task = self.task
        X, y = np.empty((len(trials), n, task.n_features)), np.empty((len(trials), n))
        self._fill(self.seeds(trials, n), X, y)
        return Sample(Datasets(X, y, task.n_classes))

    @abstractmethod
    def _fill(self, seeds: Seeds, X: Floats, y: Floats) -> None: ...


class _WeightedSum(_Formula):
    coef: list[Moderate] = Field([1.0], min_length=1, max_length=limits.FEATURES)
    n_features: int | None = Field(None, ge=1, le=limits.FEATURES)
    intercept: Moderate = 0.0

    @model_validator(mode="after")
    def _holds_coef(self) -> Self:
        if self.n_features is not None and self.n_features < len(self.coef):
            raise ValueError(f"n_features = {self.n_features}: should be at least {len(self.coef)}, the length of coef")
        return self

    @property
    def weights(self) -> Floats:
        return np.array(self.coef + [0.0] * ((self.n_features or 0) - len(self.coef)))


class Linear(_WeightedSum):
    """Independent normal features and a linear response; normal noise, or Student's t with `noise_df`."""

    name: ClassVar[str] = "linear"
    x_mean: Moderate = 0.0
    x_variance: Moderate = Field(1.0, gt=0)
    noise_variance: Moderate = Field(1.0, ge=0)
    noise_df: Moderate | None = Field(None, gt=2)

    @property
    def task(self) -> Task:
        return Task(len(self.weights), 0)

    def _fill(self, seeds: Seeds, X: Floats, y: Floats) -> None:
        features = self.x_mean, math.sqrt(self.x_variance)
        noise = math.sqrt(self.noise_variance), self.noise_df or 0.0
        sources.linear(seeds, X, y, self.weights, self.intercept, *features, *noise)

    def exact_score(self, learner: Learner, metric: Metric, n_train: int) -> float | None:
        is_plain_line = isinstance(learner, LeastSquares) and not learner.ridge
        if metric.name != "mse" or not (is_plain_line or isinstance(learner, Constant)):
            return None
        seen = sorted(set(learner.features or range(len(self.weights)))) if is_plain_line else []
        # Unseen features are independent of the seen ones, so they act as more noise.
        noise = self.noise_variance + self.x_variance * float(np.sum(np.delete(self.weights, seen) ** 2))
        p, m = len(seen), n_train
        if p and m <= p + 2:
            if m < p or not noise:
                return None
            raise InputError(
                f"n: least squares on {p} features has an infinite expected mse with {m} training rows; "
                f"train on {p + 3} or more, or set ridge"
            )
        return noise * (m + 1) / m * ((m - 2) / (m - p - 2) if p else 1) + learner.prediction_noise**2


class LogisticModel(_WeightedSum):
    """Standard normal features, and two classes that follow a logistic regression."""

    name: ClassVar[str] = "logistic_model"

    @property
    def task(self) -> Task:
        return Task(len(self.weights), 2)

    def _fill(self, seeds: Seeds, X: Floats, y: Floats) -> None:
        sources.logistic_model(seeds, X, y, self.weights, self.intercept)


class Gaussians(_Formula):
    """Normal features: standard in class 0, and with `mean` and `variance` in class 1, whose share is `prior`."""

    name: ClassVar[str] = "gaussians"
    n_features: int = Field(2, ge=1, le=limits.FEATURES)
    mean: Moderate = 1.0
    variance: Moderate = Field(1.0, gt=0)
    prior: float = Field(0.5, gt=0, lt=1)

    @property
    def task(self) -> Task:
        return Task(self.n_features, 2)

    def _fill(self, seeds: Seeds, X: Floats, y: Floats) -> None:
        sources.gaussians(seeds, X, y, self.mean, math.sqrt(self.variance), self.prior)


class Noise(_Formula):
    """Features and a label that are all separate coin tosses, so that all learners tie."""

    name: ClassVar[str] = "noise"
    n_features: int = Field(10, ge=1, le=limits.FEATURES)

    @property
    def task(self) -> Task:
        return Task(self.n_features, 2)

    def _fill(self, seeds: Seeds, X: Floats, y: Floats) -> None:
        sources.noise(seeds, X, y, self.n_features)

    def draw_labels(self, trials: Trials, n: int) -> Sample:
        data = Datasets(np.empty((len(trials), n, 0)), np.empty((len(trials), n)), 2)
        self._fill(self.seeds(trials, n), data.X, data.y)
        return Sample(data)

    def exact_score(self, learner: Learner, metric: Metric, n_train: int) -> float | None:
        return 0.5 if metric.right_or_wrong or metric.name == "auc" else None
