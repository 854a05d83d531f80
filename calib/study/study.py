"""A study: a grid of problems and tests, checked whole before any work."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from calib._base import limits
from calib._base.errors import InputError
from calib._base.settings import Settings
from calib._base.sweeps import choices, swept_keys
from calib._base.types import Block
from calib._base.user_code import fingerprint, function_name
from calib.procedures.blocks import make_designs
from calib.procedures.design import Design
from calib.sources.table import TableShelf
from calib.splitting.scores import Quantity
from calib.study.feasibility import check_training_size, checked_target
from calib.study.overrides import overridden
from calib.study.problem import Problem
from calib.study.problem_keys import PROBLEM_KEYS, make_problems
from calib.study.targets import Target


class Extent(Settings):
    """The keys at the top of a study."""

    name: ClassVar[str] = "a study"
    seed: int = Field(0, ge=0, lt=2**63)
    trials: int = Field(1000, ge=2, le=limits.TRIALS)


@dataclass(frozen=True)
class Cell:
    """One quantity of one problem under one design: the rows of the summary that differ only in alpha."""

    id: int
    design: int
    quantity: Quantity
    target: Target


@dataclass(frozen=True)
class Job:
    """Cells that share their data sets and learners, and so their fits."""

    id: str
    problem: int
    cells: tuple[Cell, ...]
    tie_value: float | None = None


class Study:
    """A study whose settings have all been checked. The arguments are the keys of a study file.

    `run` takes a file or a dict too; make a `Study` to find mistakes, or to count its cells, before it runs.

    Parameters
    ----------
    problem
        A dict, or a list of them, like the ``[[problem]]`` blocks: a source of data, its size `n` and the learners. A
        list in place of a value tries each value in turn.
    test
        The same for the ``[[test]]`` blocks: a test's `name` and its settings.
    alpha
        The significance level, or a list of them.
    folder
        The folder that relative paths start from.
    **keys
        `seed`, the random seed (0), and `trials`, the number of data sets to simulate for each problem (1,000).

    Attributes
    ----------
    n_cells
        The number of combinations of a problem and a test, each with its settings.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": [0.1, 0.4]}
    >>> calib.Study(problem, {"name": "corrected_t", "k": [5, 10, 15]}).n_cells
    6
    """

    def __init__(
        self,
        problem: Block | list[Block] | None = None,
        test: Block | list[Block] | None = None,
        *,
        alpha: float | list[float] = 0.05,
        folder: str | PathLike[str] = "",
        **keys: int,
    ) -> None:
        for key in keys:
            if key not in Extent.model_fields:
                raise InputError(f"{key} is not a key of a study; use one of: seed, trials, alpha, problem, test")
        extent = Extent.from_keys(keys)
        self.seed, self.trials, self.alphas = extent.seed, extent.trials, _alphas(alpha)
        problem_blocks, test_blocks = _blocks("problem", problem), _blocks("test", test)

        designs: dict[str, Design] = {}
        for number, block in enumerate(test_blocks, 1):
            with _inside(f"test {number}"):
                designs |= {fingerprint(design.identity()): design for design in make_designs(block, Path(folder))}
        self.designs = list(designs.values())
        self.problems: list[Problem] = []
        self.jobs: list[Job] = []
        self.identity = {
            **extent.model_dump(),
            "alpha": self.alphas,
            "problem": [],
            "test": [d.identity() for d in self.designs],
        }
        shelf, seen = TableShelf(Path(folder)), set[int]()
        for number, block in enumerate(problem_blocks, 1):
            with _inside(f"problem {number}"):
                problems = make_problems(block, shelf, self.seed)
                more_cells = sum(len(problem.quantities) for problem in problems) * len(designs)
                limits.enforce("cells", self.n_cells + more_cells, limits.CELLS)
                for one in problems:
                    self._add(one, list(designs), seen)
        self.columns = _problem_columns(problem_blocks, self.problems)
        given = {**extent.model_dump(), "alpha": self.alphas, "problem": problem_blocks, "test": test_blocks}
        self.text = json.dumps(given, default=_as_text)

    @classmethod
    def read(
        cls,
        study: "str | PathLike[str] | dict[str, Any] | Study",
        *,
        overrides: dict[str, Any] | None = None,
        **options: Any,
    ) -> "Study":
        """Read a study, and change some of its settings.

        Parameters
        ----------
        study
            The path of a TOML file, a dict with the same keys, or a `Study`.
        overrides
            New values for any keys of a file or dict, as ``--set`` gives them: ``{"n": 500, "a.max_depth": 3}``.
        **options
            `trials` and `seed`, in place of the study's own, unless None.

        Returns
        -------
        Study
            The checked study.

        Examples
        --------
        >>> import calib
        >>> keys = {"problem": {"source": "dietterich", "n": 300, "error_rate": 0.2}, "test": {"name": "t_5x2cv"}}
        >>> study = calib.Study.read(keys, overrides={"n": [100, 200]}, trials=50)
        >>> study.n_cells, study.trials
        (2, 50)
        """
        changes = with_options(overrides or {}, **options)
        if isinstance(study, Study):
            if overrides:
                raise InputError("overrides cannot change a Study, which is checked already; give its file or dict")
            return study._changed(changes)
        keys = study if isinstance(study, dict) else read_keys(study) | {"folder": Path(study).parent}
        if overrides:
            (keys,) = overridden([keys], overrides, Path(keys.get("folder", "")))
        return cls(**(keys | {key: changes[key] for key, value in options.items() if value is not None}))

    def _changed(self, changes: dict[str, int]) -> Self:
        extent = Extent.from_keys({"seed": self.seed, "trials": self.trials} | changes).model_dump()
        changed = object.__new__(type(self))
        text = json.dumps(json.loads(self.text) | extent)
        vars(changed).update(vars(self), **extent, identity=self.identity | extent, text=text)
        return changed

    @property
    def n_cells(self) -> int:
        return sum(len(job.cells) for job in self.jobs)

    def problem_of(self, job: Job) -> Problem:
        """The job's problem, at the value that the tie search is trying or has found."""
        problem = self.problems[job.problem]
        return (
            problem
            if problem.tie is None or job.tie_value is None
            else problem.with_key(problem.tie.key, job.tie_value)
        )

    def _add(self, problem: Problem, design_ids: list[str], seen: set[int]) -> None:
        identity = problem.identity()
        problem_id, check_size = fingerprint(identity), cache(partial(check_training_size, problem))
        groups: dict[Target | None, list[Cell]] = {}
        for index, design in enumerate(self.designs):
            target = checked_target(problem, design, check_size)
            for quantity in problem.quantities:
                cell_id = int(fingerprint([problem_id, design_ids[index], quantity])[:12], 16)
                if cell_id not in seen:
                    seen.add(cell_id)
                    # A tie holds at one training size, so each size gets its own learners.
                    groups.setdefault(target if problem.tie else None, []).append(
                        Cell(cell_id, index, quantity, target)
                    )
        for cells in groups.values():
            self.jobs.append(Job(fingerprint([cell.id for cell in cells])[:12], len(self.problems), tuple(cells)))
        self.problems.append(problem)
        self.identity["problem"].append(identity | {"quantity": list(problem.quantities)})


