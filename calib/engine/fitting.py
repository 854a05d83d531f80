"""From a range of trials to scores: data sets, splits, predictions and the metric, a chunk at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, Self

import numpy as np

from calib._base.metrics import dense
from calib._base.seeds import Trials
from calib.engine.fitted_truth import fitted_scores
from calib.engine.halves import fit_halves
from calib.engine.sharing import fit_in_chunks
from calib.engine.workers import stop_if_asked
from calib.learners.from_sums import squared_errors, sums_suffice
from calib.learners.learner import Learner
from calib.splitting.related import for_training
from calib.splitting.sample import Sample, at_rows
from calib.splitting.scores import Need, Scores
from calib.splitting.splitter import Splitter, part_of
from calib.splitting.subsets import SplitsInHalves
from calib.study.problem import Problem
from calib_kernels.arrays import Floats, Rows, Splits
from calib_kernels.metrics.losses import split_means

CHUNK_BYTES = 10_000_000  # smaller ones queue for the GIL; larger ones outgrow the processor's cache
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

    @classmethod
    def paired(cls, learners: Sequence[Self]) -> Self:
        """From those of each learner alone."""
        return cls({key: _paired(*(one.scores[key] for one in learners)) for key in learners[0].scores})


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


def working_bytes(problem: Problem, requests: Sequence[Need]) -> int:
    """The memory that one trial needs while it is being fitted, roughly."""
    columns, splitters = problem.source.task.n_features + 1, [request.splitter for request in requests]
    examples = any(request.detail == "examples" for request in requests)
    row_bytes = _row_bytes(problem) if examples or len(_by_sums(problem)) < len(problem.learners) else 0
    return max(8 * columns * one.n + 4 * one.held_rows + row_bytes * _test_rows(one) for one in splitters)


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
        fitted = tuple(request for served in work.values() for request in served)
        size = 1 if problem.holds_gil else max(1, CHUNK_BYTES // working_bytes(problem, fitted))
        chunks = fit_in_chunks(problem, trials, size, partial(_fit_chunk, work), fitted, kept_bytes(problem, fitted))
        scores |= Fits.join([Fits.paired(chunk) for chunk in chunks]).scores
    return Fits(scores)


def _fit_chunk(work: dict[Splitter, list[Need]], problem: Problem, trials: Trials) -> list[Fits]:
    """Of each learner alone."""
    sample, scores = problem.draw(trials, next(iter(work)).n, work), {}
    calls = sum(not splitter.redraws for splitter in work)
    learners = {role: one.for_one_batch(calls) if calls > 1 else one for role, one in problem.learners.items()}
    apart = {}
    if halved := [one for splitter in work if isinstance(splitter, SplitsInHalves) for one in work[splitter]]:
        at_once = max(1, CHUNK_BYTES // (len(trials) * working_bytes(problem, halved)))
        apart = fit_halves(problem, halved, trials, sample, _fit_given_splits, at_once)
    for splitter, requests in work.items():
        stop_if_asked()
        key, done = _key(Need(splitter)), apart.get(splitter.family, {})
        left = {role: one for role, one in learners.items() if role not in done or len(requests) > 1}
        if splitter.redraws:
            scores[key] = _fit_redrawn(problem, splitter, trials, sample)
        elif left or not done:
            splits = problem.splits(trials, sample, splitter)
            scores |= _fit_splits(problem, left, splitter, requests, trials, sample, splits)
        if done:
            by_role = dict(zip(left, scores.get(key, []), strict=True)) | done
            scores[key] = [by_role[role] for role in learners]
    return [Fits(dict(zip(scores, of_learner, strict=True))) for of_learner in zip(*scores.values(), strict=True)]


def _by_sums(problem: Problem) -> list[str]:
    """The roles of the learners whose scores per split need no predictions."""
    return [role for role, one in problem.learners.items() if sums_suffice(one, problem.source.task, problem.metric)]


def _fit_given_splits(
    problem: Problem, splitter: Splitter, trials: Trials, sample: Sample, splits: Splits
) -> list[Scores]:
    stop_if_asked()
    (scores,) = _fit_splits(problem, problem.learners, splitter, [Need(splitter)], trials, sample, splits).values()
    return scores


def _fit_splits(
    problem: Problem,
    learners: dict[str, Learner],
    splitter: Splitter,
    requests: list[Need],
    trials: Trials,
    sample: Sample,
    splits: Splits,
) -> dict[Need, list[Scores]]:
    """`learners` are some of the problem's, for this sample alone; all of them if more than "splits" is asked for."""
    details, scores = {one.detail for one in requests}, {}
    training, as_trained = for_training(sample, splits, splitter.split_groups)
    by_sums = {role: problem.learners[role] for role in _by_sums(problem) if role in learners and "splits" in details}
    errors = squared_errors(by_sums, training.data, as_trained)
    predicting = {role: one for role, one in learners.items() if role not in errors or "examples" in details}
    predictions = replace(problem, learners=predicting).predict(trials, training, splitter, as_trained)
    for request in requests:
        first = np.s_[:, : request.splitter.n_splits]
        own = splits if request.splitter == splitter else part_of(splits, first)
        if request.detail == "fitted":
            true_scores = fitted_scores(problem, trials, sample, request.splitter, own)
            scores[request] = [true_scores.of(role) for role in problem.roles]
            continue
        predicted = predictions if own is splits else [one[first].copy() for one in predictions]
        each = _score_each(problem, sample, own, predicted, request.detail == "examples")
        if errors and request.detail == "splits":
            by_role = dict(zip(predicting, each, strict=True))
            by_role |= {role: Scores(errors[role][first], None, None, *related_sizes(sample, own)) for role in errors}
            each = [by_role[role] for role in learners]
        scores[_key(request)] = each
    return scores


