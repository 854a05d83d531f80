"""What a test was run on, which its result keeps for `calib.plan`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Basis:
    """References to what the test had at hand. Nothing is computed from them until a plan is asked for."""

    test: str
    advantages: NDArray[Any] | None = None  # per example or split, in the test's own shape
    groups: NDArray[Any] | None = None  # each example's
    k: int | None = None  # the folds of one repeat
    folds: NDArray[Any] | None = None  # each advantage's, from 0
    n_train: float | None = None
    n_test: float | None = None
    scorer: Callable[[slice], Any] | None = None  # the bootstrap's, for some members of the batch

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # the user's metric may be a lambda

        return _unpickled, (cloudpickle.dumps(vars(self)),)


def _unpickled(fields: bytes) -> Basis:
    import pickle

    return Basis(**pickle.loads(fields))
