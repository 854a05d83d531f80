"""A reproduction with other settings than its own. Its script's words and published figures are not for those."""

import json
from types import ModuleType
from typing import Any

import calib
from calib.reporting import listed
from calib.results.joined import joining
from calib.study.overrides import overridden
from calib_experiments.frame import MAIN, Findings, Run

Grids = dict[str, dict[str, Any]]


def grids_of(script: ModuleType, run: Run) -> Grids:
    """The studies that can run without the script: those of its `grids()`, or else its whole study files."""
    if hasattr(script, "grids"):
        return script.grids()
    files = {file.stem: run.keys(file.stem) for file in sorted(run.folder.glob("*.toml"))}
    whole = {name: keys for name, keys in files.items() if {"problem", "test"} <= keys.keys()}
    return {MAIN: whole[MAIN]} if MAIN in whole else whole


def _papers_keys(script: ModuleType) -> dict[str, str]:
    return getattr(script, "PAPERS_KEYS", {})


def changed_grids(script: ModuleType, run: Run, overrides: dict[str, Any]) -> Grids:
    """The grids that the overrides change. The others would only repeat the reproduction."""
    if not (grids := grids_of(script, run)):
        raise calib.InputError(f"--set: {run.folder.name} has no study file to change; edit a copy from `calib new`")
    ours = {_papers_keys(script).get(key, key): value for key, value in overrides.items()}
    changed = zip(grids, overridden(list(grids.values()), ours, run.folder), strict=True)
    return {name: keys for name, keys in changed if keys != grids[name]}


def run_changed(script: ModuleType, run: Run, grids: Grids, overrides: dict[str, Any]) -> tuple[calib.Result, Findings]:
    if run.data:
        raise calib.InputError("--data cannot go with --set, since only the script reads it; leave one of them out")
    # All are checked before any runs. The command's trials and seed stand, whatever a file says.
    studies = {name: run.study(keys | {"trials": run.trials, "seed": run.seed}) for name, keys in grids.items()}
    if MAIN in studies:
        result = run.run(studies[MAIN])
    else:
        with joining(run.parts, run.out, run.identity | {"settings": "changed"}):
            for name, study in studies.items():
                run.run(study, name)
        result = calib.load(run.out)
    both = {key: f"{theirs} (our {ours})" for theirs, ours in _papers_keys(script).items() for key in (theirs, ours)}
    changes = (f"{both.get(key, key)} = {json.dumps(value, ensure_ascii=False)}" for key, value in overrides.items())
    notes = [
        f"Changed with --set: {'; '.join(changes)}. All other settings are the study's own, and only the parts that "
        f"this changes were run: {listed(grids)}. The study's claims and figures are left out."
    ]
    return result, Findings(f"{run.identity['reproduction']}, with changed settings", [], [], skipped=notes)
