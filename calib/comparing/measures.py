"""What the models are scored by: a built-in metric or a scikit-learn scorer, and the labels as it reads them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calib._base.errors import InputError, unknown
from calib._base.metrics import METRICS, Metric
from calib._base.settings import Task
from calib.comparing.data import Labels, UserData, read_labels, with_positive_last
from calib.learners.learner import Learner
from calib.procedures.declaration import Test
from calib.study.problem_keys import choose_metric, label_kind

# scikit-learn's scorers that are built-in metrics, but for the sign
_TWINS = {
    "accuracy": "accuracy",
    "f1": "f1",
    "f1_macro": "macro_f1",
    "roc_auc": "auc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
_SCORER = Metric("scoring", "", False, False)


@dataclass(frozen=True)
class Measure:
    metric: Metric
    labels: Labels
    least_classes: int = 0  # that a test set must hold
    scoring: str = ""  # the name of the scorer that was asked for
    scorer: Any = None  # if it is called itself, and not through its twin

    @property
    def name(self) -> str:
        return self.scoring or self.metric.name

    @property
    def is_negated(self) -> bool:
        """Whether the scores are losses as scikit-learn's `neg_` scorers give them."""
        return bool(self.scoring) and self.metric.lower_is_better

    @property
    def lower_is_better(self) -> bool:
        return self.metric.lower_is_better and not self.scoring


def checked_metric(name: Any) -> Metric | None:
    if name is not None and not (isinstance(name, str) and name in METRICS):
        raise unknown("metric", name, [*METRICS, "or give a scikit-learn scorer as scoring"])
    return METRICS.get(name or "")


def by_metric(y: Any, name: str | None, learners: dict[str, Learner], pos_label: Any) -> Measure:
    labels = read_labels(y, label_kind(checked_metric(name), learners))
    if name == "f1":
        labels = with_positive_last(labels, METRICS[name], pos_label)
    elif name != "auc":
        _refuse_pos_label(pos_label)
    metric = choose_metric(name, Task(0, len(labels.classes)), False)
    return Measure(metric, labels, 0 if metric.is_mean else len(labels.classes))


def has_twin(data: UserData, scoring: Any, learners: dict[str, Learner], pos_label: Any) -> bool:
    """Whether a built-in metric gives this scorer's values here. Only the scorer takes several outputs, for one."""
    if not (isinstance(scoring, str) and scoring in _TWINS):
        return False
    try:
        metric = _by_twin(data, scoring, learners, pos_label).metric
    except InputError:
        return False
    return all(learner.for_classes in (None, metric.for_classes) for learner in learners.values())


def _by_twin(data: UserData, scoring: str, learners: dict[str, Learner], pos_label: Any) -> Measure:
    if scoring == "f1" and pos_label is None and 1 in read_labels(data.y, "classification").classes:
        pos_label = 1  # as in scikit-learn, whatever the other class
    return replace(by_metric(data.y, _TWINS[scoring], learners, pos_label), scoring=scoring)


def by_scoring(
    data: UserData, scoring: Any, test: Test, learners: dict[str, Learner], numeric: list[str], keys: dict[str, Any]
) -> Measure:
    """A scorer is called itself, unless scores per example or a built-in learner call for its twin.

    `numeric` are the labels of the learners that need numbers, and `keys` has `pos_label` and `stratify`.
    """
    if numeric or test.reads != "splits":
        valid = [name for name, twin in _TWINS.items() if test.can_read(METRICS[twin])]
        if scoring in valid:
            return _by_twin(data, scoring, learners, keys["pos_label"])
        if numeric or not test.can_read(_SCORER):
            needy = numeric[0] if numeric else test.label
            raise InputError(f"scoring = {scoring!r}: {needy} needs a built-in metric, or one of: {', '.join(valid)}")
    from calib.comparing.scorers import classes_needed, find_scorer, scorer_kind

    scorer = find_scorer(scoring)
    _refuse_pos_label(keys["pos_label"])
    kind = label_kind(None, learners) or scorer_kind(scorer)
    counts_classes = kind == "classification" and classes_needed(scorer, 2) and np.shape(data.y)[1:] in ((), (1,))
    # A scorer reads `y` itself, so only the splits may need its classes.
    needs_classes = keys.get("stratify") or counts_classes
    labels = read_labels(data.y, kind or "classification") if needs_classes else Labels(np.zeros(data.n))
    least = classes_needed(scorer, len(labels.classes)) if counts_classes else 0
    name = getattr(scoring, "__name__", str(scoring))
    return Measure(_SCORER, labels, least, name, scorer)


def _refuse_pos_label(pos_label: Any) -> None:
    if pos_label is not None:
        raise InputError(f"pos_label = {pos_label!r} is for metric = 'f1'; a scorer takes its own, from make_scorer")
