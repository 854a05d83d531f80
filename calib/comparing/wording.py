"""One comparison as a sentence and a table."""

from collections.abc import Sequence
from math import floor, isfinite, log10
from typing import Any

from calib._base.spelling import folds_in_words, one_line
from calib.procedures.builtin import TESTS, display_name
from calib.procedures.declaration import Test
from calib.reporting.numbers import MISSING
from calib.reporting.table import Table
from calib.reporting.verdicts import caution, ends, hypothesis, number, pair_sentence, score_sentence
from calib.splitting.resamplings import PLAIN_FOLDS, RESAMPLINGS

Compared = Any  # a `Comparison`, whose module imports this one

_METRIC_WORDS = {"macro_f1": "macro F1", "log_loss": "log loss", "brier": "Brier score", "roc_auc": "AUC"} | {
    name: name.upper() for name in ("auc", "f1", "mse", "rmse", "mae")
}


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
    whole = " of whole groups" * keeps_groups(result)
    sentence = (
        f"Test: {display_name(result.test)} on {splits_words(result)}{whole}, for models trained on "
        f"{result.n_train:,} of the {result.n:,} rows."
    )
    return " ".join(filter(None, [sentence, caution(result.test)]))


def keeps_groups(result: Compared) -> bool:
    return result.n_groups is not None and result.test_keys.get("split_groups", True)


def splits_words(result: Compared) -> str:
    keys = result.test_keys
    if result.resampling in PLAIN_FOLDS:
        return folds_in_words(keys["k"], keys.get("repeats", 1))
    if result.resampling == "random_splits":
        return f"{keys['k']} random splits"
    if result.resampling in RESAMPLINGS:
        return RESAMPLINGS[result.resampling].in_words
    count, given = result.scores_a.size, result.resampling
    return f"{count} {'given ' * (given == 'cv')}split{'s' * (count > 1)}{f' from {given}' * (given != 'cv')}"


def estimate_cells(header: str, values: Sequence[float], limits: Sequence[Any], level: float) -> dict[str, list[str]]:
    """Three columns: the values and their intervals' ends, which may be None."""
    shown = formatter(limits, values)
    lows, highs = ([shown(own[side]) if own else MISSING for own in limits] for side in (0, 1))
    return {header: list(map(shown, values)), f"{100 * level:g}% low": lows, f"{100 * level:g}% high": highs}


def formatter(limits: Sequence[Any], values: Sequence[float]) -> Any:
    """Decimals that show two digits of the smallest error, the same all the way down a column."""
    widths = [own[1] - own[0] for own in limits if own and isfinite(own[1] - own[0]) and own[1] > own[0]]
    decimals = 1 - floor(log10(min(widths) / 4 if widths else max(map(abs, values)) / 100 or 0.01))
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
    if any(header.endswith(("% low", "% high")) and MISSING in own for header, own in columns.items()):
        notes = ["A dash: the test sets no limit there, as when it is one-sided or the scores do not vary.", *notes]
    cells = {header: list(map(one_line, own)) for header, own in columns.items()}
    return Table([{}] * len(next(iter(cells.values()))), [], 0, cells, [], [caption, " ".join(filter(None, notes))])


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
