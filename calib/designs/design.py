"""A design is a test on a resampling: one line of a study's grid."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from calib.errors import InputError
from calib.metrics import METRICS, Metric
from calib.resampling.schemes import Scheme
from calib.resampling.splitter import Splitter
from calib.scores import Request, Scores
from calib.settings import Settings
from calib.significance.result import TestResult
from calib.trials import Trials


class Test(Settings):
    """A public test function, with the keys that it takes in a study. Subclasses say how to call it."""

    __test__ = False  # pytest would collect the class by its name
    schemes: ClassVar[tuple[type[Scheme], ...]]  # the first is the default
    function: ClassVar[Callable[..., TestResult]]
    uses: ClassVar[tuple[str, ...]] = ()  # what the function needs of `Scheme.arguments`, besides `a` and `b`
    without: ClassVar[tuple[str, ...]] = ()  # keys that stay at their defaults
    scores: ClassVar[Literal["splits", "examples", "right or wrong", "predictions"]] = "splits"
    tests_zero_only: ClassVar[bool] = False
    has_interval: ClassVar[bool] = True

    alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    estimand: Literal["expected", "full", "fitted"] = "expected"

    @property
    def label(self) -> str:
        return self.name

    @property
    def reads(self) -> str:
        return self.scores

    @property
    def most_trials(self) -> int | None:
        """How many trials one call may take, where its result is large."""
        return None

    def can_read(self, metric: Metric) -> bool:
        return {"examples": metric.is_mean, "right or wrong": metric.right_or_wrong}.get(self.reads, True)

    def identity(self) -> dict[str, Any]:
        return {"test": self.label, **self.model_dump()}

    def apply(self, given: dict[str, Any], metric: Metric, trials: Trials) -> TestResult:
        """Call the public function on a batch of trials."""
        keys = self.model_dump(exclude={"estimand"}) | {key: given[key] for key in self.uses}
        return type(self).function(given["a"], given["b"], lower_is_better=metric.lower_is_better, **keys)


@dataclass(frozen=True, eq=False)
class Design:
    test: Test
    scheme: Scheme

    def keys(self) -> dict[str, Any]:
        """The keys that apply, as the summary shows them."""
        keys = self.scheme.shown_keys() | self.test.model_dump()
        return {key: value for key, value in keys.items() if key not in self.test.without}

    def identity(self) -> dict[str, Any]:
        return self.test.identity() | {"resampling": self.scheme.name} | self.scheme.model_dump()

    @property
    def per_example(self) -> bool:
        return self.test.reads != "splits"

    def requests(self, n: int) -> list[Request]:
        return [
            Request(splitter, "examples" if self.per_example else "splits") for splitter in self.scheme.splitters(n)
        ]

    def fits(self, n: int) -> int:
        """Fits of each learner in one trial."""
        return sum(splitter.n_splits for splitter in self.scheme.splitters(n))

    def check(self, metric: Metric, one_learner: bool) -> None:
        """Raise `InputError` if the test cannot work on such scores."""
        if not self.test.can_read(metric):
            need = "a score per example" if self.test.reads == "examples" else "right and wrong answers"
            valid = ", ".join(name for name, other in METRICS.items() if self.test.can_read(other))
            raise InputError(f"metric = {metric.name!r}: {self.test.label} needs {need}; use one of: {valid}")
        if one_learner and self.test.tests_zero_only:
            raise InputError(f"quantity: {self.test.label} compares two learners; give b and use 'difference'")

    def apply(self, scores: list[Scores], n: int, metric: Metric, trials: Trials) -> Iterator[tuple[slice, TestResult]]:
        """The test's results on runs of trials: one run, unless it is too large or their groups differ."""
        changes = np.zeros(len(trials) - 1, bool)
        for counts in scores[0].n_groups, scores[0].n_test:
            if counts is not None:
                changes |= np.diff(counts.sum(axis=1)) != 0
        if most := self.test.most_trials:
            changes[most - 1 :: most] = True
        cuts = [0, *(np.flatnonzero(changes) + 1).tolist(), len(trials)]
        for run in map(slice, cuts, cuts[1:]):
            given = self.scheme.arguments([part.take(run) for part in scores], n, self.per_example)
            yield run, self.test.apply(given | {"check_repeats": False}, metric, trials.take(run))

    def estimate_splitter(self, n: int) -> Splitter:
        return self.scheme.estimate_splitter(n)
