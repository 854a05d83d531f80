"""A problem: a source of data sets of `n` rows, two learners and a metric."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib._base.seeds import Trials
from calib._base.settings import Settings
from calib._base.user_code import fingerprint
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.sources.custom import Custom
from calib.sources.source import Source
from calib.splitting.own import OwnResampling, OwnSplitter
from calib.splitting.related import for_training, redraw_sample, split_sample
from calib.splitting.sample import Sample
from calib.splitting.scores import Quantity, Scores
from calib.splitting.splitter import Splitter
from calib.study.shelves import Shelf
from calib_kernels.arrays import Floats, Rows, Seeds, Splits


class Tie(Settings):
    """Search `between` two values of `key` for the one at which the truth is `advantage`."""

    name: ClassVar[str] = "tie"
    key: str
    between: list[int | float] = Field(min_length=2, max_length=2)
    advantage: float = 0.0

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.between[0] >= self.between[1]:
            raise ValueError(f"between = {self.between}: should be [low, high], with low below high")
        return self


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    source: Source
    n: int
    learners: dict[str, Learner]  # by role: "a" and, unless there is one learner, "b"
    metric: Metric
    quantities: tuple[Quantity, ...]
    tie: Tie | None = None
    shelves: dict[str, Shelf] = field(default_factory=dict)  # by role, during a run
    _tried: dict[str, OwnSplitter] = field(default_factory=dict)  # shared with its copies under a tie search

    fits_models: ClassVar[bool] = True

    @property
    def roles(self) -> tuple[Quantity, ...]:
        return ("a",) if len(self.learners) == 1 else ("a", "b")

    @property
    def holds_gil(self) -> bool:
        return any(learner.holds_gil for learner in self.learners.values())

    def label(self, role: str) -> str | None:
        return self.learners[role].label() if role in self.learners else None

    def identity(self) -> dict[str, Any]:
        """Plain values that differ whenever the problem does."""
        learners = {role: [learner.label(), _digest(learner)] for role, learner in self.learners.items()}
        tie = self.tie and self.tie.model_dump()
        return {
            "name": self.name,
            **self.source.identity(),
            "n": self.n,
            **learners,
            "metric": self.metric.name,
            "tie": tie,
        }

    def fixed_learners(self) -> dict[str, str]:
        """For each learner whose scores no tie search moves, a name that is equal only where those scores are."""
        moved = self.tie.key.partition(".")[0] if self.tie else None
        if moved and moved not in self.learners:  # a key of the source
            return {}
        data, names = [self.source.identity(), self.n, self.metric.name], {}
        for role, learner in self.learners.items():
            # A digest can miss what lies deep inside a user's objects, so there the problem's name must agree too.
            is_own = isinstance(self.source, Custom) or isinstance(learner, Estimator)
            names[role] = fingerprint([*data, role, learner.label(), _digest(learner), self.name * is_own])
        return {role: name for role, name in names.items() if role != moved}

    def notes(self) -> list[str]:
        """What a reader of the report must know about the data, and about the form in which the learners got it."""
        forms = [learner.table_note() for learner in self.learners.values() if isinstance(learner, Estimator)]
        return [*self.source.notes(), *self.source.notes_on_size(self.n), *filter(None, forms)]

    def value_of(self, key: str) -> Any:
        """The value of a key such as `variance` or `a.max_depth`; None where the problem has no such key."""
        role, dot, learner_key = key.partition(".")
        if not dot:
            return self.source.settings().get(key)
        keys = _keys(self.tie if role == "tie" else self.learners.get(role))
        return (keys["estimator"].get_params() | keys if "estimator" in keys else keys).get(learner_key)

    def with_key(self, key: str, value: float) -> Self:
        role, dot, learner_key = key.partition(".")
        if not dot:
            return replace(self, source=self.source.with_key(key, value))
        if role not in self.learners:
            raise InputError(f"{key}: this problem has no learner {role!r}")
        try:
            return replace(self, learners=self.learners | {role: self.learners[role].with_key(learner_key, value)})
        except InputError as error:
            raise InputError(f"{role}.{error}") from None

    def check(self, n_train: int) -> None:
        """Raise `InputError` unless both learners can be trained on this many rows and scored."""
        for role, learner in self.learners.items():
            try:
                learner.check(self.source.task, n_train, self.metric.needs_probabilities)
            except InputError as error:
                raise InputError(f"{role}.{error}") from None

    def exact_score(self, role: str, n_train: int) -> float | None:
        return self.source.exact_score(self.learners[role], self.metric, n_train)

    def is_symmetric(self) -> bool:
        """Whether the learners are the same algorithm, which makes the truth exactly 0."""
        return len(self.learners) == 2 and _digest(self.learners["a"]) == _digest(self.learners["b"])

    def seeds(self, trials: Trials, splitter: Splitter, stage: str) -> Seeds:
        return trials.seeds(stage, splitter.n, trials.rerun, *splitter.stream)

    def tried(self, resampling: OwnResampling) -> OwnSplitter:
        """A user's resampling, with the sizes that it gives on this problem's data sets."""
        if resampling.digest not in self._tried:
            self._tried[resampling.digest] = OwnSplitter.tried(resampling, self.n, partial(self.source.draw, n=self.n))
        return self._tried[resampling.digest]

    def draw(self, trials: Trials, n: int, splitters: Iterable[Splitter]) -> Sample:
        """Data sets for these splitters. They have no features if nothing would read them."""
        is_blind = self.fits_models and not any(learner.reads_features for learner in self.learners.values())
        if is_blind and not any(isinstance(splitter, OwnSplitter) for splitter in splitters):
            return self.source.draw_labels(trials, n)
        return self.source.draw(trials, n)

    def splits(self, trials: Trials, sample: Sample, splitter: Splitter) -> Splits:
        seeds = self.seeds(trials, splitter, "splits")
        if isinstance(splitter, OwnSplitter):
            return splitter.split(sample, seeds, trials)
        return split_sample(splitter, sample, seeds)

    def redrawn(self, trials: Trials, sample: Sample, splitter: Splitter) -> tuple[Rows, Sample, Splits]:
        return redraw_sample(splitter, sample, self.seeds(trials, splitter, "splits"))

    def predict(self, trials: Trials, sample: Sample, splitter: Splitter, splits: Splits) -> list[Floats]:
        """Each learner's predictions. A user's estimator is given one trial at a time, so a failure names its trial."""
        predictions = []
        sample, splits = for_training(sample, splits, splitter.split_groups)
        groups = sample.groups if sample.table_groups is None else sample.table_groups
        for role, learner in self.learners.items():
            seeds = self.seeds(trials, splitter, splitter.fit_stage(role))
            learner = learner.on_rows(groups, sample.origins) if isinstance(learner, Estimator) else learner
            predict = partial(learner.predict, sample.data, splits, seeds, self.metric.needs_probabilities)
            with trials.blame(0, f"learner {role} of {self.name!r}", predict) if learner.holds_gil else nullcontext():
                predictions.append(predict())
        return predictions

    def has_shortcut(self, splitter: Splitter) -> bool:
        """Whether `shortcut` can score these splits without drawing single rows."""
        return False

    def shortcut(self, trials: Trials, splitter: Splitter) -> Scores:
        raise NotImplementedError


def _digest(learner: Learner) -> str:
    table = learner.table_digest() if isinstance(learner, Estimator) else []
    return fingerprint([learner.name, _keys(learner), *table])


def _keys(settings: Settings | None) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in type(settings).model_fields} if settings else {}
