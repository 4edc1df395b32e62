"""From a history to a weight for each of its movies, and to a user vector."""

from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows
from reelkin.base.handle import Handle
from reelkin.base.kernels import LINE, brief_kernel, kernel, prefetch
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.scale import opinion
from reelkin.models.config import ContentConfig, RankerConfig

_USER_DAMPING = 3.0


@stored("encoder")
class Encoder(NamedTuple):
    """The signals know a movie by its *place* among those that the build saw watched, the most prominent first.

    So their cost does not grow with the part of a catalog that nobody has watched.
    """

    places: Rows  # by movie row; -1 for none
    projection: Floats  # (places, dimensions)
    mean_opinions: Floats  # by place
    lowest: float  # of the opinion scale
    highest: float


Encoding = Handle[tuple[RankerConfig, Encoder]]


class Query(NamedTuple):
    """The part of a history that the build knows."""

    places: Rows
    weights: Floats
    residuals: Floats  # how much better than others the viewer liked each, beyond their usual; 0 with no opinion
    vector: Floats  # the weighted sum of the movies' projections, at unit length
    all_weights: Floats  # of the whole history, known or not


@kernel
def history_weights(
    config: RankerConfig | ContentConfig, lowest: float, highest: float, stars: Floats, kinds: Kinds, length: int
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


@brief_kernel
def encode(model: Encoding, movies: Rows, stars: Floats, kinds: Kinds) -> Query:
    config, (places, projection, mean_opinions, lowest, highest) = model.value
    width, all_weights = projection.shape[1], history_weights(config, lowest, highest, stars, kinds, len(movies))
    known, weights, size = np.empty(len(movies), np.int32), np.empty(len(movies), np.float32), 0
    residuals, total, opinions = np.empty(len(movies), np.float32), 0.0, _USER_DAMPING
    for at in range(len(movies)):
        place = places[movies[at]] if movies[at] < len(places) else -1
        if place >= 0:
            for entry in range(place * width, (place + 1) * width, LINE):
                prefetch(projection, entry)
            residual = opinion(stars[at], kinds[at], lowest, highest) - mean_opinions[place]
            known[size], weights[size], residuals[size] = place, all_weights[at], residual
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
def write_vectors(model: Encoding, offsets: Offsets, movies: Rows, stars: Floats, kinds: Kinds, out: Floats) -> None:
    for user in range(len(out)):
        start, stop = offsets[user], offsets[user + 1]
        vector = encode(model, movies[start:stop], stars[start:stop], kinds[start:stop]).vector
        for dimension in range(len(vector)):
            out[user, dimension] = vector[dimension]
