"""The bootstrap's Type I error and power with few training seeds: `python benchmarks/seeds.py [TRIALS]`.

Beside it stands the usual rule: the same variance with Satterthwaite's degrees of freedom.
"""

import sys
from functools import partial

import numpy as np

import calib
from calib.reporting import format_rate, markdown_table
from calib.significance.result import tail_area

SEEDS = [(2, 1), (2, 2), (2, 10), (10, 2), (3, 1), (3, 3), (3, 7), (5, 5), (10, 10)]
# The spread of a's seeds over the examples' standard error; b's spread over a's; and whether scores are 0 or 1
QUIET = [(0.5, 1, False), (0.5, 1, True)]
NOISY = [(1.5, 0.1, False), (1.5, 0.1, True), (4, 1, False), (4, 1, True), (7, 0.1, False), (20, 0.3, False)]
LEAD = 3.24  # standard deviations of the estimate: a test that knew them would have a power of 0.9


def scores(rng: np.random.Generator, trials: int, seeds: int, noise: float, is_binary: bool) -> np.ndarray:
    """One learner, with a mean of zero. With one seed it is a fixed model."""
    examples = 200 if is_binary else 60
    of_seeds = rng.normal(size=(trials, seeds, 1)) * noise * np.sqrt(2 / examples) * (seeds > 1)
    values = rng.normal(size=(trials, 1, examples)) + of_seeds
    return (values + 0.3 * rng.normal(size=values.shape) > 0) - 0.5 if is_binary else values


bootstrap = partial(calib.paired_bootstrap, seeds=True, n_resamples=399, workers=1)


def rates(trials: int, counts: tuple[int, int], noise: float, share: float, is_binary: bool) -> list[float]:
    """Type I errors at 0.05 and 0.01, and power at 0.05; then the same for Satterthwaite's rule."""
    rng = np.random.default_rng([*counts, int(10 * noise), int(10 * share), is_binary])
    a, b = (scores(rng, trials, *own, is_binary) for own in zip(counts, (noise, noise * share), strict=True))
    result = bootstrap(a, b, rng=rng)
    nulls = 0.0, -LEAD * result.estimate.std()
    df = 1 / (np.square(result.parts.shares) / result.parts.dfs).sum(axis=0)
    theirs = [tail_area((result.estimate - null) / result.t_error, df, "two-sided") for null in nulls]
    pvalues = [[*map(result.pvalue_at, nulls)], theirs]
    return [
        float(np.mean(p <= alpha)) for tie, lead in pvalues for p, alpha in ((tie, 0.05), (tie, 0.01), (lead, 0.05))
    ]


def main(trials: int = 2000) -> None:
    def shown(rate: float, count: int = trials) -> str:
        return format_rate(rate, np.sqrt(rate * (1 - rate) / count))

    table = []
    for counts in SEEDS:
        cells = np.array([rates(trials, counts, *setting) for setting in QUIET + NOISY])
        worst, quiet, noisy = cells.max(axis=0), cells[:2].mean(axis=0), cells[2:].mean(axis=0)
        powers = [(own[2], own[5], size * trials) for own, size in ((quiet, 2), (noisy, len(cells) - 2))]
        row = [f"{shown(worst[level])} / {shown(worst[level + 3])}" for level in (0, 1)]
        row += [f"{shown(ours, count)} / {shown(theirs, count)}" for ours, theirs, count in powers]
        table.append(["{} and {}".format(*counts), *row])
    headings = ["Seeds", "Worst Type I error at 0.05", "At 0.01", "Power, quiet seeds", "Power, noisy seeds"]
    print(f"Ours / Satterthwaite's, on {trials:,} trials of each setting.\n\n{markdown_table(table, headings)}")
    rng = np.random.default_rng(0)
    a, b = scores(rng, trials, 5, 4, False), scores(rng, trials, 2, 4, False)[:, :1]
    print("One random run taken for its learner, against 5:", shown(np.mean(bootstrap(a, b, rng=rng).pvalue <= 0.05)))
    for seeds in (3, 10):
        a, b = (scores(rng, trials, seeds, 0.5, False) for _ in "ab")
        a -= 2 * ((rng.random((trials, seeds, 1)) < 0.2) - 0.2)
        print(f"One run in five fails, {seeds} seeds:", shown(np.mean(bootstrap(a, b, rng=rng).pvalue <= 0.05)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
