"""What is declared of a test, for studies, `calib test`, `compare`, the listing, the summary and the figures."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import calib
from calib._base.citations import CITATIONS
from calib._base.errors import InputError
from calib._base.metrics import METRICS, Metric
from calib._base.settings import Settings
from calib.procedures.resampled import Resampled
from calib.splitting.pattern import Pattern
from calib.splitting.resamplings import Resampling

if TYPE_CHECKING:
    from calib._base.seeds import Trials
    from calib.significance.result import TestResult

Needs = Literal["splits", "examples", "right or wrong", "predictions", "row values", "data sets"]
_OF_THE_STUDY = {"estimand", "resample_groups"}


class Test(Settings):
    """A test. Its fields are its keys, and the first line of its docstring describes it.

    Its function is the public one of its `name`. That gets `a` and `b`, the keys, and whichever of
    `Resampled.names` it has parameters for.
    """

    __test__ = False  # pytest would collect the class by its name
    resamplings: ClassVar[tuple[type[Resampling], ...]] = ()  # the first is the default; with none, no study runs it
    needs: ClassVar[Needs] = "splits"
    known_as: ClassVar[str] = ""  # its name in the papers
    cites: ClassVar[tuple[str, ...]] = ()  # keys of references.bib
    cites_on_groups: ClassVar[tuple[str, ...]] = ()  # and for the correction that it makes on groups
    look: ClassVar[tuple[str, ...]] = ()  # in figures: colour, marker and line
    without: ClassVar[tuple[str, ...]] = ()  # keys that stay at their defaults
    use_instead: ClassVar[str] = ""  # the corrected test, if this one ignores that training sets overlap
    tests_zero_only: ClassVar[bool] = False
    estimates_by_first_split: ClassVar[bool] = False
    has_interval: ClassVar[bool] = True
    df_counts_groups: ClassVar[bool] = False  # for a test that would reject too often on few groups
    holds_on_groups: ClassVar[bool] = True  # if not, it is there to be measured, and gives no verdict on groups

    alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    estimand: Literal["expected", "full", "fitted"] = "expected"

    @classmethod
    def function(cls) -> Callable[..., Any]:
        return getattr(calib, cls.name)

    @classmethod
    def in_the_papers(cls) -> str:
        """As in "the corrected resampled t test (Nadeau and Bengio, 2003)"."""
        sources = "; ".join(CITATIONS[key].short for key in cls.cites if key != "cvcalib")
        return cls.known_as + (sources and f" ({sources})")

    @classmethod
    def takes(cls, parameter: str) -> bool:
        return parameter in _parameters(cls.function())

    @classmethod
    def keys_on(cls, resampling: type[Resampling]) -> list[str]:
        """The keys that it takes on a resampling."""
        fields = {**resampling.model_fields, **cls.model_fields}
        shown = [key for key in fields if key not in (*cls.without, *cls.hidden, *resampling.hidden)]
        return ["resampling"] * (len(cls.resamplings) > 1) + shown

    @classmethod
    def reading_of(cls, pattern: Pattern) -> Resampling | None:
        """The built-in resampling that a user's splits amount to, if the test's formula fits them."""
        found = (resampling.like(pattern) for resampling in cls.resamplings)
        return next((one for one in found if one and not set(one.changed_keys()) & set(cls.without)), None)

    @property
    def label(self) -> str:
        return self.name

    @property
    def reads(self) -> Needs:
        return self.needs

    @property
    def most_trials(self) -> int | None:
        """How many trials one call may take, where its result is large."""
        return None

    def can_read(self, metric: Metric) -> bool:
        able = {
            "examples": metric.is_mean,
            "right or wrong": metric.right_or_wrong,
            "row values": metric.name in METRICS,
        }
        return able.get(self.reads, True)

    def check_groups(self) -> None:
        """Raise `InputError` if the test would count the rows of one group as independent."""

    def identity(self) -> dict[str, Any]:
        return {"test": self.label, **self.model_dump()}

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        """The arguments of its function, for a batch of trials."""
        wanted = [name for name in scores.names if self.takes(name) and name not in ("y_true", "seeds")]
        keys = {name: scores.named(name) for name in ("a", "b", *wanted)}
        return keys | self.model_dump(exclude=_OF_THE_STUDY) | {"lower_is_better": metric.lower_is_better}

    def apply(self, scores: Resampled, metric: Metric, trials: "Trials") -> "TestResult":
        return self.function()(**self.call_with(scores, metric, trials))


class ExampleTest(Test):
    """A test that may read single examples. Splitting whole groups is not enough for it: it has to count them."""

    needs: ClassVar[Needs] = "examples"
    resample_groups: bool = True

    @property
    def counts_groups(self) -> bool:
        return self.takes("groups")

    def check_groups(self) -> None:
        if self.resample_groups and self.reads != "splits" and not self.counts_groups:
            raise InputError(
                f"groups: {self.label} takes no groups, and would count the rows of one as independent; use a test "
                "that takes them, such as corrected_t or wald_cv, or set resample_groups = false to "
                "measure what ignoring them does"
            )


@cache
def _parameters(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)
