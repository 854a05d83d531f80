"""From a user's table and learners to a problem, and the designs that can run on it."""

from dataclasses import dataclass
from typing import Any, Self

from calib._base import limits
from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib.advice.candidate import Candidate
from calib.advice.options import FEWEST_ROWS, Options
from calib.comparing.drawing import draw_splits
from calib.comparing.table import UserTable
from calib.learners import make_learner
from calib.procedures.blocks import make_designs
from calib.procedures.design import Design
from calib.splitting.splitter import Splitter
from calib.study.feasibility import check_design
from calib.study.problem import Problem
from calib.study.problem_keys import choose_metric


@dataclass(frozen=True)
class TableProblem:
    table: UserTable
    problem: Problem  # its data sets are as large as the table

    @classmethod
    def read(cls, data: Any, given: dict[str, Any], metric: Metric | None, request: Options) -> Self:
        learners = {role: make_learner(learner, f"{role}.") for role, learner in given.items()}
        table = UserTable.read(data, {"label": request.label} | request.columns, learners, metric)
        source, learners = table.source, table.learners
        if (n := len(source.coded.y)) < FEWEST_ROWS:
            raise InputError(f"data has {n} rows with a label; advice needs {FEWEST_ROWS} or more")
        limits.enforce("n", n, limits.ROWS)
        metric = choose_metric(request.metric, source.task, False)
        if (request.difference or 0) >= 1 and metric.for_classes and metric.name != "log_loss":
            raise InputError(f"difference = {request.difference:g}: {metric.name} is a share; use one like 0.02")
        if metric.name == "auc":
            learners = {role: learner.for_ranking() for role, learner in learners.items()}
        return cls(table, Problem("your table", source, n, learners, metric, ("difference",)))

    @property
    def scoring(self) -> dict[str, Any]:
        """The metric, as `calib.compare` takes it."""
        name = self.problem.metric.name
        return {"metric": name} | ({"pos_label": self.table.source.coded.classes[1]} if name == "f1" else {})

    def first_runnable(self, candidates: list[Candidate]) -> Candidate:
        """If none can run, the reason of the best one stands."""
        refusals = []
        for candidate in candidates:
            if (refusal := self._refusal(candidate)) is None:
                return candidate
            refusals.append(refusal)
        raise refusals[0]

    def on_same_splits(self, first: Candidate, candidates: list[Candidate]) -> list[Candidate]:
        """The others that can run on some of its splits, and so cost no fits to simulate."""

        def families(one: Candidate) -> set[Splitter]:
            return {splitter.family for splitter in design_of(one).splitters(self.problem)}

        fewer = [one for one in candidates if one != first and one.fits <= first.fits]
        return [one for one in fewer if families(one) == families(first) and not self._refusal(one)]

    def _refusal(self, candidate: Candidate) -> InputError | None:
        """Why `calib.compare` would not run this design on the table."""
        problem, table, keys = self.problem, self.table, self.scoring | candidate.keys
        try:
            check_design(problem, design_of(candidate), problem.check)
            draw_splits(problem.n, y=table.y, groups=table.groups, test=candidate.test, rng=0, **keys)
        except InputError as refusal:
            return refusal
        return None


def design_of(candidate: Candidate) -> Design:
    return make_designs({"name": candidate.test, **candidate.keys})[0]
