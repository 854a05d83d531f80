"""What the paper says in words about its seven methods, each turned into a number with a range."""

from typing import Any

import numpy as np

import calib
from calib_experiments.estimates import Estimate, correlation, highest, highest_on_new_trials, lowest, mean, rates
from calib_experiments.frame import Claim

from .grid import ALPHA, HALVES, METHODS, NINE_TENTHS, SIZES, TENTH, cells

SHIFT = 2.5  # standard deviations of the mean of 15 splits: how far from the truth power is read
LITTLE = 0.05  # the most power that more splits or halvings may add, if fewer are to suffice
EXCEPTIONS = ["Regression 2", "Regression 4"]


def size_claims(result: calib.Result, tables: calib.Result) -> list[Claim]:
    def size(test: str, sizes: str, **where: Any) -> list[Estimate]:
        return rates(result, "type1", cells(result, test, sizes, **where))

    found: list[tuple[Estimate, str, float, float]] = []
    for test in "resampled_t", "pseudo_bootstrap":
        for sizes in HALVES, TENTH:
            fewer, more = size(test, sizes, k=5), size(test, sizes)
            found += [
                (lowest(more), f"{test} at {sizes} exceeds 10% everywhere (its lowest)", ALPHA, 1),
                (mean(more) - mean(fewer), f"{test} at {sizes} worsens with k (mean, 15 less 5)", 0, 1),
            ]
        growth = mean(size(test, HALVES)) - mean(size(test, TENTH))
        found.append((growth, f"{test} worsens with larger test sets (mean, n/2 less n/10)", 0, 1))

    above, below = _split_by_rho(result, tables)
    for rows, words, low, high in (
        (above, "is liberal where rho is above", ALPHA, 1),
        (below, "is conservative where rho is below", 0, ALPHA),
    ):
        if rows:
            words = f"corrected_t {words} n_test / (n_train + n_test) (mean of {len(rows)} cells)"
            found.append((mean(rates(result, "type1", rows)), words, low, high))
    for problem in EXCEPTIONS:
        (own,) = size("corrected_t", TENTH, problem=problem, quantity="difference")
        found.append((own, f"corrected_t at {TENTH} is liberal for A - B in {problem}", ALPHA, 1))

    at_tenth = {test: size(test, TENTH) for test in METHODS}
    for words, measure in ("highest Type I error", highest), ("mean distance from 10%", _mean_distance):
        values = {test: measure(at_tenth[test]) for test in METHODS}
        ours = values.pop("conservative_z")
        words = f"conservative_z at {TENTH} has the best size, by {words} (the next best's less its own)"
        found.append((lowest(values.values()) - ours, words, 0, 1))
    found.append((mean(size("conservative_z", HALVES)), f"conservative_z at {HALVES} is conservative (mean)", 0, ALPHA))
    for test, among in (
        ("holdout_z", size("holdout_z", HALVES) + at_tenth["holdout_z"]),
        ("t_5x2cv", at_tenth["t_5x2cv"]),
    ):
        words = f"{test} is sometimes liberal (its highest on half the trials, measured on the others)"
        found.append((highest_on_new_trials(among), words, ALPHA, 1))
    return [value.claim(words, low, high, "Claims about Type I error") for value, words, low, high in found]


def _mean_distance(sizes: list[Estimate]) -> Estimate:
    level = Estimate.of(np.full(len(sizes[0].deviations), ALPHA))
    return mean((size - level) * np.sign(size.value - ALPHA) for size in sizes)


def _split_by_rho(result: calib.Result, tables: calib.Result) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The corrected t's rows whose rho lies two standard errors above what the test assumes, and those as far below."""
    above, below = [], []
    for sizes in SIZES:
        for row, precise in zip(
            cells(result, "corrected_t", sizes), cells(tables, "corrected_t", sizes, 10), strict=True
        ):
            rho = correlation(tables, precise)
            excess = rho.value - row["n_test"] / (row["n_train"] + row["n_test"])
            if excess > 2 * rho.se:
                above.append(row)
            elif excess < -2 * rho.se:
                below.append(row)
    return above, below


def power_claims(result: calib.Result) -> list[Claim]:
    found: list[tuple[Estimate, str, float, float]] = []
    for sizes in HALVES, TENTH:
        weakest = mean_power(result, "t_5x2cv", sizes, like_size=True)
        # At like size the plain and the corrected form of a method are one test.
        for test in "holdout_z", "conservative_z", "corrected_t", "corrected_pseudo_bootstrap":
            lead = mean_power(result, test, sizes, like_size=True) - weakest
            found.append((lead, f"At like size t_5x2cv has less power than {test} at {sizes} (mean lead)", 0, 1))
    for test in "corrected_t", "conservative_z":
        gain = mean_power(result, test, NINE_TENTHS, k=25) - mean_power(result, test, NINE_TENTHS)
        found.append((gain, f"15 splits suffice for {test} (mean power added by 25)", -1, LITTLE))
    most = mean_power(result, "conservative_z", NINE_TENTHS, halvings=20)
    for halvings in 5, 10:
        gain = most - mean_power(result, "conservative_z", NINE_TENTHS, halvings=halvings)
        found.append((gain, f"{halvings} halvings suffice for conservative_z (mean power added by 20)", -1, LITTLE))
    return [value.claim(words, low, high, "Claims about power") for value, words, low, high in found]


def mean_power(result: calib.Result, test: str, sizes: str, like_size: bool = False, **where: Any) -> Estimate:
    """How often the nulls `SHIFT` above and below the truth are rejected, over all settings and quantities."""
    shifts = {
        (row["problem"], row["quantity"]): SHIFT * row["estimate_sd"] for row in cells(result, "corrected_t", sizes)
    }
    return mean(
        shifted_power(
            trials["low_0"], trials["high_0"], row["truth"], shifts[row["problem"], row["quantity"]], like_size
        )
        for row, trials in result.each_trials(cells(result, test, sizes, **where))
    )


def shifted_power(low: np.ndarray, high: np.ndarray, truth: float, shift: float, like_size: bool) -> Estimate:
    """From each trial's interval. For `like_size`, all are first stretched alike so that 10% miss the truth."""
    error, half = (low + high) / 2 - truth, np.maximum((high - low) / 2, 1e-100)

    def rejects(stretch: float) -> np.ndarray:
        return np.mean([np.abs(error - side * shift) > stretch * half for side in (-1, 1)], axis=0)

    if not like_size:
        return Estimate.of(rejects(1))
    needed = np.abs(error) / half
    less, stretch, more = np.quantile(needed, 1 - ALPHA * np.array([1.5, 1, 0.5]))
    # The stretch is an estimate too: each trial that misses the truth raises it, and so lowers the power.
    power_per_size = (rejects(less).mean() - rejects(more).mean()) / ALPHA
    misses = needed > stretch
    return Estimate.of(rejects(stretch) - power_per_size * (misses - misses.mean()))
