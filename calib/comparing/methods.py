"""The methods paragraph of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from calib._base.metrics import METRICS
from calib._base.spelling import listed
from calib.comparing.wording import Compared, direction, keeps_groups, metric_words, splits_words
from calib.procedures.builtin import display_name
from calib.reporting.bibliography import Bibliography
from calib.reporting.verdicts import caution, ends, hypothesis
from calib.reporting.wording import describe, unusual
from calib.splitting.resamplings import PLAIN_FOLDS
from calib.storage.provenance import versions

_SAID_IN_WORDS = ("resampling", "stratify", "split_groups", "alternative", "estimand")


@dataclass(frozen=True)
class Account:
    """What the paragraph needs, and a result does not show."""

    models: dict[str, str] = field(default_factory=dict)  # descriptions, by name
    fit_params: dict[str, list[str]] = field(default_factory=dict)  # their names, by model
    score_params: list[str] = field(default_factory=list)
    seed: int | None = None
    uses_sklearn: bool = False
    versions: dict[str, str] = field(default_factory=versions)

    def bibliography(self) -> Bibliography:
        return Bibliography(self.versions.get("cvcalib", ""))


def methods_paragraph(
    result: Compared, names: Sequence[str], works: Bibliography, inference: str = "", other_tests: Sequence[str] = ()
) -> str:
    """For many models, `result` is any pair, and `inference` says how the pairs were judged together."""
    account, tests = result._account, [result.test, *other_tests]
    groups = f" from {result.n_groups:,} groups" if result.n_groups else ""
    used = ["cvcalib", *["scikit-learn"] * account.uses_sklearn]
    software = listed(f"{name} {account.versions.get(name, '')}".strip() for name in used)
    sentences = [
        f"We {'compared' if len(names) > 1 else 'scored'} {listed(map(repr, names))} on {result.n:,} rows{groups}, by "
        f"{metric_words(result)} ({_meaning(result.metric)}; {direction(result)}).",
        *(f"{name!r} was {account.models[name]}." for name in names if account.models.get(name, name) != name),
        *_resampling(result, len(names)),
        *_params(account, names),
        _test(result, "the earlier model in each pair" if inference else repr(names[0])),
        works.cite_tests(tests, tests if result.n_groups and result.test_keys.get("resample_groups") else ()),
        caution(result.test),
        inference,
        f"The result applies to models trained on {result.n_train:,} rows.",
        f"We used {software}{'' if account.seed is None else f', with the seed {account.seed}'}.",
    ]
    return " ".join(filter(None, sentences))


def _meaning(metric: str) -> str:
    words = METRICS[metric].description if metric in METRICS else "a scikit-learn scorer"
    return words[0].lower() + words[1:] if words[1].islower() else words


def _resampling(result: Compared, count: int) -> list[str]:
    who = "The models were fitted and scored on the same splits, namely" if count > 1 else "It was fitted and scored on"
    splits = "cross-validation with " * (result.resampling in PLAIN_FOLDS) + splits_words(result)
    sentences = [f"{who} {splits}{', stratified by class' * bool(result.test_keys.get('stratify'))}."]
    if result.n_groups:
        sentences.append(
            f"A group's rows {'were never' if keeps_groups(result) else 'could be'} on both sides of a split."
        )
    return sentences


def _params(account: Account, names: Sequence[str]) -> list[str]:
    passed = {name: account.fit_params[name] for name in names if account.fit_params.get(name)}
    sentences = [f"The fits of {name!r} were given {listed(keys)}." for name, keys in passed.items()]
    if account.score_params:
        return [*sentences, f"The scorer was given {listed(account.score_params)}."]
    return sentences + ["The scores were not weighted."] * any(
        "weight" in key for keys in passed.values() for key in keys
    )


def _test(result: Compared, whose: str) -> str:
    said = _SAID_IN_WORDS + ("k", "repeats") * (result.resampling in (*PLAIN_FOLDS, "random_splits"))
    keys = describe(unusual({key: value for key, value in result.test_keys.items() if key not in said}))
    gave = "an interval for" if result.has_interval and ends(result, 0.95) else "an estimate of"
    subject = "the mean score" if result.scores_b is None else f"the advantage of {whose}"
    sides = "two-sided" if result.alternative == "two-sided" else "one-sided"
    claim = "" if result.null is None else f", and a {sides} p-value {hypothesis(result, 'it')}"
    return f"The test {display_name(result.test)}{f' ({keys})' * bool(keys)} gave {gave} {subject}{claim}."
