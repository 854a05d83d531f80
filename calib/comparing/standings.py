"""What `calib.compare_many` returns."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calib._base.errors import InputError, unknown
from calib._base.spelling import listed
from calib.comparing import wording
from calib.comparing.contest import Contest
from calib.comparing.methods import methods_paragraph
from calib.comparing.result import Comparison
from calib.procedures.builtin import PairedBootstrap
from calib.procedures.design import Design
from calib.reporting.bibliography import MethodsFormat
from calib.reporting.formats import Format, render_table
from calib.reporting.numbers import MISSING
from calib.reporting.table import Table
from calib.reporting.verdicts import alpha_of, ends, score_sentence
from calib.significance.multiple import PairResult, holm, model_pairs
from calib.significance.result import rejects

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 3  # in a cell


class Comparisons:
    """What `compare_many` returns: several models on the same splits. It prints as a verdict and a table.

    Attributes
    ----------
    ranking
        The names, best mean score first.
    means
        Each model's mean score, by name and in that order.
    scores
        Each model's own `Comparison`, by name, as with ``b=None``. Its `confidence_interval` is for the model's score.
    pairs
        For every two models, in the order given: the names `a` and `b`, their `Comparison` as `result`, and the
        `adjusted_pvalue`, by Holm's method over all pairs.
    splits
        The training and test rows of each split.

    Examples
    --------
    >>> import calib
    >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
    >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
    >>> print(many.ranking, many.pairs[0].a, many.pairs[0].adjusted_pvalue < 0.05)
    ['line', 'mean'] line True
    """

    def __init__(self, contest: Contest, null: float) -> None:
        self._contest, self._null = contest, null
        means = {name: contest.mean(name) for name in contest.scored}
        self.ranking = sorted(means, key=means.__getitem__, reverse=not contest.measure.lower_is_better)
        self.means = {name: means[name] for name in self.ranking}
        self.pairs = self._adjusted(null, contest.drawing.design)

    def _adjusted(self, null: float, design: Design) -> list[PairResult]:
        results = [self._contest.tested(names, null, design) for names in model_pairs(list(self._contest.scored), None)]
        adjusted = holm([result.pvalue for result in results]).tolist()
        return [PairResult(one.names[0], one.names[1], one, p) for one, p in zip(results, adjusted, strict=True)]

    @cached_property
    def _two_sided(self) -> Design:
        design = self._contest.drawing.design
        return replace(design, test=design.test.model_copy(update={"alternative": "two-sided"}))

    @cached_property
    def _ties(self) -> list[PairResult]:
        """The pairs as two-sided tests of a tie. One side alone could never find the later model the better."""
        is_usual = not self._null and self._first.alternative == "two-sided"
        return self.pairs if is_usual else self._adjusted(0.0, self._two_sided)

    @property
    def _first(self) -> Any:
        return self.pairs[0].result

    @cached_property
    def scores(self) -> dict[str, Comparison]:
        design = self._two_sided
        if design.test.tests_zero_only:  # all such tests run on one split, as the bootstrap does
            design = replace(design, test=PairedBootstrap())
        return {name: self._contest.tested((name,), None, design) for name in self.ranking}

    @property
    def splits(self) -> list[tuple[Any, Any]]:
        return self._first.splits

    def pair(self, a: str, b: str) -> Comparison:
        """Compare two of the models, without training them again.

        Parameters
        ----------
        a, b
            Their names. The advantage is that of `a`.

        Returns
        -------
        Comparison
            As `compare` gives it. Its p-value is not adjusted for the other pairs.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> print(many.pair("mean", "line").estimate < 0)
        True
        """
        for name in a, b:
            if str(name) not in self.means:
                raise unknown("model", name, map(repr, self.ranking))
        if str(a) == str(b):
            raise InputError(f"a pair needs two models, and both are {a!r}")
        return self._contest.tested((str(a), str(b)), self._null)

    def beaten_by(self, level: float = 0.95) -> dict[str, list[str]]:
        """For each model, those that are significantly better, in two-sided tests with Holm's correction.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        dict
            A list of names for each model's name.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> many.beaten_by()
        {'line': [], 'mean': ['line']}
        """
        alpha, better = alpha_of(level), {name: set[str]() for name in self.ranking}
        for a, b, result, pvalue in self._ties:
            winner, loser = (a, b) if result.estimate > 0 else (b, a)
            # The 5x2cv t test goes by its first split, which can point against the means.
            if rejects(pvalue, alpha) and self.ranking.index(winner) < self.ranking.index(loser):
                better[loser].add(winner)
        return {name: sorted(others, key=self.ranking.index) for name, others in better.items()}

    def contenders(self, level: float = 0.95) -> list[str]:
        """The models that could be the best: those that no other beats significantly.

        The leader is chosen by the same data, so the correction counts all pairs, and not just the leader's. If the
        test is valid, the chance of leaving out any truly best model is at most 1 - `level`.

        Parameters
        ----------
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        list of str
            Their names, in the order of `ranking`.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> many.contenders()
        ['line']
        """
        return [name for name, better in self.beaten_by(level).items() if not better]

    def table(self, format: Format = "text", *, pairs: bool = False, level: float = 0.95) -> str:
        """A table of the ranked models with their intervals, or of all pairs.

        Parameters
        ----------
        format
            "text", "markdown" or "latex".
        pairs
            Whether to have a line for each pair, in place of one for each model.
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
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> print(many.table("markdown").splitlines()[0])
        | model | mean | 95% low | 95% high | adjusted p | beaten by |
        """
        return render_table(self._pair_table(level) if pairs else self._model_table(level), format)

    def to_latex(self, *, pairs: bool = False, level: float = 0.95) -> str:
        """`table` in LaTeX.

        Parameters
        ----------
        pairs
            Whether to have a line for each pair, in place of one for each model.
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        str
            The table with its caption. Its first line names the LaTeX packages that it needs.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> print(many.to_latex(pairs=True).splitlines()[0])
        % Needs \\usepackage{booktabs}.
        """
        return self.table("latex", pairs=pairs, level=level)

    def methods(self, format: MethodsFormat = "text", *, level: float = 0.95) -> str:
        """A paragraph for a paper's methods section, which says how the comparison ran; or the BibTeX for it.

        Parameters
        ----------
        format
            "text", "markdown" or "latex" for the paragraph; "bibtex" for the BibTeX entries of cvcalib and of every
            work that the paragraph cites.
        level
            The confidence level. At 0.95, p-values are judged at 0.05.

        Returns
        -------
        str
            The paragraph, or the entries.

        Examples
        --------
        >>> import calib
        >>> X, y = [[row] for row in range(40)], [row + row % 3 / 2 for row in range(40)]
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> "5 repeats of 2 folds" in many.methods(), many.methods("bibtex").count("@")
        (True, 2)
        """
        works, is_adjusted = self._contest.account.bibliography(), len(self.pairs) > 1
        own_test = self.scores[self.ranking[0]].test
        inference = (
            f"Each mean score has its interval from {'the same test' if own_test == self._first.test else own_test}. "
            f"We ruled a model out as the best if another was better at {alpha_of(level):g} in a two-sided test"
            f"{', after that adjustment' * is_adjusted}."
        )
        if is_adjusted:
            inference = (
                f"The p-values of all {len(self.pairs):,} pairs were adjusted by Holm's method "
                f"({works.cite('holm1979')}); the intervals were not. {inference}"
            )
        paragraph = methods_paragraph(self._first, list(self._contest.scored), works, inference, [own_test])
        return works.render(paragraph, format)

    def plot(self, *, level: float = 0.95) -> "Figure":
        """Draw the mean scores, and each model's advantage over the leader, with their intervals.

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
        >>> many = calib.compare_many({"line": "least_squares", "mean": "constant"}, X, y, test="t_5x2cv", rng=0)
        >>> len(many.plot().axes)
        2
        """
        from calib.comparing.figure import ranking_figure

        scores, (leader, *others), kept = list(self.scores.values()), self.ranking, self.contenders(level)
        leads = [self._contest.tested((name, leader), 0.0, self._two_sided) for name in others]
        limits = [ends(result, level) for result in (*scores, *leads)]
        return ranking_figure(scores, leads, limits, [name in kept for name in self.ranking], level)

    def _model_table(self, level: float) -> Table:
        first, leader = self._first, self.ranking[0]
        limits = [ends(result, level) for result in self.scores.values()]
        against = {b if a == leader else a: pvalue for a, b, _, pvalue in self._ties if leader in (a, b)}
        columns = {"model": self.ranking} | wording.estimate_cells("mean", list(self.means.values()), limits, level)
        columns["adjusted p"] = [wording.pvalue_cell(against.get(name)) for name in self.ranking]
        columns["beaten by"] = [
            f"{len(better)} models" if len(better) > _MOST_NAMED else ", ".join(better) or MISSING
            for better in self.beaten_by(level).values()
        ]
        notes = [
            "Adjusted p: the two-sided p-value against the first model, raised by Holm's method to allow for testing "
            f"every pair. Beaten by: the models that are significantly better at {alpha_of(level):g}. A model that "
            "none beats cannot be told from the best.",
            wording.first_split_note(first),
            wording.basis(first),
        ]
        caption = f"Mean {wording.metric_words(first)} with its interval, best first; {wording.direction(first)}."
        return wording.text_table(columns, caption, notes)

    def _pair_table(self, level: float) -> Table:
        first, (a, b, results, adjusted) = self._first, map(list, zip(*self.pairs, strict=True))
        leads, limits = [one.mean_difference for one in results], [ends(one, level) for one in results]
        columns = {"a": a, "b": b} | wording.estimate_cells("advantage", leads, limits, level)
        columns["p"] = [wording.pvalue_cell(one.pvalue) for one in results]
        columns["adjusted p"] = list(map(wording.pvalue_cell, adjusted))
        notes = [
            "The advantage is positive where a is better.",
            *wording.hypothesis_note(first, "it"),
            "Adjusted p: raised by Holm's method to allow for testing every pair. The intervals are not adjusted.",
            wording.first_split_note(first),
            wording.basis(first),
        ]
        return wording.text_table(columns, f"The advantage of a over b in {wording.metric_words(first)}.", notes)

    def __str__(self) -> str:
        leader, *close = self.contenders()
        score = score_sentence(leader, self.scores[leader], 0.95, wording.metric_words(self._first))
        if close:
            verdict = f"{listed(map(repr, close))} cannot be told from the best."
        else:
            verdict = "Every other model is ruled out as the best."
        return f"First of {len(self.ranking)}: {score} {verdict}\n\n{self.table()}"

    __repr__ = __str__
