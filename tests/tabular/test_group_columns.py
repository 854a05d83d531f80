"""Which columns are taken for groups, and what the user can say about them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import calib
from calib import InputError
from calib.tabular.features import code_table
from calib.tabular.groups import likely_groups

RNG = np.random.default_rng(0)
EVEN, UNEVEN = np.repeat(np.arange(200), 3), RNG.integers(200, size=600)
PLAIN = pd.DataFrame({"x": RNG.normal(size=600), "y": RNG.integers(2, size=600)})
VISITS = PLAIN.assign(x=PLAIN.x + RNG.normal(size=200)[UNEVEN])
GROUPS = {
    **dict.fromkeys(["patient_id", "PatientID", "Subject", "subject no.", "USUBJID", "id", "mrn"], UNEVEN % 6),
    "hospital": UNEVEN % 12,
    "in runs": np.sort(UNEVEN) + 1,
    "evenly often": RNG.permutation(EVEN) + 1001,
    "with alike rows": UNEVEN,
    "long numbers": RNG.integers(10**6, 10**7, 200)[UNEVEN],
    "codes": [f"P-{number:04}" for number in UNEVEN],
}
FEATURES = {
    "age": RNG.integers(18, 90, 600),
    "sorted age": np.sort(RNG.integers(18, 90, 600)),
    "mark": RNG.integers(0, 101, 600),
    "year": RNG.integers(1950, 2020, 600),
    "age_group": RNG.integers(10, size=600),
    "site": RNG.choice(list("ABCDE"), 600),
    "n_patients": RNG.integers(30, size=600),
    "patient_age": RNG.integers(18, 90, 600),
    "day": (np.datetime64("2020-01-01") + RNG.integers(300, size=600)).astype(str),
    "diagnosis": [f"E{number}" for number in RNG.integers(30, size=600)],
    "patient": np.arange(600),
}


def coded(table, **keys):
    problem = {"source": "table", "path": table, "label": "y", "n": 100, "a": "tree"} | keys
    return calib.Study(problem, {"name": "corrected_t"}).problems[0].source.coded


@pytest.mark.parametrize("name", GROUPS)
def test_a_column_of_groups_is_found_by_its_name_or_its_values(name):
    assert list(code_table(pa.table(VISITS.assign(**{name: GROUPS[name]})), "y").likely_groups) == [name]


def test_a_measure_with_a_stray_remark_is_not():
    weights = ["about 70", *(f"{50 + number / 10:.1f}" for number in UNEVEN[1:])]
    assert not likely_groups(pa.table(VISITS).append_column("weight", [weights]), "y", [])


def test_codes_that_all_look_like_decimals_are():
    codes = [f"{number // 20}.{number % 20}" for number in UNEVEN]
    assert list(likely_groups(pa.table(VISITS).append_column("plot", [codes]), "y", [])) == ["plot"]


def test_ordinary_features_are_not():
    assert not code_table(pa.table(PLAIN.assign(**FEATURES)), "y").likely_groups


def test_each_reading_settles_it():
    table = VISITS.assign(patient_id=UNEVEN, income=RNG.integers(10**4, 10**5, 200)[UNEVEN])
    with pytest.raises(InputError, match=r"--groups patient_id.*--ignore patient_id.*--keep patient_id"):
        coded(table, a={"learner": "tree", "features": [0]})
    assert coded(table, ignore="patient_id").feature_names == ("x", "income")
    assert coded(table, keep="patient_id").feature_names == ("x", "patient_id", "income")
    for given in table, table.set_index("patient_id"):
        grouped = coded(given, groups="Patient ID")
        assert grouped.feature_names == ("x", "income")
        np.testing.assert_array_equal(grouped.groups, pd.factorize(UNEVEN)[0])
    with pytest.raises(InputError, match="--groups patient_id"):
        coded(table.set_index("patient_id"))


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ("gaps", "row 3 has no group"),
        ("y", "is the label"),
        ("same", "one value"),
        ("z", "'x'"),
        ("cases", "may be one group"),
    ],
)
def test_groups_that_are_none_are_refused(groups, words):
    with pytest.raises(InputError, match=words):
        coded(
            PLAIN.assign(gaps=np.where(np.arange(600) == 2, np.nan, EVEN), same=1, cases=["P1", "p1", "P2"] * 200),
            groups=groups,
        )
