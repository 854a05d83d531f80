"""Every column's role: from a flag, a known layout, or evidence that leaves no doubt. All doubts are raised at once."""

import re
from dataclasses import replace

import numpy as np

from calib._base.errors import InputError, unknown
from calib._base.spelling import find_name
from calib.score_files.flags import Answer, Doubt, Flags, as_role
from calib.score_files.layouts import KEYS, ScoreFile, split_headings
from calib.score_files.names import is_id, is_spread, listed, metric_in, named_role

ROLES = ("model", *KEYS, "group", "metric", "score", "truth", "ignore", "n_train", "n_test")
KEYS_FOR = {"split": ("dataset", "repeat", "fold"), "example": ("example", "group"), "data set": ("dataset",)}
FEWEST = 5  # rows that count up, or groups, to rule out chance


def declared_roles(names: list[str], flags: Flags) -> dict[str, str]:
    """The roles that flags give. A "key" tells rows apart, whatever they are."""
    given = [("--key", name, "key") for name in flags.key] + [("--groups", flags.groups, "group")] * bool(flags.groups)
    given += [("--y-true", flags.y_true, "truth")] * (flags.y_true not in (None, "none") or flags.y_true in names)
    for name, _, role in (text.rpartition("=") for text in flags.column):
        if role not in ROLES:
            raise unknown("in --column NAME=ROLE, the role", role, ROLES)
        given.append(("--column", name, role))
    roles: dict[str, str] = {}
    for key, wanted, role in given:
        nested = [name for name in names if name.endswith(f".{wanted}") and wanted not in names]
        name = nested[0] if len(nested) == 1 else find_name(str(wanted), names, key)
        if roles.get(name, "key") not in ("key", role):
            raise InputError(f"{name!r} is given two roles, {roles[name]} and {role}; keep one")
        roles[name] = role
    return roles


def roles_by_name(file: ScoreFile, flags: Flags) -> ScoreFile:
    """A first look, which settles nothing: the roles that flags, a layout or a name give."""
    named = {name: role for name in file.columns if (role := named_role(name))}
    likely = {name: role for name, role in named.items() if role == "truth" or not file.columns[name].is_fractional}
    return replace(file, roles=likely | file.roles | declared_roles(list(file.columns), flags))


class Reading:
    """The roles so far, and the doubts. `unit` is what the test takes a row for: "split", "example" or "data set"."""

    def __init__(self, file: ScoreFile, flags: Flags, unit: str) -> None:
        self.flags, self.unit, self.columns = flags, unit, dict(file.columns)
        self.declared = declared_roles(list(file.columns), flags)
        # --key says less than a known name does.
        self.roles = file.roles | {
            name: role for name, role in self.declared.items() if role != "key" or named_role(name) not in KEYS
        }
        self.file = replace(file, columns=self.columns, roles=self.roles)
        self.doubts: list[Doubt] = []

    @property
    def is_long(self) -> bool:
        return bool(self.file.named("model"))

    def free(self) -> list[str]:
        return [name for name in self.columns if name not in self.roles]

    def numeric(self) -> list[str]:
        return [name for name in self.free() if self.columns[name].is_numeric]

    def per_model(self, name: str) -> int:
        """The column's different cells, counted anew for each model."""
        return self.file.distinct(*self.file.named("model"), name)

    def doubt(self, names: list[str], reason: str, answers: list[Answer]) -> None:
        self.roles |= dict.fromkeys(names, "doubtful")
        self.doubts.append(Doubt(f"{listed(names)} {reason}", answers))

    def ask_role(self, name: str, reason: str, *likeliest: str) -> None:
        could_be_key = self.unit == "example" or not (self.file.named(*KEYS) and self.file.tells_rows_apart())
        keys = KEYS_FOR[self.unit] if could_be_key and not self.columns[name].is_fractional else ()
        self.doubt([name], reason, as_role([name], *dict.fromkeys([*likeliest, *keys, "ignore"])))


def find_keys(reading: Reading) -> None:
    """The columns that say which model, split, example or data set a row is about."""
    _by_name(reading)
    _by_company(reading)
    file = reading.file
    for name in reading.free():
        column = reading.columns[name]
        if name in file.index:
            is_needed = file.tells_rows_apart(name) and (reading.is_long or not file.named(*KEYS))
            reading.roles[name] = "key" if is_needed or not column.is_numeric else "ignore"
        elif name not in reading.flags.named_models and _labels_rows(reading, name):
            reading.roles[name] = "key"
    for name in sorted(file.named("key"), key=lambda name: (name not in reading.declared, name in file.index)):
        _settle_key(reading, name)


