"""What linear models share: the design matrix, and scores from coefficients. Column 0 is the intercept's."""

import numpy as np
from numpy import uint32

from calib_kernels.arrays import Floats, Rows
from calib_kernels.jit import kernel, vector_kernel


@kernel
def design(X: Floats, rows: Rows, origin: Floats) -> Floats:
    """A column of ones beside `X[rows] - origin`."""
    Z = np.empty((len(rows), len(origin) + 1))
    for position in range(len(rows)):
        row = uint32(rows[position])
        Z[position, 0] = 1.0
        for column in range(len(origin)):
            Z[position, column + 1] = X[row, column] - origin[column]
    return Z


@vector_kernel
def linear_scores(X: Floats, rows: Rows, origin: Floats, coef: Floats) -> Floats:
    """`coef @ design(X, rows, origin).T`. Unlike BLAS it scores equal rows equally, which AUC's ties rely on."""
    scores = np.empty((len(coef), len(rows)))
    for first in range(0, len(rows), 128):
        Z = design(X, rows[first : first + 128], origin)
        for slot in range(len(coef)):
            for position in range(len(Z)):
                total = 0.0
                for column in range(Z.shape[1]):
                    total += coef[slot, column] * Z[position, column]
                scores[slot, first + position] = total
    return scores
