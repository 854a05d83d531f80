"""Numba's disk cache, made safe: never stale, filled by several processes at once, and optional."""

import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from numba.core.compiler_lock import global_compiler_lock

IMPORT = re.compile(rb"^from calib_kernels\.([\w.]+) import ", re.MULTILINE)  # a test allows no other form


@cache
def _sources(file: Path) -> frozenset[bytes]:
    """The text of a module, and of all the kernel modules that it rests on."""
    text = file.read_bytes()
    imported = (Path(__file__).parent / f"{name.decode().replace('.', '/')}.py" for name in IMPORT.findall(text))
    return frozenset([text]).union(*map(_sources, imported))


def _short_hash(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:12]


@cache
def _digest(file: Path) -> str:
    return _short_hash(b"".join(sorted(_sources(file))))


def cached_on_disk(njit: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """`njit(function)`, whose machine code is kept between runs if any of Numba's cache folders is writable."""
    file = Path(function.__code__.co_filename)
    try:
        # Numba watches only the defining file, but names its cache files after the function.
        # With the digest in that name, an edit to a callee elsewhere misses the cache too.
        function.__qualname__ += f"_{_digest(file)}"
        dispatcher = njit(function, cache=True)
    except (OSError, RuntimeError):  # no source file, or no folder
        return njit(function)
    folder, load_or_compile, save = (
        Path(dispatcher.stats.cache_path),
        dispatcher.compile,
        dispatcher._cache.save_overload,
    )
    name = f"{file.stem}.{function.__qualname__}"

    def compile_once(signature: Any) -> Any:
        # A thread never holds one of the two locks while it waits for the other: that would idle a core.
        turn = FileLock(folder / f"{name}.{_short_hash(str(signature).encode())}.lock")
        while True:
            with global_compiler_lock, suppress(Timeout), turn.acquire(timeout=0), _collector_paused():
                _remove_stale(folder, file)
                return load_or_compile(signature)
            with turn:
                pass

    def save_alone(*arguments: Any) -> None:
        # Numba numbers a function's files without a lock, so two processes could file their code under one number.
        with FileLock(folder / f"{name}.lock"):
            save(*arguments)

    dispatcher.compile, dispatcher._cache.save_overload = compile_once, save_alone
    return dispatcher


@cache
def _remove_stale(folder: Path, source: Path) -> None:
    """A module's files with another digest are of code that is gone."""
    for file in folder.glob(f"{source.stem}.*"):
        if file.suffix in (".nbi", ".nbc", ".lock") and _digest(source) not in file.name:
            with suppress(OSError):
                file.unlink()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The garbage collector would walk the compiler's many objects again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
