"""A plan in plain words."""

import numpy as np

from calib.planning.fixed_models import Seeds
from calib.planning.pilot import RANGE_LEVEL
from calib.planning.refitting import MEASURED_GROWTH, Refitted
from calib.planning.sizing import Sizing

_FEW = 20  # units, or disagreements, from which a variance and its noise can be told


def as_text(plan: Sizing) -> str:
    lines = [_answer(plan), *_range(plan), _pilot(plan), *_curve(plan), *_seeds(plan), _scope(plan)]
    return "\n".join([*lines, *(f"Note: {note}" for note in notes(plan))])


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _answer(plan: Sizing) -> str:
    goal = f"a difference of {plan.difference:g}"
    if plan.reading.null:
        goal += f" from {plan.reading.null:g}"
    goal += f" with a power of {_percent(plan.power)}"
    if plan.n is None:
        return f"With {plan.seeds} seeds, no number of {plan.unit} is enough to find {goal}."
    size = f"{plan.n:,} {plan.unit}"
    if (rows := plan.reading.rows) is not None:
        size += f" (about {round(plan.n * rows / plan.pilot_size):,} rows)"
    seeds = f" and {plan.seeds:,} seeds of each model" * (plan.seeds > 1)
    return f"To find {goal}, you need {size}{seeds}."


def _range(plan: Sizing) -> list[str]:
    if plan.n is None or plan.low == plan.high:
        return []
    span = f"{plan.low:,} or more" if plan.high is None else f"{plan.low:,} to {plan.high:,}"
    line = f"The pilot (your first results) is itself noisy: the need could be {span} ({RANGE_LEVEL:.0%} range)."
    return [line + " The seeds may vary so much that it takes more of them." * (plan.high is None and plan.seeds > 1)]


def _pilot(plan: Sizing) -> str:
    own = plan.with_seeds(pilot.seeds) if isinstance(pilot := plan.reading.pilot, Seeds) else plan
    seeds = f" and {own.seeds} seeds" * (own.seeds > 1)
    chance = _chance(own, plan.pilot_size)
    return f"A study of the pilot's size, {plan.pilot_size:,} {plan.unit}{seeds}, has a power of {chance}."


def _curve(plan: Sizing) -> list[str]:
    if plan.n is None or plan.n < 2 * plan.least:
        return []
    half, double = _chance(plan, plan.n // 2), _chance(plan, 2 * plan.n)
    return [f"Half the planned {plan.unit} give a power of {half}, and twice as many {double}."]


def _chance(plan: Sizing, n: int) -> str:
    power = float(plan.powers(n)[0])
    return "over 99%" if power > 0.99 else "under 1%" if power < 0.01 else f"{power:.0%}"


def _seeds(plan: Sizing) -> list[str]:
    if not isinstance(pilot := plan.reading.pilot, Seeds) or (shares := plan.variance_shares) is None:
        return []
    by_units, by_seeds = (1 - np.sqrt(1 - (shares[key] + shares["both"]) / 2) for key in ("items", "seeds"))
    verdict = f"More {plan.unit if by_units > by_seeds else 'seeds'} help most"
    if abs(by_units - by_seeds) < 0.02:
        verdict = "Both help about equally"
    if plan.with_seeds(pilot.seeds).n is None:
        verdict = f"It takes more seeds than the pilot's, however many {plan.unit} you add"
    choices = [
        f"{other.seeds:,} seeds, " + ("no number is enough" if other.n is None else f"{other.n:,}")
        for other in plan.other_seeds
    ]
    return [
        f"Of the pilot's variance, {shares['items']:.0%} comes from the {plan.unit}, {shares['seeds']:.0%} from the "
        f"seeds, and {shares['both']:.0%} from both together.",
        f"{verdict}. Twice the {plan.unit} would cut the pilot's error by {by_units:.0%}, "
        f"and {2 * pilot.seeds} seeds by {by_seeds:.0%}.",
        f"{plan.unit.capitalize()} needed: with {'; with '.join(choices)}.",
    ]


def _scope(plan: Sizing) -> str:
    pilot = plan.reading.pilot
    sides = "two-sided" if pilot.tail < plan.alpha else "one-sided"
    test = f"This is for {plan.test or 'the same test'}, {sides} at {plan.alpha:g}"
    if isinstance(pilot, Refitted):
        source = "was measured on halves of the pilot" if pilot.instability.is_measured else "was not measured"
        return (
            f"{test}, with the pilot's kind of splits, and for learners that differ by this much at that size.\n"
            f"Models vary with their training rows. How that changes with more {plan.unit} {source}."
        )
    if pilot.n < plan.pilot_size:
        return f"{test}, with {pilot.n / plan.pilot_size:.0%} of the {plan.unit} held out."
    models = "models trained on the same rows" if isinstance(pilot, Seeds) else "the same fitted models"
    return f"{test}, on new items for {models}."


def notes(plan: Sizing) -> list[str]:
    pilot, found = plan.reading.pilot, [*plan.reading.notes]
    if (count := getattr(pilot, "count", _FEW)) < _FEW:
        found.append(f"the models disagree on only {count} of the pilot's items, so plan for the top of the range.")
    elif pilot.n < _FEW:
        found.append(f"the pilot tests only {pilot.n:g} {plan.unit}, so even the range is rough.")
    if getattr(pilot, "count", np.inf) < plan.difference * pilot.n:
        found.append("in the pilot they disagree too seldom to differ by this much; the plan assumes that they can.")
    if plan.n == plan.least:
        found.append("this is the smallest study that is ever planned. Is the difference on the scale of the scores?")
    elif isinstance(pilot, Refitted) and plan.n and not 1 / MEASURED_GROWTH <= plan.n / pilot.n <= MEASURED_GROWTH:
        found.append(
            f"this is over {MEASURED_GROWTH} times {'more' if plan.n > pilot.n else 'fewer'} {plan.unit} than the "
            "pilot's, too far to tell how the learners behave. Take it as a first guess, and plan again from a pilot "
            "nearer to it."
        )
    return found
