"""Whether a design can run on a problem, found out before any work."""

from collections.abc import Callable

from calib._base import limits
from calib._base.errors import InputError
from calib.procedures.design import Design
from calib.study.problem import Problem
from calib.study.targets import Target, target_of


def check_design(problem: Problem, design: Design, check_size: Callable[[int], None]) -> None:
    """Raise `InputError` unless the design can run on the problem. `check_size` gets each training size."""
    design.check(problem.metric, one_learner=problem.quantities != ("difference",))
    if design.resampling.stratify and not (problem.source.task.n_classes and problem.fits_models):
        raise InputError("stratify = true needs a source with classes; leave it out")
    splitters = design.splitters(problem)
    limits.enforce("fits per trial", sum(splitter.n_splits for splitter in splitters), limits.FITS)
    limits.enforce("held-out rows per trial", sum(splitter.held_rows for splitter in splitters), limits.VALUES)
    for splitter in splitters:
        for size in splitter.sizes:
            check_size(size.n_train)


def checked_target(problem: Problem, design: Design, check_size: Callable[[int], None]) -> Target:
    """The design's target, once its trials and the draws of its truth are known to be possible."""
    check_design(problem, design, check_size)
    target = target_of(problem, design)
    for size, _ in target:
        check_size(size.n_train)
    problem.source.check_estimand(design.test.estimand, problem.n, max(sum(size) for size, _ in target))
    return target


def check_training_size(problem: Problem, n_train: int) -> None:
    ends = [problem.with_key(problem.tie.key, value) for value in problem.tie.between] if problem.tie else [problem]
    for end in ends:
        end.check(n_train)
        for role in end.learners:
            end.exact_score(role, n_train)  # refuses a truth that is infinite
