"""`calib list`."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calib._base.settings import Settings

_INDENT = " " * 6
_SHARED_KEYS = {
    "replace": "Whether a table's rows are drawn with replacement.",
    "features": "The columns that a learner sees, counted from 0; by default all.",
    "flip": "The chance that a predicted class is replaced by another, which makes a learner worse on purpose.",
    "prediction_noise": "The same for a regression: the standard deviation of noise added to each prediction.",
    "k": "The number of random splits, or of folds in one repeat.",
    "test_fraction, train_fraction": "The shares of the rows that a random split tests and trains on.",
    "stratify": "Whether every split keeps the classes' shares.",
    "split_groups": "Whether each group of rows, such as a patient's visits, stays whole on one side of a split.",
    "resample_groups": "Whether the test counts groups, and not single rows, as independent.",
    "alternative": "two-sided, greater (a is better) or less.",
    "estimand": "What the truth is: the advantage averaged over training sets of the test's size (expected) or of all "
    "n rows (full), or that of the very models that were fitted (fitted).",
}


def list_parts() -> None:
    """List what a study can name.

    Sources, learners, metrics, tests and resamplings, with their keys and defaults; and the shipped studies.
    """
    from calib._base.metrics import METRICS
    from calib.learners import LEARNERS
    from calib.procedures.builtin import TESTS
    from calib.splitting.resamplings import RESAMPLINGS
    from calib.study.problem_keys import SOURCES
    from calib_experiments.catalogue import description, shipped

    print("Under each name are its keys (settings) and their defaults, to write in a study file.")
    print("\nSources (where a study draws its data sets from)")
    for name, source in SOURCES.items():
        _entry(name, source.__doc__, _keys(source.model_fields, source))
    print("\nLearners (or an import path, such as sklearn.svm.SVC, with its arguments)")
    for name, learner in LEARNERS.items():
        _entry(name, learner.__doc__, _keys(learner.model_fields, learner))
    print("\nMetrics (how predictions are scored)")
    for name, metric in METRICS.items():
        _entry(name, f"{metric.description}; {'lower' if metric.lower_is_better else 'higher'} is better.")
    print("\nTests")
    for name, test in TESTS.items():
        keys = _keys(test.keys_on(test.resamplings[0]), test, test.resamplings[0])
        _entry(name, f"{test.in_the_papers()}. {test.__doc__}", keys)
    print("\nResamplings (ways to split a data set, for your own tests and calib.simulate)")
    for name, resampling in RESAMPLINGS.items():
        _entry(name, resampling.__doc__, _keys(resampling.model_fields, resampling))
    print("\nKeys that many of these share")
    for key, meaning in _SHARED_KEYS.items():
        _entry(key, meaning)
    print("\nStudies (calib reproduce NAME)")
    for name, folder in shipped().items():
        _entry(name, description(folder))


def _keys(names: Iterable[str], *owners: "type[Settings]") -> str:
    """Each key with its default, as a study file would spell it."""
    fields = {key: field for owner in owners for key, field in owner.model_fields.items()}
    shown = []
    for key in names:
        if key in fields and fields[key].is_required():
            shown.append(f"{key} (required)")
        else:
            default = fields[key].default if key in fields else None
            shown.append(key if default is None else f"{key}={str(default).lower()}")
    return ", ".join(shown)


def _entry(name: str, description: str | None, keys: str = "") -> None:
    summary = (description or "").partition("\n")[0].replace("`", "")
    print(textwrap.fill(f"{name}: {summary}", 100, initial_indent="  ", subsequent_indent=_INDENT))
    if keys:
        print(textwrap.fill(keys, 100, initial_indent=_INDENT, subsequent_indent=_INDENT, break_on_hyphens=False))
