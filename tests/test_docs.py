"""Every example in the manual runs, in the order of its page, and prints what the page shows.

A block of `python`, `sh` or `toml` is an example. It is a file instead if the text before it ends in "as `NAME`:", or
if its first line is `# NAME`. A block of `output` is what the example before it prints, and `...` in it stands for any
text. `python tests/test_docs.py PAGE...` rewrites the outputs that have no `...`, and the page's figures.
"""

import contextlib
import doctest
import io
import re
import runpy
import shlex
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

import calib
from calib.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# The only lines that are not run: they install software, or run this suite.
SET_UP = re.compile(r"make \w|python3 -m venv |source \.venv/|pip install |apt-get download |python tools/")


class Block(NamedTuple):
    language: str
    text: str
    file: str | None
    lines: slice


def blocks_of(text):
    before = ""
    for token in MarkdownIt().parse(text):
        if token.type == "inline":
            before = token.content
        elif token.type in ("fence", "code_block"):
            name = re.search(r"\bas\s`(\S+\.\w+)`:$", before) or re.match(r"# (\S+\.\w+)\n", token.content)
            yield Block(token.info, token.content, name and name[1], slice(token.map[0] + 1, token.map[1] - 1))
            before = ""


def run_line(line):
    if SET_UP.match(line):
        return
    match shlex.split(line, comments=True):
        case []:
            pass
        case ["calib", *arguments]:
            assert not app(arguments, "calib", standalone_mode=False), f"{line} failed"
        case ["python", "-c", code]:
            exec(code, {})
        case ["python", script]:
            runpy.run_path(script, run_name="__main__")
        case _:
            raise AssertionError(f"these tests cannot run: {line}")


def run_example(block, names):
    if block.language == "python":
        exec(block.text, names)
    elif block.language == "toml":
        assert calib.run(tomllib.loads(block.text), trials=20).rows()
    else:
        assert block.language == "sh", f"these tests cannot run: {block.text}"
        for line in block.text.replace("\\\n", "").splitlines():
            run_line(line)


def outputs_of(text):
    """Run a page in the current folder. Yields each block of output, and what was really printed."""
    names, printed, unused = {"__name__": "__main__"}, None, set()
    for block in blocks_of(text):
        if block.language == "output":
            assert printed is not None, f"no example stands before: {block.text}"
            yield block, "".join(f"{line.rstrip()}\n" for line in printed.getvalue().strip("\n").splitlines())
            printed = None
        elif block.language == "text":  # a formula or a diagram
            assert not re.search(r"^(calib |python |import )", block.text, re.MULTILINE), f"not run: {block.text}"
        elif block.file:
            Path(block.file).write_text(block.text, encoding="utf-8")
            unused.add(block.file)
        else:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                run_example(block, names)
            unused = {name for name in unused if name not in block.text}
    assert not unused, f"no example uses: {unused}"


def matches(block, printed):
    return doctest.OutputChecker().check_output(block.text, printed, doctest.ELLIPSIS)


def figures_of(page):
    """Each of the page's own figures, and the file of that name which its examples drew in the current folder."""
    for shown in re.findall(r"\]\((figures/[^)]+)\)", page.read_text(encoding="utf-8")):
        (drawn,) = Path().rglob(Path(shown).name)
        yield page.parent / shown, drawn


@each_page
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block, printed in outputs_of(page.read_text(encoding="utf-8")):
        if not matches(block, printed):
            assert printed == block.text
    assert all(shown.exists() for shown, _ in figures_of(page))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nls\n```", "cannot run"),
        ("```bash\ncalib list\n```", "cannot run"),
        ("    calib list\n", "cannot run"),
        ("```text\ncalib list\n```", "not run"),
        ("```output\n1\n```", "no example stands"),
        ("Save this as `a.toml`:\n\n```toml\nseed = 1\n```", "no example uses"),
    ],
)
def test_no_block_is_skipped_silently(text, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match=complaint):
        list(outputs_of(text))


def test_a_wrong_output_is_noticed():
    page = "".join(f"```python\nprint('p =', 1 / 4)\n```\n```output\n{shown}\n```\n" for shown in ("p ...5", "p = 0.2"))
    assert [matches(*pair) for pair in outputs_of(page)] == [True, False]


@each_page
def test_the_files_and_targets_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8")
    links = [page.parent / target for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text)]
    scripts = [
        ROOT / path for path in re.findall(r"\b(?:benchmarks|tools|tests|experiments)/[\w/]+\.(?:py|toml)", text)
    ]
    assert [path for path in links + scripts if not path.exists()] == []
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(re.findall(r"(?:`|^)make ([\w-]+)(?:`| +#|$)", text, re.MULTILINE)) <= set(targets)


def test_the_reference_lists_every_public_name():
    import calib.figures
    import calib.reporting

    listed = re.findall(r"^\| `(calib[\w.]+)` \| \S", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.MULTILINE)
    public = {f"{part.__name__}.{name}" for part in (calib, calib.figures, calib.reporting) for name in part.__all__}
    assert public - set(listed) == set()


def test_the_page_of_references_is_that_of_the_bibliography():
    references_page = runpy.run_path(str(ROOT / "tools/write_pages.py"))["references_page"]
    assert (ROOT / "docs/references.md").read_text(encoding="utf-8") == references_page()


def test_the_citation_file_is_of_this_release():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert f"\nversion: {release}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def rewrite(page):
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        changed = [(block, printed) for block, printed in outputs_of(text) if not matches(block, printed)]
        for shown, drawn in figures_of(page):
            shutil.copyfile(drawn, shown)
    lines = text.splitlines(keepends=True)
    for block, printed in reversed(changed):
        if "..." in block.text:
            print(f"{page.name}, line {block.lines.start}: edit this output by hand. It is now:\n{printed}")
        else:
            lines[block.lines] = printed
    page.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        rewrite(Path(name).resolve())
