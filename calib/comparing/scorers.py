"""Any scikit-learn scorer: on whole splits, and on resamples of one test set without predicting again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer
from sklearn.utils import _safe_indexing, get_tags

from calib.errors import InputError
from calib_kernels.arrays import Floats

_RESPONSES = ("predict", "predict_proba", "decision_function")


def find_scorer(scoring: Any) -> Callable[..., Any]:
    try:
        return check_scoring(scoring=scoring) if callable(scoring) else get_scorer(scoring)
    except (TypeError, ValueError):
        raise InputError(
            f"scoring = {getattr(scoring, '__name__', scoring)!r} is unknown as a scorer; use one of "
            "sklearn.metrics.get_scorer_names(), or a function (estimator, X, y) such as make_scorer gives; a built-in "
            "metric goes in metric"
        ) from None


def checked_score(scorer: Callable[..., Any], model: Any, X: Any, y: Any) -> float:
    score = scorer(model, X, y)
    if np.ndim(score) or np.asarray(score).dtype.kind not in "biuf" or not np.isfinite(score):
        raise ValueError(
            f"the scorer returned {score!r}, not one finite number; if a test set lacks a class, use stratify=True"
        )
    return float(score)


@dataclass(frozen=True)
class Recording:
    """Stands in for fitted models: given positions in place of X, it answers with what they predicted there."""

    responses: dict[str, np.ndarray]
    classes_: Any
    tags: Any

    def __sklearn_tags__(self) -> Any:
        return self.tags

    def __getattr__(self, name: str) -> Callable[[Any], np.ndarray]:
        if name not in _RESPONSES or name not in self.responses:
            raise AttributeError(name)
        respond: Any = partial(np.take, self.responses[name], axis=0)
        respond.__name__ = name  # scikit-learn tells the kind of response by it
        return respond


def score_and_record(scorer: Callable[..., Any], model: Any, X: Any, y: Any) -> tuple[float, Recording]:
    responses = {name: np.asarray(getattr(model, name)(X)) for name in _RESPONSES if hasattr(model, name)}
    return checked_score(scorer, model, X, y), Recording(responses, getattr(model, "classes_", None), get_tags(model))


def resampling_metric(
    scorer: Callable[..., Any], y: Any, rows: np.ndarray, fits: list[tuple[float, Recording]]
) -> tuple[Callable[..., float], Floats]:
    """The scorer as a function of row numbers and positions in the recordings, and each fit's positions."""
    scores, recordings = zip(*fits, strict=True)
    shared = [name for name in _RESPONSES if all(name in one.responses for one in recordings)]
    responses = {name: np.concatenate([one.responses[name] for one in recordings]) for name in shared}
    together = Recording(responses, recordings[0].classes_, recordings[0].tags)

    def scoring(rows: np.ndarray, positions: np.ndarray) -> float:
        return scorer(together, positions.astype(np.intp), _safe_indexing(y, rows.astype(np.intp)))

    positions = np.arange(float(len(fits) * len(rows))).reshape(len(fits), -1)
    refusal = InputError(
        "scoring: a test that resamples examples needs a scorer that reads only y and a kind of prediction that both "
        "estimators give; use another scorer, or a test on splits such as corrected_t"
    )
    try:
        replayed = [scoring(rows, own) for own in positions]
    except Exception as error:
        raise refusal from error
    if not np.allclose(replayed, scores, rtol=1e-9, atol=0):
        raise refusal
    return scoring, positions
