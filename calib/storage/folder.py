"""A results folder while a run writes to it: claimed for one study, and changed only by whole files."""

import json
import re
import shutil
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa
import pyarrow.parquet as pq

from calib._base.errors import InputError, UserCodeError
from calib.storage.blocks import BlockFile, checksum
from calib.storage.differences import differences
from calib.storage.provenance import FORMAT_VERSION, code_version

SUMMARY = "summary.parquet"
TRIALS = "trials"
_MANIFEST = "study.json"
_LOCK = ".calib-lock"
_UNFINISHED = ".calib-partial"
_PLAN = re.compile(r"_([0-9a-f]{12})-([0-9a-f]{8})\.json")
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_MOST_WRITERS = 64
_ELSEWHERE = "use another folder, or delete this one"


def write_whole(path: Path, content: bytes) -> None:
    """The file appears complete, or not at all."""
    unfinished = path.with_name(f".{path.name}{_UNFINISHED}")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        advice = f"cannot write {path}: {error.strerror}; the finished blocks are kept, so mend that and run it again"
        raise OSError(error.errno, advice) from error


def write_table(path: Path, table: pa.Table, metadata: dict[str, str]) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table.replace_schema_metadata(metadata), sink, compression="zstd", write_page_checksum=True)
    write_whole(path, sink.getvalue().to_pybytes())


class Folder:
    """The finished parts of a run. Damaged files are removed, so that they are computed again."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.trials, self._manifest = path, path / TRIALS, manifest
        self._has_summary = (path / SUMMARY).exists()
        self.blocks: dict[str, list[BlockFile]] = {}
        self.plans: dict[str, Any] = {}
        self._is_open, self._writers = True, threading.Semaphore(_MOST_WRITERS)
        self.trials.mkdir(exist_ok=True)
        for file in [*self.trials.iterdir(), *path.glob(f".*{_UNFINISHED}")]:
            block, plan = BlockFile.parse(file), _PLAN.fullmatch(file.name)
            if block and block.is_intact():
                self.blocks.setdefault(block.job, []).append(block)
            elif plan and checksum(content := file.read_bytes()) == plan[2]:
                self.plans[plan[1]] = json.loads(content)
            elif file.name not in _DESKTOP_LITTER:
                file.unlink()

    def add_block(self, job: str, start: int, stop: int, content: bytes) -> None:
        block = BlockFile.named(self.trials, job, start, stop, content).shown(not self._has_summary)
        with self._writers:
            if self._is_open:
                write_whole(block.path, content)
                self.blocks.setdefault(job, []).append(block)

    def close(self) -> None:
        """Wait for the blocks that are being written, and drop any that a stopped run's threads still finish."""
        self._is_open = False
        for _ in range(_MOST_WRITERS):
            self._writers.acquire()
        self._writers.release(_MOST_WRITERS)

    def add_plan(self, job: str, plan: Any) -> None:
        """Keep what was settled before a job's trials. Readers of Parquet folders skip names that start with `_`."""
        content = json.dumps(plan).encode()
        write_whole(self.trials / f"_{job}-{checksum(content)}.json", content)

    def add_summary(self, table: pa.Table, metadata: dict[str, str]) -> None:
        """From here on the folder holds this study. The manifest goes first, so it never names less than is there."""
        write_whole(self.path / _MANIFEST, json.dumps(self._manifest).encode())
        write_table(self.path / SUMMARY, table, metadata)

    def tidy(self, current: Collection[str], superseded: Iterable[str]) -> None:
        """Call it after `add_summary`: until then an old summary stands, and needs its blocks."""
        for series in superseded:
            for block in self.blocks.pop(series, []):
                block.path.unlink()
            for plan in self.trials.glob(f"_{series}-*.json"):
                plan.unlink()
        for series, blocks in self.blocks.items():
            for block in blocks:
                if (wanted := block.shown(series in current)) != block:
                    block.path.replace(wanted.path)


@contextmanager
def claim(path: Path, identity: dict[str, Any], size: int, series: Collection[str] = ()) -> Iterator[Folder]:
    """Open a folder that is new, empty or holds a part of this study, for `series` of about `size` bytes in all."""
    manifest = json.loads(json.dumps({"format_version": FORMAT_VERSION, "cvcalib": code_version(), **identity}))
    _check_contents(path, manifest)
    _check_room(path, size, series)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{path} is in use by another run; wait for it, or use another folder") from None
    with lock:
        _check_contents(path, manifest)  # another run may have come and gone since the first look
        if not (path / _MANIFEST).exists():
            write_whole(path / _MANIFEST, json.dumps(manifest).encode())
        folder = Folder(path, manifest)
        try:
            with closing(folder):
                yield folder
        except (InputError, UserCodeError):
            if not folder.blocks and not (path / SUMMARY).exists():
                # The study is about to be mended, and a folder without results should not hold that against it.
                shutil.rmtree(folder.trials)
                (path / _MANIFEST).unlink()
            raise


def finished_trials(path: Path) -> int:
    """The trials of the summary in a folder; 0 if there is none that can be read."""
    try:
        return int(json.loads(pq.read_schema(path / SUMMARY).metadata[b"study"])["trials"])
    except (OSError, pa.ArrowException, KeyError, TypeError, ValueError):
        return 0


def _check_contents(path: Path, manifest: dict[str, Any]) -> None:
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError(f"{path} is a file; use a new or empty folder")
    try:
        stored = json.loads((path / _MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        stored = None
    is_ours = isinstance(stored, dict) and "format_version" in stored
    if is_ours:
        inside = list((path / TRIALS).glob("*"))
        others = [file for file in inside if not (BlockFile.parse(file) or _PLAN.fullmatch(file.name))]
    else:
        others = [file for file in path.iterdir() if file.name != _LOCK]
    if foreign := sorted(file for file in others if file.suffix != _UNFINISHED and file.name not in _DESKTOP_LITTER):
        raise InputError(f"{path} holds {foreign[0].relative_to(path)}, which is not calib's; use another folder")
    if is_ours and (difference := next(differences(stored, manifest, (path / SUMMARY).exists()), None)):
        other = "a run by another version" if difference.startswith(("cvcalib", "format_version")) else "another study"
        raise InputError(f"{path} holds {other}: {difference}; {_ELSEWHERE}")


def _check_room(path: Path, size: int, series: Collection[str]) -> None:
    blocks = filter(None, map(BlockFile.parse, (path / TRIALS).glob("*.parquet")))
    written = sum(block.path.stat().st_size for block in blocks if block.job in series)
    free = shutil.disk_usage(next(folder for folder in (path, *path.absolute().parents) if folder.exists())).free
    if size - written > free:
        raise InputError(
            f"the trials need about {(size - written) / 1e6:,.0f} MB in {path}, and the disk has {free / 1e6:,.0f} MB "
            "free; use fewer trials or cells, or another disk"
        )
