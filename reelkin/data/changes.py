"""How the ratings now differ from those that a model was built on."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Times
from reelkin.data.events import Kind
from reelkin.data.ratings import Ratings


class RatingChanges(NamedTuple):
    """The net difference, never a log: the ratings now are the model's, less `dropped`, plus the other columns.

    Those hold one entry for each user and movie, in any order of users. A user's own are in the order of their history.
    """

    dropped: Offsets  # ascending positions in the model's ratings that were replaced, removed or erased
    users: Rows  # the model's rows; users that it lacks have rows past its last
    movies: Rows  # rows of the live catalog, which may also lie past the model's last
    stars: Floats
    times: Times
    kinds: Kinds

    def by_user(self, movie_count: int) -> tuple[Rows, Ratings]:
        """The users who have new watches, and those watches."""
        order = np.flatnonzero(self.kinds < Kind.SAVED)
        order = order[np.argsort(self.users[order], kind="stable")]
        users = self.users[order]
        starts = np.flatnonzero(np.diff(users, prepend=-1))
        columns = self.movies[order], self.stars[order], self.times[order], self.kinds[order]
        return users[starts], Ratings(np.append(starts, len(order)), *columns, movie_count)
