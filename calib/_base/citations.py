"""The works in `references.bib`, as people read them and as BibTeX."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from calib._base.spelling import listed

_ACCENTS = {'"': "\N{COMBINING DIAERESIS}", "'": "\N{COMBINING ACUTE ACCENT}", "v": "\N{COMBINING CARON}"}
_MOST_NAMED = 3  # authors, in a short citation


@dataclass(frozen=True)
class Citation:
    """One work. Its fields are as BibTeX spells them."""

    kind: str
    key: str
    fields: dict[str, str]

    def plain(self, name: str) -> str:
        """A field as plain text; empty if the work has none."""
        text = re.sub(r"\\(.)\{(\w)\}", lambda found: found[2] + _ACCENTS[found[1]], self.fields.get(name, ""))
        return unicodedata.normalize("NFC", re.sub("[{}]", "", text).replace("--", "-"))

    @property
    def authors(self) -> str:
        """As in "Nadeau and Bengio"."""
        surnames = [name.partition(",")[0] for name in self.plain("author").split(" and ")]
        return listed(surnames if len(surnames) <= _MOST_NAMED else [surnames[0], "others"])

    @property
    def short(self) -> str:
        """As in "Nadeau and Bengio, 2003"."""
        return ", ".join(filter(None, [self.authors, self.plain("year")]))

    @property
    def text(self) -> str:
        """The whole reference, on one line."""
        who = listed(self.plain("author").split(" and ")) + (self.plain("year") and f" ({self.plain('year')})")
        volume = self.plain("volume") + (self.plain("number") and f"({self.plain('number')})")
        places = [self.plain(name) for name in ("journal", "booktitle", "series", "howpublished")]
        where = ", ".join(
            filter(None, [*places, volume, self.plain("pages"), self.plain("publisher"), self.plain("note")])
        )
        sentences = [part + "." * (part[-1] not in ".?") for part in (who, self.plain("title"), where)]
        return " ".join(sentences) + (self.plain("doi") and f" https://doi.org/{self.plain('doi')}")

    @property
    def bibtex(self) -> str:
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in self.fields.items())
        return f"@{self.kind}{{{self.key},\n{fields}}}"


CITATIONS = {
    key: Citation(kind, key, dict(re.findall(r"(\w+) = \{(.*)\},", body)))
    for kind, key, body in re.findall(
        r"(?ms)^@(\w+)\{(\w+),(.*?)^\}", (Path(__file__).parents[1] / "references.bib").read_text(encoding="utf-8")
    )
}
