"""A results folder that joins several studies, and tables of a script's own. The shipped studies store through it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from calib._base.citations import CITATIONS
from calib._base.errors import InputError, UserCodeError, unknown
from calib.results.result import Result
from calib.storage import folder
from calib.storage.provenance import provenance
from calib.storage.summary_columns import MEASURED_COLUMNS, TEST_COLUMNS
from calib.study.study import Extent

PARTS = "parts"


def trials_and_seed(trials: int | None, seed: int | None) -> tuple[int, int]:
    """Checked as a study's are, with its defaults for None."""
    given = {key: value for key, value in {"trials": trials, "seed": seed}.items() if value is not None}
    extent = Extent.from_keys(given)
    return extent.trials, extent.seed


@contextmanager
def joining(parts: dict[str, Result], out: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold `out` while the block runs studies in `out`/parts and adds them to `parts`; then write their one summary."""
    with ExitStack() as stack:
        claimed = stack.enter_context(folder.claim(out, identity, 0))
        try:
            yield
        except (InputError, UserCodeError):
            if (out / PARTS).exists():
                stack.close()  # the claim would take this folder for an empty one, and give it up
            raise
        (out / folder.TRIALS).rmdir()
        _write_summary(parts, claimed, identity)


def citing(result: Result, keys: Sequence[str]) -> Result:
    """The result, with these works of references.bib stored in its summary for `methods` and the report to cite."""
    for key in keys:
        if key not in CITATIONS:
            raise unknown("citation", key, CITATIONS)
    metadata = {key.decode(): value.decode() for key, value in result.summary.schema.metadata.items()}
    folder.write_table(result.folder / folder.SUMMARY, result.summary, metadata | {"cites": json.dumps([*keys])})
    return Result(result.folder)


def write_table(path: Path, table: pa.Table, study_text: str) -> None:
    """Write a table with the provenance that every Parquet file of a result has."""
    folder.write_table(path, table, provenance(study_text))


def _metadata(study_text: str, **more: Any) -> dict[str, str]:
    return provenance(study_text) | {key: json.dumps(value) for key, value in more.items()}


def stored_table(path: Path, study_text: str) -> pa.Table | None:
    """The table in a file, if it is whole and came from this study."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read()
    except (OSError, pa.ArrowException):
        return None
    return table if (table.schema.metadata or {}).get(b"study") == study_text.encode() else None


def _write_summary(parts: dict[str, Result], out: folder.Folder, identity: dict[str, Any]) -> None:
    """Write one summary of all the parts. Their trials stay in their own folders."""
    tables = [part.summary.append_column("part", pa.repeat(name, len(part.summary))) for name, part in parts.items()]
    table = pa.concat_tables(tables, promote_options="permissive")
    last = [*TEST_COLUMNS, *MEASURED_COLUMNS]
    table = table.select([*(name for name in table.column_names if name not in last), *last])
    studies = {name: part.study for name, part in parts.items()}
    joined = {key: _distinct([study[key] for study in studies.values()]) for key in ("alpha", "problem", "test")}
    text = json.dumps(identity | joined | {"parts": studies})
    resolved = identity | {key: _distinct([part.resolved[key] for part in parts.values()]) for key in joined}
    notes = _distinct([part.notes for part in parts.values()])
    others = _distinct([part.other_versions for part in parts.values()])
    out.add_summary(table, _metadata(text, resolved=resolved, notes=notes, other_versions=others, jobs={}))


def _distinct(lists: list[list[Any]]) -> list[Any]:
    return list({json.dumps(item): item for items in lists for item in items}.values())
