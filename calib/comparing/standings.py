"""What `calib.compare_many` returns."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calib._base.errors import InputError, unknown
from calib.comparing import wording
from calib.comparing.contest import Contest
from calib.comparing.methods import methods_paragraph
from calib.comparing.result import Comparison
from calib.procedures.builtin import PairedBootstrap
from calib.procedures.design import Design
from calib.reporting.formats import Format, render_paragraph, render_table
from calib.reporting.numbers import MISSING
from calib.reporting.table import Table
from calib.reporting.verdicts import alpha_of, ends, score_sentence
from calib.reporting.wording import listed
from calib.significance.multiple import PairResult, holm, model_pairs
from calib.significance.result import rejects

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 3  # in a cell


class Comparisons:
    """Several models on the same splits. It prints as a verdict in sentences, and the table of the models.

    Attributes
    ----------
    ranking : list of str
        The names, best mean score first.
    means : dict
        Each model's mean score, in that order.
    scores : dict
        Each model's own `Comparison`, as with ``b=None``: `confidence_interval()`, `scores_a`, ...
    pairs : list
        For every two models, in the order given: the names `a` and `b`, their `Comparison` as `result`, and the
        `adjusted_pvalue`, by Holm's method over all pairs.
    splits : list of (ndarray, ndarray)
        The training and test rows.

    Examples
    --------
    >>> import calib
    >>> from sklearn.datasets import load_wine
    >>> many = calib.compare_many(["knn", "naive_bayes", "constant"], *load_wine(return_X_y=True), rng=0)
    >>> print(many.pairs[0].b, many.pairs[0].adjusted_pvalue < 0.05, many.pair("naive_bayes", "knn").estimate > 0)
    naive_bayes True True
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
        """The comparison of two of the models, in this order, as `compare` gives it. Its p-value is not adjusted."""
        for name in a, b:
            if str(name) not in self.means:
                raise unknown("model", name, map(repr, self.ranking))
        if str(a) == str(b):
            raise InputError(f"a pair needs two models, and both are {a!r}")
        return self._contest.tested((str(a), str(b)), self._null)

    def beaten_by(self, level: float = 0.95) -> dict[str, list[str]]:
        """For each model, those that are significantly better in two-sided tests after Holm's adjustment."""
        alpha, better = alpha_of(level), {name: set[str]() for name in self.ranking}
        for a, b, result, pvalue in self._ties:
            winner, loser = (a, b) if result.estimate > 0 else (b, a)
            # The 5x2cv t test goes by its first split, which can point against the means.
            if rejects(pvalue, alpha) and self.ranking.index(winner) < self.ranking.index(loser):
                better[loser].add(winner)
        return {name: sorted(others, key=self.ranking.index) for name, others in better.items()}

    def contenders(self, level: float = 0.95) -> list[str]:
        """The models that cannot be told from the best, in the order of `ranking`: those that no other beats.

        The leader is chosen by the same data, so the adjustment counts all pairs, and not just the leader's. If the
        test holds its level, the chance of leaving out any truly best model is at most 1 - `level`.
        """
        return [name for name, better in self.beaten_by(level).items() if not better]

    def table(self, format: Format = "text", *, pairs: bool = False, level: float = 0.95) -> str:
        """The ranked models with their intervals, or else the `pairs`, as "text", "markdown" or "latex"."""
        return render_table(self._pair_table(level) if pairs else self._model_table(level), format)

    def to_latex(self, *, pairs: bool = False, level: float = 0.95) -> str:
        """`table` in LaTeX, with booktabs' rules."""
        return self.table("latex", pairs=pairs, level=level)

    def methods(self, format: Format = "text", *, level: float = 0.95) -> str:
        """A methods paragraph that describes the comparison as it ran, as "text", "markdown" or "latex"."""
        own_test = next(iter(self.scores.values())).test
        sentences = [
            f"The p-values of all {len(self.pairs):,} pairs were adjusted by Holm's method; the intervals were not."
            * (len(self.pairs) > 1),
            f"Each mean score has its interval from {'the same test' if own_test == self._first.test else own_test}.",
            f"We ruled a model out as the best if another was better at {alpha_of(level):g} in a two-sided test"
            f"{', after that adjustment' * (len(self.pairs) > 1)}.",
        ]
        inference = " ".join(filter(None, sentences))
        return render_paragraph(methods_paragraph(self._first, list(self._contest.scored), inference), format)

    def plot(self, *, level: float = 0.95) -> "Figure":
        """A Matplotlib figure of the mean scores, and of each advantage over the leader. Its label is a caption."""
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
            f"Adjusted p: two-sided, against the first model, by Holm's method over all pairs. A model that none "
            f"beats at {alpha_of(level):g} cannot be told from the best.",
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
            "Adjusted p is by Holm's method; the intervals are not adjusted.",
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
