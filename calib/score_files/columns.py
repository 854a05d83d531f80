"""A column of a score file, which can be read as names or as numbers, and the order that several give the rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib.tabular.edges import is_numbered

_MOST_SPLITS = 20_000  # more labels than this are of examples, whose order says nothing
_MOST_BYTES = 1_000_000  # and so is this much text


def _indices(rows: NDArray[np.intp]) -> pa.Array:
    """PyArrow's own conversion imports pandas, which would add a quarter to the command's time."""
    buffers = np.packbits(rows >= 0, bitorder="little"), np.ascontiguousarray(rows, np.int64)
    return pa.Array.from_buffers(pa.int64(), len(rows), [*map(pa.py_buffer, buffers)])


@dataclass(frozen=True, eq=False)
class Column:
    written: pa.ChunkedArray
    numbers: NDArray[np.float64]  # NaN where a cell holds none

    @classmethod
    def of(cls, labels: Sequence[str], codes: NDArray[np.intp]) -> "Column":
        return cls(pa.chunked_array([labels], pa.string()), np.full(len(labels), np.nan)).take(codes)

    @classmethod
    def stacked(cls, columns: Sequence["Column"]) -> "Column":
        chunks = [chunk for column in columns for chunk in column.written.cast(pa.string()).chunks]
        return cls(pa.chunked_array(chunks, pa.string()), np.concatenate([column.numbers for column in columns]))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """Row -1 gives an empty cell."""
        return Column(self.written.take(_indices(rows)), np.where(rows < 0, np.nan, self.numbers[rows]))

    def text(self, row: int) -> str:
        return self.written[row].cast(pa.string()).as_py() or ""

    @cached_property
    def _encoded(self) -> tuple[pa.Array, NDArray[np.intp]]:
        """The different cells, with Fold2 before Fold10, and each row's place among them."""
        encoded = pc.dictionary_encode(self.written.combine_chunks(), null_encoding="encode")
        distinct, places = encoded.dictionary, np.from_dlpack(encoded.indices).astype(np.intp)
        if len(self.finite) == len(self):
            np.put(numbers := np.empty(len(distinct)), places, self.numbers)
            order: NDArray[Any] = np.argsort(numbers, kind="stable")
        elif distinct.type == pa.string() and len(distinct) <= _MOST_SPLITS and distinct.nbytes <= _MOST_BYTES:
            padded = pc.replace_substring_regex(distinct, r"(\d+)", "0" * 19 + r"\1")
            order = np.from_dlpack(pc.sort_indices(pc.replace_substring_regex(padded, r"0*(\d{20})", r"\1")))
        else:
            order = np.from_dlpack(pc.sort_indices(distinct))
        return distinct.take(_indices(order)), np.argsort(order)[places]

    @property
    def count(self) -> int:
        return len(self._encoded[0])

    @property
    def codes(self) -> NDArray[np.intp]:
        """Each row's place in `labels`."""
        return self._encoded[1]

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The first row with each of the `labels`."""
        return np.unique(self.codes, return_index=True)[1]

    @cached_property
    def labels(self) -> list[str]:
        return [label or "" for label in self._encoded[0].cast(pa.string()).to_pylist()]

    @property
    def is_binary(self) -> bool:
        return self.is_numeric and not self.is_fractional and self.count == 2

    @property
    def is_flags(self) -> bool:
        """Whether its numbers are 0 and 1."""
        return self.is_within(0, 1) and not self.is_fractional

    @property
    def is_numbered(self) -> bool:
        return len(self.finite) == len(self) or is_numbered(self.labels[:1000])

    @cached_property
    def finite(self) -> NDArray[np.float64]:
        return self.numbers[np.isfinite(self.numbers)]

    @property
    def blanks(self) -> NDArray[np.bool_]:
        return np.from_dlpack(self.written.is_null().cast(pa.uint8()).combine_chunks()).view(np.bool_)

    @property
    def is_empty(self) -> bool:
        return bool(self.written.null_count == len(self))

    @property
    def is_numeric(self) -> bool:
        """Also where some cells are words, such as "failed", so that they get reported."""
        return 2 * len(self.finite) >= len(self) - self.written.null_count > 0

    @property
    def is_garbled(self) -> bool:
        """Whether it is empty, or text with numbers in it, as the scores of a model that mostly failed would be."""
        if self.is_numeric or self.is_empty:
            return self.is_empty
        sample = self.take(np.arange(min(len(self), 100))).labels
        return bool((self.finite % 1).any()) or all(re.search(r"\d[.,]\d|\d ?%|^$", text[:12]) for text in sample)

    @cached_property
    def is_fractional(self) -> bool:
        return self.is_numeric and bool((self.finite != np.floor(self.finite)).any())

    @cached_property
    def size(self) -> float:
        return float(np.abs(self.finite).mean())

    def is_within(self, low: float, high: float) -> bool:
        return self.is_numeric and bool(low <= self.finite.min() and self.finite.max() <= high)

    def counts_up(self) -> bool:
        """Whether its numbers are 0, 1, 2, ... or 1, 2, 3, ..., each as often as the others."""
        if self.is_fractional or not self.is_within(0, len(self)) or self.finite.min() > 1:
            return False
        return not np.ptp(np.bincount(self.finite.astype(np.intp))[int(self.finite.min()) :])

    def shares_values(self, other: "Column") -> bool:
        """Whether most of its cells occur in the other, in any spelling."""
        if self.is_numeric and other.is_numeric:
            return bool(np.isin(self.finite, np.unique(other.finite)).mean() > 0.5)
        known = {label.casefold() for label in other.labels}
        return bool(np.array([label.casefold() in known for label in self.labels])[self.codes].mean() >= 0.5)


def row_codes(columns: Iterable[Column], size: int) -> NDArray[Any]:
    """Each row's number, from 0, among the combinations of these columns' cells."""
    codes = np.zeros(size, np.intp)
    for column in columns:
        if column.count == 1 or not codes.any():
            codes += column.codes
            continue
        codes = codes * column.count + column.codes
        if codes.max() < 4 * size:  # counting is quicker than sorting
            codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
        else:
            codes = np.unique(codes, return_inverse=True)[1]
    return codes
