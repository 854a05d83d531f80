"""Correlated rows: resampling rows against resampling whole groups, in the bootstrap and in the splits."""

import math

import calib
from calib.figures import panel_grid
from calib.reporting import format_rate, listed, markdown_table
from calib_experiments.advice import (
    ADVICE,
    ALPHA,
    TERMS,
    change,
    costly_trials,
    draw_series,
    finding,
    finish,
    level_claim,
    series_table,
)
from calib_experiments.conclusions import by_side, conclusion
from calib_experiments.estimates import Estimate, rate
from calib_experiments.frame import Claim, Findings, Run, Section

RESULTS_TRIALS = 2000
UNITS = {"rows": False, "groups": True}
LOOKS = {"rows": "resampled_t", "groups": "corrected_t"}  # whose colours they borrow
AT = "a correlation of {}"
LEAD = (
    "A full-grown tree, which can memorise a group, is compared with logistic regression, which cannot. Data sets have "
    "400 rows, in groups of 10 unless said otherwise. Inside a group the features and the label's noise are "
    f"correlated. The truth is always the tree's advantage on **new groups**. {ADVICE}"
)


def reproduce(run: Run) -> Findings:
    correlations = run.keys("splits")["problem"][0]["correlation"]
    bootstrap_claims, of_bootstrap, bootstrap = _bootstrap(
        run.part("bootstrap", trials=costly_trials(run)), correlations
    )
    splits = run.part("splits")
    split_claims, of_splits, by_test = _splits(splits, correlations)
    return Findings(
        "Rows or groups?",
        bootstrap_claims + split_claims,
        [bootstrap, by_test, _leak(splits, correlations)],
        LEAD,
        conclusions=of_splits + of_bootstrap,
        terms=f"{TERMS} Rows come in groups, like a patient's visits, and correlate at {correlations[-1]} inside one.",
    )


def _bootstrap(result: calib.Result, correlations: list[float]) -> tuple[list[Claim], list[str], Section]:
    strongest, n_test = correlations[-1], result.rows()[0]["n_test"]
    group_sizes = sorted({row["group_size"] for row in result.rows()}, reverse=True)
    by_correlation, by_count = {}, {}
    for unit, whole in UNITS.items():
        by_correlation[unit] = {
            value: rate(result, "type1", resample_groups=whole, correlation=value, group_size=10)
            for value in correlations
        }
        by_count[unit] = {
            n_test // size: rate(result, "type1", resample_groups=whole, correlation=strongest, group_size=size)
            for size in group_sizes
        }
    text = [
        "The split keeps groups whole, and the truth is that of the very models that were trained (the estimand "
        "`fitted`). So all that differs is what the bootstrap draws: rows, or whole groups. "
        f"The second table and figure have a correlation of {strongest}, and share {n_test} test rows among fewer or "
        "more groups."
    ]
    figures = {}
    for name, sizes, xlabel, column, setting in (
        ("correlation", by_correlation, "correlation inside a group", "correlation {}", AT),
        ("test_groups", by_count, "groups in the test set", "{} groups", "{} test groups"),
    ):
        figure, (panel,) = panel_grid(1, xlabel=xlabel, ylabel="Type I error", panel_size=(4.5, 2.5))
        for unit, series in sizes.items():
            draw_series(panel, series, LOOKS[unit], f"resampling {unit}")
        figures[f"bootstrap_{name}"] = finish(figure, log=sizes is by_count)
        found = (finding(f"The Type I error of resampling {unit}", series, setting) for unit, series in sizes.items())
        text += [series_table("Type I error, resampling", sizes, column), "\n".join(found)]
    claims = [
        level_claim(
            by_correlation[unit][value], f"At {AT.format(value)}, a bootstrap of {unit}", whole, "The bootstrap"
        )
        for unit, whole in UNITS.items()
        for value in correlations[1:]
    ]
    rows, groups = (by_correlation[unit][strongest] for unit in UNITS)
    concluded = conclusion(
        "a bootstrap of rows rejects too often even on a split that keeps groups whole",
        [rows.side(ALPHA)],
        f"its Type I error is {rows}, against {groups} for a bootstrap of the {n_test // 10} test groups",
    )
    return claims, [concluded], Section("In the bootstrap", "\n\n".join(text), figures)


