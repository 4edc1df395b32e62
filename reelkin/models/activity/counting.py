"""What a build counted, and how: changes are counted the same way."""

from dataclasses import dataclass

import numpy as np

from reelkin.base.arrays import Offsets, Sums, Times
from reelkin.base.tags import stored
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale
from reelkin.models.activity.clock import Clock
from reelkin.models.activity.counts import add_counts
from reelkin.models.activity.weights import weigh
from reelkin.models.config import ActivityConfig


@stored("counting")
@dataclass(frozen=True)
class Counting:
    config: ActivityConfig
    opinion_scale: Scale  # of no width where stars are not opinions
    opinion_spread: float  # the standard deviation of all opinions
    clock: Clock
    scales: Times  # of the trends, in the clock's units
    dated: bool  # enough ratings have telling times to learn from their order

    def count(self, counts: Sums, sign: float, ratings: Ratings, positions: Offsets) -> None:
        """Add those of the build's ratings to `counts`, or take them out."""
        ages = np.full(len(positions), np.nan) if ratings.times is None else self.clock.age(ratings.times[positions])
        columns = ratings.movies[positions], ratings.stars[positions], ratings.kinds[positions]
        weights, (lowest, highest) = weigh(self.config, ratings, positions), self.opinion_scale
        add_counts(counts, sign, self.scales, lowest, highest, *columns, weights, ages)
