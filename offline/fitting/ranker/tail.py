"""Weights from the movies that are too little watched for the ridge regression."""

import numpy as np

from offline.compute.executor import Executor, even_shards
from reelkin.base.arrays import NO_ENTRIES, Floats, Rows, SparseRows
from reelkin.base.selection import highest
from reelkin.data.ratings import Ratings
from reelkin.models.audiences import Audiences

_LINKS = 50
_DAMPING = 20


def tail_weights(
    ratings: Ratings, audiences: Audiences, rows: Rows, places: Rows, head: int, executor: Executor
) -> SparseRows:
    """By place, to the 50 with the most alike audience. They sum to watchers / (watchers + 20), as ridge weights do."""
    return SparseRows.stack(executor.map(_shard_links, even_shards(len(rows)), ratings, audiences, rows, places, head))


def _shard_links(
    span: range, ratings: Ratings, audiences: Audiences, rows: Rows, places: Rows, head: int
) -> SparseRows:
    zeros = np.zeros(ratings.movie_count, np.float32)

    def links(movie: int) -> tuple[Rows, Floats]:
        targets, likeness = audiences.overlapping(ratings, movie, zeros)
        likeness[(likeness <= 0) | (targets == movie)] = -np.inf
        best = highest(likeness, _LINKS)
        watchers = int(audiences.offsets[movie + 1] - audiences.offsets[movie])
        return places[targets[best]], likeness[best] / likeness[best].sum() * np.float32(
            watchers / (watchers + _DAMPING)
        )

    return SparseRows.of(NO_ENTRIES if place < head else links(rows.item(place)) for place in span)
