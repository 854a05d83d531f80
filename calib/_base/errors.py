"""The errors that are the user's to mend. The command line prints them as one line and exits with status 2."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """A study, file or argument is wrong. The message names the key, the value and what would be valid."""

    __module__ = "calib"


class GroupQuestion(InputError):
    """A column looks like one of groups, and only the user can say whether it is."""

    column: str
    why: str


class UserCodeError(RuntimeError):
    """A user's own source, estimator or test raised. The original exception is the cause.

    Attributes
    ----------
    trial, seed : int or None
        In a study, the trial's number and the study's seed.
    replay : callable or None
        In a study, makes the failing call again in this process, where a debugger can stop in it.
    """

    __module__ = "calib"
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


class _OutOfMemory(MemoryError):
    """One that has been explained."""


@contextmanager
def exhaustion_explained(kept: str = "") -> Iterator[None]:
    """Say in one line that memory ran out or a worker process died. `kept` says what was not lost."""
    advice = f"use fewer workers or rows, or a machine with more memory{kept}"
    try:
        yield
    except _OutOfMemory:
        raise
    except MemoryError as error:
        cause = f" ({' '.join(str(error).split())})" if str(error) else ""
        raise _OutOfMemory(f"out of memory{cause}; {advice}") from error
    except Exception as error:
        # Dask's error goes by its name, since Dask may not be installed.
        if not (isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"):
            raise
        if error.__cause__:  # the worker lives, and could not read its task
            cause = str(error.__cause__).strip("\n\"'").splitlines()[-1]
            raise UserCodeError(f"the work could not be passed between processes ({cause})") from error
        lost = "a worker process was killed or crashed, most often for lack of memory"
        raise ChildProcessError(f"{lost}; {advice}") from error


def unknown(key: str, value: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among the valid ones."""
    return InputError(f"{key} = {value!r} is unknown; use one of: {', '.join(valid)}")
