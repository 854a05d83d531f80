"""The errors that are the user's to mend. The command line prints them as one line and exits with status 2."""

import pickle
from collections.abc import Callable, Iterable
from typing import Any


class InputError(ValueError):
    """A study, file or argument is wrong. The message names the key, the value and what would be valid."""


class UserCodeError(RuntimeError):
    """A user's own source, estimator or test raised. The original exception is the cause.

    Attributes
    ----------
    trial, seed : int or None
        In a study, the trial's number and the study's seed.
    replay : callable or None
        In a study, makes the failing call again in this process, where a debugger can stop in it.
    """

    trial: int | None = None
    seed: int | None = None
    replay: Callable[[], object] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # `replay` may hold a lambda, and must come back from any kind of process

        return _unpickled, (self.args, cloudpickle.dumps(vars(self)))


def _unpickled(args: tuple[Any, ...], attributes: bytes) -> UserCodeError:
    error = UserCodeError(*args)
    vars(error).update(pickle.loads(attributes))
    return error


def unknown(key: str, value: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among the valid ones."""
    return InputError(f"{key} = {value!r} is unknown; use one of: {', '.join(valid)}")
