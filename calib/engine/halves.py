"""Splits inside halves of a data set, fitted with each half as a data set of its own.

As a split of all the rows, each would hold out the whole other half, which costs more than the rest of a quick fit.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from calib._base.seeds import Trials
from calib.splitting.sample import Sample, at_rows
from calib.splitting.scores import Need, Scores
from calib.splitting.splitter import Splitter
from calib.splitting.subsets import SplitsInHalves
from calib.study.problem import Problem
from calib_kernels.arrays import Datasets, Splits

Fit = Callable[[Problem, Splitter, Trials, Sample, Splits], list[Scores]]


def fit_halves(
    problem: Problem, requests: Iterable[Need], trials: Trials, sample: Sample, fit: Fit, at_once: int
) -> dict[Splitter, dict[str, Scores]]:
    """By family of splitters and by role, the scores per split that can be had this way, `at_once` halvings at a time.

    Whether a score is among them depends on no other learner or request, since its rounding would then do so too.
    """
    learners = {role: one for role, one in problem.learners.items() if one.can_take_halves()}
    if not learners or sample.groups is not None or sample.training is not None:
        return {}
    alike: dict[SplitsInHalves, list[SplitsInHalves]] = {}
    for splitter, detail in requests:
        if isinstance(splitter, SplitsInHalves) and detail == "splits" and not splitter.stratify:
            alike.setdefault(replace(splitter, halving=0), []).append(splitter)
    X = sample.data.X if any(one.reads_features for one in learners.values()) else sample.data.X[..., :0]
    found: dict[Splitter, dict[str, Scores]] = {}
    for kind, splitters in alike.items():
        for first in range(0, len(splitters), at_once):
            some = splitters[first : first + at_once]
            rows, splits = kind.draw_apart(np.stack([problem.seeds(trials, one, "splits") for one in some], 1).ravel())
            rows, shape = rows.reshape(len(trials), -1), rows.shape
            own_X, own_y = at_rows(X, rows).reshape(*shape, X.shape[2]), at_rows(sample.data.y, rows).reshape(shape)
            halves = Sample(Datasets(own_X, own_y, sample.data.n_classes))
            unread_seeds = replace(trials, start=0, stop=len(own_y))
            fitted = fit(replace(problem, learners=learners), kind.in_one_half, unread_seeds, halves, splits)
            for role, scores in zip(learners, fitted, strict=True):
                for splitter, own in zip(some, _by_halving(scores, len(trials), len(some)), strict=True):
                    found.setdefault(splitter.family, {})[role] = own
    return found


def _by_halving(scores: Scores, trials: int, halvings: int) -> list[Scores]:
    """From a line for each half to a line for each trial, in which the two halves take turns."""

    def arranged(values: np.ndarray) -> np.ndarray:
        return values.reshape(trials, halvings, 2, -1).transpose(1, 0, 3, 2).copy().reshape(halvings, trials, -1)

    flags = [None] * halvings if scores.undefined is None else arranged(scores.undefined)
    return [Scores(means, None, undefined) for means, undefined in zip(arranged(scores.a), flags, strict=True)]
