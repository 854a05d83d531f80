"""What every source of data sets has in common."""

from abc import abstractmethod
from typing import Any

from calib._base.metrics import Metric
from calib._base.seeds import Trials
from calib._base.settings import Settings, Task
from calib.learners.learner import Learner
from calib.splitting.sample import Sample
from calib_kernels.arrays import Seeds


class Source(Settings):
    """A population from which data sets are drawn."""

    @property
    @abstractmethod
    def task(self) -> Task: ...

    @abstractmethod
    def draw(self, trials: Trials, n: int) -> Sample: ...

    def draw_labels(self, trials: Trials, n: int) -> Sample:
        """What `draw` gives, but with no feature. It serves learners that read none."""
        sample = self.draw(trials, n)
        return sample.map(lambda array: array[..., :0].copy() if array.ndim == 3 else array)

    def seeds(self, trials: Trials, n: int) -> Seeds:
        # The keys stay out of the stream's name: a sweep or a tie search then compares like with like.
        return trials.seeds("data", self.name, n)

    def check(self, n: int) -> None:
        """Raise `InputError` if data sets of `n` rows cannot be drawn."""

    def check_estimand(self, estimand: str, n: int, drawn: int) -> None:
        """Raise `InputError` if this truth cannot be measured for data sets of `n` rows. Its draws have `drawn`."""
        self.check(drawn)

    def findings(self) -> dict[str, Any]:
        """What the draws show beyond the `identity`, for the methods paragraph."""
        return {}

    def has_unrelated_rows(self, n: int) -> bool:
        """Whether the last rows of a draw of `n` are new rows to the first, however many there are."""
        return True

    def exact_score(self, learner: Learner, metric: Metric, n_train: int) -> float | None:
        """The learner's expected score on new rows, where a closed form gives it."""
        return None

    def identity(self) -> dict[str, Any]:
        """Plain values that differ whenever the population does."""
        return {"source": self.name, **self.model_dump()}

    def title(self) -> str:
        return self.name

    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in type(self).model_fields}

    def with_key(self, key: str, value: float) -> "Source":
        """A checked copy in which `key` has this value."""
        return self.from_keys(self.settings() | {key: value})

    def notes(self) -> list[str]:
        """What a reader of the report must know about this data."""
        return []

    def notes_on_size(self, n: int) -> list[str]:
        """And about data sets of `n` rows."""
        return []
