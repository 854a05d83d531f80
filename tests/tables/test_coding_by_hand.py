import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from calib import InputError
from calib.coding import MOST_LEVELS, code_table

TABLE = {
    "Unnamed: 0": [0, 1, 2, 3, 4, 5, 6],
    "name": list("abcdefg"),
    "age": [30, None, 50, 20, 90, 40, 1000],
    "smokes": [True, False, True, True, False, False, True],
    "town": ["y", "x", None, "y", "x", "x", "z"],
    "ill": ["yes", "no", "no", "yes", "no", "yes", None],
}


def test_coding_and_its_notes():
    coded = code_table(pa.table(TABLE), "Ill")
    assert coded.feature_names == ("age", "smokes", "town=x", "town=y", "town=")
    assert coded.X[:3].tolist() == [[30, 1, 0, 1, 0], [40, 0, 1, 0, 0], [50, 1, 0, 0, 1]]
    assert (coded.y.tolist(), coded.classes, coded.X.flags.c_contiguous) == ([1, 0, 0, 1, 0, 1], ("no", "yes"), True)
    for said in ["left out: 1 of 7", "rows were left out: 'Unnamed: 0', 'name'", "median", "0/1 features"]:
        assert said in " ".join(coded.notes)


def test_features_do_not_depend_on_the_label():
    relabelled = TABLE | {"ill": ["no", "no", "yes", "yes", "yes", "no", None]}
    np.testing.assert_array_equal(code_table(pa.table(TABLE), "ill").X, code_table(pa.table(relabelled), "ill").X)


def test_a_data_frame_is_coded_like_a_file():
    frame = pd.DataFrame(TABLE).astype({"town": "category"})
    np.testing.assert_array_equal(code_table(pa.table(frame), "ill").X, code_table(pa.table(TABLE), "ill").X)


def test_a_stray_spelling_joins_the_common_one():
    coded = code_table(pa.table({"side": ["left"] * 3 + ["right"] * 4 + ["LEFT"], "y": [0, 1] * 4}), "y")
    assert coded.X.ravel().tolist() == [0, 0, 0, 1, 1, 1, 1, 0]
    assert "stray spellings" in coded.notes[0]


@pytest.mark.parametrize("name", ["Id", "ID", "patient_id", "Sample ID", "PassengerId", "index", "No."])
def test_an_identifier_cannot_give_a_sorted_label_away(name):
    columns = {name: [3, 5, 8, 9], "acid": [4, 1, 3, 2], "clinic_id": [1, 2, 1, 2], "y": list("aabb")}
    assert code_table(pa.table(columns), "y").feature_names == ("acid", "clinic_id")


def test_a_feature_that_counts_the_rows_and_words_for_no_label_are_pointed_out():
    coded = code_table(pa.table({"year": range(6), "y": ["a", "a", "None", "None", "N/A", "#N/A"]}), "y")
    assert coded.classes == ("None", "a")
    assert "count the rows were used as features: 'year'" in coded.notes[1]


def test_only_common_values_get_a_feature():
    towns = [f"t{i}" for i in range(200) for _ in range(5 if i >= 150 else 2)]
    coded = code_table(pa.table({"town": towns, "y": np.arange(len(towns)) % 2}), "y")
    assert set(coded.feature_names) == {f"town=t{i}" for i in range(200 - MOST_LEVELS, 200)}


@pytest.mark.parametrize(
    ("values", "task", "n_classes"),
    [
        ([0.5, 2.5], None, 2),
        ([True, False], None, 2),
        ([0.5, 1.5, 2.5], None, 0),
        ([3, 5, 8], None, 3),
        ([3, 5, 8], "regression", 0),
        (range(26), None, 26),
        (range(40, 66), None, 0),
        (range(40, 66), "classification", 26),
    ],
)
def test_the_task(values, task, n_classes):
    label = list(values) * 10
    coded = code_table(pa.table({"x": range(len(label)), "y": label}), "y", task)
    assert coded.n_classes == n_classes
    assert ([coded.classes[int(code)] for code in coded.y] if n_classes else coded.y.tolist()) == label


@pytest.mark.parametrize(
    ("columns", "task", "cause"),
    [
        ({"x": [1, 2]}, None, "label = 'y' is unknown"),
        ({"y": [1, 2]}, None, "no other column"),
        ({"x": [1, 2], "y": [1, 1]}, None, "2 or more"),
        ({"x": [1, 2], "y": ["a", "b"]}, "regression", "needs numbers"),
        ({"x": [1, 2, 3], "y": ["a", "b", "c"]}, None, "3 different values in 3 rows"),
        ({"x": [1, np.inf], "y": [0, 1]}, None, "row 2 has inf"),
        ({"x": ["1", "2", "about 3", "4"], "y": [0, 1, 0, 1]}, None, "row 3 has 'about 3'"),
        ({"x": [*"123456789", *["unknown"] * 5], "y": [0, 1] * 7}, None, "row 10 has 'unknown'"),
        ({"x": range(9), "y": ["yes", "no"] * 4 + ["Yes"]}, None, "another spelling of 'yes'"),
    ],
)
def test_refusals(columns, task, cause):
    with pytest.raises(InputError, match=cause):
        code_table(pa.table(columns), "y", task)