def read_keys(path: str | PathLike[str]) -> dict[str, Any]:
    """The contents of a study file."""
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def with_options(overrides: dict[str, Any], **options: Any) -> dict[str, Any]:
    """The overrides, and those of the options `trials` and `seed` that are not None."""
    merged = {key: value for key, value in options.items() if value is not None}
    for address, value in overrides.items():
        key = bare if (bare := address.removeprefix("study.")) in merged else address
        if merged.setdefault(key, value) is not value and merged[key] != value:
            raise InputError(f"{key} is given twice, as {merged[key]!r} and as {value!r}; leave one out")
    return merged


@contextmanager
def _inside(block: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{block}: {error}") from None


def _blocks(key: str, given: Any) -> list[dict[str, Any]]:
    blocks = [given] if isinstance(given, dict) else given
    if not (isinstance(blocks, list) and blocks and all(isinstance(block, dict) for block in blocks)):
        found = "is missing" if given is None else f"= {given!r}"
        raise InputError(f"{key} {found}; a study needs one or more [[{key}]] blocks")
    return blocks


def _alphas(given: Any) -> list[float]:
    alphas = choices("alpha", given)
    limits.enforce("the number of alphas", len(alphas), limits.ALPHAS)
    for alpha in alphas:
        if not (isinstance(alpha, float) and 1e-12 <= alpha < 1):
            raise InputError(f"alpha = {alpha!r}: should be between 0 and 1, such as 0.05")
    return list(dict.fromkeys(alphas))


def _problem_columns(blocks: list[dict[str, Any]], problems: list[Problem]) -> list[str]:
    """The keys that get a column: those swept or searched, and those that tell problems of one name apart."""
    columns = [key for block in blocks for key in swept_keys(block)]
    columns += [problem.tie.key for problem in problems if problem.tie]
    first: dict[tuple[str, str], str] = {}
    for problem in problems:
        for key in [*problem.source.settings(), "tie.advantage"]:
            value = fingerprint(problem.value_of(key))
            if first.setdefault((problem.name, key), value) != value:
                columns.append(key)
    return [key for key in dict.fromkeys(columns) if key not in PROBLEM_KEYS]


def _as_text(value: Any) -> Any:
    """What stands in stored results for a value that JSON cannot hold. Nothing ever loads it again."""
    if isinstance(value, np.generic | np.ndarray | range) and np.size(value) <= limits.FEATURES:
        return np.asarray(value).tolist()
    if isinstance(value, PathLike):
        return str(value)
    return " ".join(repr(value).split()) if hasattr(value, "get_params") else function_name(value)
