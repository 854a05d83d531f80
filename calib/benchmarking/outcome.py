"""What `calib.benchmark` returns."""

import json
import re
import shutil
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from calib._base.types import Block
from calib.benchmarking.display import league_table, power_against_safety, scoring_in_words
from calib.benchmarking.league import League, Standing, standings_by_kind, type1_of
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.suites import SEED, TRIALS
from calib.reporting import format_rate, listed, markdown_table, markdown_text
from calib.reporting.bibliography import Bibliography, MethodsFormat
from calib.reporting.formats import Format, render_table
from calib.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDE_ENOUGH = 200  # characters: a league's lines cannot be folded


@dataclass(frozen=True, repr=False)
class Benchmark:
    """What `benchmark` returns: your test beside the established ones. It prints as a ranking.

    A *design* is a test with its splits. It *fails* on a problem if its Type I error there is clearly above 1.2 alpha.

    Attributes
    ----------
    suite, alpha
        The name of the set of problems, and the significance level.
    designs
        A `Standing` for each design, yours and the others, those that fail least first.
    yours
        Those of them that are yours.
    by_kind
        `designs` again for each kind of problem, by its name.
    failures
        A dict for each problem on which your test fails, the worst first: `problem`, `design`, `type1`, `type1_se`, and
        `study`, which `run` takes.
    notes
        What was left out, and why.
    result
        The `Result` of your test's own study.

    Examples
    --------
    >>> import calib
    >>> ranking = calib.benchmark("kfold_t", k=3, trials=2, workers=1)  # far too few trials to judge by
    >>> ranking.table().splitlines()[0]
    'Suite quick: 48 problems, at alpha = 0.05.'
    >>> ranking.kinds_table().splitlines()[0]
    'kfold_t (uncorrected), k=3, by kind of problem.'
    >>> "booktabs" in ranking.to_latex(), "@article{dietterich1998," in ranking.methods("bibtex")
    (True, True)
    >>> ranking.to_dict()["suite"], ranking.plot().get_label()[:28]
    ('quick', 'Up and to the left is better')
    >>> ranking.write(ranking.result.folder).name
    'benchmark.md'
    """

    suite: str
    alpha: float
    notes: list[str]
    result: Result
    _league: League
    _problems: list[SuiteProblem]
    _test: Block

    @cached_property
    def designs(self) -> list[Standing]:
        return self._league.standings()

    @property
    def yours(self) -> list[Standing]:
        return [one for one in self.designs if one.is_yours]

    @cached_property
    def by_kind(self) -> dict[str, list[Standing]]:
        """`designs` for each kind of problem."""
        return standings_by_kind(self._league, self._problems)

    @cached_property
    def failures(self) -> list[dict[str, Any]]:
        keys, league = {problem.name: problem.keys for problem in self._problems}, self._league
        failed = [row for row in league.rows if row.get("is_yours") and row["false_alarms"] and league.fails(row)]
        study = {"seed": SEED, "trials": self.result.study["trials"], "alpha": self.alpha, "test": [self._test]}
        return [
            {
                "problem": row["problem"],
                "design": {"test": row["test"], **json.loads(row["keys"])},
                "type1": type1_of(row).value,
                "type1_se": row["type1_se"],
                "study": study | {"problem": [keys[row["problem"]]]},
            }
            for row in sorted(failed, key=lambda row: -row["false_alarms"][0])
        ]

    @property
    def _title(self) -> str:
        return f"Suite {self.suite}: {len(self._problems)} problems, at alpha = {self.alpha:g}."

    def table(self, format: Format = "text") -> str:
        """The ranking of all the designs.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".

        Returns
        -------
        str
            The table, with notes that explain it.
        """
        return render_table(league_table(self.designs, self._title, self.alpha), format, _WIDE_ENOUGH)

    def to_latex(self) -> str:
        """`table` in LaTeX.

        Returns
        -------
        str
            The table with its caption. Its first line names the LaTeX packages that it needs.
        """
        return self.table("latex")

    def kinds_table(self, format: Format = "text") -> str:
        """How your test does on each kind of problem.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".

        Returns
        -------
        str
            A table for each of your designs.
        """
        tables = []
        for design in self.yours:
            own = {
                kind: one
                for kind, all_ in self.by_kind.items()
                for one in all_
                if one.is_yours and one.label == design.label
            }
            table = league_table([*own.values()], f"{design.label}, by kind of problem.", self.alpha, by=[*own])
            tables.append(render_table(table, format, _WIDE_ENOUGH))
        return "\n\n".join(tables)

    def plot(self) -> "Figure":
        """Draw each design's power against the share of problems on which it fails.

        Returns
        -------
        matplotlib.figure.Figure
            Its label (`get_label`) is a caption. Save it with `savefig`.
        """
        return power_against_safety(self.designs, self._title)

    def methods(self, format: MethodsFormat = "text") -> str:
        """A paragraph for a paper's methods section, which says how the benchmark ran; or the BibTeX for it.

        Parameters
        ----------
        format
            "text", "markdown" or "latex" for the paragraph; "bibtex" for the BibTeX entries of cvcalib and of every
            work that the paragraph cites.

        Returns
        -------
        str
            The paragraph, or the entries.
        """
        paragraph, works = self._methods
        return works.render(paragraph, format)

    @cached_property
    def _methods(self) -> tuple[str, Bibliography]:
        rivals, version = sum(not one.is_yours for one in self.designs), self.result.versions.get("cvcalib", "")
        works = Bibliography(version)
        sources = dict.fromkeys(one.keys["source"] for one in self._problems)
        tables = [f"{name} ({cited})" for name in sources if (cited := works.cite_table(name))]
        ran = (
            f"We ran {listed(f'{one.label} ({one.fits} fits)' for one in self.yours)} on {len(self._problems)} "
            f"problems of the suite '{self.suite}' of cvcalib {version}, with {self.result.study['trials']:,} "
            f"trials each, and compared it with the stored results of {rivals} other designs (tests with their "
            f"splits) on the same data sets ({TRIALS:,} trials each)."
        )
        tests = [one.test for one in (*self.yours, *self.designs)]
        sentences = [
            ran,
            works.cite_tests(tests, tests if any("groups" in one.kinds for one in self._problems) else ()),
        ]
        if tables:
            sentences.append(f"Some problems drew their rows from the public tables {listed(tables)}.")
        if "dietterich" in sources:
            sentences.append(f"Some used a simulated pair of learners ({works.cite('dietterich1998')}).")
        works.cite("wilson1927")
        return " ".join([*sentences, scoring_in_words(self.suite, self.alpha), *self.notes]), works

    def to_dict(self) -> dict[str, Any]:
        """The results as plain Python values, as ``calib benchmark --json`` prints them.

        Returns
        -------
        dict
            With `suite`, `alpha`, `designs`, `by_kind`, `failures`, `notes` and `methods`.
        """

        def flat(one: Standing) -> dict[str, Any]:
            return {"test": one.test, **one.keys, **asdict(one)}

        failures = [{key: value for key, value in one.items() if key != "study"} for one in self.failures]
        found = {
            "designs": [*map(flat, self.designs)],
            "by_kind": {kind: [*map(flat, own)] for kind, own in self.by_kind.items()},
        }
        return {
            "suite": self.suite,
            "alpha": self.alpha,
            **found,
            "failures": failures,
            "notes": self.notes,
            "methods": self.methods(),
        }

    def write(self, folder: Path) -> Path:
        """Write the report benchmark.md, league.tex, league.bib, the figure, and a study file for each failure.

        Parameters
        ----------
        folder
            Where to write them.

        Returns
        -------
        pathlib.Path
            The report's path.
        """
        from calib.figures import save_figure

        save_figure(figure := self.plot(), folder / "figures" / "league")
        (folder / "league.tex").write_text(f"{self.to_latex()}\n\n{self.methods('latex')}\n", encoding="utf-8")
        (folder / "league.bib").write_text(f"{self.methods('bibtex')}\n", encoding="utf-8")
        lines = [
            {"problem": one["problem"], "Type I error": format_rate(one["type1"], one["type1_se"]), "study": file}
            for one, file in zip(self.failures, self._write_failures(folder), strict=True)
        ]
        sections = {
            "League": self.table("markdown"),
            "Power against safety": f"![league](figures/league.png)\n\n{markdown_text(figure.get_label())}",
            "By kind of problem": self.kinds_table("markdown"),
            "Where it fails": markdown_table(lines) if lines else "On none of these problems.",
            "Methods": self.methods("markdown"),
            "References": self._methods[1].as_markdown(),
        }
        text = "\n\n".join(["# Benchmark", *(f"## {title}\n\n{body}" for title, body in sections.items())])
        (path := folder / "benchmark.md").write_text(text + "\n", encoding="utf-8")
        return path

    def _write_failures(self, folder: Path) -> list[str | None]:
        """A study file can name a function in a file, but not hold one that was passed in Python."""
        shutil.rmtree(folder / "failures", ignore_errors=True)
        files: list[str | None] = []
        for failure in self.failures:
            try:
                text = tomli_w.dumps(failure["study"])
            except TypeError:
                return [None] * len(self.failures)
            file = folder / "failures" / (re.sub(r"\W+", "-", failure["problem"]).strip("-") + ".toml")
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
            files.append(file.relative_to(folder).as_posix())
        return files

    def __repr__(self) -> str:
        return "\n\n".join([self.table(), self.kinds_table(), *self.notes])
