"""Numba's disk cache, made safe: never stale, written by one process at a time, and optional."""

import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

IMPORT = re.compile(rb"^from (calib_kernels\.[\w.]+) import ", re.MULTILINE)  # a test allows no other form


@cache
def _sources(module: str) -> frozenset[bytes]:
    """The text of a module, and of all the kernel modules that it rests on."""
    text = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    return frozenset([text]).union(*(_sources(name.decode()) for name in IMPORT.findall(text)))


@cache
def _digest(module: str) -> str:
    return hashlib.sha256(b"".join(sorted(_sources(module)))).hexdigest()[:12]


def cached_on_disk(njit: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """`njit(function)`, whose machine code is kept between runs if any of Numba's cache folders is writable."""
    # Numba watches only the defining file, but names its cache files after the function.
    # With the digest in that name, an edit to a callee elsewhere misses the cache too.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    try:
        dispatcher = njit(function, cache=True)
    except RuntimeError:
        return njit(function)
    folder, load_or_compile = Path(dispatcher.stats.cache_path), dispatcher.compile
    name = f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}"

    def compile_alone(signature: Any) -> Any:
        # Numba numbers a function's files without a lock, so two processes could file their code under one number.
        with FileLock(folder / f"{name}.lock"), _collector_paused():
            _remove_stale(folder, function.__module__)
            return load_or_compile(signature)

    dispatcher.compile = compile_alone
    return dispatcher


@cache
def _remove_stale(folder: Path, module: str) -> None:
    """A module's files with another digest are of code that is gone."""
    for file in folder.glob(f"{module.rpartition('.')[2]}.*"):
        if file.suffix in (".nbi", ".nbc", ".lock") and _digest(module) not in file.name:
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
