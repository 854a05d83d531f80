"""Learners in words."""

from typing import Any

from calib.learners.estimator import Estimator
from calib.learners.learner import Learner


def short_name(learner: Learner) -> str:
    """A built-in learner with its keys, or the class that does a pipeline's or a search's predicting."""
    if not isinstance(learner, Estimator):
        return learner.label()
    estimator = learner.estimator
    while hasattr(estimator, "steps") or _is_search(estimator):
        estimator = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator.estimator
    return type(estimator).__name__


def description(learner: Learner) -> str:
    """For a methods paragraph."""
    if not isinstance(learner, Estimator):
        return f"cvcalib's {learner.label()}"
    own = ", ".join(f"{key}={value}" for key in Learner.model_fields if (value := getattr(learner, key)))
    return _described(learner.estimator) + f", with {own}" * bool(own)


def _described(estimator: Any) -> str:
    if hasattr(estimator, "steps"):
        *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        return _described(last) + f" after {', '.join(type(step).__name__ for step in steps)}" * bool(steps)
    if _is_search(estimator):
        grid = getattr(estimator, "param_grid", None) or estimator.param_distributions
        keys = dict.fromkeys(
            key.rpartition("__")[2] for one in ([grid] if hasattr(grid, "keys") else grid) for key in one
        )
        tuning = f"{', '.join(keys)} tuned by {type(estimator).__name__} within each training set"
        return f"{_described(estimator.estimator)}, with {tuning}"
    return Estimator.wrap(estimator, {}).label() if hasattr(estimator, "predict") else type(estimator).__name__


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "estimator") and any(
        hasattr(estimator, key) for key in ("param_grid", "param_distributions")
    )
