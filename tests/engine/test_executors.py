"""Other executors give the summary of one thread. The Dask cluster is real, and listens on this machine alone."""

import json
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import cloudpickle
import pytest
from distributed import Client
from studies import command

import calib
from calib.engine import jobs
from calib.engine import workers as engine_workers

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address and two workers, whose folder holds none of the client's files."""
    home, processes = tmp_path_factory.mktemp("cluster"), []
    try:
        processes.append(
            subprocess.Popen([*DASK, "scheduler", *LOCAL, "--port", "0", "--scheduler-file", "s.json"], cwd=home)
        )
        deadline = time.monotonic() + 120
        while not ((home / "s.json").exists() and (home / "s.json").read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        address = json.loads((home / "s.json").read_text())["address"]
        worker = [*DASK, "worker", address, *LOCAL, "--nthreads", "1", "--no-nanny"]
        processes += [subprocess.Popen(worker, cwd=home) for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_table_travels_to_each_worker_once(cluster, tmp_path, monkeypatch):
    client, _ = cluster
    path = tmp_path / "rows.csv"
    path.write_text("x,z,y\n" + "".join(f"{row},{row % 7},{row % 3}\n" for row in range(100_000)))
    problem = {"source": "table", "path": path, "label": "y", "n": [40, 50], "a": "tree", "b": "constant"}
    study = calib.Study(problem | {"keep": ["x"]}, {"name": "t_5x2cv"}, trials=500)
    path.unlink()
    monkeypatch.setattr(jobs, "BLOCK_BYTES", 10_000)
    sent = {"submit": [], "register_plugin": []}

    def spy_on(name):
        method = getattr(client, name)

        def spy(*arguments, **keys):
            sent[name].append(len(cloudpickle.dumps(arguments)))
            return method(*arguments, **keys)

        monkeypatch.setattr(client, name, spy)

    for name in sent:
        spy_on(name)
    assert calib.run(study, executor=client).summary.equals(calib.run(study, workers=1).summary)
    table_bytes, (parcel_bytes,) = 100_000 * 3 * 8, sent["register_plugin"]
    assert table_bytes < parcel_bytes < 1.1 * table_bytes
    assert len(sent["submit"]) > 30
    assert max(sent["submit"]) < table_bytes / 10
    assert not any(client.run(lambda dask_worker: len(dask_worker.transfer_incoming_log)).values())
    assert not any(client.run(lambda dask_worker: [name for name in dask_worker.plugins if "calib" in name]).values())


@pytest.mark.usefixtures("no_figures")
def test_a_dask_cluster_gives_the_same_summary_also_when_a_worker_is_killed(
    cluster, study, unbroken, tmp_path, monkeypatch
):
    client, workers = cluster
    tasks_done = partial(client.run, lambda dask_worker: dask_worker.state.executed_count)
    before = tasks_done()
    command("run", study, "--out", tmp_path / "out", "--scheduler", client.scheduler.address)
    assert calib.load(tmp_path / "out").summary.equals(unbroken.summary)
    assert [count > before[worker] for worker, count in tasks_done().items()] == [True, True]

    older = "from calib.storage.provenance import versions; versions()['numba'] = '0.1'"
    client.run(exec, older, {}, workers=[min(client.nthreads())])
    assert calib.run(study, executor=client).other_versions == [{"numba": "0.1"}]

    def kill_midway(stage, done, total):
        if done > total / 3:
            workers[0].kill()

    monkeypatch.setattr(jobs, "BLOCK_BYTES", 100_000)
    assert calib.run(study, executor=client.get_executor(), progress=kill_midway).summary.equals(unbroken.summary)
    assert workers[0].wait(10) == -9


def test_any_executor_gives_the_same_summary_unless_its_version_differs(study, unbroken, monkeypatch):
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        assert calib.run(study, executor=executor).summary.equals(unbroken.summary)
        monkeypatch.setattr(engine_workers, "code_version", lambda: "0.0.1")
        with pytest.raises(calib.InputError, match=r"a worker has cvcalib .* and this run 0\.0\.1"):
            calib.run(study, executor=executor)
