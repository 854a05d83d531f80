"""The true scores of the very models that a trial fitted, measured on new rows."""

import math
from operator import itemgetter

import numpy as np

from calib._base.errors import InputError
from calib._base.seeds import Trials
from calib.engine.workers import stop_if_asked
from calib.splitting.related import for_training
from calib.splitting.resamplings import mean_size
from calib.splitting.sample import Sample
from calib.splitting.scores import Scores
from calib.splitting.splitter import Splitter, full_splits, in_order, part_of
from calib.study.problem import Problem
from calib_kernels.arrays import Datasets, Floats, Splits
from calib_kernels.splits.related_rows import unseen_rows

# The error of a trial's truth is then a tenth of its estimate's, and adds 1% to the variance that a test faces.
NEW_ROWS_PER_TESTED_ROW = 100
_VALUES_PER_ROUND = 4_000_000


def fitted_scores(problem: Problem, trials: Trials, sample: Sample, splitter: Splitter, splits: Splits) -> Scores:
    """Refit each split's models, which their seeds make the same ones, and score them on further data sets."""
    n, n_test, task = problem.n, mean_size(splitter).n_test, problem.source.task
    data_sets = math.ceil(NEW_ROWS_PER_TESTED_ROW * min(n, splitter.n_splits * n_test) / n)
    values_per_row = task.n_features + splitter.n_splits * (task.n_classes if problem.metric.needs_probabilities else 1)
    per_round = max(1, _VALUES_PER_ROUND // (n * values_per_row))
    scores, draw = [], problem.source.draw if sample.data.X.size else problem.source.draw_labels
    sample, splits = for_training(sample, splits, splitter.split_groups)
    for position, trial in enumerate(trials.pieces(1)):
        alone = np.s_[position : position + 1]
        trained, own = sample.map(itemgetter(alone)), part_of(splits, alone)
        further = Trials(trials.seed, 0, data_sets, f"new rows of trial {trial.start}")
        total, weight = np.zeros((len(problem.learners), splitter.n_splits)), np.zeros(splitter.n_splits)
        for piece in further.pieces(per_round):
            stop_if_asked()
            joined, new = _with_new_rows(trained, draw(piece, n), own)
            predictions = problem.predict(trial, joined, splitter, new)
            total += [_score(problem, joined.data, new, one, n_test) * new.n_test[0] for one in predictions]
            weight += new.n_test[0]
        scores.append(total / weight)
    a, *b = np.stack(scores, axis=1)
    return Scores(a, b[0] if b else None)


def _with_new_rows(sample: Sample, further: Sample, splits: Splits) -> tuple[Sample, Splits]:
    """One trial's data set with the further rows after it, and its splits with those as their test rows."""
    joined = sample.followed_by(further.map(lambda array: array.reshape(1, further.data.y.size, *array.shape[2:])))
    n, n_splits = sample.data.y.shape[1], splits.n_test.shape[1]
    if joined.origins is None:
        test = in_order(n_splits, further.data.y.size)[None] + np.int32(n)
        return joined, splits._replace(test=test, n_test=np.full_like(splits.n_test, test.shape[2]))
    units = joined.units()[0]
    test, n_test = unseen_rows(units, splits.pool, splits.held[0], splits.n_held[0], n, int(units.max()) + 1)
    if not n_test.all():
        raise InputError(f"estimand = 'fitted': n = {n} leaves too few of the table's rows unseen; use a smaller n")
    return joined, splits._replace(test=test[None], n_test=n_test[None])


def _score(problem: Problem, data: Datasets, splits: Splits, predictions: Floats, n_test: int) -> Floats:
    """Each split's score. A metric that is no mean over rows is averaged over test sets of the test's size."""
    if problem.metric.is_mean:
        return problem.metric.score(predictions, data, splits)[0][0]
    n_splits, n_test = splits.n_test.shape[1], min(n_test, int(splits.n_test.min()))
    used = int(splits.n_test.min()) // n_test * n_test
    test = np.ascontiguousarray(splits.test[:, :, :used]).reshape(1, -1, n_test)
    predicted = np.ascontiguousarray(predictions[:, :, :used]).reshape(*test.shape, *predictions.shape[3:])
    return (
        problem.metric.score(predicted, data, full_splits(test, test, splits.pool))[0]
        .reshape(n_splits, -1)
        .mean(axis=1)
    )
