"""`calib advise`."""

import inspect
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from calib._base.errors import GroupQuestion, InputError
from calib.cli import options

_LEARNER = "A name or an import path, with any keys: 'knn(n_neighbors=1)'. Or an estimator in a file: models.py:name."


def advise(
    n: Annotated[int | None, Option("--n", metavar="N", help="Your rows, for an answer from the atlas.")] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="Your table, to simulate on.")] = None,
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    groups: Annotated[str | None, Option(metavar="COLUMN", help="Says which rows belong together.")] = None,
    a: Annotated[str | None, Option("--a", metavar="LEARNER", help=_LEARNER)] = None,
    b: Annotated[str | None, Option("--b", metavar="LEARNER", help="Its rival.")] = None,
    budget: Annotated[int, Option(metavar="FITS", help="The most fits of each learner that you can afford.")] = 50,
    alpha: Annotated[float, Option(metavar="LEVEL", help="0.01, 0.05 or 0.1.")] = 0.05,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="By default error for classes, and mse otherwise.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave it out; repeat the flag.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="COLUMN", help="A feature that looks like an id.")] = None,
    difference: Annotated[float | None, Option(metavar="D", help="Give the power for this difference.")] = None,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For the simulation on your table.")] = 60,
    seed: Annotated[int, Option(metavar="S", help="Of the simulation.")] = 0,
    workers: options.Workers = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the figure; by default out/advice, or none with --json.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Recommend a test, k and split ratio.

    With --n it answers at once, from an atlas of stored studies. With --data and --label it simulates on your table.
    """
    given = dict(locals())

    import calib

    if out and out.is_file():
        raise InputError(f"out = {str(out)!r} is a file; name a folder")
    try:
        advice = calib.advise(**{key: value for key, value in given.items() if key not in ("out", "as_json")})
    except GroupQuestion as question:
        raise InputError(_with_commands(question.column, question.why, given)) from None
    typer.echo(advice.to_json() if as_json else advice)
    if out or not as_json:
        from calib.figures import save_figure

        files = save_figure(advice.plot(), (out or Path("out", "advice")) / "advice")
        typer.echo(f"\nFigure: {files[0]}", err=True)


def _with_commands(column: str, why: str, given: dict[str, Any]) -> str:
    ignore, keep = ([*(given[key] or []), column] for key in ("ignore", "keep"))
    readings: dict[str, dict[str, Any]] = {
        "Rows with one value belong together": {"groups": column},
        "The rows are independent, and the column is no feature": {"ignore": ignore},
        "The rows are independent, and the column is a feature": {"keep": keep},
    }
    question = (
        f"column {column!r} looks like one of groups, such as patients ({why}). If it is, splits of single rows would "
        "flatter the learners. Say what it is."
    )
    return "\n".join([question, *(f"{case}:\n  {_command(given | keys)}" for case, keys in readings.items())])


def _command(given: dict[str, Any]) -> str:
    words = ["calib", "advise"]
    for key, parameter in inspect.signature(advise).parameters.items():
        if (value := given[key]) != parameter.default:
            flag = f"--{key.removeprefix('as_').replace('_', '-')}"
            for one in value if isinstance(value, list) else [value]:
                words += [flag] if one is True else [flag, str(one)]
    return shlex.join(words)
