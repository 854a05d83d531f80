"""Exact binomial draws in constant time: inversion for small means, else Hörmann's transformed rejection (BTRS)."""

import math

import numpy as np

from calib_kernels.jit import inline, kernel
from calib_kernels.streams import State, uniform

_LOG_FACTORIALS = np.array([math.lgamma(k + 1) for k in range(1024)])
_HALF_LOG_TAU = 0.5 * math.log(math.tau)


@inline
def _log_factorial(k: int) -> float:
    if k < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS[k]
    return (k + 0.5) * math.log(k) - k + _HALF_LOG_TAU + 1 / (12 * k)  # Stirling's series; the next term is rounding


@inline
def _by_inversion(state: State, n: int, p: float) -> tuple[State, int]:
    odds, none = p / (1 - p), math.exp(n * math.log1p(-p))
    while True:
        state, u = uniform(state)
        k, mass = 0, none
        while u >= mass > 0:
            u -= mass
            k += 1
            mass *= odds * (n - k + 1) / k
        if mass > 0:  # else rounding left `u` above the sum of all the masses
            return state, k


@inline
def _by_rejection(state: State, n: int, p: float) -> tuple[State, int]:
    spread = math.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        state, u = uniform(state)
        state, v = uniform(state)
        edge = 0.5 - abs(u - 0.5)
        x = (2 * a / edge + b) * (u - 0.5) + n * p + 0.5
        if not 0 <= x < n + 1:
            continue
        k = int(x)
        if edge >= 0.07 and v * b <= 0.92 * b - 4.2:
            return state, k
        mode = int((n + 1) * p)
        log_ratio = _log_factorial(mode) + _log_factorial(n - mode) - _log_factorial(k) - _log_factorial(n - k)
        height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)
        if math.log(height) <= log_ratio + (k - mode) * math.log(p / (1 - p)):
            return state, k


@kernel
def binomial(state: State, n: int, p: float) -> tuple[State, int]:
    """The number of successes in `n` tries of probability `p`."""
    rarer = min(p, 1 - p)
    if rarer == 0:
        k = 0
    elif n * rarer < 10:
        state, k = _by_inversion(state, n, rarer)
    else:
        state, k = _by_rejection(state, n, rarer)
    return state, k if rarer == p else n - k
