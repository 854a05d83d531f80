"""A design with what was measured of it."""

from dataclasses import dataclass
from typing import Any, Literal

from calib.benchmarking.league import LEEWAY, design_label

Verdict = Literal["holds", "undecided", "fails"]
DESIGN_KEYS = ("k", "repeats", "test_fraction", "halvings")
SLIGHT_POWER = 0.03  # not worth more fits


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One design (a test with its splits) that `advise` considered, with what was measured of it.

    Its figures are from your table if it was simulated there, and otherwise from the atlas. If the learners were too
    slow for that and were compared only once, `truth`, `detectable_shift`, `power` and `real_power` are rough figures
    for the table, and the Type I error is the atlas's. Each name that ends in ``_se`` is a standard error.

    Attributes
    ----------
    test, k, repeats, test_fraction, halvings
        The design; None where a setting does not apply.
    keys, label
        Its settings as `compare` takes them, and the design in one text.
    stratify
        Whether the splits keep the classes' shares, as those of `compare` do for F1 and AUC.
    fits, n_train
        How often it trains each learner, and on how many rows.
    verdict
        "holds", "undecided" or "fails": whether the 95% interval of `type1` lies below, around or above 1.2 alpha.
    type1, type1_se, type1_low, type1_high, trials
        The Type I error with its 95% interval, and the trials behind it. From the atlas, those of its worst problem.
    calibrated_alpha
        The threshold for p that brings the Type I error down to alpha. From the atlas, the threshold at which it fails
        no more often than the safest design. If it fails on a table, the figures below are at this threshold.
    detectable_shift, detectable_shift_se
        The difference that it finds 80% of the time. From the atlas, that on a typical problem with your metric and
        rows; it then has no error, and is None for a metric in the label's units.
    truth, truth_se
        On a table, the true advantage of the first learner.
    power, power_se
        How often it finds that advantage. From the atlas, `atlas_power`.
    real_power, real_power_se
        On a table, how often it finds the `difference` that was asked for.
    degenerate
        The share of trials on the table in which the learners' difference did not vary.
    atlas_fail_share, atlas_fail_share_se
        The share of the atlas's problems on which it fails.
    atlas_type1, atlas_type1_se, atlas_problem
        Its largest Type I error in the atlas, and the name of that problem.
    atlas_power, atlas_power_se
        Its mean power over the atlas's problems whose advantage is neither hopeless nor obvious.
    atlas_adjusted_power, atlas_adjusted_power_se
        The same with the threshold for p that is right for each problem, which no user can know.
    atlas_shift
        The difference that it typically finds in the atlas, as a multiple of what `corrected_kfold_t` finds on 10
        repeats of 5 folds.

    Examples
    --------
    >>> import calib
    >>> design = calib.advise(n=800, budget=20).recommended
    >>> design.fits <= 20, design.label.startswith(design.test)
    (True, True)
    """

    test: str
    k: int | None
    repeats: int | None
    test_fraction: float | None
    halvings: int | None
    stratify: bool = False
    fits: int
    n_train: int
    verdict: Verdict
    type1: float
    type1_se: float
    type1_low: float
    type1_high: float
    trials: int
    calibrated_alpha: float | None
    detectable_shift: float | None
    detectable_shift_se: float | None = None
    power: float
    power_se: float
    truth: float | None = None
    truth_se: float | None = None
    real_power: float | None = None
    real_power_se: float | None = None
    degenerate: float | None = None
    atlas_fail_share: float
    atlas_fail_share_se: float
    atlas_type1: float
    atlas_type1_se: float
    atlas_problem: str
    atlas_adjusted_power: float
    atlas_adjusted_power_se: float
    atlas_power: float
    atlas_power_se: float
    atlas_shift: float

    @property
    def keys(self) -> dict[str, Any]:
        """The design's keys, as a study and `calib.compare` take them."""
        return self._sizes | ({"stratify": True} if self.stratify else {})

    @property
    def _sizes(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in DESIGN_KEYS if getattr(self, key) is not None}

    @property
    def label(self) -> str:
        return design_label(self.test, self._sizes)

    @property
    def family(self) -> str:
        """The label without the key that adds splits. A family's smaller designs use its largest's first splits."""
        adds_splits = "halvings" if self.halvings else "repeats" if self.repeats else "k" if self.test_fraction else ""
        return design_label(self.test, {key: value for key, value in self._sizes.items() if key != adds_splits})

    @property
    def merit(self) -> float:
        """A point of failures costs a point of power, so neither a blind design nor a reckless one can win."""
        return self.atlas_power - self.atlas_fail_share


def verdict_of(low: float, high: float, alpha: float) -> Verdict:
    return "fails" if low > LEEWAY * alpha else "holds" if high <= LEEWAY * alpha else "undecided"
