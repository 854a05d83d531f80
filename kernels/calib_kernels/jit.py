"""The one place for JIT options, and a disk cache that cannot go stale."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

Kernel = Callable[..., Any]

_PACKAGE = Path(__file__).parent
_SIBLING_IMPORT = re.compile(r"^from calib_kernels\.(\w+) import", re.MULTILINE)


@cache
def source_digest(path: Path) -> str:
    """Hash a module's source together with that of every kernel module that it imports, at any depth."""
    source = path.read_text(encoding="utf-8")
    imported = [source_digest(_PACKAGE / f"{name}.py") for name in _SIBLING_IMPORT.findall(source)]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()[:12]


def _compiler(**options: Any) -> Callable[[Kernel], Kernel]:
    def decorate(function: Kernel) -> Kernel:
        # Numba watches only the defining file, but names its cache files after the function.
        # With the digest in that name, an edit to a callee elsewhere misses the cache too.
        function.__qualname__ += "_" + source_digest(Path(function.__code__.co_filename))
        return numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)

    return decorate


kernel = _compiler(cache=True, fastmath=False)
"""Serial, releases the GIL, cached on disk, IEEE arithmetic."""

vector_kernel = _compiler(cache=True, fastmath={"reassoc", "contract", "nsz"})
"""A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""

inline = _compiler(forceinline=True, fastmath=False, no_cpython_wrapper=True)
"""A small step that only other kernels call."""
