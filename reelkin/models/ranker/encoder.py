"""From a history to a weight for each of its movies, and to a user vector."""

from dataclasses import dataclass

import numpy as np

from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.tags import stored
from reelkin.data.history import History

_HALF_SHORT = 10  # movies in a history that is half way from short to long


@stored("encoder")
@dataclass(frozen=True)
class Encoder:
    projection: Floats  # (movies, dimensions)
    levels: Floats  # ascending stars
    level_weights: Floats  # (2, levels): what a movie with those stars counts in a short history, and in a long one

    def weights(self, stars: Floats) -> Floats:
        return _weights(stars, self.levels, self.level_weights)

    def vector(self, history: History) -> Floats:
        whole = np.array([0, len(history.movies)])
        vector: Floats = self.vectors(whole, history.movies, history.stars)[0]
        return vector

    def vectors(self, offsets: Offsets, movies: Rows, stars: Floats) -> Floats:
        """For each history, the weighted sum of its movies' projections, at unit length."""
        return _vectors(offsets, movies, stars, self.projection, self.levels, self.level_weights)


@kernel
def _weights(stars: Floats, levels: Floats, level_weights: Floats) -> Floats:
    """Linear between the levels, and flat beyond them. A watch with no stars counts 1."""
    short, long = level_weights[0], level_weights[1]
    shortness = 1 / (1 + (len(stars) / _HALF_SHORT) ** 2)
    reached = long[0] + shortness * (short[0] - long[0])
    weights = np.full(len(stars), reached, np.float32)
    for level in range(1, len(levels)):
        low, span = levels[level - 1], levels[level] - levels[level - 1]
        rise = np.float32(long[level] + shortness * (short[level] - long[level]) - reached)
        reached += rise
        for at in range(len(stars)):
            weights[at] += rise * min(max((stars[at] - low) / span, np.float32(0)), np.float32(1))
    for at in range(len(stars)):
        if np.isnan(stars[at]):
            weights[at] = 1
    return weights


@kernel
def _vectors(
    offsets: Offsets, movies: Rows, stars: Floats, projection: Floats, levels: Floats, level_weights: Floats
) -> Floats:
    vectors = np.zeros((len(offsets) - 1, projection.shape[1]), np.float32)
    for user in range(len(vectors)):
        vector, start = vectors[user], offsets[user]
        weights = _weights(stars[start : offsets[user + 1]], levels, level_weights)
        for at in range(len(weights)):
            row, weight = projection[movies[start + at]], weights[at]
            for dimension in range(len(vector)):
                vector[dimension] += weight * row[dimension]
        squares = np.float32(1e-30)
        for dimension in range(len(vector)):
            squares += vector[dimension] ** 2
        for dimension in range(len(vector)):
            vector[dimension] /= np.sqrt(squares)
    return vectors
