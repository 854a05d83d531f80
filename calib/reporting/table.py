"""A table of results as cells of text, ready for the terminal, Markdown or LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len

from calib._base.errors import unknown
from calib._base.rates import rate
from calib._base.spelling import one_line
from calib.reporting.numbers import decimals_for, format_rate, format_value
from calib.reporting.wording import ONLY_ZERO, cell_text, constants, describe, has_power
from calib.storage.summary_columns import MEASURED_COLUMNS
from calib.storage.summary_view import FOUND, TEST_KEYS, Row, SummaryView, group_by, pick, varying

USUAL_COLUMNS = ("truth", "type1", "power")
GAP = 2
_HEADERS = {"type1": "Type I error", "adjusted_power": "adjusted power"}
_MEANINGS = {
    FOUND: f"{FOUND.capitalize()}: the setting that the search chose, to give the advantage that was asked for.",
    "n_train": "n_train: the training rows of one split.",
    "fits": "Fits: how often one test trains each learner.",
    "truth": "Truth: the true advantage of learner a over learner b, positive if a is better.",
    "type1": "Type I error: how often the test wrongly rejects the truth; it should be at most the level alpha.",
    "power": "Power: how often it finds that the learners differ.",
    "adjusted_power": "Adjusted power: the power at the threshold for p that brings the Type I error to alpha.",
    "width": "Width: the mean width of its confidence interval.",
}
_ERRORS = (
    "Each trial is one simulated data set. In parentheses are Monte Carlo standard errors; more trials shrink them."
)
_NO_POWER = "Where the learners tie there is no difference to find, so no power is shown."
_POWER_COLUMNS = [column for column in MEASURED_COLUMNS if "power" in column]


@dataclass(frozen=True)
class Table:
    """Each row is named by `keys`, of which the first `n_leading` follow from the problem's name."""

    rows: list[Row]
    keys: list[str]
    n_leading: int
    measures: dict[str, list[str]]
    above: list[str]
    below: list[str]

    def columns(self, skipped: int = 0) -> dict[str, list[str]]:
        """The cells under each header, without the first keys."""
        named = {key: [one_line(cell_text(key, row.get(key))) for row in self.rows] for key in self.keys[skipped:]}
        return named | self.measures

    def keys_in_headings(self, width: int) -> int:
        """How many keys must move from columns to headings, for the lines to fit in `width` characters."""
        widths = [column_width(header, cells) + GAP for header, cells in self.columns().items()]
        fitting = (count for count in range(self.n_leading, len(self.keys)) if sum(widths[count:]) - GAP <= width)
        return next(fitting, len(self.keys))

    def sections(self, n_keys: int) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
        """Runs of rows that share their first keys: a heading, and the cells of the other columns."""
        keys = self.keys[:n_keys]
        headings = (describe(pick(row, keys)) or ", ".join(f"{key} unset" for key in keys) for row in self.rows)
        lines = zip(headings, zip(*self.columns(n_keys).values(), strict=True), strict=True)
        for heading, run in groupby(lines, key=lambda line: line[0]):
            yield heading, [cells for _, cells in run]


def header_lines(header: str) -> tuple[str, str]:
    """A header on two lines, which keeps `test_fraction` from widening a column of short numbers."""
    cut = header.find("_") + 1 if len(header) > 9 else 0
    return header[:cut], header[cut:]


def column_width(header: str, cells: Sequence[str]) -> int:
    return max(map(cell_len, {*header_lines(one_line(header)), *cells}))


def summary_table(grid: SummaryView, columns: Sequence[str] = USUAL_COLUMNS, most_rows: int | None = None) -> Table:
    """The keys that vary, and the measured `columns` that are not empty."""
    columns = [columns] if isinstance(columns, str) else columns
    for column in columns:
        if column not in MEASURED_COLUMNS:
            raise unknown("columns", column, MEASURED_COLUMNS)
    keys, n_leading = naming_keys(grid)
    rows = _in_sections(grid.rows, keys)[:most_rows]
    rows = [row if has_power(row) else row | dict.fromkeys(_POWER_COLUMNS) for row in rows]
    filled = [column for column in (FOUND, *columns) if any(row.get(column) is not None for row in rows)]
    measures = {_HEADERS.get(column, column): measured_cells(rows, column) for column in filled or columns}
    below = [" ".join([*(_MEANINGS[column] for column in filled if column in _MEANINGS), _ERRORS])]
    below += _cautions(rows, columns)
    if len(rows) < len(grid.rows):
        below.append(f"These are the first {len(rows):,} of {len(grid.rows):,} rows; calib export prints them all.")
    return Table(rows, keys, n_leading, measures, constants(grid, keys), below)


