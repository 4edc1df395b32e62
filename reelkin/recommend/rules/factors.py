"""Rules that multiply scores."""

from collections.abc import Callable

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.models.activity.activity import Activity
from reelkin.recommend.picks import Order, Picks

Factors = Callable[[Rows], Floats]

_NOVELTY_POWER = 0.6
_FEW_WATCHERS = 2


def multiplied(order: Order, factors: Factors, block: int) -> Order:
    """Whole blocks of a fixed size are put in their new order, so that pages of any length join up."""

    def reordered(count: int, allowed: Mask) -> Picks:
        picks = order(-(-count // block) * block, allowed)
        scores = picks.scores * factors(picks.movies)
        places = np.lexsort((-scores, np.arange(len(scores)) // block))[:count]
        return picks._replace(scores=scores).take(places).descending()

    return reordered


def by_novelty(activity: Activity, novelty: float) -> Factors:
    return lambda movies: np.power(1 + activity.watchers(movies) / _FEW_WATCHERS, -_NOVELTY_POWER * novelty)
