"""What kind of pilot a result is, and what it tells of its size."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calib._base.errors import InputError
from calib.comparing.friedman import FriedmanResult
from calib.comparing.many import Comparisons
from calib.comparing.mirrored import MirroredResult
from calib.comparing.result import Comparison
from calib.planning.examples import examples_pilot
from calib.planning.fixed_models import Disagreements
from calib.planning.pilot import Pilot
from calib.planning.refitting import Refitted
from calib.planning.rowwise import rowwise_pilot
from calib.planning.splits import rows_of, splits_pilot
from calib.significance.basis import Basis
from calib.significance.ranks import WilcoxonResult
from calib.significance.result import TestResult
from calib.significance.rowwise.result import RowwiseResult

_UNFIT = {
    "two_proportions": "ignores the pairing, on which its power depends; use mcnemar",
    "resampled_t": "ignores that training sets overlap, so it would promise too little data; use corrected_t",
    "pseudo_bootstrap": "ignores that training sets overlap, so it would promise too little data; use corrected_t",
    "wilcoxon": "counts data sets, not rows; plan from a comparison on one data set",
    "friedman": "counts data sets, not rows; plan from a comparison on one data set",
}


class SizeUnknown(InputError):
    """The result does not tell the size of the pilot."""


@dataclass(frozen=True)
class Reading:
    """A pilot, and how to speak of it."""

    pilot: Pilot
    test: str | None
    unit: str
    size: int  # in that unit. It exceeds `pilot.n` where a part was held out to test on
    rows: int | None = None  # where the units are groups
    null: float | None = None
    rope: float = 0.0
    notes: tuple[str, ...] = ()


def read_pilot(result: Any, difference: float, alpha: float, size: int | None, refit: bool) -> Reading:
    """`size` is the user's word on the pilot's units."""
    own, test = _checked(result)
    tail = alpha / 2 if result.alternative == "two-sided" else alpha
    reading = _read(result, own, test, tail, size, refit)
    if size not in (None, reading.size):
        raise InputError(f"pilot_size = {size}, but the result has {reading.size:,} {reading.unit}; leave it out")
    if isinstance(reading.pilot, Disagreements) and difference >= 1:
        raise InputError(f"difference = {difference:g}: accuracies cannot differ by that; write 2 points as 0.02")
    if difference <= (rope := getattr(own, "rope", 0.0)):
        raise InputError(f"difference = {difference:g}: should be above the test's rope, {rope:g}")
    return replace(reading, null=None if result.null is None else float(result.null), rope=rope)


def _read(result: TestResult, own: Any, test: str | None, tail: float, size: int | None, refit: bool) -> Reading:
    basis = own.basis or Basis("")
    notes: list[str] = []
    units = (result.n_groups or result.n) if isinstance(result, Comparison) else None
    pilot: Pilot
    if isinstance(own, RowwiseResult):
        pilot = rowwise_pilot(result, own, tail, refit)
        rows = None if basis.groups is None else np.size(basis.groups)
    elif basis.scorer or basis.test in ("mcnemar", "holdout_z", "wald_cv"):
        pilot, rows = examples_pilot(own, tail)
    elif n := units or size or rows_of(basis):
        (pilot, notes), rows = splits_pilot(own, basis, tail, n), None
        notes += [f"if the pilot's size of {n:,} counts groups, read groups for rows throughout."] * (
            not units and size is not None
        )
    else:
        raise SizeUnknown(
            f"the result of {test or 'this test'} does not say how large the pilot was; give pilot_size, "
            "the rows of its whole data set, or its groups if it had groups"
        )
    if isinstance(result, Comparison):
        rows = result.n if result.n_groups else None
        if not isinstance(pilot, Refitted):
            notes.append("one split cannot show how models trained on other rows differ, so the range leaves that out.")
    unit = "groups" if rows else "rows" if units or isinstance(pilot, Refitted) else "items"
    return Reading(pilot, test, unit, units or round(pilot.n), rows, notes=tuple(notes))


def _checked(result: Any) -> tuple[Any, str | None]:
    """The test's own result and its name, if they can be planned from."""
    if isinstance(result, Comparisons):
        raise InputError("result compares several models; plan for one pair, as in result.pair('line', 'trees')")
    own = result.test_result if isinstance(result, Comparison) else result
    if (test := _name(result)) in _UNFIT:
        raise InputError(f"{test} {_UNFIT[test]}")
    if not isinstance(result, TestResult):
        raise InputError(f"result is of type {type(result).__name__}; it should come from compare, or from a test")
    if np.ndim(result.estimate):
        raise InputError(f"result is a batch of shape {np.shape(result.estimate)}; plan from one pilot at a time")
    if result.degenerate:
        raise InputError(
            "the pilot's differences do not vary, as when two learners never disagree, so it cannot tell how "
            "noisy a study would be; run a larger pilot"
        )
    return own.original if isinstance(own, MirroredResult) else own, test


def _name(result: Any) -> str | None:
    if isinstance(result, Comparison):
        return result.test
    if isinstance(result, WilcoxonResult | FriedmanResult):
        return "wilcoxon" if isinstance(result, WilcoxonResult) else "friedman"
    return getattr(getattr(result, "basis", None), "test", None)
