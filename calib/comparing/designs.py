"""The design that `compare` runs: the one that is named, or else the best that fits the score and the keys."""

from typing import Any

import numpy as np

from calib._base.errors import InputError, unknown
from calib._base.numbers import whole_number
from calib.comparing.data import UserData, count_units
from calib.procedures.blocks import make_designs
from calib.procedures.builtin import TESTS
from calib.procedures.design import Design
from calib.significance.result import from_standard_error
from calib.splitting.pattern import Pattern

_BY_PREFERENCE = ("rowwise_cv", "corrected_kfold_t", "corrected_t", "paired_bootstrap")
_BEST_ON_SPLITS = {"k": 5, "repeats": 10}  # of corrected_kfold_t, by the atlas


def fitting_test(pattern: Pattern, has_row_values: bool = True) -> str:
    """The best test whose formula fits these splits; if none does, one that will say so."""
    names = _BY_PREFERENCE if has_row_values else _BY_PREFERENCE[1:]
    return next((name for name in names if TESTS[name].reading_of(pattern)), "corrected_t")


def with_default(
    test: Any, keys: dict[str, Any], data: UserData, has_row_values: bool = True
) -> tuple[Any, dict[str, Any]]:
    """The test and its keys. Without a test: repeated folds, unless the keys describe random splits.

    `k` counts folds only beside `repeats`.
    """
    if test or keys.keys() & {"test_fraction", "train_fraction"} or ("k" in keys and "repeats" not in keys):
        return test or "corrected_t", keys
    rowwise, units = TESTS["rowwise_cv"], count_units(data)

    def folds(usual: dict[str, Any]) -> dict[str, Any]:
        k = whole_number("k", keys.get("k", max(2, min(usual["k"], units))), 2)
        return {"k": k, "repeats": whole_number("repeats", keys.get("repeats", usual["repeats"]), 1)}

    own = folds(rowwise.resamplings[0]().keys())
    pattern = Pattern(own["k"] * own["repeats"], own["k"], is_even=True, is_disjoint=own["repeats"] == 1)
    if has_row_values and keeps_units(keys, data) and rowwise.reading_of(pattern):
        return rowwise.name, keys | own
    return "corrected_kfold_t", keys | folds(_BEST_ON_SPLITS)


def keeps_units(keys: dict[str, Any], data: UserData) -> bool:
    """Whether each group, if there are any, is in one fold, as `rowwise_cv` needs."""
    return data.groups is None or bool(keys.get("split_groups", True))


def choose_design(test: Any, keys: dict[str, Any], has_groups: bool, null: float | None = None) -> Design:
    design = _one_design(test, keys)
    if np.ndim(from_standard_error(0, 1, null=null).null) or (null and design.test.tests_zero_only):
        valid = f"{design.test.label} tests only 0" if design.test.tests_zero_only else "should be one number"
        raise InputError(f"null = {null!r}: {valid}")
    if has_groups:
        design.test.check_groups()
        if not design.test.holds_on_groups:
            raise InputError(f"groups: {design.test.label} rejects far too often on them; use corrected_t")
    return design


def _one_design(test: Any, keys: dict[str, Any]) -> Design:
    if isinstance(test, str) and ":" not in test and test not in TESTS and "function" not in keys:
        raise unknown("test", test, TESTS)
    design, *others = make_designs(keys | {"name": test})
    if others:
        raise InputError(f"compare runs one test, and these keys sweep {len(others) + 1}; use no lists")
    return design
