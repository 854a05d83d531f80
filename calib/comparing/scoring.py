"""One model's scores on drawn splits, by a built-in metric or a scikit-learn scorer; and two models' side by side."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib.comparing.drawing import Drawing
from calib.comparing.measures import Measure
from calib.engine.fitting import related_sizes, score_splits
from calib.learners.learner import Learner
from calib.learners.refit import blank_predictions
from calib.splitting.sample import Sample
from calib.splitting.scores import Need, Scores
from calib_kernels.arrays import Floats, Rows, Splits

if TYPE_CHECKING:
    from calib.comparing.estimators import Fitter


class Scored(NamedTuple):
    """One model on one splitter's splits."""

    scores: Scores
    recordings: list[Any] | None = None  # each fit's score and answers, if a test is to resample a scorer


@dataclass(frozen=True)
class Entrant:
    """A model, with all that it takes to fit it. With a `fitter` it is an estimator, and gets the user's own X."""

    stream: str  # the name of its random numbers
    learner: Learner
    fitter: "Fitter | None"
    order: Rows  # the rows of that X which make up `sample`
    drawing: Drawing
    sample: Sample  # the drawing's, with features if a learner needs them
    measure: Measure
    advance: Callable[[int], None]  # is told of finished fits

    def scored(self) -> list[Scored]:
        requests, found = self.drawing.design.requests(self.drawing.problem), []
        for request, (splits, rows) in zip(requests, self.drawing.parts, strict=True):
            own = self if rows is None else replace(self, sample=self.sample.at(rows), order=self.order[rows[0]])
            found.append((own._by_metric if self.measure.scorer is None else own._by_scorer)(request, splits))
        return found

    def _fit_each(self, request: Need, splits: Splits, assess: Any) -> list[Any]:
        assert self.fitter is not None
        splitter = request.splitter
        seeds = self.drawing.problem.seeds(self.drawing.trials, splitter, splitter.fit_stage(self.stream))
        return self.fitter.each_split(splits, self.order, seeds, assess, self.advance)

    def _predict(self, request: Need, splits: Splits) -> Floats:
        if self.fitter is None:
            alone = replace(self.drawing.problem, learners={self.stream: self.learner})
            (predictions,) = alone.predict(self.drawing.trials, self.sample, request.splitter, splits)
            self.advance(request.splitter.n_splits)
            return predictions
        from calib.comparing.estimators import Predict

        metric = self.measure.metric
        predict = Predict(self.measure.labels.classes, metric.needs_probabilities, metric.name == "auc")
        predictions = blank_predictions(self.sample.data, splits, predict.probabilities)
        for padded, predicted in zip(predictions[0], self._fit_each(request, splits, predict), strict=True):
            padded[: len(predicted)] = predicted
        return predictions

    def _by_metric(self, request: Need, splits: Splits) -> Scored:
        predictions = [self._predict(request, splits)]
        scores = score_splits(self.drawing.problem, self.sample, splits, predictions, request.detail == "examples")
        if self.measure.metric.name == "auc" and scores.undefined is not None and scores.undefined.any():
            raise InputError(
                f"the test rows of split {scores.undefined.argmax()} hold one class, so they have no AUC; "
                "use stratify=True, or larger test sets"
            )
        return Scored(scores)

    def _by_scorer(self, request: Need, splits: Splits) -> Scored:
        from calib.comparing.scorers import checked_score, score_and_record

        resamples = request.detail == "examples"
        assess = partial(score_and_record if resamples else checked_score, self.measure.scorer)
        fits = self._fit_each(request, splits, assess)
        values = np.array([[fit[0] for fit in fits] if resamples else fits])
        return Scored(Scores(values, None, None, *related_sizes(self.sample, splits)), fits if resamples else None)


def side_by_side(a: Scores, b: Scores | None = None) -> Scores:
    if b is None:
        return a
    undefined = None if a.undefined is None or b.undefined is None else a.undefined | b.undefined
    return replace(a, b=b.a, examples_b=b.examples_a, undefined=undefined)


def resampling_scorer(
    scores: Scores, recordings: list[Any], drawing: Drawing, measure: Measure, y: Any
) -> tuple[Scores, Metric]:
    """The scores with their examples, and the metric under which a test can resample those."""
    from calib.comparing.scorers import resampling_metric

    # Only tests on one split come here, so every fit has the same test rows.
    splits, groups = drawing.parts[0].splits, drawing.sample.groups
    rows = drawing.order[splits.test]
    function, positions = resampling_metric(measure.scorer, y, rows[0, 0, : splits.n_test[0, 0]], recordings)
    a, *b = positions.reshape(-1, *rows.shape)
    examples: dict[str, Any] = {"examples_a": a, "examples_b": b[0] if b else None, "labels": rows}
    scores = replace(
        scores, **examples, groups=None if groups is None else groups[0][splits.test], n_test=splits.n_test
    )
    return scores, replace(measure.metric, function=function)
