"""The sources by name, and the way from a study's `[[problem]]` block to its problems."""

import inspect
from typing import Any, get_args

import numpy as np

from calib._base import limits
from calib._base.errors import InputError, unknown
from calib._base.metrics import METRICS, Metric
from calib._base.numbers import whole_number
from calib._base.settings import Task
from calib._base.sweeps import choices, sweep
from calib._base.user_code import find_function
from calib.learners import make_learner
from calib.learners.learner import Learner
from calib.sources.custom import Custom
from calib.sources.dietterich import Dietterich
from calib.sources.shipped import SHIPPED_SOURCES
from calib.sources.simulated import Gaussians, Linear, LogisticModel, Noise
from calib.sources.source import Source
from calib.sources.table import Kind, Table, TableRows, TableShelf
from calib.splitting.scores import Quantity
from calib.study.problem import Problem, Tie
from calib.study.simulated_pair import SimulatedPair

SOURCES: dict[str, type[Source]] = {
    **{source.name: source for source in (Dietterich, Linear, LogisticModel, Gaussians, Noise, Table)},
    **SHIPPED_SOURCES,
}
PROBLEM_KEYS = ("name", "source", "n", "a", "b", "metric", "quantity", "tie")
_LEAST_ROWS = 2


def make_problems(block: dict[str, Any], shelf: TableShelf, seed: int) -> list[Problem]:
    """Every problem of a block. The quantities of one problem share its fits, so they are not swept here."""
    keys = {key: value for key, value in block.items() if value is not None}
    for key, valid in ("source", f"use one of: {', '.join(SOURCES)}"), ("n", "give the number of rows"):
        if key not in keys:
            raise InputError(f"{key} is missing; {valid}")
    is_own = not all(isinstance(name, str) and ":" not in name for name in choices("source", keys["source"]))
    if is_own:
        found = [find_function("source", name, shelf.folder) for name in choices("source", keys["source"])]
        keys["source"] = found
    arrays = [key for key in keys if is_own and key not in PROBLEM_KEYS and isinstance(keys[key], np.ndarray)]
    return [_problem(setting, shelf, seed) for setting in sweep(keys, fixed=["quantity", *arrays])]


def _problem(keys: dict[str, Any], shelf: TableShelf, seed: int) -> Problem:
    n = whole_number("n", keys["n"], _LEAST_ROWS)
    limits.enforce("n", n, limits.ROWS)
    metric_name = keys.get("metric")
    if metric_name is not None and not (isinstance(metric_name, str) and metric_name in METRICS):
        raise unknown("metric", metric_name, METRICS)
    learners: dict[str, Learner] = {
        role: make_learner(keys[role], f"{role}.", shelf.folder) for role in ("a", "b") if role in keys
    }
    source = _source(keys, shelf, seed, label_kind(METRICS.get(metric_name or ""), learners))
    source.check(n)
    if isinstance(source, Table):
        source.refuse_unclear_columns(learners.values())
        learners = {role: source.given_to(learner, shelf) for role, learner in learners.items()}
    limits.enforce("n x features", n * source.task.n_features, limits.VALUES)

    is_simulated = isinstance(source, Dietterich)
    if is_simulated and learners:
        role = next(iter(learners))
        raise InputError(f"{role} = {keys[role]!r}: the source dietterich takes no learners; leave out a and b")
    if not is_simulated and "a" not in learners:
        raise InputError("a is missing; name a learner, such as a = 'tree'")
    metric = choose_metric(metric_name, source.task, is_simulated)
    if metric.name == "auc":
        learners = {role: learner.for_ranking() for role, learner in learners.items()}
    name = keys.get(
        "name", " on ".join(filter(None, [" vs ".join(map(_short_name, learners.values())), source.title()]))
    )
    if not isinstance(name, str):
        raise InputError(f"name = {name!r}: should be text")
    quantities = _quantities(keys.get("quantity"), is_simulated or "b" in learners)
    kind: type[Problem] = SimulatedPair if is_simulated else Problem
    return _with_checked_tie(kind(name, source, n, learners, metric, quantities, _tie(keys.get("tie"))))


def _short_name(learner: Learner) -> str:
    return learner.label().partition("(")[0]


def label_kind(metric: Metric | None, learners: dict[str, Learner]) -> Kind | None:
    """Whether the metric, or else a learner, settles that a label is a class or a number."""
    for wants_classes in (metric and metric.for_classes, *(learner.for_classes for learner in learners.values())):
        if wants_classes is not None:
            return "classification" if wants_classes else "regression"
    return None


def _source(keys: dict[str, Any], shelf: TableShelf, seed: int, kind: Kind | None) -> Source:
    name, own = keys["source"], {key: value for key, value in keys.items() if key not in PROBLEM_KEYS}
    if callable(name):
        settings = {"kind": kind} | {key: own.pop(key) for key in ("n_classes", "kind") if key in own}
        try:
            inspect.signature(name).bind(None, keys["n"], **own)
        except TypeError as error:
            raise InputError(
                f"source: its function should take a Generator, n and the problem's other keys; {error}"
            ) from None
        return Custom.from_keys({"function": name, "arguments": own, "probe": (seed, keys["n"]), **settings})
    if name not in SOURCES:
        raise unknown("source", name, SOURCES)
    valid = [*PROBLEM_KEYS, *SOURCES[name].model_fields]
    for key in own:
        if key not in valid:
            raise InputError(
                f"{key} = {own[key]!r} is not a key of a problem on {name}; use one of: {', '.join(valid)}"
            )
    source = SOURCES[name].from_keys(own)
    if isinstance(source, TableRows):
        source.open(shelf, kind)
    return source


def choose_metric(name: str | None, task: Task, is_simulated: bool) -> Metric:
    def suits(metric: Metric) -> bool:
        if is_simulated:
            return metric.right_or_wrong
        return metric.for_classes == bool(task.n_classes) and not (metric.binary_only and task.n_classes > 2)

    metric = METRICS[name or ("error" if task.n_classes else "mse")]
    if not suits(metric):
        rows = f"{task.n_classes} classes" if task.n_classes else "a regression"
        valid = ", ".join(other.name for other in METRICS.values() if suits(other))
        raise InputError(
            f"metric = {name!r} does not apply to {'this source' if is_simulated else rows}; use one of: {valid}"
        )
    return metric


def _quantities(given: Any, has_two_learners: bool) -> tuple[Quantity, ...]:
    valid = get_args(Quantity) if has_two_learners else ("a",)
    quantities = choices("quantity", valid[0] if given is None else given)
    for quantity in quantities:
        if quantity not in valid:
            hint = "" if has_two_learners else ", as b is left out"
            raise InputError(f"quantity = {quantity!r}: use one of: {', '.join(valid)}{hint}")
    return tuple(dict.fromkeys(quantities))


def _tie(given: Any) -> Tie | None:
    if given is not None and not isinstance(given, dict):
        raise InputError(f"tie = {given!r}: should be like {{ key = 'b.flip', between = [0, 0.5] }}")
    return None if given is None else Tie.from_keys(given, "tie.")


def _with_checked_tie(problem: Problem) -> Problem:
    if problem.tie:
        for value in problem.tie.between:
            try:
                problem.with_key(problem.tie.key, value)
            except InputError as error:
                raise InputError(f"tie: {error}") from None
    return problem
