"""Weights from the movies that are too little watched for the ridge regression."""

import numpy as np

from offline.compute.executor import Executor, even_shards
from reelkin.base.arrays import Floats, Offsets, Rows, SparseRows
from reelkin.base.kernels import kernel
from reelkin.base.selection import highest
from reelkin.data.ratings import Ratings
from reelkin.models.audiences import Audiences

_LINKS = 50
_DAMPING = 20


def tail_weights(
    ratings: Ratings, audiences: Audiences, rows: Rows, columns: Rows, head: int, executor: Executor
) -> SparseRows:
    """By column, to the 50 with the most alike audience. As ridge weights do, they sum to about n / (n + 20)."""
    return SparseRows.stack(executor.map(_shard_links, even_shards(len(rows)), ratings, audiences, rows, columns, head))


def _shard_links(
    span: range, ratings: Ratings, audiences: Audiences, rows: Rows, columns: Rows, head: int
) -> SparseRows:
    tail, offsets = rows[max(span.start, head) : span.stop], np.zeros(len(span) + 1, np.int64)
    targets, weights = np.empty(len(tail) * _LINKS, np.int32), np.empty(len(tail) * _LINKS, np.float32)
    _link(
        tail, ratings.offsets, ratings.movies, audiences.offsets, audiences.watchers, audiences.user_weights,
        audiences.chances, audiences.scales, _LINKS, np.zeros(ratings.movie_count, np.float32),
        offsets[len(span) - len(tail) :], targets, weights,
    )  # fmt: skip
    return SparseRows(offsets, columns[targets[: offsets[-1]]], weights[: offsets[-1]])


@kernel
def _link(
    tail: Rows, user_offsets: Offsets, movies: Rows, watcher_offsets: Offsets, watchers: Rows, user_weights: Floats,
    chances: Floats, scales: Floats, links: int, votes: Floats, offsets: Offsets, targets: Rows, weights: Floats,
) -> None:  # fmt: skip
    """As `Audiences.likeness`, noting the movies that get any vote, so that the cost does not grow with the catalog."""
    voted, likeness = np.empty(len(votes) + 1, np.int32), np.empty(len(votes), np.float32)
    for at in range(len(tail)):
        audience, size, total = watchers[watcher_offsets[tail[at]] : watcher_offsets[tail[at] + 1]], 0, np.float32(0)
        for user in audience:
            total += user_weights[user]
            for place in range(user_offsets[user], user_offsets[user + 1]):
                movie = np.uint32(movies[np.uint64(place)])
                voted[np.uint64(size)] = movie
                size += votes[movie] == 0
                votes[movie] += user_weights[user]
        for place in range(size):
            movie = np.uint32(voted[place])
            alike, votes[movie] = (votes[movie] / total - chances[movie]) * scales[movie], 0
            likeness[place] = alike if alike > 0 and movie != tail[at] else -np.inf
        best, total = highest(likeness[:size], links), np.float32(0)
        for place in best:
            total += likeness[place]
        for rank in range(len(best)):
            targets[offsets[at] + rank] = voted[best[rank]]
            weights[offsets[at] + rank] = likeness[best[rank]] / total * len(audience) / (len(audience) + _DAMPING)
        offsets[at + 1] = offsets[at] + len(best)
