"""`calib.advise`: which test, k and split ratio to use."""

import inspect
import time
from collections.abc import Mapping, Sequence
from typing import Any

from calib._base.errors import InputError, unknown
from calib._base.metrics import METRICS, Metric
from calib._base.types import LearnerLike, TableLike
from calib.advice.answer import Advice
from calib.advice.atlas import Atlas
from calib.advice.call import compare_call, learner_keys, spelt
from calib.advice.candidate import SLIGHT_POWER, Candidate
from calib.advice.options import Options
from calib.benchmarking.league import share_error

_DEFAULT_LEARNERS = {"a": "tree", "b": "least_squares"}  # both take classes and numbers alike
_FEWEST_GROUPS = 20
_CLOSING_SECONDS = 2.0  # for the last figures, the drawing and the exit


def advise(
    data: TableLike | None = None,
    label: str | None = None,
    a: LearnerLike | None = None,
    b: LearnerLike | None = None,
    *,
    n: int | None = None,
    budget: int = 50,
    alpha: float = 0.05,
    metric: str | None = None,
    groups: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    difference: float | None = None,
    time_limit: float = 60.0,
    seed: int = 0,
    workers: int | None = None,
) -> Advice:
    """Recommend a test, and how to split your data for it.

    Given `n`, it answers at once from the *atlas*: our stored measurements of each test on hundreds of benchmark
    problems. Given a table, it also simulates on that.

    Parameters
    ----------
    data
        Your table: a path, a DataFrame, an Arrow table or a dict of columns. Empty cells and text need no preparing.
    label
        The column to predict.
    a, b
        The learners, as `compare` takes them, or like ``"knn(n_neighbors=1)"``. By default a tree and least squares.
    n
        The number of rows, in place of `data`.
    budget
        How many times you can afford to train each learner.
    alpha
        The significance level: 0.01, 0.05 or 0.1.
    metric
        By default "error" for classes and "mse" otherwise.
    groups
        The column that says which rows belong together, such as a patient's visits.
    ignore, keep
        Columns to leave out; and columns to learn from, though they look like an identifier, groups or the label.
    difference
        Also give the chance of finding a difference of this size (the power), in the metric's units.
    time_limit
        In seconds. If it cuts the simulation short, the figures can differ between calls, within their errors.
    seed
        The simulation's random seed.
    workers
        How many cores to use, by default all.

    Returns
    -------
    Advice
        Print it for the answer, with the `compare` call that carries it out.

    Raises
    ------
    InputError
        If a column looks like one of groups, and is in none of `groups`, `ignore` and `keep`.

    Examples
    --------
    >>> import calib
    >>> advice = calib.advise(n=800, budget=20)
    >>> advice.recommended.fits <= 20, advice.call.startswith("calib.compare(a, b, X, y, test=")
    (True, True)
    """
    started = time.monotonic()
    given: dict[str, Any] = {"n": n, "label": label, "groups": groups, "metric": metric, "difference": difference}
    given |= {"budget": budget, "alpha": alpha, "time_limit": time_limit, "seed": seed, "workers": workers}
    for key, names in ("ignore", ignore), ("keep", keep):
        given[key] = [names] if isinstance(names, str) else [*(() if names is None else names)]
    request = Options.from_keys(given)
    if (data is None) == (n is None):
        raise InputError("give either n, for advice from stored studies, or data and label, to simulate on your table")
    if metric is not None and metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    learners = {"a": learner_keys(a, "a"), "b": learner_keys(b, "b")}
    caller = inspect.stack(0)[1].frame
    variables = {**caller.f_globals, **caller.f_locals}
    if request.n is None:
        return _from_table(data, learners, variables, request, started)

    for key in ("label", "groups", "difference", "ignore", "keep"):
        if given[key] not in (None, []):
            raise InputError(f"{key} = {given[key]!r} needs a table; give data in place of n, or leave it out")
    atlas, measure = Atlas.read(request.alpha), METRICS.get(metric or "")
    designs = atlas.survey(request.n, measure)
    candidates = _affordable(designs, request.budget)
    arguments = [*(spelt(learner, role, variables) for role, learner in learners.items()), "X", "y"]
    scoring = {"metric": metric} if metric else {}
    call = compare_call(arguments, {"test": candidates[0].test, **candidates[0].keys} | scoring)
    notes = ["The learners played no part; give your table to simulate them."] * (a is not None or b is not None)
    return _advice(candidates, designs, request, measure, notes, basis="atlas", n=request.n, call=call)


