"""The frame, through the command line, on small studies written as a user's copies."""

import json
import runpy
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import calib
from calib.cli import main
from calib_experiments import catalogue
from calib_experiments.reproduction import reproduce

RESULTS = Path(__file__).parents[2] / "results"
GRID = """
problem = { source = "dietterich", n = 300, error_rate = 0.4 }
test = { name = "%s" }
"""
SCRIPT = '''"""A small study."""
from calib.figures import panel_grid
from calib_experiments.frame import Claim, Findings, Section

RESULTS_TRIALS = 30

def reproduce(run):
    row = %s.rows()[0]
    problem = {"source": "dietterich", "n": 300, "error_rate": 0.4}
    run.table("errors", lambda: [{"mean": block.a.mean()} for block in run.simulate(problem, "5x2cv")])
    claims = [Claim("resampled_t | holds", 0.05, 0.9, row["type1"], row["type1_se"]), Claim("fails", 2, 3, 1, 0.1)]
    return Findings("A title", claims, [Section("Own", "Words.", {"own": panel_grid(1)[0]})], skipped=["Left out."])
'''


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, files in {
        "single": {"__init__.py": SCRIPT % "run.result", "study.toml": GRID % "resampled_t"},
        "joined": {
            "__init__.py": SCRIPT % "(run.part('x'), run.part('y'))[0]",
            "x.toml": GRID % "resampled_t",
            "y.toml": GRID % "t_5x2cv",
        },
    }.items():
        (tmp_path / name).mkdir()
        for file, text in files.items():
            (tmp_path / name / file).write_text(text)

    def call(*arguments, start=main):
        monkeypatch.setattr(sys, "argv", ["calib", *arguments])
        with pytest.raises(SystemExit) as stop:
            start()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize(("name", "tests"), [("single", ["resampled_t"]), ("joined", ["resampled_t", "t_5x2cv"])])
def test_a_copy_runs_resumes_and_keeps_its_comparison(command, tmp_path, name, tests):
    status, printed, _ = command("reproduce", name, "--trials", "40", "--seed", "3")
    out = tmp_path / "out" / name
    assert status == 0
    assert "agree with this run: 1 of 2 (1 only within Monte Carlo error" in printed
    assert "This one does not:\n- fails: claimed 2 to 3, measured 1.000 (0.100).\n" in printed
    assert "Type I error of resampled_t (uncorrected) is 0." in printed
    assert "power" not in printed  # the learners tie
    assert printed.endswith(f"Left out.\nReport: {Path('out', name, 'report.md')}\n")
    assert calib.load(out).summary["test"].to_pylist() == tests
    alone = calib.run(next((tmp_path / name).glob("[sx]*.toml")), trials=40, seed=3).rows()[0]
    assert pq.read_table(out / "comparison.parquet").select(["ours", "agrees"]).to_pydict() == {
        "ours": [alone["type1"], 1],
        "agrees": [True, False],
    }
    for file in out.rglob("*.parquet"):
        metadata = pq.read_schema(file).metadata
        assert (metadata[b"format_version"], metadata[b"seed"]) == (b"1", b"3")
        assert "numpy" in json.loads(metadata[b"versions"])

    work = {file: file.stat().st_mtime_ns for file in [out / "errors.parquet", *out.rglob("trials/*.parquet")]}
    assert command("reproduce", name, "--trials", "40", "--seed", "3")[:2] == (0, printed)
    assert work == {file: file.stat().st_mtime_ns for file in work}

    assert command("plot", str(out))[0] == 0
    top = (out / "report.md").read_text(encoding="utf-8").partition("## Rates")[0]
    assert top.startswith("# A title\n\n## Conclusions\n")
    assert top.index(r"resampled_t (uncorrected) \| holds") < top.index("| NO |") < top.index("figures/own.png")
    assert (out / "figures" / "own.png").exists()

    status, _, error = command("reproduce", name, "--trials", "30", "--seed", "3")
    assert status == 2
    assert "trials is 40 there and 30 here" in error

    for folder in out, tmp_path / "fresh":
        assert command("reproduce", name, "--trials", "90", "--seed", "3", "--out", str(folder))[0] == 0
    for file in "summary.parquet", "comparison.parquet":
        assert pq.read_table(out / file).equals(pq.read_table(tmp_path / "fresh" / file))


