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


class RowwiseCV(ExampleTest):
    """Reads each row's score in repeated k-fold cross-validation. The default of `compare`."""

    name, look = "rowwise_cv", ("#A50026", "o", "-.")
    known_as, cites = "cvcalib's own row-wise test", ("cvcalib",)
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
    """Reads each example's score on one split."""

    name, look = "holdout_z", ("#999933", ">")
    known_as, cites = "the hold-out z test", ("nadeau2003",)
    cites_on_groups = ("bell2002",)


class McNemar(_OnOneSplit):
    """Counts the examples of one split on which the two learners disagree."""

    name, look = "mcnemar", ("#CC79A7", "X")
    known_as, cites = "McNemar's test", ("mcnemar1947", "dietterich1998")
    cites_on_groups = ("bell2002",)
    needs = "right or wrong"
    tests_zero_only = True
    method: Literal["exact", "midp", "continuity", "plain"] = "exact"


class TwoProportions(_OnOneSplit):
    """Treats the two error rates of one split as independent, which they are not."""

    name, look = "two_proportions", ("#882255", "<", "-.")
    known_as, cites = "the test for the difference of two proportions", ("dietterich1998",)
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
    """Resamples the test examples of one split, and the training seeds if there are several."""

    name, look = "paired_bootstrap", ("#117733", "h", "-.")
    known_as, cites = "the paired bootstrap", ("efron1993",)
    cites_on_groups = ("bell2002",)
    without = ()
    interval: Literal["percentile", "bca"] = "percentile"


class Permutation(_ResamplesExamples):
    """Swaps the two learners' answers at random, on the examples of one split."""

    name, look = "permutation", ("#44AA99", "*", "-.")
    known_as, cites = "the paired permutation test", ("noreen1989",)
    tests_zero_only = True


class _Uncorrected(Test):
    @classmethod
    def reading_of(cls, pattern: Pattern) -> on.Resampling | None:
        return on.RandomSplitting(k=pattern.count) if pattern.count > 1 else None  # it assumes nothing more of them


class ResampledT(_Uncorrected):
    """A plain t test on random splits. It ignores that they share rows, and rejects too often."""

    name, look = "resampled_t", ("#D55E00", "^", "--")
    known_as, cites = "the resampled paired t test", ("dietterich1998",)
    resamplings = (on.RandomSplitting,)
    use_instead = "corrected_t"
    holds_on_groups = False


class CorrectedT(Test):
    """A t test on random splits, with a larger variance because they share rows."""

    name, look = "corrected_t", ("#0072B2", "o")
    known_as, cites = "the corrected resampled t test", ("nadeau2003",)
    resamplings = (on.RandomSplitting,)


class KFoldT(_Uncorrected):
    """A plain t test on k folds. It ignores that their training sets share rows."""

    name, look = "kfold_t", ("#E69F00", "v", "--")
    known_as, cites = "the k-fold cross-validated paired t test", ("dietterich1998",)
    resamplings = (on.KFold,)
    without = ("repeats",)
    use_instead = "corrected_kfold_t"


class CorrectedKFoldT(Test):
    """The corrected t test on k folds, repeated or not."""

    name, look = "corrected_kfold_t", ("#56B4E9", "s")
    known_as, cites = "the corrected repeated k-fold cv test", ("nadeau2003", "bouckaert2004")
    resamplings = (on.KFold,)


class BayesianT(Test):
    """The probability that each learner is better by more than `rope`, a difference too small to matter."""

    name, look = "bayesian_t", ("#6699CC", "d", "-.")
    known_as, cites = "the Bayesian correlated t test", ("corani2015",)
    resamplings = (on.RandomSplitting, on.KFold)
    rope: float = Field(0.0, ge=0)

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        unused = ("n_train", "n_test") if "repeats" in scores.settings else ("k",)
        return super().call_with(scores, metric, trials) | dict.fromkeys(unused)


class T5x2cv(Test):
    """A t test on 5 repeats of 2 folds."""

    name, look = "t_5x2cv", ("#009E73", "D")
    known_as, cites = "the 5x2cv paired t test", ("dietterich1998",)
    estimates_by_first_split = True
    resamplings = (on.FiveByTwo,)
    df_counts_groups = True


