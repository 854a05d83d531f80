"""Scores that are written as words or letters, as evaluation harnesses do."""

import re

import numpy as np

from calib.score_files.columns import Column
from calib.score_files.names import is_plain, metric_in, named_role

_CORRECT = {"correct": 1.0, "incorrect": 0.0}  # scores under any name
_PASSED = dict.fromkeys(("pass", "passed", "right"), 1.0) | dict.fromkeys(("fail", "failed", "wrong"), 0.0) | _CORRECT
_LETTERS = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0}  # correct, partly so, incorrect, no answer
_ANSWERS = {"yes": 1.0, "no": 0.0}  # to a name such as `correct`
_GRADES = _PASSED | _LETTERS | _ANSWERS
_GRADE_NAME = re.compile(r"(?i)grade|verdict|judg|status|^scores?\.(?!.*\.(answer|explanation))")


def with_grades_as_numbers(columns: dict[str, Column]) -> dict[str, Column]:
    """Words that a column of true values also has are classes, and stay as they are."""
    truths = [column for name, column in columns.items() if named_role(name) in ("truth", "label", "class")]
    graded = {}
    for name, column in columns.items():
        if column.text(int(column.blanks.argmin())).casefold() not in _GRADES:
            continue
        used, is_measured = _words(column), metric_in(name.rpartition(".")[2])
        is_named = is_measured or is_plain(name) or _GRADE_NAME.search(name)
        scales = [(_CORRECT, True), (_PASSED, is_named), (_LETTERS, is_named and "i" in used), (_ANSWERS, is_measured)]
        fits = any(applies and used <= scale.keys() for scale, applies in scales)
        if fits and (is_measured or not any(used <= _words(truth) <= _GRADES.keys() for truth in truths)):
            numbers = np.array([_GRADES.get(label.casefold(), np.nan) for label in column.labels])
            graded[name] = Column(column.written, numbers[column.codes])
    return columns | graded


def is_graded(column: Column) -> bool:
    return column.is_numeric and column.text(int(np.isfinite(column.numbers).argmax())).casefold() in _GRADES


def named_as_scores(numeric: dict[str, Column]) -> list[str]:
    """By their names, or else by their grades. A time does not count, since a log keeps that on the side."""
    metrics = {name: metric_in(name.rpartition(".")[2]) for name in numeric}
    named = [name for name, metric in metrics.items() if (metric and "time" not in metric) or is_plain(name)]
    return named or [name for name, column in numeric.items() if is_graded(column)]


def _words(column: Column) -> set[str]:
    return {label.casefold() for label in column.labels} - {""}
