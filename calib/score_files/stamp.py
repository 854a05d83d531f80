"""The cell `design` in a file of splits: what `calib splits` drew, with checksums of its lines."""

import json
import math
import re
import zlib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from calib._base.assignments import parse_assignments
from calib._base.errors import InputError

if TYPE_CHECKING:
    from calib.splitting.resamplings import Resampling

_FORM = re.compile(r"\w+( \w+=\S+)* n=\d+( groups=\d+)?( metric=\w+)? seed=\d+( draws=\d+)?( train=\d+)? check=\d+")


class Stamp(NamedTuple):
    """Written like `corrected_t k=15 test_fraction=0.2 n=600 seed=0 check=2615402659`."""

    test: str
    keys: dict[str, Any]
    n: int = 0
    groups: int | None = None
    metric: str | None = None
    seed: int = 0
    draws: int = 0  # the seed of a test that resamples
    train: int | None = None  # the checksum of the training lines, if there are any
    check: int = 0  # that of the test lines, and of all the above

    @classmethod
    def of(cls, text: str) -> "Stamp":
        if not _FORM.fullmatch(" ".join(text.split())):
            raise InputError(f"the column `design` has {text!r}, which is not as `calib splits` wrote it")
        test, *words = text.split()
        keys = parse_assignments(words)
        own = {name: keys.pop(name) for name in cls._fields[2:] if name in keys}
        return cls(test, keys, **own)

    def __str__(self) -> str:
        own = {key: value for key, value in [*self._asdict().items()][2:] if value or key in ("seed", "check")}
        words = (f"{key}={json.dumps(value)}".replace('"', "") for key, value in (self.keys | own).items())
        return " ".join([self.test, *words])

    def checksum(self, split: NDArray[Any], row: NDArray[Any], group: NDArray[Any] | None = None) -> int:
        """Of the different lines, in any order. A group counts by its first row, as spreadsheets respell its name."""
        lines = split.astype(np.int64) << 40 | row.astype(np.int64) << 20
        if group is not None and self.groups:
            np.minimum.at(first := np.full(group.max() + 1, row.max()), group, row)
            lines |= first[group]
        lines.sort()
        words = str(self._replace(train=None, check=0)).encode()
        return zlib.crc32(lines[np.diff(lines, prepend=-1) != 0].astype("<i8").tobytes(), zlib.crc32(words))


def numbering(resampling: "Resampling", n: int) -> list[tuple[int, int]]:
    """Each split's repeat and fold. Each splitter after the first counts as one more repeat."""
    first, *others = resampling.splitters(n)
    shape = resampling.shape
    folds = math.prod(shape[1:]) if len(shape) > 1 else first.sizes.total()
    places = [divmod(split, folds) for split in range(first.n_splits)]
    for repeat, splitter in enumerate(others, first.n_splits // folds):
        places += [(repeat, fold) for fold in range(splitter.n_splits)]
    return places
