"""`calib splits`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from calib._base.assignments import parse_assignments
from calib._base.errors import InputError

_Count = Annotated[int | None, Option(metavar="N", help="A key of the test, as in `calib list`.")]
_Share = Annotated[float | None, Option(metavar="SHARE", help="A key of the test.")]
_KEYS = (
    *("k", "repeats", "seeds", "halvings", "bootstraps", "bootstrap_splits"),
    *("test_fraction", "train_fraction", "half_test_fraction", "stratify"),
)


def splits(
    out: Annotated[Path, Option(metavar="FILE", help="The file to write: .csv, .tsv or .parquet.")],
    n: Annotated[int | None, Option("--n", metavar="N", help="Your rows, if they have no groups or strata.")] = None,
    data: Annotated[str | None, Option(metavar="FILE", help="Your table, in place of --n.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="What is predicted. Classes are stratified.")] = None,
    groups: Annotated[str | None, Option(metavar="COLUMN", help="Rows of one group stay together.")] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column that only looks like groups.")] = None,
    test: Annotated[str | None, Option(metavar="NAME", help="By default, that of calib.compare.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="With auc or f1, every fold gets each class.")] = None,
    pos_label: Annotated[str | None, Option(metavar="CLASS", help="The positive class, for f1.")] = None,
    seed: Annotated[int, Option(metavar="S", min=0, help="As rng in calib.compare.")] = 0,
    stratify: Annotated[bool | None, Option(help="Default: if --label holds classes.")] = None,
    k: Annotated[int | None, Option("--k", metavar="N", help="Folds in a repeat, or random splits.")] = None,
    repeats: _Count = None,
    test_fraction: _Share = None,
    train_fraction: _Share = None,
    seeds: _Count = None,
    halvings: _Count = None,
    half_test_fraction: _Share = None,
    bootstraps: _Count = None,
    bootstrap_splits: _Count = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any key of the test. Repeatable.")
    ] = None,
) -> None:
    """Write splits for models that train elsewhere.

    `calib test` reads them back, with predictions added.
    """
    keys: dict[str, Any] = {key: value for key, value in locals().items() if key in _KEYS and value is not None}
    further = parse_assignments(assignments or [])
    if twice := keys.keys() & further.keys():
        raise InputError(f"{min(twice)} is given twice; leave out its --set")
    if (n is None) == (data is None):
        raise InputError("give either --n with the number of rows, or --data with your table")
    if data is None and (label or groups or ignore):
        raise InputError("--label, --groups and --ignore name columns of a table; give --data in place of --n")

    from calib.score_files import writing

    writing.check_format(out)
    units = writing.Units(n or 0) if data is None else writing.read_units(data, label, groups, ignore or [])
    typer.echo(writing.write_splits(out, units, test, keys | further, metric, pos_label, seed))
