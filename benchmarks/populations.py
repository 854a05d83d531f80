"""Each source twice: as the keys of a study, and as NumPy code that draws many data sets at once."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import seconds
from workloads import Case

from calib.sources.shipped import SHIPPED_TABLES

Array = Any
Draw = Callable[[int], tuple[Array, Array]]  # from a number of data sets to X (sets, n, features) and y (sets, n)

ERROR_RATE = 0.2


class Population(NamedTuple):
    keys: dict[str, Any]
    draw: Draw
    reading_seconds: float = 0.0  # what the peer spends once, on its table
    call: Callable[[], object] | None = None  # of a user's function


@cache
def _centres(features: int, classes: int) -> Array:
    return np.cos(np.outer(np.arange(classes), np.arange(1, features + 1))) * 2 / features**0.5


def clusters(rng: np.random.Generator, n: int, features: int, classes: int) -> tuple[Array, Array]:
    """Normal features around one centre for each class, or with a curved response. It serves as a user's source."""
    X = rng.standard_normal((n, features))
    if not classes:
        return X, np.sin(2 * X[:, 0]) + X[:, 1] + rng.standard_normal(n)
    y = rng.integers(classes, size=n)
    X += _centres(features, classes).take(y, axis=0)
    return X, y


def gaussians(rng: np.random.Generator, n: int, features: int, mean: float) -> Population:
    def draw(count: int) -> tuple[Array, Array]:
        X, y = rng.standard_normal((count, n, features)), rng.integers(2, size=(count, n))
        X += mean * y[..., None]
        return X, y

    return Population({"source": "gaussians", "n_features": features, "mean": mean}, draw)


def weighted_sum(rng: np.random.Generator, n: int, coef: Array, noise_variance: float | None) -> Population:
    """The source `linear`, or without a noise variance `logistic_model`."""

    def draw(count: int) -> tuple[Array, Array]:
        X = rng.standard_normal((count, n, len(coef)))
        if noise_variance is None:
            return X, (rng.random((count, n)) * (1 + np.exp(-X.dot(coef))) < 1).astype(np.intp)
        return X, X.dot(coef) + noise_variance**0.5 * rng.standard_normal((count, n))

    own = {"source": "linear", "noise_variance": noise_variance} if noise_variance else {"source": "logistic_model"}
    return Population(own | {"coef": coef.tolist()}, draw)


def letter(rng: np.random.Generator, n: int, replace: bool) -> Population:
    return _table(rng, n, SHIPPED_TABLES["letter"].file, "lettr", {"source": "letter", "replace": replace})


def _table(rng: np.random.Generator, n: int, path: Path, label: str, keys: dict[str, Any]) -> Population:
    def read(_: int = 1) -> tuple[Array, Array]:
        table = pq.read_table(path, use_threads=False)
        X, y = np.stack(table.drop_columns(label).columns, axis=1, dtype=float), table[label].to_numpy()
        return X, y if y.dtype == float else np.unique(y, return_inverse=True)[1]

    X, y = read()

    def draw(count: int) -> tuple[Array, Array]:
        if keys["replace"]:
            rows = rng.integers(len(y), size=(count, n))
        else:
            rows = np.array([rng.choice(len(y), n, replace=False) for _ in range(count)])
        return X.take(rows, axis=0), y.take(rows)

    return Population(keys, draw, seconds(read, 1))


def population(case: Case, rng: np.random.Generator, folder: Path) -> Population:
    """The case's source. Its strength comes from `rng`, so that each seed gives other inputs."""
    n, features, strength = case.n, case.features, rng.uniform(1, 3) / case.features**0.5
    shape = {"features": features, "classes": case.classes}
    match case.source:
        case "gaussians":
            return gaussians(rng, n, features, strength)
        case "linear" | "logistic_model":
            return weighted_sum(rng, n, strength * rng.standard_normal(features), None if case.classes else 1.0)
        case "letter":
            return letter(rng, n, replace=True)
        case "own":
            keys = {"source": clusters, **shape} | ({"n_classes": case.classes} if case.classes else {})
            # A user's function is given, so the peer too calls it once for each data set.
            call = partial(clusters, rng, n, **shape)
            return Population(
                keys, lambda count: tuple(map(np.array, zip(*[call() for _ in range(count)], strict=True))), call=call
            )
        case "table":
            X, y = clusters(rng, max(5_000, n + n // 5), **shape)
            path = folder / "table.parquet"
            pq.write_table(pa.table([*X.T, y], [*(f"x{column}" for column in range(features)), "y"]), path)
            return _table(rng, n, path, "y", {"source": "table", "path": str(path), "label": "y", "replace": False})
        case "noise":
            bits = partial(rng.integers, 2, dtype=bool)
            return Population(
                {"source": "noise", "n_features": features},
                lambda count: (bits(size=(count, n, features)).astype(float), bits(size=(count, n)).astype(np.intp)),
            )
    return dietterich(rng, n)


def dietterich(rng: np.random.Generator, n: int) -> Population:
    """A data set is no more than its count of rows of the first kind."""
    keys = {"source": "dietterich", "error_rate": ERROR_RATE}
    return Population(keys, lambda count: (rng.binomial(n, 0.5, (count, 1)), None))
