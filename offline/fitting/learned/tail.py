"""Links from the movies that are too little watched for the ridge regression."""

import numpy as np

from offline.executor import Executor, shards
from reelkin.arrays import Floats, Offsets, Rows, SparseRows, kernel, offsets_of
from reelkin.history import Ratings
from reelkin.selection import highest

_LINKS = 50
_WATCHERS = 200  # the most that are looked at for one movie
_DAMPING = 20
_FLOOR = 5


def tail_links(ratings: Ratings, head: Rows, executor: Executor) -> SparseRows:
    """A link is (co-watches beyond chance) / sqrt(the target's audience).

    A movie's 50 strongest sum to watchers / (watchers + 20), about as a row of ridge weights does.
    """
    counts = ratings.watch_counts()
    in_tail = np.ones(ratings.movie_count, np.bool_)
    in_tail[head] = False
    offsets = offsets_of(np.minimum(counts, _WATCHERS) * in_tail)
    watchers = _first_watchers(ratings.offsets, ratings.movies, offsets)
    return SparseRows.stack(executor.map(_shard_links, shards(offsets), ratings, counts, offsets, watchers))


def _shard_links(movies: range, ratings: Ratings, counts: Offsets, offsets: Offsets, watchers: Rows) -> SparseRows:
    own_offsets = offsets[movies.start : movies.stop + 1]
    return SparseRows(*_links(movies.start, own_offsets, watchers, ratings.offsets, ratings.movies, counts))


@kernel
def _first_watchers(user_offsets: Offsets, movies: Rows, offsets: Offsets) -> Rows:
    watchers, free = np.empty(offsets[-1], np.int32), offsets[:-1].copy()
    for user in range(len(user_offsets) - 1):
        for movie in movies[user_offsets[user] : user_offsets[user + 1]]:
            if free[movie] < offsets[movie + 1]:
                watchers[free[movie]] = user
                free[movie] += 1
    return watchers


@kernel
def _links(
    first: int, offsets: Offsets, watchers: Rows, user_offsets: Offsets, movies: Rows, counts: Offsets
) -> tuple[Offsets, Rows, Floats]:
    ends = np.zeros(len(offsets), np.int64)
    columns, values = np.empty(len(offsets) * _LINKS, np.int32), np.empty(len(offsets) * _LINKS, np.float32)
    shared, touched = np.zeros(len(counts), np.float32), np.empty(len(counts) + 1, np.int32)
    for row in range(len(offsets) - 1):
        size, mass = 0, 0.0
        for user in watchers[offsets[row] : offsets[row + 1]]:
            watched = movies[user_offsets[user] : user_offsets[user + 1]]
            # Each watcher has one vote to spread, so those who watch everything say little.
            weight = np.float32(1 / len(watched))
            mass += 1
            for at in range(len(watched)):
                movie = np.uint32(watched[at])
                touched[size] = movie
                size += shared[movie] == 0
                shared[movie] += weight
        strengths = np.empty(size, np.float32)
        for at in range(size):
            count = counts[touched[at]]
            excess = shared[touched[at]] - mass * count / len(movies)
            strengths[at] = excess / np.sqrt(count + _FLOOR) if excess > 0 and touched[at] != first + row else -np.inf
            shared[touched[at]] = 0
        best, total = highest(strengths, min(_LINKS, size)), 0.0
        for at in best:
            total += strengths[at]
        for rank in range(len(best)):
            columns[ends[row] + rank] = touched[best[rank]]
            values[ends[row] + rank] = strengths[best[rank]] / total * mass / (mass + _DAMPING)
        ends[row + 1] = ends[row] + len(best)
    return ends, columns[: ends[-1]], values[: ends[-1]]
