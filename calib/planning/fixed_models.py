"""Power on a fixed test set, where the models stay as they are and only the examples grow in number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from calib.planning.pilot import Pilot, df_of_variance, grown_df, t_test_power, variance_ratio
from calib.significance.result import critical_value
from calib_kernels.arrays import Floats

_COUNTS = np.linspace(-5, 5, 101)  # of disagreements, in standard deviations
_SPREADS = (np.arange(32) + 0.5) / 32  # levels of the variance that a study finds between its seeds
_SEED_TAILS = 1.3  # a few seeds cannot show their own tails, and one poor run makes them longer than normal


@dataclass(frozen=True, kw_only=True)
class Examples(Pilot):
    """Any score of independent examples or groups: the variance falls as 1 / n."""

    variance: float  # of the pilot's estimate
    kurtosis: float  # of the units' influence on it
    df: float | None  # the test's

    def power(self, n: Any, difference: float) -> Floats:
        growth = n / self.n
        ratio = variance_ratio(df_of_variance(self.n, self.kurtosis), self.scenarios(1)[0])
        error = np.sqrt(self.variance * ratio / growth)
        return t_test_power(difference, error, error, grown_df(self.df, growth), self.tail)


@dataclass(frozen=True, kw_only=True)
class Disagreements(Pilot):
    """Right or wrong answers. Only those on which the models disagree count, and the test is one of their signs."""

    count: int
    correction: float  # for continuity: by how many more disagreements the leader must lead

    def power(self, n: Any, difference: float) -> Floats:
        # Models whose accuracies differ by this much disagree at least as often.
        share = np.maximum(
            special.betaincinv(self.count + 0.5, self.n - self.count + 0.5, self.scenarios(1)[0]), difference
        )
        share, n = np.minimum(share, 1 - 1e-12)[:, None], np.ceil(n)[..., None]
        mean, step = n * share, np.sqrt(n * share * (1 - share))
        counts = np.clip(np.round(mean + step * _COUNTS), 0, n)
        chances = np.diff(special.betainc(n - counts, counts + 1, 1 - share), prepend=0.0, axis=-1)
        lead = critical_value(self.tail, None) * np.sqrt(counts) + self.correction
        needed = np.floor((counts + lead) / 2) + 1
        wins = special.betainc(needed, np.maximum(counts - needed + 1, 1), np.minimum((1 + difference / share) / 2, 1))
        return np.sum(chances * wins * (needed <= counts), axis=-1)


@dataclass(frozen=True, kw_only=True)
class Seeds(Pilot):
    """Examples and training seeds. The estimate's variance is items / n + seeds / S + both / (n S).

    Each variance here is that of a study with the pilot's examples and one seed.
    """

    items: float  # from examples that favour one learner under every seed
    both: float  # from how seeds differ on single examples
    between_seeds: float  # as observed, so with `both` in it
    kurtosis: float
    df: float  # of the examples
    seeds: int  # the pilot's
    planned: Any  # the study's seeds

    @cached_property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        """The variances from the items, the seeds and both, per scenario."""
        of_items, of_seeds = self.scenarios(2)
        ratio = variance_ratio(df_of_variance(self.n, self.kurtosis), of_items)
        median, of_normal = variance_ratio(self.seeds - 1, 0.5), variance_ratio(self.seeds - 1, of_seeds)
        between = self.between_seeds * median * (of_normal / median) ** _SEED_TAILS
        return self.items * ratio, np.maximum(between - self.both * ratio, 0.0), self.both * ratio

    def variances(self, n: Any, seeds: Any) -> tuple[Floats, Floats, Floats]:
        """What the items, the seeds and both add to the estimate's variance."""
        items, of_seeds, both = self.parts
        return items * self.n / n, of_seeds / seeds, both * self.n / n / seeds

    def power(self, n: Any, difference: float) -> Floats:
        items, of_seeds, both = self.variances(n, self.planned)
        variance = items + of_seeds + both
        # The bootstrap meets `both` again between the seeds, and once more where it resamples seeds and items at once.
        of_examples = (items + both * (2 - 1 / self.planned)) * np.square(
            critical_value(self.tail, grown_df(self.df, n / self.n))
        )
        between = (of_seeds + both) * np.square(critical_value(self.tail, self.planned - 1))
        # Banerjee's margin, for equally likely spreads of the study's own seeds
        margins = (np.sqrt(of_examples + between / variance_ratio(self.planned - 1, level)) for level in _SPREADS)
        return np.mean([special.ndtr((difference - margin) / np.sqrt(variance)) for margin in margins], axis=0)
