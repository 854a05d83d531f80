"""How a file's rows become a test's arguments, going by the test's declaration."""

from dataclasses import dataclass, field
from math import isclose
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from calib._base.errors import InputError
from calib._base.spelling import folds_in_words
from calib.procedures.builtin import DECLARED
from calib.procedures.declaration import Test
from calib.score_files.flags import Flags, flag
from calib.score_files.layouts import REPEATS, SPLIT_KEYS
from calib.score_files.names import listed
from calib.score_files.pairing import Paired
from calib.score_files.predictions import scored

if TYPE_CHECKING:
    from calib.procedures.design import Design

_IN_HALVES = "the training folds of half the rows"
_ONE_SPLIT = "as many rows as one split's training set"


@dataclass(frozen=True)
class Arrangement:
    """How the scores were made, as far as the file and the flags say."""

    scores: dict[str, NDArray[Any]]  # by model, in the shape that the test takes
    basis: str  # what the test looked at
    scope: str  # the training sets that the result speaks about
    options: dict[str, Any] = field(default_factory=dict)
    n_train: float | None = None
    n: int | None = None  # the rows, examples or data sets
    n_groups: int | None = None
    seeds: dict[str, int] = field(default_factory=dict)  # how many each model has, if any has several
    design: "Design | None" = None  # of a file with a line for each test row of each split


def _shaped(paired: Paired, *shape: int) -> dict[str, NDArray[Any]]:
    return {model: values.reshape(shape) for model, values in paired.numbers().items()}


def _sizes(paired: Paired, flags: Flags) -> dict[str, float]:
    """Those of n_train and n_test that are known. A file's sizes vary by split, so their means are taken."""
    sizes = {}
    for key, given in (("n_train", flags.n_train), ("n_test", flags.n_test)):
        if (stored := paired.mean_size(key)) is not None:
            sizes[key] = stored
            if given is not None and not isclose(given, sizes[key], abs_tol=1):
                raise InputError(f"{flag(key)} = {given:g}, but the file says {sizes[key]:g}; leave it out")
        elif given is not None:
            sizes[key] = given
    return sizes


def _all(sizes: dict[str, float]) -> int | None:
    """The rows of the data set, if both sizes are known as counts."""
    return round(sum(sizes.values())) if len(sizes) == 2 and min(sizes.values()) >= 1 else None


def _trained_on(sizes: dict[str, float], otherwise: str) -> str:
    if (n_train := sizes.get("n_train")) is None:
        return f"learners trained on {otherwise}"
    rows = f"{100 * n_train:.3g}% of the" if n_train < 1 else f"{n_train:,.1f}".removesuffix(".0")
    return f"learners trained on {rows} rows"


def per_repeat(paired: Paired) -> int | None:
    """The rows in each repeat, if the file numbers both its repeats and the rows within them."""
    if paired.rows.named(*REPEATS) and paired.rows.named("fold"):
        counts = np.bincount(paired.rows.codes(*REPEATS))
        if counts.min() != counts.max():
            name = paired.rows.named(*REPEATS)[0]
            short = paired.rows.columns[name].text(int(np.argmax(paired.rows.codes(*REPEATS) == counts.argmin())))
            raise InputError(
                f"a fold is missing: {name} {short} has {counts.min()} rows, where another has {counts.max()}"
            )
        return int(counts[0])
    if paired.rows.named("fold") and paired.rows.count("fold") < len(paired):
        return paired.rows.count("fold")
    return None


def _folds(paired: Paired, flags: Flags) -> int:
    stored = per_repeat(paired)
    if stored is not None and flags.k not in (None, stored):
        raise InputError(f"--k = {flags.k}, but the file has {stored} rows in each repeat; leave it out")
    k = stored or flags.k
    if k is None:
        raise InputError(
            f"the file does not say how its {len(paired)} splits form repeats; give --k with the folds in one"
        )
    if k < 2 or len(paired) % k:
        raise InputError(f"--k = {k}: should be 2 or more and divide the {len(paired)} splits; is a fold missing?")
    return k


