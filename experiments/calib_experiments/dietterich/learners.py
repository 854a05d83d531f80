"""A tree against 1-NN: Type I error where they tie, and power as the damage is undone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import calib
from calib.figures import add_legend, nominal_line, panel_grid
from calib.reporting import display_name, format_rate, markdown_table
from calib_experiments.conclusions import conclusion
from calib_experiments.drawing import draw_rates
from calib_experiments.estimates import Estimate, correlation, highest, mean, rate, rates
from calib_experiments.frame import Claim, Run, Section
from calib_experiments.ties import at_tie

from .simulated import ALPHA
from .six_classes import six_classes

TESTS = ["kfold_t", "two_proportions", "t_5x2cv", "mcnemar"]
DAMAGE_LEFT = [0.8, 0.6, 0.4, 0.2, 0.0]
TEN_POINTS = 0.10


@dataclass(frozen=True)
class Pair:
    """One problem's results: at the tie, and by test with less and less damage."""

    name: str
    key: str
    tied: calib.Result
    undone: dict[str, calib.Result]

    def at_tie(self, test: str) -> dict[str, Any]:
        return self.tied.rows(problem=self.name, test=test)[0]

    def size(self, test: str) -> Estimate:
        return rate(self.tied, "type1", problem=self.name, test=test)

    def curve(self, test: str) -> tuple[np.ndarray, list[dict[str, Any]]]:
        """The true gaps in error, positive where the damaged learner is the better, and their rows."""
        rows = [self.at_tie(test), *self.undone[test].rows(test=test)]
        return np.array([row["truth"] for row in rows]) * (1 if self.key.startswith("a.") else -1), rows

    @property
    def common_gap(self) -> float:
        """Ten points, or else the widest gap that every training size reaches."""
        return min(TEN_POINTS, *(self.curve(test)[0].max() for test in TESTS))

    def power_at(self, test: str, gap: float) -> Estimate:
        """Read off the line between the two nearest points. Their gaps' errors pass through its slope."""
        gaps, rows = self.curve(test)
        powers = [*rates(self.tied, "power", rows[:1]), *rates(self.undone[test], "power", rows[1:])]
        order = np.argsort(gaps)
        place = int(np.clip(np.searchsorted(gaps[order], gap), 1, len(gaps) - 1))
        left, right = order[place - 1], order[place]
        slope = (powers[right] - powers[left]) * (1 / ((gaps[right] - gaps[left]) or np.inf))
        power = powers[left] + slope * (gap - gaps[left])
        return replace(power, other_variance=(slope.value * max(rows[i]["truth_se"] for i in (left, right))) ** 2)


def measure(run: Run, problem: dict[str, Any], tied: calib.Result) -> Pair:
    """Run the power curves of a problem whose ties are found. Each training size has its own damage to undo."""
    name = problem["name"]
    undone: dict[str, calib.Result] = {}
    for block in run.keys("tied")["test"]:
        row = tied.rows(problem=name, test=block["name"][0])[0]
        part = f"power-{name.split()[0].lower()}-{row['n_train']}"
        less_damaged = at_tie(problem, row, DAMAGE_LEFT) | {"name": f"{name}, with less damage"}
        undone |= dict.fromkeys(block["name"], run.part(part, problem=less_damaged, test=block))
    return Pair(name, problem["tie"]["key"], tied, undone)


def claims(pairs: list[Pair]) -> list[Claim]:
    found, topic = [], "A tree against 1-NN: Type I error (the paper's figure 7)"
    for pair in pairs:
        on = f"On {pair.name},"
        found += [
            pair.size("kfold_t").claim(f"{on} kfold_t rejects too often, by up to twice", ALPHA, 2 * ALPHA, topic),
            *(pair.size(test).at_most(f"{on} {test} does not reject too often", ALPHA, topic) for test in TESTS[1:]),
        ]
    letter = pairs[0]
    folds = correlation(letter.tied, letter.at_tie("kfold_t"))
    found.append(folds.claim("On Letter, two folds' differences correlate at 0.038", 0.0375, 0.0385, topic))

    topic = "A tree against 1-NN: power"
    for pair in pairs:
        power = {test: pair.power_at(test, pair.common_gap) for test in TESTS}
        on, gap = f"On {pair.name},", f"at a gap of {pair.common_gap:.3f}"
        lead, edge = power["kfold_t"] - highest(power[test] for test in TESTS[1:]), power["t_5x2cv"] - power["mcnemar"]
        found += [
            lead.at_least(f"{on} kfold_t has the most power (its lead {gap})", 0, topic),
            edge.claim(f"{on} t_5x2cv has slightly more power than mcnemar (its lead {gap})", 0, 0.1, topic),
        ]
    for test in "t_5x2cv", "mcnemar":
        words = f"On Letter, {test} finds a gap of 0.1 about one time in three"
        found.append(letter.power_at(test, TEN_POINTS).claim(words, 0.286, 0.4, topic))  # 1 in 3.5 to 1 in 2.5
    return found


