"""Rows of means and the like that the reader could not tell by name, and that would count as further splits."""

import re

import numpy as np

from calib.errors import InputError
from calib.score_files.pairing import PairedScores
from calib.tables import UNNAMED

_FEWEST_ROWS = 4


def refuse_unnumbered(paired: PairedScores) -> None:
    """Refuse a row without a number, where most splits go by one, as in 3 or Fold3."""
    unnamed = [name for name in paired.file.columns("unused") if name.startswith(UNNAMED)]
    for name in paired.file.columns("repeat", "fold", "id") or unnamed:
        keys = ["" if key is None else str(key) for key in paired.rows[name].to_pylist()]
        strays = [key for key in keys if not re.search(r"\d", key)]
        forms = {re.sub(r"\d+", "0", key) for key in keys} - set(strays)
        if len(forms) == 1 and 0 < len(strays) < len(keys) / 2:
            raise InputError(
                f"column {name!r} numbers the splits, but one row has {strays[0]!r}; remove that row if it sums up "
                "the others, or else give it a number"
            )


def note_on_last_row(paired: PairedScores) -> list[str]:
    """Without keys, a closing row of means shows only by its values, which coarse scores can have by chance."""
    if len(paired) < _FEWEST_ROWS or paired.file.columns("repeat", "fold", "id"):
        return []
    scores = np.array(list(paired.values.values()), np.float64)
    if np.ptp(scores, axis=1).all() and np.allclose(scores[:, -1], scores[:, :-1].mean(axis=1), rtol=1e-6, atol=0):
        return ["The last row equals the mean of the others, and was counted. If it is their summary, remove it."]
    return []
