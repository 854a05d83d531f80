"""Data sets, one per seed. Each kernel fills X (trials, n, features) and y (trials, n), or gives table row numbers."""

import math

import numpy as np

from calib_kernels.arrays import Floats, Rows, Seeds
from calib_kernels.jit import inline, kernel
from calib_kernels.random.normal import normal
from calib_kernels.random.streams import State, below, next_word, start, uniform


@inline
def _unit_student(state: State, df: float) -> tuple[State, float]:
    """Student's t scaled to variance 1, by Bailey's polar form."""
    state, radius = uniform(state)
    state, angle = uniform(state)
    return state, math.sqrt((df - 2) * ((1 - radius) ** (-2 / df) - 1)) * math.cos(2 * math.pi * angle)


@inline
def _linear_row(state: State, row: Floats, coef: Floats, mean: float, sd: float) -> tuple[State, float]:
    """Fill a row with normal features and return their weighted sum."""
    signal = 0.0
    for column in range(len(coef)):
        state, z = normal(state)
        row[column] = mean + sd * z
        signal += coef[column] * row[column]
    return state, signal


@kernel
def linear(
    seeds: Seeds,
    X: Floats,
    y: Floats,
    coef: Floats,
    intercept: float,
    x_mean: float,
    x_sd: float,
    noise_sd: float,
    noise_df: float,
) -> None:
    """A `noise_df` of 0 means normal noise."""
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for row in range(X.shape[1]):
            state, signal = _linear_row(state, X[trial, row], coef, x_mean, x_sd)
            state, noise = _unit_student(state, noise_df) if noise_df else normal(state)
            y[trial, row] = intercept + signal + noise_sd * noise


@kernel
def logistic_model(seeds: Seeds, X: Floats, y: Floats, coef: Floats, intercept: float) -> None:
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for row in range(X.shape[1]):
            state, signal = _linear_row(state, X[trial, row], coef, 0.0, 1.0)
            state, u = uniform(state)
            y[trial, row] = u < 1 / (1 + math.exp(-intercept - signal))


@kernel
def gaussians(seeds: Seeds, X: Floats, y: Floats, mean: float, sd: float, prior: float) -> None:
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for row in range(X.shape[1]):
            state, u = uniform(state)
            label = y[trial, row] = np.float64(u < prior)
            centre, scale = mean * label, sd * label + (1 - label)  # a branch would be a coin toss
            for column in range(X.shape[2]):
                state, z = normal(state)
                X[trial, row, column] = centre + scale * z


@kernel
def noise(seeds: Seeds, X: Floats, y: Floats, n_features: int) -> None:
    """Each value is the top bit of a word. The features that `X` has no room for are skipped."""
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for row in range(X.shape[1]):
            state, word = next_word(state)
            y[trial, row] = np.int64(word) < 0
            for column in range(X.shape[2]):
                state, word = next_word(state)
                X[trial, row, column] = np.int64(word) < 0
            for _ in range(X.shape[2], n_features):
                state = next_word(state)[0]


@kernel
def table_rows(seeds: Seeds, n: int, table_size: int, replace: bool) -> Rows:
    """Without replacement, Fisher-Yates swaps are undone after each trial, which then costs O(n), not O(table)."""
    drawn = np.empty((len(seeds), n), np.int32)
    deck, swapped = np.empty(0 if replace else table_size, np.int32), np.empty(n, np.int32)
    for row in range(len(deck)):
        deck[row] = row
    for trial in range(len(seeds)):
        state = start(seeds[trial])
        for row in range(n):
            if replace:
                state, drawn[trial, row] = below(state, table_size)
            else:
                state, swapped[row] = below(state, table_size - row)
                drawn[trial, row] = deck[swapped[row]]
                deck[swapped[row]] = deck[table_size - row - 1]
        if not replace:
            for row in range(n):
                deck[swapped[row]] = swapped[row]
    return drawn