def _splits(result: calib.Result, correlations: list[float]) -> tuple[list[Claim], list[str], Section]:
    tests = list(dict.fromkeys(row["test"] for row in result.rows()))
    figure, panels = panel_grid(
        len(tests), titles=tests, xlabel="correlation inside a group", ylabel="Type I error", panel_size=(3.5, 1.8)
    )
    table, found, claims = {}, [], []
    strongest: dict[str, dict[str, Estimate]] = {unit: {} for unit in UNITS}
    for panel, test in zip(panels, tests, strict=True):
        for unit, whole in UNITS.items():
            keys = {"test": test, "split_groups": whole} | ({"resample_groups": whole} if test == "wald_cv" else {})
            series = table[f"{test}, splitting {unit}"] = {
                value: rate(result, "type1", **keys, correlation=value) for value in correlations
            }
            draw_series(panel, series, LOOKS[unit], f"splitting {unit}")
            found.append(finding(f"The Type I error of {test}, splitting {unit},", series, AT))
            strongest[unit][test] = size = series[correlations[-1]]
            subject = f"At {AT.format(correlations[-1])}, {test} on splits of {unit}"
            claims.append(level_claim(size, subject, is_valid=whole, topic=f"Splitting {unit}"))
        growth = series[correlations[-1]] - series[correlations[0]]
        where = f"from a correlation of {correlations[0]} to {correlations[-1]}"
        found.append(change(f"With whole groups, that of {test}", growth, where))
    halfway = table["wald_cv, splitting groups but counting rows"] = {
        value: rate(result, "type1", test="wald_cv", split_groups=True, resample_groups=False, correlation=value)
        for value in correlations
    }
    found.append(finding("The Type I error of wald_cv, splitting groups but counting rows,", halfway, AT))
    text = (
        "Splitting rows puts relatives of the test rows into the training set. Splitting groups does not, and wald_cv "
        "then also counts the groups as its independent units; the last line shows what it costs to count the rows. "
        "The truth is the mean over all training sets (the estimand `expected`).\n\n"
        f"{series_table('Type I error', table, 'correlation {}')}\n\n"
    )
    by_rows = strongest["rows"]
    conclusions = [
        conclusion(
            "splitting rows, and so a group, between training and test makes tests reject too often",
            [size.side(ALPHA) for size in by_rows.values()],
            f"the Type I error is {listed(f'{size} for {test}' for test, size in by_rows.items())}",
        ),
        by_side("when groups are kept whole, the Type I error", strongest["groups"], ALPHA),
    ]
    return claims, conclusions, Section("In the splits", text + "\n".join(found), {"splits": finish(figure)})


def _leak(result: calib.Result, correlations: list[float]) -> Section:
    table, reversed_at = [], []
    for value in correlations:
        rows, groups = (
            result.rows(test="corrected_t", split_groups=one, correlation=value)[0] for one in UNITS.values()
        )
        estimates = (format_rate(r["estimate_mean"], r["estimate_sd"] / math.sqrt(r["trials"])) for r in (rows, groups))
        table.append([value, format_rate(groups["truth"], groups["truth_se"]), *estimates])
        if rows["estimate_mean"] * rows["truth"] < 0:
            reversed_at.append(str(value))
    verdict = f"at a correlation of {', '.join(reversed_at)}" if reversed_at else "at none of these correlations"
    header = ["correlation", "truth", "mean estimate, splitting rows", "mean estimate, splitting groups"]
    text = (
        "The tree's advantage, as corrected_t estimates it. No correction of a variance can mend a bias. On average, "
        f"splitting rows names the wrong winner {verdict}.\n\n{markdown_table(table, header)}"
    )
    return Section("Splitting rows biases the estimate", text)
