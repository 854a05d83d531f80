"""The methods paragraph, from the study as it ran."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from calib._base.citations import CITATIONS
from calib._base.spelling import folds_in_words, listed
from calib.procedures.builtin import TESTS, display_name
from calib.procedures.declaration import Test
from calib.reporting.bibliography import Bibliography
from calib.reporting.numbers import decimals_for, format_value
from calib.reporting.wording import ONLY_ZERO, has_power, trial_counts, unusual
from calib.splitting.resamplings import PLAIN_FOLDS, RESAMPLINGS
from calib.storage.summary_view import TEST_KEYS, VARIANT, Row, group_by, values_of

_MOST_VALUES = 10
_MOST_PROBLEMS = 20
_MOST_DESIGNS = 4
_OF_A_TABLE = ("data file", "replace", "training rows")
_NOT_OF_THE_SOURCE = ("name", "source", "n", "a", "b", "metric", "tie", "quantity", "code", *_OF_A_TABLE)
_ADVANTAGE = "the advantage of a over b (their difference in score, positive if a is better)"
_ESTIMANDS = {
    "expected": "averaged over training sets of the size that the test trains on",
    "full": "averaged over training sets of all n rows",
    "fitted": "for the very models that the trial fitted",
}
_DRAWS = {  # by `replace` and `training rows`, which the results of release 0.2.0 lack
    (True, "distinct"): "The rows to be tested were drawn with replacement; "
    "each split trained on distinct rows, none of them a test row.",
    (True, None): "Rows were drawn with replacement, "
    "and every copy of a test row was removed from that split's training set.",
    (False, None): "Rows were drawn without replacement.",
}


def methods_paragraph(
    rows: list[Row], study: Row, resolved: Row, versions: dict[str, str], notes: list[str], cites: list[str]
) -> tuple[str, Bibliography]:
    """From the summary's rows, and the study as it was given and with every default filled in."""
    works = Bibliography(versions.get("cvcalib", ""))
    libraries = listed(f"{name} {version}" for name, version in versions.items() if name != "cvcalib")
    problems = group_by(resolved["problem"], ["name", "source", "metric"])
    blocks = study["problem"]
    sentences = [
        f"We simulated {trial_counts(rows)} for each setting with cvcalib {versions.get('cvcalib', '')} "
        f"(seed {resolved['seed']}; {libraries}).",
        *_sources(resolved["problem"], cites, works),
        "Each trial drew a data set, split it as the test prescribes, scored the learners on the same splits and "
        "applied the test; all tests saw the same data sets.",
        *(sentence for same in list(problems.values())[:_MOST_PROBLEMS] for sentence in _problem(same, blocks)),
    ]
    if len(problems) > _MOST_PROBLEMS:
        sentences.append(f"The summary lists {len(problems) - _MOST_PROBLEMS:,} more problems.")
    with_groups = {problem["name"] for problem in resolved["problem"] if problem.get("groups")}
    counting_groups = {row["test"] for row in rows if row["problem"] in with_groups and row["resample_groups"]}
    sentences += [_tests(rows), works.cite_tests(values_of(rows, "test"), counting_groups)]
    return " ".join(filter(None, [*sentences, *_truth(rows), *_rates(rows), *notes])), works


def _sources(problems: list[Row], cites: list[str], works: Bibliography) -> list[str]:
    """A shipped table's credit is among the notes. A user's own source may bear any name."""
    sources = dict.fromkeys(problem["source"] for problem in problems if "code" not in problem)
    known = [key for key in cites if key in CITATIONS]  # a later release may have stored others
    sentences = [f"The study draws on earlier work ({works.cite(*known)})."] if known else []
    if "dietterich" in sources:
        sentences.append(f"The source dietterich is a simulated pair of learners ({works.cite('dietterich1998')}).")
    for source in sources:
        works.cite_table(source)
    return sentences


def _choices(values: Sequence[Any]) -> str:
    distinct = list(dict.fromkeys("unset" if value is None else format_value(value) for value in values))
    if len(distinct) > _MOST_VALUES:
        return f"one of {len(distinct):,} values ({distinct[0]}, {distinct[1]}, ..., {distinct[-1]})"
    return listed(distinct, "or")


def _settings(rows: Sequence[Row], keys: Sequence[str]) -> str:
    """Each key with the values that it takes, in parentheses."""
    given = [key for key in keys if any(unusual({key: row.get(key)}) for row in rows)]
    text = "; ".join(f"{key} = {_choices([row.get(key) for row in rows])}" for key in given)
    return f" ({text})" if text else ""


