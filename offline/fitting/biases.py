"""Fits damped user and movie biases."""

import numpy as np

from offline.compute.executor import Threads, shards
from reelkin.base.arrays import Floats, Offsets, Rows, Sums
from reelkin.base.kernels import kernel
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.biases import DAMPING, Biases

_ROUNDS = 4


def fit_biases(ratings: Ratings, scale: Scale) -> Biases:
    """By turns: the users' biases given the movies', then the movies' given the users'."""
    given = opinions(ratings.stars, ratings.kinds, *scale)
    total, count = _sum_and_count(given)
    given -= (mean := total / count if count else 0.5)
    users, user_weights = np.zeros((2, ratings.user_count), np.float32)
    movies = np.zeros(ratings.movie_count, np.float32)

    def sweep(span: range) -> Sums:
        own, tallies = slice(span.start, span.stop + 1), np.zeros((2, len(movies)))
        _sweep(ratings.offsets[own], ratings.movies, given, movies, users[own], user_weights[own], *tallies)
        return tallies

    for _ in range(_ROUNDS):
        sums, counts = np.sum(list(Threads().map(sweep, shards(ratings.offsets, 2))), axis=0)
        movies = (sums / (counts + DAMPING)).astype(np.float32)
    return Biases(scale, mean, users, user_weights, movies, (counts + DAMPING).astype(np.float32))


@kernel
def _sum_and_count(given: Floats) -> tuple[float, int]:
    """Of those that are not NaN."""
    total, count = 0.0, 0
    for opinion in given:
        total, count = total + (0.0 if np.isnan(opinion) else opinion), count + (not np.isnan(opinion))
    return total, count


@kernel
def _sweep(
    offsets: Offsets, movies: Rows, centered: Floats, movie_biases: Floats, user_biases: Floats, user_weights: Floats,
    movie_sums: Sums, movie_counts: Sums,
) -> None:  # fmt: skip
    for user in range(len(offsets) - 1):
        total, weight = 0.0, DAMPING
        for at in range(offsets[user], offsets[user + 1]):
            if not np.isnan(centered[at]):
                total += centered[at] - movie_biases[movies[at]]
                weight += 1
        user_biases[user], user_weights[user] = total / weight, weight
        for at in range(offsets[user], offsets[user + 1]):
            if not np.isnan(centered[at]):
                movie_sums[movies[at]] += centered[at] - total / weight
                movie_counts[movies[at]] += 1
