"""The layouts of score files, each brought to one form: per model, a table of keys with a column of scores."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib.cells import first_non_number
from calib.errors import InputError
from calib.labels import find_name, plain_name
from calib.score_files.columns import as_arrow, distinct, rows_where
from calib.score_files.names import listed, words
from calib.score_files.request import Request
from calib.score_files.roles import column_roles, with_role

_SPLIT_COLUMN = re.compile(r"(?:split|fold)[\s_-]?(\d+)(?:[\s_-]test[\s_-](.+))?", re.IGNORECASE)
_SCORE_NAMES = {"score", "value", "estimate", "prediction", "pred", "ypred"}


@dataclass(frozen=True)
class ScoreFile:
    """A file whose layout is known. Only the models that are asked for are read, so a gap in another does no harm."""

    aliases: dict[str, tuple[str, ...]]  # by model, in the file's order
    rows: Callable[[str], tuple[pa.Table, pa.ChunkedArray]]  # a model's other columns, and its scores
    roles: dict[str, str]  # by column
    metric: str | None  # the name of the scores, where the file or --metric gives one
    row_order_pairs: bool  # whether the models share their rows

    def columns(self, *roles: str) -> list[str]:
        """The columns with these roles, in the order of the roles."""
        return with_role(self.roles, *roles)


def recognise(table: pa.Table, request: Request, per_example: bool, across_datasets: bool) -> ScoreFile:
    """Tell the layout from the names of the columns."""
    table = _split_caret_keys(table)
    roles = column_roles(table, request, per_example)
    datasets = with_role(roles, "dataset")
    if request.dataset is not None and not datasets:
        raise InputError(f"--dataset = {request.dataset!r}, but the file has no column named dataset")
    if datasets and (request.dataset is not None or not across_datasets):
        table, _ = _choose_rows(table, datasets[0], request.dataset, "--dataset")
    plain = {plain_name(name): name for name in table.column_names}
    if "keyscheme" in plain:
        return _weka(table, roles, plain, request)
    splits = [match for name in table.column_names if (match := _SPLIT_COLUMN.fullmatch(name))]
    if len(splits) > 1:
        return _row_per_model(table, roles, splits, request)
    table, metric = _one_metric(table, roles, request)
    model = max(with_role(roles, "model"), key=lambda column: len(pc.unique(table[column])), default=None)
    if model is None or (len(pc.unique(table[model])) == 1 and len(_free_columns(table, roles)) > 1):
        return _column_per_model(table, roles, metric, request)
    named_column = metric is None and "truth" not in roles.values()
    scores = _score_column(table, roles, request.metric if named_column else None)
    names, codes = _text(table[model], model)
    return _long(table, roles, dict.fromkeys(names, ()), codes, scores, metric or scores)


def _split_caret_keys(table: pa.Table) -> pa.Table:
    """caret names a split Fold1.Rep2, which holds two keys."""
    for name in table.column_names:
        if plain_name(name) == "resample" and table[name].type == pa.string():
            parts = pc.extract_regex(table[name], r"^Fold(?P<fold>\d+)\.Rep(?P<repeat>\d+)$")
            if not parts.null_count and not {"fold", "repeat"} & set(table.column_names):
                folds, repeats = parts.flatten()
                return table.drop_columns(name).append_column("repeat", repeats).append_column("fold", folds)
    return table


def _text(column: pa.ChunkedArray, name: str) -> tuple[list[str], NDArray[np.intp]]:
    if column.null_count:
        raise InputError(f"column {name!r} is empty in row {pc.indices_nonzero(column.is_null())[0].as_py() + 1}")
    return distinct(column.cast(pa.string()))


def _choose_rows(table: pa.Table, column: str, wanted: str | None, flag: str) -> tuple[pa.Table, str]:
    """The rows with one value in `column`, and that value. If there are several, the flag must say which."""
    values, codes = _text(table[column], column)
    if wanted is None and len(values) > 1:
        raise InputError(
            f"column {column!r} has {len(values)} values; give {flag} with one of: {', '.join(listed(values))}"
        )
    value = values[0] if wanted is None else find_name(wanted, values, flag)
    return rows_where(table, codes == values.index(value)), value


def _one_metric(table: pa.Table, roles: dict[str, str], request: Request) -> tuple[pa.Table, str | None]:
    columns = with_role(roles, "metric")
    return _choose_rows(table, columns[0], request.metric, "--metric") if columns else (table, None)


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    """Also true where a stray word has made the column text, so that the word gets reported."""
    return column.type != pa.string() or first_non_number(column) is not None


def _free_columns(table: pa.Table, roles: dict[str, str]) -> list[str]:
    """The columns that may hold scores or predictions."""
    truth = next((table[column] for column in with_role(roles, "truth")), None)
    free = [name for name in table.column_names if name not in roles]
    if truth is None or truth.type != pa.string():
        return [name for name in free if _holds_numbers(table[name])]
    classes = pc.utf8_lower(pc.unique(truth))  # a model that spells them in capitals must be refused, not overlooked
    return [
        name
        for name in free
        if _holds_numbers(table[name]) or pc.any(pc.is_in(pc.utf8_lower(pc.unique(table[name])), classes)).as_py()
    ]


def _no_scores(table: pa.Table) -> InputError:
    return InputError(
        f"none of the columns {', '.join(listed(table.column_names))} holds scores, or predictions of a column of "
        "true values; for predictions, give --y-true"
    )


def _score_column(table: pa.Table, roles: dict[str, str], wanted: str | None) -> str:
    free = _free_columns(table, roles)
    if wanted is not None:
        return find_name(wanted, free, "--metric")
    plainly = [name for name in free if plain_name(name).lstrip(".") in _SCORE_NAMES]
    if len(free) == 1 or (len(plainly) == 1 and {"metric", "truth"} & set(roles.values())):
        return (plainly or free)[0]
    if not free:
        raise _no_scores(table)
    raise InputError(f"several columns could hold the scores; give --metric with one of: {', '.join(listed(free))}")


def _column_per_model(table: pa.Table, roles: dict[str, str], metric: str | None, request: Request) -> ScoreFile:
    models = _free_columns(table, roles)
    named = [request.a, request.b, request.baseline, *request.models]
    models += [name for name in table.column_names if name in named and name not in models and name not in roles]
    if request.metric is not None and metric is None and "truth" not in roles.values():
        # Columns such as tree_rmse and tree_r2; otherwise the flag only says what the scores are.
        models = [name for name in models if words(request.metric) <= words(name)] or models
        metric = request.metric
    if not models:
        raise _no_scores(table)
    return ScoreFile(dict.fromkeys(models, ()), lambda model: (table, table[model]), roles, metric, True)


def _long(
    table: pa.Table,
    roles: dict[str, str],
    aliases: dict[str, tuple[str, ...]],
    codes: NDArray[np.intp],
    scores: str,
    metric: str,
) -> ScoreFile:
    """A row per model and key. `codes` gives each row's model, by its position in `aliases`."""
    code_of = {model: code for code, model in enumerate(aliases)}

    def rows(model: str) -> tuple[pa.Table, pa.ChunkedArray]:
        own = rows_where(table, codes == code_of[model])
        return own, own[scores]

    return ScoreFile(aliases, rows, roles, metric, False)


