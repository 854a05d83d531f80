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
    assignments: options.Set = None,
    precision: Annotated[
        float | None, typer.Option(metavar="SE", help="Add trials until every standard error is below this.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate what the run would take.")] = False,
) -> None:
    """Measure tests' Type I error and power by simulation.

    The study file names the problems and the tests. The Type I error is how often a test rejects what is true, and
    the power is how often it finds a real difference. It prints a table, and writes Parquet files,
    figures and a report.
    """
    import calib
    from calib._base.assignments import parse_assignments
    from calib.cli.watching import watching
    from calib.engine.precision import checked_precision, trials_for_any_rate

    out = out or Path("out", study.stem)
    with watching(None if dry_run else out) as progress:
        checked = calib.Study.read(study, trials=trials, seed=seed, overrides=parse_assignments(assignments or []))
        if dry_run:
            if precision is not None:
                count = max(checked.trials, trials_for_any_rate(checked_precision(precision)))
                checked = calib.Study.read(checked, trials=count)
                print(f"For a rate near one half, which needs the most trials to reach {precision}:")
            print(calib.forecast(checked, workers=workers))
            return
        result = calib.run(checked, out, workers=workers, precision=precision, executor=scheduler, progress=progress)
    present(result)
