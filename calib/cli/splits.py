"""`calib splits`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from calib._base.assignments import parse_assignments
from calib._base.errors import InputError

_KEYS = (
    *("k", "repeats", "seeds", "halvings", "bootstraps", "bootstrap_splits"),
    *("test_fraction", "train_fraction", "half_test_fraction", "stratify"),
)


def splits(
    out: Annotated[Path, Option(metavar="FILE", help="The file to write: .csv, .tsv or .parquet.")],
    n: Annotated[int | None, Option("--n", metavar="N", help="How many rows you have, in place of --data.")] = None,
    data: Annotated[str | None, Option(metavar="FILE", help="Your table; needed for --label and --groups.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that groups rows, as by patient. A group is never split.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column that only looks like groups.")] = None,
    test: Annotated[
        str | None, Option(metavar="NAME", help="The test that you will use; by default as in calib.compare.")
    ] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="With auc or f1, every fold gets each class.")] = None,
    pos_label: Annotated[str | None, Option(metavar="CLASS", help="The positive class, for f1.")] = None,
    seed: Annotated[int, Option(metavar="S", min=0, help="The random seed, as rng in calib.compare.")] = 0,
    stratify: Annotated[
        bool | None, Option(help="Keep the classes' shares in every split. Default: if --label holds classes.")
    ] = None,
    k: Annotated[int | None, Option("--k", metavar="N", help="Folds in a repeat, or random splits.")] = None,
    repeats: Annotated[int | None, Option(metavar="N", help="Repeats of the cross-validation.")] = None,
    test_fraction: Annotated[
        float | None, Option(metavar="SHARE", help="The share of rows that a random split tests.")
    ] = None,
    train_fraction: Annotated[
        float | None, Option(metavar="SHARE", help="The share that it trains on; by default all others.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="paired_bootstrap: training runs of each model.")] = None,
    halvings: Annotated[
        int | None, Option(metavar="N", help="conservative_z: how often the rows are cut in half.")
    ] = None,
    half_test_fraction: Annotated[
        float | None, Option(metavar="SHARE", help="conservative_z: the share of all rows that a half tests.")
    ] = None,
    bootstraps: Annotated[int | None, Option(metavar="N", help="bootstrap_cv: samples drawn with replacement.")] = None,
    bootstrap_splits: Annotated[
        int | None, Option(metavar="N", help="bootstrap_cv: random splits of each sample.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any setting of the test; see `calib list`. Repeatable."),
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
