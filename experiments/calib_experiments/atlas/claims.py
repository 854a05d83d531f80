"""Six common claims, each as the ranges that its words mean."""

from calib.advice.candidate import LEEWAY
from calib_experiments.atlas.readings import ALPHA, Atlas
from calib_experiments.claims import Claim

MORE_SPLITS = "More splits always help"
SMALL_TEST_SETS = "Small test sets leave the corrected t liberal"
HALVES = "50/50 makes the corrected t conservative"
FIVE_BY_TWO = "5x2cv holds its level"
F_TEST = "The F test beats the 5x2cv t"
PLAIN_FOLDS = "The plain k-fold t rejects several times too often"


def claims(atlas: Atlas) -> list[Claim]:
    """Each topic has a row for the average problem, and then one for every problem."""
    few, many = atlas.corrected_t(10, 0.1), atlas.corrected_t(50, 0.1)
    small, halves = atlas.corrected_t(30, 0.05), atlas.corrected_t(30, 0.5)
    t, f, folds, limit = atlas.of("t_5x2cv"), atlas.of("f_5x2cv"), atlas.of("kfold_t", k=10), LEEWAY * ALPHA
    rows = [
        (MORE_SPLITS, "Gain in size-adjusted power, 10 to 50 splits at 0.1", 0, 1, many.adjusted.minus(few.adjusted)),
        (MORE_SPLITS, "Rise in the worst Type I error, 10 to 50 splits at 0.1", -1, 0, many.worst.minus(few.worst)),
        (SMALL_TEST_SETS, "Mean Type I error, 30 splits at 0.05", limit, 1, small.mean),
        (SMALL_TEST_SETS, "Least Type I error, 30 splits at 0.05", limit, 1, small.least),
        (HALVES, "Mean Type I error, 30 splits at 0.5", 0, ALPHA, halves.mean),
        (HALVES, "Worst Type I error, 30 splits at 0.5", 0, ALPHA, halves.worst),
        (FIVE_BY_TWO, "Mean Type I error of the t test", 0, limit, t.mean),
        (FIVE_BY_TWO, "Worst Type I error of the t test", 0, limit, t.worst),
        (F_TEST, "Mean size-adjusted power, F less t", 0, 1, f.adjusted.minus(t.adjusted)),
        (F_TEST, "Worst Type I error, F less t", -1, 0, f.worst.minus(t.worst)),
        (PLAIN_FOLDS, "Mean Type I error, 10 folds", 2 * ALPHA, 1, folds.mean),
        (PLAIN_FOLDS, "Least Type I error, 10 folds", 2 * ALPHA, 1, folds.least),
    ]  # fmt: skip
    return [Claim(quantity, low, high, *reading, topic) for topic, quantity, low, high, reading in rows]


def verdicts(atlas: Atlas) -> dict[str, str]:
    def verdict(average: Claim, every: Claim) -> str:
        if average.agrees and every.agrees:
            return "yes"
        if every.topic in (MORE_SPLITS, FIVE_BY_TWO):  # these speak of every problem
            return "no"
        return "on average, not always" if average.agrees else "not in general"

    rows = claims(atlas)
    return {pair[0].topic: verdict(*pair) for pair in zip(rows[::2], rows[1::2], strict=True)}
