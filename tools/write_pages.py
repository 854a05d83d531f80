"""`python tools/write_pages.py` writes the pages of the manual that are made from stored data. It simulates nothing."""

from pathlib import Path

from calib._base.citations import CITATIONS
from calib.benchmarking.league import League
from calib.benchmarking.records import stored_rivals
from calib.benchmarking.suites import ALPHAS
from calib.procedures.builtin import DECLARED
from calib_experiments.atlas.page import ALPHA, choosing_page
from calib_experiments.atlas.rowwise_page import rowwise_page
from calib_experiments.atlas.studies import PROBLEMS

DOCS = Path(__file__).parents[1] / "docs"
_TABLE = "uci_"
_REFERENCES = """# References

<!-- `python tools/write_pages.py` writes this page from calib/references.bib. -->

These are the works that cvcalib and its manual cite. For BibTeX, call `methods("bibtex")` on a result, or run
`calib export DIR --format bibtex`. Either gives just the works that your result used.
[references.bib](../calib/references.bib) has them all.

## Where each test comes from

| Test | Its name and source |
|---|---|
{tests}

[Reproductions](reproductions.md) and [the studies of the usual advice](advice-studies.md) say which paper each shipped
study follows.

## Works

{works}

## Shipped tables

[Shipped tables](shipped-tables.md#credit-and-licence) gives their licence, and says what we changed.

| Source | Reference |
|---|---|
{tables}
"""


def references_page() -> str:
    texts = {key: one.text for key, one in CITATIONS.items()}
    tables = {key.removeprefix(_TABLE): texts.pop(key) for key in CITATIONS if key.startswith(_TABLE)}
    return _REFERENCES.format(
        tests="\n".join(f"| `{name}` | {test.in_the_papers()} |" for name, test in sorted(DECLARED.items())),
        works="\n".join(f"- {text}" for text in sorted(texts.values(), key=str.casefold)),
        tables="\n".join(f"| `{name}` | {text} |" for name, text in sorted(tables.items())),
    )


def main() -> None:
    leagues = {
        (suite, alpha): League.of(stored_rivals(suite, alpha), problems)
        for suite, problems in PROBLEMS.items()
        for alpha in ALPHAS
    }
    pages = {
        "choosing.md": choosing_page(leagues["wide", ALPHA], PROBLEMS["wide"]),
        "rowwise-cv.md": rowwise_page(leagues, PROBLEMS),
        "references.md": references_page(),
    }
    for name, text in pages.items():
        assert text, f"the template of {name} names a design that the atlas lacks"
        (DOCS / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
