"""One reading of a score file, checked against the test; or a question, with the command for each likely reading."""

import re
from dataclasses import replace
from itertools import islice, product
from typing import TYPE_CHECKING, NamedTuple

from calib._base.errors import InputError
from calib.procedures.builtin import DECLARED
from calib.procedures.declaration import Test
from calib.score_files.arrangements import FILE_TESTS, file_test, unit_of
from calib.score_files.choosing import fitting_test, has_test_rows, likely_unit
from calib.score_files.class_columns import settle_class_columns
from calib.score_files.flags import Doubt, Flags, Question, as_role, one_of
from calib.score_files.grades import is_graded
from calib.score_files.layouts import SPLIT_KEYS, ScoreFile
from calib.score_files.logs import settle_log
from calib.score_files.names import listed, metric_in, named_role, words
from calib.score_files.pairing import Paired, in_key_order, pair, with_own_seeds
from calib.score_files.roles import Reading, find_keys
from calib.score_files.score_roles import find_scores
from calib.score_files.split_lines import Lines, with_written_metric, without_training
from calib.score_files.summary_rows import without_summaries

if TYPE_CHECKING:
    from calib.score_files.split_designs import Splitting


class Read(NamedTuple):
    roles: dict[str, str]
    paired: Paired
    flags: Flags  # with the test and the metric that the file chose
    splitting: "Splitting | None"  # of a file with a line for each test row of each split


