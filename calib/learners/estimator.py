"""Any scikit-learn estimator or pipeline as a learner. scikit-learn is imported only once one is made."""

import inspect
import pkgutil
import re
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np

from calib._base.errors import InputError
from calib._base.settings import Task
from calib._base.user_code import find_object, is_frozen
from calib.learners.learner import Learner, call_text
from calib.learners.raw_table import RawTable, TableForm
from calib.learners.refit import blank_predictions, fits
from calib_kernels.arrays import Datasets, Floats, Rows, Seeds, Splits
from calib_kernels.random.streams import child_seeds


class Estimator(Learner):
    """A scikit-learn estimator or pipeline, given as an object or by its import path.

    Each fit is made on a fresh clone. Every ``random_state`` left unset, at any depth, is seeded from the trial's seed
    and the split's number. Classes reach the estimator as the integers 0, 1, ..., unless it gets a table's raw rows.

    Examples
    --------
    >>> Estimator.wrap("sklearn.svm.SVC", {"C": 2.0, "flip": 0.1}).label()
    'SVC(C=2.0, flip=0.1)'
    """

    name = "estimator"
    holds_gil = True

    estimator: Any
    _groups: Rows | None = None
    _origins: Rows | None = None
    _form: TableForm | None = None

    @classmethod
    def wrap(cls, source: Any, keys: dict[str, Any], prefix: str = "", folder: Path = Path()) -> Self:
        """From an import path, `file.py:name`, a class or an estimator. Keys beyond a learner's are its arguments."""
        given = f"{prefix}learner = {_text(source)}"
        if not find_spec("sklearn"):
            raise InputError(f"{given} needs scikit-learn; install cvcalib[sklearn]")
        if isinstance(source, str) and ".py:" in source:
            source = find_object(f"{prefix}learner", source, folder)
        elif isinstance(source, str):
            try:
                source = pkgutil.resolve_name(source)
            except (ImportError, AttributeError, ValueError) as failure:
                raise InputError(f"{given} cannot be imported ({failure}); use a path like sklearn.svm.SVC") from None
        if not (hasattr(source, "fit") and hasattr(source, "get_params")):
            raise InputError(
                f"{given} is not an estimator; use a learner's name, or one with fit, predict and get_params"
            )
        common = {key: value for key, value in keys.items() if key in Learner.model_fields}
        estimator = _configured(source, {key: keys[key] for key in keys if key not in common}, prefix)
        if not hasattr(estimator, "predict"):
            raise InputError(f"{given} cannot predict; use a classifier, a regressor or a pipeline that ends in one")
        return cls.from_keys({**common, "estimator": estimator}, prefix)

    @property
    def for_classes(self) -> bool | None:
        from sklearn.base import is_classifier, is_regressor

        if not hasattr(self.estimator, "__sklearn_tags__"):
            return None
        return True if is_classifier(self.estimator) else False if is_regressor(self.estimator) else None

    def label(self) -> str:
        from sklearn import config_context

        with config_context(print_changed_only=True):
            head, _, arguments = _text(self.estimator).removesuffix(")").partition("(")
        common = call_text("", self._common_keys())[1:-1]
        return f"{head}({', '.join(filter(None, [arguments, common]))})"

    def _rebuilt(self, keys: dict[str, Any]) -> Self:
        rebuilt = self.wrap(self.estimator, {key: keys[key] for key in keys if keys[key] is not self.estimator})
        rebuilt._form = self._form
        return rebuilt

    def on_table(self, table: RawTable) -> Self:
        """This learner for data sets from a table, whose raw rows it may take."""
        learner = self.model_copy()
        learner._form = TableForm(table, self.estimator)
        return learner

    def on_rows(self, groups: Rows | None, origins: Rows | None) -> Self:
        """This learner for rows (trials, rows) with these groups, for an inner splitter, and numbers in their table."""
        learner = self.model_copy()
        learner._groups, learner._origins = groups, origins
        return learner

    def table_digest(self) -> list[str]:
        return [self._form.table.digest] if self._form else []

    def table_note(self) -> str | None:
        if self._form is None or self._form.table.is_plain:
            return None
        form = "raw rows, with nothing coded or filled" if self._form.is_raw else "coded numbers"
        return f"{self.label().partition('(')[0]} got the table's {form}."

    def check(self, task: Task, n_train: int, probabilities: bool) -> None:
        from calib.learners.estimator_fit import nested_parts

        super().check(task, n_train, probabilities)
        decides = self._ranks and hasattr(self.estimator, "decision_function")
        if not probabilities or (hasattr(self.estimator, "predict_proba") and not decides):
            return
        given = f"learner = {self.label()!r}"
        if not decides:
            raise InputError(f"{given} has no predict_proba; use a learner that has, or a metric such as error")
        if task.n_classes > 2 and any(
            getattr(part, "decision_function_shape", None) == "ovo" for part in nested_parts(self.estimator)
        ):
            raise InputError(f"{given} scores pairs of classes, not classes; use decision_function_shape = 'ovr'")

    def _common_keys(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Learner.model_fields if getattr(self, key)}

    def _predict(self, data: Datasets, splits: Splits, seeds: Seeds, probabilities: bool) -> Floats:
        from calib.learners.estimator_fit import Template, fill_class_scores

        template = Template(self.estimator, self._groups is not None)
        split_seeds, count = child_seeds(seeds, 0, splits.test.shape[1]), template.n_states
        states = (child_seeds(split_seeds.ravel(), 0, count) >> 33).reshape(*split_seeds.shape, count)
        predictions = blank_predictions(data, splits, probabilities)
        raw = self._form.table if self._form and self._form.is_raw else None
        codes_of = raw.codes_of if raw and data.n_classes else np.ravel
        with nullcontext() if raw else template.on_finite_rows():
            for fit in fits(data, splits, predictions, always=is_frozen(self.estimator)):
                X, y, new = fit.X, fit.y.astype(int) if data.n_classes else fit.y, fit.new
                if raw and self._origins is not None:
                    train, test = (self._origins[fit.trial, rows] for rows in (fit.train, fit.test))
                    X, y, new = raw.X.take(train), raw.y[train], raw.X.take(test)
                groups = None if self._groups is None else self._groups[fit.trial, fit.train]
                model = template.fitted(states[fit.trial, fit.split], X, y, groups)
                if probabilities:
                    codes = codes_of(model.classes_ if hasattr(model, "classes_") else np.unique(y)).astype(int)
                    fill_class_scores(fit.out, model, new, codes, self._ranks)
                else:
                    fit.out[:] = codes_of(model.predict(new))
        _check_output(predictions, 0 if probabilities else data.n_classes)
        return predictions


