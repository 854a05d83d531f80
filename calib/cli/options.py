"""Options that the commands which run studies share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The results folder; by default out/NAME. An earlier run in it is continued."),
]
Trials = Annotated[int | None, typer.Option(metavar="N", help="How many data sets to simulate for each setting.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The random seed, in place of the study's.")]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the study, as in a.max_depth=3. Repeatable."),
]
Workers = Annotated[int | None, typer.Option(metavar="W", help="How many cores to use; by default all.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
