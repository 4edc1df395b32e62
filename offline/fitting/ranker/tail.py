"""Weights from the movies that are too little watched for the ridge regression."""

import numpy as np

from offline.compute.executor import Executor, even_shards
from reelkin.base.arrays import NO_ENTRIES, Floats, Mask, Rows, SparseRows
from reelkin.base.selection import highest
from reelkin.data.ratings import Ratings
from reelkin.models.audiences import Audiences

_LINKS = 50
_DAMPING = 20


def tail_weights(ratings: Ratings, audiences: Audiences, head: Rows, executor: Executor) -> SparseRows:
    """To the 50 with the most alike audience. They sum to watchers / (watchers + 20), much as ridge weights do."""
    in_tail = np.diff(audiences.offsets) > 0
    in_tail[head] = False
    parts = executor.map(_shard_links, even_shards(ratings.movie_count), ratings, audiences, in_tail)
    return SparseRows.stack(parts)


def _shard_links(movies: range, ratings: Ratings, audiences: Audiences, in_tail: Mask) -> SparseRows:
    zeros = np.zeros(ratings.movie_count, np.float32)

    def links(movie: int) -> tuple[Rows, Floats]:
        targets, likeness = audiences.overlapping(ratings, movie, zeros)
        likeness[(likeness <= 0) | (targets == movie)] = -np.inf
        best = highest(likeness, _LINKS)
        watchers = int(audiences.offsets[movie + 1] - audiences.offsets[movie])
        return targets[best], likeness[best] / likeness[best].sum() * np.float32(watchers / (watchers + _DAMPING))

    return SparseRows.of(links(movie) if in_tail[movie] else NO_ENTRIES for movie in movies)