def _by_name(reading: Reading) -> None:
    """A name settles a role only where the cells could not as well be a model's scores."""
    roles, per_example = reading.roles, reading.unit == "example"
    others = [reading.columns[name] for name in reading.free() if not named_role(name)]
    whole = [other.size for other in others if other.is_numeric and not other.is_fractional]
    for name in sorted(reading.free(), key=lambda name: named_role(name) == "label"):
        column, role = reading.columns[name], named_role(name)
        if role == "label":  # in a file of x and y alone, y is a model
            role = "truth" if per_example and (name.lower() != "y" or len(others) > 1 or reading.is_long) else None
        if role == "class":  # true values or a remark, but no model
            role = "ignore" if per_example and (reading.flags.y_true or any(map(metric_in, reading.columns))) else None
        if role is None or (name in reading.flags.named_models and role != "model"):
            continue
        is_uneven = column.is_numeric and column.count > 1 and not column.counts_up()
        like_scores = column.is_fractional or (is_uneven and any(size / 2 < column.size < 2 * size for size in whole))
        if column.is_empty or (role == "truth" and (reading.flags.y_true or reading.file.named("truth"))):
            roles[name] = "ignore"
        elif role in ("truth", "n_train", "n_test", "ignore") or (
            role == "model" and np.bincount(column.codes).min() > 1
        ):
            roles[name] = role
        elif like_scores and name not in reading.file.index:
            reading.ask_role(name, "could hold scores, despite its name", "score")
        elif role == "group" and per_example and (column.count < FEWEST or reading.file.named("group")):
            reading.ask_role(name, "could be groups of related examples, or only a remark", "ignore", "group")
        else:
            roles[name] = "key" if role == "group" and not per_example else role


def _by_company(reading: Reading) -> None:
    """What a name means beside the other columns."""
    file, roles = reading.file, reading.roles

    def named(role: str) -> list[str]:
        return [name for name in file.named(role) if reading.declared.get(name) != role]

    if file.count("model") > 1 or len(reading.numeric()) > 1:
        roles |= {name: "ignore" for name in named("model") if file.columns[name].count == 1 < len(file)}
    vague = [name for name in named("fold") if not re.search("(?i)fold|half|id2", name)]
    if len(vague) == 1 and len(file.named("fold")) == 2 and not file.named("repeat"):
        roles[vague[0]] = "repeat"  # as `iteration` does beside `fold`
    if reading.unit == "example" and reading.flags.dataset is None and not file.named("example", "key"):
        roles |= {name: "example" for name in named("dataset") if "set" not in name.lower()}  # a benchmark's tasks
    for name in named("seed"):
        pairs = reading.per_model(name)
        is_of_runs = reading.unit == "example" and file.count("fold") == 1 and FEWEST * pairs <= len(file)
        if pairs < file.count("model") * file.columns[name].count and not is_of_runs:
            reading.doubt([name], "differs between the models, so it cannot pair rows", as_role([name], "ignore"))
        elif file.named("fold") and pairs == len(file):
            roles[name] = "ignore"  # each fold has its own


def _labels_rows(reading: Reading, name: str) -> bool:
    """Whether it counts each model's rows, as no scores do, or is text that differs in each."""
    column, file = reading.columns[name], reading.file
    if column.is_fractional or column.count * file.count("model") * file.count("metric") < len(file):
        return False
    if not column.is_numeric:
        return reading.unit != "example" and not column.is_garbled  # an example's text may be a prediction
    in_order = reading.is_long or bool((np.diff(column.numbers[file.codes("metric") == 0]) == 1).all())
    return column.count >= FEWEST and (is_id(name) or (column.counts_up() and in_order))


def _settle_key(reading: Reading, name: str) -> None:
    column, file, unit = reading.columns[name], reading.file, reading.unit
    each_once = column.count * file.count("model") * file.count("metric") >= len(file)
    is_alone, numbered = not file.named(*KEYS), column.is_numbered
    pairs_nothing = (reading.is_long and column.count == len(file)) or (each_once and file.tells_rows_apart())
    if pairs_nothing and name not in reading.declared:
        reading.roles[name] = "ignore"  # as a key, it would hide a doubled one
    elif unit == "example":
        reading.roles[name] = "example"
    elif is_alone and each_once and unit == "split" and numbered:
        reading.roles[name] = "fold"
    elif is_alone and not numbered and not reading.is_long and split_headings(reading.numeric()):
        reading.roles[name] = "model"
    elif (
        is_alone and unit == "data set" and (reading.flags.rows_are_datasets or (not numbered and _vary_more(reading)))
    ):
        reading.roles[name] = "dataset"
    else:
        models = ["model"] * (is_alone and not numbered and not reading.is_long)
        reading.ask_role(name, "tells the rows apart, but its name does not say what they are", "dataset", *models)


def _vary_more(reading: Reading) -> bool:
    """Whether the rows outnumber the columns and differ more, as data sets do and models do not."""
    names = [name for name in reading.numeric() if reading.columns[name].is_fractional and not is_spread(name)]
    scores = np.nan_to_num([reading.columns[name].numbers for name in names], posinf=0, neginf=0)
    return reading.is_long or bool(0 < len(names) < len(reading.file) and scores.mean(0).std() > scores.mean(1).std())
