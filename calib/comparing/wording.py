"""One comparison as a sentence, a table and a methods paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import floor, isfinite, log10
from typing import Any

from calib._base.metrics import METRICS
from calib._base.spelling import one_line
from calib.procedures.builtin import TESTS, display_name
from calib.procedures.declaration import Test
from calib.reporting.numbers import MISSING
from calib.reporting.table import Table
from calib.reporting.verdicts import caution, ends, hypothesis, number, pair_sentence, score_sentence
from calib.reporting.wording import describe, listed, unusual
from calib.splitting.resamplings import RESAMPLINGS
from calib.storage.provenance import versions

Compared = Any  # a `Comparison`, whose module imports this one

_METRIC_WORDS = {"macro_f1": "macro F1", "log_loss": "log loss", "brier": "Brier score", "roc_auc": "AUC"} | {
    name: name.upper() for name in ("auc", "f1", "mse", "rmse", "mae")
}
_SAID_IN_WORDS = ("resampling", "stratify", "split_groups", "alternative", "estimand")


@dataclass(frozen=True)
class Account:
    """What the methods paragraph needs, and a result does not show."""

    models: dict[str, str] = field(default_factory=dict)  # descriptions, by name
    fit_params: dict[str, list[str]] = field(default_factory=dict)  # their names, by model
    score_params: list[str] = field(default_factory=list)
    seed: int | None = None
    uses_sklearn: bool = False
    versions: dict[str, str] = field(default_factory=versions)


def metric_words(result: Compared) -> str:
    return _METRIC_WORDS.get(result.metric, one_line(result.metric))


def as_text(result: Compared, level: float = 0.95) -> str:
    metric = metric_words(result)
    if result.scores_b is None:
        return f"{score_sentence(result.names[0], result, level, metric)}\n{basis(result)}"
    by_first_split = TESTS.get(result.test, Test).estimates_by_first_split
    a, b = result.names
    verdict = pair_sentence(a, b, result, level, by_first_split=by_first_split, metric=metric)
    means = ", ".join(f"{name!r} {number(mean)}" for name, mean in zip(result.names, result.means, strict=True))
    return f"{verdict}\nMean {metric}: {means}; {direction(result)}.\n{basis(result)}"


def direction(result: Compared) -> str:
    return f"{'lower' if result.lower_is_better else 'higher'} is better"


def basis(result: Compared) -> str:
    """The test, its splits and the training size that it speaks about."""
    whole = " of whole groups" * _keeps_groups(result)
    sentence = (
        f"Test: {display_name(result.test)} on {_splits(result)}{whole}, for models trained on {result.n_train:,} of "
        f"the {result.n:,} rows."
    )
    return " ".join(filter(None, [sentence, caution(result.test)]))


def _keeps_groups(result: Compared) -> bool:
    return result.n_groups is not None and result.test_keys.get("split_groups", True)


def _splits(result: Compared) -> str:
    keys = result.test_keys
    if result.resampling == "kfold":
        return f"{keys['repeats']} repeats of " * (keys["repeats"] > 1) + f"{keys['k']} folds"
    if result.resampling == "random_splits":
        return f"{keys['k']} random splits"
    if result.resampling in RESAMPLINGS:
        return RESAMPLINGS[result.resampling].in_words
    count, given = result.scores_a.size, result.resampling
    return f"{count} {'given ' * (given == 'cv')}split{'s' * (count > 1)}{f' from {given}' * (given != 'cv')}"


def methods_paragraph(result: Compared, names: Sequence[str], inference: str = "") -> str:
    """For many models, `result` is any pair, and `inference` says how the pairs were judged together."""
    account, keys, metric = result._account, result.test_keys, metric_words(result)
    models = [_model(name, account.models.get(name)) for name in names]
    who = f"compared {listed(models)}" if len(names) > 1 else f"scored {models[0]}"
    groups = f" from {result.n_groups:,} groups" if result.n_groups else ""
    about = f"{METRICS[result.metric].description}; " if result.metric in METRICS else "a scikit-learn scorer; "
    about = about[0].lower() + about[1:] if about[1].islower() else about
    others = describe(unusual({key: value for key, value in keys.items() if key not in _SAID_IN_WORDS}))
    splits = {"kfold": f"{_splits(result)} of cross-validation"}.get(result.resampling, _splits(result))
    sentences = [
        f"We {who} on {result.n:,} rows{groups}, by {metric} ({about}{direction(result)}).",
        f"{'The models were fitted and scored on the same' if len(names) > 1 else 'It was fitted and scored on'} "
        f"splits: {splits}{', stratified by class' * bool(keys.get('stratify'))}.",
    ]
    if result.n_groups:
        whole = _keeps_groups(result)
        sentences.append(f"The rows of a group {'were never' if whole else 'could be'} on both sides of a split.")
    for name in names:
        if passed := account.fit_params.get(name):
            sentences.append(f"The fits of {name!r} were given {listed(passed)}.")
    if account.score_params:
        sentences.append(f"The scorer was given {listed(account.score_params)}.")
    elif any("weight" in key for name in names for key in account.fit_params.get(name, [])):
        sentences.append("The scores were not weighted.")
    reference = TESTS[result.test].reference if result.test in TESTS else ""
    details = "; ".join(filter(None, [others, reference]))
    test = f"{display_name(result.test)}{f' ({details})' * bool(details)}"
    whose = "the earlier model in each pair" if inference else repr(result.names[0])
    subject = "the mean score" if result.scores_b is None else f"the advantage of {whose}"
    claim = ""
    if result.null is not None:
        sides = "two-sided" if result.alternative == "two-sided" else "one-sided"
        claim = f", and a {sides} p-value {hypothesis(result, 'it')}"
    gave = "an interval for" if ends(result, 0.95) and result.has_interval else "an estimate of"
    sentences += [f"The test {test} gave {gave} {subject}{claim}.", caution(result.test), inference]
    sentences.append(f"The result speaks about models trained on {result.n_train:,} rows.")
    used = ["cvcalib", *["scikit-learn"] * account.uses_sklearn]
    software = listed(f"{name} {account.versions.get(name, '')}".strip() for name in used)
    sentences.append(f"We used {software}{'' if account.seed is None else f', with the seed {account.seed}'}.")
    return " ".join(filter(None, sentences))


def _model(name: str, description: str | None) -> str:
    return f"{name!r}" + (f" ({description})" if description and description != f"{name}()" else "")


def estimate_cells(header: str, values: Sequence[float], limits: Sequence[Any], level: float) -> dict[str, list[str]]:
    """Three columns: the values and their intervals' ends, which may be None."""
    shown = formatter(limits, values)
    lows, highs = ([shown(own[side]) if own else MISSING for own in limits] for side in (0, 1))
    return {header: list(map(shown, values)), f"{100 * level:g}% low": lows, f"{100 * level:g}% high": highs}


