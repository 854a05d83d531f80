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
from calib.reporting.bibliography import Bibliography, MethodsFormat
from calib.reporting.formats import Format, render_table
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
    """The results of a study, as `run` and `load` return them.

    Attributes
    ----------
    summary
        A PyArrow table with one row for each problem, test, setting and alpha. Its columns include `truth`, `type1`
        (the Type I error) and `power`, each with its standard error, as in `type1_se`. Where `zero_is_true`, the
        learners tie and `power` merely repeats the Type I error.
    trials
        A PyArrow dataset with every trial's estimate and p-values. Its column `cell` joins it to the summary.
    has_trials
        False for a folder that was shared without its trials.
    folder
        Where the files are.
    study, resolved, versions
        Dicts: the study as it was given; the same with every default and every value of a list filled in; and the
        versions of the libraries that ran it.
    other_versions
        Where the libraries of a worker, or of an earlier start, differed from `versions`.
    notes
        What a reader must know about the data, in sentences.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
    >>> result.summary.select(["test", "k", "truth"]).to_pylist()[0]
    {'test': 'corrected_t', 'k': 5, 'truth': 0.0}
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
            self._cites = json.loads(metadata.get(b"cites", "[]"))
        except InputError:
            raise
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}); run the study again on this folder to mend it") from None

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r}, rows={len(self.summary)})"

    def rows(self, **where: object) -> list[Row]:
        """The summary's rows, as dicts.

        Parameters
        ----------
        **where
            Keep only the rows with these values, as in ``test="corrected_t", k=15``.

        Returns
        -------
        list of dict
            Each has all the summary's columns.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> [(row["k"], row["n_train"]) for row in result.rows(k=15)]
        [(15, 240)]
        """
        for key in where:
            if key not in self.summary.column_names:
                raise InputError(
                    f"{key} is not a column of the summary; use one of: {', '.join(self.summary.column_names)}"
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
        """Go through the trials behind some rows of the summary, without loading them all at once.

        Parameters
        ----------
        rows
            Rows from `rows`.

        Returns
        -------
        iterator of (dict, mapping)
            Each row, with its columns of `trials` as arrays. They come in the order of the files.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> [(row["k"], len(trials["estimate"])) for row, trials in result.each_trials(result.rows(k=5))]
        [(5, 200)]
        """
        return self.stored.each(rows)

    def pvalues(self, row: Row, against: str = "truth") -> np.ndarray | None:
        """Each trial's p-value, for one row of the summary.

        Parameters
        ----------
        row
            A row from `rows`.
        against
            "truth" for the p-values that the Type I error counts, or "zero" for those that the power counts.

        Returns
        -------
        ndarray or None
            None if the test has no such p-value.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> result.pvalues(result.rows()[0]).shape
        (200,)
        """
        if against not in ("truth", "zero"):
            raise InputError(f"against = {against!r}: use 'truth' or 'zero'")
        _, trials = next(self.each_trials([row]))
        return pvalues_at_truth(trials, row["zero_is_true"]) if against == "truth" else trials.get("p_zero")

    def rejection_rate(self, null: ArrayLike, rows: Iterable[Row] | None = None) -> pa.Table:
        """How often each test rejects each of some null hypotheses, on the stored trials.

        Parameters
        ----------
        null
            Values of the advantage of `a` or, for one learner, of its score.
        rows
            Rows from `rows`; by default all.

        Returns
        -------
        pyarrow.Table
            For each row and null: the columns that name the row, `truth`, `null`, `rate`, `rate_se`, `rate_low` and
            `rate_high`. Tests that cannot move their null, such as McNemar's, are left out.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> at_truth, far_off = result.rejection_rate([0, 0.5], result.rows(k=15))["rate"].to_pylist()
        >>> at_truth < 0.1, far_off
        (True, 1.0)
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
        """Some rows of the summary, with the settings that tell them apart. Tables and figures start from it.

        Parameters
        ----------
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        SummaryView
            With the `rows`, and the names of the `keys` that identify a row.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> len(result.grid(k=5).rows)
        1
        """
        if not (rows := self.rows(**where)):
            asked = ", ".join(f"{key} = {value!r}" for key, value in where.items())
            valid = "; ".join(f"{key}: {', '.join(self._values(key))}" for key in where)
            raise InputError(f"no row has {asked}; the summary has {valid}")
        return SummaryView.of(rows, self.resolved["problem"])

    def _values(self, key: str) -> list[str]:
        return list(dict.fromkeys(repr(row[key]) for row in self._rows))[:20]

    def plot(self, **where: object) -> "dict[str, Figure]":
        """Draw the figures that suit this study, such as the Type I error against each setting that it varies.

        Parameters
        ----------
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        dict
            Matplotlib figures by name. Each one's label (`get_label`) is its caption. Those that need the trials are
            left out if the folder has none.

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
        """The summary as a table to read or to paste, each rate with its Monte Carlo standard error.

        No power is shown where the learners tie.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".
        columns
            The results to show: columns of the summary. The settings that vary come before them, and the others are
            stated once.
        width
            The width of a text table, in characters. By default the terminal's.
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        str
            The table, with notes that explain it.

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
        """`table` in Markdown.

        Parameters
        ----------
        columns
            The results to show, as in `table`.
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        str
            The table, with notes that explain it.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> "| corrected_t | 15 |" in result.to_markdown(["type1"])
        True
        """
        return self.table("markdown", columns, width=None, **where)

    def to_latex(self, columns: Sequence[str] = USUAL_COLUMNS, **where: object) -> str:
        """`table` in LaTeX.

        Parameters
        ----------
        columns
            The results to show, as in `table`.
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        str
            The table with its caption. Its first line names the LaTeX packages that it needs.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> print(result.to_latex().splitlines()[0])
        % Needs \\usepackage{booktabs}.
        """
        return self.table("latex", columns, width=None, **where)

    def methods(self, format: MethodsFormat = "text") -> str:
        """A paragraph for a paper's methods section, which says how the study ran; or the BibTeX for it.

        Parameters
        ----------
        format
            "text", "markdown" or "latex" for the paragraph; "bibtex" for the BibTeX entries of cvcalib and of every
            work that the paragraph cites.

        Returns
        -------
        str
            The paragraph, or the entries.

        Examples
        --------
        >>> import calib
        >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
        >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
        >>> "corrected_t is the corrected resampled t test (Nadeau and Bengio, 2003)" in result.methods()
        True
        >>> [line for line in result.methods("bibtex").splitlines() if line.startswith("@")]
        ['@misc{cvcalib,', '@article{dietterich1998,', '@article{nadeau2003,']
        """
        paragraph, works = self._methods
        return works.render(paragraph, format)

    @cached_property
    def _methods(self) -> tuple[str, Bibliography]:
        return methods_paragraph(self.grid().rows, self.study, self.resolved, self.versions, self.notes, self._cites)

    def rate_difference(self, first: str | Row, second: str | Row, **where: object) -> RateDifferences:
        """One test's Type I error and power minus another's.

        Both tests saw the same data sets, so the standard error comes from pairing them trial by trial.

        Parameters
        ----------
        first, second
            Two tests' names, or two rows from `rows`. With names, rows are paired if they have the same problem and
            alpha, and agree on the settings that are varied for both tests.
        **where
            Use only the rows of the summary with these values, as in `rows`.

        Returns
        -------
        RateDifferences
            It prints as a table. Its `rows` hold `type1_difference`, `power_difference` and their `_se`.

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
    """Open the results that `run` left in a folder. Nothing in it is run or imported.

    Parameters
    ----------
    folder
        The folder that was given to `run` as `out`.

    Returns
    -------
    Result
        The same results.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> result = calib.run({"problem": problem, "test": {"name": "corrected_t", "k": [5, 15]}}, trials=200)
    >>> calib.load(result.folder).rows() == result.rows()
    True
    """
    return Result(Path(folder))