class F5x2cv(Test):
    """An F test on 5 repeats of 2 folds, in which all ten differences count alike."""

    name, look = "f_5x2cv", ("#332288", "P")
    known_as, cites = "the combined 5x2cv F test", ("alpaydin1999",)
    resamplings = (on.FiveByTwo,)
    without = ("alternative",)
    has_interval = False
    df_counts_groups = True


class BlockedT(Test):
    """A t test on `repeats` of 2 folds, chosen so that any two repeats overlap equally."""

    name, look = "blocked_t", ("#997700", "s", "-.")
    known_as, cites = "the blocked 3x2 cross-validated t test", ("wang2014",)
    resamplings = (on.Blocked,)
    df_counts_groups = True


class ConservativeZ(Test):
    """Takes its variance from two halves of the data that share no row."""

    name, look = "conservative_z", ("#AA4499", "p")
    known_as, cites = "the conservative Z test", ("nadeau2003",)
    resamplings = (on.HalvedSplitting,)


class PseudoBootstrap(Test):
    """Takes its variance from more sets of random splits of the same data, and rejects too often."""

    name, look = "pseudo_bootstrap", ("#CC6677", "d", "--")
    known_as, cites = "the pseudo-bootstrap", ("nadeau2003",)
    resamplings = (on.RepeatedSplitting,)
    holds_on_groups = False


class CorrectedPseudoBootstrap(Test):
    """The pseudo-bootstrap, with a larger variance because the splits share rows."""

    name, look = "corrected_pseudo_bootstrap", ("#004488", "v")
    known_as, cites = "the corrected pseudo-bootstrap", ("nadeau2003",)
    resamplings = (on.RepeatedSplitting,)
    df_counts_groups = True


class WaldCV(ExampleTest):
    """A z test on each row's score in k folds. It is about the k fitted models (estimand = fitted)."""

    name, look = "wald_cv", ("#EE3377", "H", "--")
    known_as, cites = "the CV Wald test", ("bayle2020",)
    cites_on_groups = ("bell2002",)
    resamplings = (on.KFold,)
    without = ("repeats",)

    @classmethod
    def reading_of(cls, pattern: Pattern) -> on.Resampling | None:
        return on.KFold(k=pattern.count) if pattern.count > 1 and pattern.is_disjoint else None


class NestedCV(ExampleTest):
    """Measures the error of a cross-validation by another one inside each training set."""

    name, look = "nested_cv", ("#225555", "^")
    known_as, cites = "nested cross-validation", ("bates2024",)
    resamplings = (on.NestedKFold,)


class Sharp(Test):
    """Cross-validates inside two halves of the data that share no row, many times."""

    name, look = "sharp", ("#663333", "*")
    known_as, cites = "the SHARP test", ("zeng2026",)
    resamplings = (on.HalvedKFold,)

    def call_with(self, scores: Resampled, metric: Metric, trials: "Trials") -> dict[str, Any]:
        keys = super().call_with(scores, metric, trials)
        return keys | {role: keys[role].mean(axis=-1) for role in "ab" if keys[role] is not None}


class BootstrapCV(Test):
    """Takes its variance from random splits of bootstrap samples of the data."""

    name, look = "bootstrap_cv", ("#666633", "X", "-.")
    known_as, cites = "the bootstrap of the cross-validation estimate", ("cai2025",)
    resamplings = (on.BootstrappedSplitting,)
    adjust: bool = True

    @property
    def most_trials(self) -> int:
        return _REPLICATES // CALIBRATIONS or 1


class Wilcoxon(Test):
    """Compares two models over several data sets."""

    name = "wilcoxon"
    known_as, cites = "the Wilcoxon signed-rank test", ("wilcoxon1945", "demsar2006")
    needs = "data sets"


class Friedman(Test):
    """Compares the ranks of several models over several data sets."""

    name = "friedman"
    known_as, cites = "the Friedman test", ("friedman1937", "demsar2006")
    needs = "data sets"


DECLARED: dict[str, type[Test]] = {
    one.name: one for one in list(globals().values()) if isinstance(one, type) and issubclass(one, Test) and one.cites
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
