"""Near-identical learners, on which `wald_cv` can fail though it is valid for each alone."""

from collections import Counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from calib.figures import panel_grid
from calib_experiments.advice import ALPHA, Series, costly_trials, draw_series, finding, finish, series_table
from calib_experiments.conclusions import conclusion
from calib_experiments.estimates import Estimate
from calib_experiments.frame import Claim, Run, Section

from .one_learner import LEVEL, coverage
from .soft_threshold import pvalues_at_truth

SIZES = [100, 1000, 10_000]
QUANTITIES = {"a": "one learner alone", "difference": "the difference of the two"}
LOOKS = {"a": "corrected_t", "difference": "wald_cv"}  # whose colours they borrow
SPARSE, DENSE, RIDGE = (
    "soft thresholds, six coefficients of 0",
    "soft thresholds, no coefficient of 0",
    "ridge, no signal",
)
TEXT = (
    "Soft thresholding moves each least-squares coefficient towards 0 by a fixed amount. Bayle and others (2025) prove "
    "that one such learner is stable enough for `wald_cv`, but that the difference of two is not. We know the paper "
    "from its abstract, so **the settings are ours**: ten standard normal features, noise with a standard deviation of "
    "10, and thresholds of sqrt(m)/m and (sqrt(m) + 1)/m on m training rows. Where a "
    "coefficient is 0, the sign of its estimate decides which learner wins, and a few rows can turn it. As a control "
    "the same pair runs with no coefficient of 0. The third pair is of built-in learners: ridge penalties of 10 and "
    "11, on five features that tell nothing. Throughout, the estimand is `fitted`, the one that `wald_cv` aims at."
)


def _count_covered(run: Run) -> list[dict[str, Any]]:
    covered: Counter[tuple[str, str, int]] = Counter()
    with threadpool_limits(1):
        for n in SIZES:
            for trial in range(run.trials):
                for key, pvalue in pvalues_at_truth(run.seed, trial, n).items():
                    covered[*key, n] += int(pvalue > ALPHA)
                if run.progress and trial % 100 == 0:
                    run.progress(f"soft thresholds at n = {n}", trial, run.trials)
    names = ("coefficients", "quantity", "n")
    return [dict(zip(names, key, strict=True), covered=count, trials=run.trials) for key, count in covered.items()]


def measure(run: Run) -> tuple[list[Claim], list[str], Section]:
    pairs: dict[str, dict[str, dict[int, Estimate]]] = {
        name: {"a": {}, "difference": {}} for name in (SPARSE, DENSE, RIDGE)
    }
    for row in run.table("soft_threshold", lambda: _count_covered(run)):
        series = pairs[SPARSE if row["coefficients"] == "sparse" else DENSE][row["quantity"]]
        series[row["n"]] = Estimate.of(np.arange(row["trials"]) < row["covered"])
    ridge = run.part("ridge-pair", trials=costly_trials(run))
    for row in ridge.rows():
        pairs[RIDGE][row["quantity"]][row["n"]] = coverage(ridge, quantity=row["quantity"], n=row["n"])

    figure, panels = panel_grid(len(pairs), titles=list(pairs), xlabel="rows", ylabel="coverage of wald_cv")
    text = [TEXT]
    for panel, (name, pair) in zip(panels, pairs.items(), strict=True):
        named: dict[str, Series] = {QUANTITIES[quantity]: series for quantity, series in pair.items()}
        found = (finding(f"The coverage for {label}", series, "{} rows", LEVEL) for label, series in named.items())
        text += [f"### {name.capitalize()}", series_table("Coverage", named, "n = {}"), "\n".join(found)]
        for quantity, series in pair.items():
            draw_series(panel, series, LOOKS[quantity], QUANTITIES[quantity])
    topic, n = "A near-identical pair breaks wald_cv (Bayle and others)", SIZES[-1]
    alone, both = (pairs[SPARSE][quantity][n] for quantity in QUANTITIES)
    claims = [
        alone.claim(f"On {n:,} rows, wald_cv has the right coverage for one learner", LEVEL, LEVEL, topic),
        both.at_most(f"On {n:,} rows, wald_cv covers the pair's difference too seldom", LEVEL, topic),
    ]
    concluded = conclusion(
        "the interval of wald_cv fails on two near-identical learners even with many rows",
        [-both.side(LEVEL)],
        f"on {n:,} rows its coverage is {both} for their difference, and {alone} for one of them alone",
    )
    figures = {"near_pair": finish(figure, LEVEL, log=True)}
    return claims, [concluded], Section("A near-identical pair", "\n\n".join(text), figures)