def _configured(source: Any, arguments: dict[str, Any], prefix: str) -> Any:
    """An unfitted estimator with these arguments, from a class or another estimator."""
    from sklearn.base import clone

    if isinstance(source, type):
        parameters = inspect.signature(source).parameters.values()
        named = {each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
        for key, parameter in named.items():
            if parameter.default is parameter.empty and key not in arguments:
                raise InputError(f"{prefix}{key} is missing; {source.__name__} needs it")
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        direct = {key: value for key, value in arguments.items() if takes_any or key in named}
        source, arguments = source(**direct), {key: arguments[key] for key in arguments if key not in direct}
    estimator, name = clone(source), type(source).__name__
    for key, value in arguments.items():
        if key not in estimator.get_params():
            valid = ", ".join([*estimator.get_params(), *Learner.model_fields])
            raise InputError(f"{prefix}{key} = {_text(value)}: {name} has no such key; use one of: {valid}")
        estimator.set_params(**{key: clone(value, safe=False)})
    # scikit-learn would check the values only in the first fit, after the work has begun.
    if hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as failure:
            raise InputError(f"{prefix}learner = {_text(estimator)}: {' '.join(str(failure).split())}") from None
    return estimator


def _text(value: Any) -> str:
    """The whole `repr` on one line, without memory addresses."""
    shortens = not isinstance(value, type) and "N_CHAR_MAX" in inspect.signature(type(value).__repr__).parameters
    text = value.__repr__(N_CHAR_MAX=sys.maxsize) if shortens else repr(value)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))


def _check_output(predictions: Floats, n_classes: int) -> None:
    """The metrics' kernels trust what they are given, and index by class."""
    valid = np.isin(predictions, np.arange(n_classes)) if n_classes else np.isfinite(predictions)
    if not valid.all():
        expected = f"a class from 0 to {n_classes - 1}" if n_classes else "a finite number"
        raise ValueError(f"the estimator predicted {predictions[~valid][0]}, which is not {expected}")
