"""Fits damped user and movie biases."""

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, Sums
from reelkin.base.kernels import kernel
from reelkin.data.ratings import Ratings
from reelkin.data.scale import Scale, opinions
from reelkin.models.biases import DAMPING, Biases

_ROUNDS = 4


def fit_biases(ratings: Ratings, scale: Scale) -> Biases:
    """By turns: the users' biases given the movies', then the movies' given the users'."""
    given = opinions(ratings.stars, ratings.kinds, *scale)
    rated = ~np.isnan(given)
    mean = float(given.mean(dtype=np.float64, where=rated)) if rated.any() else 0.5
    given -= mean
    users, user_weights = np.zeros((2, ratings.user_count), np.float32)
    movies = np.zeros(ratings.movie_count, np.float32)
    for _ in range(_ROUNDS):
        sums, weights = np.zeros(len(movies)), np.full(len(movies), DAMPING)
        _sweep(ratings.offsets, ratings.movies, given, movies, users, user_weights, sums, weights)
        movies = (sums / weights).astype(np.float32)
    return Biases(scale, mean, users, user_weights, movies, weights.astype(np.float32))


@kernel
def _sweep(
    offsets: Offsets, movies: Rows, centered: Floats, movie_biases: Floats, user_biases: Floats, user_weights: Floats,
    movie_sums: Sums, movie_weights: Sums,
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
                movie_weights[movies[at]] += 1
