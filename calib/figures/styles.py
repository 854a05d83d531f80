"""One look per test, the same in every figure."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple


class Style(NamedTuple):
    """Matplotlib's keywords for a test's line: ``axes.plot(x, y, **style._asdict())``."""

    color: str
    marker: str
    linestyle: str = "-"


# Okabe and Ito's colours for the tests met most, then Paul Tol's. No 19 colours are distinct to every eye, so no two
# tests share both marker and line either.
_BUILT_IN = {
    "resampled_t": Style("#D55E00", "^", "--"),
    "corrected_t": Style("#0072B2", "o"),
    "kfold_t": Style("#E69F00", "v", "--"),
    "corrected_kfold_t": Style("#56B4E9", "s"),
    "t_5x2cv": Style("#009E73", "D"),
    "f_5x2cv": Style("#332288", "P"),
    "mcnemar": Style("#CC79A7", "X"),
    "two_proportions": Style("#882255", "<", "-."),
    "holdout_z": Style("#999933", ">"),
    "conservative_z": Style("#AA4499", "p"),
    "paired_bootstrap": Style("#117733", "h", "-."),
    "permutation": Style("#44AA99", "*", "-."),
    "bayesian_t": Style("#6699CC", "d", "-."),
    "blocked_t": Style("#997700", "s", "-."),
    "pseudo_bootstrap": Style("#CC6677", "d", "--"),
    "corrected_pseudo_bootstrap": Style("#004488", "v"),
    "wald_cv": Style("#EE3377", "H", "--"),
    "nested_cv": Style("#225555", "^"),
    "sharp": Style("#663333", "*"),
}
# Black and greys are kept for users' own tests, which so stand out from the established ones.
_OWN = [Style(grey, marker) for grey in ("#000000", "#777777") for marker in "sDXP*<>pv^o"]


def style_of(test: str, among: Iterable[str] = ()) -> Style:
    """The colour, marker and line of a test. Those of your own test follow from its name.

    Parameters
    ----------
    test : str
    among : iterable of str, optional
        The other tests in the figure. Own tests whose names would give them one look then get different ones.

    Examples
    --------
    >>> style_of("corrected_t")
    Style(color='#0072B2', marker='o', linestyle='-')
    """
    if test in _BUILT_IN:
        return _BUILT_IN[test]
    places: list[int] = []
    for name in [*sorted(other for other in set(among) - _BUILT_IN.keys() if other < test), test]:
        place = zlib.crc32(name.encode()) % (len(_OWN) // 2) + len(places) % 2 * (len(_OWN) // 2)
        while place in places and len(places) < len(_OWN):
            place = (place + 1) % len(_OWN)
        places.append(place)
    return _OWN[places[-1]]
