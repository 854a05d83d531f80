"""Nadeau and Bengio (2003): seven methods in 14 settings, and the paper's 185 published intervals."""

from calib_experiments.frame import Findings, Run

from . import figures, intervals, verdicts

RESULTS_TRIALS = 1_000
LEAD = (
    'C. Nadeau and Y. Bengio, "Inference for the generalization error", Machine Learning 52 (2003). Tests are '
    "two-sided at **0.10**, with 15 splits, 10 halvings and 15 pseudo-bootstrap repeats. **A - B is a difference of "
    "losses**, as in the paper; the summary holds its negative, the advantage of A. The trees follow our reading of "
    "S-PLUS 4.5's defaults. At (n/2, n/10) we drop the other 40% of the rows once per data set. Power is read "
    f"{verdicts.SHIFT} standard deviations of the 15-split estimate from the truth, on both sides, and is averaged "
    "over settings and quantities; 5x2cv tests on n/2 rows even beside methods that have n/10."
)


def reproduce(run: Run) -> Findings:
    more_trials = max(run.trials, min(10 * run.trials, 10_000))
    tables = run.part("tables", problem=run.keys()["problem"], trials=more_trials)
    published = intervals.claims(tables, run.keys("published"))
    return Findings(
        "Nadeau and Bengio (2003), reproduced",
        verdicts.size_claims(run.result, tables) + verdicts.power_claims(run.result) + published,
        [intervals.section(published, more_trials), *figures.sections(run.result)],
        LEAD,
    )
