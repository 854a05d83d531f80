"""`--set`: a changed key gives what the edited file gives."""

import copy
from pathlib import Path

import pytest
from studies import CLASSES, DIETTERICH, command

import calib
from calib._base.assignments import parse_assignments
from calib.study.overrides import overridden


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5", 5),
        (" 1_000 ", 1000),
        ("1e-3", 0.001),
        ("false", False),
        ("auc", "auc"),
        ("'5'", "5"),
        ('"a, b"', "a, b"),
        ("5x2cv", "5x2cv"),
        ("2024-01-02", "2024-01-02"),
        ("1 # run", "1 # run"),
        ("trees, n=5", "trees, n=5"),
        (r"C:\data\é.csv", r"C:\data\é.csv"),
        ("[0.01,0.05]", [0.01, 0.05]),
        ("[t_5x2cv, 'a,b', mine.py:f, true]", ["t_5x2cv", "a,b", "mine.py:f", True]),
        ("{key=b.flip, between = [0, 0.5]}", {"key": "b.flip", "between": [0, 0.5]}),
    ],
)
def test_values(text, value):
    assert repr(parse_assignments([f"key={text}"])) == repr({"key": value})


@pytest.mark.parametrize("given", [["n"], ["=5"], ["n="], ["n=[1,2"], ["n='a"], ["n=1", "n=2"], ["n=[1]\nk=2"]])
def test_what_is_no_assignment(given):
    with pytest.raises(calib.InputError, match="--set"):
        parse_assignments(given)


def source(rng, n, shift=0.0):
    return rng.normal(size=(n, 2)) + shift, rng.normal(size=n)


def mine(d, null, inflate=1.0):
    return d.mean(), inflate * d.std()


STUDY = {
    "problem": [
        DIETTERICH,
        CLASSES | {"tie": {"key": "b.flip", "between": [0, 0.5]}},
        {"source": source, "n": 40, "a": ["tree", "knn"], "b": "sklearn.linear_model.Ridge"},
    ],
    "test": [{"name": ["corrected_t", "t_5x2cv"]}, {"name": "mcnemar"}, {"name": mine}],
}
SHALLOW = {"learner": "tree", "max_depth": 2}


@pytest.mark.parametrize(
    ("key", "value", "edits"),
    [
        ("n", 50, {("problem", place): {"n": 50} for place in range(3)}),
        ("problem.2.n", 50, {("problem", 1): {"n": 50}}),
        ("variance", [1, 2], {("problem", 1): {"variance": [1, 2]}}),
        ("shift", 1, {("problem", 2): {"shift": 1}}),
        ("a", "knn", {("problem", 1): {"a": "knn"}, ("problem", 2): {"a": "knn"}}),
        ("a.max_depth", 2, {("problem", 1): {"a": SHALLOW}, ("problem", 2): {"a": [SHALLOW, "knn"]}}),
        ("b.tol", 1, {("problem", 2): {"b": {"learner": "sklearn.linear_model.Ridge", "tol": 1}}}),
        ("tie.advantage", 0.1, {("problem", 1): {"tie": {"key": "b.flip", "between": [0, 0.5], "advantage": 0.1}}}),
        ("k", 4, {("test", 0): {"k": 4}, ("test", 2): {"k": 4}}),
        ("inflate", 2, {("test", 2): {"inflate": 2}}),
        ("test.2.name", "holdout_z", {("test", 1): {"name": "holdout_z"}}),
    ],
)
def test_a_key_goes_to_the_blocks_that_take_it(key, value, edits):
    before, edited = copy.deepcopy(STUDY), copy.deepcopy(STUDY)
    for (kind, place), change in edits.items():
        edited[kind][place] |= change
    assert overridden([STUDY], {key: value}, Path()) == [edited]
    assert before == STUDY


@pytest.mark.parametrize(
    ("key", "said"),
    [
        *(
            (key, "fits nothing")
            for key in ("kk", "a.depth", "c.k", "test.n", "test.9.k", "problem.2.b.flip", "folder")
        ),
        ("name", "--set problem.name=... or --set test.name=..."),
        ("trials", "given twice"),
        ("study.trials", "given twice"),
        ("k", "test 1: k = -1"),
    ],
)
def test_a_key_that_fits_nothing_or_two_things_is_refused(key, said):
    with pytest.raises(calib.InputError, match=said):
        calib.Study.read(STUDY, trials=10, overrides={key: -1})


@pytest.mark.usefixtures("no_figures")
def test_the_command_grows_a_folder_by_set_and_precision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text('problem = {source="dietterich", n=300, error_rate=0.2}\ntest = {name="mcnemar"}')
    for more in [], ["--set", "test.name=[mcnemar,kfold_t]", "--set=k=4", "--precision", "0.02"]:
        command("run", "s.toml", "--set", "trials=20", "--set", "alpha=0.1", *more)
    grown = calib.load(tmp_path / "out" / "s")
    edited = {"problem": DIETTERICH, "test": {"name": ["mcnemar", "kfold_t"], "k": 4}, "alpha": 0.1}
    assert grown.study["trials"] > 100
    assert grown.summary.equals(calib.run(edited, trials=grown.study["trials"]).summary)
