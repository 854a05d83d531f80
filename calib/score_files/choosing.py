"""What a row of a file is, and which test fits it where the user names none."""

import numpy as np

from calib.procedures.declaration import Test
from calib.score_files.arrangements import per_repeat
from calib.score_files.flags import Doubt, Flags, Question, one_of
from calib.score_files.grades import named_as_scores
from calib.score_files.layouts import SPLIT_KEYS, ScoreFile, split_headings
from calib.score_files.names import is_id
from calib.score_files.pairing import Paired
from calib.score_files.roles import roles_by_name


def has_test_rows(file: ScoreFile, flags: Flags, test: type[Test] | None) -> bool:
    """Whether it has a line for each test row of each split, and is to be read so."""
    named = roles_by_name(file, flags)
    if file.named("design"):  # but one split with seeds of the user's own is a test set like any other
        return named.count("seed") == 1 or named.count("repeat", "fold") > 1
    on_splits = test is not None and test.needs == "splits"
    # Random splits differ in their repeat alone, as do seeds on one test set.
    could_be_random = on_splits or flags.n_train or (test is None and "fold" in file.columns)
    has_folds = named.count("fold") > 1 if on_splits else _has_folds(named)
    if not (has_folds or (could_be_random and named.count("repeat") > 1)):
        return False
    if test and not on_splits:
        return test.takes("folds")
    if named.named("truth", "example") or (test is None and _are_flags(named)):
        return True
    ids = [name for name in file.columns if is_id(name) and named.roles.get(name, "key") == "key" and name != "index"]
    start_again = (named.codes("fold") == np.arange(len(file)) % named.count("fold")).all() and "row" not in ids
    is_long = len(file) >= 2 * named.count("model", "metric", "dataset", *SPLIT_KEYS)
    return bool(is_long and (named.named("label", "class") or (ids and not start_again)))


def _has_folds(named: ScoreFile) -> bool:
    """A benchmark's `split` into dev and test is none."""
    columns = {name: named.columns[name] for name in named.named("fold")}
    return any(one.count > 1 and (one.is_numbered or "fold" in name.casefold()) for name, one in columns.items())


def _are_flags(named: ScoreFile) -> bool:
    """Whether the columns that are named as scores, or else all that could be, hold only 0 and 1."""
    names = [name for name in named.columns if named.roles.get(name, "score") == "score"]
    names = [name for name in names if named.columns[name].is_numeric and not is_id(name)]
    scores = named_as_scores({name: named.columns[name] for name in names}) or names
    return bool(scores) and all(named.columns[name].is_flags for name in scores)


def likely_unit(file: ScoreFile, flags: Flags) -> str:
    """Going by the columns' names and the flags."""
    named = roles_by_name(file, flags)
    is_log = any(is_id(name, of_items=True) for name in file.columns) or (
        "row" in file.columns and named.count("repeat") > 1
    )
    is_likely = (named.named("label", "group") or is_log or _are_flags(named)) and not _has_folds(named)
    if named.named("truth", "example") or is_likely:
        return "example"
    if flags.rows_are_datasets or (named.count("dataset") > 1 and flags.dataset is None):
        return "data set"
    if named.named("fold") or split_headings(list(file.columns)) or flags.k or flags.n_train or named.named("n_train"):
        return "split"
    reason = "no column says whether the rows are examples of one test set, folds or data sets, so no test is chosen"
    folds = (("test", "corrected_kfold_t"), ("k", len(file) // named.count("model", "metric")))
    raise Question(Doubt(reason, [*one_of("test", ["paired_bootstrap"]), folds, (("rows_are_datasets", True),)]))


def fitting_test(paired: Paired, flags: Flags, unit: str) -> str:
    """For a file with a row per example, split or data set."""
    file = paired.rows
    if unit == "data set":
        return "friedman" if len(paired.scores) > 2 or flags.plot else "wilcoxon"
    if unit == "example":
        if flags.k:
            return "rowwise_cv"
        if file.count("repeat") > 1:
            reason = (
                f"{file.named('repeat')[0]!r} could count repeats of a cross-validation, whose folds --k must then "
                "give, or training seeds on one test set"
            )
            raise Question(Doubt(reason, [*one_of("k", [5]), *one_of("test", ["paired_bootstrap"])]))
        return "paired_bootstrap"
    if file.half and len(file.named("fold")) > 1:
        return "sharp"
    if file.half:
        reason = f"{file.half!r} could name the test rows of two-fold cross-validation, or the halves of SHARP"
        raise Question(Doubt(reason, one_of("test", ["corrected_kfold_t", "sharp"])))
    if flags.k or (per_repeat(paired) or 1) > 1:
        return "corrected_kfold_t"
    if flags.n_train or flags.n_test or file.named("n_train"):
        return "corrected_t"
    reason = (
        f"the file does not say how its {len(paired)} splits were made; give --k with the folds in one repeat, or for "
        "random splits --n-train and --n-test"
    )
    raise Question(Doubt(reason, one_of("k", [len(paired)])))
