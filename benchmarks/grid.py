"""Every source, learner, metric and test, small and large, beside the best of NumPy, SciPy, scikit-learn and mlxtend.

Times are CPU times on one worker. Ours always include the truth, which no peer finds. Each line says how its times
were taken: `our_studies.py` and `peer_studies.py` tell what "composed" and "scaled" mean. The tables are Markdown on
standard output, and progress goes to standard error. Exits 1 if a goal is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import boosting_and_lasso
import hard_logistic
import numpy as np
import stored_scores
import whole_calls
from our_studies import our_seconds
from peer_studies import Yardstick
from populations import population
from start_up import start_up_times
from timing import LEVEL, Race, command_seconds, in_turns, one_core, show, times, within_limits
from workloads import ESTIMATOR, HEADLINES, Case, sample

from calib.reporting import markdown_table

MOST_SECONDS = 16 * 60
SCIKIT_IMPORTS = "import sklearn.ensemble, sklearn.linear_model"
CLOSE = 1.15  # within this factor of its goal, on either side, a case is timed again
TURNS = 3
LONG_TURN = 10  # seconds


class Outcome(NamedTuple):
    case: Case
    best: Race  # against the fastest peer
    scikit: Race | None  # against scikit-learn's fastest way
    own_calls: float  # the part of our time that the truth spends inside a user's function

    @property
    def worst(self) -> Race:
        return min(filter(None, [self.best, self.scikit]), key=lambda race: race.margin)

    @property
    def misses_by_own_calls(self) -> bool:
        """Whether it misses a goal that it would meet if the user's function took no time in the truth's draws."""
        worst = self.worst
        return worst.margin < 1 <= worst._replace(ours=worst.ours - self.own_calls).margin


def scikit_goal(case: Case) -> float:
    """0 where it is enough to keep level."""
    if case.learner == ESTIMATOR or case.features > 20 or case.n > 5_000:
        return 0
    return HEADLINES.get(case, 10 if case.n <= 500 else 2)


def one_turn(case: Case, seed: int, budget: float) -> Outcome:
    rng = np.random.default_rng([seed, *str(case).encode()])
    with tempfile.TemporaryDirectory() as folder:
        source = population(case, rng, Path(folder))
        ours = our_seconds(case, source, seed, budget, Path(folder))
    once = source.reading_seconds
    if case.command_line:
        once += command_seconds(sys.executable, "-c", SCIKIT_IMPORTS)[1]
    theirs = Yardstick(rng, budget / 8).trial(case, source.draw)

    own_calls = ours.draws * min(in_turns(source.call, most=budget / 8)) if source.call else 0.0

    def race(names: list[str], goal: float) -> Race:
        fastest = min(names, key=theirs.__getitem__)
        each, is_scaled = theirs[fastest]
        how = f"ours: {ours.how}; peer's: composed{', scaled from fewer splits or resamples' * is_scaled}"
        how += f"; {own_calls / ours.each:.0%} of ours is the truth's calls of the user's function" * bool(own_calls)
        return Race(str(case), ours.each, fastest, each + once / ours.trials, goal, how)

    scikit = [name for name in theirs if name.startswith("scikit-learn")]
    best = race(list(theirs), 1 / 1.1 if case.learner == ESTIMATOR else LEVEL)
    return Outcome(case, best, race(scikit, scikit_goal(case)) if scikit else None, own_calls)


def measure(case: Case, seed: int, budget: float) -> Outcome:
    """One turn; or where noise could decide and a turn is short, the middle one of three."""
    start, turns = time.process_time(), [one_turn(case, seed, budget)]
    if 1 / CLOSE < turns[0].worst.margin < CLOSE and time.process_time() - start < LONG_TURN:
        turns += [one_turn(case, seed, budget) for _ in range(TURNS - 1)]
    return sorted(turns, key=lambda outcome: outcome.worst.margin)[len(turns) // 2]


def by_learner(outcomes: list[Outcome]) -> str:
    def spread(races: list[Race]) -> str:
        ratios = [race.ratio for race in races]
        return f"{times(min(ratios))} / {times(statistics.median(ratios))}" if ratios else ""

    def line(name: str, own: list[Outcome]) -> list[str]:
        bands: list[list[Race]] = [[], [], []]
        for case, _, scikit, _ in own:
            bands[2 if case.features > 20 or case.n > 5_000 else int(case.n > 500)] += filter(None, [scikit])
        best = [outcome.best for outcome in own]
        counts = (sum(race.ratio >= least for race in best) for least in (1, 2))
        return [name, str(len(own)), *map(spread, [*bands, best]), *map(str, counts)]

    learners = dict.fromkeys(outcome.case.learner for outcome in outcomes)
    rows = [line(name, [one for one in outcomes if one.case.learner == name]) for name in learners]
    header = ["Learner", "Cases", "n up to 500", "n = 5,000", "Larger", "Best peer", "At least 1x", "At least 2x"]
    whole = sum("ours: whole" in outcome.best.how for outcome in outcomes)
    return (
        "## Studies, by learner\n\nTimes faster, as the worst case / the median, with the truth's time counted. Three "
        "columns are against scikit-learn, the first two of them with up to 20 features. The last two count the cases "
        f"against the best peer. Our time is that of a whole run in {whole} cases, and composed in "
        f"{len(outcomes) - whole}; a peer's is always composed.\n\n"
        + markdown_table([*rows, line("all", outcomes)], header)
    )


def misses(outcomes: list[Outcome]) -> str:
    missed = [outcome for outcome in outcomes if outcome.worst.margin < 1]
    behind, by_calls = sum(one.best.margin < 1 for one in missed), sum(one.misses_by_own_calls for one in missed)
    return (
        f"{len(missed)} of {len(outcomes)} studies miss a goal: {behind} that against the best peer, and "
        f"{len(missed) - behind} only that against scikit-learn. {by_calls} would meet it but for the time that the "
        f"truth spends inside the user's own function; {len(missed) - by_calls} have other causes."
    )


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="picks the sample of the grid, and its inputs")
    parser.add_argument("--budget", type=float, default=0.6, help="CPU seconds for one of our measurements")
    parser.add_argument(
        "--only",
        nargs="+",
        action="append",
        metavar="WORD",
        help="lines with all these words, such as learner=knn n=500, command, stored, fit or file; may be repeated",
    )
    parser.add_argument("--list", action="store_true", help="only print the sampled studies")
    options, deadline = parser.parse_args(), time.monotonic() + MOST_SECONDS

    def wanted(title: str) -> bool:
        return any(set(words) <= set(title.replace(",", "").split()) for words in options.only or [[]])

    cases = [case for case in sample(options.seed) if wanted(f"{case} {'command' if case.command_line else 'python'}")]
    if options.list:
        print(*cases, sep="\n")
        return True
    outcomes = []
    with one_core(), tempfile.TemporaryDirectory() as folder:
        calls = whole_calls.races(np.random.default_rng(options.seed), Path(folder), wanted)
        limited = list(whole_calls.limited(np.random.default_rng(options.seed), Path(folder), wanted))
        stored = list(stored_scores.races(np.random.default_rng(options.seed), options.budget / 12, wanted))
        fitted = boosting_and_lasso.races(boosting_and_lasso.SHAPES, wanted)
        hard = hard_logistic.races(options.seed, wanted)
        for case in cases:
            if time.monotonic() > deadline:
                print(f"Out of time: {len(cases) - len(outcomes)} studies were not measured, which counts as a miss")
                break
            outcomes.append(measure(case, options.seed, options.budget))
            print(f"{len(outcomes):3}/{len(cases)}{outcomes[-1].worst}", file=sys.stderr)
    met = [
        len(outcomes) == len(cases),
        show("Studies: one trial, against the peer whose goal is the closest", [one.worst for one in outcomes]),
        show("Tests on stored scores: one call", stored),
        show(boosting_and_lasso.HEADING, fitted),
        show(hard_logistic.HEADING, hard),
        show("Files, rowwise_cv and compare_many: one call", calls),
    ]
    with tempfile.TemporaryDirectory() as folder:
        started = limited + list(start_up_times(Path(folder), wanted))
    if not (cases or stored or fitted or hard or calls or started):
        parser.error("--only matches nothing; --list shows the words")
    if started:
        print("\n## Calls that have no peer, and starting up\n")
    met.append(within_limits(started))
    if outcomes:
        print(f"\n{by_learner(outcomes)}\n\n{misses(outcomes)}")
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
