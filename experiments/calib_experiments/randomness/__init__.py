"""Training seeds and test examples: what a bootstrap, a t test over seeds, and a bootstrap over both can see."""

from itertools import product

import calib
from calib.figures import panel_grid
from calib.reporting import markdown_table
from calib_experiments.advice import (
    ADVICE,
    ALPHA,
    TERMS,
    Series,
    change,
    draw_series,
    finding,
    finish,
    level_claim,
    series_table,
)
from calib_experiments.conclusions import by_side, conclusion
from calib_experiments.estimates import rate
from calib_experiments.frame import Claim, Findings, Run, Section

RESULTS_TRIALS = 2000
SEEDS = [3, 5, 10]
EXAMPLES, OVER_SEEDS, BOTH, SPLITS = (
    "bootstrap of examples",
    "t test over seeds",
    "bootstrap of seeds and examples",
    "corrected t test on as many splits",
)
# Each method's test in the study, and the test whose colour it borrows
METHODS = {
    EXAMPLES: ("bootstrap_of_examples", "mcnemar"),
    OVER_SEEDS: ("t_over_seeds", "resampled_t"),
    BOTH: ("paired_bootstrap", "paired_bootstrap"),
    SPLITS: ("corrected_t", "corrected_t"),
}
ESTIMANDS = {
    "fitted": "The truth is the advantage, on new rows, of the very models that were trained, averaged over their "
    "seeds. Only the test set is then a matter of chance.",
    "expected": "The truth is the advantage of the algorithms, over all seeds and training sets. The test set, the "
    "seeds and the training set are all matters of chance, and no test on one split can see the last.",
}
LEAD = (
    "Each learner is trained from several seeds on one half of 200 rows, and scored on the other half. In the first "
    "problem both learners are one algorithm, so they differ only by their seeds; in the second they are different "
    f"algorithms, and only the forest is random. {ADVICE}"
)
Sizes = dict[tuple[str, str], dict[str, Series]]  # by estimand and problem, then by method


def reproduce(run: Run) -> Findings:
    problems = [problem["name"] for problem in run.keys()["problem"]]
    sizes: Sizes = {
        (estimand, problem): {
            method: {count: rate(run.result, "type1", **where) for count, where in rows.items()}
            for method in METHODS
            if (rows := _rows(method, estimand, problem))
        }
        for estimand, problem in product(ESTIMANDS, problems)
    }
    sections = [_section(estimand, problems, sizes) for estimand in ESTIMANDS]
    return Findings(
        "Which randomness does a test see?",
        _claims(sizes, problems),
        [*sections, _widths(run.result, problems)],
        LEAD,
        conclusions=_conclusions(sizes, problems),
        terms=f"{TERMS} The true value is that of the very models that were trained (fitted), or that of the "
        "algorithms, over all seeds and training sets (expected).",
    )


def _conclusions(sizes: Sizes, problems: list[str]) -> list[str]:
    (twins, pair), fewest, most = problems, SEEDS[0], SEEDS[-1]
    models, algorithms = (sizes[estimand, twins][EXAMPLES][most] for estimand in ESTIMANDS)
    few, many = (sizes["expected", pair][OVER_SEEDS][count] for count in (fewest, most))
    both = {f'"{problem}"': sizes["expected", problem][BOTH][most] for problem in problems}
    return [
        conclusion(
            "a bootstrap of test examples rejects too often when it is used to compare algorithms",
            [algorithms.side(ALPHA)],
            f'for "{twins}" with {most} seeds, its Type I error is {algorithms} for the algorithms and {models} for '
            "the fitted models",
        ),
        conclusion(
            "a t test over seeds rejects too often between different algorithms, and more so with more seeds",
            [few.side(ALPHA), (many - few).side()],
            f'for "{pair}", its Type I error for the algorithms is {few} with {fewest} seeds and {many} with {most}',
        ),
        by_side(f"when {most} seeds are resampled with the examples, the Type I error for the algorithms", both, ALPHA),
    ]


def _rows(method: str, estimand: str, problem: str) -> dict[int, dict[str, object]]:
    """Which summary row holds each number of fits. With one seed, the two bootstraps are one test."""
    where = {"problem": problem, "estimand": estimand, "test": METHODS[method][0]}
    if method == SPLITS:
        return {count: where | {"k": count} for count in SEEDS if estimand == "expected"}
    one_seed = {1: where | {"test": "paired_bootstrap", "seeds": 1}} if method == EXAMPLES else {}
    return one_seed | {count: where | {"seeds": count} for count in SEEDS}


def _claims(sizes: Sizes, problems: list[str]) -> list[Claim]:
    valid, liberal = True, False
    advice = [
        ("A bootstrap of examples is valid for the fitted models", EXAMPLES, ["fitted"], problems, valid),
        ("A bootstrap of examples misses the chance in training", EXAMPLES, ["expected"], problems, liberal),
        ("A t test over seeds misses the chance in the test set", OVER_SEEDS, list(ESTIMANDS), problems[1:], liberal),
        ("A bootstrap of seeds and examples is valid", BOTH, list(ESTIMANDS), problems, valid),
    ]
    return [
        level_claim(size, f"The {method} ({problem}; {estimand}; seeds = {count})", is_valid, topic)
        for topic, method, estimands, names, is_valid in advice
        for estimand, problem in product(estimands, names)
        for count, size in sizes[estimand, problem][method].items()
    ]


def _section(estimand: str, problems: list[str], sizes: Sizes) -> Section:
    figure, panels = panel_grid(len(problems), titles=problems, xlabel="fits of each learner", ylabel="Type I error")
    text = [ESTIMANDS[estimand]]
    for panel, problem in zip(panels, problems, strict=True):
        methods = sizes[estimand, problem]
        found = [finding(f"The Type I error of the {method}", series, "{} fits") for method, series in methods.items()]
        growth = methods[OVER_SEEDS][SEEDS[-1]] - methods[OVER_SEEDS][SEEDS[0]]
        found.append(change(f"That of the {OVER_SEEDS}", growth, f"from {SEEDS[0]} to {SEEDS[-1]} seeds"))
        text += [f"### {problem.capitalize()}", series_table("Type I error", methods, "fits = {}"), "\n".join(found)]
        for method, series in methods.items():
            draw_series(panel, series, METHODS[method][1], method)
    figures = {f"type1_{estimand}": finish(figure)}
    return Section(f"When the true value is `{estimand}`", "\n\n".join(text), figures)


def _widths(result: calib.Result, problems: list[str]) -> Section:
    table = []
    for problem, method in product(problems, METHODS):
        rows = [result.rows(**_rows(method, "expected", problem)[count])[0] for count in SEEDS]
        table.append([problem, method, *(f"{row['width']:.3f} / {2 * 1.96 * row['estimate_sd']:.3f}" for row in rows)])
    text = (
        "Each cell has the mean width of the 95% interval, and then 3.92 standard deviations of the estimate: about "
        "the width that a comparison of the algorithms calls for.\n\n"
    )
    return Section("Widths", text + markdown_table(table, ["problem", "method", *(f"fits = {n}" for n in SEEDS)]))
