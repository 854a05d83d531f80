"""From a study's `[[test]]` block to its designs."""

from pathlib import Path
from typing import Any

from calib._base.errors import InputError, unknown
from calib._base.sweeps import choices, sweep
from calib._base.user_code import find_function, find_object, function_name
from calib.procedures.builtin import TESTS
from calib.procedures.declaration import Test
from calib.procedures.design import Design
from calib.procedures.own_function import own_arguments
from calib.procedures.own_test import OwnTest
from calib.splitting.own import OwnResampling, own_keys
from calib.splitting.resamplings import Resampling


def make_designs(block: dict[str, Any], folder: Path = Path()) -> list[Design]:
    """Every design of a block. A key applies to those of the named tests that take it."""
    keys = dict(block)
    names, function = keys.pop("name", None), keys.pop("function", None)
    if names is None and function is None:
        raise InputError(f"name is missing; use one of: {', '.join(TESTS)}")
    designs, valid = [], {}
    for name in choices("name", function if names is None else names):
        test, fixed = _find_test(name, function, folder)
        for kind, code in _find_resamplings(test, keys.get("resampling"), folder):
            of_test = own_arguments(fixed["code"], fixed["title"], kind, keys) if fixed else []
            of_resampling = own_keys(code["code"]) if code else []
            taken = test.keys_on(kind) + of_test + of_resampling + ["resampling"] * bool(code)
            valid.update(dict.fromkeys(taken))
            for setting in sweep({key: keys[key] for key in keys if key in taken and key != "resampling"}):
                resampling = _with_keys(kind, setting, of_resampling, code)
                designs.append(Design(_with_keys(test, setting, of_test, fixed), resampling))
    for key in keys:
        if key not in valid:
            tests = ", ".join(dict.fromkeys(design.test.label for design in designs))
            raise InputError(f"{key} = {keys[key]!r} is not a key of {tests}; use one of: {', '.join(valid)}")
    return designs


def _find_test(name: Any, function: Any, folder: Path) -> tuple[type[Test], dict[str, Any]]:
    if function is None and isinstance(name, str) and ":" not in name:
        if name not in TESTS:
            raise unknown("name", name, TESTS)
        return TESTS[name], {}
    code = find_function("name", name, folder) if function is None else find_function("function", function, folder)
    title = name if isinstance(name, str) and function not in (None, name) else function_name(code)
    if title in TESTS:
        if function not in (None, name):
            raise InputError(f"name = {title!r} is a built-in test; give your function another name")
        title = f"own {title}"
    return OwnTest, {"code": code, "title": title}


def _with_keys(kind: Any, setting: dict[str, Any], own: list[str], fixed: dict[str, Any]) -> Any:
    """A test or a resampling with its share of the keys. `own` are the parameters of a user's function."""
    arguments = {"arguments": {key: setting[key] for key in own if key in setting}} if own else {}
    return kind.from_keys({key: setting[key] for key in kind.model_fields if key in setting} | arguments | fixed)


def _find_resamplings(test: type[Test], given: Any, folder: Path) -> list[tuple[type[Resampling], dict[str, Any]]]:
    by_name, found = {kind.name: kind for kind in test.resamplings}, list[tuple[type[Resampling], dict[str, Any]]]()
    for one in [test.resamplings[0].name] if given is None else choices("resampling", given):
        if isinstance(one, OwnResampling):
            found.append((OwnResampling, {"code": one.code, "title": one.title}))
        elif isinstance(one, str) and ":" not in one:
            if one not in by_name and len(by_name) > 1:
                raise unknown("resampling", one, [*by_name, "a function or a scikit-learn splitter"])
            found.append((by_name.get(one, test.resamplings[0]), {}))
        else:
            code = find_object("resampling", one, folder)
            if isinstance(code, type) or not (callable(code) or hasattr(code, "split")):
                raise InputError(f"resampling = {one!r}: should be a name, a function, or a splitter such as KFold(5)")
            found.append((OwnResampling, {"code": code}))
    return found
