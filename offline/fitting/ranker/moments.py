"""Counts which movies are watched together, and which follow which, among the first `size` columns."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from offline.compute.executor import Executor, shards
from offline.compute.memory import aligned_zeros
from offline.fitting.holdout import time_quantile
from offline.fitting.ranker.ridge import TILE, Moments, mirror
from reelkin.base.arrays import Floats, Offsets, Rows
from reelkin.base.kernels import kernel
from reelkin.base.simd import WIDTH, filled, load, store
from reelkin.data.ratings import Ratings
from reelkin.models.config import RankerConfig

_WHOLE_HISTORY = 2**31 - 1
_REACH = 24  # movies further apart than this in a history are not paired
_BACKWARD = 0.3  # what came just before a movie also hints at what comes after it
_LATEST = 20_000_000  # ratings that the order of watching is learned from


def together(ratings: Ratings, columns: Rows, size: int, config: RankerConfig, executor: Executor) -> Moments:
    """X is binary. A user weighs sqrt(mean length / their length), so that the longest histories don't decide all."""
    lengths = np.diff(ratings.offsets)
    weights = np.sqrt(lengths[lengths > 0].mean() / np.maximum(lengths, 1)).astype(np.float32)
    gram = _total(executor.map(_shard_gram, shards(ratings.offsets, 2), ratings, columns, size, weights))
    mirror(gram)
    return Moments(gram, None, (1.0, config.ease_decay), _WHOLE_HISTORY)


def in_sequence(ratings: Ratings, columns: Rows, size: int, config: RankerConfig, executor: Executor) -> Moments:
    """At each point of each history, X is the movies before it and Y those after it, both fading with distance.

    Summed over the points, two movies d apart add decay^d to X'X, and d decay^(d - 1) (1 - decay) (1 - decay^2) to X'Y.
    """
    distances, decay = np.arange(_REACH + 1), config.next_decays[0]
    forward = distances * decay ** (distances - 1.0) * (1 - decay) * (1 - decay**2)
    pair_weights = np.column_stack([decay**distances / np.where(distances, 1, 2), forward]).astype(np.float32)
    since = time_quantile(ratings, max(1 - _LATEST / len(ratings), 0))
    arguments = ratings, columns, size, since, pair_weights
    pairs = _total(executor.map(_shard_pairs, shards(ratings.offsets, 2), *arguments))
    turned = _transposed(pairs)
    gram, cross = pairs[:, :, 0] + turned[:, :, 0], turned[:, :, 1] + np.float32(_BACKWARD) * pairs[:, :, 1]
    return Moments(gram, cross, config.next_decays, config.next_window)


def _total(parts: Iterator[Floats]) -> Floats:
    total = np.require(next(parts), requirements="W")
    for part in parts:
        total += part
    return total


def _shard_gram(users: range, ratings: Ratings, columns: Rows, size: int, weights: Floats) -> Floats:
    shard = ratings.users_between(users.start, users.stop)
    watched, gram = np.minimum(columns, size).astype(np.uint16)[shard.movies], np.zeros((size, size), np.float32)
    keys = np.arange(shard.user_count).repeat(np.diff(shard.offsets)) << 16 | watched
    keys.sort()
    _add_gram(gram, shard.offsets, keys.astype(np.uint16), weights[users.start :], aligned_zeros((size, WIDTH)))
    return gram


def _shard_pairs(users: range, ratings: Ratings, columns: Rows, size: int, since: float, weights: Floats) -> Floats:
    shard = ratings.users_between(users.start, users.stop)
    assert shard.times is not None
    pairs = np.zeros((size, size, 2), np.float32)
    watched = np.minimum(columns, size).astype(np.uint16)[shard.movies]
    starts, by_column = shard.offsets[:-1].repeat(np.diff(shard.offsets)), watched.argsort(kind="stable")
    _add_pairs(pairs, watched, starts, by_column[((watched < size) & (shard.times >= since))[by_column]], weights)
    return pairs


@kernel
def _add_gram(gram: Floats, offsets: Offsets, columns: NDArray[np.uint16], weights: Floats, sums: Floats) -> None:
    """The lower triangle, from each user's ascending columns. `sums` holds a block of `WIDTH` columns at a time.

    What a user has in the block is added, as one vector, to the row of each of their movies from there on.
    """
    size, starts, own = len(gram), offsets[:-1].copy(), np.zeros(WIDTH, np.float32)
    for left in range(0, size, WIDTH):
        right = min(left + WIDTH, size)
        for user in range(len(starts)):
            first, stop, count = starts[user], offsets[user + 1], 0
            while first + count < stop and columns[first + count] < right:
                own[columns[first + count] - left] = weights[user]
                count += 1
            if count:
                lanes, starts[user] = load(own, 0), first + count
                store(own, 0, filled(0))
                for at in range(first, stop):
                    row = columns[np.uint64(at)]
                    if row < size:
                        store(sums, row, load(sums, row) + lanes)
        for row in range(left, size):
            for column in range(left, right):
                gram[row, column] = sums[row, column - left]
            store(sums, row, filled(0))


@kernel
def _add_pairs(pairs: Floats, columns: NDArray[np.uint16], starts: Offsets, laters: Offsets, weights: Floats) -> None:
    """pairs[later, earlier] += weights[their distance], for the ratings at `laters`, whose histories begin at `starts`.

    They come in order of column, so that a row stays in cache.
    """
    for later in laters:
        row = columns[later]
        for distance in range(min(len(weights), later - starts[later] + 1)):
            earlier = columns[np.uint64(later - distance)]
            if earlier < len(pairs):
                pairs[row, earlier, 0] += weights[distance, 0]
                pairs[row, earlier, 1] += weights[distance, 1]


@kernel
def _transposed(pairs: Floats) -> Floats:
    """Its first two axes, tile by tile."""
    turned = np.empty_like(pairs)
    for top in range(0, len(pairs), TILE):
        for column in range(len(pairs)):
            for row in range(top, min(top + TILE, len(pairs))):
                turned[column, row, 0], turned[column, row, 1] = pairs[row, column, 0], pairs[row, column, 1]
    return turned
