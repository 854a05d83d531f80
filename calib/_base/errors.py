"""The errors that are the user's to mend. The command line prints them as one line and exits with status 2."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any, Self

_READINGS = (
    "If rows with the same value belong together",
    "If the rows are independent, and the column is not a feature",
    "If the rows are independent, and the column is a feature",
)


class InputError(ValueError):
    """A study, file or argument is wrong. The message names the key, the value and what would be valid.

    It is a `ValueError`.

    Examples
    --------
    >>> import calib
    >>> try:
    ...     calib.holm([0.2, 1.5])
    ... except calib.InputError as error:
    ...     print(error)
    pvalues[1] = 1.5: should be between 0 and 1
    """

    __module__ = "calib"


class GroupQuestion(InputError):
    """A column looks like one of groups, and only the user can say whether it is."""

    column: str
    why: str

    @classmethod
    def about(cls, column: str, why: str, answers: Sequence[str], on_lines: bool = False) -> Self:
        """`answers` say how to keep the groups whole, to ignore the column and, if one can, to learn from it."""
        gap, after = ("\n", "\n  ") if on_lines else (" ", " ")
        question = cls(
            f"column {column!r} looks like a column of groups, such as the patient of each visit ({why}). A group "
            "that is split between training and test rows makes the learners look too good. Say what the column is."
            + "".join(f"{gap}{case}:{after}{answer}" for case, answer in zip(_READINGS, answers, strict=False))
        )
        question.column, question.why = column, why
        return question


class UserCodeError(RuntimeError):
    """Your own source, estimator or test failed. Its exception, with the traceback, is this one's `__cause__`.

    Attributes
    ----------
    trial, seed : int or None
        In a study, the trial's number and the study's seed.
    replay : callable or None
        In a study, makes the failing call again in this process, where a debugger can stop in it.

    Examples
    --------
    >>> import calib
    >>> def my_test(a, b):
    ...     raise ZeroDivisionError
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> try:
    ...     calib.run({"problem": problem, "test": {"name": my_test}}, trials=2, workers=1)
    ... except calib.UserCodeError as error:
    ...     print(error.trial, type(error.__cause__).__name__)
    0 ZeroDivisionError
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
