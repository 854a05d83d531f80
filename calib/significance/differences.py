"""Two learners' scores, checked and paired into the advantage of `a`."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calib._base.errors import InputError
from calib._base.numbers import advantage
from calib.significance.aligning import aligned_scores
from calib.significance.result import ROUNDING, Batch, StandardErrorResult, default_null, kept_units

LARGEST_SCORE = 1e100  # squares of scores, and their sums, must stay finite
_SHORT_AXIS = 256
_KEPT_SHARE = 1e-3  # of a sum of squares, once the mean is taken off: 12 digits or more
_SQUARES = {len(axes): f"...{axes},...{axes}->..." for axes in ("i", "ij", "ijk")}


def as_scores(values: ArrayLike, key: str) -> NDArray[Any]:
    """A list, array, or pandas or Arrow column as a numeric array, without a copy where it already is one."""
    try:
        scores = np.asarray(
            np.ma.filled(values.astype(np.float64), np.nan) if isinstance(values, np.ma.MaskedArray) else values
        )
        if scores.dtype.kind in "OUST":
            scores = scores.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key} should be an array of numbers with none missing: {error}") from None
    if scores.dtype.kind not in "biuf" or scores.ndim == 0:
        raise InputError(f"{key} has shape {scores.shape} and type {scores.dtype}; it should be an array of numbers")
    return scores


def check_same_shape(a: NDArray[Any], b: NDArray[Any], keys: tuple[str, str] = ("a", "b")) -> None:
    """Refuse scores that cannot be paired one to one."""
    if a.shape != b.shape:
        raise InputError(
            f"{keys[0]} has shape {a.shape} and {keys[1]} has shape {b.shape}: unequal lengths cannot be paired"
        )


def refuse_first(values: NDArray[Any], bad: NDArray[np.bool_], key: str, valid: str) -> None:
    """Raise for the first entry of `values` that is marked `bad`, if there is one."""
    if bad.any():
        index = np.unravel_index(np.argmax(bad), bad.shape)
        raise InputError(f"{key}[{', '.join(map(str, index))}] = {values[index]}: {valid}")


def check_finite(scores: NDArray[Any], key: str) -> None:
    """Refuse a missing or infinite score, naming its position."""
    refuse_first(scores, ~np.isfinite(scores), key, "a score is missing or infinite; each should be a finite number")
    refuse_first(scores, np.abs(scores) > np.float64(LARGEST_SCORE), key, f"should be at most {LARGEST_SCORE} in size")


def check_size(key: str, value: Any) -> None:
    """Refuse anything but a finite number of at least 0."""
    if not isinstance(value, (float, Real)) or not 0 <= float(value) < np.inf:
        raise InputError(f"{key} = {value!r}: should be a finite number, 0 or more")


def size_ratio(n_train: float | None, n_test: float | None) -> float:
    """n_test / n_train, checked."""
    sizes: list[float] = []
    for key, size in (("n_train", n_train), ("n_test", n_test)):
        if size is None or not isinstance(size, Real | np.number) or not 0 < size < np.inf:
            raise InputError(f"{key} = {size!r}: should be a number of rows, above 0")
        sizes.append(float(size))
    return sizes[1] / sizes[0]


def mean_and_squares(values: NDArray[np.float64]) -> tuple[Batch, Batch]:
    """The mean over the last axis, and the sum of squared deviations from it."""
    count = values.shape[-1]
    if count > _SHORT_AXIS:
        return _by_deviations(values)
    values = np.ascontiguousarray(values)  # the order of einsum's sums depends on the layout
    total, raw = np.einsum("...i->...", values), np.einsum("...i,...i->...", values, values)
    mean = total / count
    squares = raw - total * mean
    cancelled = squares < _KEPT_SHARE * raw
    if values.ndim == 1:
        return _by_deviations(values) if cancelled else (mean, squares)
    if np.count_nonzero(cancelled):
        mean[cancelled], squares[cancelled] = _by_deviations(values[cancelled])
    return mean, squares


def _by_deviations(values: NDArray[np.float64]) -> tuple[Batch, Batch]:
    """Accurate at any length and offset, but NumPy starts each short line of it at a high price."""
    mean = np.add.reduce(values, axis=-1) / values.shape[-1]
    deviations = values - mean[..., None]
    return mean, np.add.reduce(np.square(deviations, out=deviations), axis=-1)


def count_flags(flags: NDArray[np.bool_]) -> Batch:
    """How many are set, over the last axis."""
    if flags.ndim == 1:
        return np.int64(np.count_nonzero(flags))
    counts = flags if flags.shape[-1] < 128 else np.bitwise_count(np.packbits(flags, axis=-1))
    return np.einsum("...i->...", counts, dtype=np.int64)


@dataclass(frozen=True)
class Differences:
    """The advantage of `a` per split or example, or the raw scores of one learner."""

    values: NDArray[np.float64]  # C order, so that a sum over the last axis does not depend on the batch
    rounding: Batch  # a spread this small comes from rounding the scores
    a: NDArray[Any]
    b: NDArray[Any] | None
    resolution: float  # the unit of the scores' last written digit

    def flat(self) -> NDArray[np.float64]:
        """The values with all of one test's axes as one."""
        batch = np.shape(self.rounding)
        return self.values.reshape(*batch, math.prod(self.values.shape[len(batch) :]))

    def is_rounding(self, gaps: NDArray[np.float64]) -> Batch:
        """Whether the rounding of the scores' written digits explains gaps of this size."""
        return gaps <= self.resolution + 2 * self.rounding

    def lacks_spread(self, variance: Batch) -> Batch:
        """Whether a `variance` of these values is mere rounding, of the arithmetic or of the written digits."""
        degenerate = variance <= self.rounding**2
        return degenerate | self.is_rounding(np.ptp(self.flat(), axis=-1)) if self.resolution else degenerate

    def fields(self, estimate: Batch, degenerate: Batch, units: Batch, null: ArrayLike | None) -> dict[str, Any]:
        """The fields of a `SpreadResult`. `units` are the advantages of one repeat."""
        return {
            "estimate": estimate,
            "mean_difference": estimate,
            "degenerate": degenerate,
            "rounding": self.rounding,
            "units": kept_units(units, degenerate),
            "null": default_null(null, self.b),
        }

    def error_fields(
        self, estimate: Batch, variance: Batch, factor: Batch, units: Batch, null: ArrayLike | None
    ) -> dict[str, Any]:
        """The fields of a `StandardErrorResult` whose squared standard error is `factor` x `variance`."""
        degenerate = self.lacks_spread(variance)
        error = np.sqrt(variance * factor) * ~degenerate
        return self.fields(estimate, degenerate, units, null) | {"standard_error": error}

    def result(
        self, estimate: Batch, variance: Batch, factor: Batch, units: Batch, null: ArrayLike | None, **others: Any
    ) -> StandardErrorResult:
        """The t or z test with those fields."""
        return StandardErrorResult(**self.error_fields(estimate, variance, factor, units, null) | others)


