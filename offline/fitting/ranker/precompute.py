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


def precompute(space: LearnedSpace, ratings: Ratings, executor: Executor) -> LearnedSpace:
    """On very sparse data this would dwarf the ratings. There, it is done for the longest histories only."""
    lengths = np.diff(ratings.offsets)
    room = min(max(_USERS_ANYWAY, len(ratings) // _RATINGS_PER_USER), np.count_nonzero(lengths))
    users = np.sort(np.argsort(-lengths, kind="stable")[:room])
    slots = np.full(ratings.user_count, -1, np.int32)
    slots[users] = np.arange(len(users))
    movies = np.empty((len(users), space.config.candidates), np.int32)
    evidence = np.empty((len(users), len(FEATURES), space.config.candidates), np.int8)
    steps = np.empty((len(users), len(FEATURES)), np.float32)
    spans, neighbors = even_shards(len(users)), []
    for span, (nearest, found) in zip(spans, executor.map(_shard, spans, space, ratings, users), strict=True):
        rows = slice(span.start, span.stop)
        movies[rows], evidence[rows], steps[rows] = found
        neighbors.append(nearest)
    return replace(space, prepared=Prepared(slots, SparseRows.stack(neighbors), movies, evidence, steps))


def _shard(span: range, space: LearnedSpace, ratings: Ratings, users: Offsets) -> tuple[SparseRows, Candidates]:
    viewers = [stored_viewer(ratings, user) for user in users[span.start : span.stop].tolist()]
    neighbors = list(map(space.neighbors, viewers))
    found = (
        space.first_pass(viewer, False, ALL, nearest)[1] for viewer, nearest in zip(viewers, neighbors, strict=True)
    )
    return SparseRows.of(neighbors), Candidates(*map(np.array, zip(*found, strict=True)))
