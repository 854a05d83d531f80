"""A stand-in for EXP6, whose formula the paper does not print."""

import numpy as np


def six_classes(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Points on the unit square. A wave and a parabola cut it into three bands, and another wave cuts each in two."""
    points = rng.random((n, 2))
    x, y = points.T
    band = (y > 0.3 + 0.15 * np.sin(2 * np.pi * x)).astype(int) + (y > 0.55 + 1.4 * (x - 0.5) ** 2)
    return points, 2 * band + (x > 0.5 + 0.25 * np.sin(3 * np.pi * y))
