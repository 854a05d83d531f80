"""Nadeau and Bengio (2003): seven methods in 14 settings, and the paper's 185 published intervals."""

from calib_experiments.frame import Findings, Run

from . import figures, intervals, verdicts

RESULTS_TRIALS = 1_000
PAPERS_KEYS = {"J": "k", "M": "halvings"}
TERMS = (
    "The Type I error is how often a method rejects the true value; here it should be at most 0.1. The n rows are "
    "split J times (our k) into n1 training and n2 test rows; the conservative Z also halves them M times (our "
    "halvings). Rates are means over the paper's settings, at J = 15, M = 10, n1 = n/2 and n2 = n/10 unless stated."
)
LEAD = (
    "We follow Nadeau and Bengio (2003). Tests are two-sided at **0.10**. The paper's J is our `k`, its M our "
    "`halvings`, and its n1 and n2 our `n_train` and `n_test`; a pair such as (n/2, n/10) is (n1, n2). Unless stated, "
    "J = 15, M = 10, and the pseudo-bootstrap has 15 repeats. A and B are the two learners' errors, and **A - B is a "
    "difference of losses**, as in the paper; the summary holds its negative, the advantage of A. Rho is the "
    "correlation between two splits' estimates. The trees follow our reading of S-PLUS 4.5's defaults. At (n/2, n/10) "
    "we drop the other 40% of the rows once per data set. Power is how often a method rejects a value that lies "
    f"{verdicts.SHIFT} standard deviations of the 15-split estimate from the truth, on either side, averaged over "
    "settings and over A, B and A - B. 5x2cv always tests on n/2 rows, even beside methods that have n/10."
)


def reproduce(run: Run) -> Findings:
    more_trials = max(run.trials, min(10 * run.trials, 10_000))
    tables = run.part("tables", problem=run.keys()["problem"], trials=more_trials)
    published = intervals.claims(tables, run.keys("published"))
    on_size, of_size = verdicts.type1_error(run.result, tables)
    on_power, of_power = verdicts.power(run.result)
    return Findings(
        "Nadeau and Bengio (2003), reproduced",
        on_size + on_power + published,
        [intervals.section(published, more_trials), *figures.sections(run.result)],
        LEAD,
        conclusions=[*of_size, *of_power, intervals.conclusion(published)],
        terms=TERMS,
        cites=["nadeau2003"],
    )
