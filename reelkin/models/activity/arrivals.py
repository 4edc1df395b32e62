"""The watches that came after a build, each with the trust in its account."""

from typing import NamedTuple, Self

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.data.changes import RatingChanges
from reelkin.data.ratings import Ratings
from reelkin.models.activity.weights import pasts, weigh
from reelkin.models.config import ActivityConfig


class Arrivals(NamedTuple):
    dropped: Offsets  # positions in the build's ratings that no longer hold
    users: Rows  # the user row of each history in `watches`
    watches: Ratings
    weights: Floats  # for each of those: see `weigh`

    @classmethod
    def of(cls, config: ActivityConfig, built: Ratings, changes: RatingChanges, movie_count: int) -> Self:
        users, watches = changes.by_user(movie_count)
        weights = weigh(config, watches, np.arange(len(watches)), pasts(built, changes.dropped, users))
        return cls(changes.dropped, users, watches, weights)
