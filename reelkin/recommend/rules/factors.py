"""The rules that multiply scores."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from reelkin.base.arrays import Floats, Mask, Rows
from reelkin.models.activity.activity import Activity
from reelkin.recommend.picks import Order, Picks

Factors = Callable[[Rows], Floats]  # one for each of these movies

_NOVELTY_POWER = 0.6
_FREE_DAYS = 1.5  # on which a movie can be passed over; each further day halves its score
_FIRST_RANK = 5


def multiplied(order: Order, factors: Sequence[Factors], block: int, favored: Mask | None = None) -> Order:
    """Whole blocks of a fixed size are put in their new order, so that pages of any length join up.

    The `favored` movies fill blocks of their own beside the others', so that a large factor reaches far down the order.
    """

    def reordered(count: int, allowed: Mask) -> Picks:
        depth = -(-count // block) * block
        if favored is None:
            parts = [picks := order(depth, allowed)]
        else:
            picks = Picks.join(parts := [order(depth, allowed & mask[: len(allowed)]) for mask in (favored, ~favored)])
        scores = picks.scores
        for factor in factors:
            scores = scores * factor(picks.movies)
        picks = Picks(picks.movies, scores, picks.sources)
        if depth == block:
            return picks.take((-scores).argsort(kind="stable")[:count])
        blocks = np.concatenate([np.arange(len(part.movies)) for part in parts]) // block
        return picks.take(np.lexsort((-scores, blocks))[:count]).descending()

    return reordered


def by_rank(order: Order) -> Order:
    """For an order whose scores, such as dates, can't be multiplied: each gets one that falls with its rank."""

    def ranked(count: int, allowed: Mask) -> Picks:
        movies, _, sources = order(count, allowed)
        ranks = np.arange(_FIRST_RANK, _FIRST_RANK + len(movies), dtype=np.float32)
        return Picks(movies, np.float32(_FIRST_RANK) / ranks, sources)

    return ranked


def by_novelty(activity: Activity, novelty: float) -> Factors:
    return lambda movies: activity.obscurity.take(movies, mode="clip") ** np.float32(_NOVELTY_POWER * novelty)


def by_boost(boosted: Mask, factor: float) -> Factors:
    return lambda movies: np.where(boosted.take(movies, mode="clip"), np.float32(factor), np.float32(1))


def by_passing_over(days: Mapping[int, float]) -> Factors:
    """A movie that the viewer was shown on several `days`, and did not play, sinks."""
    return lambda movies: np.array([0.5 ** max(days.get(row, 0) - _FREE_DAYS, 0) for row in movies.tolist()], "f4")
