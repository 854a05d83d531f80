"""The errors that are the user's to mend. The command line prints them as one line and exits with status 2."""

from collections.abc import Iterable


class InputError(ValueError):
    """A study, file or argument is wrong. The message names the key, the value and what would be valid."""


class UserCodeError(RuntimeError):
    """A user's own source, estimator or test raised. The original exception is the cause."""


def unknown(key: str, value: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among the valid ones."""
    return InputError(f"{key} = {value!r} is unknown; use one of: {', '.join(valid)}")
