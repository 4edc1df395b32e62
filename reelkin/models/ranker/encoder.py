"""From a history to a weight for each of its movies, and to a user vector."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows
from reelkin.base.kernels import LINE, kernel, prefetch
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.scale import opinion
from reelkin.models.config import RankerConfig

_USER_DAMPING = 3.0


@stored("encoder")
class Encoder(NamedTuple):
    projection: Floats  # (movies, dimensions)
    mean_opinions: Floats  # by movie row; NaN if the build saw no watch of it
    lowest: float  # of the opinion scale
    highest: float


class Query(NamedTuple):
    """The part of a history that the build knows."""

    movies: Rows
    weights: Floats
    residuals: Floats  # how much better than others the viewer liked each, beyond their usual; 0 with no opinion
    vector: Floats  # the weighted sum of the movies' projections, at unit length
    all_weights: Floats  # of the whole history, known or not


@kernel
def history_weights(
    config: RankerConfig, lowest: float, highest: float, stars: Floats, kinds: Kinds, length: int
) -> Floats:
    """A few ratings state a taste, so low ones push away. A long history is more a log of what drew someone in, so
    there only the lowest do. A watch with no opinion counts 1. `length` is that of the whole history.
    """
    short = 1 / (1 + (length / config.half_short) ** 2)
    levels, weights = np.empty(6, np.float32), np.empty(len(stars), np.float32)
    for level in range(6):
        levels[level] = short * config.short_weights[min(level, 4)] + (1 - short) * config.long_weights[min(level, 4)]
    started, saved, dismissed = config.event_weights
    for at in range(len(stars)):
        place, kind = 4 * opinion(stars[at], kinds[at], lowest, highest), kinds[at]
        if not np.isnan(place):
            below = int(place)
            weights[at] = levels[below] + (place - below) * (levels[below + 1] - levels[below])
        elif kind == Kind.WATCHED.value:
            weights[at] = 1
        else:
            weights[at] = started if kind == Kind.STARTED.value else saved if kind == Kind.SAVED.value else dismissed
    return weights


@kernel
def encode(config: RankerConfig, encoder: Encoder, movies: Rows, stars: Floats, kinds: Kinds) -> Query:
    projection, mean_opinions, lowest, highest = encoder
    width = projection.shape[1]
    all_weights = history_weights(config, lowest, highest, stars, kinds, len(movies))
    known = np.empty(len(movies), np.int32)
    weights, residuals = np.empty(len(movies), np.float32), np.empty(len(movies), np.float32)
    size, total, opinions = 0, 0.0, _USER_DAMPING
    for at in range(len(movies)):
        if movies[at] < len(mean_opinions) and not np.isnan(mean_opinions[movies[at]]):
            for place in range(movies[at] * width, (movies[at] + 1) * width, LINE):
                prefetch(projection, place)
            residual = opinion(stars[at], kinds[at], lowest, highest) - mean_opinions[movies[at]]
            known[size], weights[size], residuals[size] = movies[at], all_weights[at], residual
            size += 1
            if not np.isnan(residual):
                total, opinions = total + residual, opinions + 1

    vector, squares = np.zeros(width, np.float32), np.float32(1e-30)
    for at in range(size):
        residuals[at] = 0 if np.isnan(residuals[at]) else residuals[at] - total / opinions
        row, weight = np.uint32(known[at]), weights[at]
        for dimension in range(width):
            vector[dimension] += weight * projection[row, dimension]
    for dimension in range(width):
        squares += vector[dimension] ** 2
    for dimension in range(width):
        vector[dimension] /= np.sqrt(squares)
    return Query(known[:size], weights[:size], residuals[:size], vector, all_weights)


@kernel
def user_vectors(
    config: RankerConfig, encoder: Encoder, offsets: Offsets, movies: Rows, stars: Floats, kinds: Kinds
) -> Floats:
    vectors = np.empty((len(offsets) - 1, encoder.projection.shape[1]), np.float32)
    for user in range(len(vectors)):
        start, stop = offsets[user], offsets[user + 1]
        vector = encode(config, encoder, movies[start:stop], stars[start:stop], kinds[start:stop]).vector
        for dimension in range(len(vector)):
            vectors[user, dimension] = vector[dimension]
    return vectors
