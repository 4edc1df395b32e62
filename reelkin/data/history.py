"""What one user has done."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reelkin.base.arrays import Floats, Kinds, Mask, Rows, Times
from reelkin.data.events import Kind


class History(NamedTuple):
    """Distinct movie rows, oldest first. Undated ones lead, and ties keep the order in which they were given.

    Each has what its events mean for taste: see `reelkin.data.facts`.
    """

    movies: Rows
    stars: Floats  # NaN: not rated
    times: Times  # Unix seconds; NaN: not known
    kinds: Kinds

    @classmethod
    def of(cls, movies: ArrayLike, stars: ArrayLike = np.nan, times: ArrayLike = np.nan) -> "History":
        """Watches or ratings that are distinct and in order already. A single number stands for all."""
        rows = np.array(movies, np.int32)
        size = len(rows)
        return cls(rows, np.full(size, stars, np.float32), np.full(size, times, np.float64), np.zeros(size, np.uint8))

    def without_starts(self) -> "History":
        """They are no sign of taste. The same object if there is none."""
        return self.keep(self.kinds != Kind.STARTED) if Kind.STARTED in self.kinds.tobytes() else self

    def keep(self, kept: Mask | slice) -> "History":
        return History(self.movies[kept], self.stars[kept], self.times[kept], self.kinds[kept])


NO_HISTORY = History.of([])
