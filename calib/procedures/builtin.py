"""The established tests. To declare one here is to register it.

Their colours are Okabe and Ito's for the tests met most, then Paul Tol's. No 20 colours are distinct to every eye, so
no two tests share both marker and line either.
"""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from calib._base.metrics import Metric
from calib.procedures.declaration import ExampleTest, Test
from calib.procedures.resampled import Resampled
from calib.significance.bootstrap_cv import CALIBRATIONS
from calib.splitting import resamplings as on
from calib.splitting.pattern import Pattern

if TYPE_CHECKING:
    from calib._base.seeds import Trials

_REPLICATES = 2**19  # held at a time, over a run of trials: they stay in cache
_DIETTERICH, _NADEAU_BENGIO = "Dietterich, 1998", "Nadeau and Bengio, 2003"


class RowwiseCV(ExampleTest):
    """Our own test, on each row's out-of-fold scores in repeated cross-validation."""

    name, reference, look = "rowwise_cv", "cvcalib", ("#A50026", "o", "-.")
    resamplings = (on.RepeatedKFold,)
    needs = "row values"

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        own, k, shape = scores.scores[0], scores.settings["k"], (scores.settings["repeats"], scores.n)
        assert own.rows is not None

        def of_first_repeat(values: Any) -> Any:
            return None if values is None else own.first(k).by_row(values[:, :k].copy(), shape[1:])

        examples = {"a": own.examples_a, "b": own.examples_b}
        keys = {"k": k, "groups": of_first_repeat(own.groups if scores.counts_groups else None)}
        keys |= {"alternative": self.alternative, "lower_is_better": metric.lower_is_better}
        if not metric.is_mean:
            folds = np.broadcast_to(np.arange(own.rows.shape[1], dtype=np.int32)[:, None] % k, own.rows.shape)
            keys |= {
                "metric": metric.name,
                "y_true": of_first_repeat(own.labels),
                "folds": own.by_row(folds.copy(), shape),
            }
            if metric.needs_probabilities:
                examples = {role: None if one is None else one[..., 1].copy() for role, one in examples.items()}
        return keys | {role: own.by_row(values, shape) for role, values in examples.items()}


class _OnOneSplit(ExampleTest):
    resamplings = (on.Holdout,)
    without: ClassVar[tuple[str, ...]] = ("seeds",)


class HoldoutZ(_OnOneSplit):
    """z test on the per-example differences of one split."""

    name, reference, look = "holdout_z", _NADEAU_BENGIO, ("#999933", ">")


class McNemar(_OnOneSplit):
    """McNemar's test on the disagreements of one split."""

    name, reference, look = "mcnemar", "McNemar, 1947", ("#CC79A7", "X")
    needs = "right or wrong"
    tests_zero_only = True
    method: Literal["exact", "midp", "continuity", "plain"] = "exact"


class TwoProportions(_OnOneSplit):
    """z test that treats the two error rates of one split as independent."""

    name, reference, look = "two_proportions", _DIETTERICH, ("#882255", "<", "-.")
    needs = "right or wrong"
    tests_zero_only = True


