"""Finding a user's function, and telling whether it has changed."""

import hashlib
import inspect
import pkgutil
import runpy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from calib.errors import InputError, UserCodeError


def find_function(key: str, given: Any, folder: Path) -> Callable[..., Any]:
    """A callable as it is, or the one that `package.module:name` or `file.py:name` points to."""
    if isinstance(given, str):
        file, _, name = given.rpartition(":")
        try:
            found = runpy.run_path(str(folder / file))[name] if file.endswith(".py") else pkgutil.resolve_name(given)
        except Exception as error:
            raise InputError(f"{key} = {given!r} cannot be loaded ({type(error).__name__}: {error})") from error
        given = found
    if not callable(given):
        raise InputError(f"{key} = {given!r}: should be a function, 'package.module:name' or 'file.py:name'")
    return given


@contextmanager
def explained(failure: str, advice: str = "") -> Iterator[None]:
    """Turn an exception in a user's code into one line that says where it happened, and why."""
    try:
        yield
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserCodeError(f"{failure} ({cause}){advice}") from error


def function_name(function: Any) -> str:
    if isinstance(function, partial):
        return function_name(function.func)
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def fingerprint(value: Any) -> str:
    """A digest of a value; of a function, its code and the values that it captures. Stable between processes."""
    return hashlib.sha256(repr(_contents(value, depth=8)).encode()).hexdigest()[:16]


def _contents(value: Any, depth: int) -> Any:
    if isinstance(value, bool | int | float | str | bytes | np.generic | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, hashlib.sha256(np.ascontiguousarray(value)).hexdigest()
    if inspect.ismodule(value) or inspect.isclass(value) or depth == 0:
        return function_name(value)
    if isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, value.co_consts]
    elif inspect.isfunction(value):
        captured = inspect.getclosurevars(value)
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, captured.nonlocals, captured.globals]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, dict):
        parts = [*map(str, value), *value.values()]
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif hasattr(value, "get_params"):
        parts = [type(value), value.get_params(deep=False)]
    else:
        return function_name(value)
    return [_contents(part, depth - 1) for part in parts]
