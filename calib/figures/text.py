"""Users' text in a figure."""

import textwrap

from calib.labels import one_line


def plain_text(text: object, width: int | None = None) -> str:
    r"""Text that Matplotlib draws as it is, on lines of at most `width` characters.

    Dollar signs start no formula, and a leading underscore hides nothing from a legend.

    Examples
    --------
    >>> print(plain_text("from $5 to $9 a row", width=10))
    from \$5 to
    \$9 a row
    """
    line = one_line(text)
    shown = (textwrap.fill(line, width, break_on_hyphens=False) if width else line).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" * shown.startswith("_") + shown