def conclusions(pairs: list[Pair]) -> list[str]:
    letter = pairs[0]
    size = {test: mean(pair.size(test) for pair in pairs) for test in TESTS}
    power = {test: letter.power_at(test, letter.common_gap) for test in TESTS}

    def rivals(rates: dict[str, Estimate]) -> str:
        return f"{rates['kfold_t']}, against {rates['t_5x2cv']} for 5x2cv and {rates['mcnemar']} for McNemar's test"

    return [
        conclusion(
            "the 10-fold t test finds false differences too often between real learners (a tree and 1-NN)",
            [size["kfold_t"].side(ALPHA)],
            f"its mean Type I error on {len(pairs)} problems is {rivals(size)}",
        ),
        conclusion(
            "the 10-fold t test has the most power (the chance to find a real difference)",
            [(power["kfold_t"] - power[test]).side() for test in TESTS[1:]],
            f"on Letter, where the errors differ by {letter.common_gap:.2f}, it is {rivals(power)}",
        ),
    ]


def sections(pairs: list[Pair]) -> list[Section]:
    ties = [
        {
            "problem": pair.name,
            "test": display_name(test),
            "training rows": (row := pair.at_tie(test))["n_train"],
            "damage": f"{pair.key} = {row[pair.key]:.3f}",
            "tree's error": f"{row['score_a']:.3f}",
            "gap left": format_rate(row["truth"], row["truth_se"]),
            "Type I error": format_rate(row["type1"], row["type1_se"]),
        }
        for pair in pairs
        for test in TESTS
    ]
    folds = {pair.name: correlation(pair.tied, pair.at_tie("kfold_t")) for pair in pairs}
    return [
        Section(
            "A tree against 1-NN, tied",
            "The better learner is made worse (damaged) until the two errors tie, separately at each test's training "
            "size. `weight_power` strengthens bad feature weights, and `flip` makes random predictions wrong. The "
            f"first figure redraws the paper's figure 7; the second shows our stand-in.\n\n{markdown_table(ties)}",
            {"learners_type1": _sizes(pairs), "exp6_stand_in": _stand_in()},
        ),
        Section(
            "The correlation between folds",
            "The 10-fold t test takes its folds for independent. This is the correlation between two folds' "
            "differences at the tie. The paper's 0.038 has a Monte Carlo error too, which it does not print and "
            "which the claim does not allow for.\n\n"
            + markdown_table(
                [{"problem": name, "correlation": format_rate(one.value, one.se)} for name, one in folds.items()]
            ),
        ),
        Section(
            "Power",
            "Power is how often a test finds a real difference. To make one, the damage is undone in five equal "
            "steps. The gap is the true difference in error at the test's training size. At a gap of 0 a curve shows "
            "the Type I error, not power. The claims read the curves at a gap of 0.1, or at the widest that the "
            "undamaged learners reach. A test with a higher Type I error owes a part of its power to that.",
            {"learners_power": _powers(pairs)},
        ),
    ]


def _sizes(pairs: list[Pair]) -> Figure:
    figure, (panel,) = panel_grid(1, ylabel="Type I error", panel_size=(5, 3))
    for place, test in enumerate(TESTS):
        at = np.arange(len(pairs)) + 0.14 * (place - 1.5)
        draw_rates(panel, at, [pair.at_tie(test) for pair in pairs], "type1", joined=False)
    nominal_line(panel, ALPHA)
    panel.set_xticks(range(len(pairs)), [pair.name for pair in pairs])
    panel.set(xlim=(-0.5, len(pairs) - 0.5), ylim=(0, None))
    add_legend(figure)
    return figure


def _powers(pairs: list[Pair]) -> Figure:
    titles = [pair.name for pair in pairs]
    figure, panels = panel_grid(
        len(pairs), titles=titles, xlabel="true gap in error", ylabel="chance to find a difference"
    )
    for pair, panel in zip(pairs, panels, strict=True):
        for test in TESTS:
            draw_rates(panel, *pair.curve(test), "power")
        nominal_line(panel, ALPHA)
        panel.set_ylim(0, 1)
    add_legend(figure)
    return figure


def _stand_in() -> Figure:
    titles = ["The stand-in for EXP6: six classes"]
    figure, (panel,) = panel_grid(1, titles=titles, xlabel="feature 0", ylabel="feature 1", panel_size=(3, 2.5))
    points, classes = six_classes(np.random.default_rng(0), 6000)
    panel.scatter(points[:, 0], points[:, 1], c=classes, s=3, linewidths=0, cmap="tab10", vmax=9)
    panel.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
    return figure
