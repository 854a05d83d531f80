"""What every learner has in common: the columns that it sees, and ways to damage it."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import Field, NonNegativeInt

from calib.settings import Settings, Task
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits


class Learner(Settings):
    """A learning algorithm, fitted and applied on every split of a batch of data sets."""

    holds_gil: ClassVar[bool] = False

    features: list[NonNegativeInt] | None = Field(None, min_length=1)
    flip: float = Field(0.0, ge=0, le=1)
    prediction_noise: float = Field(0.0, ge=0)

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        """Raise `InputError` if this learner cannot do the task. The message starts with the key at fault."""

    def predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool = False) -> Floats:
        """Fit on each split's training rows and predict its test rows.

        `seeds` has one seed per trial. The result has the shape of `splits.test` and holds responses or class codes;
        with `probabilities` it has a last axis of `n_classes`. Padding entries are arbitrary. A model depends only on
        its training rows, its trial's seed and its split's number: not on the test rows, nor on the rest of the batch.
        """
        return self._predict(data, splits, seeds, probabilities)

    @abstractmethod
    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        """The undamaged predictions, from data that holds only this learner's columns."""
