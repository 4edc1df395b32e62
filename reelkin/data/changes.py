"""How the ratings now differ from those that a model was built on."""

from typing import NamedTuple

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Times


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
