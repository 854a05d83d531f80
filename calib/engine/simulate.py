"""`calib.simulate`: the scores themselves, for a study that is no plain grid."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from calib._base.errors import InputError, unknown
from calib._base.numbers import whole_number
from calib._base.padding import stack_padded
from calib._base.seeds import Trials
from calib._base.types import Block, Where
from calib.engine.fitting import fit_trials, kept_bytes
from calib.engine.jobs import BLOCK_BYTES
from calib.engine.ties import TieSearch
from calib.engine.workers import open_workers
from calib.procedures.builtin import TESTS
from calib.procedures.resampled import Resampled
from calib.splitting.own import CrossValidator
from calib.splitting.resamplings import RESAMPLINGS
from calib.splitting.scores import Need
from calib.study.study import Job, Study
from calib_kernels.arrays import Floats, Rows

_LARGEST_BLOCK = 250


@dataclass(frozen=True)
class ScoreBlock:
    """The scores of some trials, as `simulate` yields them.

    Each array starts with an axis of trials and then, if there are several, one of reruns.

    Attributes
    ----------
    trials
        The trials' numbers.
    a, b
        Each learner's score on each split, in the resampling's shape, such as ``(k,)`` or ``(5, 2)``. `b` may be None.
    n_train, n_test
        The numbers of training rows and of test rows in one split.
    lower_is_better
        Whether the scores are losses.
    pvalue
        Each trial's p-value against zero, if the resampling was given as a test of two learners; else None.
    examples_a, examples_b, rows, counts
        With ``examples=True``: the test rows' scores and row numbers, of shape (splits, test rows). Each split uses the
        first `counts` of them. On the source ``dietterich`` their errors are drawn apart from `a` and `b`, which are a
        study's scores, so they average to those only over many trials.
    extra
        What else the resampling gives a test, by name, such as ``halves_a``.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "dietterich", "n": 300, "error_rate": 0.2}
    >>> block = next(calib.simulate(problem, {"name": "kfold", "k": 5}, trials=20, workers=1))
    >>> block.a.shape, block.n_train, calib.corrected_kfold_t(block.a, block.b, k=5).pvalue.shape
    ((20, 5), 240, (20,))
    """

    trials: range
    a: Floats
    b: Floats | None
    n_train: int
    n_test: int
    lower_is_better: bool
    pvalue: Floats | None = None
    examples_a: Floats | None = None
    examples_b: Floats | None = None
    rows: Rows | None = None
    counts: Rows | None = None
    extra: dict[str, np.ndarray] | None = None


def simulate(
    problem: Block,
    resampling: str | Block | CrossValidator,
    *,
    trials: int = 1000,
    seed: int = 0,
    reruns: int = 1,
    examples: bool = False,
    first_trial: int = 0,
    first_rerun: int = 0,
    workers: int | None = None,
    executor: Where = None,
    folder: str | PathLike[str] = "",
) -> Iterator[ScoreBlock]:
    """Simulate the learners' scores alone, for an analysis of your own.

    The data sets and splits are those that `run` uses with the same seed.

    Parameters
    ----------
    problem
        One problem, with the keys of a study's ``[[problem]]``, and one value for each.
    resampling
        How each data set is split: a name from ``calib list``, or a dict such as ``{"name": "kfold", "k": 5}``. A test
        gives its own splits, and its p-values too. Your own is ``{"resampling": function}``, or a scikit-learn
        splitter.
    trials
        How many data sets to draw.
    seed
        The random seed.
    reruns, first_rerun
        How often each data set is shuffled, split and fitted anew, and the first shuffle's number. A study uses 0.
    examples
        Whether to keep the score of each test row.
    first_trial
        The number of the first trial, so that a second call can continue the first.
    workers
        How many cores to use, by default all.
    executor
        Where the work runs, as in `run`.
    folder
        The folder that relative paths start from.

    Yields
    ------
    ScoreBlock
        The scores of the next few trials, in order.

    Examples
    --------
    >>> import calib
    >>> problem = {"source": "linear", "n": 100, "a": "constant", "b": "least_squares"}
    >>> next(calib.simulate(problem, "5x2cv", trials=50, reruns=3, workers=1)).a.shape
    (50, 3, 5, 2)
    """
    trials, reruns = whole_number("trials", trials, 1), whole_number("reruns", reruns, 1)
    first_trial, first_rerun = whole_number("first_trial", first_trial, 0), whole_number("first_rerun", first_rerun, 0)
    keys: Block = dict(resampling) if isinstance(resampling, dict) else {"name": resampling}
    name = keys.get("name")
    is_test = not (name in RESAMPLINGS if isinstance(name, str) else hasattr(name, "split"))
    is_test &= bool({"name", "function"} & set(keys)) or "resampling" not in keys
    if not is_test:
        keys = {"resampling": name} | keys | {"name": _no_test}
    elif isinstance(name, str) and "function" not in keys and ":" not in name and name not in TESTS:
        raise unknown("resampling", name, [*RESAMPLINGS, *TESTS])
    study = Study(problem, keys, seed=seed, trials=max(2, first_trial + trials), folder=folder)
    if study.n_cells > 1:
        raise InputError(
            f"simulate takes one problem and one resampling, and these sweep {study.n_cells}; use no lists"
        )
    if examples and not study.problems[0].metric.is_mean:
        raise InputError(f"examples = True: {study.problems[0].metric.name} has no score per example")
    span = Trials(study.seed, first_trial, first_trial + trials, rerun=first_rerun)
    return _blocks(study, span, workers, executor, (reruns, examples, is_test))


def _no_test(a: Floats, b: Floats) -> float:
    """Stands where a study has its test, for a resampling that is given alone. It is never called."""
    raise NotImplementedError


def _requests(study: Study, examples: bool) -> list[Need]:
    requests = study.designs[0].requests(study.problems[0])
    return [*requests, requests[0]._replace(detail="examples")] if examples else requests


def _blocks(
    study: Study, trials: Trials, workers: int | None, executor: Any, options: tuple[int, bool, bool]
) -> Iterator[ScoreBlock]:
    job, problem = study.jobs[0], study.problems[0]
    with open_workers(study, workers, executor, problem.holds_gil) as pool:
        if problem.tie:
            job = replace(job, tie_value=TieSearch(study, job, pool).solve())
        fitting = BLOCK_BYTES // (options[0] * kept_bytes(problem, _requests(study, options[1])))
        pieces = trials.pieces(max(1, min(fitting, -(-len(trials) // pool.count), _LARGEST_BLOCK)))
        early, due = {}, 0
        for number, block in pool.as_completed(_score_block, ((job, piece, *options) for piece in pieces)):
            early[number] = block
            while due in early:
                yield early.pop(due)
                due += 1


def _score_block(study: Study, job: Job, trials: Trials, reruns: int, examples: bool, is_test: bool) -> ScoreBlock:
    problem, design, requests = study.problem_of(job), study.designs[0], _requests(study, examples)
    runs = []
    for rerun in range(reruns):
        again = replace(trials, rerun=trials.rerun + rerun)
        fits = fit_trials(problem, requests, again)
        scores = [fits[request] for request in design.requests(problem)]
        # A score found from sums would differ in its last digit from the mean of the examples beside it.
        first = fits[requests[-1]] if examples and problem.fits_models else scores[0]
        shaped = Resampled(design.on(problem), [first, *scores[1:]], problem.n)
        arrays = {key: array for key in ("a", "b", *shaped.extra) if (array := shaped.named(key)) is not None}
        if is_test and job.cells[0].quantity == "difference":
            tested = [part.of(job.cells[0].quantity) for part in scores]
            results = design.apply(tested, problem, problem.metric, again)
            arrays["pvalue"] = np.concatenate([result.pvalue for _, result in results])
        if examples:
            kept = fits[requests[-1]]
            found = {
                "examples_a": kept.examples_a,
                "examples_b": kept.examples_b,
                "rows": kept.rows,
                "counts": kept.n_test,
            }
            arrays |= {key: array for key, array in found.items() if array is not None}
        runs.append(arrays)
    joined = {key: _by_rerun([run[key] for run in runs]) for key in runs[0]}
    named: dict[str, Any] = {
        key: joined.pop(key, None) for key in ("a", "b", "pvalue", "examples_a", "examples_b", "rows", "counts")
    }
    sizes = shaped.size._asdict()
    return ScoreBlock(
        range(trials.start, trials.stop), **named, **sizes, lower_is_better=problem.metric.lower_is_better, extra=joined
    )


def _by_rerun(arrays: list[np.ndarray]) -> np.ndarray:
    return (
        arrays[0]
        if len(arrays) == 1
        else np.ascontiguousarray(stack_padded([one[None] for one in arrays]).swapaxes(0, 1))
    )
