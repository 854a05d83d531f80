"""The grid of studies, and a seeded sample of it that covers every level."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from calib._base.metrics import METRICS
from calib.learners import LEARNERS
from calib.procedures.builtin import TESTS
from calib.significance.bootstrap_cv import adjusted_training_size

SIZES = (50, 500, 5_000, 50_000)
FEATURES = (2, 20, 200)
# Each source's numbers of classes, with 0 for a regression. "own" is a user's function.
CLASSES = {
    "dietterich": (2,),
    "linear": (0,),
    "logistic_model": (2,),
    "gaussians": (2,),
    "noise": (2,),
    "table": (0, 2, 26),
    "letter": (26,),
    "own": (0, 2, 26),
}
LEAVE_ONE_OUT = "leave-one-out"
RESAMPLE_EXAMPLES = ("paired_bootstrap", "permutation")
ESTIMATOR = "sklearn.naive_bayes.GaussianNB"
SIMULATED_PAIR = "none"
_MOST_WORK = 1.5e9


class Part(NamedTuple):
    """`splits` test sets of `n_test` rows among `pool`, drawn at random or as folds, for each of `pools` pools."""

    pool: int
    n_test: int
    splits: int
    folds: bool = False
    pools: int = 1


def parts(test: str, n: int) -> list[Part]:
    """The fits that a test needs under its default keys."""
    if test == LEAVE_ONE_OUT:
        return [Part(n, 1, n, True)]
    fifth = n // 5
    return {
        "holdout": [Part(n, fifth, 1)],
        "random_splits": [Part(n, fifth, 15)],
        "repeated_splits": [Part(n, fifth, 240)],
        "halved_splits": [Part(n, fifth, 15), Part(n // 2, fifth, 15, pools=20)],
        "bootstrapped_splits": [
            Part(n, fifth, 50),
            Part(n, n - adjusted_training_size(n - fifth, fifth), 25, pools=20),
        ],
        "kfold": [Part(n, n // 10, 10, True)],
        "repeated_kfold": [Part(n, n // 3, 48, True)],
        # Two outer folds leave the same inner training set, and one fit serves both.
        "nested_kfold": [Part(n, fifth, 50, True), Part(n, 2 * fifth, 100)],
        "halved_kfold": [Part(n // 2, n // 10, 5, True, 60)],
        "5x2cv": [Part(n, n // 2, 10, True)],
        "blocked_halves": [Part(n, n // 2, 6, True)],
    }[TESTS[test].resamplings[0].name]


class Case(NamedTuple):
    """One learner against `constant`, which costs next to nothing."""

    learner: str
    n: int
    features: int
    source: str
    classes: int
    metric: str
    test: str
    command_line: bool = False

    def __str__(self) -> str:
        keys = self._asdict() | self.learner_keys
        return " ".join(f"{key}={value}" for key, value in keys.items() if key != "command_line")

    @property
    def learner_keys(self) -> dict[str, Any]:
        """The defaults, except where one fit would take a peer many seconds, or the lasso would keep no slope."""
        keys = {"alpha": 0.02} if self.learner == "lasso" else {}
        if self.learner == "boosting" and (values := self.n * self.features * self._models) > 10_000:
            keys["max_iter"] = 10 if values <= 1_000_000 else 2
        if self.learner == "boosting" and self.n > 10_000:
            keys["early_stopping"] = False  # so that every peer grows as many trees
        if self.learner == "forest" and self.n * self.features > 10_000:
            keys["n_estimators"] = 10 if self.n * self.features <= 100_000 else 2
        if self.learner in ("tree", "forest") and self.n * self.features > 1_000_000:
            keys["max_depth"] = 3
        return keys

    @property
    def _models(self) -> int:
        """More than two classes have a lasso each, and a tree each in a round of boosting."""
        return self.classes if self.classes > 2 else 1

    @property
    def fits(self) -> int:
        return sum(part.splits * part.pools for part in parts(self.test, self.n))

    @property
    def work(self) -> float:
        """A trial's rough cost in nanoseconds, which keeps the longest cases out of the sample."""
        per_value = {
            "knn": 5 + self.n / 100,
            "logistic": 20 * max(self.classes, 1),
            "tree": 100,
            "lasso": 5 * self._models,
            "boosting": 10 * self._models * self.learner_keys.get("max_iter", 100),
            "forest": 50 * self.learner_keys.get("n_estimators", 100),
        }.get(self.learner, 5)
        return self.fits * self.n * (100 + self.features * per_value)

    def is_possible(self) -> bool:
        metric, reads = METRICS[self.metric], "splits" if self.test == LEAVE_ONE_OUT else TESTS[self.test].needs
        faults = [
            metric.for_classes != bool(self.classes) or (metric.binary_only and self.classes > 2),
            self.learner in ("logistic", "naive_bayes", ESTIMATOR) and not self.classes,
            self.learner in ("least_squares", "lasso") and self.metric in ("log_loss", "brier"),
            # With about as many training rows as features, the expected error of least squares is infinite.
            (self.learner, self.classes, self.n, self.features) == ("least_squares", 0, 50, 20) and self.fits > 100,
            (reads == "examples" or self.test == LEAVE_ONE_OUT) and not metric.is_mean,
            reads == "right or wrong" and not metric.right_or_wrong,
            (self.source == "dietterich") != (self.learner == SIMULATED_PAIR),
            self.source == "dietterich" and not (metric.right_or_wrong and reads == "splits"),
            self.source == "letter" and (self.features != 20 or self.n > 20_000),  # a data set is at most its table
            self.source == "own" and self.command_line,
            self.fits > 1 and self.test != LEAVE_ONE_OUT and self.work > _MOST_WORK / (100 if self.command_line else 1),
        ]
        return not any(faults)


