"""`calib reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from calib.cli import options


def reproduce(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A study from `calib list`, or the folder of a copy.")],
    out: options.Out = None,
    trials: options.Trials = None,
    seed: options.Seed = None,
    assignments: options.Set = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table that is not shipped: Pima, for dietterich.")
    ] = None,
) -> None:
    """Run a shipped study, such as dietterich or nadeau-bengio.

    It prints a few conclusions, and the published claims that do not agree. The tables and figures are in its report.
    """
    from calib._base.assignments import parse_assignments
    from calib.cli.watching import watching
    from calib_experiments import report, reproduction

    overrides = parse_assignments(assignments or [])
    is_changed = any(key.removeprefix("study.") not in ("trials", "seed") for key in overrides)
    out = out or Path("out", Path(name).resolve().name + "-changed" * is_changed)
    with watching(out) as progress:
        _, findings = reproduction.reproduce(
            name,
            out,
            trials=trials,
            seed=seed,
            workers=workers,
            executor=scheduler,
            progress=progress,
            data=data,
            overrides=overrides,
        )
    print(report.conclusions_text(findings), f"Report: {out / 'report.md'}", sep="\n")
