"""Between Arrow and NumPy. PyArrow's own conversions import pandas, which would add a quarter to the command's time."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray


def as_numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column that has no nulls."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.from_dlpack(column.combine_chunks()).copy()
    values, codes = distinct(column)
    return np.array(values)[codes]


def as_arrow(integers: ArrayLike) -> pa.Array:
    """Whole numbers, such as the rows to take from a table."""
    values = np.ascontiguousarray(integers, dtype=np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def distinct(column: pa.ChunkedArray) -> tuple[list[Any], NDArray[Any]]:
    """A column's different values in order of appearance, and each row's position among them."""
    values = pc.unique(column)
    return values.to_pylist(), as_numpy(pc.index_in(column, values))


def rows_where(table: pa.Table, chosen: NDArray[np.bool_]) -> pa.Table:
    """The chosen rows."""
    return table.take(as_arrow(np.flatnonzero(chosen)))