def read_or_ask(file: ScoreFile, flags: Flags) -> Read:
    """A question lists only commands that were tried, if any of those works."""
    try:
        return _read(file, flags)
    except Question as raised:
        question = raised
    budget = iter(range(min(100, 2_000_000 // len(file))))

    def first_working(readings: list[Flags]) -> Flags | None:
        for reading, _ in zip(readings, budget, strict=False):
            try:
                _read(file, reading)
                return reading
            except InputError as error:
                if isinstance(error, Question) and (working := first_working(_answered(reading, error)[:2])):
                    return working
        return None

    working = filter(None, (first_working([reading]) for reading in _answered(flags, question)))
    raise question.with_commands(flags, [*islice(working, 5 if len(question.doubts) == 1 else 3)])


def _answered(flags: Flags, question: Question) -> list[Flags]:
    """The likeliest combinations of an answer to each doubt."""
    choices = islice(product(*(enumerate(doubt.answers) for doubt in question.doubts)), 10_000)
    likeliest = sorted(choices, key=lambda choice: sum(rank for rank, _ in choice))[:40]
    return [flags.answered(sum((answer for _, answer in choice), ())) for choice in likeliest]


def _read(file: ScoreFile, flags: Flags) -> Read:
    test, training = DECLARED.get(flags.test), None
    counts = [column.numbers for column in file.columns.values() if column.is_numeric and not column.is_fractional]
    if test and test.needs == "right or wrong" and len(file) <= 4 and any(numbers.max() > 4 for numbers in counts):
        raise InputError(f"this looks like a table of counts; {flags.test} needs a row for each example, with 1 or 0")
    if has_splits := has_test_rows(file, flags, test):
        (file, training), unit = without_training(file, flags), "example"
        flags = with_written_metric(file, flags)
    else:
        unit = unit_of(file_test(flags.test)) if test else likely_unit(file, flags)
    reading = _with_roles(file, flags, unit)
    file, flags, has_seeds = reading.file, reading.flags, unit == "example" and not has_splits
    _check_roles(file, flags, None if has_splits else test, unit)
    paired = in_key_order(without_summaries(pair(file, flags, unit, has_seeds), flags), unit)
    if unit == "example" and not (file.named("truth") or flags.y_true):
        _check_not_predictions(paired, flags, file.named("score"), has_splits and not _names_scores(file, test))
    splitting = None
    if has_splits:
        from calib.score_files.split_designs import find_splitting  # late, since it loads Numba

        splitting = find_splitting(Lines.of(paired, flags.k), training, flags)
        flags = replace(flags, test=flags.test or splitting.default_test())
    else:
        flags = replace(flags, test=flags.test or fitting_test(paired, flags, unit))
        _check_rows(paired, flags, DECLARED[flags.test])
        paired = with_own_seeds(paired) if has_seeds else paired
    _check_scores(paired, flags, reading)
    return Read({name: file.roles[name] for name in file.columns if not name.startswith("(")}, paired, flags, splitting)


def _with_roles(file: ScoreFile, flags: Flags, unit: str) -> Reading:
    reading = Reading(file, flags, unit)
    if unit == "example":
        settle_class_columns(reading)
        settle_log(reading)
    find_keys(reading)
    find_scores(reading)
    if reading.doubts:
        raise Question(*reading.doubts)
    return reading


def _names_scores(file: ScoreFile, test: type[Test] | None) -> bool:
    """To name a test on rows' scores says what the columns are, unless `calib splits` asked for predictions."""
    return test is not None and test.needs == "row values" and not file.named("design")


def _check_not_predictions(paired: Paired, flags: Flags, names: list[str], has_splits: bool) -> None:
    """Without true values, predictions would pass for scores, and the model that predicts more would seem to lead."""
    columns = paired.scores.values()
    is_predicted = any({"pred", "prediction", "prob", "proba"} & words(name) for name in names)
    is_scored = all({"score", "result"} & words(name) for name in names) or all(map(is_graded, columns))
    # The tests on one test set are documented to take plain scores, so naming one says what the columns are.
    is_open = has_splits or (not flags.test and all(column.is_flags for column in columns))
    is_unnamed = not (paired.metric or is_scored) and flags.lower_is_better is None
    if (is_open and is_unnamed) or (is_predicted and not any(map(metric_in, names))):
        reason = (
            f"{listed(names)} may hold predictions, but no column is known to have the true values; add one as y_true, "
            "or name it with --y-true; or for scores, such as 1 for a right answer, give --y-true none"
        )
        raise Question(Doubt(reason, one_of("y_true", ["none"])))


def _check_scores(paired: Paired, flags: Flags, reading: Reading) -> None:
    takes_one = DECLARED[flags.test].takes("null")
    if len(paired.scores) == 1 and not (takes_one and flags.a is not None):
        alone = ", or with --a alone gives an interval for one score" * takes_one
        raise InputError(f"the only model is {listed(paired.scores)}; {flags.test} compares two" + alone)
    if not paired.rows.named("truth"):
        paired.numbers()
    names = reading.file.named("score")
    shares = [model for model, one in paired.scores.items() if one.is_within(0, 1) and one.is_fractional]
    percents = [model for model, one in paired.scores.items() if one.is_within(1, 100) and one.size > 10]
    if shares and percents and not set(names) <= set(reading.declared) and flags.metric != "auc":
        reason = (
            f"{listed(percents)} may be in percent, and {listed(shares)} not; write them alike, unless both are meant"
        )
        raise Question(Doubt(reason, as_role(names, "score")))


def _check_roles(file: ScoreFile, flags: Flags, test: type[Test] | None, unit: str) -> None:
    """Refuse a role or a flag that the test cannot honour."""
    for role in ("truth", "group"):
        if len(file.named(role)) > 1:
            raise InputError(f"{listed(file.named(role))} are each given as the {role}; keep one")
    if test and file.named("group") and not test.takes("groups"):
        takers = ", ".join(name for name, other in FILE_TESTS.items() if other.takes("groups"))
        raise InputError(
            f"{flags.test} cannot count the groups in {listed(file.named('group'))}; use one of: {takers}; or, if the "
            f"rows are independent, give --column {file.named('group')[0]}=ignore"
        )
    if flags.pos_label is not None and not file.named("truth"):
        raise InputError("--pos-label needs a column of true values; name it with --y-true")
    sizes = [
        (abs(float(name)), file.columns[name].size) for name in file.named("score") if re.fullmatch(r"-?\d*\.\d+", name)
    ]
    if (
        sizes
        and all(size / 2 < heading < 2 * size for heading, size in sizes)
        and not any(map(named_role, file.columns))
    ):
        raise InputError(
            f"the first row holds scores ({listed(file.named('score'), 3)}); add a header that names the columns"
        )


def _check_rows(paired: Paired, flags: Flags, test: type[Test]) -> None:
    """Refuse a test whose independence the file's keys contradict."""
    file = paired.rows
    if file.named("truth", "example"):
        unit = "example"
    else:
        unit = "split" if file.named("fold") and file.count(*SPLIT_KEYS) == len(paired) else unit_of(test)
    if unit != unit_of(test) and (unit, unit_of(test)) != ("split", "data set"):
        fitting = ", ".join(name for name, other in FILE_TESTS.items() if unit_of(other) == unit)
        raise InputError(
            f"the file has a row per {unit}, going by {listed(file.named('truth', 'example') or file.named('fold'))}, "
            f"and {flags.test} needs one per {unit_of(test)}; use one of: {fitting}"
        )
    if unit == "data set" and not file.named("dataset", *SPLIT_KEYS) and not flags.rows_are_datasets:
        reason = "no column names the data sets; if the rows are folds of one data set, use --test corrected_kfold_t"
        raise Question(Doubt(reason, one_of("rows_are_datasets", [True])))
