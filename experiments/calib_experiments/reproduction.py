"""Running a study's script, and writing what it finds."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import calib
from calib.reporting.wording import trial_counts
from calib.results.joined import citing, joining, trials_and_seed
from calib.study.study import with_options
from calib_experiments.catalogue import SCRIPT, shipped
from calib_experiments.changed import changed_grids, run_changed
from calib_experiments.conclusions import TYPE_1, rates_in_words
from calib_experiments.copies import load_copy
from calib_experiments.frame import MAIN, Findings, Run
from calib_experiments.report import write_findings


def load_script(name: str) -> ModuleType:
    """The script of a shipped study, or of the folder that `name` points to."""
    known, folder = shipped(), Path(name).resolve()
    is_copy = (folder / SCRIPT).is_file() and folder not in known.values()
    if name in known and is_copy:
        raise calib.InputError(
            f"{name} is both a shipped study and a folder here; for the folder run `calib reproduce ./{name}`, and "
            "for the shipped study run this command in another folder"
        )
    if is_copy:
        return load_copy(folder)
    if name not in known and folder not in known.values():
        raise calib.InputError(f"study = {name!r} is unknown; use one of: {', '.join(known)}; or a copy's folder")
    return import_module(f"{__package__}.{known.get(name, folder).name}")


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
    overrides: dict[str, Any] | None = None,
) -> tuple[calib.Result, Findings]:
    """Run a shipped study, or a copy's folder, into `out`. What is finished there already is kept, and may grow.

    `overrides` are keys as `--set` gives them. If they change a study file, the script and its claims are left out.
    """
    script = load_script(name)
    overrides = with_options(overrides or {}, trials=trials, seed=seed)
    trials, seed = trials_and_seed(
        *(overrides.pop(f"study.{key}", overrides.pop(key, None)) for key in ("trials", "seed"))
    )
    if data is not None and not getattr(script, "DATA", None):
        raise calib.InputError(f"--data {data}: {name} reads no data file; leave it out")
    if data is not None and not data.is_file():
        raise calib.InputError(f"--data {data}: no such file; name {script.DATA}")
    run = Run(Path(script.__path__[0]), out, trials, seed, workers, executor, progress, data)
    if overrides and (grids := changed_grids(script, run, overrides)):
        result, findings = run_changed(script, run, grids, overrides)
    elif (run.folder / f"{MAIN}.toml").is_file():
        result = run.result
        findings = script.reproduce(run)
    else:
        with joining(run.parts, out, run.identity):
            findings = script.reproduce(run)
        result = calib.load(out)
    result = citing(result, findings.cites) if findings.cites else result
    findings = _completed(findings, result, run)
    write_findings(findings, result, run)
    return result, findings


def _completed(findings: Findings, result: calib.Result, run: Run) -> Findings:
    """With conclusions, if the script drew none, and with what a reader must know of every run."""
    if not findings.conclusions:
        findings = replace(findings, conclusions=rates_in_words(result), terms=findings.terms or f"{TYPE_1}.")
    extent = f"From {trial_counts(result.rows())} with seed {run.seed}; Monte Carlo standard errors are in parentheses."
    return replace(findings, terms=f"{extent} {findings.terms}".strip())
