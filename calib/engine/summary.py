"""The summary: a pure function of the stored trials and the truths."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow as pa

from calib._base.rates import AcceptedNulls, calibrated_thresholds, pvalues_at_truth, rate, share_up_to
from calib._base.user_code import function_name
from calib.engine.truth import Truth
from calib.procedures.design import Design
from calib.significance.result import ROUNDING
from calib.splitting.resamplings import mean_size
from calib.storage.blocks import limit_columns
from calib.storage.summary_columns import PROBLEM_COLUMNS, SUMMARY_COLUMNS
from calib.study.problem import Problem
from calib.study.study import Cell, Job, Study

Row = dict[str, Any]
StoredColumns = Mapping[str, np.ndarray]


def summarise_cell(study: Study, job: Job, cell: Cell, truth: Truth | None, trials: StoredColumns) -> list[Row]:
    """One row per alpha. Columns are read one at a time, which bounds the memory of very long runs."""
    problem, design = study.problem_of(job), study.designs[cell.design]
    row = _describe(study, problem, design, cell) | _spread(trials, design.estimate_splitter(problem).n_splits)
    row |= _truth_columns(problem, cell, truth or _mean_truth(trials), row["estimate_sd"])
    # Models that tie on average still differ in each trial, beyond the tenth of sd that measuring them adds.
    row["zero_is_true"] = row["tied"] and (
        bool(truth) or np.mean(trials["truth"] ** 2) <= (row["estimate_sd"] / 5) ** 2
    )
    rows = [row | {"alpha": alpha} for alpha in study.alphas]
    type1_hits = _add_rates(rows, trials)
    for index, (one, hits) in enumerate(zip(rows, type1_hits, strict=False)):
        truth_error = _add_ranges(one, trials, limit_columns(index), design.test.has_interval)
        if "p_truth" in trials and truth and truth_error is None:
            truth_error = _truth_error_bound(hits / study.trials, one)
        one |= _rate_columns("type1", hits, study.trials, truth_error or 0.0)
    return rows


def _describe(study: Study, problem: Problem, design: Design, cell: Cell) -> Row:
    splitter = design.estimate_splitter(problem)
    size = mean_size(splitter)
    return {
        "problem": problem.name,
        "source": problem.source.name if problem.source.name != "custom" else problem.source.title(),
        "n": problem.n,
        "a": problem.label("a"),
        "b": problem.label("b"),
        "metric": problem.metric.name,
        "quantity": cell.quantity,
        **{column_name(key): problem.value_of(key) for key in study.columns},
        "test": design.test.label,
        "resampling": design.resampling.label,
        **design.keys(problem),
        **size._asdict(),
        "n_train_effective": sum(one.n_train * times for one, times in splitter.sizes.items()) / splitter.sizes.total(),
        "fits": design.fits(problem),
        "trials": study.trials,
        "cell": cell.id,
    }


def column_name(key: str) -> str:
    """A user's source may have an argument called `rho` or `k`."""
    return f"source.{key}" if key in SUMMARY_COLUMNS else key


def _mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    return values.mean(), values.std(ddof=1)


def _spread(trials: StoredColumns, n_splits: int) -> Row:
    row = dict(zip(["estimate_mean", "estimate_sd"], _mean_and_sd(trials["estimate"]), strict=True)) | {
        "degenerate": trials["degenerate"].mean(),
        "undefined": trials["undefined"].mean() if "undefined" in trials else 0.0,
    }
    if "n_train" in trials:
        row["n_train_effective"] = trials["n_train"].mean()
    if "split_variance" in trials:
        within = trials["split_variance"].mean()
        overall = trials["split_mean"].var(ddof=1) + within * (n_splits - 1) / n_splits
        row["rho"] = 1 - within / overall if overall > (ROUNDING * row["estimate_mean"]) ** 2 else None
    return row


def _mean_truth(trials: StoredColumns) -> Truth:
    own = trials["truth"]
    score_b = trials["score_b"].mean() if "score_b" in trials else None
    return Truth(own.mean(), own.std(ddof=1) / math.sqrt(len(own)), trials["score_a"].mean(), score_b)


def is_tied(truth: float, truth_se: float, sd: float) -> bool:
    return bool(abs(truth) <= sd / 10 + 2 * truth_se)


