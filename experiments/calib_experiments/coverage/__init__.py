"""Coverage of four intervals for one learner, beside stored outside results; and a pair that breaks wald_cv."""

from calib_experiments.frame import Findings, Run

from . import near_pair, one_learner

RESULTS_TRIALS = 10_000
LEAD = (
    "Coverage is the share of 95% intervals that hold the truth: one minus the Type I error. The outside figures are "
    "from the results that Schulz-Kümpel and others (2024) stored with their benchmark of confidence intervals for the "
    f"generalization error, each from {one_learner.STORED_TRIALS} trials. Parentheses hold Monte Carlo standard errors."
)


def reproduce(run: Run) -> Findings:
    stored_claims, one = one_learner.measure(run)
    pair_claims, pair = near_pair.measure(run)
    return Findings("Coverage of cross-validation intervals", stored_claims + pair_claims, [one, pair], LEAD)
