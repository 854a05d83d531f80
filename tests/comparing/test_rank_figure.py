"""The critical-difference diagram shows what Friedman's comparisons say."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from known_scores import calib_test

import calib

SCORES = np.random.default_rng(0).normal(size=(20, 6)) + np.array([0, 0.3, 0.9, 1.2, 2, 3.5])


def bars(figure):
    return [line.get_xdata() for line in figure.axes[0].lines if line.get_linewidth() > 2]


@pytest.mark.parametrize("correction", ["holm", "bonferroni"])
@pytest.mark.parametrize("level", [0.8, 0.99])
def test_a_bar_joins_exactly_the_pairs_that_are_not_significant(correction, level):
    result = calib.friedman(SCORES, correction=correction)
    spans, ranks = bars(result.plot(level=level)), result.mean_ranks
    joined = [
        any(low < ranks[[a, b]].min() and ranks[[a, b]].max() < high for low, high in spans)
        for a, b in combinations(range(6), 2)
    ]
    assert joined == [pair.adjusted_pvalue > 1 - level for pair in result.comparisons]
    assert 0 < sum(joined) < len(joined)


def test_with_a_baseline_the_bar_is_about_it():
    result = calib.friedman(SCORES, baseline=2, correction="bonferroni")
    ((low, high),) = bars(result.plot())
    assert [low < result.mean_ranks[pair.a] < high for pair in result.comparisons] == [
        pair.adjusted_pvalue > 0.05 for pair in result.comparisons
    ]
    # Bonferroni and Dunn's: z at 0.05 / (2 x 5) is 2.576.
    assert result.critical_difference() == pytest.approx(2.576 * np.sqrt(6 * 7 / (6 * 20)), abs=1e-3)


def test_from_the_command_line_with_names_that_stay_text(tmp_path):
    table = pd.DataFrame(SCORES[:, :3], columns=["$x^$", "_a", "b" * 200]).assign(dataset=range(20))
    table.to_csv(tmp_path / "s.csv", index=False)
    calib_test(tmp_path / "s.csv", "friedman --plot", str(tmp_path / "ranks.svg"))
    assert "$x^$" in (tmp_path / "ranks.svg").read_text().replace("\\", "")
    with pytest.raises(calib.InputError, match="--plot does not apply"):
        calib_test(tmp_path / "s.csv", "wilcoxon --plot ranks.png")
