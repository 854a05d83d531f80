"""Files as columns, with the roles that a known tool's layout gives them."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from calib._base.errors import InputError
from calib._base.spelling import plain_name
from calib.score_files.columns import Column, row_codes
from calib.score_files.grades import with_grades_as_numbers
from calib.score_files.names import is_plain, is_prediction, listed, metric_in, named_role
from calib.tabular.cell_values import numbers_in
from calib.tabular.reader import read_sheet

REPEATS = ("repeat", "seed")
SPLIT_KEYS = (*REPEATS, "fold")
KEYS = ("dataset", *SPLIT_KEYS, "example")  # in the order in which they sort the rows
_WEKA = {"keydataset": "dataset", "keyrun": "repeat", "keyfold": "fold", "keyscheme": "model"}
# The columns of `calib splits`, and the name that pandas melts the models into
_WRITTEN = {"repeat": "repeat", "fold": "fold", "row": "example", "copy": "example", "group": "group"}
_WRITTEN |= dict.fromkeys(("design", "half", "order", "role"), "design") | {"variable": "model"}
_SEARCH = re.compile(r"split(\d+)[\s_-]test[\s_-](.+)", re.IGNORECASE)


@dataclass(frozen=True)
class ScoreFile:
    columns: dict[str, Column]
    roles: dict[str, str]
    index: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # the labels of rows that sum up the others
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # other names of models
    is_search: bool = False  # scikit-learn's `cv_results_`

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def named(self, *roles: str) -> list[str]:
        """The columns with these roles, in the order of the roles."""
        return [name for role in roles for name in self.columns if self.roles.get(name) == role]

    def codes(self, *roles: str) -> np.ndarray:
        """Each row's number, from 0, among the combinations of the columns with these roles."""
        return row_codes((self.columns[name] for name in self.named(*roles)), len(self))

    def count(self, *roles: str) -> int:
        return self.distinct(*self.named(*roles))

    def distinct(self, *names: str) -> int:
        """How many combinations of these columns' cells occur."""
        return int(row_codes((self.columns[name] for name in names), len(self)).max()) + 1

    @property
    def half(self) -> str | None:
        """The key that says which half of the rows a split lies in."""
        return next((name for name in self.named("fold") if plain_name(name) == "half"), None)

    def split_codes(self) -> np.ndarray:
        """Each row's split, from 0: by repeat, then by half, then by fold."""
        names = [*self.named(*REPEATS), *sorted(self.named("fold"), key=lambda name: name != self.half)]
        return row_codes((self.columns[name] for name in names), len(self))

    def tells_rows_apart(self, *more: str) -> bool:
        """Whether the model, the metric and the keys do, with these further columns."""
        return self.distinct(*self.named("model", "metric", *KEYS), *more) == len(self)

    def take(self, rows: np.ndarray) -> "ScoreFile":
        used = {name: column for name, column in self.columns.items() if self.roles.get(name) != "ignore"}
        return replace(self, columns={name: column.take(rows) for name, column in used.items()})

    def plus(self, name: str, column: Column, role: str) -> "ScoreFile":
        return replace(self, columns=self.columns | {name: column}, roles=self.roles | {name: role})


