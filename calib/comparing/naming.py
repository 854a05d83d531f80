"""Learners in words."""

from typing import Any

from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.reporting.wording import listed

_LONGEST = 150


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
        return ", then ".join(_described(step) for _, step in estimator.steps if hasattr(step, "fit"))
    if hasattr(estimator, "transformers"):
        steps = (
            _described(step).replace(", then ", " + ") for _, step, _ in estimator.transformers if hasattr(step, "fit")
        )
        return f"{listed(named)} on their columns" if (named := list(steps)) else type(estimator).__name__
    if _is_search(estimator):
        grids = estimator.param_grid if hasattr(estimator, "param_grid") else estimator.param_distributions
        keys = (key.rpartition("__")[2] for grid in ([grids] if hasattr(grids, "keys") else grids) for key in grid)
        tuning = f"{listed(dict.fromkeys(keys) or ['nothing'])} tuned by {type(estimator).__name__}"
        return f"{_described(estimator.estimator)}, with {tuning} within each training set"
    text = " ".join(repr(estimator).split()).removesuffix("()")
    return text if len(text) <= _LONGEST and " at 0x" not in text else type(estimator).__name__


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "estimator") and any(
        hasattr(estimator, key) for key in ("param_grid", "param_distributions")
    )
