"""The paper's names for the parts of the grid."""

from typing import Any

import calib

ALPHA = 0.10
HALVES, TENTH, NINE_TENTHS = "(n/2, n/2)", "(n/2, n/10)", "(9n/10, n/10)"
SIZES: dict[str, dict[str, float | None]] = {
    HALVES: {"train_fraction": 0.5, "test_fraction": 0.5},
    TENTH: {"train_fraction": 0.5, "test_fraction": 0.1},
    NINE_TENTHS: {"train_fraction": None, "test_fraction": 0.1},
}
METHODS = [
    "holdout_z",
    "resampled_t",
    "t_5x2cv",
    "conservative_z",
    "pseudo_bootstrap",
    "corrected_t",
    "corrected_pseudo_bootstrap",
]
QUANTITIES = {"a": "A", "b": "B", "difference": "A - B"}
FAMILIES = ["Regression", "Gaussians", "Letter"]


def sign(row: dict[str, Any]) -> int:
    """The paper's A - B is a difference of losses: the negative of our advantage."""
    return -1 if row["quantity"] == "difference" else 1


def cells(
    result: calib.Result, test: str, sizes: str, k: int = 15, halvings: int = 10, **where: Any
) -> list[dict[str, Any]]:
    """A method's rows, one for each setting and quantity. Letter's tree, the same for every w, counts once."""
    rows = result.rows(test=test, **where, **({} if test == "t_5x2cv" else SIZES[sizes]))
    return [
        row
        for row in rows
        if row["k"] in (None, k)
        and row["halvings"] in (None, halvings)
        and not (row["quantity"] == "a" and row["source"] == "letter" and row["problem"] != "Letter, w = 1")
    ]
