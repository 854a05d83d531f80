"""The design that `compare` runs: the one that is named, or else the best that fits the score and the keys."""

from typing import Any

import numpy as np

from calib._base.errors import InputError, unknown
from calib.procedures.blocks import make_designs
from calib.procedures.builtin import TESTS
from calib.procedures.design import Design
from calib.significance.result import from_standard_error
from calib.splitting.pattern import Pattern

_BY_PREFERENCE = ("corrected_kfold_t", "corrected_t", "paired_bootstrap")


def fitting_test(pattern: Pattern, has_row_values: bool = True) -> str:
    """The best test whose formula fits these splits; if none does, one that will say so."""
    return next((name for name in _BY_PREFERENCE if TESTS[name].reading_of(pattern)), "corrected_t")


def choose_design(test: Any, keys: dict[str, Any], has_groups: bool, null: float | None = None) -> Design:
    design = _one_design(test or "corrected_t", keys)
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