def _fit_redrawn(problem: Problem, splitter: Splitter, trials: Trials, sample: Sample) -> list[Scores]:
    """Groups of unequal size give each trial's new data set a length of its own, so those go one at a time."""
    scores = []
    for piece in trials.pieces(len(trials) if sample.groups is None else 1):
        own = sample.map(itemgetter(slice(piece.start - trials.start, piece.stop - trials.start)))
        _, redrawn, splits = problem.redrawn(piece, own, splitter)
        scores.append(_score_each(problem, redrawn, splits, problem.predict(piece, redrawn, splitter, splits), False))
    return [Scores.join(of_learner) for of_learner in zip(*scores, strict=True)]


def score_splits(problem: Problem, sample: Sample, splits: Splits, predictions: list[Floats], examples: bool) -> Scores:
    """Each learner's score per split, and with `examples` what a test needs of each test row."""
    return _paired(*_score_each(problem, sample, splits, predictions, examples))


def _score_each(
    problem: Problem, sample: Sample, splits: Splits, predictions: list[Floats], examples: bool
) -> list[Scores]:
    def of_test_rows(values: np.ndarray) -> np.ndarray:
        return at_rows(values, splits.test)

    metric, sizes, scores = problem.metric, related_sizes(sample, splits), []
    rows: dict[str, Any] = {"rows": splits.test, "n_test": splits.n_test} if examples else {}
    if examples and not metric.is_mean:
        rows["labels"] = of_test_rows(sample.data.y)
    if examples and sample.groups is not None:
        rows["groups"] = of_test_rows(sample.groups)
    for kept in predictions:
        if examples and metric.is_mean:
            kept = metric.row_losses(kept, sample.data, splits)
            means, flags = split_means(kept, splits.n_test), None
        else:
            means, flags = metric.score(kept, sample.data, splits)
        undefined = None if metric.is_mean else flags
        scores.append(Scores(means, None, undefined, *sizes, examples_a=dense(kept) if examples else None, **rows))
    return scores


def _paired(a: Scores, b: Scores | None = None) -> Scores:
    """Two learners' scores on the same splits as one."""
    if b is None:
        return a
    undefined = None if a.undefined is None or b.undefined is None else a.undefined | b.undefined
    both = replace(a, b=b.a, examples_b=b.examples_a, undefined=undefined)
    if a.rows is None or b.rows is None or a.rows.shape == b.rows.shape:
        return both
    width = min(a.rows.shape[2], b.rows.shape[2])  # one was padded for other trials, in whose company it was fitted
    return both.map(lambda array: array if array.ndim == 2 else array[:, :, :width].copy())


def related_sizes(sample: Sample, splits: Splits) -> tuple[Rows | None, Rows | None]:
    """`n_train` and `n_groups` of `Scores`."""
    if sample.groups is None:
        return None, None
    return splits.pool - splits.n_held, np.broadcast_to(sample.groups.max(axis=1)[:, None] + 1, splits.n_held.shape)
