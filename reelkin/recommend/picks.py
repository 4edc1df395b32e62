"""Movies in order, as each stage of a list hands them to the next."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reelkin.base.arrays import Floats, Mask, Rows, resized
from reelkin.base.kernels import brief_kernel
from reelkin.base.selection import top


class Picks(NamedTuple):
    movies: Rows
    scores: Floats
    sources: NDArray[np.object_]  # the name of the source or the rule that put each here

    @classmethod
    def of(cls, movies: Rows, scores: Floats, source: str) -> "Picks":
        sources = np.empty(len(movies), object)
        sources.fill(source)
        return cls(movies, scores, sources)

    @classmethod
    def join(cls, parts: Sequence["Picks"]) -> "Picks":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, places: NDArray[Any] | slice | list[int]) -> "Picks":
        return Picks(self.movies[places], self.scores[places], self.sources[places])

    def descending(self) -> "Picks":
        """With no score above the one before it."""
        return Picks(self.movies, np.minimum.accumulate(self.scores), self.sources)


# An order of movies: from a count and the allowed movies by row, to the first so many. Fewer means that no more are
# left, and a longer list starts with a shorter one. A rule takes one order and gives another.
Order = Callable[[int, Mask], Picks]


def by_scores(scores: Floats, source: str) -> Order:
    """From a score for each movie row. A later row scores 0."""

    def order(count: int, allowed: Mask) -> Picks:
        return Picks.of(*top(resized(scores, len(allowed)), count, allowed=allowed), source)

    return order


def by_picks(picks: Picks) -> Order:
    """From movies that are in order already."""
    return lambda count, allowed: picks.take(allowed.take(picks.movies).nonzero()[0][:count])


def followed_by(order: Order, rest: Order) -> Order:
    """Once `order` has run out, what it left out comes from `rest`."""

    def both(count: int, allowed: Mask) -> Picks:
        first = order(count, allowed)
        if len(first.movies) == count or not (left := without(first.movies, allowed)).any():
            return first
        return Picks.join([first, rest(count - len(first.movies), left)]).descending()

    return both


@brief_kernel
def without(movies: Rows, allowed: Mask) -> Mask:
    """A new mask."""
    rest = allowed.copy()
    for movie in movies:
        if movie < len(rest):
            rest[movie] = False
    return rest