def _from_table(
    data: Any, learners: dict[str, Any], variables: Mapping[str, Any], request: Options, started: float
) -> Advice:
    from calib.advice.choice import weigh
    from calib.advice.table import TableProblem
    from calib.comparing.naming import short_name

    if request.label is None:
        raise InputError("label is missing; name the column to predict")
    missing, notes = [role for role, learner in learners.items() if learner is None], list[str]()
    if len(missing) == 1:
        raise InputError(f"{missing[0]} is missing; name both learners, such as tree and logistic")
    if missing:
        learners, notes = _DEFAULT_LEARNERS, ["No learners were named, so these two stand in for yours."]
    atlas = Atlas.read(request.alpha)
    table = TableProblem.read(data, learners, METRICS.get(request.metric or ""), request)
    problem, coded = table.problem, table.table.source.coded
    surveyed = atlas.survey(problem.n, problem.metric)

    # A machine that was slow to get here will be slow to close.
    closing = min(_CLOSING_SECONDS + 2 * (time.monotonic() - started), request.time_limit / 3)
    found = weigh(table, _affordable(surveyed, request.budget), atlas, request, started + request.time_limit - closing)
    best = found.candidates[0]
    arguments = [spelt(value, argument, variables) for argument, value in (learners | {"data": data}).items()]
    keys = request.columns | {"test": best.test, **best.keys} | table.scoring
    return _advice(
        found.candidates,
        surveyed[surveyed.index(table.first_runnable(surveyed)) :],
        request,
        problem.metric,
        [*notes, *found.notes],
        basis=found.basis,
        n=problem.n,
        n_groups=None if coded.groups is None else int(coded.groups.max()) + 1,
        call=compare_call([*arguments, repr(request.label)], keys),
        **{role: short_name(learner) for role, learner in problem.learners.items()},
        difference=None if best.real_power is None else request.difference,
        seconds=found.seconds,
    )


def _affordable(designs: list[Candidate], budget: int) -> list[Candidate]:
    if budget < (least := min(one.fits for one in designs)):
        raise InputError(f"budget = {budget}: with this metric, a test takes {least} fits or more")
    return [one for one in designs if one.fits <= budget]


def _advice(
    candidates: list[Candidate],
    designs: list[Candidate],
    request: Options,
    metric: Metric | None,
    notes: list[str],
    **fields: Any,
) -> Advice:
    """`designs` have the atlas's figures and order, and start with the best that could run at any budget."""
    best, atlas = candidates[0], Atlas.read(request.alpha)
    family = sorted((one for one in designs if one.family == best.family), key=lambda one: one.fits)
    top = max(one.atlas_power for one in family)
    (fewest, most), failures = atlas.sizes, atlas.failures(best, metric)
    if not fewest <= fields["n"] <= most:
        notes = [*notes, f"Our benchmark problems have {fewest:,} to {most:,} rows; yours lies outside that."]
    if (groups := fields.get("n_groups") or _FEWEST_GROUPS) < _FEWEST_GROUPS:
        notes = [*notes, f"{groups} groups are fewer than our benchmark problems have; take every figure as rough."]
    return Advice(
        candidates=candidates,
        budget=request.budget,
        alpha=request.alpha,
        metric=metric.name if metric else None,
        usual_type1=atlas.usual_type1(best),
        metric_fail_share=failures and failures.value,
        metric_fail_share_se=failures and share_error(failures),
        enough=next(one for one in family if one.atlas_power >= top - SLIGHT_POWER),
        most=family[-1],
        beyond_budget=designs[0] if designs[0].fits > request.budget else None,
        notes=notes,
        **fields,
    )
