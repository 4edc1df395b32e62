"""From a history to a weight for each of its movies, and to a user vector."""

from functools import cache
from typing import NamedTuple

import numpy as np

from reelkin.base.arrays import Floats, Kinds, Offsets, Rows, Sums
from reelkin.base.kernels import LINE, brief_kernel, kernel, prefetch
from reelkin.base.tags import stored
from reelkin.data.events import Kind
from reelkin.data.history import History
from reelkin.data.scale import Scale, opinions
from reelkin.models.config import ContentConfig, RankerConfig

_USER_DAMPING = 3.0


class Encoded(NamedTuple):
    """The part of a history that the build saw watched."""

    columns: Rows
    weights: Floats
    residuals: Floats  # how much better than others the viewer liked each, beyond their usual; 0 with no opinion
    vector: Floats  # the weighted sum of the movies' projections, at unit length


@stored("encoder")
class Encoder(NamedTuple):
    """The ranker's tables have a *column* for each movie that the build saw watched, the most prominent first.

    So their cost does not grow with the part of a catalog that nobody has watched. One last column stands for all that.
    """

    rows: Rows  # by column, without the last: the movie's row
    columns: Rows  # by movie row, with one more entry for any later row
    projection: Floats  # (columns, dimensions)
    mean_opinions: Floats  # by column

    def columns_of(self, movies: Rows) -> Rows:
        return self.columns.take(movies, mode="clip")

    def encode(self, movies: Rows, given: Floats, weights: Floats) -> Encoded:
        """`given` holds the viewer's opinions."""
        return Encoded(*_encode(self.columns, self.projection, self.mean_opinions, movies, given, weights))

    def vectors(self, offsets: Offsets, movies: Rows, weights: Floats) -> Floats:
        """Of histories that lie end to end."""
        vectors = np.zeros((len(offsets) - 1, self.projection.shape[1]), np.float32)
        _add_directions(self.projection, offsets, self.columns_of(movies), weights, vectors)
        return vectors


def weigh_history(config: RankerConfig | ContentConfig, scale: Scale, history: History) -> tuple[Floats, Floats]:
    """The opinion of each movie, and its weight."""
    given = opinions(history.stars, history.kinds, *scale)
    return given, history_weights(config, np.array([0, len(given)]), given, history.kinds)


def history_weights(config: RankerConfig | ContentConfig, offsets: Offsets, given: Floats, kinds: Kinds) -> Floats:
    """A few ratings state a taste, so low ones push away. A long history is more a log of what drew someone in, so
    there only the lowest do. A watch with no opinion counts 1. Histories lie end to end.
    """
    weights = np.empty(len(given), np.float32)
    _weigh(_levels(config), config.half_short, offsets, given, kinds, weights)
    return weights


@cache
def _levels(config: RankerConfig | ContentConfig) -> Sums:
    """As an array, which a kernel takes faster than tuples."""
    return np.array([config.short_weights, config.long_weights, (*config.event_weights, 0, 0)])


@brief_kernel
def _weigh(levels: Sums, half_short: float, offsets: Offsets, given: Floats, kinds: Kinds, weights: Floats) -> None:
    short_weights, long_weights, saved, dismissed, abandoned = (
        levels[0],
        levels[1],
        levels[2, 0],
        levels[2, 1],
        levels[2, 2],
    )
    for user in range(len(offsets) - 1):
        short = 1 / (1 + ((offsets[user + 1] - offsets[user]) / half_short) ** 2)
        for at in range(offsets[user], offsets[user + 1]):
            if not np.isnan(given[at]):
                level = min(int(4 * given[at]), 3)
                below = short * short_weights[level] + (1 - short) * long_weights[level]
                above = short * short_weights[level + 1] + (1 - short) * long_weights[level + 1]
                weights[at] = below + (4 * given[at] - level) * (above - below)
            elif kinds[at] == Kind.WATCHED.value:
                weights[at] = 1
            elif kinds[at] == Kind.SAVED.value:
                weights[at] = saved
            elif kinds[at] == Kind.STARTED.value:
                weights[at] = 0
            else:
                weights[at] = dismissed if kinds[at] == Kind.DISMISSED.value else abandoned


@brief_kernel
def _encode(
    all_columns: Rows, projection: Floats, mean_opinions: Floats, movies: Rows, given: Floats, all_weights: Floats
) -> tuple[Rows, Floats, Floats, Floats]:
    columns, weights = np.empty(len(movies), np.int32), np.empty(len(movies), np.float32)
    residuals, size, total, count = np.empty(len(movies), np.float32), 0, 0.0, _USER_DAMPING
    for at in range(len(movies)):
        column = all_columns[min(movies[at], len(all_columns) - 1)]
        if column < len(mean_opinions):
            columns[size], weights[size], residuals[size] = column, all_weights[at], given[at] - mean_opinions[column]
            if not np.isnan(given[at]):
                total, count = total + residuals[size], count + 1
            size += 1
    for at in range(size):
        residuals[at] = 0 if np.isnan(residuals[at]) else residuals[at] - total / count
    vector = np.zeros(projection.shape[1], np.float32)
    add_direction(projection, columns[:size], weights, vector)
    return columns[:size], weights[:size], residuals[:size], vector


@brief_kernel
def add_direction(table: Floats, rows: Rows, weights: Floats, vector: Floats) -> None:
    """Into zeros: the weighted sum of those rows that `table` has, at unit length."""
    width, squares = len(vector), np.float32(1e-30)
    for row in rows:
        for entry in range(row * width, (row + 1) * width, LINE):
            prefetch(table, entry)
    for at in range(len(rows)):
        row, weight = np.uint32(rows[at]), weights[at]
        for dimension in range(width if row < len(table) else 0):
            vector[dimension] += weight * table[row, dimension]
    for dimension in range(width):
        squares += vector[dimension] * vector[dimension]
    for dimension in range(width):
        vector[dimension] /= np.sqrt(squares)


@kernel
def _add_directions(table: Floats, offsets: Offsets, rows: Rows, weights: Floats, vectors: Floats) -> None:
    for user in range(len(vectors)):
        start, stop = offsets[user], offsets[user + 1]
        add_direction(table, rows[start:stop], weights[start:stop], vectors[user])
