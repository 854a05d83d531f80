"""Sphinx's settings, for `make docs`.

The pages are plain Markdown, so the navigation and the docstrings are added here, as Sphinx reads them. The source
folder is the repository, so that a page's links to results/ and the README work on the site too.
"""

import inspect
import pkgutil
import re
import shutil
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

import calib

NAVIGATION = {
    "Start here": "docs/tutorial docs/glossary",
    "Compare learners": "docs/compare docs/clinical-table docs/your-results docs/bootstrap docs/trained-elsewhere",
    "Plan an experiment": "docs/choosing docs/advise docs/how-much-data",
    "Measure a test": "docs/studies docs/results docs/long-runs docs/own-parts docs/benchmark",
    "Look up": "docs/tests docs/rowwise-cv docs/tables docs/shipped-tables docs/api docs/references",
    "What we measured": "docs/reproductions docs/advice-studies docs/performance",
    "Reports": "results/*/report",
    "Development": "CONTRIBUTING docs/architecture CHANGELOG",
}
_API_ROW = re.compile(r"^\| `(calib\.[\w.]+)` \|", re.MULTILINE)

project, release = "cvcalib", calib.__version__
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "results/*/report.md"]
exclude_patterns = [".*", "build", "out"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
smartquotes_action = "D"  # dashes only: quotes in a docstring are Python's
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # NumPy's ArrayLike alone would fill three lines
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
autodoc_default_options = {"exclude-members": "problem_of"}  # the engine's, not a user's
napoleon_use_param = napoleon_use_rtype = False  # "a, b" then stays one entry
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"cvcalib {release}"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_use_index = False


def _navigation() -> str:
    return "".join(
        "\n".join(["\n```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages.split(), "```\n"])
        for caption, pages in NAVIGATION.items()
    )


def _docstring(name: str) -> str:
    thing, directive = pkgutil.resolve_name(name), f".. autofunction:: {name}"
    if inspect.isclass(thing):
        signature = "" if "Parameters\n" in (thing.__doc__ or "") else "()"  # users do not construct a result
        members = "" if issubclass(thing, tuple) else ":members:"  # a named tuple's say only "Alias for field 0"
        directive = f".. autoclass:: {name}{signature}\n   {members}"
    return f"\n```{{eval-rst}}\n{directive}\n```\n"


def _complete(app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        source[0] += _navigation()
    elif page == "docs/api":
        docstrings = "".join(map(_docstring, _API_ROW.findall(source[0])))
        source[0] = _API_ROW.sub(r"| {py:obj}`\1` |", source[0]) + "\n## Each name in full\n" + docstrings


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if not error and app.builder.format == "html":
        shutil.copyfile(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", _complete)
    app.connect("build-finished", _add_index)
