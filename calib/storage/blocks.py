"""The Parquet files under trials/: one row per cell and trial, a range of one job's trials to a file."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

Columns = dict[str, np.ndarray]

_NUMBERS = ("split_mean", "split_variance", "undefined", "n_train", "truth", "score_a", "score_b")
# What a run that grows needs to ask a test again. No summary reads them, and the first are mostly constant.
_REPEATED = ("form", "setting", "df", "whole_df")
_TERMS = (*_REPEATED, "term_0", "term_1")
_NAME = re.compile(r"_?([0-9a-f]{12})-(\d+)-(\d+)-([0-9a-f]{8})\.parquet")
GROUP_ROWS = 500_000  # cells share a row group up to this many rows over all files, and are read together
WHOLE_TRIALS = 2_000_000  # past this, a cell is read a column at a time
BYTES_PER_ROW = 72
BYTES_PER_ALPHA = 16


def limit_columns(alpha_index: int) -> tuple[str, str]:
    """The columns with the ends of the nulls that are not rejected at the study's alpha of this number."""
    return f"low_{alpha_index}", f"high_{alpha_index}"


def block_schema(n_alphas: int) -> pa.Schema:
    limits = [name for index in range(n_alphas) for name in limit_columns(index)]
    numbers = [(name, pa.float64()) for name in ("estimate", "p_zero", "p_truth", *limits, *_NUMBERS, *_TERMS)]
    return pa.schema([("cell", pa.int64()), ("trial", pa.int32()), *numbers, ("degenerate", pa.bool_())])


def joined_columns(runs: list[Columns]) -> Columns:
    """The columns that all these runs of trials have, end to end."""
    if len(runs) == 1:
        return runs[0]
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0] if all(name in run for run in runs)}