def formatter(limits: Sequence[Any], values: Sequence[float]) -> Any:
    """Decimals that show two digits of the narrowest interval's width, the same all the way down a column."""
    widths = [own[1] - own[0] for own in limits if own and isfinite(own[1] - own[0]) and own[1] > own[0]]
    decimals = 1 - floor(log10(min(widths) if widths else max(map(abs, values)) / 100 or 0.01))
    spec = f"z.{max(decimals, 0)}f" if -6 <= decimals <= 6 else "z.4g"
    return lambda value: format(value, spec) if isfinite(value) else MISSING


def pvalue_cell(pvalue: float | None) -> str:
    return MISSING if pvalue is None else "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def hypothesis_note(result: Compared, subject: str) -> list[str]:
    """What p is for, where that is not a two-sided test of zero."""
    if result.null is None or (result.null == 0 and result.alternative == "two-sided" and result.scores_b is not None):
        return []
    return [f"p is {hypothesis(result, subject)}."]


def text_table(columns: dict[str, list[str]], caption: str, notes: list[str]) -> Table:
    cells = {header: list(map(one_line, own)) for header, own in columns.items()}
    return Table([{}] * len(next(iter(cells.values()))), [], 0, cells, [], [caption, *filter(None, notes)])


def first_split_note(result: Compared) -> str:
    by_first_split = TESTS.get(result.test, Test).estimates_by_first_split
    return "This test centres its intervals on the first split, not on the mean." * by_first_split


def one_table(result: Compared, level: float) -> Table:
    metric = metric_words(result)
    columns = {"model": [*result.names]} | estimate_cells("mean", result.means, [ends(result, level)], level)
    columns |= {} if result.null is None else {"p": [pvalue_cell(result.pvalue)]}
    notes = [*hypothesis_note(result, "the score"), first_split_note(result), basis(result)]
    return text_table(columns, f"Mean {metric} with its interval; {direction(result)}.", notes)


def pair_table(result: Compared, level: float) -> Table:
    limits, lead = [ends(result, level)], [result.mean_difference]
    a, b = ([formatter(limits, lead)(mean)] for mean in result.means)
    columns = {"a": [result.names[0]], "b": [result.names[1]], "mean of a": a, "mean of b": b}
    columns |= estimate_cells("advantage", lead, limits, level) | {"p": [pvalue_cell(result.pvalue)]}
    caption = f"Mean {metric_words(result)} ({direction(result)}), and the advantage of a over b with its interval."
    notes = ["The advantage is positive where a is better.", *hypothesis_note(result, "it"), first_split_note(result)]
    return text_table(columns, caption, [*notes, basis(result)])
