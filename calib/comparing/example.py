"""A made-up clinical table, for the manual."""

import numpy as np
import pyarrow as pa
from scipy import special

_PATIENTS, _VISITS = 200, 3
_COMPLAINTS = np.array(["no complaint", "tired", "swollen ankles", "short of breath"])


def example_patients() -> pa.Table:
    """A made-up table of 600 visits by 200 patients, to try things on. No real person is behind any row.

    Returns
    -------
    pyarrow.Table
        The columns are `patient_id`; `age`, `pressure` and `marker`, the last two with empty cells; the texts `ward`
        and `note`; and the label `relapse`, 0 or 1. A patient's visits are alike, in the features and in the label.

    Examples
    --------
    >>> import calib
    >>> calib.example_patients().shape
    (600, 7)
    """
    rng, n = np.random.default_rng(0), _PATIENTS * _VISITS
    patient = np.arange(n) // _VISITS
    age, frailty, *usual = rng.normal(size=(4, _PATIENTS))[:, patient]
    pressure, marker = usual + rng.normal(0, 0.4, (2, n))
    complaint = rng.integers(len(_COMPLAINTS), size=n)
    # Both a low and a high pressure are a risk, which a straight line cannot follow.
    risk = 0.7 * age + marker + 1.2 * np.abs(pressure) + 0.4 * complaint + frailty - 2.5
    columns = {
        "patient_id": np.char.mod("P%03d", patient + 1),
        "age": np.rint(62 + 11 * age).astype(int),
        "pressure": pa.array(np.rint(130 + 16 * pressure), mask=rng.random(n) < 0.05),
        "marker": pa.array(np.round(5 + marker, 2), mask=rng.random(n) < 0.15),
        "ward": rng.choice(["east", "north", "west"], _PATIENTS)[patient],
        "note": np.char.add(_COMPLAINTS[complaint], rng.choice(["", " since last visit", " at night"], n)),
        "relapse": (rng.random(n) < special.expit(risk)).astype(int),
    }
    return pa.table(columns)
