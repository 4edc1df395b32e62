"""Finds every stored user's neighbors and candidates ahead of time, with the code that serves."""

from dataclasses import replace

import numpy as np

from offline.compute.executor import Executor, even_shards
from offline.fitting.holdout import stored_viewer
from reelkin.base.arrays import Offsets, SparseRows
from reelkin.base.selection import ALL
from reelkin.data.ratings import Ratings
from reelkin.models.ranker.candidates import FEATURES, Candidates
from reelkin.models.ranker.space import LearnedSpace, Prepared

_USERS_ANYWAY, _RATINGS_PER_USER = 150_000, 32
_MOST_ROUNDS, _BYTES_FOR_ROUNDS = 4, 500_000_000


def precompute(space: LearnedSpace, ratings: Ratings, executor: Executor, *, filtered: bool) -> LearnedSpace:
    """On very sparse data this would dwarf the ratings. There, it is done for the longest histories only.

    Where lists can be `filtered`, further rounds of candidates are kept to take the place of those that a filter bars.
    """
    lengths = np.diff(ratings.offsets)
    room = min(max(_USERS_ANYWAY, len(ratings) // _RATINGS_PER_USER), np.count_nonzero(lengths))
    users = np.sort(np.argsort(-lengths, kind="stable")[:room])
    slots = np.full(ratings.user_count, -1, np.int32)
    slots[users] = np.arange(len(users))
    affordable = _BYTES_FOR_ROUNDS // (len(users) * space.config.candidates * (4 + len(FEATURES)))
    rounds = min(max(affordable, 1), _MOST_ROUNDS) if filtered else 1
    movies = np.empty((len(users), rounds * space.config.candidates), np.int32)
    evidence = np.empty((len(users), len(FEATURES), movies.shape[1]), np.int8)
    steps = np.empty((len(users), len(FEATURES)), np.float32)
    spans, neighbors = even_shards(len(users)), []
    for span, (nearest, found) in zip(spans, executor.map(_shard, spans, space, ratings, users, rounds), strict=True):
        rows = slice(span.start, span.stop)
        movies[rows], evidence[rows], steps[rows] = found
        neighbors.append(nearest)
    return replace(space, prepared=Prepared(slots, SparseRows.stack(neighbors), movies, evidence, steps))


def _shard(
    span: range, space: LearnedSpace, ratings: Ratings, users: Offsets, rounds: int
) -> tuple[SparseRows, Candidates]:
    neighbors, found = [], []
    for user in users[span.start : span.stop].tolist():
        viewer = stored_viewer(ratings, user)
        located = space.locate(viewer)
        neighbors.append(located[1])
        found.append(space.first_pass(viewer, False, ALL, located, rounds)[1])
    return SparseRows.of(neighbors), Candidates(*map(np.array, zip(*found, strict=True)))