@pytest.mark.parametrize("name", ["single", "joined"])
def test_a_folder_with_other_files_is_left_alone(command, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "report.md").write_text("mine")
    status, _, error = command("reproduce", name, "--out", "mine")
    assert status == 2
    assert "not calib's" in error
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["mine"]


def test_finished_parts_outlive_a_mistake_in_a_later_one(command, tmp_path):
    (tmp_path / "joined" / "y.toml").write_text(GRID % "misspelt")
    assert command("reproduce", "joined", "--trials", "20")[0] == 2
    (tmp_path / "joined" / "y.toml").write_text(GRID % "t_5x2cv")
    assert command("reproduce", "joined", "--trials", "20")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["diettrich"], "nadeau-bengio"),
        (["alpaydin", "--data", "small.csv"], "reads no data file"),
        (["dietterich", "--data", "missing.csv"], "no such file"),
        (["dietterich", "--data", "small.csv"], "768 rows"),
        (["dietterich", "--data", "class_first.csv"], "768 different values in its last column"),
        (["dietterich", "--trials", "1"], "trials"),
    ],
)
def test_bad_input_is_one_line(command, tmp_path, arguments, words):
    (tmp_path / "small.csv").write_text("x,y\n1,a\n2,b\n")
    (tmp_path / "class_first.csv").write_text(
        ",y,a,b,c,d,e,f,g,h\n" + "".join(f"{row},{row % 2}{f',{row}' * 8}\n" for row in range(768))
    )
    status, _, error = command("reproduce", *arguments)
    assert status == 2
    assert words in error
    assert error.count("\n") == 1


def test_the_list_shows_the_studies(command):
    studies = command("list")[1].partition("\nStudies")[2]
    assert all(f"  {name}: " in studies for name in ("dietterich", "nadeau-bengio", "alpaydin", "replicability"))


def test_results_keep_only_what_is_worth_committing(command, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "shipped", lambda: {"joined": tmp_path / "joined"})
    monkeypatch.setattr("calib_experiments.__path__", [*sys.modules["calib_experiments"].__path__, str(tmp_path)])
    assert command(start=lambda: runpy.run_module("calib_experiments", run_name="__main__"))[0] == 0
    kept = tmp_path / "results" / "joined"
    files = sorted(file.relative_to(kept).as_posix() for file in kept.rglob("*.*"))
    assert files == ["comparison.parquet", "errors.parquet", "figures/own.png", "report.md", "summary.parquet"]
    assert calib.load(kept).study["trials"] == 30


def test_a_joined_summary_points_to_its_parts_for_trials_and_states_their_counts(command, tmp_path):
    (tmp_path / "joined" / "y.toml").write_text("trials = 30" + GRID % "t_5x2cv")
    command("reproduce", "joined", "--trials", "20")
    status, _, error = command("export", "out/joined", "--difference", "t_5x2cv", "t_5x2cv")
    assert (status, "parts/NAME" in error) == (2, True)
    result = calib.load(tmp_path / "out" / "joined")
    with pytest.raises(calib.InputError, match="parts/NAME"):
        result.rejection_rate([0.0])
    assert all("20 or 30 trials" in text for text in (result.table(width=500), result.methods()))


def test_methods_list_each_value_of_an_own_source_once():
    assert "(correlation = 0, 0.6, 0.8 or 0.9; group_size = 10, 4 or 40)" in calib.load(RESULTS / "groups").methods()


