"""`calib benchmark`."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from calib.cli import options


def benchmark(
    test: Annotated[str, Argument(metavar="TEST", help="A built-in test's name, or file.py:function.")],
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the test, as in k=10. Repeatable.")
    ] = None,
    suite: Annotated[
        str, Option(metavar="NAME", help="The set of problems: quick, classic, wide or confirmation.")
    ] = "quick",
    alpha: Annotated[float, Option(metavar="LEVEL", help="The significance level: 0.01, 0.05 or 0.1.")] = 0.05,
    trials: Annotated[
        int | None, Option(metavar="N", help="Simulated data sets for each problem; by default 1,000.")
    ] = None,
    out: options.Out = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate what the run would take.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Rank a test against the established ones.

    All see the same data sets. It prints the ranking, and writes a report, a figure, LaTeX, BibTeX, and a study file
    for each problem on which the test's Type I error is too high.
    """
    from dataclasses import asdict

    import calib
    from calib._base.assignments import parse_assignments
    from calib.benchmarking.benchmark import entry_block, entry_study
    from calib.cli.watching import watching

    block = entry_block(test, parse_assignments(settings or []))
    out = out or Path("out", re.sub(r"\W+", "-", f"{test.rpartition(':')[2]}-{suite}"))
    with watching(None if dry_run else out) as progress:
        if dry_run:
            forecast = calib.forecast(entry_study(block, suite, trials)[0], workers=workers)
            print(json.dumps(asdict(forecast)) if as_json else forecast)
            return
        outcome = calib.benchmark(
            block, suite, alpha=alpha, trials=trials, out=out, workers=workers, executor=scheduler, progress=progress
        )
    print(json.dumps(outcome.to_dict(), allow_nan=False) if as_json else f"{outcome}\n")
    typer.echo(f"Report, with the {len(outcome.failures)} failures: {out / 'benchmark.md'}", err=as_json)
