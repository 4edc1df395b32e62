"""Links from the movies that are too little watched for the ridge regression."""

import numpy as np

from offline.executor import Executor, even_shards
from reelkin.arrays import NO_ENTRIES, Floats, Mask, Rows, SparseRows
from reelkin.audiences import Audiences
from reelkin.history import Ratings
from reelkin.selection import top

_LINKS = 50
_DAMPING = 20


def tail_links(ratings: Ratings, audiences: Audiences, head: Rows, executor: Executor) -> SparseRows:
    """To the 50 with the most alike audience. They sum to watchers / (watchers + 20), much as ridge weights do."""
    in_tail = np.diff(audiences.offsets) > 0
    in_tail[head] = False
    parts = executor.map(_shard_links, even_shards(ratings.movie_count), ratings, audiences, in_tail)
    return SparseRows.stack(parts)


def _shard_links(movies: range, ratings: Ratings, audiences: Audiences, in_tail: Mask) -> SparseRows:
    return SparseRows.of(_links(ratings, audiences, movie) if in_tail[movie] else NO_ENTRIES for movie in movies)


def _links(ratings: Ratings, audiences: Audiences, movie: int) -> tuple[Rows, Floats]:
    targets, likeness = top(audiences.likeness(ratings, movie), _LINKS, np.array([movie], np.int32))
    targets, likeness = targets[likeness > 0], likeness[likeness > 0]
    watchers = int(audiences.offsets[movie + 1] - audiences.offsets[movie])
    return targets, likeness / likeness.sum() * np.float32(watchers / (watchers + _DAMPING))
