"""The rows of a table as a population."""

import hashlib
import shlex
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import BeforeValidator, Field, PrivateAttr

from calib._base import limits
from calib._base.errors import GroupQuestion, InputError
from calib._base.seeds import Trials
from calib._base.settings import Task
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.learners.raw_table import RawTable
from calib.sources.source import Source
from calib.sources.table_draws import TableDraws
from calib.splitting.sample import Sample
from calib.tabular.features import CodedTable, code_table
from calib.tabular.reader import Sheet, read_sheet, typed_sheet
from calib_kernels.arrays import Seeds

Kind = Literal["classification", "regression"]
Columns = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


@dataclass(frozen=True)
class Population:
    coded: CodedTable

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.coded.X.data)
        digest.update(self.coded.y.data)
        digest.update(b"" if self.coded.groups is None else self.coded.groups.data)
        return digest.hexdigest()[:16]

    @cached_property
    def draws(self) -> TableDraws:
        return TableDraws(self.coded)


class TableShelf:
    """Reads each table of a study once, however many problems use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sheets: dict[object, Sheet] = {}
        self._read: dict[tuple[object, ...], Population] = {}
        self._raw: dict[CodedTable, RawTable] = {}

    def population(
        self,
        path: Any,
        label: str,
        kind: Kind | None,
        ignore: Sequence[str] = (),
        keep: Sequence[str] = (),
        groups: str | None = None,
    ) -> Population:
        key = _key(path), label, kind, (*ignore,), (*keep,), groups
        if key not in self._read:
            self._read[key] = Population(code_table(self.sheet(path), label, kind, ignore, keep, groups))
            limits.enforce("features", self._read[key].coded.X.shape[1], limits.FEATURES)
        return self._read[key]

    def raw(self, path: Any, coded: CodedTable) -> RawTable:
        if coded not in self._raw:
            self._raw[coded] = RawTable.of(path if _is_frame(path) else None, self.sheet(path), coded)
        return self._raw[coded]

    def sheet(self, path: Any) -> Sheet:
        if (key := _key(path)) not in self._sheets:
            is_file = isinstance(key, str)
            self._sheets[key] = read_sheet(self.folder / Path(path).expanduser()) if is_file else _as_sheet(path)
        return self._sheets[key]


def _key(path: Any) -> object:
    return str(path) if isinstance(path, str | Path) else id(path)


def _is_frame(data: Any) -> bool:
    return type(data).__module__.startswith("pandas")


def _as_sheet(data: Any) -> Sheet:
    try:  # an index is no feature, but one with a name may hold the groups
        table = pa.Table.from_pandas(data, preserve_index=any(data.index.names)) if _is_frame(data) else pa.table(data)
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"path: should be a file's path, a table, a DataFrame or a dict of columns ({error})"
        ) from None
    return typed_sheet(table)


class TableRows(Source):
    replace: bool = True
    _population: Population = PrivateAttr()

    @abstractmethod
    def open(self, shelf: TableShelf, kind: Kind | None) -> None:
        """Read the rows. `kind` is what the metric or the learners ask for, if they do."""

    @property
    def coded(self) -> CodedTable:
        return self._population.coded

    @property
    def task(self) -> Task:
        return Task(self._population.coded.X.shape[1], self._population.coded.n_classes)

    def seeds(self, trials: Trials, n: int) -> Seeds:
        return trials.seeds("data", "table", n)

    def draw(self, trials: Trials, n: int) -> Sample:
        return self._population.draws.sample(self.seeds(trials, n), n, self.replace)

    def draw_labels(self, trials: Trials, n: int) -> Sample:
        return self._population.draws.without_features.sample(self.seeds(trials, n), n, self.replace)

    def check(self, n: int) -> None:
        size, groups = len(self.coded.y), self.coded.groups
        if n > size:
            raise InputError(
                f"n = {n}: the table has {size} rows, and cannot show how learners do on more; use at most {size}"
            )
        if groups is not None and n <= (largest := np.bincount(groups).max()):
            raise InputError(f"n = {n}: n counts rows, and one group alone has {largest}; use more, up to {size}")

    def check_estimand(self, estimand: str, n: int, drawn: int) -> None:
        size = len(self.coded.y)
        needed = 2 * n if estimand == "fitted" and self.replace else drawn
        if needed > size:
            raise InputError(
                f"estimand = {estimand!r} is measured on rows beyond a data set's, so n = {n} needs a table of "
                f"{needed} rows, and this has {size}; use a smaller n, or estimand = 'expected'"
            )

    def has_unrelated_rows(self, n: int) -> bool:
        return not self.replace and self.coded.groups is None and n <= len(self.coded.y)

    def notes_on_size(self, n: int) -> list[str]:
        if n <= len(self.coded.y) / (2 if self.replace else 10):
            return []
        shared = "training rows" if self.replace else "rows"
        return [f"Data sets this large share many of the table's {shared}, so a Type I error can read too low."]

    def identity(self) -> dict[str, Any]:
        identity = {"source": self.name, "replace": self.replace, "data file": self._population.digest}
        # Trials that release 0.2.0 stored were trained on copies, and must not be taken over.
        return identity | ({"training rows": "distinct"} if self.replace else {})

    def with_key(self, key: str, value: float) -> Source:
        raise InputError(f"{key} = {value}: a table has no numeric key; use a learner's, such as b.flip")

    def notes(self) -> list[str]:
        return list(self._population.coded.notes)


class Table(TableRows):
    """Your own table: each data set is `n` of its rows, drawn at random, or whole groups of them."""

    name: ClassVar[str] = "table"
    path: Any
    label: str
    kind: Kind | None = None
    groups: str | None = None
    ignore: Columns = Field([])
    keep: Columns = Field([])

    def open(self, shelf: TableShelf, kind: Kind | None) -> None:
        columns = self.ignore, self.keep, self.groups
        self._population = shelf.population(self.path, self.label, self.kind or kind, *columns)

    def given_to(self, learner: Learner, shelf: TableShelf) -> Learner:
        """An estimator may take the raw rows, unless its `features` choose among the coded ones."""
        if isinstance(learner, Estimator) and learner.features is None and find_spec("pandas"):
            return learner.on_table(shelf.raw(self.path, self.coded))
        return learner

    def identity(self) -> dict[str, Any]:
        return super().identity() | ({"groups": self.coded.group_column} if self.groups else {})

    def refuse_unclear_columns(self, learners: Iterable[Learner]) -> None:
        """A learner that lists its `features` has left out what leaks. Groups matter to the splits all the same."""
        for name, why in self.coded.likely_groups.items():
            others, word = list(self.coded.likely_groups)[1:], shlex.quote(name)
            answers = [
                f"groups = {name!r} (--groups {word}).",
                f"ignore = {[*self.ignore, name]} (--ignore {word}).",
                f"keep = {[*self.keep, name]} (--keep {word}). The keys are for a study or Python, and the flags "
                "for calib advise",
            ]
            why += f"; the groups could also be in {' or '.join(map(repr, others))}" * bool(others)
            raise GroupQuestion.about(name, why, answers)
        if self.coded.leaks and any(learner.features is None for learner in learners):
            names = list(self.coded.leaks)
            raise InputError(
                f"{'; '.join(f'column {name!r} {why}' for name, why in self.coded.leaks.items())}. A learner could "
                f"read the label off such a column. Leave it out with ignore = {[*self.ignore, *names]}, or use it "
                f"as a feature with keep = {[*self.keep, *names]} (for calib advise: --ignore or --keep)"
            )

    def title(self) -> str:
        return Path(self.path).name if isinstance(self.path, str | Path) else "table"
