"""Binomial and hypergeometric draws by table look-up, for counts that depend on a Binomial(rows, 1/2) count."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from calib_kernels.arrays import Floats
from calib_kernels.sources.dietterich import CountTable, fill_aliases


def _reach(variance: float) -> int:
    """A distance from the mean that such a count exceeds less than once in 10**10 draws, by Bernstein's bound."""
    return math.ceil(8 + math.sqrt(64 + 48 * variance))


def _log_choose(n: np.ndarray | int, k: np.ndarray) -> Floats:
    log_factorial = gammaln(np.arange(np.max(n) + 1) + 1)
    terms = log_factorial[n] - log_factorial.take(k, mode="clip") - log_factorial.take(n - k, mode="clip")
    return np.where((k >= 0) & (k <= n), terms, -np.inf)


def _tabulate(
    rows: tuple[int, int], share: float, variance: float, log_chance: Callable[[np.ndarray, np.ndarray], Floats]
) -> CountTable:
    """One line for each likely given count among `rows` rows, over the likely outcomes near `share` times it."""
    fewest, most = rows
    given = np.arange(max(0, fewest // 2 - _reach(most / 4)), min(most, most // 2 + _reach(most / 4)) + 1)[:, None]
    reach = _reach(variance)
    lowest = np.maximum(np.rint(given * share).astype(np.int32) - reach, 0)
    logs = log_chance(given, lowest + np.arange(2 * reach + 1))
    logs -= logs.max(axis=1, keepdims=True)
    chances, aliases = np.exp(logs, out=logs), np.empty((*logs.shape, 2), np.uint32)
    chances /= chances.sum(axis=1, keepdims=True)
    fill_aliases(chances, aliases)
    return CountTable(int(given[0, 0]), aliases, lowest[:, 0].copy())


class CountTables:
    """Tables built on first use and kept."""

    def __init__(self) -> None:
        self._built: dict[tuple[object, ...], CountTable] = {}

    def binomial(self, fewest_rows: int, most_rows: int, rate: float) -> CountTable:
        """Errors among a given number of rows, about half of a test set's."""
        key, rate = ("binomial", fewest_rows, most_rows, rate), min(max(rate, 0), 1)

        def log_chance(given: np.ndarray, wrong: np.ndarray) -> Floats:
            counts = np.arange(max(given.max(), wrong.max()) + 1)
            of_wrong, of_right = xlogy(counts, rate)[wrong], xlog1py(counts, -rate).take(given - wrong, mode="clip")
            return _log_choose(given, wrong) + of_wrong + of_right

        if key not in self._built:
            self._built[key] = _tabulate((fewest_rows, most_rows), rate, most_rows * rate * (1 - rate), log_chance)
        return self._built[key]

    def hypergeometric(self, rows: int, drawn: int) -> CountTable:
        """Marked rows among `drawn` of `rows`, of which a given number are marked."""
        key = "hypergeometric", rows, drawn

        def log_chance(marked: np.ndarray, found: np.ndarray) -> Floats:
            return _log_choose(marked, found) + _log_choose(rows - marked, drawn - found)

        if key not in self._built:
            self._built[key] = _tabulate((rows, rows), drawn / rows, min(drawn, rows - drawn) / 4, log_chance)
        return self._built[key]
