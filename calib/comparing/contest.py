"""Models fitted once on shared splits, any one or two of which can then be tested."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from calib.comparing.drawing import Drawing
from calib.comparing.measures import Measure
from calib.comparing.methods import Account
from calib.comparing.mirrored import OPPOSITE, MirroredResult
from calib.comparing.result import Comparison, apply_design, mean_scores
from calib.comparing.scoring import Scored, resampling_scorer, side_by_side
from calib.procedures.design import Design


class Unstored(partial[Any]):
    """A function that holds the user's data and estimators. It comes out of a pickle as None."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


@dataclass(frozen=True)
class Contest:
    drawing: Drawing
    measure: Measure
    y: Any  # for a scorer that is resampled
    scored: dict[str, list[Scored]]  # by model, for each of the design's splitters
    account: Account
    rerun: Callable[..., Comparison] | None  # of some names, rows, rng and keys

    def mean(self, name: str) -> float:
        drawing = self.drawing
        (mean,) = mean_scores(drawing.design, self.scored[name][0].scores, drawing.problem, self.measure.metric)
        return -mean if self.measure.is_negated else mean

    def tested(self, names: tuple[str, ...], null: float | None, design: Design | None = None) -> Comparison:
        """The test of one model's score, or of the first one's advantage. Another `design` must share the splits."""
        drawing, measure, design = self.drawing, self.measure, design or self.drawing.design
        parts = zip(*(self.scored[name] for name in names), strict=True)
        scores, metric = [side_by_side(*(model.scores for model in part)) for part in parts], measure.metric
        if recordings := [fit for name in names for fit in self.scored[name][0].recordings or []]:
            scores[0], metric = resampling_scorer(scores[0], recordings, drawing, measure, self.y)
        test = partial(
            apply_design,
            scores=scores,
            metric=metric,
            setting=drawing.problem,
            trials=drawing.trials,
            names=names,
            splits=drawing.parts[0].splits,
            order=drawing.order,
            account=self.account,
            metric_name=measure.name,
        )
        result = _negated(test, design, null, len(names)) if measure.is_negated else test(design, null=null)
        groups = drawing.sample.groups
        return replace(
            result,
            _rerun=self.rerun and Unstored(self.rerun, names),
            _groups=None if groups is None else groups[0][drawing.order.argsort()],
        )


def _negated(test: Callable[..., Comparison], design: Design, null: float | None, count: int) -> Comparison:
    """The test of losses, told with the sign of a `neg_` scorer. An advantage keeps its sign; one score does not."""
    if count == 1:
        alternative = design.test.alternative
        opposite = replace(design, test=design.test.model_copy(update={"alternative": OPPOSITE[alternative]}))
        result = test(opposite, null=null and -null)
        result = replace(
            result,
            test_result=MirroredResult.of(result.test_result),
            estimate=-result.estimate,
            mean_difference=-result.mean_difference,
            alternative=alternative,
            test_keys={key: alternative if key == "alternative" else own for key, own in result.test_keys.items()},
            null=null,
        )
    else:
        result = test(design, null=null)
    means, b = tuple(-mean for mean in result.means), None if result.scores_b is None else -result.scores_b
    return replace(result, means=means, scores_a=-result.scores_a, scores_b=b, lower_is_better=False)
