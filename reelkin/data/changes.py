"""How the ratings now differ from those that a model was built on."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Times
from reelkin.data.events import Kind
from reelkin.data.ratings import Ratings


class RatingChanges(NamedTuple):
    """The net difference, never a log: the ratings now are the model's, less `dropped`, plus the other columns.

    Those hold one entry for each user and movie, by user row and then in the order of that user's history.
    """

    dropped: Offsets  # ascending positions in the model's ratings that were replaced, removed or erased
    users: Rows  # the model's rows; users that it lacks have rows past its last
    movies: Rows  # rows of the live catalog, which may also lie past the model's last
    stars: Floats
    times: Times
    kinds: Kinds

    def by_user(self, movie_count: int) -> tuple[Rows, Ratings]:
        """The users who have new watches, and those watches."""
        watched = self.kinds < Kind.SAVED
        kept = slice(None) if watched.all() else watched
        users = self.users[kept]
        starts = np.flatnonzero(np.diff(users, prepend=np.int32(-1)))
        columns = self.movies[kept], self.stars[kept], self.times[kept], self.kinds[kept]
        return users[starts], Ratings(np.append(starts, len(users)), *columns, movie_count)
