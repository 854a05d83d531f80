"""A user's own test: a NumPy function of the scores of a named resampling."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from calib.designs.design import Test
from calib.errors import InputError
from calib.metrics import Metric
from calib.resampling.schemes import SCHEMES, RandomSplitting
from calib.scores import advantage
from calib.significance.inversion import invert_pvalue
from calib.significance.result import ROUNDING, Batch, Interval, TestResult, from_standard_error
from calib.trials import Trials
from calib.user_code import fingerprint
from calib_kernels.arrays import Floats

_INVERSION_STEPS = 20


class CustomTest(Test):
    """Your function `(a, b, null)`, returning a p-value, or an estimate, its standard error and perhaps its df."""

    name = "custom"
    schemes = tuple(dict.fromkeys([RandomSplitting, *SCHEMES.values()]))

    code: Callable[..., Any] = Field(exclude=True)
    title: str = Field(exclude=True)
    examples: bool = Field(False, exclude=True)
    vectorized: bool = Field(False, exclude=True)
    invert: bool = Field(False, exclude=True)

    @property
    def label(self) -> str:
        return self.title

    @property
    def reads(self) -> str:
        return "examples" if self.examples else "splits"

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"code": fingerprint([self.code, self.examples, self.vectorized, self.invert])}

    def apply(self, given: dict[str, Any], metric: Metric, trials: Trials) -> TestResult:
        caller = _Caller(self, _as_gains(given, metric), trials)
        a, b = (caller.given[role].reshape(len(trials), -1) for role in ("a", "b"))
        scale = np.maximum(np.abs(a).max(axis=1), np.abs(b).max(axis=1))
        answer = caller(np.zeros(len(trials)))
        if len(answer) > 1:
            return from_standard_error(*answer, alternative=self.alternative, scale=scale)
        if self.alternative != "two-sided" and "alternative" not in caller.wanted:
            raise InputError(
                f"alternative = {self.alternative!r}: {self.title} returns p-values, so it must take that argument"
            )
        differences = advantage(a, b, lower_is_better=False)
        mean, spread = differences.mean(axis=1), differences.std(axis=1)
        return PValueResult(
            estimate=mean,
            mean_difference=mean,
            degenerate=(spread <= ROUNDING * scale) & (differences.shape[1] > 1),
            alternative=self.alternative,
            caller=caller,
            at_zero=answer[0],
            scale=np.maximum(spread, 1e-3 * scale) + 1e-300,
        )


def _as_gains(given: dict[str, Any], metric: Metric) -> dict[str, Any]:
    """Scores such that `a - b` is the advantage, whatever the metric; for one learner `b` is zero."""
    gains = dict(given)
    for key in given:
        if key == "a" or key.endswith("_a"):
            other = key[:-1] + "b"
            sign = -1 if metric.lower_is_better and given[other] is not None else 1
            gains[key] = sign * given[key]
            gains[other] = np.zeros_like(given[key]) if given[other] is None else sign * given[other]
    return gains


class _Caller:
    """Calls the function with the arguments that it names, and checks what comes back."""

    def __init__(self, test: CustomTest, given: dict[str, Any], trials: Trials) -> None:
        self.test, self.given, self.trials = test, given | {"alternative": test.alternative}, trials
        offered = [*self.given, "null", "rng"]
        self.wanted = []
        for parameter in list(inspect.signature(test.code).parameters.values())[2:]:
            if parameter.kind is parameter.VAR_KEYWORD:
                self.wanted = [key for key in offered if key not in ("a", "b")]
            elif parameter.name in offered:
                self.wanted.append(parameter.name)
            elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                raise InputError(f"{test.title} has an argument {parameter.name!r}; use any of: {', '.join(offered)}")
        self.seeds = trials.seeds("own test", trials.rerun)

    def __call__(self, null: Floats) -> list[Floats]:
        if self.test.vectorized and "rng" not in self.wanted:
            try:
                return self._call(slice(None), null)
            except Exception:
                pass  # the loop below meets the same fault, and can name its trial
        answers = []
        for position in range(len(self.trials)):
            with self.trials.blame(position, f"the test {self.test.title}"):
                answers.append(self._call(slice(position, position + 1) if self.test.vectorized else position, null))
        return [np.hstack(column) for column in zip(*answers, strict=True)]

    def _call(self, part: int | slice, null: Floats) -> list[Floats]:
        values = self.given | {"null": null}
        if "rng" in self.wanted:
            values["rng"] = np.random.default_rng(np.ravel(self.seeds[part])[0])
        # Copies, since the function may write to its arguments.
        a, b, *rest = (
            values[key][part].copy() if isinstance(values[key], np.ndarray) else values[key]
            for key in ("a", "b", *self.wanted)
        )
        answer = self.test.code(a, b, **dict(zip(self.wanted, rest, strict=True)))
        answer = getattr(answer, "pvalue", answer)
        numbers = [np.asarray(number, float) for number in (answer if isinstance(answer, tuple) else [answer])]
        if not 1 <= len(numbers) <= 3 or numbers[0].shape != np.shape(null[part]):
            raise ValueError("it should return a p-value, or (estimate, standard error[, df]): one of each per trial")
        if len(numbers) > 1:
            from_standard_error(*numbers)
        elif not np.all((numbers[0] >= 0) & (numbers[0] <= 1)):
            raise ValueError(f"it returned the p-value {numbers[0]}, outside [0, 1]; scores with no spread need a rule")
        return list(np.broadcast_arrays(*numbers))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PValueResult(TestResult):
    """The result of a function that returns only p-values."""

    caller: _Caller
    at_zero: Floats
    scale: Floats

    @property
    def statistic(self) -> Batch:
        return self.at_zero

    @property
    def knows_other_nulls(self) -> bool:
        return "null" in self.caller.wanted

    def pvalue_at(self, null: ArrayLike) -> Batch:
        return self.caller(np.broadcast_to(null, self.at_zero.shape))[0] if np.any(null) else self.at_zero

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        alpha = 2 * tail if self.alternative == "two-sided" else tail
        return invert_pvalue(self.pvalue_at, self.estimate, self.scale, alpha, _INVERSION_STEPS)

    def accepted_nulls(self, alpha: float) -> Interval:
        if self.caller.test.invert and self.knows_other_nulls:
            return super().accepted_nulls(alpha)
        return Interval(None, None)
