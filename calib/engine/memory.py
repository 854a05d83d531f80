"""When freed memory goes back to the system: not between chunks of trials, but before the summary."""

import ctypes
import platform

import numpy as np
import pyarrow as pa


def keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc stops handing each chunk's arrays back to the system.

    Faulting them in again would take a third of the time of the fastest studies.
    """
    np.empty(32_000_000, np.uint8)


def release_freed_memory() -> None:
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
