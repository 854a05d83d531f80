"""Measure the Type I error and power of tests that compare learning algorithms, and apply those tests.

The public names are in `__init__.pyi`. Each loads on first use, so that a test on stored scores imports neither Numba
nor Matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
