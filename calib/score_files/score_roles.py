"""Among the columns that are no keys: the scores or predictions, the true values, and what is of no use."""

import re
from dataclasses import replace

import numpy as np

from calib._base.errors import InputError
from calib._base.metrics import METRICS
from calib._base.spelling import find_name
from calib.score_files.columns import Column
from calib.score_files.flags import Doubt, Question, as_role, one_of
from calib.score_files.grades import is_graded
from calib.score_files.layouts import KEYS, split_headings
from calib.score_files.names import find_model, is_plain, is_prediction, is_spread, listed, metric_in, named_role, words
from calib.score_files.predictions import are_probabilities, prediction_metric, valid_metrics
from calib.score_files.roles import FEWEST, Reading


def find_scores(reading: Reading) -> None:
    file = reading.file
    is_named = _by_metric(reading) or bool(file.named("metric"))
    if reading.unit == "example":
        _find_truth(reading, is_named)
    truth = next((reading.columns[name] for name in file.named("truth")), None)
    if file.named("design") and truth and file.tells_rows_apart() and not reading.is_long:
        _set_features_aside(reading, truth)
    if truth and reading.unit == "example" and reading.flags.metric is None:
        reading.flags = replace(reading.flags, metric=_default_metric(reading, truth))
    metric = prediction_metric(reading.flags) if truth and reading.unit == "example" else None
    classes = truth if metric and metric.for_classes and not metric.needs_probabilities else None
    for name in reading.free():
        column = reading.columns[name]
        is_predicted = truth and column.shares_values(truth) and (classes or not truth.is_numeric)
        if not (is_predicted or (classes and are_probabilities(column, classes))):
            _set_aside(reading, name, classes)
    if reading.flags.metric is not None and not (is_named or reading.doubts or file.named("truth")):
        raise InputError(
            f"--metric = {reading.flags.metric!r} is not among the columns ({listed(reading.columns)}), and no "
            "true values are there to compute it from; name them with --y-true, or for scores leave --metric out"
        )
    free = reading.free()
    if not reading.is_long or (file.tells_rows_apart() and not file.named(*KEYS)):
        _check_alike(reading, free + file.named("score"), are_classes=classes is not None)
    elif len(free) > 1 and not file.named("score"):
        by_column = [as_role([name], "score")[0] for name in free]
        answers = by_column if file.named("truth", "metric") else one_of("metric", free)
        reading.doubt(free, "could each hold the scores, as several metrics do", answers)
    else:
        reading.roles |= dict.fromkeys(free, "ignore" if file.named("score") else "score")


def _set_features_aside(reading: Reading, truth: Column) -> None:
    """A file from `calib splits` names its keys and groups, so what else was joined to it is of no use."""
    models, free = reading.flags.named_models, reading.free()
    for name, column in ((name, reading.columns[name]) for name in free if name not in models):
        is_remark = not (column.is_numeric or column.is_garbled or column.shares_values(truth))
        if (is_remark and truth.is_numeric) or (models and set(models) <= set(free)):
            reading.roles[name] = "ignore"
    file, rows = reading.file, reading.file.named("example")

    def is_feature(name: str) -> bool:
        column = reading.columns[name]
        could_be_steady = column.count <= FEWEST or (column.shares_values(truth) and not truth.is_fractional)
        return name not in models and not could_be_steady and file.distinct(*rows, name) == file.distinct(*rows)

    has_refits = file.count("fold") > 1 and len(file) > 1.5 * file.distinct(*rows)
    if has_refits and (fixed := [*filter(is_feature, reading.numeric())]):
        reading.doubt(fixed, "never changes with the split, so may not be a model", as_role(fixed, "ignore", "score"))


def _default_metric(reading: Reading, truth: Column) -> str:
    """Accuracy for classes and the mean squared error for a quantity, as in `compare`. Else the user must say."""
    given = [reading.columns[name] for name in reading.file.named("score") or reading.free()]
    is_fractional = any(column.is_fractional for column in given)
    if truth.count <= 2 and is_fractional:
        fitting = ["auc", "log_loss", "brier", "accuracy"]
    elif is_fractional or truth.is_fractional:
        fitting = ["mse"] if truth.is_numeric else ["accuracy"]
    else:
        fitting = ["accuracy"] if not truth.is_numeric or truth.count <= FEWEST else ["accuracy", "mse"]
    valid = valid_metrics(reading.flags)
    if len(fitting := [name for name in fitting if name in valid] or valid[1:2]) > 1:
        reason = f"the file holds predictions; give --metric with one of: {', '.join(valid)}"
        raise Question(*reading.doubts, Doubt(reason, one_of("metric", fitting)))
    return fitting[0]


