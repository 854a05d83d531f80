import numpy as np
import pytest
from scipy import special

from calib.significance.student import student_cdf

STATISTICS = np.concatenate([np.linspace(-25, 25, 2001), [-np.inf, -1e200, -1e-200, 0, np.inf, np.nan]])


def test_the_series_gives_scipys_areas():
    for df in [*range(1, 63), 4.5, np.full(len(STATISTICS), 7)]:
        np.testing.assert_allclose(student_cdf(STATISTICS, df), special.stdtr(df, STATISTICS), rtol=2e-12)


@pytest.mark.parametrize("df", [2, 3, 14, 29])
def test_an_area_does_not_depend_on_its_batch(df):
    np.testing.assert_array_equal([student_cdf(one, df) for one in STATISTICS], student_cdf(STATISTICS, df))