class _ResamplesExamples(_OnOneSplit):
    needs = "predictions"
    n_resamples: int = Field(2000, ge=2, le=1_000_000)

    @property
    def most_trials(self) -> int:
        return max(1, _REPLICATES // self.n_resamples)

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        keys = super().call_with(scores, metric, trials) | {
            "rng": trials.seeds("resamples", trials.rerun),
            "workers": 1,
        }
        if not metric.is_mean:
            keys |= {"y_true": scores.y_true, "metric": metric.function or metric.name, "lower_is_better": False}
        return keys | ({"seeds": True} if scores.settings["seeds"] > 1 else {})


class PairedBootstrap(_ResamplesExamples):
    """Bootstrap of the test examples of one split, and of the training seeds if there are several."""

    name, reference, look = "paired_bootstrap", "Efron and Tibshirani, 1993", ("#117733", "h", "-.")
    without = ()
    interval: Literal["percentile", "bca"] = "percentile"


class Permutation(_ResamplesExamples):
    """Permutation test that swaps the two learners' answers on the examples of one split."""

    name, reference, look = "permutation", "Noreen, 1989", ("#44AA99", "*", "-.")
    tests_zero_only = True


class _Uncorrected(Test):
    @classmethod
    def reading_of(cls, pattern: Pattern) -> on.Resampling | None:
        return on.RandomSplitting(k=pattern.count) if pattern.count > 1 else None  # it assumes nothing more of them


class ResampledT(_Uncorrected):
    """Plain t test on random splits; uncorrected for their overlap."""

    name, reference, look = "resampled_t", _DIETTERICH, ("#D55E00", "^", "--")
    resamplings = (on.RandomSplitting,)
    use_instead = "corrected_t"
    holds_on_groups = False


class CorrectedT(Test):
    """Nadeau and Bengio's corrected t test on random splits."""

    name, reference, look = "corrected_t", _NADEAU_BENGIO, ("#0072B2", "o")
    resamplings = (on.RandomSplitting,)


class KFoldT(_Uncorrected):
    """Plain t test on k folds; uncorrected for their overlap."""

    name, reference, look = "kfold_t", _DIETTERICH, ("#E69F00", "v", "--")
    resamplings = (on.KFold,)
    without = ("repeats",)
    use_instead = "corrected_kfold_t"


class CorrectedKFoldT(Test):
    """The corrected t test on repeated k-fold cross-validation."""

    name, reference, look = "corrected_kfold_t", "Bouckaert and Frank, 2004", ("#56B4E9", "s")
    resamplings = (on.KFold,)


class BayesianT(Test):
    """The corrected t as a posterior, with a region of practical equivalence."""

    name, reference, look = "bayesian_t", "Corani and Benavoli, 2015", ("#6699CC", "d", "-.")
    resamplings = (on.RandomSplitting, on.KFold)
    rope: float = Field(0.0, ge=0)

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        unused = ("n_train", "n_test") if "repeats" in scores.settings else ("k",)
        return super().call_with(scores, metric, trials) | dict.fromkeys(unused)


class T5x2cv(Test):
    """Dietterich's 5x2cv t test."""

    name, reference, look = "t_5x2cv", _DIETTERICH, ("#009E73", "D")
    estimates_by_first_split = True
    resamplings = (on.FiveByTwo,)
    df_counts_groups = True


class F5x2cv(Test):
    """Alpaydin's combined 5x2cv F test."""

    name, reference, look = "f_5x2cv", "Alpaydin, 1999", ("#332288", "P")
    resamplings = (on.FiveByTwo,)
    without = ("alternative",)
    has_interval = False
    df_counts_groups = True


class BlockedT(Test):
    """t test on halvings that overlap equally."""

    name, reference, look = "blocked_t", "Wang and others, 2014", ("#997700", "s", "-.")
    resamplings = (on.Blocked,)
    df_counts_groups = True


class ConservativeZ(Test):
    """Nadeau and Bengio's z test, whose variance comes from disjoint halves of the data."""

    name, reference, look = "conservative_z", _NADEAU_BENGIO, ("#AA4499", "p")
    resamplings = (on.HalvedSplitting,)


class PseudoBootstrap(Test):
    """t test whose variance comes from more sets of random splits of the same data."""

    name, reference, look = "pseudo_bootstrap", _NADEAU_BENGIO, ("#CC6677", "d", "--")
    resamplings = (on.RepeatedSplitting,)
    holds_on_groups = False


class CorrectedPseudoBootstrap(Test):
    """The pseudo-bootstrap, corrected for the overlap of the splits."""

    name, reference, look = "corrected_pseudo_bootstrap", _NADEAU_BENGIO, ("#004488", "v")
    resamplings = (on.RepeatedSplitting,)
    df_counts_groups = True


class WaldCV(ExampleTest):
    """z test on all per-example differences of k folds; it aims at the fitted estimand."""

    name, reference, look = "wald_cv", "Bayle and others, 2020", ("#EE3377", "H", "--")
    resamplings = (on.KFold,)
    without = ("repeats",)

    @classmethod
    def reading_of(cls, pattern: Pattern) -> on.Resampling | None:
        return on.KFold(k=pattern.count) if pattern.count > 1 and pattern.is_disjoint else None


class NestedCV(ExampleTest):
    """Bates, Hastie and Tibshirani's nested cross-validation."""

    name, reference, look = "nested_cv", "Bates, Hastie and Tibshirani, 2024", ("#225555", "^")
    resamplings = (on.NestedKFold,)


class Sharp(Test):
    """Score test on cross-validation inside repeated disjoint halves."""

    name, reference, look = "sharp", "Zeng and others, 2026", ("#663333", "*")
    resamplings = (on.HalvedKFold,)

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        keys = super().call_with(scores, metric, trials)
        return keys | {role: keys[role].mean(axis=-1) for role in "ab" if keys[role] is not None}


class BootstrapCV(Test):
    """Test whose variance comes from random splits of bootstrap samples of the data."""

    name, reference, look = "bootstrap_cv", "Cai and others, 2025", ("#666633", "X", "-.")
    resamplings = (on.BootstrappedSplitting,)
    adjust: bool = True

    @property
    def most_trials(self) -> int:
        return _REPLICATES // CALIBRATIONS or 1


class Wilcoxon(Test):
    """Signed-rank test of two models over several data sets."""

    name, reference = "wilcoxon", "Wilcoxon, 1945"
    needs = "data sets"


class Friedman(Test):
    """Rank test of several models over several data sets."""

    name, reference = "friedman", "Friedman, 1937"
    needs = "data sets"


DECLARED: dict[str, type[Test]] = {
    one.name: one
    for one in list(globals().values())
    if isinstance(one, type) and issubclass(one, Test) and one.reference
}
TESTS = {name: test for name, test in DECLARED.items() if test.resamplings}  # those that a study can run


def display_name(test: str) -> str:
    """A test's name, marked if it ignores that training sets overlap.

    Examples
    --------
    >>> display_name("resampled_t"), display_name("corrected_t")
    ('resampled_t (uncorrected)', 'corrected_t')
    """
    return f"{test} (uncorrected)" if TESTS.get(test, Test).use_instead else test
