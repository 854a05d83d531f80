"""How users' names are spelled wherever people read or type them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from calib._base.errors import unknown

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def one_line(text: object) -> str:
    """Text with a space in place of line breaks, and of the codes that would steer a terminal."""
    return _CONTROLS.sub(" ", str(text))


def wrapped(text: object, width: int) -> str:
    """Text on lines of `width` characters, at least 28. A key keeps its value beside it, and a test its mark."""
    glued = one_line(text).replace(" = ", "\0=\0").replace(" (uncorrected)", "\0(uncorrected)")
    return textwrap.fill(glued, max(width, 28), break_on_hyphens=False).replace("\0", " ")


def listed(words: Iterable[str], last: str = "and") -> str:
    """Words joined as in a sentence: "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def folds_in_words(k: int, repeats: int = 1) -> str:
    """The one way to say a cross-validation.

    Examples
    --------
    >>> folds_in_words(5, 10), folds_in_words(5)
    ('10 repeats of 5 folds', '5 folds')
    """
    return f"{repeats} repeats of " * (repeats > 1) + f"{k} folds"


def plain_name(name: str) -> str:
    """A name without case, spaces, hyphens and underscores, which differ from one export to the next."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name)).casefold()


def find_name(wanted: str, names: Sequence[str], key: str) -> str:
    """The one of `names` that the user means by `key` = `wanted`: itself, or else its only other spelling."""
    matches = [wanted] if wanted in names else [name for name in names if plain_name(name) == plain_name(wanted)]
    if len(matches) != 1:
        raise unknown(key, wanted, map(repr, names))
    return matches[0]
