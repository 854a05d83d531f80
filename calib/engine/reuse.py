"""Bringing a cell's stored trials up to date with another truth or more alphas, without a fit where that can be done.

Only `p_truth` depends on the truth, and only the limits on alpha. Most tests give both from a few numbers a trial,
their terms, such as a standard error and its degrees of freedom.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from calib.engine.truth import Truth
from calib.procedures.own_results import JoinedResult
from calib.significance.bayesian import BayesianResult
from calib.significance.halvings import FResult
from calib.significance.result import SpreadResult, StandardErrorResult, TestResult
from calib.significance.split_half import SharpResult
from calib.storage.blocks import Columns, joined_columns, limit_columns
from calib.study.study import Cell, Study
from calib_kernels.arrays import Floats


class _Form(NamedTuple):
    """A kind of result, and the fields that it can be built from again."""

    result: type[SpreadResult]
    terms: tuple[str, ...]  # one value a trial
    setting: tuple[str, type] | None = None  # one value for all trials
    df: tuple[int, int] | None = None  # where it is a fixed pair


_FORMS = (
    _Form(StandardErrorResult, ("standard_error",)),
    _Form(BayesianResult, ("standard_error",), ("rope", float)),
    _Form(FResult, ("squares", "variance"), df=(10, 5)),
    _Form(SharpResult, ("spread", "between"), ("repeats", int)),
)
_NUMBER_OF = {form.result: number for number, form in enumerate(_FORMS)}


class Stored(NamedTuple):
    """Some trials of a cell, as an earlier run left them."""

    columns: Columns  # without the limits
    limits: dict[float, list[Floats]]  # by alpha: both ends, or none
    truth: Truth | None


def taken_over(study: Study, cell: Cell, truth: Truth | None, stored: Stored) -> tuple[Columns, np.ndarray] | None:
    """The cell's columns for this truth and these alphas, and the trials that must be fitted again; None if all."""
    columns = {name: values.copy() for name, values in stored.columns.items()}
    has_limits, count = any(stored.limits.values()), len(columns["estimate"])
    for index, alpha in enumerate(study.alphas if has_limits else []):
        ends = stored.limits.get(alpha, np.empty((2, count)))
        columns |= zip(limit_columns(index), map(np.array, ends), strict=True)
    has_moved = "p_truth" in columns and (truth and truth.value) != (stored.truth and stored.truth.value)
    if not has_moved and not (has_limits and set(study.alphas) - stored.limits.keys()):
        return columns, np.zeros(count, bool)
    if "form" not in columns:
        return None
    for places, result in _stored_results(columns, study.designs[cell.design].test.alternative):
        columns["p_truth"][places] = result.pvalue_at(truth.value if truth else columns["truth"][places])
        for name, ends in accepted_columns(result, study.alphas).items():
            columns[name][places] = ends
    return columns, stored.columns["degenerate"]


def accepted_columns(result: TestResult, alphas: list[float]) -> Columns:
    columns: Columns = {}
    for index, alpha in enumerate(alphas):
        accepted = result.accepted_nulls(alpha)
        if accepted.low is not None:
            columns |= zip(limit_columns(index), accepted, strict=True)
    return columns


def term_columns(result: TestResult) -> Columns:
    """Empty for a result of no known form."""
    if isinstance(result, JoinedResult):
        parts = [part for _, part in result.answers]
        return joined_columns([term_columns(part) for part in parts]) if len(set(map(type, parts))) == 1 else {}
    if not isinstance(result, SpreadResult) or (number := _NUMBER_OF.get(type(result))) is None:
        return {}
    form = _FORMS[number]
    values = {f"term_{place}": getattr(result, name) for place, name in enumerate(form.terms)} | {"form": number}
    if form.setting:
        values["setting"] = getattr(result, form.setting[0])
    if result.df is not None and not form.df:
        # A whole df takes a formula of its own, which rounds differently.
        values["whole_df" if isinstance(result.df, int | np.integer) else "df"] = result.df
    count = np.size(result.estimate)
    return {name: _column(count, values.get(name, 0)) for name in {*values, "df", "whole_df", "setting"}}


def _column(count: int, values: Any) -> Floats:
    return np.asarray(values, float) if np.shape(values) == (count,) else _constant(count, np.asarray(values).item())


@lru_cache(maxsize=16)
def _constant(count: int, value: float) -> Floats:
    """The cells of a block have few of these between them."""
    column = np.full(count, value, float)
    column.flags.writeable = False
    return column


def _stored_results(columns: Columns, alternative: str) -> Iterator[tuple[np.ndarray, SpreadResult]]:
    """The places of some trials, and their result. Degenerate trials are left out: their sign test needs scores."""
    kinds = np.stack([columns["form"], columns["setting"], columns["whole_df"], columns["df"] > 0])
    left = ~columns["degenerate"]
    while left.any():
        kind = kinds[:, left.argmax()]
        places = np.flatnonzero(left & (kinds == kind[:, None]).all(axis=0))
        left[places] = False
        number, setting, whole_df, has_df = kind
        form, estimate = _FORMS[int(number)], columns["estimate"][places]
        own: dict[str, Any] = {name: columns[f"term_{place}"][places] for place, name in enumerate(form.terms)}
        if form.setting:
            own[form.setting[0]] = form.setting[1](setting)
        own["df"] = form.df or (columns["df"][places] if has_df else int(whole_df) or None)
        spread = {"degenerate": columns["degenerate"][places], "rounding": 0.0, "units": None}
        yield places, form.result(estimate=estimate, mean_difference=estimate, alternative=alternative, **spread, **own)
