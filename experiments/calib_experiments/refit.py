"""`python -m calib_experiments.refit`: fit the constants of `rowwise_cv` on the suites `classic` and `wide`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy import optimize, special

from calib.benchmarking.league import League
from calib.benchmarking.records import stored_rivals
from calib.benchmarking.suites import TRIALS, problems_of
from calib.cli import main, new_app, options
from calib.engine.workers import all_cores
from calib.significance.result import critical_value
from calib.significance.rowwise.moments import Moments
from calib.significance.rowwise.result import Constants, RowwiseResult
from calib_experiments.refit_trials import fixed_rule_trials, suite_trials
from calib_kernels.arrays import Flags, Floats

_LEVELS = {0.01: 0.4, 0.05: 1.0, 0.1: 0.4}  # with their weights
_START = Constants(rows=1, repeats=0.5, tilt=0.5, reach=1.5, skew=0.5, tail=0.5, rare=0.1, fade=5)
_BLUR = 0.05  # a limit counts as passed gradually, over this share of its distance, which makes the rates smooth


@dataclass(frozen=True)
class Evidence:
    """Arrays over problems; `result` has an axis of trials after that."""

    result: RowwiseResult
    critical: dict[float, Floats]
    truth: Floats
    is_strict: Flags  # no excess is allowed: `classic` and the fixed rules
    power_weight: Floats
    width_weight: Floats

    def loss(self, constants: Constants) -> float:
        """Less is better: failures and width cost, and power pays."""
        result = replace(self.result, constants=constants)
        return sum(weight * self._loss_at(result, alpha) for alpha, weight in _LEVELS.items())

    def _loss_at(self, result: RowwiseResult, alpha: float) -> float:
        below, above = result.margins(self.critical[alpha])

        def rejects(lead: Floats) -> Floats:
            with np.errstate(divide="ignore"):
                return special.expit(np.log(np.abs(lead) / np.where(lead > 0, below, above)) / _BLUR)

        lead = result.estimate - self.truth[:, None]
        misses, noise = rejects(lead) / alpha, (0.05 / alpha) ** 0.5  # a rate's error grows as alpha shrinks
        total, one_side = misses.mean(axis=1), (misses * (lead > 0)).mean(axis=1)
        worse_side = 2 * np.maximum(one_side, total - one_side)
        # The logarithm keeps the few hopeless problems from setting the constants for all.
        failures = 2.5 * np.log1p(_excess(total, 1.2, 0.12 * noise) / 2)
        failures += 0.3 * np.log1p(_excess(worse_side, 1.4, 0.17 * noise) / 2)
        strict = (0.05 / noise * _excess(total[self.is_strict], 1 + 0.1 * noise, 0.05 * noise)) ** 2
        widths = np.nan_to_num(below + above, posinf=0).mean(axis=1)
        power = rejects(result.estimate).mean(axis=1) @ self.power_weight
        return float(failures[~self.is_strict].mean() + strict.sum() + 0.1 * widths @ self.width_weight - power)


def _excess(rates: Floats, limit: float, softness: float) -> Floats:
    return np.logaddexp(0, (rates - limit) / softness)


def gather(folder: Path, trials: int, workers: int) -> Evidence:
    """A suite's problem has for its truth the mean of its estimates, which is unbiased."""
    folder.mkdir(parents=True, exist_ok=True)
    tables, is_strict, power_weight, width_weight = list[Floats](), list[bool](), list[float](), list[float]()
    for suite, share_of_power in ("classic", 0.35), ("wide", 0.65):
        problems = problems_of(suite)
        files = (folder / f"{suite}-{number}-{trials}.npy" for number in range(len(problems)))
        with ThreadPoolExecutor(workers) as pool:
            tables += pool.map(suite_trials, problems, [trials] * len(problems), files)
        league = League.of(stored_rivals(suite, 0.05), problems)
        scales = league.scales() if suite == "wide" else {}
        is_strict += [suite == "classic"] * len(problems)
        power_weight += (share_of_power / len(league.findable) * (one.name in league.findable) for one in problems)
        width_weight += (1 / scales[one.name] / len(scales) if one.name in scales else 0 for one in problems)
    truths = [table[0].mean() for table in tables]
    for table, truth in fixed_rule_trials(trials):
        tables, truths = [*tables, table], [*truths, truth]
        is_strict, power_weight, width_weight = [*is_strict, True], [*power_weight, 0], [*width_weight, 0]
    estimate, *moments = np.stack(tables, axis=1)
    result = RowwiseResult(estimate=estimate, mean_difference=estimate, degenerate=None, moments=Moments(*moments))
    critical = {alpha: critical_value(alpha / 2, result.moments.n - 1) for alpha in _LEVELS}
    return Evidence(result, critical, *map(np.array, (truths, is_strict, power_weight, width_weight)))


def fitted(evidence: Evidence) -> Constants:
    def loss(logarithms: Floats) -> float:
        return evidence.loss(Constants(*np.exp(logarithms)))

    best = optimize.minimize(loss, np.log(_START), method="BFGS", options={"eps": 1e-5, "gtol": 1e-4})
    return Constants(*np.exp(best.x).round(2).tolist())


def refit(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the trials are kept.")] = Path("out", "refit"),
    trials: options.Trials = None,
    workers: options.Workers = None,
) -> None:
    """Fit the constants of rowwise_cv, and print them beside those that it ships with."""
    evidence = gather(out, trials or TRIALS, workers or all_cores())
    for title, constants in ("fitted", fitted(evidence)), ("shipped", Constants()):
        print(f"{title:8}{constants}, loss {evidence.loss(constants):.4f}")


if __name__ == "__main__":
    app = new_app()
    app.command()(refit)
    main(app)
