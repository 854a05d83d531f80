"""Other processes compile alongside a run, but only where that can help, and never with a user's code."""

import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest
from numba.core import event
from sklearn.dummy import DummyClassifier
from studies import CLASSES

import calib
from calib.engine import warm_up

TEST = {"name": "corrected_t", "k": 2}


def miss_the_cache(module="calib_kernels.splits.draws", folder="cache"):
    dispatcher = SimpleNamespace(py_func=SimpleNamespace(__module__=module), stats=SimpleNamespace(cache_path=folder))
    with event.trigger_event("numba:compile", {"dispatcher": dispatcher}):
        pass


@pytest.fixture
def started(monkeypatch):
    """The processes of a machine with four cores. They would never end of their own accord."""
    processes = []

    def start(rehearsals, threads):
        processes.append(subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"]))
        return processes[-1]

    for name, value in {"_start": start, "all_cores": lambda: 4, "_MOST_HELPERS": 7}.items():
        monkeypatch.setattr(warm_up, name, value)
    return processes


@pytest.mark.parametrize(
    ("workers", "miss", "count"),
    [(8, {}, 1), (1, {}, 0), (8, None, 0), (8, {"folder": None}, 0), (8, {"module": "mine"}, 0)],
    ids=["cold", "one worker", "warm", "no cache can be written", "a user's own Numba function"],
)
def test_processes_start_once_for_a_cold_cache_and_end_on_ctrl_c(workers, miss, count, started):
    def interrupted():
        with warm_up.compiling_alongside(calib.Study(CLASSES, TEST), workers):
            for _ in range(2 * (miss is not None)):
                miss_the_cache(**miss)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [process.poll() is not None for process in started] == [True] * count


def test_a_run_starts_them(started):
    calib.run(calib.Study(CLASSES, TEST), trials=2, workers=2, progress=lambda *_: miss_the_cache())
    assert len(started) == 1


def test_each_learner_is_rehearsed_once_and_a_users_code_never():
    def own_rows(rng, n):
        return rng.normal(size=(n, 2)), rng.integers(0, 2, n)

    problems = [
        CLASSES | {"n": [60, 80]},
        CLASSES | {"a": DummyClassifier(), "b": "knn"},
        CLASSES | {"source": own_rows, "a": "logistic"},
    ]
    rehearsals = pickle.loads(pickle.dumps(warm_up._rehearsals(calib.Study(problems, TEST))))
    names = [learner.name for problem, _ in rehearsals for learner in problem.learners.values()]
    assert names == ["knn", "least_squares", "tree"]


def test_a_process_fills_the_cache(tmp_path, monkeypatch):
    rehearsals = warm_up._rehearsals(calib.Study({"source": "noise", "n": 20, "a": "constant"}, TEST))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert warm_up._start(rehearsals, threads=2).wait(300) == 0
    assert {"constant", "draws", "losses"} <= {file.name.split(".")[0] for file in tmp_path.rglob("*.nbc")}