def differences(
    a: ArrayLike,
    b: ArrayLike | None,
    lower_is_better: bool,
    layout: tuple[int, ...],
    wanted: str,
    keys: tuple[str, str] = ("a", "b"),
    *,
    resolution: float = 0.0,
) -> Differences:
    """Pair two learners' scores.

    `layout` has an entry for each of the last axes: its exact length, or minus its least length. `wanted` says the
    same in words, for the error.
    """
    check_size("resolution", resolution)
    if not isinstance(a, np.ndarray) or not (b is None or isinstance(b, np.ndarray)):
        a, b = aligned_scores({keys[0]: a, keys[1]: b})
    first = as_scores(a, keys[0])
    second = None if b is None else as_scores(b, keys[1])
    if second is not None:
        check_same_shape(first, second, keys)
    shape = first.shape[-len(layout) :]
    if len(shape) < len(layout) or any(
        length != rule if rule > 0 else length < -rule for length, rule in zip(shape, layout, strict=True)
    ):
        raise InputError(f"{keys[0]} has shape {first.shape}; the test needs {wanted}")

    subscripts = _SQUARES[len(layout)]
    given = (first,) if second is None else (first, second)
    squares: Batch = 0.0
    precision = ROUNDING
    for scores in given:
        squares += np.einsum(subscripts, scores, scores, dtype=np.float64, casting="unsafe")
        if scores.dtype.kind == "f" and scores.itemsize < 8:
            precision = max(precision, float(np.finfo(scores.dtype).eps))
    if not (squares.max(initial=0.0) if squares.ndim else squares) <= LARGEST_SCORE**2:  # NaN too; else no search
        for key, scores in zip(keys, given, strict=False):
            check_finite(scores, key)

    values = np.ascontiguousarray(advantage(first, second, lower_is_better), dtype=np.float64)
    return Differences(values, precision * np.sqrt(squares / math.prod(shape)), first, second, resolution)
