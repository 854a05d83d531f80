"""Fitting a learner once for all the problems of a study that have it, and for all the values of a tie search.

No random stream is named after a problem. So where the source, `n` and the metric agree, a learner meets the same data
sets, splits and seeds, whatever the other learner is.
"""

import copy
import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from calib._base.seeds import Trials
from calib.study import shelves
from calib.study.problem import Problem
from calib.study.shelves import Entry, Shelf, Store
from calib.study.study import Study

TIE_SEARCH = "tie search"  # how the purposes of its draws begin
_MOST_SHARERS = 8


def sharing_fits(study: Study) -> Study:
    """A copy for one run, whose problems have a shelf for each learner that will meet the same draws again."""
    names = [problem.fixed_learners() for problem in study.problems]
    counts = Counter(name for own in names for name in own.values())
    store, numbers = Store(shelves.MOST_BYTES), {name: number for number, name in enumerate(counts)}
    shared = copy.copy(study)
    shared.problems = [
        replace(
            problem,
            shelves={
                role: Shelf(store, numbers[name], counts[name])
                for role, name in own.items()
                if counts[name] > 1 or problem.tie
            },
        )
        for problem, own in zip(study.problems, names, strict=True)
    ]
    return shared


def fit_in_chunks(
    problem: Problem,
    trials: Trials,
    size: int,
    fit: Callable[[Problem, Trials], list[Any]],
    work: Hashable,
    bytes_per_trial: int,
) -> list[list[Any]]:
    """For each chunk of at most `size` trials, the `Fits` of each learner: from its shelf, or else from `fit`.

    `work` names what `fit` does. A chunk that another thread is fitting is waited for only after all the others.
    """
    used = {
        role: shelf
        for role, shelf in problem.shelves.items()
        if shelf.problems > 1 or trials.purpose.startswith(TIE_SEARCH)
    }
    if not used:
        return [fit(problem, chunk) for chunk in trials.pieces(size)]
    keys = {role: (shelf.number, work, trials.seed, trials.purpose, trials.rerun) for role, shelf in used.items()}
    store, _, sharers = max(used.values(), key=lambda shelf: shelf.problems)
    # Threads that have the same trials of several problems then each fit a part, and none idles.
    size = min(size, math.ceil(len(trials) / min(sharers, _MOST_SHARERS)))
    chunks: list[tuple[Trials, dict[str, Any], dict[str, Entry]]] = []
    start = trials.start
    while start < trials.stop:
        stop, found, new = store.claim(keys, start, min(start + size, trials.stop), bytes_per_trial)
        try:
            chunk, start = replace(trials, start=start, stop=stop), stop
            left = {role: learner for role, learner in problem.learners.items() if role not in found}
            fitted = dict(zip(left, fit(replace(problem, learners=left), chunk), strict=True)) if left else {}
        except BaseException as failure:
            for entry in new.values():
                entry.scores.set_exception(failure)
            raise
        for role, entry in new.items():
            entry.scores.set_result(fitted[role])
        chunks.append((chunk, fitted, found))
    for chunk, fitted, found in chunks:
        for role, entry in found.items():
            fitted[role] = entry.scores.result().take(slice(chunk.start - entry.start, chunk.stop - entry.start))
    return [[fitted[role] for role in problem.learners] for _, fitted, _ in chunks]
