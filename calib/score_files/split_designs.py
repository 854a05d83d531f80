"""The design behind a file of test rows: the one that `calib splits` wrote into it, or the one that its lines show."""

from dataclasses import dataclass, replace

import numpy as np

from calib._base import limits
from calib._base.errors import InputError
from calib._base.spelling import plain_name
from calib.comparing.designs import choose_design, fitting_test
from calib.procedures.builtin import TESTS
from calib.procedures.design import Design
from calib.score_files.columns import Column
from calib.score_files.flags import TEST_KEYS, Flags, flag
from calib.score_files.layouts import REPEATS, ScoreFile
from calib.score_files.split_lines import Lines, has_one_key, not_whole, row_ids
from calib.score_files.stamp import Stamp, numbering
from calib.splitting.partitions import Partition
from calib.splitting.pattern import Pattern
from calib.splitting.resamplings import HalvedKFold, KFold, RandomSplitting, Resampling, mean_size
from calib.splitting.splitter import Size


@dataclass(frozen=True)
class Splitting:
    """Checked lines, whose `row` counts from 0 to `n`, and what made them."""

    lines: Lines
    n: int
    n_groups: int | None
    resampling: Resampling
    pattern: Pattern | None = None  # unless only the resampling's own tests fit it
    stamp: Stamp | None = None

    def default_test(self) -> str:
        if self.stamp or self.pattern is None:
            return self.stamp.test if self.stamp else "sharp"
        has_rows = bool(row_ids(self.lines.paired.rows)) or self.pattern.folds == self.pattern.count
        return fitting_test(self.pattern, has_rows)

    def fitted_by(self, name: str) -> Resampling | None:
        """The resampling as that test reads it, if its formula fits."""
        test = TESTS[name]
        if type(self.resampling) in test.resamplings and not {*self.resampling.changed_keys()} & {*test.without}:
            return self.resampling
        reading = test.reading_of(self.pattern) if self.pattern else None
        if isinstance(reading, RandomSplitting):
            return _random_splits(reading.k, mean_size(self.resampling.estimate_splitter(self.n)), self.n)
        return reading

    def design(self, flags: Flags) -> Design:
        if flags.test not in TESTS or (resampling := self.fitted_by(flags.test)) is None:
            raise InputError(
                f"{flags.test} does not fit the file's splits ({self.pattern or self.resampling.in_words}); leave "
                f"--test out, or use one of: {', '.join(filter(self.fitted_by, TESTS))}"
            )
        test = TESTS[flags.test]
        if test.needs != "splits" and resampling.keys().get("repeats", 1) > 1 and not row_ids(self.lines.paired.rows):
            raise InputError(f"{flags.test} follows each row through the repeats; add a column `row` that names it")
        keys = self.stamp.keys if self.stamp and self.stamp.test == flags.test else {}
        keys = {key: value for key, value in keys.items() if key in test.model_fields}
        keys |= flags.given(*TEST_KEYS)
        return replace(choose_design(flags.test, keys, self.n_groups is not None, flags.null), resampling=resampling)


def _random_splits(count: int, size: Size, n: int) -> Resampling:
    """Of exactly these sizes, whatever the groups."""
    fractions = {"test_fraction": size.n_test / n, "train_fraction": min(size.n_train, n - size.n_test) / n}
    return RandomSplitting.from_keys({"k": count, "split_groups": False} | fractions)


def find_splitting(lines: Lines, training: ScoreFile | None, flags: Flags) -> Splitting:
    file = lines.paired.rows
    written = {plain_name(name): file.columns[name] for name in file.named("design")}
    found = _stamped(lines, written, training) if "design" in written else _inferred(lines, training, flags)
    size = mean_size(found.resampling.estimate_splitter(found.n))
    for key, value in {"k": found.resampling.keys().get("k", 2), **size._asdict()}.items():
        if (given := getattr(flags, key)) is not None and abs(given - value) > (key != "k"):
            raise InputError(f"{flag(key)} = {given:g}, but the file's splits have {value}; leave it out")
    return found


def _stamped(lines: Lines, written: dict[str, Column], training: ScoreFile | None) -> Splitting:
    if written["design"].count > 1:
        raise not_whole("the column `design` should be the same in every line; the lines may come from several files")
    file, stamp = lines.paired.rows, Stamp.of(written["design"].text(0))
    limits.enforce("n", stamp.n, limits.ROWS)
    resampling = choose_design(stamp.test, stamp.keys, False).resampling
    expected, first = numbering(resampling, stamp.n), resampling.splitters(stamp.n)[0]
    _check_count(lines, expected)
    if stamp.groups and lines.group is None:
        raise InputError(f"these splits were drawn for {stamp.groups:,} groups; keep the column `group`")
    rows = file.columns[row_ids(file)[0]]
    start = _first_row(stamp, lines, rows)
    for line in np.flatnonzero(~np.isin(rows.numbers - (start or 0), np.arange(stamp.n)))[:1]:
        raise not_whole(f"{lines.where(line, 'example')} at {lines.where(line)} is none of the rows 0 to {stamp.n - 1}")
    main = lines.take(np.flatnonzero(lines.split < first.n_splits))
    if isinstance(first, Partition):
        if fault := main.fault_as_folds(expected[first.n_splits - 1][1] + 1):
            raise not_whole(fault)
    elif not stamp.groups:
        main.check_sizes(mean_size(first).n_test)
    lines.check_rows()
    is_altered = False
    if training is not None:
        split, trained = lines.training_rows(training)
        is_altered = stamp.checksum(split, np.nan_to_num(trained.numbers) - (start or 0)) != stamp.train
    if start is None or is_altered:
        raise not_whole("a row is missing, or a row, fold or group was changed, since `calib splits` wrote them")
    lines = replace(lines, row=(rows.numbers - start).astype(np.intp))
    if "order" in written:
        order = written["order"].codes
        lines = replace(lines, group=None if lines.group is None else order).take(np.lexsort((order, lines.split)))
    pattern, count = None, len(expected)
    if type(resampling) is RandomSplitting:
        pattern = Pattern(count, None, True, False)
    elif isinstance(first, Partition) and first.n_splits == count and not isinstance(resampling, HalvedKFold):
        pattern = _folds(count, expected[-1][1] + 1)
    n_groups = stamp.groups or (None if lines.group is None else int(lines.group.max()) + 1)
    return Splitting(lines, stamp.n, n_groups, resampling, pattern, stamp)


