"""`calib advise`."""

import inspect
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from calib._base.errors import GroupQuestion, InputError
from calib.cli import options

_LEARNER = "The first learner: a name or import path, as in 'knn(n_neighbors=1)', or models.py:name."


def advise(
    n: Annotated[int | None, Option("--n", metavar="N", help="How many rows you have, for a quick answer.")] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="Your table, to simulate on.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    groups: Annotated[str | None, Option(metavar="COLUMN", help="The column that groups rows, as by patient.")] = None,
    a: Annotated[str | None, Option("--a", metavar="LEARNER", help=_LEARNER)] = None,
    b: Annotated[str | None, Option("--b", metavar="LEARNER", help="The second learner.")] = None,
    budget: Annotated[int, Option(metavar="FITS", help="How many times you can afford to train each learner.")] = 50,
    alpha: Annotated[float, Option(metavar="LEVEL", help="The significance level: 0.01, 0.05 or 0.1.")] = 0.05,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="The score; by default error for classes, and mse otherwise.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave this column out. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Learn from this column, though it looks like an id. Repeatable."),
    ] = None,
    difference: Annotated[
        float | None, Option(metavar="D", help="Also give the chance of finding a difference of this size.")
    ] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="How long to simulate on your table.")] = 60,
    seed: Annotated[int, Option(metavar="S", help="The simulation's random seed.")] = 0,
    workers: options.Workers = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder for the figure; by default out/advice, or none with --json."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Recommend a test, and how to split your data for it.

    With --n it answers at once, from stored studies of our benchmark problems (the atlas).
    With --data and --label it simulates on your table.
    """
    given = dict(locals())

    import calib

    if out and out.is_file():
        raise InputError(f"out = {str(out)!r} is a file; name a folder")
    try:
        advice = calib.advise(**{key: value for key, value in given.items() if key not in ("out", "as_json")})
    except GroupQuestion as question:
        raise _with_commands(question.column, question.why, given) from None
    typer.echo(advice.to_json() if as_json else advice)
    if out or not as_json:
        from calib.figures import save_figure

        files = save_figure(advice.plot(), (out or Path("out", "advice")) / "advice")
        typer.echo(f"\nFigure: {files[0]}", err=True)


def _with_commands(column: str, why: str, given: dict[str, Any]) -> GroupQuestion:
    ignore, keep = ([*(given[key] or []), column] for key in ("ignore", "keep"))
    readings: list[dict[str, Any]] = [{"groups": column}, {"ignore": ignore}, {"keep": keep}]
    return GroupQuestion.about(column, why, [_command(given | keys) for keys in readings], on_lines=True)


def _command(given: dict[str, Any]) -> str:
    words = ["calib", "advise"]
    for key, parameter in inspect.signature(advise).parameters.items():
        if (value := given[key]) != parameter.default:
            flag = f"--{key.removeprefix('as_').replace('_', '-')}"
            for one in value if isinstance(value, list) else [value]:
                words += [flag] if one is True else [flag, str(one)]
    return shlex.join(words)
