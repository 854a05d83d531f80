"""`python benchmarks/many_models.py [TRIALS]`: how often `compare_many` rules out a model that ties for the best.

The models are one learner on different features of one distribution, so they tie exactly.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

import calib
from calib.reporting import format_rate, markdown_table


class Case(NamedTuple):
    learner: dict[str, Any]
    metric: str
    n: int
    tied: int
    useless: int = 0  # further models, whose feature is noise
    visits: int = 1  # rows of each patient


CASES = {
    "5 lines, MSE, 100 rows": Case({"learner": "least_squares"}, "mse", 100, 5),
    "10 lines, MSE, 100 rows": Case({"learner": "least_squares"}, "mse", 100, 10),
    "5 trees, error, 200 rows": Case({"learner": "tree", "max_depth": 3}, "error", 200, 5),
    "5 lines, AUC, 600 rows of 200 patients": Case({"learner": "least_squares"}, "auc", 600, 5, visits=3),
    "3 lines and 2 worse, error, 200 rows": Case({"learner": "least_squares"}, "error", 200, 3, useless=2),
}


def mistakes(case: Case, rng: np.random.Generator) -> list[bool]:
    """Whether a tied model is ruled out: by `contenders`, and by plain tests against the leader."""
    count, patient = case.tied + case.useless, np.arange(case.n) // case.visits
    X = rng.normal(size=(case.n, count))[patient] + rng.normal(0, 0.3, (case.n, count))
    y = X[:, : case.tied].sum(axis=1) + rng.normal(size=case.n)[patient]
    models = {str(column): case.learner | {"features": [column]} for column in range(count)}
    groups = patient if case.visits > 1 else None
    many = calib.compare_many(
        models, X, y if case.metric == "mse" else y > 0, metric=case.metric, groups=groups, rng=rng
    )
    tied, leader = set(list(models)[: case.tied]), many.ranking[0]
    behind = {name for a, b, result, _ in many.pairs if leader in (a, b) and result.pvalue <= 0.05 for name in (a, b)}
    return [bool(tied - set(many.contenders())), bool(tied & behind - {leader})]


def main(trials: int) -> None:
    rows = []
    for seed, (name, case) in enumerate(CASES.items()):
        rng = np.random.default_rng(seed)
        rates = np.mean([mistakes(case, rng) for _ in range(trials)], axis=0)
        rows.append([name, *(format_rate(rate, np.sqrt(rate * (1 - rate) / trials)) for rate in rates)])
    print(markdown_table(rows, ["Tied models", "contenders()", "Plain tests against the leader"]))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
