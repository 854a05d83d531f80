"""A methods paragraph with the works that it cites. They are gathered as it is written, so the two cannot differ."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal, get_args

from calib._base.citations import CITATIONS, Citation
from calib._base.errors import unknown
from calib._base.spelling import one_line
from calib.procedures.builtin import TESTS
from calib.reporting.latex import latex_text, with_macros
from calib.reporting.markdown import markdown_text

MethodsFormat = Literal["text", "markdown", "latex", "bibtex"]


class Bibliography:
    """It starts with cvcalib itself, in the version that did the work."""

    def __init__(self, version: str) -> None:
        # The version comes from a stored file, so nothing that BibTeX or LaTeX would act on may get through.
        own, note = CITATIONS["cvcalib"], re.sub(r"[^0-9A-Za-z.+!]+", "-", version) or "unknown"
        self.works: dict[str, Citation] = {own.key: replace(own, fields=own.fields | {"note": f"version {note}"})}

    def cite(self, *keys: str) -> str:
        """As in "Dietterich, 1998; Alpaydin, 1999"."""
        self.works |= {key: CITATIONS[key] for key in keys if key not in self.works}
        return "; ".join(CITATIONS[key].short for key in keys)

    def cite_table(self, source: str) -> str:
        """Empty for a source that is no shipped table."""
        return self.cite(key) if (key := f"uci_{source}") in CITATIONS else ""

    def cite_tests(self, names: Iterable[str], counting_groups: Collection[str] = ()) -> str:
        """A sentence with each test's name in the papers, and its sources. A user's own test has neither."""
        clauses = []
        for test in (TESTS[name] for name in dict.fromkeys(names) if name in TESTS):
            self.cite(*test.cites)
            clauses.append(f"{test.name} is {test.in_the_papers()}")
            if test.cites_on_groups and test.name in counting_groups:
                clauses[-1] += f", with a correction for groups of rows ({self.cite(*test.cites_on_groups)})"
        return f"Here {'; '.join(clauses)}." if clauses else ""

    def render(self, paragraph: str, format: MethodsFormat) -> str:
        """The paragraph in a format, or for "bibtex" the entries of its works."""
        if format not in get_args(MethodsFormat):
            raise unknown("format", format, get_args(MethodsFormat))
        if format == "bibtex":
            return "\n\n".join(work.bibtex for work in self.works.values())
        if format == "text":
            return one_line(paragraph)
        return with_macros(latex_text(paragraph)) if format == "latex" else markdown_text(paragraph)

    def as_markdown(self) -> str:
        """The list of references, and their BibTeX."""
        lines = "\n".join(f"- {markdown_text(work.text)}" for work in self.works.values())
        return f"{lines}\n\n```bibtex\n{self.render('', 'bibtex')}\n```"
