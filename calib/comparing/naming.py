"""Learners in words."""

from typing import Any

from calib._base.spelling import listed
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner

_LONGEST = 150


def short_name(learner: Learner) -> str:
    """A built-in learner with its keys, or the class that does a pipeline's or a search's predicting."""
    if not isinstance(learner, Estimator):
        return learner.label()
    estimator = learner.estimator
    while _is_a(estimator, "Pipeline") or _is_a(estimator, "BaseSearchCV"):
        estimator = estimator.steps[-1][1] if _is_a(estimator, "Pipeline") else estimator.estimator
    return type(estimator).__name__


def description(learner: Learner) -> str:
    """For a methods paragraph."""
    if not isinstance(learner, Estimator):
        return f"cvcalib's {learner.label()} learner"
    own = ", ".join(f"{key}={value}" for key in Learner.model_fields if (value := getattr(learner, key)))
    return _described(learner.estimator) + f", with {own}" * bool(own)


def _described(estimator: Any, then: str = ", then ") -> str:
    name = type(estimator).__name__
    if _is_a(estimator, "Pipeline"):
        return then.join(_described(step) for _, step in estimator.steps if hasattr(step, "fit"))
    if _is_a(estimator, "ColumnTransformer"):
        steps = [_described(step, " + ") for _, step, _ in estimator.transformers if hasattr(step, "fit")]
        rest = (
            "" if isinstance(estimator.remainder, str) else f" and {_described(estimator.remainder, ' + ')} on the rest"
        )
        return f"{listed(steps)} on chosen columns{rest}" if steps else name
    if _is_a(estimator, "BaseSearchCV"):
        grids = getattr(estimator, "param_grid", None) or getattr(estimator, "param_distributions", [])
        keys = [key.rpartition("__")[2] for grid in ([grids] if hasattr(grids, "keys") else grids) for key in grid]
        tuned = listed(dict.fromkeys(keys or ["its settings"]))
        return f"{_described(estimator.estimator)}, with {tuned} tuned by {name} within each training set"
    text = " ".join(repr(estimator).split()).removesuffix("()")
    return text if len(text) <= _LONGEST and " at 0x" not in text else name


def _is_a(estimator: Any, kind: str) -> bool:
    """By the name of a scikit-learn class, which spares importing its module."""
    return any(one.__name__ == kind and one.__module__.startswith("sklearn.") for one in type(estimator).__mro__)
