"""Many tied models: family-wise error with and without Holm, the best of a grid, and rank tests over data sets."""

from collections.abc import Mapping

from calib.figures import panel_grid
from calib_experiments.advice import ADVICE, ALPHA, Series, draw_series, finding, finish, series_table
from calib_experiments.frame import Claim, Findings, Run, Section

from . import many_data_sets as many
from . import one_data_set as one
from .tied_models import measure

RESULTS_TRIALS = 10_000
VALID, LIBERAL = (0.0, ALPHA), (ALPHA, 1.0)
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
LEAD = (
    "Every model is naive Bayes on features of its own, and all features are alike. So the models tie exactly, and "
    f"every rejection is a false one. {ADVICE} The summary at the end is that of a single comparison."
)
Methods = Mapping[str, tuple[tuple[float, float], str]]


def reproduce(run: Run) -> Findings:
    pairs, grid = measure(run, "any_pair", one.any_pair), measure(run, "best_of_grid", one.best_of_grid)
    ranks = measure(run, "rank_tests", many.rank_tests)
    by_test = {test: {unit: ranks[f"{test}, {unit}"] for unit in UNITS} for test in many.TESTS}
    claims = [
        *_claims(pairs, PAIRS, "{} models", "Many pairs need a correction, and a valid test to correct"),
        *_claims(grid, GRID, "the best of {}", "The best of a grid needs a correction, or new data"),
    ]
    for test, rates in by_test.items():
        claims += _claims(rates, UNITS, "{} scores", f"{test} needs separate data sets")
    on_pairs = (
        f"The chance of at least one rejection among all comparisons, each by corrected_t on {one.K} random splits "
        "unless said otherwise."
    )
    on_grid = (
        "The candidate with the least mean error is tested against a baseline that ties with all of them, by a "
        "one-sided corrected_t. The candidates are independent given the labels; the neighbours in a real grid are "
        "more alike, and count as fewer."
    )
    sections = [
        _section("Family-wise error", on_pairs, pairs, PAIRS, "models", "any_pair"),
        _section("The best of a grid", on_grid, grid, GRID, "candidates", "best_of_grid"),
        _rank_section(by_test),
    ]
    return Findings("Many models, many data sets", claims, sections, LEAD)


def _claims(rates: Mapping[str, Series], methods: Methods, setting: str, topic: str) -> list[Claim]:
    """At the largest setting, where a fault shows most."""
    return [
        rates[method][most].claim(f"{method}; {setting.format(most)}", *bounds, topic)
        for method, (bounds, _) in methods.items()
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
        "folds of one cross-validation, and those of repeated 10-fold cross-validation. Every data set has "
        f"{many.PROBLEM['n']} rows."
    ]
    for panel, (test, rates) in zip(panels, by_test.items(), strict=True):
        text += [f"### {test}", _described(rates, "scores")]
        for unit, series in rates.items():
            draw_series(panel, series, UNITS[unit][1], unit)
    return Section("Rank tests", "\n\n".join(text), {"rank_tests": finish(figure, log=True)})