def read_files(paths: tuple[str, ...]) -> ScoreFile:
    """One file; or one for each model, which then goes by its file's name."""
    files = [_read(path) for path in paths]
    if len(files) == 1:
        return _known_layout(files[0])
    stems = [re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", Path(path).name) for path in paths]
    if len(set(paths)) < len(paths):
        raise InputError("a file is named twice; give one for each model")
    shared = [name for name in files[0].columns if all(name in file.columns for file in files)]
    # tree.csv may call its scores tree, or tree_rmse.
    tables = [
        {
            name if name in shared else name.replace(stem, "").strip(" _-.") or "score": column
            for name, column in file.columns.items()
        }
        for stem, file in zip(stems, files, strict=True)
    ]
    names = list(dict.fromkeys(name for table in tables for name in table))
    odd = [name for name in names if not all(name in table for table in tables)]
    if odd and not any(metric_in(name) or is_plain(name) or is_prediction(name) for name in {*names} - {*odd}):
        raise InputError(f"only some of the files have {listed(odd)}; they need the same columns")
    blanks = [Column.of([""], np.full(len(file), -1)) for file in files]  # a log has a field only where it applies
    columns = {
        name: Column.stacked([table.get(name, blank) for table, blank in zip(tables, blanks, strict=True)])
        for name in names
    }
    joined = _known_layout(ScoreFile(columns, {}, files[0].index, sum((file.left_out for file in files), ())))
    if any(
        joined.roles.get(name, named_role(name)) == "model" and one.count > 1 for name, one in joined.columns.items()
    ):
        return joined
    models, seeds = _named_by(paths, stems)
    source = np.repeat(range(len(files)), [*map(len, files)])
    if any(seeds) and "seed" not in map(named_role, columns):
        joined = joined.plus("(seed)", Column.of(seeds, source), "seed")
    return joined.plus("(file)", Column.of(models, source), "model")


def _named_by(paths: tuple[str, ...], stems: list[str]) -> tuple[list[str], list[str]]:
    """Each file's model and seed, as in tree_seed3.csv. The harness's samples_TASK_DATE.jsonl go by their folders."""
    folders = [Path(path).absolute().parent.name for path in paths]
    if len(set(folders)) > 1 and all(stem.startswith("samples_") for stem in stems):
        return folders, []
    names = stems if len(set(stems)) == len(paths) else list(paths)
    parts = [[*re.split(r"(?i)[/_.-]?seed[_=-]?(\d+)", name, maxsplit=1), "", ""] for name in names]
    models = [part[0] + part[2] for part in parts]
    return (models, [part[1] for part in parts]) if 1 < len(set(models)) < len(paths) else (names, [])


def _read(path: str) -> ScoreFile:
    sheet = read_sheet(path)
    flat = [one.name for one in sheet.table.schema if not one.type.num_fields]  # a list is no score and no key
    columns = {name: Column(sheet.written[name], numbers_in(sheet.table[name])) for name in flat}
    return ScoreFile(columns, {}, sheet.index, sheet.left_out)


def _known_layout(file: ScoreFile) -> ScoreFile:
    file = replace(file, columns=with_grades_as_numbers(file.columns))
    plain = {plain_name(name): name for name in file.columns}
    if {"row", "design"} <= set(plain) and any("check=" in label for label in file.columns[plain["design"]].labels):
        return replace(file, roles={plain[name]: role for name, role in _WRITTEN.items() if name in plain})
    if "keyscheme" in plain:
        return _weka(file, plain)
    if sum(bool(_SEARCH.fullmatch(name)) for name in file.columns) > 1:
        return _search(file, plain)
    if {"id", "id2"} <= set(plain):  # tidymodels
        return replace(file, roles={plain["id"]: "repeat"})
    if "id" in plain and re.fullmatch(r"Fold\d+", file.columns[plain["id"]].text(0)):
        return replace(file, roles={plain["id"]: "fold"})
    if {"pred", "obs"} <= set(plain):  # caret
        file = replace(file, roles={plain["obs"]: "truth"})
    if column := file.columns.get(plain.get("resample", "")):  # caret's Fold1.Rep2 holds two keys
        repeats = [re.sub(r"^Fold\d+\.(?=Rep\d+$)", "", label) for label in column.labels]
        if 2 * len(set(repeats) & set(column.labels)) < len(repeats):
            return file.plus("(repeat)", Column.of(repeats, column.codes), "repeat")
    return file


def _weka(file: ScoreFile, plain: dict[str, str]) -> ScoreFile:
    """Weka Experimenter's CSV. A model is a scheme with its options."""
    schemes, given = file.columns[plain["keyscheme"]], file.columns.get(plain.get("keyschemeoptions", ""))
    _, firsts, codes = np.unique(row_codes(filter(None, [schemes, given]), len(file)), True, True)
    models = [(schemes.text(row), given.text(row).strip("'") if given else "") for row in firsts]
    shared = Counter(scheme.rpartition(".")[2] for scheme, _ in models)
    aliases: dict[str, tuple[str, ...]] = {}
    for scheme, options in models:
        short, longer = scheme.rpartition(".")[2], scheme.removeprefix("weka.classifiers.")
        name = short if shared[short] == 1 else f"{longer} {options}".strip()
        aliases[name] = (f"{scheme} {options}", f"{short} {options}", scheme, longer)
    remarks = [
        key for key, name in plain.items() if key.startswith(("key", "datetime")) or not file.columns[name].is_numeric
    ]
    roles = {plain[key]: _WEKA.get(key, "ignore") for key in remarks}
    return replace(file, roles=roles, aliases=aliases).plus(plain["keyscheme"], Column.of([*aliases], codes), "model")


def _search(file: ScoreFile, plain: dict[str, str]) -> ScoreFile:
    """A row per candidate, named like "degree=2, kernel=poly", with the aliases "2_poly", its `params` and its row."""
    splits = [name for name in file.columns if _SEARCH.fullmatch(name)]
    roles = {name: role if (role := named_role(name)) in ("dataset", "model") else "ignore" for name in file.columns}
    file = replace(file, roles=roles | dict.fromkeys(splits, "score"), is_search=True)
    if file.named("model") and file.tells_rows_apart():
        return file
    parameters = sorted(name for name in file.columns if re.match(r"param[\s_]", name, re.IGNORECASE))
    names = []
    for row in range(len(file)):
        printed = file.columns[plain["params"]].text(row) if "params" in plain else ""
        settings = {name[6:]: text for name in parameters if (text := file.columns[name].text(row))}
        with suppress(ValueError, SyntaxError, TypeError):  # it may hold more than plain values, such as an estimator
            settings = dict(ast.literal_eval(printed))
        name = ", ".join(f"{key}={value}" for key, value in settings.items())
        names.append((name or f"row {row}", "_".join(map(str, settings.values())), printed))
    shared = Counter(zip((name for name, *_ in names), datasets := file.codes("dataset"), strict=True))
    labels = [
        name if shared[name, datasets[row]] == 1 else f"{name} (row {row})" for row, (name, *_) in enumerate(names)
    ]
    aliases = {label: (*names[row][1:], str(row), f"row {row}") for row, label in enumerate(labels)}
    return replace(file, aliases=aliases).plus(
        plain.get("params", "(row)"), Column.of(labels, np.arange(len(file))), "model"
    )


def split_headings(names: list[str]) -> dict[str, str]:
    """Of the columns headed like fold1, split0_test_rmse or 1, the metric that each names, if there are several."""
    matches = (
        re.fullmatch(r"(?i)(?:split|fold|run|seed|rep|repeat|cv)?[\s_-]?\d+(?:[\s_-]test[\s_-](.+))?", name)
        for name in names
    )
    found = {match[0]: match[1] or "score" for match in matches if match}
    return found if len(found) > 1 else {}
