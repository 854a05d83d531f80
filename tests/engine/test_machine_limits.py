"""Quotas, killed workers, the end of the memory, narrow encodings and mixed library versions."""

import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from studies import DIETTERICH
from threadpoolctl import threadpool_info, threadpool_limits

import calib
from calib.engine.workers import open_workers
from calib.storage.provenance import versions

DOOMED = """
import os, signal
import numpy as np
from sklearn.dummy import DummyClassifier

class Killed(DummyClassifier):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGKILL)

class Greedy(DummyClassifier):
    def fit(self, X, y):
        np.empty(2**60, np.uint8)
"""
CAUSES = {"Killed": "a worker process was killed", "Greedy": "out of memory (Unable to allocate 1.00 EiB"}
SMALL = {"problem": DIETTERICH, "test": {"name": "corrected_t"}, "trials": 200}


def python(folder, *arguments, **environment):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | environment
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True)


def write_table(path, label="y"):
    x = np.random.default_rng(0).normal(size=60)
    path.write_text(f"x,{label}\n" + "".join(f"{one},{int(one > 0)}\n" for one in x), encoding="utf-8")


def test_the_default_number_of_workers_heeds_lokys_limits(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky takes the least of this, the affinity and the quota
    assert calib.forecast(SMALL).workers == 1


def test_workers_have_one_blas_thread_whatever_the_caller_has():
    def threads(study=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        assert 2 in threads()
        with open_workers(None, 2, None, holds_gil=False) as workers:
            assert workers.map(threads, [(), ()]) == [{1}, {1}]
        assert 2 in threads()


@pytest.mark.parametrize("fate", CAUSES)
@pytest.mark.parametrize("command", ["run", "advise"])
def test_a_command_ends_in_one_line(command, fate, tmp_path):
    (tmp_path / "doomed.py").write_text(DOOMED)
    write_table(tmp_path / "rows.csv")
    (tmp_path / "study.toml").write_text(
        f'problem = {{source = "gaussians", n = 40, a = "doomed.{fate}", b = "constant"}}\ntest = {{name = "kfold_t"}}'
    )
    arguments = "study.toml" if command == "run" else f"--data rows.csv --label y --a doomed.{fate} --b constant"
    workers = "2" if command == "run" else "1"  # the fewest that get processes
    done = python(tmp_path, "-m", "calib", command, *arguments.split(), "--workers", workers)
    said = [line for line in done.stderr.decode().splitlines() if not line.endswith(("trials done", "the cache."))]
    assert (done.returncode, len(said)) == (2, 1), said
    assert said[0].startswith(f"error: {CAUSES[fate]}")
    assert ("The finished blocks are kept" in said[0]) == (command == "run")


@pytest.mark.parametrize(("fate", "error"), [("Killed", ChildProcessError), ("Greedy", MemoryError)])
def test_compare_says_the_same_and_works_again(fate, error):
    doomed = {"__name__": "doomed"}
    exec(DOOMED, doomed)
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    with pytest.raises(error) as caught:
        calib.compare(doomed[fate](), "constant", X, y, n_jobs=2)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(CAUSES[fate])
    assert calib.compare(doomed["DummyClassifier"](), "constant", X, y, n_jobs=2).estimate == 0


NARROW = {
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
    "ascii": {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""},
}
EVERY_COMMAND = """
import sys, warnings
from calib.cli import main
warnings.filterwarnings("error", category=EncodingWarning, module="calib")
for line in sys.argv[1:]:
    sys.argv[1:] = line.split()
    try:
        main()
    except SystemExit as exit:
        assert not exit.code, line
"""
ALPHA = "\N{GREEK SMALL LETTER ALPHA}=0.1"


@pytest.mark.parametrize("encoding", NARROW)
def test_no_command_crashes_on_a_narrow_encoding_and_files_stay_utf_8(encoding, tmp_path):
    write_table(tmp_path / "rows.csv")
    files = {
        "scores.csv": f"fold,{ALPHA},tree\n1,0.84,0.81\n2,0.80,0.79\n3,0.86,0.81\n",
        "study.toml": f'trials = 20\ntest = {{name = "kfold_t"}}\n[[problem]]\nname = "{ALPHA}"\n'
        'source = "dietterich"\nn = 50\nerror_rate = 0.2',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    commands = ["run study.toml --out out", "plot out", "export out", "export out --methods", "list", "--help"]
    commands += ["advise --n 300", "test scores.csv --test kfold_t", "test scores.csv --test kfold_t --json"]
    done = python(tmp_path, "-X", "warn_default_encoding", "-c", EVERY_COMMAND, *commands, **NARROW[encoding])
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    assert rb"\u03b1=0.1" in done.stdout
    assert ALPHA in str(json.loads(done.stdout[done.stdout.rindex(b"\n{\n") :]))
    assert "\N{GREEK SMALL LETTER ALPHA}" in (tmp_path / "out" / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("lost", ["*.parquet", "_*.json"], ids=["only the truth is old", "only the blocks are old"])
def test_a_resume_on_other_libraries_is_recorded(lost, tmp_path):
    older = "import calib.storage.provenance as p, calib; p.versions()['numpy'] = '1.0'"
    assert python(tmp_path, "-c", f"{older}; calib.run({SMALL}, 'out')").returncode == 0
    assert calib.load(tmp_path / "out").other_versions == []
    for file in (tmp_path / "out" / "trials").glob(lost):
        file.unlink()
    result = calib.run(SMALL, tmp_path / "out")
    assert (result.versions, result.other_versions) == (versions(), [{"numpy": "1.0"}])
    assert "other library versions (numpy 1.0)" in result.methods()


def test_a_worker_on_other_libraries_is_recorded():
    older = "from calib.storage.provenance import versions; versions()['scipy'] = '1.0'"
    with ProcessPoolExecutor(1, get_context("spawn"), exec, (older, {})) as executor:
        assert calib.run(SMALL, executor=executor).other_versions == [{"scipy": "1.0"}]
