"""Many tied models: family-wise error with and without Holm, the best of a grid, and rank tests over data sets."""

from collections.abc import Mapping

from calib.figures import panel_grid
from calib_experiments.advice import ADVICE, ALPHA, Series, draw_series, finding, finish, level_claim, series_table
from calib_experiments.conclusions import by_side, conclusion
from calib_experiments.frame import Claim, Findings, Run, Section

from . import many_data_sets as many
from . import one_data_set as one
from .tied_models import measure

RESULTS_TRIALS = 10_000
VALID, LIBERAL = True, False
# What the advice says of each method, and the test whose colour it borrows
PAIRS = {
    one.PAIRS: (LIBERAL, "resampled_t"),
    one.BASELINE: (LIBERAL, "kfold_t"),
    one.PAIRS_HOLM: (VALID, "corrected_t"),
    one.BASELINE_HOLM: (VALID, "corrected_kfold_t"),
    one.PLAIN_T_HOLM: (LIBERAL, "two_proportions"),
}
GRID = {
    one.SAME_SPLITS: (LIBERAL, "resampled_t"),
    one.NEW_SPLITS: (LIBERAL, "kfold_t"),
    one.WITH_HOLM: (VALID, "corrected_t"),
    one.NEW_DATA: (VALID, "t_5x2cv"),
}
UNITS = {
    many.DATA_SETS: (VALID, "corrected_t"),
    many.FOLDS: (LIBERAL, "kfold_t"),
    many.REPEATED_FOLDS: (LIBERAL, "resampled_t"),
}
TERMS = (
    "All models tie, so every difference found is false; the chance of finding one should be at most 0.05. Holm's "
    "correction raises p-values to allow for many comparisons."
)
LEAD = (
    "Every model is naive Bayes on features of its own, and all features are alike. So the models tie exactly, and "
    f"every rejection is a false one. {ADVICE} The rates at the end are those of a single comparison."
)
Methods = Mapping[str, tuple[bool, str]]


def reproduce(run: Run) -> Findings:
    pairs, grid = measure(run, "any_pair", one.any_pair), measure(run, "best_of_grid", one.best_of_grid)
    ranks = measure(run, "rank_tests", many.rank_tests)
    by_test = {test: {unit: ranks[f"{test}, {unit}"] for unit in UNITS} for test in many.TESTS}
    claims = [
        *_claims(pairs, PAIRS, "Comparing {} models {}", "Many pairs need a correction, and a valid test to correct"),
        *_claims(grid, GRID, "Testing the best of {} {}", "The best of a grid needs a correction, or new data"),
    ]
    for test, rates in by_test.items():
        claims += _claims(rates, UNITS, f"{test} on {{}} scores {{}}", f"{test} needs separate data sets")
    on_pairs = (
        "The family-wise error is the chance of at least one rejection among all comparisons. Each is by "
        f"corrected_t on {one.K} random splits unless said otherwise."
    )
    on_grid = (
        "The candidate with the least mean error is tested against a baseline that ties with all of them, by a "
        "one-sided corrected_t. The candidates are independent given the labels; the neighbours in a real grid are "
        "more alike, and count as fewer."
    )
    sections = [
        _section("Many comparisons at once", on_pairs, pairs, PAIRS, "models", "any_pair"),
        _section("The best of a grid", on_grid, grid, GRID, "candidates", "best_of_grid"),
        _rank_section(by_test),
    ]
    conclusions = _conclusions(pairs, grid, by_test[many.WILCOXON])
    cites = ["holm1979", "wilcoxon1945", "friedman1937", "demsar2006"]
    return Findings("Many models, many data sets", claims, sections, LEAD, [], conclusions, TERMS, cites=cites)


def _conclusions(pairs: dict[str, Series], grid: dict[str, Series], wilcoxon: dict[str, Series]) -> list[str]:
    models, candidates, count = one.MODELS[-1], one.CANDIDATES[-1], many.COUNTS[-1]
    plain = pairs[one.PAIRS][models]
    holm = {"the corrected t": pairs[one.PAIRS_HOLM][models], "the uncorrected t": pairs[one.PLAIN_T_HOLM][models]}
    same, reshuffled, new = (grid[method][candidates] for method in (one.SAME_SPLITS, one.NEW_SPLITS, one.NEW_DATA))
    folds, separate = wilcoxon[many.REPEATED_FOLDS][many.REPEATED], wilcoxon[many.DATA_SETS][count]
    return [
        conclusion(
            "testing every pair of many models finds a false difference too often",
            [plain.side(ALPHA)],
            f"among {models} models the chance is {plain}, with the corrected t for each pair",
        ),
        by_side("with Holm's correction that chance", holm, ALPHA),
        conclusion(
            "the best of a grid beats a baseline too often on the data that chose it",
            [same.side(ALPHA), reshuffled.side(ALPHA)],
            f"for the best of {candidates} the chance is {same} on the same splits and {reshuffled} on new splits, "
            f"against {new} on new data",
        ),
        conclusion(
            "folds cannot stand in for separate data sets",
            [folds.side(ALPHA)],
            f"for Wilcoxon's test the chance is {folds} on {many.REPEATED // 10} repeats of 10 folds, against "
            f"{separate} on {count} data sets",
        ),
    ]


def _claims(rates: Mapping[str, Series], methods: Methods, subject: str, topic: str) -> list[Claim]:
    """At the largest setting, where a fault shows most."""
    return [
        level_claim(rates[method][most], subject.format(most, f"({method})"), is_valid, topic)
        for method, (is_valid, _) in methods.items()
        for most in [max(rates[method])]
    ]


def _described(rates: Mapping[str, Series], unit: str) -> str:
    found = (
        finding(f"{method[0].upper()}{method[1:]}: the rate", series, f"{{}} {unit}")
        for method, series in rates.items()
    )
    return series_table("False claims", rates, f"{unit} = {{}}") + "\n\n" + "\n".join(found)


def _section(heading: str, text: str, rates: dict[str, Series], methods: Methods, unit: str, name: str) -> Section:
    figure, (panel,) = panel_grid(1, xlabel=unit, ylabel="chance of a false claim", panel_size=(5.5, 2.8))
    for method, (_, look) in methods.items():
        # The two Holm lines coincide, and a filled square would hide the circle.
        hollow = {"fillstyle": "none", "markersize": 7, "linestyle": "--"} if method == one.BASELINE_HOLM else {}
        draw_series(panel, rates[method], look, method, **hollow)
    described = _described({method: rates[method] for method in methods}, unit)
    return Section(heading, f"{text}\n\n{described}", {name: finish(figure, log=True)})


def _rank_section(by_test: dict[str, dict[str, Series]]) -> Section:
    figure, panels = panel_grid(
        len(by_test), titles=list(by_test), xlabel="scores of each model", ylabel="chance of a false claim"
    )
    text = [
        f"Wilcoxon's test compares two models, and Friedman's {many.MODELS}; Holm's comparisons of the mean ranks "
        "count as a false claim if any of them rejects, whatever Friedman's test says. Separate data sets differ in "
        "difficulty, and each gives one score, the mean of five folds. In their place, the tests are also given the "
        "folds of one cross-validation, and those of 1 to 10 repeats of 10 folds. Every data set has "
        f"{many.PROBLEM['n']} rows."
    ]
    for panel, (test, rates) in zip(panels, by_test.items(), strict=True):
        text += [f"### {test}", _described(rates, "scores")]
        for unit, series in rates.items():
            draw_series(panel, series, UNITS[unit][1], unit)
    return Section("Rank tests", "\n\n".join(text), {"rank_tests": finish(figure, log=True)})