def cells_per_group(all_trials: int) -> int:
    return max(1, GROUP_ROWS // all_trials)


def encode_block(
    cells: dict[int, Columns], trials: range, all_trials: int, n_alphas: int, metadata: dict[str, str]
) -> pa.Buffer:
    """A column that a cell lacks is null."""
    schema, count = block_schema(n_alphas).with_metadata(metadata), len(trials)
    missing = pa.nulls(count, pa.float64())

    def floats(values: np.ndarray | None) -> pa.Array:
        # `pa.array` gives up the GIL and queues for it again, once for each column of each cell.
        if values is None:
            return missing
        return pa.Array.from_buffers(pa.float64(), count, [None, pa.py_buffer(np.ascontiguousarray(values, float))])

    arrays = [
        np.repeat(list(cells), count),
        np.tile(np.arange(trials.start, trials.stop, dtype=np.int32), len(cells)),
        *(pa.chunked_array([floats(cell.get(name)) for cell in cells.values()]) for name in schema.names[2:-1]),
        np.concatenate([cell["degenerate"] for cell in cells.values()]),
    ]
    sink = pa.BufferOutputStream()
    # Random digits do not compress, and trying would take longer than the fastest studies do.
    pq.write_table(
        pa.table(arrays, schema),
        sink,
        row_group_size=count * cells_per_group(all_trials),
        compression={name: "snappy" if name in _REPEATED else "none" for name in schema.names},
        use_dictionary=False,
        column_encoding={"cell": "DELTA_BINARY_PACKED", "trial": "DELTA_BINARY_PACKED"},
        write_statistics=["cell"],
        write_batch_size=16_384,
    )
    return sink.getvalue()


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


class BlockFile(NamedTuple):
    """A block's name says what it holds, and ends in the checksum of its bytes.

    It starts with `_` while it is no part of the folder's summary: readers of Parquet folders skip such names.
    """

    job: str
    start: int
    stop: int
    path: Path

    @classmethod
    def named(cls, folder: Path, job: str, start: int, stop: int, content: bytes) -> Self:
        return cls(job, start, stop, folder / f"{job}-{start:09d}-{stop:09d}-{checksum(content)}.parquet")

    @classmethod
    def parse(cls, path: Path) -> Self | None:
        match = _NAME.fullmatch(path.name)
        return cls(match[1], int(match[2]), int(match[3]), path) if match else None

    def shown(self, is_shown: bool) -> Self:
        return self._replace(path=self.path.with_name("_" * (not is_shown) + self.path.name.removeprefix("_")))

    def is_intact(self) -> bool:
        return self.path.stem.endswith(checksum(self.path.read_bytes()))


def gaps(files: Sequence[BlockFile], trials: int) -> list[range]:
    """The trials that a job's files lack."""
    ordered = sorted(files)
    found = map(range, [0, *(file.stop for file in ordered)], [*(file.start for file in ordered), trials])
    return [gap for gap in found if gap]


def read_block(file: BlockFile) -> list[Columns]:
    """Each cell's columns; those that are null for it are left out."""
    with pq.ParquetFile(file.path) as source:
        table, count = source.read(use_threads=False).drop_columns(["cell", "trial"]), file.stop - file.start
    cells = (table.slice(first, count) for first in range(0, len(table), count))
    return [{name: cell[name].to_numpy() for name in table.column_names if not cell[name].null_count} for cell in cells]


def block_libraries(files: Sequence[BlockFile]) -> list[dict[str, str]]:
    """The versions that computed the blocks."""
    return _libraries([pq.read_metadata(file.path) for file in files])


def _libraries(footers: Sequence[pq.FileMetaData]) -> list[dict[str, str]]:
    return [json.loads(text) for text in {footer.metadata[b"versions"] for footer in footers}]


class BlockReader:
    """Reads one job's cells back, in the order of their trials."""

    def __init__(self, files: Sequence[BlockFile], n_cells: int) -> None:
        self.files, self.n_cells = sorted(files), n_cells
        self.footers = [pq.read_metadata(file.path) for file in self.files]
        self.trials = self.files[-1].stop
        self.per_group = self.footers[0].row_group(0).num_rows // self.files[0].stop

    @property
    def libraries(self) -> list[dict[str, str]]:
        """The versions that computed the blocks."""
        return _libraries(self.footers)

    @property
    def groups(self) -> list[range]:
        """The numbers of the cells that are read together."""
        return [
            range(first, min(first + self.per_group, self.n_cells)) for first in range(0, self.n_cells, self.per_group)
        ]

    def cells(self, group: range) -> Iterator[Mapping[str, np.ndarray]]:
        """Each cell's columns; those that are null for it are left out."""
        names = [name for name in self.footers[0].schema.names if name not in ("cell", "trial", *_TERMS)]
        first = self._part(0, group, names)
        names = [name for name in names if first[name].null_count < len(first)]
        if self.trials > WHOLE_TRIALS:
            yield _LazyColumns(self, group, names)
            return
        for columns in self.read(group, names, first):
            for values in columns.values():
                values.flags.writeable = False  # several readers may get them
            yield columns

    def _part(self, number: int, group: range, names: list[str]) -> pa.Table:
        with pa.OSFile(str(self.files[number].path)) as source:
            file = pq.ParquetFile(source, metadata=self.footers[number], pre_buffer=False)
            return file.read_row_group(group.start // self.per_group, names, use_threads=False)

    def read(self, group: range, names: list[str], first: pa.Table | None = None) -> list[Columns]:
        """These columns of each cell that has them. `first` is the first file's part, if it has been read."""
        cells = [
            {name: np.empty(self.trials, bool if name == "degenerate" else float) for name in names} for _ in group
        ]
        for number, file in enumerate(self.files):
            part, count = self._part(number, group, names) if number or first is None else first, file.stop - file.start
            for name in names:
                column = part[name].chunk(0) if part[name].num_chunks == 1 else part[name].combine_chunks()
                for place, cell in enumerate(cells):
                    if (values := column.slice(place * count, count)).null_count:
                        cell.pop(name, None)
                    elif name in cell:
                        cell[name][file.start : file.stop] = values.to_numpy(zero_copy_only=False)
        return cells


@dataclass
class _LazyColumns(Mapping[str, np.ndarray]):
    reader: BlockReader
    group: range
    names: list[str]

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.names:
            raise KeyError(name)
        return self.reader.read(self.group, [name])[0][name]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
