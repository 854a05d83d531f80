"""Which columns of a score file are keys, true values, groups or sizes, going by their names and the flags."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from calib.errors import InputError
from calib.labels import find_name, plain_name
from calib.score_files.columns import as_numpy
from calib.score_files.names import loss_words, words
from calib.score_files.request import Request
from calib.tables import UNNAMED

KEY_ROLES = ("dataset", "repeat", "fold", "example", "id")  # in the order in which they sort the rows
ROLES = {
    "dataset": "dataset datasetname datasetid keydataset task taskid problem",
    "repeat": "repeat repeats repeatid rep repetition replicate replication run keyrun halving seed",
    "fold": "fold foldid keyfold cvfold half id2 split splitid resample iteration iter",
    "example": "example exampleid instance instanceid item itemid sampleid",
    "id": "id index row rowid sample",
    "model": "model modelname modelid learner learnerid algorithm classifier estimator method system scheme wflowid",
    "metric": "metric measure",
    "n_train": "ntrain trainsize numberoftraininginstances",
    "n_test": "ntest testsize numberoftestinginstances",
    "truth": "ytrue ytest truth truelabel trueclass actualclass groundtruth",
    "group": "group groups groupid cluster patient patientid subject subjectid",
}
_ROLE_OF = {name: role for role, names in ROLES.items() for name in names.split()}
_PERHAPS_TRUTH = ("label", "target", "actual", "gold", "true", "y")
_UNCLEAR = ("class", "labels", "targets", "outcome", "observed", "obs")  # true values, or only a remark on the example
_NUMBERED = re.compile(r"^(fold|split|repeat|rep|repetition)(number|num|no\.?|nr\.?|#|idx|index)$")
_FEWEST_COUNTED = 5  # rows that count up, to rule out chance
_FLAG_WORDS = {"correct", "right", "hit", "wrong"}


def with_role(roles: dict[str, str], *wanted: str) -> list[str]:
    """The columns with these roles, in the order of the roles."""
    return [column for role in wanted for column, its_role in roles.items() if its_role == role]


def column_roles(table: pa.Table, request: Request, per_example: bool) -> dict[str, str]:
    """The role of each column that does not hold a model's scores."""
    names = table.column_names
    plain = {name: _NUMBERED.sub(r"\1", plain_name(name).lstrip(".")) for name in names}
    roles = {name: _ROLE_OF[plain[name]] for name in names if plain[name] in _ROLE_OF}
    roles |= {name: "unused" for name in names if name.startswith(UNNAMED)}
    roles |= {name: "unused" for name in roles if table[name].null_count == table.num_rows and roles[name] != "truth"}
    if per_example:
        _settle_examples(roles, plain, table, request)
    else:
        _settle_splits(roles, plain)
    roles |= {name: "unused" for name in names if name not in roles and _counts_rows(table[name])}
    for name in (request.a, request.b, request.baseline, *request.models):
        if name is not None and roles.get(name) != "model":
            roles.pop(name, None)

    long_form = with_role(roles, "model") and len(with_role(roles, "repeat", "fold", "example", "id")) > 1
    if long_form or (with_role(roles, "fold") and not per_example):
        _ignore_row_numbers(roles, table)
    for key in request.keys:
        if roles.get(column := find_name(key, names, "--key")) not in ("dataset", "repeat", "fold"):
            roles[column] = "id"
    if request.groups is not None:
        roles[find_name(request.groups, names, "--groups")] = "group"
    return roles


def _settle_splits(roles: dict[str, str], plain: dict[str, str]) -> None:
    """Beside a column of folds, a vaguer name such as `iteration`, or tidymodels' `id`, numbers the repeats."""
    if with_role(roles, "repeat"):
        return
    if "id2" in plain.values():
        roles |= {name: "repeat" for name in roles if plain[name] == "id"}
    vague = [name for name in with_role(roles, "fold") if not any(word in plain[name] for word in ("fold", "half"))]
    if len(vague) == 1 and len(with_role(roles, "fold")) == 2:
        roles[vague[0]] = "repeat"


def _settle_examples(roles: dict[str, str], plain: dict[str, str], table: pa.Table, request: Request) -> None:
    if request.dataset is None and not with_role(roles, "example", "id"):  # a benchmark's tasks are its examples
        roles |= {name: "example" for name in with_role(roles, "dataset") if "dataset" not in plain[name]}
    others = [name for name in plain if name not in roles]
    # In a file of x and y alone, y is a model.
    perhaps = [name for name in others if plain[name] in _PERHAPS_TRUTH and (plain[name] != "y" or len(others) > 2)]
    candidates = with_role(roles, "truth") + perhaps
    unclear = [name for name in others if plain[name] in _UNCLEAR and name not in (request.a, request.b)]
    unclear = [name for name in unclear if table[name].type != pa.string() and not with_role(roles, "model")]
    roles |= dict.fromkeys(candidates + unclear, "unused")
    if request.y_true is None:
        scored = any(words(name) & _FLAG_WORDS or loss_words(name) for name in others)
        if candidates and (request.metric is not None or not scored):
            roles[candidates[0]] = "truth"
        elif unclear and not scored:  # predictions of 0 and 1 would pass for wrong and right answers
            raise InputError(
                f"column {unclear[0]!r} may hold true values; give --y-true {unclear[0]} if the models' columns are "
                "predictions, or --y-true none if they are scores"
            )
    elif request.y_true != "none" or "none" in plain:
        roles[find_name(request.y_true, list(plain), "--y-true")] = "truth"


def _counts_rows(column: pa.ChunkedArray) -> bool:
    """Whether it counts up from 0 or 1, as no scores do."""
    if not pa.types.is_integer(column.type) or column.null_count or len(column) < _FEWEST_COUNTED:
        return False
    numbers = as_numpy(column)
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _ignore_row_numbers(roles: dict[str, str], table: pa.Table) -> None:
    """A key that differs in every row pairs nothing, and would hide a doubled key."""
    for name in with_role(roles, "id"):
        if pc.count_distinct(table[name]).as_py() == table.num_rows:
            roles[name] = "unused"
