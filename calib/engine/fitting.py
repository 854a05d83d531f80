"""From a range of trials to scores: data sets, splits, predictions and the metric, a chunk at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Self

import numpy as np

from calib._base.metrics import dense
from calib._base.seeds import Trials
from calib.engine.fitted_truth import fitted_scores
from calib.engine.workers import stop_if_asked
from calib.splitting.sample import Sample
from calib.splitting.scores import Need, Scores
from calib.splitting.splitter import Splitter, part_of
from calib.study.problem import Problem
from calib_kernels.arrays import Floats, Rows, Splits
from calib_kernels.metrics.losses import split_means

CHUNK_BYTES = 10_000_000  # smaller ones queue for the GIL; larger ones outgrow what `keep_freed_memory` keeps
_SHORTCUT_SPLITS = 1_000_000


def _key(request: Need) -> Need:
    """Requests with one key are served by the longest of them."""
    return request if request.detail == "fitted" else request._replace(splitter=request.splitter.family)


def _longest(requests: Iterable[Need]) -> list[Need]:
    """The requests that serve all of these."""
    merged: dict[Need, Need] = {}
    for request in requests:
        if request.splitter.count >= merged.get(_key(request), request).splitter.count:
            merged[_key(request)] = request
    return list(merged.values())


def count_fits(requests: Iterable[Need]) -> int:
    """The fits of one learner in one trial, each shared one once."""
    plain = (one if one.detail == "fitted" else Need(one.splitter) for one in requests)
    return sum(request.splitter.n_splits for request in _longest(plain))


@dataclass(frozen=True)
class Fits:
    """The scores of a range of trials."""

    scores: dict[Need, Scores]

    def __getitem__(self, request: Need) -> Scores:
        return self.scores[_key(request)].first(request.splitter.n_splits)

    def take(self, run: slice) -> Self:
        return type(self)({key: scores.take(run) for key, scores in self.scores.items()})

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls({key: Scores.join([batch.scores[key] for batch in batches]) for key in batches[0].scores})


def _test_rows(splitter: Splitter) -> int:
    return round(splitter.count * sum(size.n_test * times for size, times in splitter.sizes.items()))


def _row_bytes(problem: Problem) -> int:
    return 20 * (problem.source.task.n_classes if problem.metric.needs_probabilities else 1)


def kept_bytes(problem: Problem, requests: Iterable[Need]) -> int:
    """The memory that one trial's scores take, roughly."""
    return sum(
        17 * request.splitter.n_splits
        + (request.detail == "examples") * _row_bytes(problem) * _test_rows(request.splitter)
        for request in _longest(requests)
    )


def working_bytes(problem: Problem, splitters: Iterable[Splitter]) -> int:
    """The memory that one trial needs while it is being fitted, roughly."""
    columns = problem.source.task.n_features + 1
    return max(8 * columns * one.n + 4 * one.held_rows + _row_bytes(problem) * _test_rows(one) for one in splitters)


def fit_trials(problem: Problem, requests: Iterable[Need], trials: Trials) -> Fits:
    """Fit both learners on every split that is asked for, once. The splitters must agree on `n`."""
    scores = {}
    families: dict[Splitter, list[Need]] = {}
    for request in _longest(requests):
        if request.detail == "splits" and problem.has_shortcut(request.splitter):
            pieces = trials.pieces(max(1, _SHORTCUT_SPLITS // request.splitter.n_splits))
            scores[_key(request)] = Scores.join([problem.shortcut(piece, request.splitter) for piece in pieces])
        else:
            families.setdefault(request.splitter.family, []).append(request)
    if families:
        work = {
            max((one.splitter for one in served), key=lambda one: one.count): served for served in families.values()
        }
        size = 1 if problem.holds_gil else max(1, CHUNK_BYTES // working_bytes(problem, work))
        scores |= Fits.join([_fit_chunk(problem, work, piece) for piece in trials.pieces(size)]).scores
    return Fits(scores)


def _fit_chunk(problem: Problem, work: dict[Splitter, list[Need]], trials: Trials) -> Fits:
    sample, scores = problem.source.draw(trials, next(iter(work)).n), {}
    for splitter, requests in work.items():
        stop_if_asked()
        if splitter.redraws:
            scores[_key(Need(splitter))] = _fit_redrawn(problem, splitter, trials, sample)
            continue
        splits = problem.splits(trials, sample, splitter)
        predictions = problem.predict(trials, sample, splitter, splits)
        for request in requests:
            first = np.s_[:, : request.splitter.n_splits]
            own = splits if request.splitter == splitter else part_of(splits, first)
            if request.detail == "fitted":
                scores[request] = fitted_scores(problem, trials, sample, request.splitter, own)
            else:
                predicted = predictions if own is splits else [one[first].copy() for one in predictions]
                scores[_key(request)] = score_splits(problem, sample, own, predicted, request.detail == "examples")
    return Fits(scores)


def _fit_redrawn(problem: Problem, splitter: Splitter, trials: Trials, sample: Sample) -> Scores:
    """Groups of unequal size give each trial's new data set a length of its own, so those go one at a time."""
    scores = []
    for piece in trials.pieces(len(trials) if sample.groups is None else 1):
        own = sample.map(itemgetter(slice(piece.start - trials.start, piece.stop - trials.start)))
        _, redrawn, splits = problem.redrawn(piece, own, splitter)
        scores.append(score_splits(problem, redrawn, splits, problem.predict(piece, redrawn, splitter, splits), False))
    return Scores.join(scores)


def score_splits(problem: Problem, sample: Sample, splits: Splits, predictions: list[Floats], examples: bool) -> Scores:
    """Each learner's score per split, and with `examples` what a test needs of each test row."""
    metric, kept = problem.metric, predictions
    if examples and metric.is_mean:
        kept = [metric.row_losses(one, sample.data, splits) for one in predictions]
        (a, *b), undefined = (split_means(one, splits.n_test) for one in kept), None
    else:
        (a, *b), flags = zip(*(metric.score(one, sample.data, splits) for one in predictions), strict=True)
        undefined = None if metric.is_mean else flags[0] | flags[-1]
    scores = Scores(a, b[0] if b else None, undefined, *related_sizes(sample, splits))
    if not examples:
        return scores

    def of_test_rows(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values[:, None], splits.test, axis=2)

    return replace(
        scores,
        examples_a=dense(kept[0]),
        examples_b=dense(kept[1]) if b else None,
        labels=None if metric.is_mean else of_test_rows(sample.data.y),
        rows=splits.test,
        groups=None if sample.groups is None else of_test_rows(sample.groups),
        n_test=splits.n_test,
    )


def related_sizes(sample: Sample, splits: Splits) -> tuple[Rows | None, Rows | None]:
    """`n_train` and `n_groups` of `Scores`."""
    if sample.groups is None:
        return None, None
    return splits.pool - splits.n_held, np.broadcast_to(sample.groups.max(axis=1)[:, None] + 1, splits.n_held.shape)
