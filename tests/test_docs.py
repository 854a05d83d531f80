"""Every example in the manual runs: Python blocks, study files, and `calib` commands in shell blocks."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import calib

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    scripts = tuple(f"# {command[1]}\n" for command in commands_of(page))  # those are run between the commands
    for block in (block for block in blocks(page, "python") if not block.startswith(scripts)):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def files_of(page):
    """Blocks that start with a comment naming a file, such as `# study.toml`."""
    named = (
        re.match(r"# (\S+\.\w+)\n", block)
        for language in ("toml", "csv", "json", "python")
        for block in blocks(page, language)
    )
    return {match[1]: match.string[match.end() :] for match in named if match}


def commands_of(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines())
    starts = ("calib ", "python -c ", *(f"python {name}" for name in files_of(page)))
    return [shlex.split(line, comments=True) for line in lines if line.startswith(starts)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_of(page) or blocks(page, "toml")], ids=lambda page: page.name
)
def test_commands_and_study_files_run(page, tmp_path):
    files, commands = files_of(page), commands_of(page)
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for command in commands:
        arguments = command[1:] if command[0] == "python" else ["-m", *command]
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    for block in blocks(page, "toml"):
        if not any(text in block and name in command for name, text in files.items() for command in commands):
            assert calib.run(tomllib.loads(block) | {"folder": tmp_path}, trials=20).rows()
