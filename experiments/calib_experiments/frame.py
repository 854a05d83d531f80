"""What a study's script is given, and what it hands back.

A study is a folder, and is found by its name (`nadeau_bengio/` is `calib reproduce nadeau-bengio`). A copy of one, from
`calib new`, runs as `calib reproduce FOLDER`. It holds study files and a script, `__init__.py`, which imports the
folder's other modules relatively::

    '''One line, which `calib list` shows.'''
    from calib_experiments.conclusions import conclusion
    from calib_experiments.estimates import rate
    from calib_experiments.frame import Findings, Run, Section

    RESULTS_TRIALS = 10_000  # for results/, which `python -m calib_experiments` builds; 1,000 if left out
    DATA = "a copy of ..."  # only if it reads `--data`
    PAPERS_KEYS = {"epsilon": "error_rate"}  # the paper's names for keys, which `--set` then takes too

    def reproduce(run: Run) -> Findings:
        size = rate(run.result, "type1", test="t_5x2cv")
        return Findings(
            "A title",
            [size.at_most("5x2cv keeps its level", 0.05)],
            [Section("A heading", "Markdown.", {"size": a_matplotlib_figure})],
            conclusions=[conclusion("5x2cv rejects too often", [size.side(0.05)], f"its Type I error is {size}")],
        )

- With one grid, call its file `study.toml`. It runs in OUT itself, before the script, and is `run.result`.
- With several, have no `study.toml`. `run.part("x")` runs `x.toml` in OUT/parts/x, and OUT/summary.parquet joins
  the parts' summaries, with a column `part`. (Beside a `study.toml`, parts run too, and are not joined.)
- What is no grid comes from `run.simulate`. Wrap it in `run.table`, so that it is stored and not computed twice.
- `--set` runs the study files without the script. A script that builds its studies in Python offers them for that as
  `grids()`, which returns each part's keys by its name.

`calib_experiments.estimates` gives differences and means of rates with their errors, for claims, and
`calib_experiments.conclusions` the sentences that follow from them.
Study files leave out `trials` and `seed`, which come from the command: by default 1,000 and 0.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
from matplotlib.figure import Figure

import calib
from calib.results.joined import PARTS, stored_table, write_table
from calib.study.study import read_keys
from calib_experiments.claims import Claim

__all__ = ["Claim", "Findings", "Run", "Section"]
MAIN = "study"


@dataclass(frozen=True)
class Section:
    """A part of the report: Markdown, and then figures, by the names of their files."""

    heading: str
    text: str = ""
    figures: dict[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """What a study found. Only `lead` and `sections` are Markdown; the rest is plain text.

    The terminal and the top of the report get the `terms` that the `conclusions` use, those, the claims that do not
    agree, what was `skipped`, and a `next_step`. Without conclusions, each test's rates are put into words. The report
    goes on with the `lead`, all the claims and the sections. `cites` are keys of calib's references.bib.
    """

    title: str
    claims: list[Claim]
    sections: list[Section]
    lead: str = ""
    skipped: list[str] = field(default_factory=list)
    conclusions: list[str] = field(default_factory=list)
    terms: str = ""
    next_step: str = ""
    cites: list[str] = field(default_factory=list)


@dataclass
class Run:
    """One run of the study in `folder`, with the command's options. `data` is the file that `--data` names."""

    folder: Path
    out: Path
    trials: int
    seed: int
    workers: int | None = None
    executor: Any = None
    progress: Callable[[str, int, int], None] | None = None
    data: Path | None = None
    parts: dict[str, calib.Result] = field(default_factory=dict)

    def keys(self, name: str = MAIN) -> dict[str, Any]:
        """The contents of a study file."""
        return read_keys(self.folder / f"{name}.toml")

    @cached_property
    def result(self) -> calib.Result:
        """The results of `study.toml`."""
        return self.run(self.study(self.keys()))

    def part(self, name: str, **keys: Any) -> calib.Result:
        """Run `name`.toml, if there is one, with these `keys` (`problem`, `test`, ...) in place of its own."""
        from_file = self.keys(name) if (self.folder / f"{name}.toml").is_file() else {}
        return self.run(self.study(from_file | keys), name)

    def study(self, keys: dict[str, Any]) -> calib.Study:
        """A checked study, with this run's trials and seed unless it has its own."""
        return calib.Study.read({"trials": self.trials, "seed": self.seed, "folder": self.folder} | keys)

    def run(self, study: calib.Study, part: str | None = None) -> calib.Result:
        """Run a study in OUT, or as a part."""
        out, progress = (self.out / PARTS / part, self._progress_of(part)) if part else (self.out, self.progress)
        result = calib.run(study, out, workers=self.workers, executor=self.executor, progress=progress)
        if part:
            self.parts[part] = result
        return result

    def simulate(self, problem: dict[str, Any], resampling: Any, **options: Any) -> Iterator[calib.ScoreBlock]:
        """`calib.simulate`, with this run's trials, seed, workers and progress."""
        given = {"trials": self.trials, "seed": self.seed, "workers": self.workers, "executor": self.executor} | options
        show, done = self._progress_of(problem.get("name", "simulation")), 0
        for block in calib.simulate(problem, resampling, folder=self.folder, **given):
            done += len(block.trials)
            show("trials", done, given["trials"])
            yield block

    def table(self, name: str, compute: Callable[[], list[dict[str, Any]] | pa.Table]) -> list[dict[str, Any]]:
        """The rows of OUT/`name`.parquet. They are computed unless this very script stored them, on this data."""
        path = self.out / f"{name}.parquet"
        if (table := stored_table(path, self.text)) is None:
            rows = compute()
            table = rows if isinstance(rows, pa.Table) else pa.Table.from_struct_array(pa.array(rows))
            write_table(path, table, self.text)
        return table.to_pylist()

    @cached_property
    def text(self) -> str:
        """What decides this run's numbers, as the provenance of its own tables."""
        digest = hashlib.sha256(self.data.read_bytes() if self.data else b"")
        for file in sorted(file for kind in ("py", "toml", "csv") for file in self.folder.glob(f"*.{kind}")):
            digest.update(file.read_bytes())
        return json.dumps(self.identity | {"files": digest.hexdigest()[:16]})

    @property
    def identity(self) -> dict[str, Any]:
        return {"reproduction": self.folder.name.replace("_", "-"), "seed": self.seed, "trials": self.trials}

    def _progress_of(self, name: str) -> Callable[[str, int, int], None]:
        return lambda stage, done, total: self.progress(f"{name}, {stage}", done, total) if self.progress else None
