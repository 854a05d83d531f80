"""The one place for JIT options."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

import numba
import numpy as np
from numba.extending import typeof_impl

from calib_kernels.cache import cached_on_disk
from calib_kernels.pipeline import CalleeCompiler


class Kernel:
    """A jitted function: cached on disk when Python calls it, and without the wrapper for Python when a kernel does."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        update_wrapper(self, function)
        njit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        self.for_kernels = njit(function, no_cpython_wrapper=True, pipeline_class=CalleeCompiler)
        if numba.config.DISABLE_JIT:
            self.for_python = np.errstate(all="ignore")(function)  # as in machine code, integers wrap without a word
        else:
            self.for_python = cached_on_disk(njit, function)

    def __call__(self, *arguments: Any, **keys: Any) -> Any:
        return self.for_python(*arguments, **keys)


@typeof_impl.register(Kernel)
def _type_in_kernels(callee: Kernel, context: Any) -> Any:
    return numba.typeof(callee.for_kernels)


kernel = partial(Kernel, fastmath=False, _nrt=True)
"""Serial, releases the GIL, IEEE arithmetic."""

vector_kernel = partial(Kernel, fastmath={"reassoc", "contract", "nsz"}, _nrt=True)
"""A kernel whose sums may be reordered, so that they vectorise. NaN and infinity keep their meaning."""

inline = partial(Kernel, fastmath=False, _nrt=False, forceinline=True)
"""A small step that only other kernels call. It counts no references, so it may neither make nor return an array."""

vector_inline = partial(vector_kernel, _nrt=False, forceinline=True)
"""An `inline` whose sums may be reordered."""
