"""`calib run`."""

from pathlib import Path
from typing import Annotated

import typer

from calib.cli import options
from calib.cli.plot import present


def run(
    study: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: options.Out = None,
    trials: options.Trials = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would take.")] = False,
) -> None:
    """Run a study from its TOML file.

    It prints the summary, and writes Parquet files, figures and a report.
    """
    import calib
    from calib.cli.watching import watching

    out = out or Path("out", study.stem)
    with watching(None if dry_run else out) as progress:
        checked = calib.Study.read(study, trials=trials, seed=seed)
        if dry_run:
            print(calib.forecast(checked, workers=workers))
            return
        result = calib.run(checked, out, workers=workers, executor=scheduler, progress=progress)
    present(result)
