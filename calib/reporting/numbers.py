"""Numbers as people read them."""

import math
import re

MISSING = "\N{EN DASH}"
_NUMERIC = re.compile(rf"{MISSING}|[-<]?[\d,.]+(e[-+]\d+)?%?( \([\d.e+-]+\))?")


def format_rate(rate: float | None, se: float | None, digits: int | None = None) -> str:
    """A rate with its Monte Carlo standard error in parentheses, or a dash for None.

    By default it has three decimals, or as many more as it takes to show the error.

    Examples
    --------
    >>> format_rate(0.0512, 0.0022), format_rate(0.0512, 0.00022), format_rate(0.0512, 0.0022, digits=4)
    ('0.051 (0.002)', '0.0512 (0.0002)', '0.0512 (0.0022)')
    """
    if rate is None:
        return MISSING
    digits = decimals_for(se) if digits is None else digits
    return f"{rate:z.{digits}f}" + ("" if se is None else f" ({se:.{digits}f})")


def decimals_for(se: float | None, least: int = 3) -> int:
    """Decimals that show the first digit of an error."""
    return max(least, -math.floor(math.log10(se))) if se and math.isfinite(se) else least


def format_value(value: object) -> str:
    """A setting as a study file would spell it, to six digits, or a dash for None.

    Examples
    --------
    >>> format_value(1 / 3), format_value([1.0, 0.5]), format_value(True)
    ('0.333333', '[1, 0.5]', 'true')
    """
    if value is None:
        return MISSING
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:zg}" if isinstance(value, float) else str(value)


def is_numeric(cells: list[str]) -> bool:
    """Whether a column holds numbers alone, and so is aligned to the right."""
    return all(_NUMERIC.fullmatch(cell) for cell in cells if cell)
