"""Two soft-thresholded least-squares fits whose penalties differ by 1, under `wald_cv`.

The features are independent and standard normal, so a fitted model's true error is exactly the noise variance plus
the squared distance of its coefficients from the true ones. That spares the new rows that a study would draw.
"""

import numpy as np

import calib

FOLDS = 10
NOISE_SD = 10.0
COEFFICIENTS = {"sparse": [3.0, 1.0, -5.0, 3.0, *[0.0] * 6], "dense": [3.0, 1.0, -5.0, 3.0, *[2.0] * 6]}


def losses_and_truths(X: np.ndarray, noise: np.ndarray, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both learners' out-of-fold losses (2, n) and true errors (2,), from X and noise with a first axis of folds."""
    n_train = noise.size - noise.shape[1]
    y = (X @ coef + noise)[..., None]
    squares, products = X.swapaxes(1, 2) @ X, X.swapaxes(1, 2) @ y
    plain = np.linalg.solve(squares.sum(axis=0) - squares, products.sum(axis=0) - products)
    thresholds = (np.sqrt(n_train) + np.arange(2)) / n_train
    fitted = np.sign(plain) * np.maximum(np.abs(plain) - thresholds, 0)
    truths = NOISE_SD**2 + np.square(fitted - coef[:, None]).sum(axis=1).mean(axis=0)
    return np.square(y - X @ fitted).reshape(-1, 2).T, truths


def pvalues_at_truth(seed: int, trial: int, n: int) -> dict[tuple[str, str], float]:
    """One trial, by coefficients and quantity."""
    rng = np.random.default_rng([seed, trial, n])
    X, noise = rng.standard_normal((FOLDS, n // FOLDS, 10)), rng.normal(0, NOISE_SD, (FOLDS, n // FOLDS))
    keys, scores, nulls = [], [], []
    for name, coef in COEFFICIENTS.items():
        (a, b), (true_a, true_b) = losses_and_truths(X, noise, np.array(coef))
        keys += [(name, "difference"), (name, "a")]
        scores += [b - a, a]
        nulls += [true_b - true_a, true_a]
    return dict(zip(keys, calib.wald_cv(scores, null=nulls).pvalue, strict=True))
