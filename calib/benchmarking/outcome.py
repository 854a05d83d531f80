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
from calib.reporting.formats import Format, render_paragraph, render_table
from calib.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDE_ENOUGH = 200  # characters: a league's lines cannot be folded


@dataclass(frozen=True, repr=False)
class Benchmark:
    """A test beside the stored rivals. It prints as a league table.

    Attributes
    ----------
    suite : str
    alpha : float
    designs : list of Standing
        Yours and the rivals', the safest first. `yours` has the former.
    failures : list of dict
        For each problem where your test fails, the worst first: `problem`, `design`, `type1`, `type1_se`, and
        `study`, which `calib.run` takes.
    notes : list of str
        What was left out, and why.
    result : Result
        Your test's own study.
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
        """The league table as "text", "markdown" or "latex"."""
        return render_table(league_table(self.designs, self._title, self.alpha), format, _WIDE_ENOUGH)

    def to_latex(self) -> str:
        return self.table("latex")

    def kinds_table(self, format: Format = "text") -> str:
        """Your test by kind of problem."""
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
        """Power against the share of problems that fail."""
        return power_against_safety(self.designs, self._title)

    def methods(self, format: Format = "text") -> str:
        """A methods paragraph as "text", "markdown" or "latex"."""
        rivals, version = sum(not one.is_yours for one in self.designs), self.result.versions.get("cvcalib", "")
        ran = (
            f"We ran {listed(f'{one.label} ({one.fits} fits)' for one in self.yours)} on {len(self._problems)} "
            f"problems of the suite '{self.suite}' of cvcalib {version}, with {self.result.study['trials']:,} "
            f"trials each, and compared it with the stored results of {rivals} other designs on the same data "
            f"sets ({TRIALS:,} trials each)."
        )
        return render_paragraph(" ".join([ran, scoring_in_words(self.suite, self.alpha), *self.notes]), format)

    def to_dict(self) -> dict[str, Any]:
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
        """Write benchmark.md, league.tex, the figure and failures/ in a folder, and return the report's path."""
        from calib.figures import save_figure

        save_figure(figure := self.plot(), folder / "figures" / "league")
        (folder / "league.tex").write_text(f"{self.to_latex()}\n\n{self.methods('latex')}\n", encoding="utf-8")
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
