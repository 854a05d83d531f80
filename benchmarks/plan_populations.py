"""The populations of benchmarks/plan.py."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

CLUSTERED = "calib.benchmarking.clustered:clustered"
ROWWISE = {"name": "rowwise_cv"}


class Population(NamedTuple):
    name: str
    rows: int  # of a pilot
    test: dict[str, Any]
    source: dict[str, Any]
    a: Any
    b: Any
    metric: str


class Fixed(BaseEstimator):
    """A linear model that was trained elsewhere, so it ignores its training rows. A seed moves its weights."""

    def __init__(self, weights: tuple[float, ...] = (), jitter: float = 0.0, random_state: int | None = None) -> None:
        self.weights, self.jitter, self.random_state = weights, jitter, random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Fixed":
        self.classes_ = np.arange(2)
        self.coef_ = np.random.default_rng(self.random_state).normal(self.weights, self.jitter)
        return self


class FixedLine(RegressorMixin, Fixed):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_


class FixedRule(ClassifierMixin, Fixed):
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (X @ self.coef_ > 0).astype(int)


def on(learner: str, *features: int, **keys: Any) -> dict[str, Any]:
    return {"learner": learner, **({"features": list(features)} if features else {}), **keys}


def linear(*coef: float, **keys: Any) -> dict[str, Any]:
    return {"source": "linear", "coef": list(coef), **keys}


def logistic(*coef: float, **keys: Any) -> dict[str, Any]:
    return {"source": "logistic_model", "coef": list(coef), **keys}


def groups(*coef: float, **keys: Any) -> dict[str, Any]:
    return {"source": CLUSTERED, "coef": list(coef), **keys}


def table(name: str) -> dict[str, Any]:
    return {"source": name, "replace": False}


def holdout(name: str, **keys: Any) -> dict[str, Any]:
    return {"name": name, "test_fraction": 0.5, **keys}


def bootstrap(**keys: Any) -> dict[str, Any]:
    return holdout("paired_bootstrap", n_resamples=500, **keys)


LINE, BAYES = "least_squares", "naive_bayes"
SUITES = {
    "design": [
        Population(
            "two rules", 400, holdout("mcnemar"), logistic(1, 0.6), FixedRule((1, 0)), FixedRule((0, 1)), "error"
        ),
        Population(
            "one feature more",
            300,
            holdout("holdout_z"),
            linear(1, 0.22),
            FixedLine((1, 0.22)),
            FixedLine((1, 0)),
            "mse",
        ),
        Population(
            "long tails",
            300,
            holdout("holdout_z"),
            linear(1, 0.22, noise_df=4.0),
            FixedLine((1, 0.22)),
            FixedLine((1, 0)),
            "mse",
        ),
        Population("AUC", 300, bootstrap(), logistic(1, 0.6), on(LINE, 0), on(LINE, 1), "auc"),
        Population(
            "groups",
            400,
            holdout("holdout_z"),
            groups(1, 0.7, correlation=0.5, group_size=5),
            FixedLine((1, 0)),
            FixedLine((0, 0.7)),
            "mse",
        ),
        Population(
            "noisy seeds",
            200,
            bootstrap(seeds=4),
            linear(1),
            on(LINE, prediction_noise=0.5),
            on(LINE, prediction_noise=0.65),
            "mse",
        ),
        Population(
            "random stumps",
            300,
            bootstrap(seeds=5),
            logistic(1.5, 1, 0.5),
            LINE,
            on("forest", n_estimators=5, max_depth=1, max_features=1),
            "error",
        ),
        Population(
            "seeds that matter",
            400,
            bootstrap(seeds=5),
            linear(1, 0.5, 0.5, 0.5),
            FixedLine((1, 0.5, 0.5, 0.5), 0.1),
            FixedLine((1, 0.5, 0.5, 0.3), 0.12),
            "mse",
        ),
        Population(
            "line, folds", 150, {"name": "corrected_kfold_t", "k": 10}, linear(1, 0.3), LINE, on(LINE, 0), "mse"
        ),
        Population("tree, splits", 150, {"name": "corrected_t"}, logistic(1, 1), LINE, "tree", "error"),
        Population(
            "5-NN, repeated folds",
            150,
            {"name": "corrected_kfold_t", "k": 5, "repeats": 4},
            logistic(1, 1),
            LINE,
            "knn",
            "error",
        ),
        Population("tree, halvings", 150, {"name": "t_5x2cv"}, logistic(1, 1), LINE, "tree", "error"),
        Population("tree, F test", 150, {"name": "f_5x2cv"}, logistic(1, 1), LINE, "tree", "error"),
        Population("one feature more", 150, ROWWISE, linear(1, 0.3), LINE, on(LINE, 0), "mse"),
        Population("tree", 120, ROWWISE, logistic(1, 1), LINE, "tree", "error"),
        Population("9-NN", 120, ROWWISE, linear(1, 0.5), LINE, on("knn", n_neighbors=9), "mse"),
        Population(
            "unequal variances",
            150,
            ROWWISE,
            {"source": "gaussians", "variance": 0.4, "mean": 0.6},
            BAYES,
            LINE,
            "error",
        ),
        Population("flipped answers", 150, ROWWISE, logistic(2, 1), LINE, on(LINE, flip=0.03), "error"),
        Population(
            "groups", 200, ROWWISE, groups(1, 0.7, correlation=0.5, group_size=4), on(LINE, 0), on(LINE, 1), "mse"
        ),
        Population("AUC", 150, ROWWISE, logistic(1, 0.5), on(LINE, 0), on(LINE, 1), "auc"),
        Population("Magic", 150, ROWWISE, table("magic"), LINE, on(BAYES), "error"),
        Population(
            "shallow tree, splits",
            200,
            {"name": "corrected_t"},
            {"source": "gaussians", "n_features": 4, "mean": 0.7},
            LINE,
            on("tree", max_depth=3),
            "error",
        ),
        Population(
            "patients, folds",
            200,
            {"name": "corrected_kfold_t", "k": 5, "repeats": 10},
            groups(0.8, 0.3, correlation=0.4, group_size=3),
            LINE,
            on(LINE, 0),
            "mae",
        ),
    ],
    "confirmation": [
        Population(
            "two rules, 3 features",
            600,
            holdout("mcnemar"),
            logistic(2, 1, 0.7),
            FixedRule((2, 1, 0.7)),
            FixedRule((2, 1, 0)),
            "error",
        ),
        Population(
            "F1, a rare class",
            600,
            bootstrap(),
            logistic(1.5, 1, intercept=-2.5),
            FixedRule((1.5, 1)),
            FixedRule((1.5, 0)),
            "f1",
        ),
        Population(
            "passages of 8 items",
            800,
            bootstrap(),
            groups(1, 0.6, correlation=0.4, group_size=8, cut=0.0),
            FixedRule((1, 0.6)),
            FixedRule((1, 0)),
            "error",
        ),
        Population(
            "seeds",
            400,
            bootstrap(seeds=5),
            logistic(1.5, 1, 0.6),
            FixedRule((1.5, 1, 0.6), 0.3),
            FixedRule((1.5, 1, 0), 0.4),
            "error",
        ),
        Population(
            "seeds and groups",
            400,
            bootstrap(seeds=4),
            groups(1, 0.4, correlation=0.3, group_size=3),
            FixedLine((1, 0.4), 0.1),
            FixedLine((1, 0.1), 0.1),
            "mae",
        ),
        Population("5-NN, splits", 150, {"name": "corrected_t"}, linear(0.8, 0.4, 0.2), LINE, "knn", "mae"),
        Population(
            "patients, two lines",
            240,
            {"name": "corrected_kfold_t", "k": 5, "repeats": 10},
            groups(0.9, 0.72, correlation=0.3, group_size=4),
            on(LINE, 0),
            on(LINE, 1),
            "mse",
        ),
        Population(
            "stump, folds",
            200,
            {"name": "corrected_kfold_t", "k": 10},
            logistic(1.2, 1.1),
            "logistic",
            on("tree", max_depth=1),
            "error",
        ),
        Population("two features more", 200, ROWWISE, linear(1, 0.2, 0.15, noise_df=6.0), LINE, on(LINE, 0), "mse"),
        Population(
            "3-NN",
            150,
            ROWWISE,
            {"source": "gaussians", "n_features": 3, "mean": 0.8},
            "logistic",
            on("knn", n_neighbors=3),
            "error",
        ),
        Population("regression tree", 100, ROWWISE, linear(0.5, 0.3, 0.2), LINE, on("tree", max_depth=3), "mae"),
        Population("Brier score", 150, ROWWISE, logistic(1, 0.5, 0.4), "logistic", on(BAYES, 0, 1), "brier"),
        Population(
            "patients, AUC",
            240,
            ROWWISE,
            groups(0.9, 0.5, correlation=0.5, group_size=3, cut=0.5),
            LINE,
            on(LINE, 0),
            "auc",
        ),
        Population(
            "patients, tree",
            150,
            ROWWISE,
            groups(0.8, 0.6, correlation=0.6, group_size=5, cut=0.0),
            LINE,
            on("tree", min_samples_leaf=5),
            "error",
        ),
        Population("Power grid", 150, ROWWISE, table("power_grid"), on(LINE, 0, 1, 2, 3), on(LINE, 0, 1, 2), "mae"),
        Population(
            "Odd digits",
            100,
            ROWWISE,
            table("odd_digits"),
            on("knn", *range(32, 48)),
            on("tree", *range(32, 48)),
            "error",
        ),
    ],
}
