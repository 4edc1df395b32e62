"""The rules that multiply scores."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.base.selection import take_rows
from reelkin.models.activity.activity import Activity
from reelkin.recommend.picks import Order, Picks

Factors = Callable[[Rows], Floats]  # one for each of these movies

_NOVELTY_POWER = 0.6
_FEW_WATCHERS = 2
_FREE_DAYS = 1.5  # on which a movie can be passed over; each further day halves its score
_FIRST_RANK = 5


def multiplied(order: Order, factors: Sequence[Factors], block: int, favored: Mask | None = None) -> Order:
    """Whole blocks of a fixed size are put in their new order, so that pages of any length join up.

    The `favored` movies fill blocks of their own beside the others', so that a large factor reaches far down the order.
    """

    def reordered(count: int, allowed: Mask) -> Picks:
        depth = -(-count // block) * block
        if favored is None:
            picks = order(depth, allowed)
            blocks = np.arange(len(picks.movies)) // block
        else:
            parts = [order(depth, allowed & mask[: len(allowed)]) for mask in (favored, ~favored)]
            picks, blocks = Picks.join(parts), np.concatenate([np.arange(len(one.movies)) for one in parts]) // block
        scores = picks.scores
        for factor in factors:
            scores = scores * factor(picks.movies)
        return picks._replace(scores=scores).take(np.lexsort((-scores, blocks))[:count]).descending()

    return reordered


def by_rank(order: Order) -> Order:
    """For an order whose scores, such as dates, can't be multiplied: each gets one that falls with its rank."""

    def ranked(count: int, allowed: Mask) -> Picks:
        picks = order(count, allowed)
        return picks._replace(scores=np.reciprocal(1 + np.arange(len(picks.movies), dtype=np.float32) / _FIRST_RANK))

    return ranked


def by_novelty(activity: Activity, novelty: float) -> Factors:
    return lambda movies: np.power(1 + take_rows(activity.fame, movies) / _FEW_WATCHERS, -_NOVELTY_POWER * novelty)


def by_boost(boosted: Mask, factor: float) -> Factors:
    return lambda movies: np.where(boosted.take(movies, mode="clip"), np.float32(factor), np.float32(1))


def by_passing_over(days: Mapping[int, float]) -> Factors:
    """A movie that the viewer was shown on several `days`, and did not play, sinks."""
    return lambda movies: np.array([0.5 ** max(days.get(row, 0) - _FREE_DAYS, 0) for row in movies.tolist()], "f4")
