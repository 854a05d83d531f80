"""`calib.benchmark`: one test on a suite's data sets, beside the rivals' stored results."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from calib._base.errors import InputError
from calib._base.types import Block, Where
from calib.benchmarking.league import League
from calib.benchmarking.outcome import Benchmark
from calib.benchmarking.problem import SuiteProblem
from calib.benchmarking.records import records_of, rows_at, stored_rivals
from calib.benchmarking.suites import ALPHAS, MOST_FITS, SEED, TRIALS, costly_subset, problems_of
from calib.engine.run import Progress, run
from calib.procedures.blocks import make_designs
from calib.procedures.design import Design
from calib.study.study import Study


def benchmark(
    test: str | Callable[..., object] | Block,
    suite: str = "quick",
    *,
    alpha: float = 0.05,
    trials: int | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    executor: Where = None,
    progress: Progress | None = None,
    **keys: object,
) -> Benchmark:
    """Rank a test against the established ones, by its Type I error and power on a suite of problems.

    Your test runs on the very data sets that the others saw. Their results are stored, so they need not run again.

    Parameters
    ----------
    test
        A built-in test's name, your function or ``"file.py:function"``; or a study's whole ``[[test]]`` block as a
        dict.
    suite
        The set of problems: "quick", "classic", "wide" or "confirmation".
    alpha
        The significance level: 0.01, 0.05 or 0.1. One run serves all three.
    trials
        Simulated data sets for each problem; by default 1,000, as the other tests have.
    out
        A folder for the trials, the report, the figure, the LaTeX and the failing problems. An earlier run in it is
        continued.
    workers, executor, progress
        The cores, where the work runs and a function to report to, as in `run`.
    **keys
        The test's settings, as in a study: `k`, `resampling`, `examples` and so on.

    Returns
    -------
    Benchmark
        Print it for the ranking.

    Examples
    --------
    >>> import calib
    >>> ranking = calib.benchmark("kfold_t", k=3, trials=2, workers=1)  # far too few trials to judge by
    >>> ranking.yours[0].label
    'kfold_t (uncorrected), k=3'
    """
    rivals = stored_rivals(suite, alpha)
    block = entry_block(test, keys)
    study, problems, notes = entry_study(block, suite, trials)
    result = run(study, out, workers=workers, executor=executor, progress=progress)
    own = [row | {"is_yours": True} for row in rows_at(records_of([result]), alpha)]
    if untied := len({row["problem"] for row in own if row["false_alarms"] is None}):
        if untied == len(problems):
            raise InputError(
                f"this test can test only zero, and no learners tie in {suite}; give your function an argument null"
            )
        notes.append(
            f"The test can test only zero, so all Type I errors are from the {len(problems) - untied} problems where "
            "the learners tie. A function with an argument null is judged on every problem."
        )
    if study.trials != TRIALS:
        notes.append(f"Every design's failures are judged as if it had {min(study.trials, TRIALS):,} trials.")
    outcome = Benchmark(suite, alpha, notes, result, League.of(rivals + own, problems), problems, block)
    if out is not None:
        outcome.write(Path(out))
    return outcome


def entry_block(test: str | Callable[..., object] | Block, keys: Block) -> Block:
    """With whole paths, so that a failing problem's study runs from anywhere."""
    block = (test if isinstance(test, dict) else {"name": test}) | keys
    for key, value in block.items():
        if isinstance(value, str) and (file := value.rpartition(":")[0]).endswith(".py"):
            block[key] = str(Path(file).resolve()) + value.removeprefix(file)
    return block


def entry_study(block: Block, suite: str, trials: int | None) -> tuple[Study, list[SuiteProblem], list[str]]:
    """The test on those of the suite's problems that it can run on, and a sentence for each kind left out."""
    problems, designs, notes = problems_of(suite), make_designs(block), []
    if any((design.test.alternative, design.test.estimand) != ("two-sided", "expected") for design in designs):
        raise InputError(
            "the stored tests are two-sided, and test the advantage averaged over training sets; "
            "leave out alternative and estimand"
        )
    reasons: dict[str, Callable[[SuiteProblem, Design], bool]] = {
        "the test cannot read their metrics": lambda problem, design: not design.test.can_read(problem.metric),
        "the test takes no groups": lambda problem, design: "groups" in problem.kinds and not _takes_groups(design),
        "they have no classes to stratify": lambda problem, design: (
            design.resampling.stratify and not (problem.metric.for_classes and problem.learners)
        ),
    }
    for reason, excludes in reasons.items():
        kept = [one for one in problems if not any(excludes(one, design) for design in designs)]
        if len(kept) < len(problems):
            notes.append(f"{len(problems) - len(kept)} problems were left out for all designs, as {reason}.")
        problems = kept
    first = Study(problems[0].keys, block)
    if suite == "wide" and max(design.fits(first.problems[0]) for design in first.designs) > MOST_FITS:
        problems = [one for one in costly_subset(problems_of(suite)) if one in problems]
        notes = [f"A design of over {MOST_FITS} fits runs on the suite's {len(problems)} small problems alone."]
    study = {"problem": [one.keys for one in problems], "test": block, "alpha": ALPHAS}
    return Study.read(study, seed=SEED, trials=TRIALS if trials is None else trials), problems, notes


def _takes_groups(design: Design) -> bool:
    try:
        design.test.check_groups()
    except InputError:
        return False
    return True
