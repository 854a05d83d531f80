"""What the names in a score file say: the direction of a metric, and the model that is meant."""

import re
from collections.abc import Mapping, Sequence

from calib.errors import InputError, unknown
from calib.labels import plain_name

_LOSS = re.compile(
    r"\b(errors?|err|loss|logloss|r?msl?e|mae|s?mape|mase|brier|deviance|cross ?entropy|nll|perplexity|ppl|wer|crps"
    r"|misclassification|mmce|classif ce|incorrect|false|time)\b"
)


def words(name: str) -> set[str]:
    """The words and numbers in a name, in lower case."""
    return set(re.findall(r"\d+(?:\.\d+)?(?![^\W_])|[^\W_]+", name.casefold()))


def loss_words(name: str) -> set[str]:
    """The words that mark a name as that of a loss. scikit-learn's negated losses are not losses."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return set() if words(spaced) & {"neg", "negative", "d2"} else set(_LOSS.findall(spaced))


def natural_order(value: object) -> list[object]:
    """A sort key that puts Fold2 before Fold10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d{1,18})", str(value)))]


def find_model(wanted: str, aliases: Mapping[str, Sequence[str]], flag: str) -> str:
    """The model that `wanted` names: in full, by an alias (the earlier the stronger), or by words of its own."""
    if wanted in aliases:
        return wanted
    spellings = {name: [plain_name(other) for other in (name, *others)] for name, others in aliases.items()}
    tiers = [
        [name for name, known in spellings.items() if known[tier : tier + 1] == [plain_name(wanted)]]
        for tier in range(max(map(len, spellings.values()), default=0))
    ]
    tiers.append([name for name in aliases if words(wanted) and words(wanted) <= words(name)])
    matches = next((tier for tier in tiers if tier), [])
    if not matches:
        raise unknown(flag, wanted, listed(list(aliases)))
    if len(matches) > 1:
        raise InputError(f"{flag} = {wanted!r} fits several models; use one of: {', '.join(listed(matches))}")
    return matches[0]


def listed(names: Sequence[object], most: int = 80) -> list[str]:
    """Names for a message, cut short if there are very many."""
    return [repr(name) for name in names[:most]] + ["..."] * (len(names) > most)
