"""A finished study, read from its folder. Only Parquet files are read, and nothing in them is run or imported."""

import atexit
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from calib.errors import InputError
from calib.rates import AcceptedNulls, pvalues_at_truth, rate
from calib.storage.blocks import BlockFile, BlockReader, gaps, limit_columns
from calib.storage.folder import SUMMARY, TRIALS
from calib.storage.provenance import check_format
from calib.storage.summary_columns import MEASURED_COLUMNS

Row = dict[str, Any]


class Result:
    """The results of a study.

    Attributes
    ----------
    summary : pyarrow.Table
        One row per problem, test, setting and alpha.
    folder : pathlib.Path
        Where the files are.
    study, versions : dict
        The study as it ran, and the versions of the libraries that ran it.
    notes : list of str
        What a reader must know about the data.
    """

    def __init__(self, folder: Path, scratch: TemporaryDirectory[str] | None = None) -> None:
        self.folder, self._scratch = folder, scratch  # a temporary folder lives as long as its result
        path = folder / SUMMARY
        if not path.is_file():
            raise InputError(f"{folder} holds no {SUMMARY}; name a results folder, or finish its run")
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                self.summary = file.read(use_threads=False)
            metadata = self.summary.schema.metadata
            check_format(path, metadata)
            self.study, self.versions, self.notes, self._jobs = (
                json.loads(metadata[key]) for key in (b"study", b"versions", b"notes", b"jobs")
            )
        except InputError:
            raise
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}); run the study again on this folder to mend it") from None

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r}, rows={len(self.summary)})"

    def rows(self, **where: Any) -> list[Row]:
        """The summary's rows as dicts: those with the given values, as in ``rows(test="corrected_t", k=15)``."""
        for key in where:
            if key not in self.summary.column_names:
                raise InputError(
                    f"{key} is no column of the summary; use one of: {', '.join(self.summary.column_names)}"
                )
        return [row for row in self._rows if all(row[key] == value for key, value in where.items())]

    @cached_property
    def _rows(self) -> list[Row]:
        return self.summary.to_pylist()

    @property
    def has_trials(self) -> bool:
        """False for a folder that was shared without its trials."""
        return any((self.folder / TRIALS).glob("*.parquet"))

    @cached_property
    def _blocks(self) -> dict[str, list[BlockFile]]:
        blocks: dict[str, list[BlockFile]] = {job: [] for job in self._jobs}
        for block in filter(None, map(BlockFile.parse, sorted((self.folder / TRIALS).glob("*.parquet")))):
            if block.job in blocks and block.is_intact():
                blocks[block.job].append(block)
        if any(gaps(files, self.study["trials"]) for files in blocks.values()):
            raise InputError(
                f"{self.folder / TRIALS} has missing or damaged blocks; run the study again on this folder"
            )
        return blocks

    @cached_property
    def trials(self) -> Any:
        """A `pyarrow.dataset.Dataset` with one row per cell and trial; `cell` joins it to the summary."""
        from pyarrow.dataset import dataset

        if self._scratch:
            atexit.register(self._scratch.cleanup)  # the dataset reads lazily, and may outlive this result
        return dataset([str(block.path) for files in self._blocks.values() for block in files], format="parquet")

    def each_trials(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Mapping[str, np.ndarray]]]:
        """Each of these summary rows with its columns of `trials` as arrays, in the order of the files."""
        wanted: dict[int, list[Row]] = {}
        for row in rows:
            wanted.setdefault(row["cell"], []).append(row)
        for job, cells in self._jobs.items():
            if wanted.keys().isdisjoint(cells):
                continue
            reader = BlockReader(self._blocks[job], len(cells))
            for group in reader.groups:
                if not wanted.keys().isdisjoint(cells[group.start : group.stop]):
                    for number, trials in zip(group, reader.cells(group), strict=True):
                        yield from ((row, trials) for row in wanted.get(cells[number], []))

    def pvalues(self, row: Row, against: str = "truth") -> np.ndarray | None:
        """Each trial's p-value against "truth" or "zero", as a row's `type1` or `power` counts them, if it has one."""
        if against not in ("truth", "zero"):
            raise InputError(f"against = {against!r}: use 'truth' or 'zero'")
        _, trials = next(self.each_trials([row]))
        return pvalues_at_truth(trials, row["zero_is_true"]) if against == "truth" else trials.get("p_zero")

    def rejection_rate(self, null: ArrayLike, rows: Iterable[Row] | None = None) -> pa.Table:
        """How often each test rejects each null value, on the stored trials.

        Parameters
        ----------
        null : array_like
            Values of `a`'s advantage or, for one learner, of its score.
        rows : list of dict, optional
            Summary rows, from `rows`. By default all.

        Returns
        -------
        pyarrow.Table
            For each row and null: the columns that name the row, `truth`, `null`, `rate`, `rate_se`, `rate_low` and
            `rate_high`. Tests that cannot move their null, such as McNemar's, are left out.
        """
        nulls = np.asarray(null, float).ravel()
        if not np.isfinite(nulls).all():
            raise InputError(f"null = {null!r}: should be finite numbers")
        rows, curves = self._rows if rows is None else list(rows), {}
        for row, trials in self.each_trials(rows):
            low, high = limit_columns(self.study["alpha"].index(row["alpha"]))
            if low in trials:
                curves[id(row)] = AcceptedNulls(trials[low].copy(), trials[high].copy()).rejections(nulls).tolist()
        named = [
            field
            for field in self.summary.schema
            if field.name not in MEASURED_COLUMNS or field.name in ("cell", "truth")
        ]
        added = ["null", "rate", "rate_se", "rate_low", "rate_high"]
        points = [
            row | dict(zip(added, (value, *rate(hits, row["trials"])), strict=True))
            for row in rows
            for value, hits in zip(nulls, curves.get(id(row), []), strict=False)
        ]
        return pa.Table.from_pylist(points, pa.schema([*named, *((name, pa.float64()) for name in added)]))


def load(folder: str | PathLike[str]) -> Result:
    """Open the results that `calib.run` left in a folder."""
    return Result(Path(folder))
