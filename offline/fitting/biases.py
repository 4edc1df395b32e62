"""Damped user and movie biases."""

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows, Sums
from reelkin.base.kernels import kernel
from reelkin.data.ratings import Ratings
from reelkin.models.biases import MOVIE_DAMPING, Baseline, user_bias

_ROUNDS = 4


def fit_baseline(ratings: Ratings) -> Baseline | None:
    """None if no row has stars."""
    count, total, lowest, highest = _totals(ratings.stars)
    if not count:
        return None
    mean, biases = total / count, np.zeros(ratings.movie_count, np.float32)
    for _ in range(_ROUNDS):
        totals, counts = _residuals(ratings.offsets, ratings.movies, ratings.stars, mean, biases)
        biases = (totals / (counts + MOVIE_DAMPING)).astype(np.float32)
    return Baseline(lowest, highest, mean, biases)


@kernel
def _totals(stars: Floats) -> tuple[int, float, float, float]:
    count, total, lowest, highest = 0, 0.0, np.inf, -np.inf
    for value in stars:
        if not np.isnan(value):
            count, total, lowest, highest = count + 1, total + value, min(lowest, value), max(highest, value)
    return count, total, lowest, highest


@kernel
def _residuals(offsets: Offsets, movies: Rows, stars: Floats, mean: float, previous: Floats) -> tuple[Sums, Sums]:
    totals, counts = np.zeros(len(previous)), np.zeros(len(previous))
    for user in range(len(offsets) - 1):
        start, stop = offsets[user], offsets[user + 1]
        expected = mean + user_bias(movies[start:stop], stars[start:stop], mean, previous)
        for at in range(start, stop):
            if not np.isnan(stars[at]):
                totals[movies[at]] += stars[at] - expected
                counts[movies[at]] += 1
    return totals, counts
