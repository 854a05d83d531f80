"""Using the value that a tie search found."""

from typing import Any


def at_tie(problem: dict[str, Any], row: dict[str, Any], share: float | list[float] = 1.0) -> dict[str, Any]:
    """A problem whose `tie` on a learner's key is replaced by the value in a summary row, times each `share`.

    Examples
    --------
    >>> problem = {"a": {"learner": "tree"}, "tie": {"key": "a.flip", "between": [0, 0.5]}}
    >>> at_tie(problem, {"a.flip": 0.2}, [0.5, 0])
    {'a': {'learner': 'tree', 'flip': [0.1, 0.0]}}
    """
    keys = dict(problem)
    searched = keys.pop("tie")["key"]
    role, _, key = searched.partition(".")
    value = [row[searched] * one for one in share] if isinstance(share, list) else row[searched] * share
    return keys | {role: keys[role] | {key: value}}
