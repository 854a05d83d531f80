"""Measure the Type I error and power of tests that compare learning algorithms, and apply those tests.

Names load on first use, so that a test on stored scores imports neither Numba nor Matplotlib.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "errors": ["InputError", "UserCodeError"],
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'calib' has no attribute {name!r}")
    return getattr(import_module(f"calib.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
