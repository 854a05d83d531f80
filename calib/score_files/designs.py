"""Each test that a file can feed: the flags that it takes, and how the rows become its arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isclose
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calib.errors import InputError, unknown
from calib.labels import find_name
from calib.score_files.pairing import PairedScores
from calib.score_files.request import Request, flag


@dataclass(frozen=True)
class Design:
    """How the scores were made, as far as the file and the flags say."""

    scores: dict[str, NDArray[Any]]  # by model, in the shape that the test takes
    basis: str  # what the test looked at
    scope: str  # the training sets that the result speaks about
    options: dict[str, Any] = field(default_factory=dict)
    n_train: float | None = None


def _shaped(paired: PairedScores, *shape: int) -> dict[str, NDArray[Any]]:
    return {model: values.reshape(shape) for model, values in paired.values.items()}


def _sizes(paired: PairedScores, request: Request) -> dict[str, float]:
    """Those of n_train and n_test that are known. A file's sizes vary by split, so their means are taken."""
    sizes = {}
    for key, given in (("n_train", request.n_train), ("n_test", request.n_test)):
        stored = [paired.column(name) for name in paired.file.columns(key)[:1]]
        if stored and stored[0].dtype.kind in "iuf":
            sizes[key] = float(stored[0].mean())
            if given is not None and not isclose(given, sizes[key], abs_tol=1):
                raise InputError(f"{flag(key)} = {given:g}, but the file says {sizes[key]:g}; leave it out")
        elif given is not None:
            sizes[key] = given
    return sizes


def _trained_on(sizes: dict[str, float], otherwise: str) -> str:
    if (n_train := sizes.get("n_train")) is None:
        return f"learners trained on {otherwise}"
    rows = f"{100 * n_train:.3g}% of the" if n_train < 1 else f"{n_train:,.1f}".removesuffix(".0")
    return f"learners trained on {rows} rows"


def _per_repeat(paired: PairedScores) -> int | None:
    """The rows in each repeat, if the file numbers both its repeats and the rows within them."""
    if paired.file.columns("repeat") and paired.file.columns("fold", "id"):
        counts = np.bincount(paired.codes("repeat"))
        if counts.min() != counts.max():
            name = paired.file.columns("repeat")[0]
            short = paired.column(name)[np.argmax(paired.codes("repeat") == counts.argmin())]
            raise InputError(
                f"a fold is missing: {name} {short} has {counts.min()} rows, where another has {counts.max()}"
            )
        return int(counts[0])
    if paired.file.columns("fold") and paired.count("fold", "id") < len(paired):
        return paired.count("fold")
    return None


def _folds(paired: PairedScores, request: Request) -> int:
    stored = _per_repeat(paired)
    if stored is not None and request.k not in (None, stored):
        raise InputError(f"--k = {request.k}, but the file has {stored} rows in each repeat; leave it out")
    k = stored or request.k
    if k is None:
        raise InputError(
            f"the file does not say how its {len(paired)} splits form repeats; give --k with the folds in one"
        )
    if k < 2 or len(paired) % k:
        raise InputError(f"--k = {k}: should be 2 or more and divide the {len(paired)} splits; is a fold missing?")
    return k


