"""The difference between two tests' rates. They saw the same data sets, so its error comes from pairs of trials."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calib._base.errors import InputError, unknown
from calib._base.rates import AcceptedNulls, pvalues_at_truth
from calib.reporting.formats import Format, render_table
from calib.reporting.table import Table, difference_table
from calib.storage.stored_trials import StoredTrials
from calib.storage.summary_view import TEST_KEYS, Row, SummaryView, group_by, pick, values_of, varying


@dataclass(frozen=True, repr=False)
class RateDifferences:
    """What `Result.rate_difference` returns. It prints as a table.

    Attributes
    ----------
    rows : list of dict
        For each pair: the problem's keys and `alpha`; the two summary rows, as `first` and `second`; and
        `type1_difference`, `power_difference` and their `_se`, which are None where a test has no such rate.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
    >>> differences = result.rate_difference(*result.rows())
    >>> len(differences.rows), "Type I error" in differences.table()
    (1, True)
    """

    rows: list[Row]
    _table: Table

    def table(self, format: Format = "text", *, width: int | None = None) -> str:
        """The differences as a table.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".
        width
            The width of a text table, in characters. By default the terminal's.

        Returns
        -------
        str
            The table, with notes that explain it.
        """
        return render_table(self._table, format, width)

    def __repr__(self) -> str:
        return self.table()


class _Rejections(NamedTuple):
    by_rate: dict[str, np.ndarray]
    moved: np.ndarray  # the change in Type I error if the truth were a standard error lower, and higher
    knows_direction: bool


def rate_differences(
    grid: SummaryView, plain: list[Row], stored: StoredTrials, first: str | Row, second: str | Row
) -> RateDifferences:
    """`plain` are the rows of `grid` as the summary has them."""
    sides = [_rows_of(grid, name, side) for name, side in (("first", first), ("second", second))]
    swept = [varying(side, TEST_KEYS) for side in sides]
    shared = [*grid.problem_keys, "alpha", *(key for key in swept[0] if key in swept[1])]
    partners = group_by(sides[1], shared)
    pairs = [
        (one, other)
        for key, own in group_by(sides[0], shared).items()
        for one in own
        for other in partners.get(key, [])
    ]
    if not pairs:
        raise InputError("first and second share no setting; use rows of one problem, quantity and alpha")
    needed = {id(row): row for pair in pairs for row in pair}.values()
    rejections = {id(row): _rejections(row, trials, stored) for row, trials in stored.each(needed)}
    summary = {(row["cell"], row["alpha"]): row for row in plain}
    rows, shown = [], []
    for one, other in pairs:
        measured = _differences(one, other, rejections[id(one)], rejections[id(other)])
        both = {"first": summary[one["cell"], one["alpha"]], "second": summary[other["cell"], other["alpha"]]}
        rows.append(pick(both["first"], [*grid.problem_keys, "alpha"]) | both | measured)
        shown.append((one, other, measured))
    return RateDifferences(rows, difference_table(grid, shown))


def _rows_of(grid: SummaryView, name: str, side: str | Row) -> list[Row]:
    wanted = pick(side, ["cell", "alpha"]) if isinstance(side, dict) else {"test": side}
    if not (rows := [row for row in grid.rows if pick(row, wanted) == wanted]):
        raise unknown(name, wanted if isinstance(side, dict) else side, values_of(grid.rows, "test"))
    return rows


def _rejections(row: Row, trials: Mapping[str, np.ndarray], stored: StoredTrials) -> _Rejections:
    pvalues = {"type1": pvalues_at_truth(trials, row["zero_is_true"]), "power": trials.get("p_zero")}
    by_rate = {name: values <= row["alpha"] for name, values in pvalues.items() if values is not None}
    low, high = stored.limit_columns(row)
    if "truth" in trials or "p_truth" not in trials or not row["truth_se"]:
        return _Rejections(by_rate, np.zeros(2), True)
    if low not in trials:  # the summary's error then holds a bound on the change, without its direction
        variance = row["type1_se"] ** 2 - row["type1"] * (1 - row["type1"]) / row["trials"]
        return _Rejections(by_rate, np.full(2, math.sqrt(max(variance, 0))), False)
    nulls = row["truth"] + row["truth_se"] * np.array([0, -1, 1])
    rates = AcceptedNulls(trials[low].copy(), trials[high].copy()).rejections(nulls) / row["trials"]
    return _Rejections(by_rate, rates[1:] - rates[0], True)


def _differences(one: Row, other: Row, first: _Rejections, second: _Rejections) -> Row:
    measured: Row = {}
    for name in ("type1", "power"):
        value = error = None
        if name in first.by_rate and name in second.by_rate:
            paired = first.by_rate[name].astype(np.int8) - second.by_rate[name]
            variance = paired.var() / len(paired) + (name == "type1") * _truth_variance(one, other, first, second)
            value, error = float(paired.mean()), math.sqrt(variance)
        measured |= {f"{name}_difference": value, f"{name}_difference_se": error}
    return measured


def _truth_variance(one: Row, other: Row, first: _Rejections, second: _Rejections) -> float:
    """Truths at one training size are means of a shorter and a longer stretch of one stream; others are independent."""
    sizes = [row["n"] if row["estimand"] == "full" else row["n_train"] for row in (one, other)]
    smaller, larger = sorted([one["truth_se"], other["truth_se"]])
    is_shared = sizes[0] == sizes[1] and larger and first.knows_direction and second.knows_direction
    correlation = smaller / larger if is_shared else 0.0
    return max(0.0, float(np.mean(first.moved**2 + second.moved**2 - 2 * correlation * first.moved * second.moved)))
