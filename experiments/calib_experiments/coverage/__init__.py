"""Coverage of four intervals for one learner, beside stored outside results; and a pair that breaks wald_cv."""

from calib_experiments.frame import Findings, Run

from . import near_pair, one_learner

RESULTS_TRIALS = 10_000
TERMS = "Coverage is the share of 95% confidence intervals that hold the true value. It should be at least 0.95."
LEAD = (
    "The outside figures are from the results that Schulz-Kümpel and others (2024) stored with their benchmark of "
    f"confidence intervals for the generalization error, each from {one_learner.STORED_TRIALS} trials. Coverage is one "
    "minus the Type I error."
)


def reproduce(run: Run) -> Findings:
    stored_claims, of_one, one = one_learner.measure(run)
    pair_claims, of_pair, pair = near_pair.measure(run)
    return Findings(
        "Coverage of cross-validation intervals",
        stored_claims + pair_claims,
        [one, pair],
        LEAD,
        conclusions=of_one + of_pair,
        terms=TERMS,
        cites=["schulzkumpel2024", "bayle2025"],
    )
