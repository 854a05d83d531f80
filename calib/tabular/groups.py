"""Columns that say which rows belong together, such as the visits of one patient."""

import re
from collections.abc import Callable, Collection
from functools import cache
from statistics import NormalDist

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from calib.tabular.cell_values import first_non_number, numbers_in
from calib.tabular.leaks import is_named_as_identifier

Codes = NDArray[np.int32]

_INDIVIDUAL = (
    "patient|subject|subj|participant|person|individual|respondent|user|customer|client|student|speaker|writer|author"
    "|donor|animal|mouse|household|family|mrn|pid|uid|uuid|usubjid"
)
_PLACE = (
    "group|cluster|site|cent(er|re)|hospital|clinic|school|batch|session|study|case|record|sample|specimen|device"
    "|machine|engine|unit|account|document|doc|query|pat|pt"
)
_NUMBER = "(ids?|identifier|no|nr|nbr|num|number|code|key|name|index|idx|hash)"
# The fewest different values with which such a name means groups: a `site` or `group` of a few is an ordinary feature.
_NAMES = {
    rf"(.* )?(({_INDIVIDUAL})s?( ?{_NUMBER})?|({_PLACE}) ?id)|(id|{_NUMBER} of) ({_INDIVIDUAL}|{_PLACE})|id .*": 3,
    rf"({_PLACE})s?|(.* )?({_PLACE}) ?{_NUMBER}": 8,
}
_COUNTS = r"(n|num|number|count|total|has|is|per)( .*)? (?!id$)\w+|.* per .*"  # as n_patients and visits_per_patient
_DATE = r"^(\d{4}[-/.]\d\d?|\d\d?[-/. ]\w+[-/. ]\d{2,4}|\d\d?:\d\d)([-/. T:].*)?$"
_SENTENCE = r"^(\S+\s+){4}"
_DECIMAL = r"^[-+]?\d*[.,]\d+$"
_FEWEST_UNNAMED = 20
_MOST_COMPARED, _MOST_PAIRS = 30, 1000  # of other columns, and of rows
_FALSE_ALARMS = 0.001  # in a table


def group_codes(column: pa.ChunkedArray) -> Codes:
    """Numbered in the order of their first rows, so that the spelling of the values plays no part."""
    return pc.index_in(column, pc.unique(column)).to_numpy()


def likely_groups(table: pa.Table, label: str, settled: Collection[str]) -> dict[str, str]:
    """By column, why it looks like one of groups. The user has said what the `settled` ones are."""
    sizes = {name: found for name in table.column_names if name != label and len(found := _sizes(table[name]))}
    named = [name for name in sizes if name not in settled and len(sizes[name]) >= _fewest_values(name)]
    known = [*named, *(name for name in settled if name in sizes)]
    has_alike_rows = _likeness(table, label)
    unnamed = [
        name for name in sizes if name not in known and _repeats_identifiers(table, name, sizes[name], has_alike_rows)
    ]
    for name in sorted(unnamed, key=lambda name: -len(sizes[name])):
        # A patient's income or postcode repeats only because the patient does.
        if not any(_is_constant_within(table[name], table[other]) for other in known):
            known.append(name)
    return {
        name: f"{len(sizes[name]):,} different values in {table.num_rows:,} rows"
        for name in known
        if name not in settled
    }


def _sizes(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """How often each value occurs; empty unless the column holds text or whole numbers, some of which repeat."""
    filled = column.drop_null()
    is_whole = pa.types.is_floating(column.type) and pc.all(pc.equal(pc.floor(filled), filled)).as_py()
    if not (is_whole or column.type == pa.string() or pa.types.is_integer(column.type)):
        return np.zeros(0, np.int64)
    sizes = pc.value_counts(filled).field("counts").to_numpy()
    return sizes if len(sizes) < len(filled) else sizes[:0]


def _fewest_values(name: str) -> float:
    if is_named_as_identifier(name) and name.casefold().endswith("id"):
        return 3
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
    if re.fullmatch(_COUNTS, words):
        return np.inf
    return next((fewest for pattern, fewest in _NAMES.items() if re.fullmatch(pattern, words)), np.inf)


def _repeats_identifiers(
    table: pa.Table, name: str, sizes: NDArray[np.int64], has_alike_rows: Callable[[str], bool]
) -> bool:
    """Whether its values are shaped like identifiers, and repeat in a way that a measure or a category does not."""
    column, count, rows = table[name].drop_null(), len(sizes), sizes.sum()
    if not _FEWEST_UNNAMED <= count <= 0.9 * rows:
        return False
    is_even = sizes.var() < sizes.mean() / 4 and count > sizes.mean()  # by chance the variance would equal the mean
    if column.type == pa.string():
        values = pc.unique(column)
        is_measure_with_remark = _share(values, _DECIMAL) > 0.5 and first_non_number(column) is not None
        if is_measure_with_remark or _share(values, _DATE) > 0.5 or _share(values, _SENTENCE) > 0.5:
            return False
        is_shaped = _share(values, r"^\S*\d\S*$") > 0.9 or count >= rows / 10
        if is_shaped and (count >= rows / 10 or is_even):
            return True
    else:
        cells = numbers_in(column)
        numbers = np.unique(cells)
        is_serial = numbers[0] % 100 <= 1 and np.ptp(numbers) < 1.25 * count and sizes.max() < rows / 10
        is_long = np.mean(cells < 1000) <= 0.1 and np.mean(numbers % 10 == 0) < 0.5
        is_shaped = numbers[0] >= 0 and (is_serial or is_long)
    return bool(is_shaped and (is_even or _count_runs(column) <= 1.1 * count or has_alike_rows(name)))


def _count_runs(column: pa.ChunkedArray) -> int:
    return pc.sum(pc.not_equal(column[1:], column[:-1])).as_py() + 1


def _share(text: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(text, pattern)).as_py()


def _likeness(table: pa.Table, label: str) -> Callable[[str], bool]:
    """Tells whether rows of one value are clearly closer in another column than rows of neighbouring values are."""
    names = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    compared = list(dict.fromkeys([label, *names]))[:_MOST_COMPARED]
    clearly = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (len(names) * len(compared)))
    shuffled = np.random.default_rng(0).permutation(table.num_rows)  # the file's order would make neighbours alike

    def ranks_of(name: str) -> NDArray[np.int32]:
        return pc.rank(table[name], tiebreaker="min").to_numpy()[shuffled].astype(np.int32)

    @cache
    def others() -> NDArray[np.int32]:
        return np.column_stack([*map(ranks_of, compared)])

    def has_alike_rows(name: str) -> bool:
        order = np.argsort(ranks := ranks_of(name), kind="stable")
        is_same = np.diff(ranks[order]) == 0
        within, between = (
            np.abs(others()[order[pairs + 1]] - others()[order[pairs]])
            for places in (np.flatnonzero(is_same), np.flatnonzero(~is_same))
            for pairs in [places[:: -(-len(places) // _MOST_PAIRS)]]
        )
        error = np.vstack([within, between]).std(axis=0) * np.sqrt(1 / len(within) + 1 / len(between))
        # Ranks of unrelated rows are a third of the table apart. A measure's neighbouring values are close anyway.
        is_closer = between.mean(axis=0) - within.mean(axis=0) > np.maximum(clearly * error, table.num_rows / 15)
        return bool(is_closer[np.not_equal(compared, name)].any())

    return has_alike_rows


def _is_constant_within(column: pa.ChunkedArray, groups: pa.ChunkedArray) -> bool:
    codes = group_codes(groups)
    return len(np.unique(codes.astype(np.int64) * len(codes) + group_codes(column))) == codes.max() + 1