def _weka(table: pa.Table, roles: dict[str, str], plain: dict[str, str], request: Request) -> ScoreFile:
    """Weka Experimenter's CSV. A model is a scheme with its options."""
    schemes, codes = _text(table[plain["keyscheme"]], plain["keyscheme"])
    given = table[plain["keyschemeoptions"]].to_pylist() if "keyschemeoptions" in plain else [None] * len(codes)
    rows = [(schemes[code], str(options or "").strip("'")) for code, options in zip(codes, given, strict=True)]
    code_of = {row: code for code, row in enumerate(dict.fromkeys(rows))}
    shared = Counter(scheme.rpartition(".")[2] for scheme, _ in code_of)
    aliases: dict[str, tuple[str, ...]] = {}
    for scheme, options in code_of:
        short, longer = scheme.rpartition(".")[2], scheme.removeprefix("weka.classifiers.")
        name = short if shared[short] == 1 else f"{longer} {options}".strip()
        aliases[name] = (f"{scheme} {options}", f"{short} {options}", scheme, longer)
    others = {name: "unused" for key, name in plain.items() if key.startswith("key") or key == "datetime"}
    scores = _score_column(table, others | roles, request.metric)
    return _long(table, roles, aliases, np.array([code_of[row] for row in rows]), scores, scores)


