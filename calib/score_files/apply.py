"""From a file and the flags of `calib test` to the results."""

from dataclasses import dataclass
from os import PathLike

import calib
from calib.errors import InputError
from calib.score_files.designs import FILE_TESTS, Design, FileTest, file_test
from calib.score_files.layouts import ScoreFile, recognise
from calib.score_files.names import find_model, loss_words
from calib.score_files.pairing import PairedScores, pair
from calib.score_files.predictions import prediction_metric, score_predictions
from calib.score_files.request import Request, flag
from calib.score_files.summary_rows import note_on_last_row, refuse_unnumbered
from calib.significance.multiple import PairResult, adjust, pairwise
from calib.significance.ranks import FriedmanResult
from calib.significance.result import TestResult
from calib.tables import read_table

_PASSED_ON = ("alternative", "null", "rope", "method", "n_resamples", "interval")
_ALSO_IN_MODELS = {"loss", "cross entropy", "crossentropy", "nll"}  # hinge_loss and log_loss may be scored by accuracy


@dataclass(frozen=True)
class Outcome:
    """All that the verdict says."""

    request: Request
    design: Design
    metric: str | None
    lower_is_better: bool
    results: TestResult | list[PairResult] | FriedmanResult  # the first is for one model
    notes: list[str]


def apply_test(path: str | PathLike[str], request: Request) -> Outcome:
    """Read a score file and apply the test that `request` names."""
    test = file_test(request.test)
    _check_flags(request, test)
    per_example = test.unit == "example"
    file = recognise(read_table(path), request, per_example, test.unit == "data set")
    models, baseline = _chosen_models(file, request)
    paired = pair(file, models, per_example)
    _check_unit(paired, request, test)
    if test.unit == "split":
        refuse_unnumbered(paired)
    design = test.design(paired, request)

    notes = [] if per_example else note_on_last_row(paired)
    scores, options = design.scores, dict(design.options)
    options |= {key: value for key in _PASSED_ON if (value := getattr(request, key)) is not None}
    if "seed" in test.flags:
        options["rng"] = request.seed or 0
    metric: str | None
    if "y_true" in options:
        metric, lower_is_better = prediction_metric(request)
        scores, options = score_predictions(scores, options, metric, request)
    else:
        metric, lower_is_better = file.metric, _direction(file, models, request, notes)
        options["lower_is_better"] = lower_is_better
    if per_example and request.groups is None and (groups := file.columns("group")):
        notes.append(
            f"The rows were taken as independent, despite the column {groups[0]!r}. To resample whole groups, "
            "give --groups to paired_bootstrap or permutation."
        )

    function = getattr(calib, request.test)
    if request.test == "friedman":
        results = function(scores, baseline=baseline, correction=request.correction, **options)
    elif len(models) > 1:
        results = pairwise(scores, function, baseline=baseline, correction=request.correction, **options)
    elif "null" in test.flags and request.a is not None:
        results = function(scores[models[0]], **options)
    else:
        alone = ", or with --a alone gives an interval for one score" * ("null" in test.flags)
        raise InputError(f"the only model is {models[0]!r}; {request.test} compares two" + alone)
    return Outcome(request, design, metric, lower_is_better, results, notes)


def _check_flags(request: Request, test: FileTest) -> None:
    for key in dict.fromkeys(key for other in FILE_TESTS.values() for key in other.flags):
        if getattr(request, key) is not None and key not in test.flags:
            takers = ", ".join(name for name, other in FILE_TESTS.items() if key in other.flags)
            instead = "; give --n-train and --n-test" * (key == "k" and "n_train" in test.flags)
            raise InputError(f"{flag(key)} does not apply to {request.test}{instead}; it is for: {takers}")
    if not 0 < request.level < 1:
        raise InputError(f"--level = {request.level:g}: should be between 0 and 1, such as 0.95")
    if request.b is not None and request.a is None:
        raise InputError("--b needs --a; to test every model against one, give --baseline")
    if request.a is not None and (request.models or request.baseline):
        raise InputError("--a and --b choose one pair; for several models, give --model or --baseline without them")
    adjust([], request.correction)


def _chosen_models(file: ScoreFile, request: Request) -> tuple[list[str], str | None]:
    wanted = [("--a", request.a), ("--b", request.b), *(("--model", name) for name in request.models)]
    models = [find_model(name, file.aliases, key) for key, name in wanted if name is not None] or list(file.aliases)
    if len(set(models)) < len(models):
        raise InputError(f"the model {max(models, key=models.count)!r} is named twice; name different ones")
    baseline = None if request.baseline is None else find_model(request.baseline, file.aliases, "--baseline")
    return [*models, baseline] if baseline is not None and baseline not in models else models, baseline


def _check_unit(paired: PairedScores, request: Request, test: FileTest) -> None:
    """Refuse a test whose independence the file's keys contradict."""
    file = paired.file
    if file.columns("truth"):
        unit = "example"
    elif file.columns("fold") and not file.columns("example") and paired.count("repeat", "fold") == len(paired):
        unit = "split"
    else:
        unit = "example" if file.columns("example") else test.unit
    if unit != test.unit and (unit, test.unit) != ("split", "data set"):
        fitting = ", ".join(name for name, other in FILE_TESTS.items() if other.unit == unit)
        keys = ", ".join(map(repr, file.columns("truth", "example") or file.columns("fold")))
        raise InputError(
            f"the file has a row per {unit}, going by {keys}, and {request.test} needs one per {test.unit}; "
            f"use one of: {fitting}"
        )


def _direction(file: ScoreFile, models: list[str], request: Request, notes: list[str]) -> bool:
    """Whether lower is better: by the flag, else by the name of the scores. Plain names count as higher is better."""
    if request.lower_is_better is not None:
        return request.lower_is_better
    if file.metric is not None:
        marks = loss_words(file.metric)
    else:
        marks = set.intersection(*map(loss_words, models))
        if marks and marks <= _ALSO_IN_MODELS:
            raise InputError("the columns' names speak of a loss; give --lower-is-better or --higher-is-better")
    if marks:
        notes.append(f"Lower was taken as better, as the scores are named {min(marks)}; --higher-is-better overrules.")
    return bool(marks)
