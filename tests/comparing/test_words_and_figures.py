"""What a comparison prints and draws holds its own numbers, and users' names stay text."""

import io
import re
import sys
from itertools import count

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import calib
from calib.procedures.builtin import TESTS
from calib.reporting import progress

X, Y = make_classification(120, 5, flip_y=0.2, random_state=0)
ODD = "_a$b$ & 50% {c}\\"
MODELS = {"base": "constant", ODD: "naive_bayes", "near\nby": "knn"}


def floats(text):
    return [float(one) for one in re.findall(r"-?\d+\.\d+(?:e-\d+)?|\b0(?= to)", text.replace("$-$", "-"))]


def only_p(a, b):
    return 0.25


@pytest.mark.parametrize("test", [*TESTS, only_p])
def test_every_test_has_words(test):
    many = calib.compare_many({"base": "constant", "bayes": "naive_bayes"}, X, Y, test=test, rng=0)
    result = many.pair("base", "bayes")
    assert str(result).startswith("'bayes' leads 'base' by ")
    assert all(result.test in text for text in (str(many), many.methods(), result.methods(), result.table()))
    if test != only_p and result.has_interval:
        low, high = result.confidence_interval()
        assert floats(str(result).split("interval")[1])[:3] == pytest.approx([-high, -low, result.pvalue], rel=6e-3)


def test_tables_and_figures_hold_the_results_numbers():
    many = calib.compare_many(MODELS, X, Y, metric="log_loss", rng=0)
    lines = [line for line in many.to_latex(level=0.9).splitlines() if line.endswith("\\\\")][1:]
    left, right = many.plot(level=0.9).axes
    for line, bar, name in zip(lines, left.collections, many.ranking, strict=True):
        interval = many.scores[name].confidence_interval(0.9)
        assert floats(line)[:3] == pytest.approx([many.means[name], *interval], abs=0.005)
        assert bar.get_segments()[0][:, 0] == pytest.approx(interval)
    last = many.pair(many.ranking[-1], many.ranking[0])
    assert right.collections[-1].get_segments()[0][:, 0] == pytest.approx(last.confidence_interval(0.9))
    assert [mark.get_markerfacecolor() != "white" for mark in left.lines] == [
        name in many.contenders(0.9) for name in many.ranking
    ]
    expected = [*last.means, last.estimate, *last.confidence_interval()]
    assert floats(last.table().splitlines()[2])[:5] == pytest.approx(expected, abs=0.005)
    np.testing.assert_array_equal(last.plot().axes[0].lines[1].get_xdata(), last.scores_b)


def test_names_stay_text():
    many = calib.compare_many(MODELS, X, Y, k=3, alternative="greater", rng=0)
    pair = many.pair(ODD, "base")
    for latex in many.to_latex(), many.to_latex(pairs=True), pair.to_latex(), many.methods("latex"):
        assert r"\_a\$b\$ \& 50\% \{c\}\textbackslash{}" in latex
    assert r"| \_a\$b\$ \& 50% {c}\\ |" in many.table("markdown")
    assert "\nnear by " in many.table()
    for figure in many.plot(), pair.plot():
        figure.savefig(io.BytesIO(), format="raw", dpi=20)
        assert any(r"a\$b\$" in label.get_text() for label in figure.axes[0].get_yticklabels())


def test_the_methods_paragraph_tells_what_ran():
    keys = {"test": "corrected_kfold_t", "k": 3, "repeats": 2, "metric": "auc", "alternative": "less", "rng": 7}
    result = calib.compare(GaussianNB(var_smoothing=0.1), "knn", X, Y, groups=np.arange(120) // 4, **keys)
    for words in [
        "'GaussianNB' and 'knn' on 120 rows from 30 groups, by AUC",
        "GaussianNB(var_smoothing=0.1)",
        "cross-validation with 2 repeats of 3 folds, stratified by class",
        "Bouckaert and Frank, 2004",
        "one-sided p-value for the claim that it is below 0",
        "trained on 80 rows",
        "with the seed 7",
    ]:
        assert words in result.methods()
    assert calib.compare("knn", "knn", X, Y).names == ("knn (a)", "knn (b)")
    assert "p is too small" in str(calib.compare("knn", None, X, Y, names=["near"], test="kfold_t"))


def test_one_learners_equivalence_needs_a_range():
    result = calib.compare("knn", None, X, Y, metric="accuracy", rng=0)
    assert (result.equivalence((0.5, 1)).equivalent, result.equivalence((0, 0.5)).equivalent) == (True, False)
    with pytest.raises(calib.InputError, match="give the range of scores"):
        result.equivalence(0.1)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "shown", "seconds", "expected"),
    [
        (Terminal, None, 5, r"(\r\d of 6 fits done in \d+ s. Fitting '\w+' *){4}\r +\r"),
        (Terminal, None, 0.01, ""),
        (Terminal, False, 5, ""),
        (io.StringIO, None, 5, ""),
        (io.StringIO, True, 0.01, r"1 of 6 fits .*\n6 of 6 fits .*'knn'\n"),
    ],
)
def test_progress_is_for_a_person_who_waits(stream, shown, seconds, expected, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(progress, "monotonic", count(0, seconds).__next__)
    calib.compare(GaussianNB(), "knn", X, Y, k=3, progress=shown)
    assert re.fullmatch(expected, sys.stderr.getvalue())