_PLAIN = Case("", 500, 20, "gaussians", 2, "error", "corrected_t")
HEADLINES = {_PLAIN._replace(learner="forest"): 20, _PLAIN._replace(learner="naive_bayes"): 100}
"""Cases that every sample holds, and how many times faster than scikit-learn they should be."""


def _slots(rng: random.Random) -> Iterator[dict[str, Any]]:
    """What is fixed in each case of the sample. The largest come first, since they have the least choice."""
    for n, features, learner in itertools.product(SIZES[::-1], FEATURES[::-1], LEARNERS):
        yield {"learner": learner, "n": n, "features": features}
    for learner in LEARNERS:
        small = {"learner": learner, "n": rng.choice(SIZES[:2]), "features": rng.choice(FEATURES[:2])}
        yield small | {"test": LEAVE_ONE_OUT} | ({"n": 50} if learner == "boosting" else {})
        yield small | {"n": 50 if learner in ("forest", "boosting") else rng.choice(SIZES[:2]), "command_line": True}
    for n in SIZES:
        yield {"learner": SIMULATED_PAIR, "n": n, "features": 2}
    for case in [*HEADLINES, _PLAIN._replace(learner=ESTIMATOR, source="noise")]:
        yield case._asdict()


def sample(seed: int) -> list[Case]:
    """Every learner at every size and width; the other keys take their least used levels. The smallest come first."""
    rng, used, by_learner, cases = random.Random(seed), Counter(), defaultdict(Counter), []
    choices = [
        {"source": source, "classes": classes, "metric": metric, "test": test}
        for source, metric, test in itertools.product(CLASSES, METRICS, TESTS)
        for classes in CLASSES[source]
        if METRICS[metric].for_classes == bool(classes)
    ]
    for slot in _slots(rng):
        rng.shuffle(choices)
        own = by_learner[slot["learner"]]
        by_use = sorted(choices, key=lambda keys: sum(used[level] + 4 * own[level] for level in keys.items()))
        cases.append(next(case for keys in by_use if (case := Case(**keys | slot)).is_possible()))
        for counts in (used, own):
            counts.update(cases[-1]._asdict().items())
    return [case._replace(features=16) if case.source == "letter" else case for case in sorted(cases, key=_size)]


def _size(case: Case) -> tuple[int, int]:
    return case.n, case.features