def _refuse_pasted(paired: PairedScores) -> None:
    """Refuse copied repeats for the tests that are not told where a repeat ends."""
    from calib.significance.differences import differences
    from calib.significance.repeats import refuse_copied_repeats

    a, b, *_ = [*paired.values.values(), None]
    count = len(paired)
    periods = (k for k in range(2, count // 2 + 1) if count % k == 0 and (a[k:] == a[:-k]).all())
    if k := _per_repeat(paired) or next(periods, None):
        refuse_copied_repeats(differences(a, b, False, (-1,), "scores"), k)


def _uncorrected(paired: PairedScores, request: Request) -> Design:
    sizes = _sizes(paired, request)
    otherwise = "as many rows as one split's training set"
    if request.k is not None:
        otherwise = _share_of_rows(_folds(paired, request))
    _refuse_pasted(paired)
    return Design(paired.values, f"{len(paired)} splits", _trained_on(sizes, otherwise), {}, sizes.get("n_train"))


def _both_sizes(paired: PairedScores, request: Request, alternative: str = "") -> dict[str, float]:
    sizes = _sizes(paired, request)
    if len(sizes) < 2:
        raise InputError(f"{request.test} needs the sizes of a split; give --n-train and --n-test{alternative}")
    return sizes


def _random_splits(paired: PairedScores, request: Request) -> Design:
    for_folds = "--k" if request.test == "bayesian_t" else "--test corrected_kfold_t with --k"
    sizes = _both_sizes(paired, request, f", or for k-fold cross-validation {for_folds}")
    _refuse_pasted(paired)
    return Design(paired.values, f"{len(paired)} splits", _trained_on(sizes, ""), sizes, sizes["n_train"])


def _share_of_rows(k: int) -> str:
    return f"{100 * (k - 1) / k:.3g}% of the rows"


def _kfold(paired: PairedScores, request: Request) -> Design:
    k, sizes = _folds(paired, request), _sizes(paired, request)
    if len(sizes) == 2 and abs(sizes["n_train"] / (k - 1) - sizes["n_test"]) > 2:
        raise InputError(
            f"splits of {sizes['n_train']:g} and {sizes['n_test']:g} rows are not {k}-fold cross-validation; "
            "for random splits, use --test corrected_t"
        )
    basis = f"{len(paired) // k} x {k} folds"
    return Design(paired.values, basis, _trained_on(sizes, _share_of_rows(k)), {"k": k}, sizes.get("n_train"))


def _either(paired: PairedScores, request: Request) -> Design:
    by_sizes = request.k is None and (_sizes(paired, request) or _per_repeat(paired) is None)
    return (_random_splits if by_sizes else _kfold)(paired, request)


def _halvings(paired: PairedScores, request: Request) -> Design:
    stored, five = _per_repeat(paired), request.test.endswith("5x2cv")
    if stored not in (None, 2) or request.k not in (None, 2) or len(paired) % 2 or (five and len(paired) != 10):
        found = f"{len(paired)} rows" + (f", {k} in each repeat" if (k := stored or request.k) else "")
        raise InputError(f"{request.test} needs {'5 ' * five}repeats of 2 rows each; the file has {found}")
    if stored is None and len(keys := paired.file.columns("repeat", "fold", "id")) > 1:
        raise InputError(f"the keys {keys} do not say which rows share a halving; name them repeat and fold")
    sizes = _sizes(paired, request)
    scope = _trained_on(sizes, "the training folds of half the rows" if request.test == "sharp" else "half the rows")
    return Design(_shaped(paired, -1, 2), f"{len(paired) // 2} halvings", scope, {}, sizes.get("n_train"))


def _sets_of_splits(paired: PairedScores, request: Request) -> Design:
    k, corrected = _folds(paired, request), request.test.startswith("corrected")
    sizes = _both_sizes(paired, request) if corrected else _sizes(paired, request)
    scope = _trained_on(sizes, "as many rows as one split's training set")
    basis = f"{len(paired) // k} sets of {k} splits"
    return Design(_shaped(paired, -1, k), basis, scope, sizes if corrected else {}, sizes.get("n_train"))


def _examples(paired: PairedScores, request: Request) -> Design:
    seeds = paired.count("repeat")
    if seeds > 1 and request.test != "paired_bootstrap":
        raise InputError(
            f"the file has {seeds} repeats or seeds of each example, and {request.test} takes one; "
            "keep one, or use --test paired_bootstrap, which resamples seeds too"
        )
    options: dict[str, Any] = {}
    scores, size = paired.values, len(paired) // seeds
    if seeds > 1:
        examples = paired.codes("fold", "example", "id")
        if not paired.file.columns("example", "id") or (examples.max() + 1) * seeds != len(paired):
            raise InputError("with several seeds, each needs a row for every example, named in a column `example`")
        scores, options = _shaped(paired, seeds, size), {"seeds": True}
    groups = request.groups and find_name(request.groups, paired.file.columns("group"), "--groups")
    for option, name in [("y_true", next(iter(paired.file.columns("truth")), None)), ("groups", groups)]:
        if name is not None:
            by_seed = paired.column(name).reshape(seeds, size)
            if (by_seed != by_seed[0]).any():
                raise InputError(f"column {name!r} differs between seeds; an example needs one value")
            options[option] = by_seed[0]
    basis = f"{size:,} examples"
    if "y_true" in options:
        basis = f"predictions of {paired.file.columns('truth')[0]!r} for {basis}"
    if "groups" in options:
        basis += f" in {len(set(options['groups'].tolist())):,} groups"
    if seeds > 1:
        return Design(
            scores, f"{basis} and {seeds} seeds", "models trained on this training set with any seed", options
        )
    return Design(scores, basis, "these fitted models, not about training them again on other rows", options)


def _data_sets(paired: PairedScores, request: Request) -> Design:
    scores, basis = paired.values, f"{len(paired)} data sets"
    if paired.file.columns("dataset", "repeat", "fold"):
        codes = paired.codes("dataset")
        if codes.max() == 0:
            raise InputError(
                f"{request.test} needs 2 or more data sets, in a column named dataset; the splits of one are not "
                "independent, so use corrected_t or corrected_kfold_t on them"
            )
        scores = {model: np.bincount(codes, values) / np.bincount(codes) for model, values in scores.items()}
        basis = f"{codes.max() + 1} data sets" + ", each averaged over its rows" * bool(codes.max() + 1 < len(codes))
    return Design(scores, basis, "data sets like these, at the training sizes used for them")


@dataclass(frozen=True)
class FileTest:
    """A test as `calib test` applies it."""

    unit: str  # what a row of the file is: "split", "example" or "data set"
    design: Callable[[PairedScores, Request], Design]
    flags: tuple[str, ...]  # the fields of `Request`, of those that only some tests take, that this one does


_HYPOTHESIS = ("alternative", "null")
_SPLITS = (*_HYPOTHESIS, "n_train", "n_test", "k")
_PREDICTIONS = ("alternative", "y_true")
_RESAMPLES = (*_PREDICTIONS, "pos_label", "groups", "n_resamples", "seed")
FILE_TESTS = {
    "corrected_t": FileTest("split", _random_splits, (*_HYPOTHESIS, "n_train", "n_test")),
    "corrected_kfold_t": FileTest("split", _kfold, _SPLITS),
    "bayesian_t": FileTest("split", _either, (*_SPLITS, "rope")),
    **dict.fromkeys(["t_5x2cv", "f_5x2cv", "blocked_t", "sharp"], FileTest("split", _halvings, _SPLITS)),
    **dict.fromkeys(["pseudo_bootstrap", "corrected_pseudo_bootstrap"], FileTest("split", _sets_of_splits, _SPLITS)),
    **dict.fromkeys(["resampled_t", "kfold_t"], FileTest("split", _uncorrected, _SPLITS)),
    **dict.fromkeys(["holdout_z", "wald_cv"], FileTest("example", _examples, (*_PREDICTIONS, "null", "pos_label"))),
    "mcnemar": FileTest("example", _examples, (*_PREDICTIONS, "method")),
    "two_proportions": FileTest("example", _examples, _PREDICTIONS),
    "paired_bootstrap": FileTest("example", _examples, (*_RESAMPLES, "null", "interval")),
    "permutation": FileTest("example", _examples, _RESAMPLES),
    "wilcoxon": FileTest("data set", _data_sets, _HYPOTHESIS),
    "friedman": FileTest("data set", _data_sets, ()),
}


def file_test(name: str) -> FileTest:
    """The test of that name."""
    if name in ("conservative_z", "nested_cv"):
        raise InputError(f"--test = {name!r} needs more than one table of scores; call calib.{name} from Python")
    if name not in FILE_TESTS:
        raise unknown("--test", name, FILE_TESTS)
    return FILE_TESTS[name]
