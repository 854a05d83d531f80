"""Student's distribution function, which a study of cheap learners would otherwise spend a sixth of its time on."""

from functools import cache
from typing import Any

import numpy as np
from scipy import special

_MOST_DF = 60  # the series has df / 2 terms
_LEAST_AREA = 1e-3  # it finds a tail by subtraction from 1/2, which keeps 12 digits down to here


@cache
def _series(df: int) -> tuple[list[float], float]:
    """The coefficients, the highest power's first, and the largest statistic that they serve."""
    doubled = 2 * np.arange(1, df // 2) + df % 2
    coefficients = np.cumprod([1.0, *((doubled - 1) / doubled)])[: df // 2]
    return coefficients[::-1].tolist(), -float(special.stdtrit(df, _LEAST_AREA))


def student_cdf(statistic: Any, df: Any) -> Any:
    """SciPy's `stdtr`, by the finite series for a whole `df` (Abramowitz and Stegun, 26.7.3 and 26.7.4).

    Examples
    --------
    >>> print(round(student_cdf(-2.776445, 4), 6))
    0.025
    """
    if not isinstance(df, int | np.integer) or not 1 < df <= _MOST_DF:
        return special.stdtr(df, statistic)
    coefficients, reach = _series(int(df))
    is_far = np.abs(statistic) > reach
    tangent = np.where(is_far, 0.0, statistic) / df**0.5
    cosine_squared, total = 1 / (1 + tangent * tangent), coefficients[0]
    for coefficient in coefficients[1:]:
        total *= cosine_squared
        total += coefficient
    if df % 2:
        area = 0.5 + (np.arctan(tangent) + tangent * cosine_squared * total) / np.pi
    else:
        area = 0.5 + tangent * np.sqrt(cosine_squared) * total / 2
    area = np.asarray(area)
    area[is_far] = special.stdtr(df, np.asarray(statistic)[is_far])
    return area[()]
