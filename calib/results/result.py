"""A finished study, read from its folder. Only Parquet files are read, and nothing in them is run or imported."""

import atexit
import json
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.rates import AcceptedNulls, pvalues_at_truth, rate
from calib.reporting.formats import Format, render_paragraph, render_table
from calib.reporting.methods import methods_paragraph
from calib.reporting.table import USUAL_COLUMNS, summary_table
from calib.results.rate_differences import RateDifferences, rate_differences
from calib.storage.folder import SUMMARY, TRIALS
from calib.storage.provenance import check_format
from calib.storage.stored_trials import StoredTrials
from calib.storage.summary_columns import MEASURED_COLUMNS, with_every_key
from calib.storage.summary_view import Row, SummaryView

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pyarrow.dataset import Dataset


class Result:
    """The results of a study.

    Attributes
    ----------
    summary : pyarrow.Table
        One row per problem, test, setting and alpha.
    folder : pathlib.Path
        Where the files are.
    study, resolved, versions : dict
        The study as it was given; the same with every sweep and default filled in; the libraries that ran it.
    other_versions : list of dict
        Where the libraries of a worker, or of an earlier start, differed from `versions`.
    notes : list of str
        What a reader must know about the data.
    """

    def __init__(self, folder: Path, scratch: TemporaryDirectory[str] | None = None) -> None:
        self.folder, self._scratch = folder, scratch
        # A temporary folder lives as long as its result.
        self._cleanup = weakref.finalize(self, scratch.cleanup) if scratch else None
        path = folder / SUMMARY
        if not path.is_file():
            raise InputError(f"{folder} holds no {SUMMARY}; name a results folder, or finish its run")
        try:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                self.summary = with_every_key(file.read(use_threads=False))
            metadata = self.summary.schema.metadata
            check_format(path, metadata)
            self.study, self.resolved, self.versions, self.notes, jobs = (
                json.loads(metadata[key]) for key in (b"study", b"resolved", b"versions", b"notes", b"jobs")
            )
            self.stored = StoredTrials(folder, jobs, self.study["trials"], self.study["alpha"])
            self.other_versions = json.loads(metadata.get(b"other_versions", "[]"))
        except InputError:
            raise
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}); run the study again on this folder to mend it") from None

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r}, rows={len(self.summary)})"

    def rows(self, **where: object) -> list[Row]:
        """The summary's rows as dicts: those with the given values, as in ``rows(test="corrected_t", k=15)``."""
        for key in where:
            if key not in self.summary.column_names:
                raise InputError(
                    f"{key} is no column of the summary; use one of: {', '.join(self.summary.column_names)}"
                )
        return [dict(row) for row in self._rows if where.items() <= row.items()]

    @cached_property
    def _rows(self) -> list[Row]:
        return self.summary.to_pylist()

    @property
    def has_trials(self) -> bool:
        """False for a folder that was shared without its trials."""
        return any((self.folder / TRIALS).glob("*.parquet"))

    @cached_property
    def trials(self) -> "Dataset":
        """One row per cell and trial; `cell` joins it to the summary."""
        from pyarrow.dataset import dataset

        if self._scratch and self._cleanup:
            self._cleanup.detach()
            atexit.register(self._scratch.cleanup)  # the dataset reads lazily, and may outlive this result
        return dataset([*map(str, self.stored.paths())], format="parquet")

    def each_trials(self, rows: Iterable[Row]) -> Iterator[tuple[Row, Mapping[str, np.ndarray]]]:
        """Each of these summary rows with its columns of `trials` as arrays, in the order of the files."""
        return self.stored.each(rows)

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
            low, high = self.stored.limit_columns(row)
            if low in trials:
                curves[id(row)] = AcceptedNulls(trials[low].copy(), trials[high].copy()).rejections(nulls).tolist()
        named = [
            field
            for field in self.summary.schema
            if field.name not in MEASURED_COLUMNS or field.name in ("cell", "truth")
        ]
        shown = [row for row in rows if id(row) in curves]
        table = pa.Table.from_pylist(shown, pa.schema(named)).take(np.arange(len(shown)).repeat(len(nulls)))
        rates = np.reshape([rate(hits, row["trials"]) for row in shown for hits in curves[id(row)]], (-1, 4))
        added = ["null", "rate", "rate_se", "rate_low", "rate_high"]
        for name, values in zip(added, [np.tile(nulls, len(shown)), *rates.T], strict=True):
            table = table.append_column(name, pa.array(values))
        return table

    def grid(self, **where: object) -> SummaryView:
        """The rows with the given values, and the keys that tell them apart. Tables and figures start from it."""
        if not (rows := self.rows(**where)):
            asked = ", ".join(f"{key} = {value!r}" for key, value in where.items())
            valid = "; ".join(f"{key}: {', '.join(self._values(key))}" for key in where)
            raise InputError(f"no row has {asked}; the summary has {valid}")
        return SummaryView.of(rows, self.resolved["problem"])

    def _values(self, key: str) -> list[str]:
        return list(dict.fromkeys(repr(row[key]) for row in self._rows))[:20]

    def plot(self, **where: object) -> "dict[str, Figure]":
        """The Matplotlib figures that the study's sweep supports, by name. Each one's label is its caption.

        Keywords choose rows, as in `rows`. Figures that need the trials are left out if the folder has none.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> list(result.plot())
        ['type1_by_k', 'rejection_curve', 'pvalue_qq']
        """
        from calib.figures.choice import plots_of

        plots = plots_of(self.stored, self.grid(**where))
        return {plot.name: plot.figure() for plot in plots if self.has_trials or not plot.needs_trials}

    def table(
        self,
        format: Format = "text",
        columns: Sequence[str] = USUAL_COLUMNS,
        *,
        width: int | None = None,
        **where: object,
    ) -> str:
        """The summary as a table to read or to paste, each rate with its Monte Carlo error.

        Parameters
        ----------
        format : "text", "markdown" or "latex"
        columns : list of str
            Measured columns of the summary. The keys that vary come before them; the others are stated once.
        width : int, optional
            Of the text, in characters. By default the terminal's.
        **where
            Choose rows, as in `rows`.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> print(result.table("markdown", ["fits"]).split("\\n\\n")[1])
        | test | k | fits |
        |:--|--:|--:|
        | corrected_t | 5 | 5 |
        | corrected_t | 15 | 15 |
        """
        return render_table(summary_table(self.grid(**where), columns), format, width)

    def to_markdown(self, columns: Sequence[str] = USUAL_COLUMNS, **where: object) -> str:
        """`table` in Markdown."""
        return self.table("markdown", columns, width=None, **where)

    def to_latex(self, columns: Sequence[str] = USUAL_COLUMNS, **where: object) -> str:
        """`table` in LaTeX, with booktabs' rules."""
        return self.table("latex", columns, width=None, **where)

    def methods(self, format: Format = "text") -> str:
        """A methods paragraph that describes the study as it ran, as "text", "markdown" or "latex"."""
        return render_paragraph(
            methods_paragraph(self.grid().rows, self.study, self.resolved, self.versions, self.notes), format
        )

    def rate_difference(self, first: str | Row, second: str | Row, **where: object) -> RateDifferences:
        """One test's Type I error and power minus another's, with the error of their pairing, trial by trial.

        Parameters
        ----------
        first, second : str or dict
            Two tests' names, or two rows from `rows`. Names pair every two rows of one problem and alpha that agree on
            the keys swept for both tests.
        **where
            Choose rows, as in `rows`.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": ["resampled_t", "corrected_t"]}})
        >>> (pair,) = result.rate_difference("resampled_t", "corrected_t").rows
        >>> pair["type1_difference"] > 3 * pair["type1_difference_se"]
        True
        """
        return rate_differences(self.grid(**where), self.rows(**where), self.stored, first, second)


def load(folder: str | PathLike[str]) -> Result:
    """Open the results that `calib.run` left in a folder."""
    return Result(Path(folder))
