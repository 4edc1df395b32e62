"""A movie that the viewer was shown on several days, and did not play, sinks."""

from collections.abc import Mapping

import numpy as np

from reelkin.recommend.picks import Order
from reelkin.recommend.rules.factors import multiplied

_FREE_DAYS = 1.5  # each further day halves the score
_ROOM = 20  # movies that can move up past all those that sink


def sinking(order: Order, days: Mapping[int, float]) -> Order:
    """`days` is the viewer's `passed_over`."""
    factors = {movie: 0.5 ** (count - _FREE_DAYS) for movie, count in days.items() if count > _FREE_DAYS}
    if not factors:
        return order
    block = len(factors) + _ROOM
    return multiplied(order, lambda movies: np.array([factors.get(row, 1) for row in movies.tolist()], "f4"), block)