def _by_metric(reading: Reading) -> bool:
    """Set aside the other metrics' columns. It returns whether `--metric` names any."""
    file, metric = reading.file, None if reading.file.named("metric") else reading.flags.metric
    names, is_keyed = file.named("score") + reading.numeric(), reading.is_long and file.tells_rows_apart()
    chosen: list[str] = []
    if is_keyed and (splits := split_headings(names)):
        metrics = list(dict.fromkeys(splits.values()))
        if len(metrics) > 1 and metric is None:
            reading.doubts.append(Doubt(f"the file has several metrics: {listed(metrics)}", one_of("metric", metrics)))
        wanted = metrics[0] if metric is None else find_name(metric, metrics, "--metric")
        chosen = [name for name in splits if splits[name] == wanted]
    elif metric is not None:
        chosen = [name for name in names if words(metric) <= words(name)]
        chosen = [name for name in chosen if words(name) == words(metric)] or chosen
    elif is_keyed and file.named("metric", "truth") and not file.named("score"):
        chosen = [name for name in reading.free() if is_plain(name) or is_prediction(name)]
    spare = [name for name in names if chosen and name not in chosen and name not in reading.declared]
    # Whole numbers may yet be a key, or the truth.
    is_settled = is_keyed and (reading.unit != "example" or file.named("truth") or any(map(metric_in, chosen)))
    reading.roles |= {name: "ignore" for name in spare if is_settled or reading.columns[name].is_fractional}
    if reading.is_long and (len(chosen) == 1 or split_headings(chosen)):
        reading.roles |= dict.fromkeys(chosen, "score")
    return metric is not None and bool(chosen)


def _find_truth(reading: Reading, is_named: bool) -> None:
    """Predictions of 0 and 1 would pass for wrong and right answers."""
    file, flags = reading.file, reading.flags
    names, truth, metric = file.named("score") + reading.free(), file.named("truth"), METRICS.get(flags.metric or "")
    numeric = {name: column for name in names if (column := reading.columns[name]).is_numeric}
    measured = [name for name, column in numeric.items() if metric_in(name) or is_graded(column)]
    is_scored = is_named or (not metric and len(measured) > (not reading.is_long))
    if truth and truth[0] not in reading.declared and is_scored:
        reading.roles[truth[0]] = "ignore"
        if metric and not reading.is_long:
            reason = f"holds true values, but other columns are named as {metric.name}"
            reading.doubt(truth, reason, one_of("y_true", ["none", *truth]))
    elif truth and truth[0] not in reading.declared and not metric:
        _settle_answer_key(reading, truth[0], numeric)
    if truth or flags.y_true:
        return
    if is_scored and not reading.is_long and not is_named:  # as `class` beside a_correct and b_correct
        binary = [name for name in reading.numeric() if name not in measured and reading.columns[name].is_binary]
        if binary:
            reading.doubt(binary, "is not named as the scores are", as_role(binary, "ignore", "score"))

    fewest = 1 if reading.is_long or flags.a else 2  # models that it would leave
    examples = len(file) / file.count("model")

    def could_be_truth(name: str) -> bool:
        column, rest = reading.columns[name], [reading.columns[other] for other in names if other != name]
        if len(rest) < fewest:
            return False
        if column.is_binary or (column.is_numeric and metric and not metric.for_classes):
            predictions = [other for other in rest if other.is_numeric]
        elif not column.is_numeric or column.count * (5 if column.is_fractional else 2) <= examples:
            predictions = [other for other in rest if other.shares_values(column)]
        else:
            return False
        return column.count > 1 and len(predictions) >= fewest

    unnamed = [name for name in reading.free() if name not in (*flags.named_models, *measured)]
    unnamed = [name for name in unnamed if "pred" not in words(name)]
    if candidates := [name for name in unnamed if (not is_scored or reading.is_long) and could_be_truth(name)]:
        reading.doubt(candidates, "could hold the true values", one_of("y_true", [*candidates, "none"]))
        if reading.is_long or file.named("design"):  # what the other columns could be hangs on the answer
            raise Question(*reading.doubts)


def _settle_answer_key(reading: Reading, name: str, numeric: dict[str, Column]) -> None:
    """A log often keeps each item's `target` beside a `score`, which is then no prediction of it."""
    key, scores = reading.columns[name], [column for own, column in numeric.items() if "score" in words(own)]
    if named_role(name) != "label" or not scores or any(are_probabilities(one, key) for one in scores):
        return
    if key.is_flags or not all(one.is_flags for one in scores):
        reason = f"the scores could say how good each answer was, or be predictions of {name!r}"
        raise Question(*reading.doubts, Doubt(reason, one_of("y_true", ["none", name])))
    reading.roles[name] = "ignore"


