"""What the paper says in words about its seven methods, each turned into a number with a range."""

from dataclasses import replace
from typing import Any

import numpy as np

import calib
from calib_experiments.conclusions import conclusion
from calib_experiments.estimates import Estimate, correlation, highest, highest_on_new_trials, lowest, mean, rates
from calib_experiments.frame import Claim

from .grid import ALPHA, HALVES, METHODS, NINE_TENTHS, SIZES, TENTH, cells

SHIFT = 2.5  # standard deviations of the mean of 15 splits: how far from the truth power is read
LITTLE = 0.05  # the most power that more splits or halvings may add, if fewer are to suffice
EXCEPTIONS = ["Regression 2", "Regression 4"]


def type1_error(result: calib.Result, tables: calib.Result) -> tuple[list[Claim], list[str]]:
    """The claims about it, and our conclusions."""

    def size(test: str, sizes: str, **where: Any) -> list[Estimate]:
        return rates(result, "type1", cells(result, test, sizes, **where))

    found: list[Claim] = []
    for test in "resampled_t", "pseudo_bootstrap":
        for sizes in HALVES, TENTH:
            fewer, more = size(test, sizes, k=5), size(test, sizes)
            found += [
                lowest(more).at_least(f"{test} at {sizes} rejects too often in every setting (its lowest)", ALPHA),
                (mean(more) - mean(fewer)).at_least(f"{test} at {sizes} gets worse from J = 5 to 15 (the rise)", 0),
            ]
        growth = mean(size(test, HALVES)) - mean(size(test, TENTH))
        found.append(growth.at_least(f"{test} gets worse from n2 = n/10 to n/2 (the rise)", 0))

    above, below = (rates(result, "type1", rows) for rows in _split_by_rho(result, tables))
    if above:
        words = f"corrected_t rejects too often where rho is above n2 / (n1 + n2) (mean of {len(above)} cases)"
        found.append(mean(above).at_least(words, ALPHA))
    if below:
        words = f"corrected_t is conservative where rho is below n2 / (n1 + n2) (mean of {len(below)} cases)"
        found.append(mean(below).at_most(words, ALPHA))
    for problem in EXCEPTIONS:
        (own,) = size("corrected_t", TENTH, problem=problem, quantity="difference")
        found.append(own.at_least(f"corrected_t at {TENTH} rejects too often for A - B in {problem}", ALPHA))

    at_tenth = {test: size(test, TENTH) for test in METHODS}
    for words, measure in ("its worst setting", highest), ("its mean distance from 0.1", _mean_distance):
        values = {test: measure(at_tenth[test]) for test in METHODS}
        ours = values.pop("conservative_z")
        words = f"conservative_z at {TENTH} is the best, judged by {words} (its lead)"
        found.append((lowest(values.values()) - ours).at_least(words, 0))
    words = f"conservative_z at {HALVES} is conservative (mean)"
    found.append(mean(size("conservative_z", HALVES)).at_most(words, ALPHA))
    for test, among in (
        ("holdout_z", size("holdout_z", HALVES) + at_tenth["holdout_z"]),
        ("t_5x2cv", at_tenth["t_5x2cv"]),
    ):
        words = f"{test} sometimes rejects too often (its worst setting on half the trials, measured on the others)"
        found.append(highest_on_new_trials(among).at_least(words, ALPHA))
    claims = [replace(claim, topic="Claims about the Type I error") for claim in found]
    return claims, _of_type1_error({test: mean(own) for test, own in at_tenth.items()})


def _of_type1_error(size: dict[str, Estimate]) -> list[str]:
    plain, corrected, z = size["resampled_t"], size["corrected_t"], size["conservative_z"]
    return [
        conclusion(
            "methods that ignore the overlap of splits reject too often",
            [plain.side(ALPHA), size["pseudo_bootstrap"].side(ALPHA)],
            f"the Type I error is {plain} for the resampled t and {size['pseudo_bootstrap']} for the pseudo-bootstrap",
        ),
        conclusion(
            "the paper's two remedies remove most of that excess",
            [(plain * 0.5 - one).side(-ALPHA / 2) for one in (corrected, z)],
            f"it is {corrected} for the corrected t and {z} for the conservative Z",
        ),
    ]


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


def power(result: calib.Result) -> tuple[list[Claim], list[str]]:
    """The claims about it, and our conclusions."""
    found: list[Claim] = []
    # At an equal Type I error the plain and the corrected form of a method are one test.
    rivals = "holdout_z", "conservative_z", "corrected_t", "corrected_pseudo_bootstrap"
    equal = {
        sizes: {test: mean_power(result, test, sizes, like_size=True) for test in ("t_5x2cv", *rivals)}
        for sizes in (HALVES, TENTH)
    }
    for sizes, own in equal.items():
        words = f"At an equal Type I error, {{}} at {sizes} has more power than t_5x2cv (its lead)"
        found += [(own[test] - own["t_5x2cv"]).at_least(words.format(test), 0) for test in rivals]
    by_splits = {
        test: mean_power(result, test, NINE_TENTHS, k=25) - mean_power(result, test, NINE_TENTHS)
        for test in ("corrected_t", "conservative_z")
    }
    for test, gain in by_splits.items():
        found.append(gain.at_most(f"J = 15 is enough for {test} (the power that J = 25 adds)", LITTLE))
    most = mean_power(result, "conservative_z", NINE_TENTHS, halvings=20)
    by_halvings = {count: most - mean_power(result, "conservative_z", NINE_TENTHS, halvings=count) for count in (5, 10)}
    for count, gain in by_halvings.items():
        found.append(gain.at_most(f"M = {count} is enough for conservative_z (the power that M = 20 adds)", LITTLE))
    corrected, five_by_two = equal[HALVES]["corrected_t"], equal[HALVES]["t_5x2cv"]
    conclusions = [
        conclusion(
            "the corrected t has more power (the chance to reject a false value) than 5x2cv",
            [(corrected - five_by_two).side()],
            f"{corrected} against {five_by_two}, at n2 = n/2 and an equal Type I error",
        ),
        f"At n1 = 9n/10, going from J = 15 to 25 changes the corrected t's power by {by_splits['corrected_t']}, and "
        f"going from M = 10 to 20 changes the conservative Z's by {by_halvings[10]}.",
    ]
    return [replace(claim, topic="Claims about power") for claim in found], conclusions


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
