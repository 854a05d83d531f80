"""How long the commands take when there is little to do, by the clock on the wall."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from timing import CALIB, command_seconds

DEMO = Path(__file__).parents[1] / "examples" / "demo.toml"
SMALL_STUDY = """
trials = 200
problem = { source = "gaussians", n = 100, a = "logistic", b = "tree" }
test = { name = ["resampled_t", "corrected_t"], k = [5, 15] }
"""
SCIPY_SCRIPT = (
    "import numpy, scipy.stats; print(scipy.stats.ttest_rel(*numpy.loadtxt('scores.csv', delimiter=',', skiprows=1).T))"
)


def start_up_times(folder: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, float, float]]:
    """Each label, its seconds and the most that they may be."""
    (folder / "small.toml").write_text(SMALL_STUDY)
    scores = np.random.default_rng(0).uniform(0.7, 0.9, (10, 2))
    np.savetxt(folder / "scores.csv", scores, fmt="%.3f", delimiter=",", header="tree,knn", comments="")

    def best(*arguments: object) -> float:
        return min(command_seconds(*arguments, cwd=folder)[0] for _ in range(3))

    def study(out: str, file: str | Path = "small.toml", **environment: str) -> float:
        return command_seconds(CALIB, "run", file, "--out", out, cwd=folder, env=os.environ | environment)[0]

    if wanted(label := "start-up help, s"):
        yield label, best(CALIB, "--help"), 0.3
    if wanted(label := "start-up test on a small file, against 1.2 times a SciPy script, s"):
        limit = round(1.2 * best(sys.executable, "-c", SCIPY_SCRIPT), 2)
        yield label, best(CALIB, "test", "scores.csv", "--test", "corrected_kfold_t", "--k", 10), limit
    if wanted(label := "start-up warm small study, s"):
        yield label, min(study(f"warm{number}") for number in range(3)), 3
    if wanted(label := "start-up cold small study, compilation included, s"):
        yield label, study("cold", NUMBA_CACHE_DIR=str(folder / "empty cache")), 30
    if wanted(label := "start-up first run of the demo, compilation included, s"):
        yield label, study("demo", DEMO, NUMBA_CACHE_DIR=str(folder / "the demo's empty cache")), 29
