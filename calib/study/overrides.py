"""Keys given from outside a study's file. Each goes to every block that takes it."""

import inspect
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from calib._base.errors import InputError
from calib._base.user_code import find_function
from calib.learners import LEARNERS, make_learner
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.procedures.blocks import make_designs
from calib.sources.custom import Custom
from calib.study.problem import Tie
from calib.study.problem_keys import PROBLEM_KEYS, SOURCES

Keys = dict[str, Any]

_TOP = ("seed", "trials", "alpha", "problem", "test")
_ADDRESS = re.compile(r"(?:(study|problem|test)\.(?:(\d+)\.)?)?(.*)", re.DOTALL)


def overridden(studies: list[Keys], overrides: Keys, folder: Path) -> list[Keys]:
    """Copies of the studies' keys with the overrides made, in order. Each must fit something in one of them.

    A key may start with where it belongs: `study.`, `problem.`, `test.`, or one block, as in `test.2.k`.

    Examples
    --------
    >>> study = {"problem": {"source": "letter", "a": "tree"}, "test": [{"name": "t_5x2cv"}, {"name": "kfold_t"}]}
    >>> (changed,) = overridden([study], {"a.max_depth": 3, "k": 5}, Path())
    >>> changed["problem"]["a"], changed["test"]
    ({'learner': 'tree', 'max_depth': 3}, [{'name': 't_5x2cv'}, {'name': 'kfold_t', 'k': 5}])
    """
    studies = deepcopy(studies)
    for address, value in overrides.items():
        places = [place for study in studies for place in _places(study, address, value, folder)]
        given = f"--set {address}"
        if not places:
            raise InputError(
                f"{given} fits nothing: no problem, learner or test here takes that key (or a tie search sets it), and "
                f"it is none of {', '.join(_TOP)}; `calib list` shows every part's keys"
            )
        if len(kinds := dict.fromkeys(kind for kind, _, _ in places)) > 1:
            spellings = " or ".join(f"--set {kind}.{address}=..." for kind in kinds)
            raise InputError(f"{given} could mean more than one thing; use {spellings}")
        for _, block, change in places:
            block |= deepcopy(change)
    return studies


def _places(study: Keys, address: str, value: Any, folder: Path) -> Iterator[tuple[str, Keys, Keys]]:
    """The kind of each table that takes the key, the table, and what changes in it."""
    parts = _ADDRESS.fullmatch(address)
    assert parts
    scope, number, key = parts.groups()
    if key in _TOP and scope in (None, "study") and not number:
        yield "study", study, {key: value}
    for kind, change_of in ("problem", _problem_change), ("test", _test_change):
        for place, block in enumerate(_listed(study.get(kind)), 1):
            if not isinstance(block, dict) or scope not in (None, kind) or (number and int(number) != place):
                continue
            # A function's own `seed` or `alpha` rivals the study's only where the file gives it.
            if (scope or key not in _TOP or key in block) and (change := change_of(block, key, value, folder)):
                yield kind, block, change


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _test_change(block: Keys, key: str, value: Any, folder: Path) -> Keys:
    if key in (*block, "name"):
        return {key: value}
    try:
        make_designs(block | {key: value}, folder)
    except InputError as error:
        if str(error).startswith(f"{key} = {value!r} is not a key"):
            return {}
    return {key: value}  # any other fault is the study's to report


def _problem_change(block: Keys, key: str, value: Any, folder: Path) -> Keys:
    ties = [tie for tie in _listed(block.get("tie")) if isinstance(tie, dict)]
    if any(tie.get("key") == key for tie in ties):
        return {}
    table, dot, inner = key.partition(".")
    if not dot:
        if key in ("a", "b") and block.get("source") == "dietterich":
            return {}
        is_taken = key in (*block, *PROBLEM_KEYS) or any(
            _source_takes(source, key, folder) for source in _listed(block.get("source"))
        )
        return {key: value} if is_taken else {}
    if table not in ("a", "b", "tie") or table not in block:
        return {}
    given = _listed(block[table])
    tables = [one if isinstance(one, dict) else {"learner": one} for one in given]
    takes = [inner in Tie.model_fields if table == "tie" else _learner_takes(one, inner) for one in tables]
    changed = [one | {inner: value} if fits else old for old, one, fits in zip(given, tables, takes, strict=True)]
    return {table: changed if isinstance(block[table], list) else changed[0]} if any(takes) else {}


def _source_takes(source: Any, key: str, folder: Path) -> bool:
    if isinstance(source, str) and ":" not in source:
        return source not in SOURCES or key in SOURCES[source].model_fields
    if key in Custom.model_fields.keys() - {"function", "arguments", "probe"}:
        return True
    parameters = list(inspect.signature(find_function("source", source, folder)).parameters.values())[2:]
    return any(one.name == key or one.kind is one.VAR_KEYWORD for one in parameters)


def _learner_takes(table: Keys, key: str) -> bool:
    if key in (*table, *Learner.model_fields):
        return True
    for name in _listed(table.get("learner")):
        if isinstance(name, str) and name in LEARNERS:
            if key in LEARNERS[name].model_fields:
                return True
            continue
        try:
            learner = make_learner(name, "")
        except InputError:
            return True  # it needs arguments, or is wrong; the study will say
        if isinstance(learner, Estimator) and key in learner.estimator.get_params():
            return True
    return False