def _problem(settings: list[Row], blocks: list[Row]) -> list[str]:
    """`settings` are the problems of one name, source and metric."""
    first = settings[0]
    name, tie = first["name"], next(filter(None, (problem["tie"] for problem in settings)), None)
    sources = _own_arguments(blocks, first) if "code" in first else settings
    hidden = (*_NOT_OF_THE_SOURCE, tie and tie["key"])
    keys = list(dict.fromkeys(key for source in sources for key in source if key not in hidden))
    learners = [
        _choices([problem[role][0] for problem in settings if role in problem]) for role in "ab" if role in first
    ]
    who = " with ".join(f"{label} ({role})" for label, role in zip(learners, "ab", strict=False))
    did = "scored" if len(learners) == 1 else "compared"
    sentences = [
        f"The problem '{name}' {did} {who or 'two simulated learners'} by the metric {first['metric']}, on "
        f"n = {_choices([problem['n'] for problem in settings])} rows from the source "
        f"{first['source']}{_settings(sources, keys)}."
    ]
    schemes = dict.fromkeys((problem.get("replace"), problem.get("training rows")) for problem in settings)
    draws = [_DRAWS[scheme] for scheme in schemes if scheme in _DRAWS]
    sentences += draws if len(draws) == 1 else [f"In some settings: {draw}" for draw in draws]
    if tie:
        advantages = _choices([problem["tie"]["advantage"] for problem in settings if problem["tie"]])
        where = "At" if all(problem["tie"] for problem in settings) else "In some settings, at"
        sentences.append(f"{where} each training size, {tie['key']} was set to give a true advantage of {advantages}.")
    return sentences


def _own_arguments(blocks: list[Row], problem: Row) -> list[Row]:
    """The resolved study has only a digest of what a user's source was given, so this reads the blocks as written."""
    own = [
        block
        for block in blocks
        if block.get("name", problem["name"]) == problem["name"] and problem["source"] in str(block["source"])
    ]
    values: dict[str, list[Any]] = {key: [] for block in own for key in block if key not in _NOT_OF_THE_SOURCE}
    for key, block in product(values, own):
        given = block.get(key)
        values[key] += given if isinstance(given, list) and given else [given]
    return [{key: _choices(swept) for key, swept in values.items() if any(one is not None for one in swept)}]


def _tests(rows: list[Row]) -> str:
    keys = [key for key in TEST_KEYS if key not in ("resampling", VARIANT)]
    designs: dict[str, list[str]] = {}
    for (test, resampling), own in group_by(rows, ["test", "resampling"]).items():
        words = RESAMPLINGS[resampling].in_words if resampling in RESAMPLINGS else f"the splits of {resampling}"
        said: tuple[str, ...] = ()
        if resampling in PLAIN_FOLDS and len(folds := group_by(own, ["k", "repeats"])) <= _MOST_DESIGNS:
            words, said = listed((folds_in_words(k, repeats or 1) for k, repeats in folds), "or"), ("k", "repeats")
        designs.setdefault(words + _settings(own, [key for key in keys if key not in said]), []).append(test)
    tests = "; ".join(f"{listed(map(display_name, names))} on {design}" for design, names in designs.items())
    sides = [side for side in values_of(rows, "alternative") if side]
    two_sided = "" if "two-sided" not in sides else ", two-sided" + " unless stated" * (len(sides) > 1)
    return f"We applied, at alpha = {_choices(values_of(rows, 'alpha'))}{two_sided}: {tests}."


def _truth(rows: list[Row]) -> list[str]:
    estimands, quantities = values_of(rows, "estimand"), values_of(rows, "quantity")
    meanings = [_ESTIMANDS[name] + f" (estimand {name})" * (len(estimands) > 1) for name in estimands]
    whose = [_ADVANTAGE if name == "difference" else f"the score of {name} alone" for name in quantities]
    sentences = [f"The true value is {listed(whose, 'or')} on new rows, {listed(meanings, 'or')}."]
    if errors := [row["truth_se"] for row in rows if row["estimand"] != "fitted"]:
        simulated = "estimated in a separate simulation, whose error is part of the Type I error's standard error"
        how = "exact" if not any(errors) else simulated if all(errors) else f"exact in some settings, else {simulated}"
        sentences.append(f"{'It' if 'fitted' not in estimands else 'The average'} was {how}.")
    return sentences


def _rates(rows: list[Row]) -> list[str]:
    sentences = ["The Type I error (size) is the share of trials in which the test rejected that true value."]
    if powered := [row for row in rows if has_power(row)]:
        sentences.append("Power is the share in which it rejected an advantage of zero, where the learners differ.")
    if any(TESTS.get(row["test"], Test).tests_zero_only or row["type1"] is None for row in rows):
        sentences.append(ONLY_ZERO)
    largest = max([row["type1_se"] or 0.0 for row in rows] + [row["power_se"] for row in powered])
    sentences.append(f"The largest Monte Carlo standard error of a rate is {largest:.{decimals_for(largest)}f}.")
    if any(row["degenerate"] for row in rows):
        sentences.append(
            "Where a trial's scores did not vary, so that its standard error was zero, the sign test stood in for a "
            "test that needs one; no trial was dropped or redrawn."
        )
    return sentences
