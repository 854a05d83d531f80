"""What every learner has in common: the columns that it sees, and ways to damage it."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
import scipy.linalg  # noqa: F401 - loads the BLAS that kernels call now, so that a later limit on threads reaches it
from pydantic import Field, NonNegativeInt

from calib._base.errors import InputError
from calib._base.settings import Settings, Task
from calib_kernels.arrays import Datasets, Floats, Seeds, Splits
from calib_kernels.learners.damage import add_noise, flip_classes


class Learner(Settings):
    """A learning algorithm, fitted and applied on every split of a batch of data sets.

    Parameters
    ----------
    features : list of int, optional
        The columns that the learner sees, from 0. By default all.
    flip : float
        The chance that a class prediction is replaced by one of the other classes, each as likely. The true label
        plays no part: a right prediction always turns wrong, and a wrong one turns right once in ``classes - 1``
        times, so with two classes the label is simply flipped. An error rate ``e`` becomes
        ``e + flip * (1 - e * classes / (classes - 1))``. Of probabilities, the likeliest class and its replacement
        trade theirs.
    prediction_noise : float
        The standard deviation of normal noise added to each prediction of a regression.

    Notes
    -----
    Damage is drawn for each split and test position from a stream of its own, whatever its amount: the predictions
    flipped at 0.1 are among those flipped at 0.2, and twice the `prediction_noise` is the same noise doubled.

    Examples
    --------
    >>> from calib.learners import make_learner
    >>> make_learner("knn", "a.").with_key("flip", 0.1).label()
    'knn(flip=0.1)'
    """

    holds_gil: ClassVar[bool] = False
    reads_features: ClassVar[bool] = True
    gains_from_halves: ClassVar[bool] = False  # if it reads no seed, and rows that are always held slow it down

    features: list[NonNegativeInt] | None = Field(None, min_length=1)
    flip: float = Field(0.0, ge=0, le=1)
    prediction_noise: float = Field(0.0, ge=0)
    _ranks: bool = False

    @property
    def for_classes(self) -> bool | None:
        """True if the learner can only classify, False if it can only regress, None if it can do either."""
        return None

    def label(self) -> str:
        """The name and the keys that differ from their defaults, as in ``tree(max_depth=3)``."""
        return call_text(self.name, self.changed_keys())

    def with_key(self, key: str, value: Any) -> Self:
        """A checked copy in which `key` has this value."""
        changed = self._rebuilt({**self.changed_keys(), key: value})
        changed._ranks = self._ranks
        return changed

    def _rebuilt(self, keys: dict[str, Any]) -> Self:
        return self.from_keys(keys)

    def for_ranking(self) -> Self:
        """This learner for a metric that only ranks rows, as AUC does.

        One that has scores but no probabilities then gives its scores when asked for probabilities.
        """
        ranking = self.model_copy()
        ranking._ranks = True
        return ranking

    def can_take_halves(self) -> bool:
        """Whether to give it each half of a data set as a data set of its own, which would change its seeds."""
        return self.gains_from_halves and not self.flip and not self.prediction_noise

    def for_one_batch(self, calls: int) -> Self:
        """This learner for about `calls` predictions on one batch of data sets and no other, so it may prepare once."""
        return self

    def n_columns(self, task: Task) -> int:
        """How many columns the learner sees."""
        return len(self.features) if self.features else task.n_features

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        """Raise `InputError` if this learner cannot do the task. The message starts with the key at fault."""
        if self.features and max(self.features) >= task.n_features:
            raise InputError(f"features = {self.features}: use column numbers from 0 to {task.n_features - 1}")
        if self.for_classes and not task.n_classes:
            raise InputError(f"learner = {self.label()!r} predicts classes; use a regressor, such as least_squares")
        if self.for_classes is False and task.n_classes:
            raise InputError(f"learner = {self.label()!r} predicts numbers; use a classifier, such as logistic")
        if self.flip and task.n_classes < 2:
            raise InputError(f"flip = {self.flip} needs two classes or more; for a regression use prediction_noise")
        if self.prediction_noise and task.n_classes:
            raise InputError(f"prediction_noise = {self.prediction_noise} is for a regression; for classes use flip")

    def predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool = False) -> Floats:
        """Fit on each split's training rows and predict its test rows.

        `seeds` has one seed per trial. The result has the shape of `splits.test` and holds responses or class codes;
        with `probabilities` it has a last axis of `n_classes`, and may be a read-only view. Padding entries are
        arbitrary. A model depends only on its training rows, its trial's seed and its split's number: not on the test
        rows, nor on the rest of the batch.
        """
        if self.features and self.reads_features:
            data = data._replace(X=np.take(data.X, self.features, axis=2))
        predictions = self._predict(data, splits, seeds, probabilities)
        if self.flip:
            flip_classes(with_width(predictions), splits.n_test, seeds, self.flip, data.n_classes)
        if self.prediction_noise:
            add_noise(predictions, splits.n_test, seeds, self.prediction_noise)
        return predictions

    @abstractmethod
    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        """The undamaged predictions, from data that holds only this learner's columns."""


def call_text(name: str, keys: dict[str, Any]) -> str:
    """``name(key=value, ...)``, or the bare name if there are no keys."""
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in keys.items())})" if keys else name


def with_width(predictions: Floats) -> Floats:
    """A view with four axes, so that one compiled kernel serves plain predictions (width 1) and probabilities."""
    return predictions.reshape(*predictions.shape[:3], -1)