def _refuse_pasted(paired: Paired) -> None:
    """Refuse copied repeats for the tests that are not told where a repeat ends."""
    from calib.significance.differences import differences
    from calib.significance.repeats import refuse_copied_repeats

    a, b, *_ = [*paired.numbers().values(), None]
    count = len(paired)
    periods = (k for k in range(2, count // 2 + 1) if count % k == 0 and (a[k:] == a[:-k]).all())
    if k := per_repeat(paired) or next(periods, None):
        refuse_copied_repeats(differences(a, b, False, (-1,), "scores"), k)


def _both_sizes(sizes: dict[str, float], flags: Flags, alternative: str = "") -> dict[str, float]:
    if len(sizes) < 2:
        raise InputError(f"{flags.test} needs the sizes of a split; give --n-train and --n-test{alternative}")
    return sizes


def _splits(paired: Paired, flags: Flags, test: type[Test]) -> Arrangement:
    """One score a split, with the folds or the sizes that the test's correction needs."""
    sizes, basis, rows = _sizes(paired, flags), f"{len(paired)} splits", _ONE_SPLIT
    is_kfold = flags.k is not None or not (test.takes("n_train") and (sizes or per_repeat(paired) is None))
    options: dict[str, Any] = {}
    if flags.k is not None or (is_kfold and test.takes("k")):
        k = _folds(paired, flags)
        if len(sizes) == 2 and abs(sizes["n_train"] / (k - 1) - sizes["n_test"]) > 2:
            raise InputError(
                f"splits of {sizes['n_train']:g} and {sizes['n_test']:g} rows are not {k}-fold cross-validation; "
                "for random splits, use --test corrected_t"
            )
        basis, rows = folds_in_words(k, len(paired) // k), f"{100 * (k - 1) / k:.3g}% of the rows"
        options = {"k": k} if test.takes("k") else {}
    elif test.takes("n_train"):
        for_folds = "--k" if test.takes("k") else "--test corrected_kfold_t with --k"
        options = _both_sizes(sizes, flags, f", or for k-fold cross-validation {for_folds}")
    if "k" not in options:
        _refuse_pasted(paired)
    return Arrangement(paired.numbers(), basis, _trained_on(sizes, rows), options, sizes.get("n_train"), _all(sizes))


def _halvings(paired: Paired, flags: Flags, test: type[Test]) -> Arrangement:
    stored, resampling = per_repeat(paired), test.resamplings[0]()
    if len(resampling.shape) > 2 and (stored or 2) > 2:
        return _folds_in_halves(paired, flags, int(stored or 0))
    count = None if "repeats" in resampling.keys() else resampling.shape[0]  # noqa: SIM118
    if stored not in (None, 2) or flags.k not in (None, 2) or len(paired) % 2 or count not in (None, len(paired) // 2):
        found = f"{len(paired)} rows" + (f", {k} in each repeat" if (k := stored or flags.k) else "")
        raise InputError(f"{flags.test} needs {count or 'some'} repeats of 2 rows each; the file has {found}")
    if stored is None and len(keys := paired.rows.named(*SPLIT_KEYS)) > 1:
        raise InputError(f"the keys {keys} do not say which two rows are of one repeat; name them repeat and fold")
    sizes = _sizes(paired, flags)
    repeats, in_halves = len(paired) // 2, len(resampling.shape) > 2
    basis = f"two halves of the data, drawn {repeats} times" if in_halves else folds_in_words(2, repeats)
    scope = _trained_on(sizes, _IN_HALVES if in_halves else "half the rows")
    return Arrangement(_shaped(paired, -1, 2), basis, scope, {}, sizes.get("n_train"))


def _folds_in_halves(paired: Paired, flags: Flags, stored: int) -> Arrangement:
    """SHARP's scores, before each half's folds are averaged."""
    file, k, sizes = paired.rows, stored // 2, _sizes(paired, flags)
    order = np.argsort(file.split_codes(), kind="stable")
    if stored % 2 or flags.k not in ((None, k) if file.half else (k,)):
        raise InputError(
            f"{flags.test} needs equally many folds in both halves of a repeat, which here has {stored} rows; name "
            "them in a column `half`, or give --k with the folds in one half if the first half's come first"
        )
    if file.half and (file.columns[file.half].codes[order].reshape(-1, 2, k) != [[0], [1]]).any():
        raise InputError(f"{file.half!r} should name two halves, each with {k} folds in every repeat")
    scores = {model: values[order].reshape(-1, 2, k).mean(axis=-1) for model, values in paired.numbers().items()}
    basis = f"{folds_in_words(k, len(paired) // stored)} in each half of the data"
    return Arrangement(scores, basis, _trained_on(sizes, _IN_HALVES), {}, sizes.get("n_train"))


def _sets_of_splits(paired: Paired, flags: Flags, test: type[Test]) -> Arrangement:
    k, sizes = _folds(paired, flags), _sizes(paired, flags)
    options = _both_sizes(sizes, flags) if test.takes("n_train") else {}
    basis = f"{len(paired) // k} sets of {k} splits"
    scope = _trained_on(sizes, _ONE_SPLIT)
    return Arrangement(_shaped(paired, -1, k), basis, scope, options, sizes.get("n_train"), _all(sizes))


def _examples(paired: Paired, flags: Flags, test: type[Test]) -> Arrangement:
    file, runs = paired.rows, paired.rows.count(*REPEATS)
    counts = {model: int(has.sum()) for model, has in paired.seeds.items()}
    most, size = max(counts.values(), default=1), len(paired) // runs
    if most > 1 and not (test.takes("seeds") or test.takes("k")):
        raise InputError(
            f"the file has {most} repeats or seeds of each example, and {flags.test} takes one; "
            "keep one, or use --test paired_bootstrap, which resamples seeds too"
        )
    scores, options = scored(paired, flags) if file.named("truth") else (paired.numbers(), {})
    for name in file.named("group"):
        options["groups"] = paired.filled(f"column {name!r}", file.columns[name]).codes
    if runs > 1:
        for key in {"y_true", "groups"} & set(options):
            options[key], *others = options[key].reshape(runs, size)
            if (options[key] != others).any():
                raise InputError(f"{key} differs between seeds; an example needs one value")
        scores = {model: values.reshape(runs, size)[paired.seeds[model]] for model, values in scores.items()}
        scores = scores if most > 1 else {model: values[0] for model, values in scores.items()}
    basis = "".join(f"predictions of {name!r} for " for name in file.named("truth")) + f"{size:,} examples"
    n_groups = len(np.unique(options["groups"])) if "groups" in options else None
    basis += f" in {n_groups:,} groups" if n_groups else ""
    if test.takes("k"):  # the runs are repeats of a cross-validation
        if flags.k is None or min(counts.values(), default=1) < max(runs, 2):
            raise InputError(
                f"{flags.test} needs each model's scores in the same 2 or more repeats, named in a column `repeat`; "
                "and a column `fold`, or --k with the folds in one repeat"
            )
        n_train = round(size * (flags.k - 1) / max(flags.k, 1))
        basis, scope = f"{basis}, in {folds_in_words(flags.k, runs)}", _trained_on({"n_train": n_train}, "")
        return Arrangement(scores, basis, scope, options | {"k": flags.k}, n_train, size, n_groups)
    if most == 1:
        scope = "these fitted models, not to models trained again on other rows"
        return Arrangement(scores, basis, scope, options, None, size, n_groups)
    each = ", ".join(f"{count} of {model!r}" for model, count in counts.items())
    basis += f" and {most} seeds" if len({*counts.values()}) == 1 else f", with seeds: {each}"
    scope = "models trained on this training set with any seed"
    if fixed := [model for model, count in counts.items() if count == 1]:
        scope += f", but only to the one run of {listed(fixed)}"
    return Arrangement(scores, basis, scope, options | {"seeds": True}, None, size, n_groups, counts)


def _data_sets(paired: Paired, flags: Flags) -> Arrangement:
    scores, basis = paired.numbers(), f"{len(paired)} data sets"
    if paired.rows.named("dataset", *SPLIT_KEYS):
        codes = paired.rows.codes("dataset")
        if codes.max() == 0:
            raise InputError(
                f"{flags.test} needs 2 or more data sets, in a column named dataset; the splits of one are not "
                "independent, so use corrected_t or corrected_kfold_t on them"
            )
        scores = {model: np.bincount(codes, values) / np.bincount(codes) for model, values in scores.items()}
        basis = f"{codes.max() + 1} data sets" + ", each averaged over its rows" * bool(codes.max() + 1 < len(codes))
    scope = "data sets like these, at the training sizes used for them"
    return Arrangement(scores, basis, scope, n=len(next(iter(scores.values()))))


_BY_STORAGE = {"splits": _splits, "halvings": _halvings, "sets": _sets_of_splits}
_PARAMETERS = {"seed": "rng", "plot": "baseline"}  # flags that apply where the function has this parameter


def file_test(name: str) -> type[Test]:
    """The test of that name, if one table can feed it."""
    if name not in FILE_TESTS:
        raise InputError(
            f"--test = {name!r} needs more than one table of scores; add predictions to the file that `calib splits "
            f"--test {name}` writes, or call calib.{name} from Python"
        )
    return FILE_TESTS[name]


FILE_TESTS = {
    name: test
    for name, test in DECLARED.items()
    if test.needs == "row values" or all(one.stored_as for one in test.resamplings)
}


def unit_of(test: type[Test]) -> str:
    """What a row of the file is."""
    return {"splits": "split", "data sets": "data set"}.get(test.needs, "example")


def accepts(test: type[Test], field: str) -> bool:
    """Whether it can honour one of the flags that only some tests take."""
    unit = unit_of(test)
    if field == "k":  # a number of random splits would say nothing
        is_free = unit == "split" and (not test.takes("n_train") or test.resamplings[0].stored_as == "sets")
        return test.takes("k") or is_free
    units = {
        "n_train": "split",
        "n_test": "split",
        "y_true": "example",
        "pos_label": "example",
        "rows_are_datasets": "data set",
    }
    return unit == units[field] if field in units else test.takes(_PARAMETERS.get(field, field))


def arranged(paired: Paired, flags: Flags, test: type[Test]) -> Arrangement:
    if test.needs == "splits":
        if paired.rows.half and len(paired.rows.named("fold")) > 1 and test.name != "sharp":
            raise InputError(f"the file has folds inside halves, which {test.name} does not fit; use --test sharp")
        return _BY_STORAGE[str(test.resamplings[0].stored_as)](paired, flags, test)
    return _data_sets(paired, flags) if test.needs == "data sets" else _examples(paired, flags, test)