def _check_count(lines: Lines, expected: list[tuple[int, int]]) -> None:
    file, count = lines.paired.rows, len(lines.sizes)
    starts, fault = (
        np.searchsorted(lines.split, range(count)),
        f"the file has {count} splits of {len(expected)} written",
    )
    if count > len(expected):
        raise not_whole(f"{fault}; the smallest is at {lines.where(starts[lines.sizes.argmin()])}")
    if count < len(expected):
        keys = (file.columns[name].numbers[starts].tolist() for name in file.named("repeat", "fold"))
        repeat, fold = min({*expected} - {*zip(*keys, strict=True)})
        raise not_whole(
            f"{fault}, and repeat = {repeat}, fold = {fold} is missing; to test whole repeats without it, remove the "
            "column `design`"
        )


def _first_row(stamp: Stamp, lines: Lines, rows: Column) -> int | None:
    """0, or 1 where the rows were renumbered as R counts them; None if the lines are not those that were written."""
    if not rows.is_within(0, stamp.n) or len(rows.finite) < len(rows):
        return None
    shifted = {start: rows.numbers.astype(np.intp) - start for start in (0, 1)}
    fitting = (start for start, row in shifted.items() if stamp.checksum(lines.split, row, lines.group) == stamp.check)
    return next(fitting, None)


def _folds(count: int, k: int) -> Pattern:
    return Pattern(count, k, True, count == k)


def _inferred(lines: Lines, training: ScoreFile | None, flags: Flags) -> Splitting:
    """Folds if the lines bear that out. Only the number of training rows can make random splits of them."""
    file, sizes = lines.paired.rows, lines.sizes
    count, n, has_ids = len(sizes), int(lines.row.max()) + 1, bool(row_ids(file))
    n_groups, n_train = None if lines.group is None else int(lines.group.max()) + 1, _n_train(lines, training, flags)
    if has_ids and 2 * len({np.sort(rows).tobytes() for rows in np.split(lines.row, np.cumsum(sizes)[:-1])}) <= count:
        raise InputError(
            "the same rows are tested in several splits, as when one seed is reused; shuffle the rows anew for each "
            f"repeat, or for runs on one test set give --column {file.named('repeat', 'fold', 'seed')[0]}=seed"
        )
    k = _folds_in_repeat(lines)
    fault, is_halved = lines.fault_as_folds(k), bool(file.half) and len(file.named("fold")) > 1
    if n_train is not None and not fault and abs(n_train - (usual := n * (k - 1 - is_halved * k / 2) / k)) > 1.5:
        fault = f"they train on {n_train} rows, where folds of these {n:,} rows train on {usual:.0f}"
    if fault and has_one_key(file) and n_train is not None:
        if lines.group is None:
            lines.check_sizes(int(np.bincount(sizes).argmax()))
        if has_ids:
            lines.check_rows()
        size = Size(n_train, round(sizes.mean()))
        n = max(n, sum(size))
        return Splitting(lines, n, n_groups, _random_splits(count, size, n), Pattern(count, None, True, False))
    if fault:
        raise not_whole(fault + "; if these are random splits, give --n-train" * has_one_key(file))
    if has_one_key(file) and not (has_ids or flags.k or n_train or "fold" in "".join(file.named("fold")).casefold()):
        raise InputError(
            f"no column names the rows, so the {count} splits could be folds or random splits; give --k with the folds "
            "in one repeat, or --n-train"
        )
    lines.check_rows()
    resampling = (HalvedKFold if is_halved else KFold).from_keys({"k": k // (1 + is_halved), "repeats": count // k})
    return Splitting(lines, n, n_groups, resampling, None if is_halved else _folds(count, k))


def _folds_in_repeat(lines: Lines) -> int:
    file, starts = lines.paired.rows, np.searchsorted(lines.split, range(len(lines.sizes)))
    if has_one_key(file):  # as many as it takes to test all the rows
        return int(np.searchsorted(np.cumsum(lines.sizes), lines.row.max() + 1 - lines.sizes.min() / 2)) + 1
    repeats = file.codes(*REPEATS)[starts]
    halves = file.columns[file.half].codes[starts] if file.half else 0
    counts = np.bincount(runs := repeats * (np.max(halves) + 1) + halves)
    if counts.min() != counts.max() or np.max(halves) > 1:
        short = lines.where(starts[counts[runs].argmin()], *REPEATS)
        raise not_whole(f"{short} lacks a fold" + ", or has other than two halves" * bool(file.half))
    return int(np.bincount(repeats)[0])


def _n_train(lines: Lines, training: ScoreFile | None, flags: Flags) -> int | None:
    if training is not None:
        return round(len(lines.training_rows(training)[0]) / len(lines.sizes))
    if (stored := lines.paired.mean_size("n_train")) is not None:
        return round(stored)
    if flags.n_train is not None and not 1 <= flags.n_train <= limits.ROWS:
        raise InputError(f"--n-train = {flags.n_train:g}: should be a number of rows, from 1 to {limits.ROWS:,}")
    return None if flags.n_train is None else round(flags.n_train)
