"""What `calib.compare` returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from calib._base.errors import InputError
from calib._base.metrics import Metric
from calib._base.seeds import Trials
from calib.comparing.drawing import final_keys, split_rows
from calib.comparing.methods import Account, methods_paragraph
from calib.comparing.wording import as_text, one_table, pair_table
from calib.procedures.design import Design, Setting
from calib.reporting.bibliography import MethodsFormat
from calib.reporting.formats import Format, render_table
from calib.reporting.verdicts import ends
from calib.significance.equivalence import Equivalence
from calib.significance.result import Batch, Interval, TestResult
from calib.splitting.scores import Scores
from calib_kernels.arrays import Floats, Rows, Splits

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(TestResult):
    """What `compare` returns: a `TestResult`, with the scores behind it. It prints as a verdict in sentences.

    It has the `estimate`, `pvalue`, `confidence_interval` and `equivalence` of any `TestResult`, and whatever else its
    test reports, such as `standard_error`.

    Attributes
    ----------
    names, means
        The names of the two learners, or the one, and their mean scores.
    test, resampling, metric
        The names of the test, of its way of splitting and of the metric.
    test_keys
        The settings that the test ran with, such as `k`.
    lower_is_better
        Whether the scores are losses. Either way, the estimate is positive where `a` is better.
    scores_a, scores_b
        Each learner's score on each split, in a shape such as ``(k,)`` or ``(5, 2)``. `scores_b` may be None.
    n, n_groups
        The number of rows in the data, and of groups or None.
    n_train, n_test
        The planned sizes of a split. The result applies to learners trained on `n_train` rows.
    n_train_effective
        The mean number of rows really trained on. It can differ where groups are kept whole.
    splits
        The training and test rows behind each score, as scikit-learn's `cv` takes them.
    test_result
        What the test itself returned, with each number in an array of length 1.

    Examples
    --------
    >>> import calib
    >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
    >>> result = calib.compare("least_squares", "constant", X, y, test="t_5x2cv", rng=0)
    >>> result.scores_a.shape, result.n_train, len(result.splits)
    ((5, 2), 20, 10)
    """

    names: tuple[str, ...]
    means: tuple[float, ...]
    test: str
    test_keys: dict[str, Any]
    resampling: str
    metric: str
    lower_is_better: bool
    scores_a: Floats
    scores_b: Floats | None
    n: int
    n_groups: int | None
    n_train: int
    n_test: int
    n_train_effective: float
    test_result: TestResult
    _account: Account
    _splits: Splits
    _order: Rows
    _groups: Rows | None = None  # each row's, as a code
    _rerun: Callable[..., "Comparison"] | None = None  # (rows, rng, **keys): the same comparison, on some of the rows

    @cached_property
    def splits(self) -> list[tuple[Rows, Rows]]:
        pairs = (split_rows(self._splits, split, self._order) for split in range(self.scores_a.size))
        return [(train, np.sort(test)) for train, test in pairs]

    @property
    def has_interval(self) -> bool:  # type: ignore[override]
        return self.test_result.has_interval

    @property
    def statistic(self) -> Batch:
        return only(self.test_result.statistic)

    def pvalue_at(self, null: ArrayLike) -> Batch:
        if np.ndim(null):
            return np.vectorize(self.pvalue_at, otypes=[float])(null)
        return only(self.test_result.pvalue_at(null))

    def _limits(self, tail: float) -> tuple[Batch, Batch]:
        return only(self.test_result._limits(tail))

    def _one_sided_pvalue(self, side: int, null: float) -> Batch:
        return only(self.test_result._one_sided_pvalue(side, null))

    def confidence_interval(self, level: float = 0.95) -> Interval:
        return Interval(*only(self.test_result.confidence_interval(level)))

    def accepted_nulls(self, alpha: float) -> Interval:
        return Interval(*only(self.test_result.accepted_nulls(alpha)))

    def equivalence(self, margin: float | tuple[float, float], alpha: float = 0.05) -> Equivalence:
        if self.scores_b is None and np.isscalar(margin):
            raise InputError(f"margin = {margin!r}: for one learner give the range of scores, such as (0.8, 0.9)")
        subject = f" for the {'score' if self.scores_b is None else 'advantage'} of {self.names[0]!r}:"
        return replace(super().equivalence(margin, alpha), _subject=subject)

    def table(self, format: Format = "text", *, level: float = 0.95) -> str:
        """A table of the mean scores, the advantage, its interval and the p-value.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        str
            The table, with notes that explain it.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> result = calib.compare("least_squares", "constant", X, y, test="t_5x2cv", rng=0)
        >>> print(result.table("markdown").splitlines()[0])
        | a | b | mean of a | mean of b | advantage | 95% low | 95% high | p |
        """
        return render_table((one_table if self.scores_b is None else pair_table)(self, level), format)

    def to_latex(self, *, level: float = 0.95) -> str:
        """`table` in LaTeX.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        str
            The table with its caption. Its first line names the LaTeX package that it needs.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> result = calib.compare("least_squares", "constant", X, y, test="t_5x2cv", rng=0)
        >>> print(result.to_latex().splitlines()[0])
        % Needs \\usepackage{booktabs}.
        """
        return self.table("latex", level=level)

    def methods(self, format: MethodsFormat = "text") -> str:
        """A paragraph for a paper's methods section, which says how the comparison ran; or the BibTeX for it.

        Parameters
        ----------
        format
            "text", "markdown" or "latex" for the paragraph; "bibtex" for the BibTeX entries of cvcalib and of every
            work that the paragraph cites.

        Returns
        -------
        str
            The paragraph, or the entries.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> result = calib.compare("least_squares", "constant", X, y, test="t_5x2cv", rng=0)
        >>> "(Dietterich, 1998)" in result.methods(), "@article{dietterich1998," in result.methods("bibtex")
        (True, True)
        """
        works = self._account.bibliography()
        return works.render(methods_paragraph(self, self.names, works), format)

    def plot(self, *, level: float = 0.95) -> "Figure":
        """Draw each split's score, and the estimate with its interval.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        matplotlib.figure.Figure
            Its label (`get_label`) is a caption. Save it with `savefig`.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> result = calib.compare("least_squares", "constant", X, y, test="t_5x2cv", rng=0)
        >>> len(result.plot().axes)
        2
        """
        from calib.comparing.figure import comparison_figure

        return comparison_figure(self, ends(self, level), level)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "test_result":
            raise AttributeError(name)
        return only(getattr(self.test_result, name))

    def _without_spread(self) -> str:
        return self.test_result._without_spread()

    def _shown(self) -> list[str]:
        return ["test", "metric", *self.test_result._shown(), "n_train"]

    def __str__(self) -> str:
        return as_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def apply_design(
    design: Design,
    scores: list[Scores],
    setting: Setting,
    metric: Metric,
    trials: Trials,
    null: float | None,
    *,
    names: tuple[str, ...],
    splits: Splits,
    order: Rows,
    account: Account | None = None,
    metric_name: str = "",
) -> Comparison:
    """Apply a design's test. The first splitter's `splits`, and `scores`, number the rows by place in `order`."""
    scores = [part if part.rows is None else replace(part, rows=order[part.rows]) for part in scores]
    ((_, result),) = design.apply(scores, setting, metric, trials)
    if null != result.null:
        result = replace(result, null=null)
    resampling, first = design.on(setting), scores[0]
    a, b = (None if part is None else part.reshape(resampling.shape) for part in (first.a, first.b))
    assert a is not None
    return Comparison(
        **{key: only(getattr(result, key)) for key in ("estimate", "mean_difference", "degenerate", "df")},
        **resampling.nominal_size(setting.n, first)._asdict(),
        alternative=result.alternative,
        null=null,
        names=names,
        means=mean_scores(design, first, setting, metric),
        test=design.test.label,
        test_keys=final_keys(design, setting),
        resampling=design.resampling.label,
        metric=metric_name or metric.name,
        lower_is_better=metric.lower_is_better,
        scores_a=a,
        scores_b=b,
        n=setting.n,
        n_groups=None if first.n_groups is None else int(first.n_groups[0, 0]),
        n_train_effective=float(splits.pool - splits.n_held.mean()),
        test_result=result,
        _account=account or Account(),
        _splits=splits,
        _order=order,
    )


def mean_scores(design: Design, scores: Scores, setting: Setting, metric: Metric) -> tuple[float, ...]:
    """Over the splits that the estimate averages. A test on single rows weighs each split by its rows."""
    scores = scores.first(design.estimate_splitter(setting).n_splits)
    weights = scores.n_test if metric.is_mean else None
    return tuple(float(np.average(own, weights=weights)) for own in (scores.a, scores.b) if own is not None)


def only(value: Any) -> Any:
    """The value for the one member of a batch."""
    if isinstance(value, tuple):
        return tuple(map(only, value))
    return value[0] if isinstance(value, np.ndarray) and value.ndim else value
