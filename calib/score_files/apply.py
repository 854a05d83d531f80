"""From files and the flags of `calib test` to the results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from calib._base.errors import InputError, unknown
from calib.comparing.friedman import FriedmanResult
from calib.procedures.builtin import DECLARED
from calib.score_files.arrangements import FILE_TESTS, Arrangement, accepts, arranged
from calib.score_files.flags import TEST_KEYS, Doubt, Flags, Question, flag, one_of
from calib.score_files.grades import is_graded
from calib.score_files.layouts import read_files
from calib.score_files.names import is_loss
from calib.score_files.pairing import Paired
from calib.score_files.predictions import prediction_metric
from calib.score_files.readings import read_or_ask
from calib.significance.multiple import PairResult, adjust, pairwise
from calib.significance.result import TestResult
from calib.tabular.cell_values import last_digit

# Flags that only some tests take. A file with a line per test row answers for the second lot itself.
_OF_SOME_TESTS = (*TEST_KEYS, "null", "seed", "rows_are_datasets", "plot")
_OF_SOME_TABLES = ("n_train", "n_test", "k", "y_true", "pos_label", "groups")


@dataclass(frozen=True)
class Outcome:
    """All that the verdict says."""

    flags: Flags
    roles: dict[str, str]
    left_out: tuple[str, ...]
    design: Arrangement
    metric: str | None
    lower_is_better: bool | None
    results: TestResult | list[PairResult] | FriedmanResult  # the first is for one model


def apply_test(flags: Flags) -> Outcome:
    """Read the files and apply the test that `flags` names, or else the one that fits them."""
    _check_flags(flags)
    roles, paired, flags, splitting = read_or_ask(read_files(flags.files), flags)
    _check_test_flags(flags, _OF_SOME_TESTS + _OF_SOME_TABLES * (splitting is None))
    metric: str | None
    lower_is_better: bool | None
    if paired.rows.named("truth"):
        metric, lower_is_better = prediction_metric(flags).name, prediction_metric(flags).lower_is_better
    else:
        metric, lower_is_better = paired.metric, _direction(paired, flags)
    function: Callable[..., Any]
    scores: dict[str, Any]
    if splitting is None:
        design, function = _table_test(paired, flags, bool(lower_is_better))
        scores = design.scores
    else:
        from calib.score_files.split_scores import split_test

        design, function = split_test(splitting, flags, bool(lower_is_better))
        scores = {name: name for name in design.scores}

    several: dict[str, Any] = {"baseline": paired.baseline, "correction": flags.correction}
    if DECLARED[flags.test].takes("baseline"):
        results = function(scores, **several)
    elif len(scores) > 1:
        results = pairwise(scores, function, **several)
    else:
        results = function(*scores.values())
    return Outcome(flags, roles, paired.rows.left_out, design, metric, lower_is_better, results)


def _table_test(paired: Paired, flags: Flags, lower_is_better: bool) -> tuple[Arrangement, Callable[..., Any]]:
    """For a row per split, example or data set: the scores, and the test's function with its options."""
    test = DECLARED[flags.test]
    design = arranged(paired, flags, test)
    options = design.options | flags.given(*TEST_KEYS, "null")
    if test.takes("rng"):
        options["rng"] = flags.seed or 0
    if not paired.rows.named("truth"):
        options["lower_is_better"] = lower_is_better
        if test.takes("resolution"):
            options["resolution"] = min(
                filter(None, (last_digit(one.written) for one in paired.scores.values())), default=0
            )
    return design, partial(test.function(), **options)


def _check_test_flags(flags: Flags, keys: tuple[str, ...]) -> None:
    test = DECLARED[flags.test]
    for key in keys:
        if getattr(flags, key) != getattr(Flags, key) and not accepts(test, key):
            takers = ", ".join(name for name, other in FILE_TESTS.items() if accepts(other, key))
            instead = "; give --n-train and --n-test" * (key == "k" and test.takes("n_train"))
            raise InputError(f"{flag(key)} does not apply to {flags.test}{instead}; it is for: {takers}")


def _check_flags(flags: Flags) -> None:
    if flags.test and flags.test not in DECLARED:
        raise unknown("--test", flags.test, DECLARED)
    if not 0 < flags.level < 1:
        raise InputError(f"--level = {flags.level:g}: should be between 0 and 1, such as 0.95")
    if flags.b is not None and flags.a is None:
        raise InputError("--b needs --a; to test every model against one, give --baseline")
    if flags.a is not None and (flags.model or flags.baseline):
        raise InputError("--a and --b choose one pair; for several models, give --model or --baseline without them")
    adjust([], flags.correction)


def _direction(paired: Paired, flags: Flags) -> bool | None:
    """Whether lower is better, or None if nothing says. Scores without a name count as higher is better."""
    if flags.lower_is_better is not None or paired.rows.is_search or paired.metric is None:
        return bool(flags.lower_is_better)
    lower = is_loss(paired.metric)
    if lower is None and all(map(is_graded, paired.scores.values())):
        return False
    if lower and all(np.nanmax(column.numbers) <= 0 > np.nanmin(column.numbers) for column in paired.scores.values()):
        lower = None  # a loss below zero may have been negated
    is_needed = flags.alternative not in (None, "two-sided") or flags.null or DECLARED[flags.test].takes("rope")
    if lower is None and is_needed and len(paired.scores) > 1:
        reason = f"nothing says whether a lower or a higher {paired.metric!r} is better, and this test needs to know"
        raise Question(Doubt(reason, one_of("lower_is_better", [True, False]))).with_commands(flags)
    return lower
