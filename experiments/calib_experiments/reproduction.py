"""Running a study's script, and writing what it finds."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import calib
from calib.storage.folder import TRIALS, claim
from calib.study import Extent
from calib_experiments.catalogue import load_script
from calib_experiments.files import join_summaries
from calib_experiments.frame import MAIN, PARTS, Findings, Run
from calib_experiments.report import write_findings


def reproduce(
    name: str,
    out: Path,
    *,
    trials: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: Callable[[str, int, int], None] | None = None,
    data: Path | None = None,
) -> tuple[calib.Result, Findings]:
    """Run a shipped study, or a copy's folder, into `out`. What is finished there already is kept."""
    script = load_script(name)
    extent = Extent.from_keys(
        {key: value for key, value in {"trials": trials, "seed": seed}.items() if value is not None}
    )
    if data is not None and not getattr(script, "DATA", None):
        raise calib.InputError(f"--data {data}: {name} reads no data file; leave it out")
    if data is not None and not data.is_file():
        raise calib.InputError(f"--data {data}: no such file; name {script.DATA}")
    run = Run(Path(script.__path__[0]), out, extent.trials, extent.seed, workers, executor, progress, data)
    with ExitStack() as stack:
        if (run.folder / f"{MAIN}.toml").is_file():
            result = run.result
            findings = script.reproduce(run)
        else:
            stack.enter_context(claim(out, run.identity, 0))
            try:
                findings = script.reproduce(run)
            except (calib.InputError, calib.UserCodeError):
                if (out / PARTS).exists():
                    stack.close()  # the claim would take this folder for an empty one, and give it up
                raise
            (out / TRIALS).rmdir()
            join_summaries(run.parts, out, run.identity)
            result = calib.load(out)
        write_findings(findings, result, run)
    return result, findings