@pytest.mark.parametrize("name", ["single", "joined"])
def test_changed_settings_are_stated_and_compared_with_nothing(command, tmp_path, name):
    assert command("reproduce", name, "--set", "trials=20", "--set", "n=300", "--out", "same")[1].count("1 of 2") == 1
    status, printed, _ = command("reproduce", name, "--set", "trials=20", "--set", "n=100")
    out = tmp_path / "out" / f"{name}-changed"
    report = (out / "report.md").read_text(encoding="utf-8")
    assert status == 0
    assert {(row["n"], row["trials"]) for row in calib.load(out).rows()} == {(100, 20)}
    assert all("Changed with --set: n = 100." in text and "agree" not in text for text in (printed, report))
    assert len(pq.read_table(out / "comparison.parquet")) == 0
    assert command("reproduce", name, "--trials", "20", "--set", "n=100", "--out", "same")[0] == 2
    status, _, error = command("reproduce", name, "--set", "a.max_depth=3", "--out", "never")
    assert (status, "fits nothing" in error, (tmp_path / "never").exists()) == (2, True, False)


def test_dietterich_is_varied_from_his_settings_by_his_name_for_the_error_rate(command, tmp_path, monkeypatch):
    monkeypatch.setattr("calib.results.report._write_figures", lambda *_: [])
    status, printed, _ = command("reproduce", "dietterich", "--trials", "50", "--set", "epsilon=0.25")
    (row,) = calib.load(tmp_path / "out" / "dietterich-changed").rows(part="null", test="resampled_t")
    assert (status, row["k"], row["n_test"], row["problem"]) == (0, 30, 100, "simulated pair")
    assert "error_rate = 0.25" in calib.load(tmp_path / "out" / "dietterich-changed").methods()
    assert "epsilon (our error_rate) = 0.25" in printed
    assert f"resampled_t (uncorrected) is {row['type1']:.3f}" in printed


class Reached(Exception):
    """The first study that a script runs."""


@pytest.mark.parametrize("name", catalogue.shipped())
def test_every_copy_runs_its_own_files(command, tmp_path, monkeypatch, name):
    def stop(study, *_, **__):
        raise Reached(study)

    monkeypatch.setattr(calib, "run", stop)
    assert command("new", name, "my copy")[0] == 0
    copy = tmp_path / "my copy"
    scripts = sorted(copy.glob("*.py"))
    assert [file.name for file in scripts] == sorted(file.name for file in catalogue.shipped()[name].glob("*.py"))
    for seed in 71, 72:  # the second edit comes after this process has loaded the copy
        for file in scripts:
            file.write_bytes(file.read_bytes() + f"\nopen(__file__ + '.{seed}', 'w').close()\n".encode())
        for file in (files := sorted(copy.glob("*.toml"))):
            file.write_bytes(f"seed = {seed}\n".encode() + file.read_bytes().removeprefix(b"seed = 71\n"))
        with pytest.raises(Reached) as reached:
            reproduce("my copy", tmp_path / f"out{seed}", trials=20)
        assert reached.value.args[0].seed == (seed if files else 0)
        named = "".join(file.read_text(encoding="utf-8") for file in files)  # such a file loads with its study file
        assert [f.name for f in scripts if not Path(f"{f}.{seed}").exists() and f'"{f.name}:' not in named] == []


def test_a_copy_is_never_mistaken_for_the_shipped_study(command, tmp_path):
    assert "calib reproduce ./coverage" in command("new", "coverage", "coverage")[1]
    assert "both a shipped study and a folder" in command("reproduce", "coverage")[2]
    script = tmp_path / "coverage" / "__init__.py"
    script.write_text(by_hand := script.read_text().replace("from . import", "from calib_experiments.coverage import"))
    assert "edits to near_pair.py would be ignored" in command("reproduce", "./coverage")[2]
    assert "not an empty folder" in command("new", "groups", "coverage")[2]
    assert script.read_text() == by_hand
    assert "nadeau-bengio" in command("new", "nadeau", "other")[2]
    script.write_text("def reproduce(:")
    assert "SyntaxError" in command("reproduce", "./coverage")[2]


def test_a_copys_functions_reach_worker_processes(command, tmp_path):
    (tmp_path / "joined" / "helper.py").write_text("def mine(d, null):\n    return d.mean(), d.std()\n")
    part = "run.part('x', problem=dict(source='gaussians', n=40, a='sklearn.svm.SVC'), test=dict(name=mine, k=2))"
    (tmp_path / "joined" / "__init__.py").write_text("from .helper import mine\n" + SCRIPT % part)
    assert command("reproduce", "joined", "--trials", "4", "--workers", "2")[0] == 0
