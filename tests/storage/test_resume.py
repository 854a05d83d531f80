"""Whatever befalls a run, going on with it gives the summary of an unbroken one."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from studies import DIETTERICH, command, run

import calib
from calib.engine import jobs

# Small blocks, so that there are many moments to die in.
SMALL_BLOCKS = "import calib, calib.engine.jobs as jobs, sys; jobs.BLOCK_BYTES = 20_000; calib.run(*sys.argv[1:])"


def blocks(out):
    return sorted((out / "trials").glob("*.parquet"))


def contents(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def wait_for_blocks(process, out, count):
    deadline = time.monotonic() + 300
    while len(blocks(out)) < count:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def finished(unbroken, tmp_path):
    return Path(shutil.copytree(unbroken.folder, tmp_path / "out"))


def test_killed_at_random_moments(study, unbroken, tmp_path):
    rng = random.Random(0)
    for _ in range(4):
        with subprocess.Popen([sys.executable, "-c", SMALL_BLOCKS, study, tmp_path]) as process:
            wait_for_blocks(process, tmp_path, len(blocks(tmp_path)) + rng.randint(1, 25))
            time.sleep(rng.uniform(0, 0.01))
            process.kill()
        assert not (tmp_path / "summary.parquet").exists()
    kept = blocks(tmp_path)
    assert calib.run(study, tmp_path).summary.equals(unbroken.summary, check_metadata=True)
    assert set(kept) < set(blocks(tmp_path))


def flip_a_bit(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: content[: len(content) // 2], lambda content: b"", flip_a_bit])
def test_damaged_files_are_computed_again_and_never_read(damage, study, unbroken, finished):
    for path in blocks(finished)[0], blocks(finished)[-1], next(finished.glob("trials/_*.json")):
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(calib.InputError, match="damaged blocks"):
        calib.load(finished).rejection_rate(null=[0])
    assert calib.run(study, finished).summary.equals(unbroken.summary)


def test_a_finished_run_fits_nothing_again(study, unbroken, finished, monkeypatch):
    for name in ("run_block", "run_pilot", "find_truth"):
        monkeypatch.setattr(jobs, name, None)
    assert calib.run(study, finished).summary.equals(unbroken.summary)


@pytest.mark.parametrize("room", [50, 100_000, 700_000])
def test_a_disk_that_fills_up(room, study, unbroken, tmp_path, monkeypatch):
    write_bytes = Path.write_bytes

    def write_until_full(path, content):
        free = room - sum(map(len, contents(tmp_path).values()))
        write_bytes(path, content[:free])
        if len(content) > free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        with pytest.raises(OSError, match=r"No space left.*finished blocks are kept"):
            calib.run(study, tmp_path, workers=1)
    assert calib.run(study, tmp_path).summary.equals(unbroken.summary)


def test_a_study_past_the_free_disk_is_refused_at_once(tmp_path):
    with pytest.raises(calib.InputError, match="MB free"):
        run(DIETTERICH, {"name": "corrected_t", "k": range(2, 20_000)}, trials=10**8, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_ctrl_c_keeps_the_blocks_and_says_how_to_go_on(study, tmp_path):
    words = [sys.executable, "-m", "calib", "run", study, "--out", tmp_path, "--trials", "100000"]
    hears_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=hears_ctrl_c) as process:
        wait_for_blocks(process, tmp_path, 1)
        kept = blocks(tmp_path)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=2)
    assert process.returncode == 130
    assert "run the same command" in said
    assert "Traceback" not in said
    assert set(kept) <= set(blocks(tmp_path))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seed": 4}, "another study: seed is 3 there and 4 here"),
        ({"trials": 10}, "another study: trials is 3000 there and 10 here, and a folder only grows"),
    ],
)
def test_another_study_is_refused_with_what_differs(change, said, study, finished):
    before = contents(finished)
    with pytest.raises(calib.InputError, match=said):
        calib.run(study, finished, **change)
    assert contents(finished) == before


def test_a_changed_data_file_is_another_study(tmp_path):
    table, out = tmp_path / "rows.csv", tmp_path / "out"
    table.write_text("x,y\n" + "".join(f"{row},{row % 2}\n" for row in range(50)))
    problem = {"source": "table", "path": table, "label": "y", "n": 20, "a": "tree", "keep": ["x"]}
    run(problem, "t_5x2cv", trials=5, out=out)
    table.write_text(table.read_text().replace("49,1", "49,0"))
    with pytest.raises(calib.InputError, match="another study: problem 1: data file"):
        run(problem, "t_5x2cv", trials=5, out=out)


def test_another_versions_run_is_refused(study, finished):
    manifest = json.loads((finished / "study.json").read_text())
    manifest["cvcalib"] = "0.0.1"
    (finished / "study.json").write_text(json.dumps(manifest))
    with pytest.raises(calib.InputError, match=r"another version: cvcalib is '0\.0\.1' there"):
        calib.run(study, finished)


@pytest.mark.parametrize("name", ["thesis.tex", "study.json", "summary.parquet", "trials/mine.parquet"])
def test_files_that_are_not_ours_are_left_alone(name, study, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(calib.InputError, match="not calib's"):
        calib.run(study, tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


def test_a_strange_file_among_our_trials_is_not_mixed_in(study, finished):
    (finished / "trials/mine.parquet").write_text("mine")
    with pytest.raises(calib.InputError, match=r"mine\.parquet, which is not calib's"):
        calib.run(study, finished)
    assert calib.load(finished).trials.count_rows() == 6 * 3000


def test_a_second_run_on_one_folder_is_refused(study, unbroken, tmp_path):
    second = []

    def start_a_second(*_):
        if not second:
            words = [sys.executable, "-m", "calib", "run", study, "--out", tmp_path]
            second.append(subprocess.run(words, capture_output=True, text=True))

    assert calib.run(study, tmp_path, progress=start_a_second).summary.equals(unbroken.summary)
    assert second[0].returncode == 2
    assert "in use by another run" in second[0].stderr


def test_a_dry_run_counts_and_writes_nothing(study, unbroken, tmp_path, monkeypatch):
    expected = calib.forecast(study)
    assert (expected.cells, expected.fits) == (6, 2 * 3000 * 2 * (15 + 10))
    assert expected.disk_bytes == pytest.approx(sum(path.stat().st_size for path in blocks(unbroken.folder)), rel=0.25)
    monkeypatch.chdir(tmp_path)
    said = command("run", study, "--dry-run")
    assert [line.split()[0] for line in said.splitlines()] == ["cells", "fits", "time", "memory", "disk"]
    assert not list(tmp_path.iterdir())


def test_a_study_that_failed_before_any_result_can_be_mended_in_place(tmp_path):
    with pytest.raises(calib.InputError, match="tie"):
        run(DIETTERICH | {"tie": {"key": "advantage", "between": [0.1, 0.2]}}, "t_5x2cv", out=tmp_path)
    (row,) = run(DIETTERICH | {"tie": {"key": "advantage", "between": [-0.1, 0.2]}}, "t_5x2cv", out=tmp_path).rows()
    assert row["advantage"] == pytest.approx(0, abs=1e-9)
