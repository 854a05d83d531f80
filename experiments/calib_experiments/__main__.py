"""`python -m calib_experiments [NAME ...]`: build the results that are kept in results/."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from calib._base.errors import unknown
from calib.cli import main, new_app, options
from calib.cli.watching import watching
from calib_experiments.catalogue import shipped
from calib_experiments.report import conclusions_text
from calib_experiments.reproduction import load_script, reproduce

_KEPT = ("*.parquet", "report.md", "figures/*.png")


def build(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME ...]", help="By default all.")] = None,
    pima: Annotated[Path | None, typer.Option(envvar="PIMA", metavar="FILE", help="A copy of Pima.")] = None,
    reuse: Annotated[bool, typer.Option("--reuse", help="Keep a finished run of this very code, too.")] = False,
    trials: options.Trials = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run shipped studies in out/results/NAME, and copy the files worth keeping to results/NAME.

    An unfinished run goes on. A finished one starts afresh, since the code may have changed.
    """
    for name in names or []:
        if name not in shipped():
            raise unknown("study", name, shipped())
    for name in names or shipped():
        script, work, kept = load_script(name), Path("out", "results", name), Path("results", name)
        if (work / "report.md").exists() and not reuse:
            shutil.rmtree(work)
        with watching(work) as progress:
            _, findings = reproduce(
                name,
                work,
                trials=getattr(script, "RESULTS_TRIALS", None) if trials is None else trials,
                workers=workers,
                executor=scheduler,
                progress=progress,
                data=pima if hasattr(script, "DATA") else None,
            )
        shutil.rmtree(kept, ignore_errors=True)
        (kept / "figures").mkdir(parents=True)
        for file in (file for pattern in _KEPT for file in work.glob(pattern)):
            shutil.copyfile(file, kept / file.relative_to(work))
        for made, place in getattr(script, "INSTALLS", {}).items():  # what the package or the manual takes from it
            if Path(place).parent.is_dir():
                shutil.copyfile(work / made, place)
        print(conclusions_text(findings), f"Wrote {kept}", sep="\n", flush=True)


if __name__ == "__main__":
    app = new_app()
    app.command()(build)
    main(app)
