"""Time, measured in activity: a rating's age is the summed weight of the ratings dated after it.

So one set of scales suits a quiet site and a busy one, a pause changes nothing, and a replay behaves as the day did.
"""

from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Times
from reelkin.base.tags import stored

_POINTS = 2_048
_UNUSUAL = 20  # times as many ratings as an instant usually has


@stored("clock")
class Clock(NamedTuple):
    instants: Times  # ascending, and closer together toward the end
    ages: Times  # at each of them
    imports: Times  # instants with so many ratings that they say nothing of when those were watched
    import_size: float  # how many that takes

    @classmethod
    def of(cls, times: Times, weights: Floats, least_import: float, *, stride: int = 1, learn: bool = False) -> Self:
        """From every `stride`-th rating. With `learn`, an import must also be unusual for these times."""
        dated = ~np.isnan(times)
        instants, which, sizes = np.unique(times[dated], return_inverse=True, return_counts=True)
        if learn and len(sizes) > 1:
            least_import = max(least_import, _UNUSUAL * float(np.quantile(sizes, 0.9, method="lower") - 1) * stride)
        imported = (sizes - 1) * stride >= least_import
        masses = np.bincount(which, weights[dated], len(instants)) * ~imported * stride
        ages = np.cumsum(masses[::-1])[::-1] - masses
        # Each point comes with the one before it, so that nothing is interpolated over a pause or a busy instant.
        steps = np.searchsorted(-ages, -np.geomspace(1, max(ages[:1].sum(), 1), _POINTS))
        kept = np.unique(np.concatenate([steps, steps - 1, [0, len(ages) - 1]]).clip(0, len(ages) - 1))[: len(ages)]
        return cls(instants[kept], ages[kept], instants[imported], float(least_import))

    @property
    def total(self) -> float:
        return float(self.ages[:1].sum())

    def age(self, times: Times) -> Times:
        """NaN for what is undated or imported."""
        ages: Times = np.interp(times, self.instants, self.ages) if len(self.instants) else 0 * times
        if len(self.imports):
            ages[np.isin(times, self.imports)] = np.nan
        return ages

    def instant(self, age: float) -> float:
        """When the ratings of that age were given."""
        return float(np.interp(-age, -self.ages, self.instants))
