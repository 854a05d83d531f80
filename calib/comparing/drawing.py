"""The splits of one data set. They depend on its size, classes and groups, and never on a learner."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib._base import limits
from calib._base.errors import InputError
from calib._base.metrics import METRICS
from calib._base.numbers import whole_number
from calib._base.seeds import Trials
from calib._base.types import Label, Rng
from calib._base.user_code import explained
from calib.comparing.data import Labels, shuffled, user_data
from calib.comparing.designs import choose_design, with_default
from calib.comparing.measures import Measure, by_metric, checked_metric
from calib.comparing.rare_classes import Drawn, splits_with_classes
from calib.procedures.design import Design, Setting
from calib.splitting.own import OwnResampling
from calib.splitting.sample import Sample
from calib.splitting.splitter import part_of
from calib.study.feasibility import check_design
from calib.study.problem import Problem
from calib_kernels.arrays import Rows, Splits


@dataclass(frozen=True)
class Drawing:
    """A design's splits of `sample`, which holds the user's rows in the order `order`, without their features."""

    design: Design
    problem: Problem  # it has no learners
    sample: Sample
    order: Rows
    trials: Trials
    parts: list[Drawn]  # one for each of the design's splitters

    @property
    def test_keys(self) -> dict[str, Any]:
        return final_keys(self.design, self.problem)

    def pairs(self, part: int = 0) -> list[tuple[Rows, Rows]]:
        """Each split's training and test rows, as `split_rows` gives them."""
        splits, rows = self.parts[part]
        order = self.order if rows is None else self.order[rows[0]]
        return [split_rows(splits, split, order) for split in range(splits.test.shape[1])]


def final_keys(design: Design, setting: Setting) -> dict[str, Any]:
    """The keys as they came out: a rare class can lower `k`."""
    is_a_choice = len(design.test.resamplings) > 1 and not isinstance(design.resampling, OwnResampling)
    return ({"resampling": design.resampling.name} if is_a_choice else {}) | design.keys(setting)


def split_rows(splits: Splits, split: int, order: Rows) -> tuple[Rows, Rows]:
    """One split's rows as the user numbers them: the training rows ascending, the test rows in the split's order."""
    test, n_test, held, n_held = part_of(splits, np.s_[0, split : split + 1])[:4]
    return np.sort(np.delete(order[: splits.pool], held[0, : n_held[0]])), order[test[0, : n_test[0]]]


def draw_splits(
    n: int,
    *,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    metric: str | None = None,
    pos_label: Label | None = None,
    test: Any = None,
    rng: Rng = None,
    **keys: Any,
) -> Drawing:
    """The splits that `calib.compare` draws with these arguments. `y` is needed only to stratify.

    Examples
    --------
    >>> [len(test) for train, test in draw_splits(10, test="corrected_kfold_t", k=3, rng=0).pairs()]
    [4, 3, 3]
    """
    limits.enforce("n", n := whole_number("n", n, 2), limits.ROWS)
    generator, known = generator_of(rng), checked_metric(metric)
    data = user_data(range(n), range(n) if y is None else y, groups, None, [])
    design = choose_design(*with_default(test, keys, data), groups is not None)
    if keys.get("stratify") or (known and known.for_classes and not known.is_mean):
        if y is None:
            raise InputError(f"{'stratify' if keys.get('stratify') else metric} needs each row's class; give y")
        measure = by_metric(data.y, metric or "error", {}, pos_label)
    else:
        measure = Measure(known or METRICS["error"], Labels(np.zeros(n)))
    return draw(design, keys, measure, data.groups, generator)


def generator_of(rng: Rng) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng = {rng!r}: should be a whole number, 0 or more, or a NumPy Generator") from None


def draw(design: Design, keys: dict[str, Any], measure: Measure, groups: Any, rng: np.random.Generator) -> Drawing:
    """All the splits before any fit, so that too few groups are refused at once. `keys` are those that were given."""
    keeps_order = isinstance(design.resampling, OwnResampling)
    if measure.least_classes and "stratify" not in keys and not keeps_order:
        design = replace(design, resampling=design.resampling.model_copy(update={"stratify": True}))
    source, order = shuffled(measure.labels, groups, rng, keeps_order)
    problem = Problem(source.name, source, len(order), {}, measure.metric, ("difference",))
    check_design(problem, design, lambda n_train: None)
    trials = _OneTrial(int(rng.integers(2**63)), 0, 1)
    design, parts = splits_with_classes(partial(_parts, problem, trials), design, source.sample, measure, "k" in keys)
    return Drawing(design, problem, source.sample, order, trials, parts)


def _parts(problem: Problem, trials: Trials, design: Design, sample: Sample) -> list[Drawn]:
    parts = []
    for splitter in design.splitters(problem):
        if splitter.redraws:
            rows, _, splits = problem.redrawn(trials, sample, splitter)
            parts.append(Drawn(splits, rows))
        else:
            parts.append(Drawn(problem.splits(trials, sample, splitter)))
    return parts


class _OneTrial(Trials):
    def blame(
        self, position: int, culprit: str, call: Callable[[], object], simulated: bool = True
    ) -> AbstractContextManager[None]:
        return explained(f"{culprit} failed")
