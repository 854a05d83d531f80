"""The one-pass sum of squares, against exact arithmetic."""

import statistics

import numpy as np
import pytest

from calib.significance.differences import mean_and_squares


@pytest.mark.parametrize("count", [2, 5, 30, 256, 257])
def test_any_offset_keeps_the_digits_and_a_batch_changes_none(count):
    offsets = np.array([0, 1, 10, 30, 100, 1e4, 1e6])[:, None]
    values = (np.random.default_rng(count).standard_normal((7, count + 3)) + offsets)[:, :count]
    means, squares = mean_and_squares(values)
    assert means == pytest.approx([statistics.mean(line) for line in values.tolist()], rel=1e-13)
    assert squares == pytest.approx([statistics.variance(line) * (count - 1) for line in values.tolist()], rel=1e-11)
    assert [mean_and_squares(line) for line in values] == list(zip(means, squares, strict=True))
