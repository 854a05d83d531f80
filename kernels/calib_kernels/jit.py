"""The one place for JIT options, and a disk cache that cannot go stale."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any

import numba

from calib_kernels.pipeline import ForKernels, ForPython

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
    njit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)

    def decorate(function: Kernel) -> Kernel:
        @wraps(function)
        def call(*arguments: Any, **keys: Any) -> Any:
            return for_python(*arguments, **keys)

        # Numba watches only the defining file, but names its cache files after the function.
        # With the digest in that name, an edit to a callee elsewhere misses the cache too.
        function.__qualname__ += "_" + source_digest(Path(function.__code__.co_filename))
        for_python = njit(function, pipeline_class=ForPython, cache=True)
        # Other kernels see `call` as this twin, which its Numba type alone would not keep alive.
        twin = njit(function, pipeline_class=ForKernels)
        vars(call).update(twin=twin, _numba_type_=numba.typeof(twin))
        return call

    return decorate


kernel = _compiler(fastmath=False, _nrt=True)
"""Serial, releases the GIL, cached on disk, IEEE arithmetic."""

vector_kernel = _compiler(fastmath={"reassoc", "contract", "nsz"}, _nrt=True)
"""A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""

inline = _compiler(fastmath=False, _nrt=False, forceinline=True)
"""A small step that only other kernels call. It counts no references, so it may neither make nor return an array."""