def _row_per_model(table: pa.Table, roles: dict[str, str], splits: list[re.Match[str]], request: Request) -> ScoreFile:
    """scikit-learn's `cv_results_`, or any table with a row per model and a column per split."""
    metrics = list(dict.fromkeys(match[2] or "score" for match in splits))
    if request.metric is None and len(metrics) > 1:
        raise InputError(f"the file has several metrics; give --metric with one of: {', '.join(listed(metrics))}")
    if request.metric is None or metrics == ["score"]:
        chosen, metric = metrics[0], request.metric or metrics[0]
    else:
        chosen = metric = find_name(request.metric, metrics, "--metric")
    matches = sorted((match for match in splits if (match[2] or "score") == chosen), key=lambda match: int(match[1]))
    keys = pa.Table.from_arrays([as_arrow([int(match[1]) for match in matches])], names=["split"])
    aliases = _candidate_names(table, roles, {match[0] for match in splits})
    row_of = {name: row for row, name in enumerate(aliases)}

    def rows(model: str) -> tuple[pa.Table, pa.ChunkedArray]:
        cells = [table[match[0]].slice(row_of[model], 1).combine_chunks() for match in matches]
        for match, cell in zip(matches, cells, strict=True):
            if cell.type == pa.string():
                row, text = first_non_number(table[match[0]]) or (row_of[model], cell[0].as_py())
                raise InputError(f"column {match[0]!r} has {text!r} in row {row + 1}; it should be a number")
        return keys, pa.chunked_array([cell.cast(pa.float64()) for cell in cells])

    return ScoreFile(aliases, rows, {"split": "fold"}, metric, True)


def _candidate_names(table: pa.Table, roles: dict[str, str], splits: set[str]) -> dict[str, tuple[str, ...]]:
    """A name for each row, such as "degree=2, kernel=poly", with the aliases "2_poly", its `params` and its number."""
    columns = table.column_names
    printed = next((table[name].to_pylist() for name in columns if plain_name(name) == "params"), None)
    parameters = [name for name in columns if re.match(r"param[\s_]", name, re.IGNORECASE)]
    labels = [name for name in columns if roles.get(name) == "model"]
    if not (labels or printed or parameters):
        labels = [name for name in columns if name not in splits and table[name].type == pa.string()][:1]
    names = []
    for row in range(table.num_rows):
        settings = _literal(printed[row]) if printed else None
        if settings is None:
            settings = {name[6:]: table[name][row].as_py() for name in sorted(parameters) if table[name][row].is_valid}
        name = ", ".join(f"{key}={value}" for key, value in settings.items())
        if labels:
            name = str(table[labels[0]][row].as_py() or "")
        names.append(
            (name or f"row {row}", "_".join(map(str, settings.values())), str(printed[row]) if printed else "")
        )
    shared = Counter(name for name, *_ in names)
    return {
        name if shared[name] == 1 else f"{name} (row {row})": (*others, str(row), f"row {row}")
        for row, (name, *others) in enumerate(names)
    }


def _literal(printed: object) -> dict[str, object] | None:
    """A `params` cell as a dict; None if it holds more than plain values, such as an estimator."""
    try:
        settings = ast.literal_eval(str(printed))
    except (ValueError, SyntaxError, TypeError):
        return None
    return settings if isinstance(settings, dict) else None
