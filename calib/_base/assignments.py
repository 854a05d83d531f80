"""KEY=VALUE, as `--set` takes it."""

import json
import re
import tomllib
from collections.abc import Iterable
from datetime import date, time
from typing import Any

from calib._base.errors import InputError

# Quoted text, a table's key, or a word that stands where a value does
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[\w.-]+\s*=|(?P<word>[^\s,\[\]{}="'][^,\[\]{}="']*)""")


def parse_assignments(given: Iterable[str]) -> dict[str, Any]:
    """Values are TOML. A bare word is text, in a list or table too, since a shell takes quotes away.

    Examples
    --------
    >>> parse_assignments(["k=[5, 15]", "a.max_depth=3", "metric=auc", "b={learner=knn, n_neighbors=1}"])
    {'k': [5, 15], 'a.max_depth': 3, 'metric': 'auc', 'b': {'learner': 'knn', 'n_neighbors': 1}}
    """
    values: dict[str, Any] = {}
    for assignment in given:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not (key and text):
            raise InputError(f"--set {assignment!r}: should be KEY=VALUE, such as n=200")
        if key in values:
            raise InputError(f"--set gives {key} twice; give it once, with a list for several values: {key}=[1,2]")
        if text[0] not in "[{\"'":
            values[key] = _word(text)
            continue
        try:
            (values[key],) = tomllib.loads(f"value = {_TOKEN.sub(_quoted, text)}").values()
        except ValueError:
            raise InputError(
                f"--set {assignment!r}: the value is not valid TOML; check its brackets and quotes"
            ) from None
    return values


def _word(text: str) -> Any:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except ValueError:
        return text
    return text if isinstance(value, date | time) or "#" in text else value


def _quoted(token: re.Match[str]) -> str:
    is_text = token["word"] and isinstance(_word(token["word"].strip()), str)
    return json.dumps(token["word"].strip(), ensure_ascii=False) if is_text else token[0]
