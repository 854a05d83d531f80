"""The Parquet files that a reproduction adds to those of its studies."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import calib
from calib.storage.folder import SUMMARY
from calib.storage.folder import write_table as write_with_metadata
from calib.storage.provenance import provenance
from calib.storage.summary_columns import MEASURED_COLUMNS, TEST_COLUMNS


def write_table(path: Path, table: pa.Table, study_text: str, **metadata: Any) -> None:
    more = {key: json.dumps(value) for key, value in metadata.items()}
    write_with_metadata(path, table, provenance(study_text) | more)


def stored_table(path: Path, study_text: str) -> pa.Table | None:
    """The table in a file, if it is whole and came from this study."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read()
    except (OSError, pa.ArrowException):
        return None
    return table if (table.schema.metadata or {}).get(b"study") == study_text.encode() else None


def join_summaries(parts: dict[str, calib.Result], out: Path, identity: dict[str, Any]) -> None:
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
    write_table(out / SUMMARY, table, text, resolved=resolved, notes=notes, jobs={})


def _distinct(lists: list[list[Any]]) -> list[Any]:
    return list({json.dumps(item): item for items in lists for item in items}.values())
