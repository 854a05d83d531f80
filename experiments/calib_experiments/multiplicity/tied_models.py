"""Any number of models that tie exactly: one learner, each time on other features of one distribution."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from calib_experiments.advice import Series
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Run

Rejections = Iterator[tuple[str, int, np.ndarray]]
"""A method, a setting, and whether each trial made a false claim."""

_TRIALS_AT_ONCE = 5000


def errors(
    run: Run, problem: dict[str, Any], count: int, resampling: Any, trials: range, stream: int = 0
) -> np.ndarray:
    """Error rates of shape (trials, models, splits), all on the same splits. Each `stream` has other data sets."""
    width, scores = problem["n_features"] // count, []
    models = [problem["a"] | {"features": list(range(width * one, width * (one + 1)))} for one in range(count)]
    for first in range(0, count, 2):
        pair = {"b": None} | dict(zip("ab", models[first : first + 2], strict=False))
        blocks = run.simulate(
            problem | pair, resampling, trials=len(trials), first_trial=stream * run.trials + trials.start
        )
        scores.append(np.concatenate([np.stack([one.a] if one.b is None else [one.a, one.b], 1) for one in blocks]))
    return np.concatenate(scores, axis=1)


def measure(run: Run, name: str, rejections: Callable[[Run, range], Rejections]) -> dict[str, Series]:
    """Each method's rate at each setting. The counts are stored as the table `name`."""

    def count() -> pa.Table:
        hits: dict[tuple[str, int], int] = {}
        for start in range(0, run.trials, _TRIALS_AT_ONCE):
            for method, setting, rejected in rejections(run, range(run.trials)[start : start + _TRIALS_AT_ONCE]):
                hits[method, setting] = hits.get((method, setting), 0) + int(rejected.sum())
        return pa.Table.from_pylist(
            [{"method": key[0], "setting": key[1], "rejections": hits[key], "trials": run.trials} for key in hits]
        )

    rates: dict[str, dict[int, Estimate]] = {}
    for row in run.table(name, count):
        rates.setdefault(row["method"], {})[row["setting"]] = Estimate.of(np.arange(row["trials"]) < row["rejections"])
    return dict(rates)
