"""A file of predictions: the metric that scores them, and the arguments that a test then takes."""

from typing import Any

from calib.errors import InputError, unknown
from calib.labels import find_name
from calib.metrics import METRICS
from calib.score_files.designs import FILE_TESTS
from calib.score_files.request import Request
from calib.significance.right_or_wrong import refuse_other_codes

_RIGHT_OR_WRONG = ("mcnemar", "two_proportions")


def prediction_metric(request: Request) -> tuple[str, bool]:
    valid = [name for name, metric in METRICS.items() if metric.is_mean or "groups" in FILE_TESTS[request.test].flags]
    name = request.metric
    if request.test in _RIGHT_OR_WRONG:
        valid, name = ["accuracy", "error"], name or "accuracy"
    if name is None:
        raise InputError(f"the file holds predictions; give --metric with one of: {', '.join(valid)}")
    if name not in valid:
        raise unknown(f"for {request.test}, --metric", name, valid)
    lower_is_better = METRICS[name].lower_is_better
    if request.lower_is_better not in (None, lower_is_better):
        raise InputError(
            f"--metric = {name!r} has its own direction; leave out --lower-is-better and --higher-is-better"
        )
    return name, lower_is_better


def score_predictions(
    predictions: dict[str, Any], options: dict[str, Any], metric: str, request: Request
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments of a test, given predictions and `options` with `y_true`."""
    truth, positive = options["y_true"], None
    if METRICS[metric].for_classes and not METRICS[metric].needs_probabilities:
        for model, values in predictions.items():
            refuse_other_codes(values, truth, repr(model))
    if request.test in _RIGHT_OR_WRONG:
        return predictions, options
    if METRICS[metric].needs_probabilities or not METRICS[metric].for_classes:
        numeric = [*predictions.values()] if METRICS[metric].for_classes else [*predictions.values(), truth]
        if text := [values[0].item() for values in numeric if values.dtype.kind == "U"]:
            raise InputError(f"--metric = {metric!r} needs numbers, and the file has classes such as {text[0]!r}")
    if request.pos_label is not None:
        classes = {str(label).removesuffix(".0"): label for label in sorted(set(truth.tolist()))}
        positive = classes[find_name(request.pos_label, list(classes), "--pos-label")]
    elif METRICS[metric].binary_only or METRICS[metric].needs_probabilities:
        labels = set(truth.tolist())
        if len(labels) <= 2 and not (labels <= {0, 1} or labels <= {-1, 1}):
            raise InputError(f"{metric} needs the positive class; give --pos-label with one of: {sorted(labels)}")
    if "groups" in FILE_TESTS[request.test].flags:
        return predictions, options | {"metric": metric, "pos_label": positive}
    from calib.bootstrap.predictions import row_losses

    losses = row_losses(predictions, options.pop("y_true"), METRICS[metric], positive)
    return dict(zip(predictions, losses, strict=True)), options | {"lower_is_better": METRICS[metric].lower_is_better}
