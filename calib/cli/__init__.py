"""The `calib` command. Each command imports the library inside its body, so that `--help` answers at once."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import calib
from calib._base.errors import InputError, UserCodeError, exhaustion_explained
from calib.cli.advise import advise
from calib.cli.benchmark import benchmark
from calib.cli.export import export
from calib.cli.listing import list_parts
from calib.cli.new import new
from calib.cli.plan import plan
from calib.cli.plot import plot
from calib.cli.reproduce import reproduce
from calib.cli.run import run
from calib.cli.splits import splits
from calib.cli.stored_scores import apply_to_file


def new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cvcalib {calib.__version__}")
        raise typer.Exit


app = new_app()


@app.callback(no_args_is_help=True)
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Measure the Type I error and power of tests that compare learning algorithms, and apply those tests."""


app.command("run")(run)
app.command("reproduce")(reproduce)
app.command("new")(new)
app.command("plot")(plot)
app.command("export")(export)
app.command("test")(apply_to_file)
app.command("splits")(splits)
app.command("plan")(plan)
app.command("benchmark")(benchmark)
app.command("advise")(advise)
app.command("list")(list_parts)


def main(commands: typer.Typer = app) -> None:
    # The libraries leave many lasting objects, and walking them took a sixth of a small study's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, for what its encoding lacks
    try:
        with exhaustion_explained():
            commands()
    except (InputError, UserCodeError, OSError, MemoryError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
