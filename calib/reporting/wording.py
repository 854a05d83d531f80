"""Settings in words, for headings, captions and legends."""

from collections.abc import Sequence

from calib._base.spelling import folds_in_words, listed
from calib.procedures.builtin import display_name
from calib.reporting.numbers import format_value
from calib.splitting.resamplings import PLAIN_FOLDS
from calib.storage.summary_view import (
    SEARCHED,
    TEST_KEYS,
    VARIANT,
    Row,
    SummaryView,
    group_by,
    pick,
    values_of,
    varying,
)

# Left unsaid where every row has them. The methods paragraph spells out what they mean.
_USUAL = {
    "quantity": "difference",
    "alternative": "two-sided",
    "estimand": "expected",
    "stratify": False,
    "split_groups": True,
    "resample_groups": True,
    "seeds": 1,
    VARIANT: 1,
}

ONLY_ZERO = "Some tests can only test for a difference of zero, so have a Type I error only where the learners tie."


def has_power(row: Row) -> bool:
    """Where the learners tie there is nothing to find, and the column `power` would repeat the Type I error."""
    return row["power"] is not None and not row["zero_is_true"]


def cell_text(key: str, value: object) -> str:
    return display_name(str(value)) if key == "test" else format_value(value)


def describe(setting: Row) -> str:
    """As in `my problem, n = 300, k = 15`. Keys that do not apply are left out."""
    return ", ".join(_phrase(key, value) for key, value in setting.items() if value is not None)


def _phrase(key: str, value: object) -> str:
    if key in ("problem", "test"):
        return cell_text(key, value)
    return f"{key} {SEARCHED}" if value == SEARCHED else f"{key} = {format_value(value)}"


def unusual(setting: Row) -> Row:
    return {key: value for key, value in setting.items() if value is not None and _USUAL.get(key) != value}


def trial_counts(rows: Sequence[Row]) -> str:
    """Joined studies can differ in their trials."""
    return listed((f"{count:,}" for count in values_of(rows, "trials")), "or") + " trials"


def _in_words(rows: Sequence[Row], keys: Sequence[str]) -> str:
    """The values that the rows share for these keys, unless they go without saying."""
    setting, folds = unusual(pick(rows[0], keys)), ""
    if {"k", "repeats"} <= setting.keys() and all(row["resampling"] in PLAIN_FOLDS for row in rows):
        folds = folds_in_words(setting.pop("k"), setting.pop("repeats"))
    return ", ".join(filter(None, [describe(setting), folds]))


def constants(grid: SummaryView, shown: Sequence[str] = ()) -> list[str]:
    """Sentences with what all rows share, and what all rows of a test share, apart from the keys `shown`."""
    rows = grid.rows
    keys = [key for key in grid.keys if key not in (*shown, "resampling")]
    differing, swept = varying(rows, keys), varying(rows, keys, within="test")
    shared = _in_words(rows, [key for key in keys if key not in differing])
    own_keys = [key for key in differing if key in TEST_KEYS and key not in swept]
    shared = "problem = " * ("problem" in keys and "problem" not in differing) + shared
    tests: dict[str, list[str]] = {}
    for (test,), of_test in group_by(rows, ["test"]).items():
        tests.setdefault(_in_words(of_test, own_keys), []).append(display_name(test))
    own = [f"For {listed(names)}: {setting}." for setting, names in tests.items() if setting]
    return [f"Throughout: {shared + '; ' if shared else ''}{trial_counts(rows)}.", *own]
