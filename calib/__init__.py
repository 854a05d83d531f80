"""Measure the Type I error and power of tests that compare learning algorithms, and apply those tests.

The public names are in `__init__.pyi`. Each loads on first use, so that a test on stored scores imports neither Numba
nor Matplotlib.
"""

import lazy_loader

_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name != "__version__":
        return _public_name(name)
    from importlib.metadata import version  # slow to import, and seldom needed

    return version("cvcalib")