def naming_keys(grid: SummaryView) -> tuple[list[str], int]:
    """The keys that need a column, and how many of them follow from the problem's name."""
    differing = varying(grid.rows, grid.problem_keys)
    swept = varying(grid.rows, differing, within="problem")
    leading = [key for key in differing if key not in swept]
    tests = [*varying(grid.rows, ["alpha"]), "test", *varying(grid.rows, TEST_KEYS, within="test")]
    return [*leading, *swept, *tests], len(leading)


def _in_sections(rows: list[Row], keys: list[str]) -> list[Row]:
    """The study's order, with the rows that share their first keys brought together."""
    if not keys or len(rows) == 1:
        return rows
    return [row for group in group_by(rows, keys[:1]).values() for row in _in_sections(group, keys[1:])]


def measured_cells(rows: Sequence[Row], column: str) -> list[str]:
    """A column's values, with their errors if it has any. Rates have the same decimals all the way down."""
    values, errors = [row.get(column) for row in rows], [row.get(f"{column}_se") for row in rows]
    if column == "truth":
        return list(map(_truth_text, values, errors))
    if f"{column}_se" in rows[0]:
        digits = decimals_for(0.2 / rows[0]["trials"] ** 0.5)  # the error of a rate near 0.05
        return [format_rate(value, error, digits) for value, error in zip(values, errors, strict=True)]
    return [f"{value:z.4g}" if isinstance(value, float) else format_value(value) for value in values]


def _truth_text(truth: float | None, se: float | None) -> str:
    if truth is None or not se:
        return f"{truth:z.4g}"
    digits = decimals_for(se, least=0)
    return format_rate(truth, se, digits) if digits <= 6 and abs(truth) < 1e7 else f"{truth:z.3g} ({se:.1g})"


def _cautions(rows: list[Row], columns: Sequence[str]) -> list[str]:
    cautions = []
    if "type1" in columns and any(row["type1"] is None for row in rows):
        cautions.append(ONLY_ZERO)
    if set(columns) & set(_POWER_COLUMNS) and any(row["zero_is_true"] for row in rows):
        cautions.append(_NO_POWER)
    if any(row["quantity"] != "difference" for row in rows):
        cautions.append("Where the quantity is a or b, the truth is that learner's own score, and there is no power.")
    rates = [column for column in ("type1", "power") if column in columns]
    if counts := [row["trials"] for row in rows for column in rates if row[column] in (0, 1)]:
        limit = rate(0, min(counts)).high
        cautions.append(f"A rate of exactly 0 or 1 shows no error, but may be off by up to {limit:.2g} (95% interval).")
    for column, what in ("degenerate", "trials had scores that did not vary"), ("undefined", "splits had no score"):
        if largest := max(row[column] or 0 for row in rows):
            cautions.append(
                f"Up to {100 * largest:.3g}% of a row's {what}; none was dropped (see the column {column})."
            )
    return cautions


def difference_table(grid: SummaryView, pairs: Sequence[tuple[Row, Row, Row]]) -> Table:
    """Each pair is two rows of the grid, and the differences of their rates."""
    both = grid.only(row for pair in pairs for row in pair[:2])
    keys, n_leading = naming_keys(both)
    own = ["test", *(key for key in keys if key != "test" and any(one[key] != other[key] for one, other, _ in pairs))]
    rows = [
        one | measured | {"first": describe(pick(one, own)), "second": describe(pick(other, own))}
        for one, other, measured in pairs
    ]
    for row, (one, other, _) in zip(rows, pairs, strict=True):
        if not (has_power(one) and has_power(other)):
            row |= {"power_difference": None, "power_difference_se": None}
    rates = ["type1"] + ["power"] * any(row["power_difference"] is not None for row in rows)
    sides = varying(rows, ["first", "second"])
    first, second = (f"the {side} test" if side in sides else rows[0][side] for side in ("first", "second"))
    measures = {_HEADERS.get(name, name): measured_cells(rows, f"{name}_difference") for name in rates}
    below = [f"Rates of {first} minus those of {second}, on the same data sets. {_ERRORS}"]
    below += [_NO_POWER] * any(row["zero_is_true"] for row in both.rows)
    columns = [key for key in keys if key not in own] + sides
    return Table(rows, columns, n_leading, measures, constants(both, keys), below)