def _set_aside(reading: Reading, name: str, classes: Column | None) -> None:
    """Give a role, or a doubt, to a column that does not plainly hold scores."""
    column, file = reading.columns[name], reading.file
    lacks_keys = reading.is_long and not file.tells_rows_apart()
    if column.is_garbled:
        reason = f"cannot be read as scores (it begins with {column.text(0)!r})"
        reading.doubt([name], reason, as_role([name], "ignore"))
    elif column.is_numeric and classes is None:
        is_score = column.is_fractional or is_plain(name) or metric_in(name)
        if lacks_keys and not is_score and len(reading.numeric() + file.named("score")) > 1:
            reading.ask_role(name, "could pair the rows")
    elif classes and (column.is_numeric or file.count("model") < reading.per_model(name) < len(file)):
        reading.ask_role(name, "does not hold the true classes", *["score"] * (column.count <= classes.count))
    elif file.count("model") < reading.per_model(name) < len(file):
        needs_truth = reading.unit == "example" and reading.flags.metric in METRICS and not file.named("truth")
        reading.ask_role(name, "has no clear role", *["truth"] * needs_truth, *["model"] * (not reading.is_long))
    else:  # the same in all of a model's rows, or different in each
        reading.roles[name] = "example" if lacks_keys and file.count("model") < column.count < len(file) else "ignore"


def _check_alike(reading: Reading, names: list[str], are_classes: bool) -> None:
    """A column per model; or with models as rows, one per split or data set. They must measure one thing."""
    columns, wanted = reading.columns, [] if reading.is_long or reading.doubts else reading.flags.named_models
    wanted = [find_model(name, dict.fromkeys(names, ()), "--a, --b or --model") for name in wanted] if names else []
    # A model that was not asked for does no harm; a column that could be a key or a group does.
    harmless = {name for name in names if columns[name].is_fractional or columns[name].count == len(reading.file)}
    unasked = harmless - set(wanted) if wanted else set()
    names = [name for name in columns if name in set(names) - unasked and columns[name].is_numeric and not are_classes]

    def doubt(odd: list[str], reason: str, metrics: list[str] | None = None) -> None:
        odd = [name for name in odd if name not in reading.declared]
        if len(odd) == 1 and not columns[odd[0]].is_fractional:
            reading.ask_role(odd[0], reason, "ignore", "score")
        elif odd:
            reading.doubt(odd, reason, one_of("metric", metrics or []) + as_role(odd, "ignore", "score"))
        names[:] = [name for name in names if name not in odd]

    if not all(map(is_spread, names)):
        doubt(
            [name for name in names if is_spread(name) and name not in wanted],
            "may be a spread, such as a standard deviation, and not a model",
        )
    odd = _on_other_scales({name: columns[name] for name in names}, reading.flags.metric == "auc")
    hint = "(if it is in percent, write all alike)" * any(columns[name].is_within(10, 100) for name in odd)
    doubt(
        [name for name in odd if name not in wanted],
        f"is not on the scale of {listed([name for name in names if name not in odd], 3)} {hint}".strip(),
    )
    metrics = [metric_in(name) for name in names]
    parts = [re.split(r"[~_.: /-](?=[^~_.: /-]*$)", name) for name in names]
    heads, tails = ([*dict.fromkeys(part[end] for part in parts)] for end in (0, -1))
    if len(set(metrics)) > 1:
        doubt(names, "may be several metrics side by side", [*filter(None, dict.fromkeys(metrics))])
    elif len(heads) * len(tails) == len(names) > max(len(heads), len(tails)) and not wanted:
        doubt(names, "may be several metrics side by side", tails + heads)
    reading.roles |= dict.fromkeys(reading.free(), "score")


def _on_other_scales(columns: dict[str, Column], is_ranking: bool) -> list[str]:
    """Those outside the largest family of like columns. An AUC reads only the order, so there only an id is odd."""

    def kind(column: Column) -> tuple[bool, bool, bool]:
        is_id = not column.is_fractional and len(column) > 4 and bool((np.diff(column.numbers) > 0).all())
        return is_id, not (is_ranking or column.is_fractional or column.is_within(0, 1)), is_graded(column)

    def are_alike(small: Column, large: Column) -> bool:
        overlap = np.abs(small.finite).max() >= np.abs(large.finite).min()
        ratio = large.size / small.size if small.size and not (is_ranking or large.is_binary) else 1
        return not small.size or (kind(small) == kind(large) and ratio <= (20 if overlap else 5))

    families: list[list[str]] = []
    for name in sorted(columns, key=lambda name: columns[name].size):
        home = next((family for family in families if are_alike(columns[family[-1]], columns[name])), None)
        if home is None:
            families.append(home := [])
        home.append(name)
    order = list(columns)
    models = min(families, key=lambda one: (-len(one), kind(columns[one[0]]), order.index(one[0])), default=[])
    return [name for name in columns if name not in models]
