"""Learners as users spell them, and the `calib.compare` call that runs the advice."""

import ast
from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from calib._base.errors import InputError


def learner_keys(given: Any, role: str) -> Any:
    """A learner as a study takes it. Text may be a call, as results spell it: ``knn(n_neighbors=1)``."""
    if not (isinstance(given, str) and "(" in given) or ".py:" in given:
        return given
    try:
        call = ast.parse(given.strip(), mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(one.arg for one in call.keywords):
            return {"learner": ast.unparse(call.func)} | {one.arg: ast.literal_eval(one.value) for one in call.keywords}
    except (SyntaxError, ValueError):
        pass
    raise InputError(f"{role} = {given!r}: should be a name, or be like \"tree(max_depth=3, criterion='entropy')\"")


def spelt(value: Any, argument: str, variables: Mapping[str, Any]) -> str:
    """A learner or a table in the call: itself if it is short plain data, or else the variable that holds it."""
    if isinstance(value, str | PathLike):
        return repr(fspath(value))
    if isinstance(value, dict) and argument != "data" and _is_literal(value):
        return repr(value)
    names = [name for name, held in variables.items() if held is value and name.isidentifier() and name[0] != "_"]
    return argument if value is None or argument in names or not names else names[0]


def _is_literal(value: Any) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (SyntaxError, ValueError):
        return False


def compare_call(arguments: list[str], keys: dict[str, Any]) -> str:
    return f"calib.compare({', '.join([*arguments, *(f'{key}={value!r}' for key, value in keys.items())])}, rng=0)"
