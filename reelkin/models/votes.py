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


def trace_votes(ratings: Ratings, users: Rows, weights: Floats, history: Rows, claims: Floats, movies: Rows) -> Floats:
    """Shape (history, movies): the votes for `movies` that each movie of `history` brought.

    A user's vote is split among the movies that they share with the history, in proportion to those movies' `claims`.
    """
    shared, voted = _overlaps(ratings.offsets, ratings.movies, ratings.movie_count, users, history, movies)
    shared *= claims
    shared *= (weights / np.maximum(np.abs(shared).sum(axis=1), 1e-12))[:, None]
    return shared.T @ voted


@kernel
def add_votes(offsets: Offsets, movies: Rows, users: Rows, weights: Floats, votes: Floats) -> None:
    for at in range(-_AHEAD, len(users)):
        if at + _AHEAD < len(users):
            for place in range(offsets[users[at + _AHEAD]], offsets[users[at + _AHEAD] + 1], LINE):
                prefetch(movies, place)
        if at >= 0:
            weight = weights[at]
            for place in range(offsets[users[at]], offsets[users[at] + 1]):
                votes[np.uint32(movies[np.uint64(place)])] += weight


@kernel
def _overlaps(
    offsets: Offsets, movies: Rows, movie_count: int, users: Rows, first: Rows, second: Rows
) -> tuple[Floats, Floats]:
    """Two tables, (users, first) and (users, second), with 1 where the user watched the movie."""
    last_watcher = np.full(movie_count, -1, np.int32)
    tables = np.empty((len(users), len(first)), np.float32), np.empty((len(users), len(second)), np.float32)
    for at in range(len(users)):
        watched = movies[offsets[users[at]] : offsets[users[at] + 1]]
        for place in range(len(watched)):
            last_watcher[np.uint32(watched[place])] = at
        for place in range(len(first)):
            tables[0][at, place] = last_watcher[first[place]] == at
        for place in range(len(second)):
            tables[1][at, place] = last_watcher[second[place]] == at
    return tables
