"""`cv`: the user's own splits of the rows as they stand."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib._base.user_code import explained, find_object
from calib.comparing.data import UserData
from calib.comparing.designs import fitting_test, keeps_units
from calib.procedures.builtin import TESTS
from calib.splitting.own import CrossValidator, OwnResampling, own_keys
from calib.splitting.pattern import Pattern
from calib.splitting.resamplings import KFold

Splitting: TypeAlias = int | CrossValidator | Callable[..., Any] | Iterable[tuple[ArrayLike, ArrayLike]]


def with_cv(
    cv: Any, test: Any, keys: dict[str, Any], data: UserData, has_row_values: bool, rng: np.random.Generator
) -> tuple[Any, dict[str, Any]]:
    """The test, and its keys with the resampling that `cv` stands for."""
    if isinstance(cv, int | np.integer):
        if isinstance(test, str) and test in TESTS and not issubclass(TESTS[test].resamplings[-1], KFold):
            raise InputError(f"cv = {cv}: {test} does not run on folds; use corrected_kfold_t, or leave cv out")
        folds = {"k": whole_number("cv", cv, 2)}
        if not test:
            return None, {"repeats": 1} | keys | folds
        return test, keys | folds | (
            {"resampling": "kfold"} if test not in TESTS or len(TESTS[test].resamplings) > 1 else {}
        )
    code, title = find_object("cv", cv, Path()), ""
    if isinstance(code, type) or not (callable(code) or hasattr(code, "split") or isinstance(code, Iterable)):
        raise InputError(
            f"cv = {cv!r}: should be a splitter such as KFold(5), a function, a list of splits or a number"
        )
    if not (callable(code) or hasattr(code, "split")):
        code, title = _yielding(list(code)), "cv"
    arguments = {key: keys[key] for key in own_keys(code) if key in keys}
    given = OwnResampling(
        code=code, title=title, arguments=arguments, split_groups=bool(keys.get("split_groups", True))
    )
    fault = None
    with explained(f"the resampling {given.label} failed"):
        try:
            pairs = given.pairs(int(rng.integers(2**63)), data.X, data.y, data.groups)
        except ValueError as error:
            fault = InputError(f"cv = {given.label}: {error}")
    if fault:
        raise fault
    pattern = Pattern.of(pairs, data.n)
    test = test or fitting_test(pattern, has_row_values and keeps_units(keys, data))
    rest = {key: value for key, value in keys.items() if key not in arguments}
    return test, rest | {"resampling": OwnResampling(code=_yielding(pairs), title=given.label)}


def _yielding(pairs: list[Any]) -> Callable[..., Any]:
    return partial(_given, pairs)  # a lambda could not be pickled


def _given(pairs: list[Any], rng: np.random.Generator, n: int) -> list[Any]:
    return pairs