def _truth_columns(problem: Problem, cell: Cell, truth: Truth, sd: float) -> Row:
    is_searched = problem.tie is not None and problem.tie.advantage == 0
    tied = cell.quantity == "difference" and (is_searched or is_tied(truth.value, truth.se, sd))
    return {
        "truth": truth.value,
        "truth_se": truth.se,
        "tied": tied,
        "score_a": truth.score_a,
        "score_b": truth.score_b,
    }


def _rate_columns(name: str, hits: int, trials: int, other_error: float = 0.0) -> Row:
    return dict(zip([name, f"{name}_se", f"{name}_low", f"{name}_high"], rate(hits, trials, other_error), strict=True))


def _add_rates(rows: list[Row], trials: StoredColumns) -> list[int]:
    """Fill in what p-values give. Returns each alpha's rejections of the truth, if the cell has a Type I error."""
    hits, nearby = [], []
    if (pvalues := pvalues_at_truth(trials, rows[0]["zero_is_true"])) is not None:
        for row in rows:
            alpha = row["alpha"]
            hits.append(int(np.count_nonzero(pvalues <= alpha)))
            # The thresholds a standard error to either side show how much the threshold's error moves the power.
            step = math.sqrt(alpha * (1 - alpha) / len(pvalues))
            row["calibrated_alpha"], *around = calibrated_thresholds(pvalues, [alpha, alpha - step, alpha + step])
            nearby.append(around)
    if "p_zero" in trials:
        pvalues = trials["p_zero"]
        for index, row in enumerate(rows):
            row |= _rate_columns("power", int(np.count_nonzero(pvalues <= row["alpha"])), len(pvalues))
            if row.get("calibrated_alpha") is not None:
                power, low, high = (share_up_to(pvalues, cut) for cut in (row["calibrated_alpha"], *nearby[index]))
                row["adjusted_power"] = power
                row["adjusted_power_se"] = math.sqrt(power * (1 - power) / len(pvalues) + ((high - low) / 2) ** 2)
    return hits


def _add_ranges(row: Row, trials: StoredColumns, names: tuple[str, str], has_interval: bool) -> float | None:
    """Fill in what the accepted nulls give. Returns the error that a simulated truth passes on to `type1`."""
    if names[0] not in trials:
        return None
    has_own_truths = "truth" in trials
    low, high = (trials[name] - trials["truth"] if has_own_truths else trials[name] for name in names)
    if has_interval and math.isfinite(width := _mean_width(low, high, trials)):
        row["width"] = max(0.0, width)
    truth = 0.0 if has_own_truths else row["truth"]
    row["detectable_shift"] = (accepted := AcceptedNulls(low, high)).detectable_shift(truth)
    if has_own_truths:
        return 0.0
    centre, *moved = accepted.rejections(truth + row["truth_se"] * np.array([0, -1, 1])) / len(low)
    return math.sqrt(np.mean((moved - centre) ** 2))


def _mean_width(low: np.ndarray, high: np.ndarray, trials: StoredColumns) -> float:
    """A sign test on a few splits has no bounds, and one such trial should not cost the others their width."""
    if math.isfinite(width := high.mean() - low.mean()):
        return width
    counted = ~trials["degenerate"] | (np.isfinite(low) & np.isfinite(high))
    return high.mean(where=counted) - low.mean(where=counted) if counted.any() else math.inf


def _truth_error_bound(type1: float, row: Row) -> float:
    """Without a curve over nulls: as if every rejection lay in one tail of a normal estimate."""
    if not (0 < type1 < 1 and row["estimate_sd"]):
        return 0.0
    return NormalDist().pdf(NormalDist().inv_cdf(type1)) * row["truth_se"] / row["estimate_sd"]


def summary_table(study: Study, rows: list[Row]) -> pa.Table:
    if strays := {key for row in rows for key in row} - {*SUMMARY_COLUMNS, *map(column_name, study.columns)}:
        raise KeyError(f"the summary has no column for {sorted(strays)}")
    fixed = {name: pa.array([row.get(name) for row in rows], kind) for name, kind in SUMMARY_COLUMNS.items()}
    swept = {name: _swept_column([row[name] for row in rows]) for name in map(column_name, study.columns)}
    return pa.table({name: fixed[name] for name in PROBLEM_COLUMNS} | swept | fixed)


def _swept_column(values: list[Any]) -> pa.Array:
    """Numbers stay numbers, unless a key mixes them with words, as `max_features` can."""
    try:
        return pa.array(values)
    except (pa.ArrowException, TypeError, OverflowError):
        return pa.array(
            [None if value is None else function_name(value) if callable(value) else str(value) for value in values]
        )
