"""A pilot of a test on one score per split. The design stays as it is, and so do its degrees of freedom.

Such scores are too noisy to show how a row's variance changes with n, even on halves, so it is taken to stay.
"""

from typing import Any

import numpy as np
from scipy import special

from calib._base.errors import InputError
from calib.comparing.result import only
from calib.planning.pilot import Pilot
from calib.planning.refitting import TYPICAL_NOISE, Refitted
from calib.procedures.builtin import DECLARED
from calib.significance.basis import Basis
from calib.significance.halvings import FResult
from calib.significance.result import critical_value

_LEAST_ROWS = 10  # sizes that add up to less are a ratio, such as 4 to 1


def rows_of(basis: Basis) -> int | None:
    """Of the whole data set, if the test was told them."""
    if basis.test == "nested_cv" and basis.advantages is not None:
        return basis.advantages.shape[-1]
    total = (basis.n_train or 0) + (basis.n_test or 0)
    return round(total) if total >= _LEAST_ROWS else None


def splits_pilot(own: Any, basis: Basis, tail: float, n: int) -> tuple[Pilot, list[str]]:
    """The pilot, and notes on it."""
    margin, df = _margin(own, tail)
    variance, repeats, notes = (margin / critical_value(tail, df)) ** 2, None, []
    if basis.k and basis.advantages is not None and basis.test != "t_5x2cv":
        variance, repeats = basis.advantages.var(ddof=1) / basis.k, basis.advantages.size // basis.k
    elif basis.test == "conservative_z":
        variance /= 2  # its standard error is that of half the rows
    elif basis.test not in ("t_5x2cv", "corrected_t", "bayesian_t"):
        notes.append("for this test, the plan trusts the interval's width as a measure of the estimate's noise.")
    if basis.test in DECLARED and (better := DECLARED[basis.test].use_instead):
        notes.append(f"{basis.test} rejects too often, so this plan is too small for a valid test: use {better}.")
    pilot = Refitted(
        n=n,
        tail=tail,
        margin=lambda size, ratio, difference: margin * np.sqrt(ratio * n / size),
        margin_df=df,
        variance=variance,
        rows_noise=TYPICAL_NOISE / n,
        repeats=repeats,
    )
    return pilot, notes


def _margin(own: Any, tail: float) -> tuple[float, float | None]:
    """By how much an estimate must pass the null, and the degrees of freedom of that margin."""
    if isinstance(own, FResult):  # the ten differences' own spread is about 0.6 of the variance, and counts too
        critical = max(special.fdtri(*own.df, 1 - 2 * tail) - 0.6, 0.1)
        return float(np.sqrt(critical * only(own.variance))), own.df[1]
    margin = float(only(own.estimate) - only(own._limits(tail)[0]))
    if not 0 < margin < np.inf:
        raise InputError("the test gives the pilot no finite interval to plan from; run a larger pilot")
    return margin, only(own.df)
