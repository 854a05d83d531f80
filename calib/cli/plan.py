"""`calib plan`: how much data a comparison needs, from a pilot's files."""

from typing import Annotated, Any

import typer
from typer import Option

from calib.cli.stored_scores import with_file_flags


@with_file_flags(without=("model", "baseline", "correction", "rows_are_datasets"))
def plan(
    flags: Any,
    difference: Annotated[float, Option(metavar="D", help="The smallest true advantage worth finding.")],
    power: Annotated[float, Option(metavar="P", help="The chance of finding it that you want.")] = 0.8,
    seeds: Annotated[
        int | None, Option(metavar="S", help="Training runs of each model; by default as many as needed.")
    ] = None,
    pilot_size: Annotated[
        int | None, Option(metavar="N", help="The pilot's rows, or its groups, if the file does not say.")
    ] = None,
    plot: Annotated[str | None, Option(metavar="FILE", help="Draw the power curve: .png, .pdf or .svg.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say how much data you need to find a difference.

    It goes by a pilot: your first scores or predictions, in a file that `calib test` can read.
    """
    import json

    from calib.planning.files import plan_from_files
    from calib.score_files.verdict import reading

    outcome, found = plan_from_files(flags, difference, power, seeds, pilot_size)
    if plot is not None:
        from calib.figures.canvas import save_as

        save_as(found.plot(), plot)
    if as_json:
        typer.echo(json.dumps(found.to_dict() | {"reading": outcome.roles}, indent=2, allow_nan=False))
    else:
        typer.echo(f"{reading(outcome)}\n{found}")
