"""Neighbors vote for the movies that they watched."""

import numpy as np

from reelkin.arrays import Floats, Offsets, Rows, kernel
from reelkin.history import Ratings


def count_votes(ratings: Ratings, users: Rows, weights: Floats) -> Floats:
    """For every movie, the summed `weights` of those of `users` who watched it."""
    return _count(ratings.offsets, ratings.movies, ratings.movie_count, users, weights)


def trace_votes(ratings: Ratings, users: Rows, weights: Floats, history: Rows, claims: Floats, movies: Rows) -> Floats:
    """Shape (history, movies): the votes for `movies` that each movie of `history` brought.

    A user's vote is split among the movies that they share with the history, in proportion to those movies' `claims`.
    """
    shared, voted = _overlaps(ratings.offsets, ratings.movies, ratings.movie_count, users, history, movies)
    shared *= claims
    shared *= (weights / np.maximum(np.abs(shared).sum(axis=1), 1e-12))[:, None]
    return shared.T @ voted


@kernel
def _count(offsets: Offsets, movies: Rows, movie_count: int, users: Rows, weights: Floats) -> Floats:
    votes = np.zeros(movie_count, np.float32)
    for at in range(len(users)):
        watched, weight = movies[offsets[users[at]] : offsets[users[at] + 1]], weights[at]
        for place in range(len(watched)):
            votes[np.uint32(watched[place])] += weight
    return votes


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
