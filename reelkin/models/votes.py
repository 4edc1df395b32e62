"""Neighbors vote for the movies that they watched."""

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.data.ratings import Ratings

_AHEAD = 4  # users whose histories are on their way from memory


def count_votes(ratings: Ratings, users: Rows, weights: Floats) -> Floats:
    """For every movie, the summed `weights` of those of `users` who watched it."""
    votes = np.zeros(ratings.movie_count, np.float32)
    add_votes(ratings.offsets, ratings.movies, users, weights, votes)
    return votes


@kernel
def add_votes(offsets: Offsets, movies: Rows, users: Rows, weights: Floats, votes: Floats) -> None:
    for at in range(-_AHEAD, len(users)):
        if at + _AHEAD < len(users):
            for place in range(
                offsets[users[at + _AHEAD]], offsets[users[at + _AHEAD] + 1], 4 * LINE // movies.itemsize
            ):
                prefetch(movies, place)
        if at >= 0:
            weight = weights[at]
            for place in range(offsets[users[at]], offsets[users[at] + 1]):
                votes[np.uint32(movies[np.uint64(place)])] += weight
