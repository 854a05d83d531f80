"""The trials of a finished study, read by the summary's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from calib._base.errors import InputError
from calib.storage.blocks import GROUP_ROWS, BlockFile, BlockReader, gaps, limit_columns
from calib.storage.folder import TRIALS
from calib.storage.summary_view import Row

_MOST_KEPT_BYTES = 128_000_000
_ARRAY_BYTES = 500  # beside its values


@dataclass
class StoredTrials:
    folder: Path
    jobs: dict[str, list[int]]  # each job's cells
    count: int
    alphas: list[float]
    _checked: dict[str, list[BlockFile]] = field(default_factory=dict)
    # Figures and claims ask for a few cells of the same files again and again.
    _readers: dict[str, BlockReader] = field(default_factory=dict)
    _kept: dict[tuple[str, range], list[Mapping[str, np.ndarray]]] = field(default_factory=dict)
    _kept_bytes: int = 0

    def limit_columns(self, row: Row) -> tuple[str, str]:
        """The names of the ends of the accepted nulls, at the row's alpha."""
        return limit_columns(self.alphas.index(row["alpha"]))

    def paths(self) -> list[Path]:
        self._require_trials()
        return [block.path for job in self.jobs for block in self._blocks(job)]

    def _require_trials(self) -> None:
        if not self.jobs:
            raise InputError(f"{self.folder} joins several studies, whose trials are in parts/NAME; open one of those")

    @cached_property
    def _files(self) -> dict[str, list[BlockFile]]:
        files: dict[str, list[BlockFile]] = {}
        for block in filter(None, map(BlockFile.parse, sorted((self.folder / TRIALS).glob("*.parquet")))):
            files.setdefault(block.job, []).append(block)
        return files

    def _blocks(self, job: str) -> list[BlockFile]:
        """Checked job by job, so that a figure of a few rows need not read every file."""
        if job not in self._checked:
            intact = [block for block in self._files.get(job, []) if block.is_intact()]
            if gaps(intact, self.count):
                raise InputError(
                    f"{self.folder / TRIALS} has missing or damaged blocks; load it again if it has grown, or "
                    "else run the study again on this folder"
                )
            self._checked[job] = intact
        return self._checked[job]

    def each(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Mapping[str, np.ndarray]]]:
        """Each of these summary rows with its columns as arrays, in the order of the files."""
        self._require_trials()
        wanted: dict[int, list[Row]] = {}
        for row in rows:
            wanted.setdefault(row["cell"], []).append(row)
        for job, cells in self.jobs.items():
            if wanted.keys().isdisjoint(cells):
                continue
            if job not in self._readers:
                self._readers[job] = BlockReader(self._blocks(job), len(cells))
            for group in self._readers[job].groups:
                if not wanted.keys().isdisjoint(cells[group.start : group.stop]):
                    for number, trials in zip(group, self._cells(job, group), strict=True):
                        yield from ((row, trials) for row in wanted.get(cells[number], []))

    def _cells(self, job: str, group: range) -> Iterable[Mapping[str, np.ndarray]]:
        if (job, group) not in self._kept:
            cells = self._readers[job].cells(group)
            if self.count > GROUP_ROWS or self._kept_bytes > _MOST_KEPT_BYTES:
                return cells
            self._kept[job, group] = list(cells)
            for columns in self._kept[job, group]:
                for values in columns.values():
                    values.flags.writeable = False
                    self._kept_bytes += values.nbytes + _ARRAY_BYTES
        return map(dict, self._kept[job, group])
