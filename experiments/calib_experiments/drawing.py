"""Summary rows on a panel."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from calib.figures import rate_line, rate_points


def draw_rates(
    panel: Axes, x: ArrayLike, rows: Sequence[dict[str, Any]], measure: str, *, joined: bool = True, **look: Any
) -> None:
    """One test's `measure`, such as `type1`, against `x` with its 95% limits: as a line in a band, or as points."""
    columns = ([row[measure + part] for row in rows] for part in ("", "_low", "_high"))
    (rate_line if joined else rate_points)(panel, x, *columns, **({"test": rows[0].get("test", "")} | look))
